"""Curves as JSON, SVG, a picture and a table."""

from itertools import pairwise
from typing import Any

import cv2
import numpy as np

from gestalt_perception.curves import Curves
from gestalt_perception.drawing import id_colors
from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.tables import table
from gestalt_perception.types import Array

VERSION = 1
_PROMINENT = 24.0  # pixels; shorter curves are mostly texture, and are drawn in grey
_GREY = (110, 110, 110)
_FRACTION_BITS = 4


def curves_to_json(curves: Curves, size: tuple[int, ...]) -> dict[str, Any]:
    """The document for the curves of an image of `size` (h, w)."""
    joins = (curves.nodes - len(curves.edgels)).tolist()
    votes = {name: _rounded(values, 3) for name, values in curves.graph.votes.items()}
    rows = zip(_outlines(curves), _rounded(curves.lengths, 2), _rounded(curves.energies, 4), joins, strict=True)
    return {
        "version": VERSION,
        "width": size[1],
        "height": size[0],
        "curves": [
            {
                "points": points,
                "length": length,
                "closed": closed,
                "energy": energy,
                "votes": {name: values[join] for name, values in votes.items()} if join >= 0 else {},
            }
            for (points, length, energy, join), closed in zip(rows, curves.closed.tolist(), strict=True)
        ],
    }


def curves_to_svg(curves: Curves, size: tuple[int, ...]) -> str:
    """A drawing of `size` (h, w), one path a curve, that lies exactly over the image."""
    height, width = size[:2]
    paths = (
        f'<path stroke="#{bytes(color).hex()}" d="M{" ".join(f"{x},{y}" for x, y in points)}{"Z" * closed}"/>\n'
        for points, color, closed in zip(_outlines(curves), _colors(curves), curves.closed.tolist(), strict=True)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="-0.5 -0.5 {width} {height}" fill="none" stroke-linejoin="round">\n{"".join(paths)}</svg>\n'
    )


def draw_curves(color: Array, curves: Curves) -> Array:
    """The uint8 RGB image, dimmed, with the long curves in colour and the short ones in grey."""
    picture = color // 3
    points, starts = np.rint(curves.points * 2**_FRACTION_BITS).astype(np.int32), curves.starts.tolist()
    lines: dict[tuple[int, ...], list[Array]] = {}
    for (start, stop), ink in zip(pairwise(starts), _colors(curves), strict=True):
        lines.setdefault(tuple(ink), []).append(points[start:stop])
    for shade, group in reversed(lines.items()):
        cv2.polylines(picture, group, False, shade, 1, cv2.LINE_8 if shade == _GREY else cv2.LINE_AA, _FRACTION_BITS)
    return picture


def curves_table(curves: Curves, header: Message) -> Message:
    """One row for each point, in order: x and y in pixels, z = 0, and its curve's index and traits."""
    curve = np.repeat(np.arange(len(curves)), np.diff(curves.starts))
    traits = {"length": curves.lengths[curve], "energy": curves.energies[curve], "closed": curves.closed[curve]}
    return table(header, np.pad(curves.points, ((0, 0), (0, 1))), curve=curve, **traits)


def _colors(curves: Curves) -> list[list[int]]:
    return np.where(curves.lengths[:, None] >= _PROMINENT, id_colors(np.arange(len(curves)) + 1), _GREY).tolist()


def _outlines(curves: Curves) -> list[list[list[float]]]:
    points = _rounded(curves.points, 2)
    return [points[start:stop] for start, stop in pairwise(curves.starts.tolist())]


def _rounded(values: Array, decimals: int) -> list[Any]:
    return values.astype(float).round(decimals).tolist()
