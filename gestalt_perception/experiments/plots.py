"""The report's charts, each as an SVG file's bytes. They are drawn without pyplot, so they need no display."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from gestalt_perception.experiments.comparison import Change

_COLORS = {"better": "#1a7f37", "worse": "#c62828"}
_NEUTRAL, _BOX = "#667", "#9cc4f0"
_PANELS_ACROSS = 4
_PANEL_INCHES, _ROW_INCHES, _LETTER_INCHES = 2.3, 0.27, 0.085
_LONGEST_NAME = 60
_LOG_SPAN = 30  # a parameter whose values span this factor gets a logarithmic axis


def plot_changes(changes: Mapping[str, Sequence[Change | None]], names: Sequence[str], measure: str) -> bytes:
    """A panel for each input set, with each named setting's change and its interval."""
    figure, panels = _panels(list(changes), 0.9 + _ROW_INCHES * len(names), names)
    for axes, column in zip(panels, changes.values(), strict=True):
        axes.axvline(0, color="black", linewidth=0.8)
        for row, change in enumerate(column):
            if change:
                color, margin = _COLORS.get(change.verdict, _NEUTRAL), change.margin
                axes.errorbar(change.mean, row, xerr=margin if margin < math.inf else None, fmt="o", color=color)
        _name_rows(axes, names)
        axes.set_xlabel(f"change in {measure}")
    return _svg(figure)


def plot_sweep(curves: Mapping[str, Mapping[str, Mapping[float, float]]], parameter: str, measure: str) -> bytes:
    """A panel for each input set, with named curves of a measure over a parameter's values."""
    names = list(dict.fromkeys(name for panel in curves.values() for name in panel))
    figure, panels = _panels(list(curves), 2.6, [], share_y=False)
    lines = {}
    for axes, panel in zip(panels, curves.values(), strict=True):
        for name, curve in panel.items():
            (lines[name],) = axes.plot(*zip(*sorted(curve.items()), strict=True), "o-", color=f"C{names.index(name)}")
        values = [value for curve in panel.values() for value in curve]
        if min(values) > 0 and max(values) >= _LOG_SPAN * min(values):
            axes.set_xscale("log")
        elif all(isinstance(value, int) for value in values):
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_formatter(ScalarFormatter(useOffset=False))
        axes.set(xlabel=parameter, ylabel=measure)
    if any(names):
        figure.legend(list(lines.values()), list(map(_text, lines)), loc="upper center", bbox_to_anchor=(0.5, 0))
    return _svg(figure)


def plot_spread(columns: Mapping[str, Sequence[Sequence[float]]], names: Sequence[str]) -> bytes:
    """A panel for each measure, with a box for each named setting."""
    figure, panels = _panels(list(columns), 0.8 + _ROW_INCHES * len(names), names, panel_inches=3.6)
    for axes, column in zip(panels, columns.values(), strict=True):
        for row, values in enumerate(column):
            if values:
                low, first, median, third, high = np.percentile(values, (0, 25, 50, 75, 100))
                axes.plot([low, high], [row, row], color=_NEUTRAL, linewidth=1, zorder=1)
                axes.barh(row, [median - first, third - median], 0.6, [first, median], color=_BOX, edgecolor=_NEUTRAL)
                axes.plot(np.mean(values), row, "o", color="black", markersize=4)
        _name_rows(axes, names)
    return _svg(figure)


def _panels(
    titles: Sequence[str],
    inches: float,
    names: Sequence[str],
    share_y: bool = True,
    panel_inches: float = _PANEL_INCHES,
) -> tuple[Figure, list[Any]]:
    """Titled panels of this height, with room for these names at their left."""
    down = math.ceil(len(titles) / _PANELS_ACROSS)
    across = math.ceil(len(titles) / down)
    margin = 0.8 + _LETTER_INCHES * max((len(_text(name)) for name in names), default=0)
    figure = Figure((margin + max(panel_inches * across, 4), inches * down), constrained_layout=True)
    panels = list(figure.subplots(down, across, sharey=share_y, squeeze=False).flat)
    for axes in panels[len(titles) :]:
        axes.remove()
    for axes, title in zip(panels, titles, strict=False):
        axes.set_title(_text(title), fontsize=10)
        axes.grid(alpha=0.25)
    return figure, panels[: len(titles)]


def _name_rows(axes: Any, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), list(map(_text, names)))
    axes.set_ylim(len(names) - 0.5, -0.5)


def _text(name: str) -> str:
    """A name that is short enough, and that Matplotlib takes for no formula."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    return (name if len(name) <= _LONGEST_NAME else "…" + name[-_LONGEST_NAME:]).replace("$", r"\$")


def _svg(figure: Figure) -> bytes:
    with io.BytesIO() as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the tables have the names in full
        figure.savefig(file, format="svg", bbox_inches="tight", metadata={"Date": None})
        return file.getvalue()
