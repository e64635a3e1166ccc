"""The Gestalt cues on pairs of regions, sixteen pairs at a time. None changes when the camera rolls.

A pair has mutual cues, and directed ones that change sign on the way back. `i` and `j` are the summaries of the first
and of the second regions, and `b` the means along their borders, all turned so that a column is lanes.
"""

import math

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, helper, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    counting,
    each,
    gather,
    load,
    new_table,
    padded,
    put_lanes,
    store,
    transpose,
    where,
)
from gestalt_perception.kernels.vectors import Vector, cross, dot, minus, norm, squash, times
from gestalt_perception.models.cues import Cues
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.borders import BORDER_COLUMNS
from gestalt_perception.segmentation.summary import shared_color, spread, turn_rows, vectors
from gestalt_perception.types import Array

Values = tuple[Lanes, ...]

_MUTUAL = Cues.of(
    layout="length apart shared_outline gap cell_affinity seam one_piece",
    color="""lightness_change hue_change tint_change shared_color shadow light_step hue_step wide_step
        dark_line light_line prominence""",
    depth="distance gap_pixels gap_metres height_change step_size touch level seen_behind seen_before seen_nothing",
    plane="""parallel angle convexity most_over least_over far_over along_hinge hinge_offset hinge_mismatch bend
        convex_border""",
)
_DIRECTED = Cues.of(
    layout="more_outline larger",
    color="lighter more_textured",
    depth="step rise slope farther fine_rise",
    plane="over_balance over_pixels lean",
)
PAIR_CUES = _MUTUAL + _DIRECTED
_MUTUAL_COUNT = len(_MUTUAL)
_COUNT = len(PAIR_CUES)
_SIGHT_SAMPLES = 5


