"""Seams between flush things, which depth does not show. Each face is cut along its best line, and so is each piece."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gestalt_perception.geometry.heights import LOW, is_doubted
from gestalt_perception.kernels.arrays import full
from gestalt_perception.kernels.jit import f32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    counting,
    each,
    gather,
    load_within,
    lowest_bit,
    most,
    where,
)
from gestalt_perception.kernels.threads import beside
from gestalt_perception.kernels.vectors import Vector, dot, row
from gestalt_perception.models.cues import Schema
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.faces import Face, find_faces
from gestalt_perception.segmentation.lines import LINE_CUES, find_lines
from gestalt_perception.segmentation.strips import measure_strips
from gestalt_perception.types import Array, Cloud, Support

SEAMS = Schema("seams", (LINE_CUES,), (32, 16))

# The log-odds of being a seam, for (n, cues) of lines. For training, the second argument gives their (n, 2, 2) ends.
Judge = Callable[[Array, Callable[[], Array]], Array]

_MIN_LOG_ODDS = -1.0  # a cut only proposes: the MRF may join its two sides again
_MAX_CUTS = 200  # in a face
_MANY_FACES = 4  # from which a second thread pays
_NEAR_FACE = 0.012  # metres; cells this near to a face's plane, as in a groove, are cut with it
_REPAINT = 12.0  # pixels of the face's picture between a cut and the centre of a cell that it may cross
_CELL = 12  # working pixels that a cell reaches from its centre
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
    seen = cloud.frame.color, cloud.points, cells, groups
    later = [beside(measure_strips, *seen, *face[:4], when=len(faces) >= _MANY_FACES) for face in reversed(faces)]
    trees = [_cut(face, later.pop()(), judge) for face in faces]  # the two threads work towards each other
    seams = np.full(len(regions.pairs), np.nan, f32)
    is_small = np.ones(len(groups), np.bool_)
    is_small[[face.number for face in faces]] = False
    is_free = is_small[groups]
    for face, cuts in zip(faces, trees, strict=True):
        if cuts:
            member, tree = groups == face.number, np.array(cuts)
            _part_cells(tree, face.placing, member, is_free, summary, regions.pairs, cloud.points, cells, seams)
    return seams


def _cut(face: Face, strips: tuple[Array, Array], judge: Judge) -> list[list[float]]:
    """The tree of cuts, root first."""
    cuts: list[list[float]] = []
    pieces = [((0, 0, *face.size), 0, 0, 0)]  # each a box, its depth in the tree, its cut and its side
    while pieces and len(cuts) < _MAX_CUTS:
        (left, top, right, bottom), depth, parent, side = pieces.pop()
        lines, cues = find_lines(strips, face.size, (left, top, right, bottom), face.pitch, face.facing, depth)
        if not len(lines):
            continue
        log_odds = judge(cues, partial(_ends, lines, face.view))
        best = log_odds.argmax()
        if log_odds[best] < _MIN_LOG_ODDS:
            continue
        axis, start, slope, low, high = lines[best].tolist()
        if cuts:
            cuts[parent][_SIDES + side] = len(cuts)
        at = int(start + slope * (low + high) / 2)
        at = min(max(at, top), bottom) if axis else min(max(at, left), right)
        first = (left, top, right, at) if axis else (left, top, at, bottom)
        second = (left, at, right, bottom) if axis else (at, top, right, bottom)
        pieces += [(box, depth + 1, len(cuts), side) for side, box in enumerate((first, second))]
        cuts.append([axis, start, slope, log_odds[best], 0, 0])
    return cuts


def _ends(lines: Array, view: Array) -> Array:
    """Of the lines, in working pixels."""
    places = np.stack([lines[:, 1:2] + lines[:, 2:3] * lines[:, 3:], lines[:, 3:], np.ones((len(lines), 2))], axis=2)
    ends = np.where(lines[:, :1, None], places[..., [1, 0, 2]], places) @ view.T
    return ends[..., :2] / ends[..., 2:]


@loop_helper
def _beyond(cuts: Array, cut: int, placing: Array, point: Vector) -> float:
    """How far a point lies on the second side of a cut, in pixels of the picture."""
    axis = int(cuts[cut, _AXIS])
    across, along = dot(row(placing, axis, 0), point), dot(row(placing, 1 - axis, 0), point)
    return across + placing[axis, 3] - cuts[cut, _START] - cuts[cut, _SLOPE] * (along + placing[1 - axis, 3])


@loop_helper
def _piece(cuts: Array, placing: Array, point: Vector) -> tuple[Lanes, Lanes]:
    """A number for the piece that each point lies in, and how near it comes to a cut."""
    reached, piece, nearest = each(0), each(0), each(np.inf)
    for cut in range(len(cuts)):
        is_here = reached == cut
        if bits(is_here):
            beyond = _beyond(cuts, cut, placing, point)
            reached = where(is_here, where(beyond > 0, cuts[cut, _SIDES + 1], cuts[cut, _SIDES]), reached)
            piece = where(is_here, 2 * cut + (beyond > 0), piece)
            nearest = where(is_here, min(nearest, abs(beyond)), nearest)
    return piece, nearest


@kernel
def _part_cells(
    cuts: Array, placing: Array, member: Array, is_free: Array, summary: Array, pairs: Array, points: Array,
    cells: Array, seams: Array,
) -> None:  # fmt: skip
    taken = member.copy()
    for edge in range(len(pairs)):
        i, j = unsigned(pairs[edge, 0]), unsigned(pairs[edge, 1])
        if member[i] != member[j]:
            other = j if member[i] else i
            height = dot(row(placing, 2, 0), row(summary, other, r.POINT)) + placing[2, 3]
            taken[other] = is_free[other] and abs(height) < _NEAR_FACE
    pieces, spare = full((len(summary) + 1,), -1, f32), full((len(summary) + 1,), 0, f32)  # the first serve the cell -1
    left, top, right, bottom = cells.shape[1], cells.shape[0], 0, 0
    for i in range(len(summary)):
        if taken[i]:
            is_free[i] = False  # a second face could take its last pixel
            piece, nearest = _piece(cuts, placing, row(summary, i, r.POINT))
            pieces[i + 1] = most(piece)
            if most(nearest) < _REPAINT:
                spare[i + 1], u, v = summary[i, r.COUNT] - 1, int(summary[i, r.U]), int(summary[i, r.V])
                left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
    for edge in range(len(pairs)):
        i, j, cut = unsigned(pairs[edge, 0]), unsigned(pairs[edge, 1]), 0
        if taken[i] & taken[j]:
            seams[edge] = -np.inf
            while pieces[pairs[edge, 0] + 1] != pieces[pairs[edge, 1] + 1] and seams[edge] == -np.inf:
                side = _beyond(cuts, cut, placing, row(summary, i, r.POINT)) > 0
                if side != (_beyond(cuts, cut, placing, row(summary, j, r.POINT)) > 0):
                    seams[edge] = cuts[cut, _LOG_ODDS]
                cut = int(cuts[cut, _SIDES + side])
    stop = min(right + _CELL, cells.shape[1])
    for y in range(max(top - _CELL, 0), min(bottom + _CELL, cells.shape[0])):
        for x in range(max(left - _CELL, 0), stop, LANES):
            own = where(counting(x) < stop, load_within(cells, (y, x)) + 1, 0)
            may_move = bits(gather(spare, (0,), own))
            if may_move:
                point = load_within(points, (0, y, x)), load_within(points, (1, y, x)), load_within(points, (2, y, x))
                piece, _ = _piece(cuts, placing, point)
                strays = may_move & bits(piece != gather(pieces, (0,), own))
                while strays:
                    u, strays = x + lowest_bit(strays), strays & strays - 1
                    if spare[cells[y, u] + 1] > 0:
                        spare[cells[y, u] + 1] -= 1
                        cells[y, u] = _nearest_cell(cells, pieces, most(piece * (counting(x) == u)), u, y)


@loop_helper
def _nearest_cell(cells: Array, pieces: Array, piece: float, x: int, y: int) -> int:
    """A cell of this piece near a pixel, or else the pixel's own."""
    for reach in range(1, 6):
        for k in range(9):
            v, u = y + (k // 3 - 1) * reach, x + (k % 3 - 1) * reach
            if 0 <= v < cells.shape[0] and 0 <= u < cells.shape[1] and pieces[cells[v, u] + 1] == piece:
                return cells[v, u]
    return cells[y, x]
