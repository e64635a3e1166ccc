"""An experiment as one HTML file that needs no other."""

import base64
from collections.abc import Iterable
from html import escape
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from gestalt_perception.drawing import draw_labels, draw_overlay
from gestalt_perception.experiments.plan import Plan, Setting
from gestalt_perception.experiments.table import by_setting, summary
from gestalt_perception.experiments.trials import Row, frames
from gestalt_perception.io.images import encode_image
from gestalt_perception.pipeline import Pipeline

_WORST_FRAMES = 3  # for each setting
_PICTURED_SETTINGS = 16
_PICTURE_WIDTH = 320
_PLOT_WIDTH = 400
_STYLE = """
body { font: 15px sans-serif; margin: 2em auto; max-width: 1100px; padding: 0 1em; color: #222 }
table { border-collapse: collapse } td, th { padding: 3px 10px; text-align: right; border-bottom: 1px solid #ddd }
td:first-child, th:first-child { text-align: left } figure { display: inline-block; margin: 0 12px 12px 0 }
figcaption { max-width: 320px; overflow-wrap: anywhere } svg { display: block; overflow: visible; font-size: 12px }
"""


def write_report(path: Path, plan: Plan, rows: list[Row]) -> None:
    """Scores and times by setting, their spread, the worst frames, and the frames that could not be read."""
    groups = by_setting(rows)
    quality = "overlap_f" if any("overlap_f" in row for row in rows) else "best_goodness"
    parts = [f"<h1>{escape(plan.name)}</h1>"]
    if groups:
        ranked = sorted(groups, key=lambda setting: -np.mean(_column(groups[setting], quality) or [0]))
        groups = {setting: groups[setting] for setting in ranked}
        figures = {setting: summary(group) for setting, group in groups.items()}
        headings = max(figures.values(), key=len)
        body = [[setting.name, *(values.get(name, "") for name in headings)] for setting, values in figures.items()]
        parts += [f"<p>Best {quality} first. Scores are in percent, over the labelled frames.</p>"]
        parts += [_table(["setting", *headings], ([escape(cell) for cell in line] for line in body))]
        parts += ["<h2>Spread over the frames</h2><p>Lowest, quartiles and highest; the dot is the mean.</p>"]
        parts += [_plots(groups, [quality, "ms"]), f"<h2>The frames with the lowest {quality}</h2>"]
        parts += ["<p>The objects that were found and, below them, the true labels.</p>"] * (quality == "overlap_f")
        for setting in ranked[:_PICTURED_SETTINGS]:
            worst = sorted((row for row in groups[setting] if quality in row), key=lambda row: row[quality])
            parts += [f"<h3>{escape(setting.name)}</h3>", *(_figure(plan, r, quality) for r in worst[:_WORST_FRAMES])]
    if errors := dict.fromkeys(row["error"] for row in rows if "error" in row):
        parts += ["<h2>Left out</h2><ul>", *(f"<li>{escape(error)}</li>" for error in errors), "</ul>"]
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(plan.name)}</title>'
    path.write_text("\n".join([head, f"<style>{_STYLE}</style>", *parts, "</html>"]), "utf-8", "backslashreplace")


def _column(rows: list[Row], name: str) -> list[float]:
    return [row[name] for row in rows if name in row]


def _table(headings: list[str], lines: Iterable[list[str]]) -> str:
    """The headings and cells are HTML already."""
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in line) + "</tr>" for line in lines)
    return "<table><tr>" + "".join(f"<th>{heading}</th>" for heading in headings) + f"</tr>{body}</table>"


def _plots(groups: dict[Setting, list[Row]], names: list[str]) -> str:
    """A box plot for each setting and measure, over one axis for each measure."""
    tops = {
        name: float(np.ceil(max(1, *(max(_column(g, name), default=0) for g in groups.values())))) for name in names
    }
    lines = [[escape(s.name), *(_box(_column(g, name), tops[name]) for name in names)] for s, g in groups.items()]
    return _table(["setting", *names], [*lines, ["", *(_axis(tops[name]) for name in names)]])


def _box(values: list[float], top: float) -> str:
    if not values:
        return ""
    xs = np.array(values) / top * _PLOT_WIDTH
    low, first, median, third, high = np.percentile(xs, (0, 25, 50, 75, 100))
    return _svg(
        f'<rect x="{first:.1f}" y="2" width="{third - first:.1f}" height="14" fill="#9cc4f0"/>'
        f'<path d="M{low:.1f} 9H{first:.1f}M{third:.1f} 9H{high:.1f}M{median:.1f} 2V16" stroke="#234"/>'
        f'<circle cx="{xs.mean():.1f}" cy="9" r="3" fill="#d43"/>'
    )


def _axis(top: float) -> str:
    ticks = {x * _PLOT_WIDTH: x * top for x in (0, 0.25, 0.5, 0.75, 1)}
    return _svg("".join(f'<text x="{x:g}" y="13" text-anchor="middle">{value:g}</text>' for x, value in ticks.items()))


def _svg(shapes: str) -> str:
    return f'<svg width="{_PLOT_WIDTH}" height="18">{shapes}</svg>'


def _figure(plan: Plan, row: Row, quality: str) -> str:
    item, truth = next(load() for load in islice(frames(row["source"], plan.options), row["index"], None))
    views = [draw_overlay(Pipeline(row["setting"].params).process(item.frame))]
    picture = np.vstack(views if truth is None else [*views, draw_labels(item.frame.color, truth)])
    size = (_PICTURE_WIDTH, round(picture.shape[0] * _PICTURE_WIDTH / picture.shape[1]))
    data = base64.b64encode(encode_image(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), ".jpg")).decode()
    caption = f"<figcaption>{escape(row['frame'])}: {row[quality]:.2f}</figcaption>"
    return f'<figure><img alt="" src="data:image/jpeg;base64,{data}">{caption}</figure>'
