"""Seams between flush things, which depth does not show. Each face is cut along its best line, and so is each piece."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from gestalt_perception.geometry.heights import LOW, is_doubted
from gestalt_perception.kernels.jit import f32, helper, kernel, unsigned
from gestalt_perception.kernels.vectors import Vector, dot, row
from gestalt_perception.models.cues import Schema
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.faces import Face, find_faces
from gestalt_perception.segmentation.lines import LINE_CUES, find_lines, measure_strips
from gestalt_perception.types import Array, Cloud, Support

SEAMS = Schema("seams", (LINE_CUES,), (32, 16))

# The log-odds of being a seam, for (n, cues) of lines. For training, the second argument gives their (n, 2, 2) ends.
Judge = Callable[[Array, Callable[[], Array]], Array]

_MIN_LOG_ODDS = -1.0  # a cut only proposes: the MRF may join its two sides again
_MAX_CUTS = 200  # in a face
_NEAR_FACE = 0.012  # metres; cells this near to a face's plane, as in a groove, are cut with it
_REPAINT = 12.0  # pixels of the face's picture between a cut and the centre of a cell that it may cross
_AXIS, _START, _SLOPE, _LOG_ODDS, _SIDES = range(5)  # columns of a cut; the last two lead to further cuts, or are 0


def find_seams(
    cloud: Cloud, support: Support, cells: Array, regions: r.Regions, summary: Array, belief: Array, judge: Judge
) -> Array:
    """(m,) log-odds of the seam between each pair of cells: -inf within one piece of a cut face, NaN if unknown.

    The borders in `cells` are moved onto the seams.
    """
    if is_doubted(support):  # its plane may be the top of the goods, which only the seams can show
        belief = np.where(np.abs(summary[:, r.HEIGHT]) < LOW, f32(0), belief)
    groups, faces = find_faces(cloud, cells, regions, summary, belief)
    seams, is_free = np.full(len(regions.pairs), np.nan, f32), np.isin(groups, [f.number for f in faces], invert=True)
    for face in faces:
        member = groups == face.number
        if len(cuts := _cut(cloud, cells, member, face, judge)):
            _part_cells(cuts, face.placing, member, is_free, summary, regions.pairs, cloud.points, cells, seams)
    return seams


def _cut(cloud: Cloud, cells: Array, member: Array, face: Face, judge: Judge) -> Array:
    """The tree of cuts, root first."""
    views = face.view, np.ascontiguousarray(face.view[:, [1, 0, 2]])
    strips = [
        measure_strips(picture, view, face.placing[2], cloud.points, cells, member)
        for picture, view in zip((face.picture, cv2.transpose(face.picture)), views, strict=True)
    ]
    cuts: list[list[float]] = []
    pieces = [((0, 0, *face.picture.shape[1::-1]), 0, 0, 0)]  # each a box, its depth in the tree, its cut and its side
    while pieces and len(cuts) < _MAX_CUTS:
        (left, top, right, bottom), depth, parent, side = pieces.pop()
        down, down_cues = find_lines(strips[0], (left, top, right, bottom), face.pitch, face.facing, depth)
        across, across_cues = find_lines(strips[1], (top, left, bottom, right), face.pitch, face.facing, depth)
        if not len(down) + len(across):
            continue
        log_odds = judge(np.concatenate([down_cues, across_cues]), partial(_ends, (down, across), views))
        best = int(log_odds.argmax())
        if log_odds[best] < _MIN_LOG_ODDS:
            continue
        axis = int(best >= len(down))
        start, slope, low, high = (across[best - len(down)] if axis else down[best]).tolist()
        if cuts:
            cuts[parent][_SIDES + side] = len(cuts)
        at = int(start + slope * (low + high) / 2)
        at = min(max(at, top), bottom) if axis else min(max(at, left), right)
        halves = (
            ((left, top, right, at), (left, at, right, bottom))
            if axis
            else ((left, top, at, bottom), (at, top, right, bottom))
        )
        pieces += [(box, depth + 1, len(cuts), side) for side, box in enumerate(halves)]
        cuts.append([axis, start, slope, log_odds[best], 0, 0])
    return np.array(cuts)


def _ends(lines: tuple[Array, ...], views: tuple[Array, ...]) -> Array:
    """Of the lines of both directions, in working pixels."""
    ends = np.concatenate(
        [
            np.stack([part[:, :1] + part[:, 1:2] * part[:, 2:], part[:, 2:], np.ones((len(part), 2))], axis=2) @ view.T
            for part, view in zip(lines, views, strict=True)
        ]
    )
    return ends[..., :2] / ends[..., 2:]


@helper
def _beyond(cuts: Array, cut: int, placing: Array, point: Vector) -> float:
    """How far a point lies on the second side of a cut, in pixels of the picture."""
    axis = int(cuts[cut, _AXIS])
    across, along = dot(row(placing, axis, 0), point), dot(row(placing, 1 - axis, 0), point)
    return across + placing[axis, 3] - cuts[cut, _START] - cuts[cut, _SLOPE] * (along + placing[1 - axis, 3])


@helper
def _piece(cuts: Array, placing: Array, point: Vector) -> tuple[int, float]:
    """A number for the piece that a point lies in, and how near the point comes to a cut."""
    cut, nearest = 0, np.inf
    while True:
        beyond = _beyond(cuts, cut, placing, point)
        nearest, following = min(nearest, abs(beyond)), int(cuts[cut, _SIDES + (beyond > 0)])
        if not following:
            return 2 * cut + (beyond > 0), nearest
        cut = following


@kernel
def _part_cells(
    cuts: Array, placing: Array, member: Array, is_free: Array, summary: Array, pairs: Array, points: Array,
    cells: Array, seams: Array,
) -> None:  # fmt: skip
    taken = member.copy()
    for edge in range(2 * len(pairs)):
        i, j = pairs[edge // 2, edge % 2], pairs[edge // 2, 1 - edge % 2]
        if member[i] and is_free[j]:
            taken[j] |= abs(dot(row(placing, 2, 0), row(summary, j, r.POINT)) + placing[2, 3]) < _NEAR_FACE
    pieces, spare = np.full(len(summary) + 1, -1), np.zeros(len(summary) + 1)  # the last serves the cell -1
    for i in range(len(summary)):
        if taken[i]:
            is_free[i] = False  # a second face could take its last pixel
            pieces[i], nearest = _piece(cuts, placing, row(summary, i, r.POINT))
            spare[i] = summary[i, r.COUNT] - 1 if nearest < _REPAINT else 0
    for edge in range(len(pairs)):
        i, j, cut = pairs[edge, 0], pairs[edge, 1], 0
        if taken[i] and taken[j]:
            seams[edge] = -np.inf
            while pieces[i] != pieces[j] and seams[edge] == -np.inf:
                side = _beyond(cuts, cut, placing, row(summary, i, r.POINT)) > 0
                if side != (_beyond(cuts, cut, placing, row(summary, j, r.POINT)) > 0):
                    seams[edge] = cuts[cut, _LOG_ODDS]
                cut = int(cuts[cut, _SIDES + side])
    for y in range(cells.shape[0]):
        for x in range(cells.shape[1]):
            own = cells[y, x]
            if spare[own] > 0:
                piece, _ = _piece(cuts, placing, (points[0, y, x], points[1, y, x], points[2, y, x]))
                if piece != pieces[own]:
                    cells[y, x] = _nearest_cell(cells, pieces, piece, x, y)
                    spare[own] -= 1


@helper
def _nearest_cell(cells: Array, pieces: Array, piece: int, x: int, y: int) -> int:
    """A cell of this piece near a pixel, or else the pixel's own."""
    for reach in range(1, 6):
        for k in range(9):
            v, u = y + (k // 3 - 1) * reach, x + (k % 3 - 1) * reach
            if 0 <= v < cells.shape[0] and 0 <= u < cells.shape[1] and pieces[cells[unsigned(v), unsigned(u)]] == piece:
                return cells[unsigned(v), unsigned(u)]
    return cells[y, x]