@kernel
def describe_pairs(
    s: Array, pairs: Array, borders: Array, perimeters: Array, up: Vector, focal: float, depth: Array
) -> Array:
    """(2m, cues): each pair from its first region, and back."""
    out, cues, ends = empty((2 * len(pairs) + 1, _COUNT), f32), full((padded(_COUNT), LANES), 0, f32), pairs.ravel()
    i, j, b = new_table(2 * LANES, LANES), new_table(2 * LANES, LANES), new_table(BORDER_COLUMNS, LANES)
    own = new_table(3, LANES)
    flat = out.ravel()
    for first in range(0, len(pairs), LANES):
        turn_rows(s, ends, 2 * first, 2, i)
        turn_rows(s, ends, 2 * first + 1, 2, j)
        for lane in range(LANES):
            edge = unsigned(min(first + lane, len(pairs) - 1))
            a, z, length = unsigned(pairs[edge, 0]), unsigned(pairs[edge, 1]), borders[edge, r.LENGTH]
            for k in range(0, BORDER_COLUMNS, LANES):
                share = where(counting(k) == r.LENGTH, 1, 1 / max(length, 1.0))
                store(b, (k + lane, 0), load(borders, (edge, k)) * share)
            own[0, lane], own[1, lane], own[2, lane] = perimeters[a], perimeters[z], shared_color(s, a, s, z)
        for k in range(0, BORDER_COLUMNS, LANES):
            transpose(b, (k, 0))
        pixel = (_at(i, r.POINT + 2) + _at(j, r.POINT + 2)) / (2 * focal)
        layout, to_layout = _layout_cues(i, j, b, _at(own, 0), _at(own, 1))
        color, to_color = _color_cues(i, j, b, _at(own, 2))
        space, to_space = _depth_cues(i, j, b, pixel, depth)
        plane, to_plane = _plane_cues(i, j, b, pixel, up)
        mutual, directed = layout + color + space + plane, to_layout + to_color + to_space + to_plane
        if len(mutual) != _MUTUAL_COUNT or len(mutual) + len(directed) != _COUNT:
            raise IndexError("the kernel's cues of a pair are not those that are declared")
        put_lanes(cues, (0, 0), mutual + directed)
        for k in range(0, _COUNT, LANES):
            transpose(cues, (k, 0))
        for edge in range(2 * first, 2 * min(first + LANES, len(pairs))):
            for k in range(0, _COUNT, LANES):  # the next row mends what reaches too far
                values = load(cues, (k + edge // 2 - first, 0))
                store(flat, (edge * _COUNT + k,), where((counting(k) >= _MUTUAL_COUNT) & edge % 2, -values, values))
    return out[:-1]


@loop_helper
def _at(block: Array, column: int) -> Lanes:
    return load(block, (column, 0))


@helper
def tint_change(first: Vector, second: Vector) -> float:
    """Chroma over lightness changes little from a lit face to a shaded one."""
    _, a, b = minus(times(first, 1 / (first[0] + 16)), times(second, 1 / (second[0] + 16)))
    return math.sqrt(a * a + b * b)


@loop_helper
def _layout_cues(i: Array, j: Array, b: Array, first_outline: Lanes, second_outline: Lanes) -> tuple[Values, Values]:
    length, first, second = _at(b, r.LENGTH), _at(i, r.COUNT), _at(j, r.COUNT)
    own, other = length / first_outline, length / second_outline
    mutual = (
        squash(length, 8.0), length == 0, own + other, squash(_at(b, r.GAP), 1.5), squash(_at(b, r.AFFINITY), 3.0),
        _at(b, r.SEAM), _at(b, r.ONE_PIECE),
    )  # fmt: skip
    return mutual, (own - other, (first - second) / (first + second))


@loop_helper
def _color_cues(i: Array, j: Array, b: Array, shared: Lanes) -> tuple[Values, Values]:
    first, second = vectors(i, r.LAB), vectors(j, r.LAB)
    light, red, yellow = minus(second, first)
    shadow = (_at(b, r.LIGHT) + 5) / (min(first[0], second[0]) + 5) - 1
    mutual = (
        squash(abs(light), 10.0), squash(math.sqrt(red * red + yellow * yellow), 8.0),
        squash(tint_change(first, second), 0.1), shared, where(_at(b, r.LENGTH), squash(shadow, 0.1), 0),
        _at(b, r.LIGHT_STEP), _at(b, r.HUE_STEP), _at(b, r.WIDE_STEP),
        _at(b, r.DARK_LINE), _at(b, r.LIGHT_LINE), _at(b, r.PROMINENCE),
    )  # fmt: skip
    return mutual, (squash(light, 15.0), squash(_at(j, r.LIGHTNESS_SQUARE) - _at(i, r.LIGHTNESS_SQUARE), 5.0))


@loop_helper
def _depth_cues(i: Array, j: Array, b: Array, pixel: Lanes, depth: Array) -> tuple[Values, Values]:
    across = minus(vectors(j, r.POINT), vectors(i, r.POINT))
    distance, rise = norm(across) + 1e-9, _at(j, r.HEIGHT) - _at(i, r.HEIGHT)
    line = times(across, 1 / distance)
    gap = distance - math.sqrt(3.0) * (extent(i, line) + extent(j, line))
    behind, before, missing = _look_between(i, j, depth)
    mutual = (
        squash(distance, 0.05), squash(gap / pixel, 3.0), squash(gap, 0.04), squash(abs(rise), 0.01),
        _at(b, r.STEP_SIZE), _at(b, r.TOUCH), squash(_at(b, r.LEVEL), 0.01),
        squash(behind / pixel, 1.5), squash(before / pixel, 2.0), missing,
    )  # fmt: skip
    return mutual, (_at(b, r.STEP), squash(rise, 0.02), rise / distance, squash(across[2], 0.02), squash(rise, 0.0015))


@loop_helper
def extent(block: Array, direction: Vector) -> Lanes:
    """The `spread` of turned summaries."""
    return spread(vectors(block, r.SQUARES), vectors(block, r.SQUARES + 3), direction)


@loop_helper
def _look_between(i: Array, j: Array, depth: Array) -> Values:
    """Along the line between two regions: how far the seen surface goes behind it and before it, and the holes."""
    behind = before = missing = each(0)
    first, second = 1 / _at(i, r.POINT + 2), 1 / _at(j, r.POINT + 2)
    for sample in range(_SIGHT_SAMPLES):
        t = (sample + 1) / (_SIGHT_SAMPLES + 1)
        u, v = _at(i, r.U) + t * (_at(j, r.U) - _at(i, r.U)), _at(i, r.V) + t * (_at(j, r.V) - _at(i, r.V))
        seen = gather(depth, (0, 0), math.floor(v + 0.5) * depth.shape[1] + math.floor(u + 0.5))
        beyond = where(seen > 0, seen - 1 / (first + t * (second - first)), 0)
        behind, before, missing = max(behind, beyond), max(before, -beyond), missing + (seen <= 0)
    return behind, before, missing / _SIGHT_SAMPLES


@loop_helper
def _plane_cues(i: Array, j: Array, b: Array, pixel: Lanes, up: Vector) -> tuple[Values, Values]:
    across = minus(vectors(j, r.POINT), vectors(i, r.POINT))
    first, second, distance = vectors(i, r.NORMAL), vectors(j, r.NORMAL), norm(across) + 1e-9
    over_first, over_second = dot(first, across), -dot(second, across)  # both negative at a convex edge
    facing, hinge = dot(first, second), cross(first, second)
    sine = norm(hinge) + 1e-6
    axis = times(hinge, 1 / sine)
    along_first, along_second = extent(i, axis), extent(j, axis)  # faces of one box match along their edge
    mutual = (
        facing, squash(sine, 0.2), (over_first + over_second) / distance,
        squash(max(over_first, over_second) / pixel, 1.0), squash(min(over_first, over_second) / pixel, 2.0),
        squash(max(over_first, over_second), 0.02), abs(dot(axis, across)) / distance,
        squash(abs(dot(axis, across)), 0.015), abs(along_first - along_second) / (along_first + along_second),
        _at(b, r.BEND), _at(b, r.CONVEX),
    )  # fmt: skip
    lean = dot(minus(second, first), up)
    return mutual, ((over_first - over_second) / distance, squash((over_first - over_second) / pixel, 2.0), lean)
