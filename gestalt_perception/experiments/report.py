"""An experiment as one HTML file that needs no other."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

import numpy as np

from gestalt_perception.evaluation.measures import SCORES
from gestalt_perception.evaluation.scores import PICK_MEANING
from gestalt_perception.experiments.comparison import CONFIDENCE, FEWEST_FRAMES, Change, compare, paired
from gestalt_perception.experiments.pictures import picture
from gestalt_perception.experiments.plan import Plan, Setting
from gestalt_perception.experiments.plots import plot_changes, plot_spread, plot_sweep
from gestalt_perception.experiments.table import by_set, grouped, summary
from gestalt_perception.experiments.trials import Row

_WORST_FRAMES, _CHANGED_FRAMES = 3, 2  # for each setting; the latter in each direction
_PICTURED_SETTINGS, _PLOTTED_SETTINGS, _CURVES = 16, 40, 8
_MEANINGS = {
    "overlap_f": "F-measure of the pixels that found and true objects share, matched one to one",
    "boundary_f": "the same for their outlines",
    "well_found": "the share of true objects that are matched with F > 0.75",
    "pick": f"{PICK_MEANING}. For another segmenter, the first object is label 1",
    "has_target": "the share of frames in which an object can be picked",
    "merge": "the share of targets that span two true objects or more",
    "not_object": "the share of targets that are mostly background",
}
_STYLE = """
body { font: 15px sans-serif; margin: 2em auto; max-width: 1100px; padding: 0 1em; color: #222 }
table { border-collapse: collapse; margin-bottom: 1em } img { max-width: 100%; display: block }
td, th { padding: 3px 9px; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
td:first-child, th:first-child { text-align: left; white-space: normal; overflow-wrap: anywhere; min-width: 15em }
figure { margin: 0 0 12px } summary { cursor: pointer; margin: 6px 0 } h2 { margin-top: 1.8em }
.better { color: #1a7f37; font-weight: bold } .worse { color: #c62828; font-weight: bold }
"""

Groups = dict[Setting, list[Row]]


def write_report(path: Path, plan: Plan, rows: list[Row]) -> None:
    """How each setting compares with the baseline, its scores in each input set, and the frames behind them."""
    quality = "overlap_f" if any("overlap_f" in row for row in rows) else "best_goodness"
    groups = grouped(rows, "setting")
    ranked = sorted(groups, key=lambda s: (s != plan.baseline, -np.mean(_column(groups[s], quality) or [0])))
    groups = {setting: groups[setting] for setting in ranked}
    parts = [f"<h1>{escape(plan.name)}</h1>"]
    if groups:
        parts += [*_verdicts(plan, groups), *_scores(groups), *_sweeps(plan, groups, quality)]
        parts += [*_spread(groups, quality), *_changed(plan, groups, quality), *_worst(plan, groups, quality)]
    if errors := dict.fromkeys(row["error"] for row in rows if "error" in row):
        parts += ["<h2>Left out</h2><ul>", *(f"<li>{escape(error)}</li>" for error in errors), "</ul>"]
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(plan.name)}</title>'
    path.write_text("\n".join([head, f"<style>{_STYLE}</style>", *parts, "</html>"]), "utf-8", "backslashreplace")


def _verdicts(plan: Plan, groups: Groups) -> Iterator[str]:
    base = groups.get(plan.baseline, [])
    changes = {s: {m: compare(rows, base, m) for m in SCORES} for s, rows in groups.items() if s != plan.baseline}
    overlap = {setting: change["overlap_f"] for setting, change in changes.items()}
    sets = [name for name in by_set(base) if any(name in change for change in overlap.values())]
    if not sets:
        yield "<p>No frame has labels, so this report cannot say which setting is better.</p>" * bool(changes)
        return
    yield f"<h2>Against the baseline</h2><p>Each setting is compared with <q>{escape(plan.baseline.name)}</q>."
    yield f"A figure is the mean change on the same frames, in percentage points, with its {CONFIDENCE:.0%} interval. A"
    yield "setting is better or worse where the interval leaves out zero. That also happens by chance in one comparison"
    yield f"of twenty, and more often if frames repeat a scene. It takes {FEWEST_FRAMES} frames or more.</p>"
    shown = list(overlap)[:_PLOTTED_SETTINGS]
    columns = {name: [overlap[setting].get(name) for setting in shown] for name in sets}
    yield _chart(plot_changes(columns, [setting.name for setting in shown], "overlap_f"), "Changes in overlap_f")
    for name in sets:
        lines = [
            [
                escape(s.name),
                _marked(overlap[s][name], overlap[s][name].verdict),
                *(_marked(by[m][name]) for m in SCORES),
            ]
            for s, by in changes.items()
            if name in overlap[s]
        ]
        yield _table([name, "by overlap_f", *SCORES], lines)
    yield f"<p>pick is {escape(PICK_MEANING)}.</p>"


def _scores(groups: Groups) -> Iterator[str]:
    yield "<h2>Scores in each input set</h2><p>Scores and shares are in percent.</p>"
    headings: dict[str, str] = {}
    for name, rows in by_set(row for group in groups.values() for row in group).items():
        members = grouped(rows, "setting")
        figures = {setting.name: summary(members[setting]) for setting in groups if setting in members}
        headings |= (shown := max(figures.values(), key=len))
        lines = [[escape(setting), *(values.get(h, "") for h in shown)] for setting, values in figures.items()]
        yield _table([name, *shown], lines)
    yield "<ul>" + "".join(f"<li>{k}: {escape(v)}.</li>" for k, v in _MEANINGS.items() if k in headings) + "</ul>"


def _sweeps(plan: Plan, groups: Groups, quality: str) -> Iterator[str]:
    """For each number in the grid, curves through the settings that differ in it alone."""
    values = {s: {k: v for k, v, _ in s.params.items() if k in plan.varied} for s in groups if not s.predictions}
    for parameter in plan.varied:
        families = defaultdict(list)
        for setting, own in values.items():
            if type(own[parameter]) in (int, float):
                others = (f"{k}={v}" for k, v in own.items() if k != parameter and v != _value(plan.baseline, k))
                families[", ".join(others)].append(setting)
        swept = [(name, family) for name, family in families.items() if len(family) > 1][:_CURVES]
        curves: dict[str, dict[str, dict[float, float]]] = defaultdict(lambda: defaultdict(dict))
        for name, family in swept:
            label = name or "the rest as in the baseline" * (len(swept) > 1)
            for setting in family:
                for panel, rows in by_set(row for row in groups[setting] if quality in row).items():
                    curves[panel][label][values[setting][parameter]] = float(np.mean(_column(rows, quality)))
        if curves:
            yield f"<h2>{quality} over {parameter}</h2>"
            yield _chart(plot_sweep(curves, parameter, quality), f"{quality} over {parameter}")


def _spread(groups: Groups, quality: str) -> Iterator[str]:
    shown = list(groups)[:_PLOTTED_SETTINGS]
    columns = {name: [_column(groups[setting], name) for setting in shown] for name in (quality, "ms")}
    yield "<h2>Spread over all frames</h2><p>Lowest, quartiles and highest; the dot is the mean.</p>"
    yield _chart(plot_spread(columns, [setting.name for setting in shown]), f"Spread of {quality} and ms")


def _changed(plan: Plan, groups: Groups, quality: str) -> Iterator[str]:
    sections: list[str] = []
    for setting in list(groups)[:_PICTURED_SETTINGS]:
        pairs = sorted(paired(groups[setting], groups.get(plan.baseline, []), quality), key=lambda row: row["change"])
        losses = [row for row in pairs[:_CHANGED_FRAMES] if row["change"] < 0]
        gains = [row for row in pairs[::-1][:_CHANGED_FRAMES] if row["change"] > 0]
        if figures := [_figure(plan, [row["before"], row], quality) for row in losses + gains]:
            sections.append(_folded(setting.name, figures, opened=not sections))
    if sections:
        yield "<h2>The frames that changed most</h2>"
        yield "<p>From left to right: the baseline, the setting, and any true labels.</p>"
        yield from sections


def _worst(plan: Plan, groups: Groups, quality: str) -> Iterator[str]:
    yield f"<h2>The frames with the lowest {quality}</h2><p>What was found, beside any true labels.</p>"
    for setting in list(groups)[:_PICTURED_SETTINGS]:
        worst = sorted((row for row in groups[setting] if quality in row), key=lambda row: row[quality])
        yield _folded(setting.name, [_figure(plan, [row], quality) for row in worst[:_WORST_FRAMES]])


def _value(setting: Setting, parameter: str) -> object:
    return next(value for name, value, _ in setting.params.items() if name == parameter)


def _column(rows: list[Row], name: str) -> list[float]:
    """The values of a measure, in percent if it is a score."""
    return [row[name] * (100 if name in SCORES else 1) for row in rows if name in row]


def _marked(change: Change, text: str = "") -> str:
    return f'<span class="{change.verdict.replace(" ", "-")}">{text or change}</span>'


def _table(headings: list[str], lines: Iterable[list[str]]) -> str:
    """The cells are HTML already."""
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in line) + "</tr>" for line in lines)
    return "<table><tr>" + "".join(f"<th>{escape(heading)}</th>" for heading in headings) + f"</tr>{body}</table>"


def _folded(title: str, figures: list[str], opened: bool = False) -> str:
    return f"<details{' open' * opened}><summary>{escape(title)}</summary>{''.join(figures)}</details>"


def _chart(svg: bytes, title: str) -> str:
    return f'<img alt="{title}" src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'


def _figure(plan: Plan, rows: list[Row], quality: str) -> str:
    data, digits = base64.b64encode(picture(rows, plan.options)).decode(), 1 if quality in SCORES else 2
    values = " → ".join(f"{value:.{digits}f}" for value in _column(rows, quality))
    caption = escape(f"{rows[0]['frame']} in {rows[0]['set']}: {quality} {values}")
    return f'<figure><figcaption>{caption}</figcaption><img alt="" src="data:image/jpeg;base64,{data}"></figure>'
