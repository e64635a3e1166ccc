"""Edgels on a face. Its picture is averaged in short strips along the lines, which lifts a faint one out of the noise.

Each strip gives an edgel at every place across.
"""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, i32, kernel, loop_helper
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    counting,
    each,
    gather,
    load,
    load_bytes,
    padded,
    put_lanes,
    store,
    transpose,
    where,
)
from gestalt_perception.kernels.memory import prefetch, read_word
from gestalt_perception.kernels.vectors import Vector, dot, minus, row, single, squash, times
from gestalt_perception.types import Array

View = tuple[Vector, Vector, Vector]  # the rows of a homography

STRIP = 8  # pixels of the picture
MIN_WIDTH = 12  # between a line and the outline, or another seam
# A strip's channels. BEFORE counts the places before this one that are on the face.
WITHIN, STRENGTH, VALLEY, RIDGE, STEP, RISE, GROOVE, DROP, PATTERN, BEFORE, _CHANNELS = range(11)

# What is seen along one strip: three colours, the brightest, the running sum of two, and where the face is.
_COLOR, _BRIGHT, _RUNNING, _ON, _RELIEF, _SEEN = 0, 3, 4, 5, 6, 7
_REACH = 16  # pixels to either side; slower changes are light, not print


@kernel
def measure_strips(
    color: Array, points: Array, cells: Array, groups: Array, number: int, size: tuple[int, int], placing: Array,
    view: Array,
) -> tuple[Array, Array]:  # fmt: skip
    """(strips, channels, places and some spare) for the lines that run down the picture of a face, and across it."""
    widths = padded(size[0]) + LANES, padded(size[1]) + LANES
    sums = full((widths[1] // STRIP, 3, widths[0]), 1, f32), full((widths[0] // STRIP, 3, widths[1]), 1, f32)
    both = empty((size[1] // STRIP, _CHANNELS, widths[0]), f32), empty((size[0] // STRIP, _CHANNELS, widths[1]), f32)
    to_frame = _zoomed(view, color.shape[1] / cells.shape[1], color.shape[0] / cells.shape[0])
    to_cells, block = _zoomed(view, 1.0, 1.0), empty((3, LANES, LANES), f32)
    room = empty((2, LANES**2), i32), empty((2, LANES**2), f32), empty((2, LANES**2), np.uint64)
    for top in range(0, size[1], LANES):
        for left in range(0, size[0], LANES):
            _take_block(color, to_frame, left, top, room, block)
            for k in range(3):
                _add_rows(block, k, sums[0], top, left)
                transpose(block, (k, 0, 0))
                _add_rows(block, k, sums[1], left, top)
    for axis in range(2):
        out, columns, seen = both[axis], size[axis], full((_SEEN, widths[axis] + 3 * _REACH), 1, f32)
        store(seen, (_RUNNING, 0), 0)
        seen[_RUNNING, _REACH] = 0
        for s in range(len(out)):
            for x in range(0, widths[axis], LANES):
                red, green, blue = load(sums[axis], (s, 0, x)), load(sums[axis], (s, 1, x)), load(sums[axis], (s, 2, x))
                put_lanes(seen, (_COLOR, x + _REACH), (red, green, blue, max(max(red, green), blue)))
            _look_up((s + 0.5) * STRIP - 0.5, axis, to_cells, placing, points, cells, groups, number, seen)
            running = before = f32(0)
            for x in range(columns):
                out[s, BEFORE, x], before = before, before + seen[_ON, x + _REACH]
                running += (seen[_COLOR, x + _REACH] + seen[_COLOR + 1, x + _REACH]) * f32(0.01 / STRIP)
                seen[_RUNNING, x + _REACH + 1] = running
            store(out, (s, BEFORE, columns), before)
            store(seen, (_RUNNING, columns + _REACH), running)
            for x in range(0, widths[axis], LANES):
                put_lanes(out, (s, 0, x), _edgels(seen, x, columns))
    return both


@loop_helper
def _zoomed(view: Array, across: float, down: float) -> View:
    """The homography onto an image that is so many times larger."""
    x, y, w = row(view, 0, 0), row(view, 1, 0), row(view, 2, 0)
    x, y = minus(times(x, across), times(w, (1 - across) / 2)), minus(times(y, down), times(w, (1 - down) / 2))
    return single(x), single(y), single(w)


@loop_helper
def _to_pixels(view: View, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    place = x, y, f32(1)
    scale = f32(1) / dot(view[2], place)
    return dot(view[0], place) * scale, dot(view[1], place) * scale


@loop_helper
def _take_block(color: Array, view: View, left: int, top: int, room: tuple[Array, ...], block: Array) -> None:
    """A square of the picture, each pixel interpolated from four of the frame. Beyond the frame, its edge goes on."""
    (height, width, _), (corners, shares, words) = color.shape, room
    for dy in range(LANES):  # three short loops, whose rounds overlap as those of one long loop would not
        column, line = _to_pixels(view, f32(left), f32(top + dy + LANES))
        prefetch(color, 3 * (int(line) * width + int(column)))
        u, v = _to_pixels(view, counting(left), each(top + dy))
        u, v = min(max(u, 0), width - 1), min(max(v, 0), height - 1)
        x, y = min(math.floor(u), width - 2), min(math.floor(v), height - 2)
        put_lanes(corners, (0, dy * LANES), (3 * x, 3 * y))
        put_lanes(shares, (0, dy * LANES), (u - x, v - y))
    for i in range(LANES**2):  # the lower word starts two bytes early, and so never ends past the frame
        first = corners[1, i] * width + corners[0, i]
        words[0, i], words[1, i] = read_word(color, first), read_word(color, first + 3 * width - 2)
    for dy in range(LANES):
        across, down = load(shares, (0, dy * LANES)), load(shares, (1, dy * LANES))
        upper, lower = load_bytes(words, (0, dy * LANES)), load_bytes(words, (1, dy * LANES))[2:]
        colors = _blend(_blend(upper, across) + _blend(lower, across), down)
        for k in range(3):
            store(block, (k, dy, 0), colors[k])


@loop_helper
def _blend(two: tuple[Lanes, ...], share: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    return two[0] + share * (two[3] - two[0]), two[1] + share * (two[4] - two[1]), two[2] + share * (two[5] - two[2])


@loop_helper
def _add_rows(block: Array, k: int, sums: Array, top: int, left: int) -> None:
    for first in range(0, LANES, STRIP):
        summed = each(8 * STRIP)  # so that noise in the dark is no line
        for y in range(first, first + STRIP):
            summed += load(block, (k, y, 0))
        store(sums, ((top + first) // STRIP, k, left), summed)


@loop_helper
def _look_up(
    y: float, axis: int, view: View, placing: Array, points: Array, cells: Array, groups: Array, number: int,
    seen: Array,
) -> None:  # fmt: skip
    """Where the middle of a strip is on the face, and how far it stands out of the face's plane there."""
    for x in range(_REACH, seen.shape[1] - 3 * _REACH, 2 * LANES):
        along = 2 * counting(0) + (x - _REACH)
        u, v = _to_pixels(view, where(axis, y, along), where(axis, along, y))
        is_inside = (u >= 0) & (u < cells.shape[1] - 1) & (v >= 0) & (v < cells.shape[0] - 1)
        pixel = where(is_inside, math.floor(v + 0.5) * cells.shape[1] + math.floor(u + 0.5), 0)
        cell = gather(cells, (0, 0), pixel)
        point = gather(points, (0, 0, 0), pixel), gather(points, (1, 0, 0), pixel), gather(points, (2, 0, 0), pixel)
        is_cell, height = is_inside & (cell >= 0), dot(point, row(placing, 2, 0)) + placing[2, 3]
        put_lanes(seen, (_ON, x), (is_cell & (gather(groups, (0,), max(cell, 0)) == number), is_cell * height))
        for k in range(_ON, _SEEN):  # each value serves two places
            store(seen, (k, x + LANES), gather(seen, (k, x + LANES // 2), counting(0) / 2))
            store(seen, (k, x), gather(seen, (k, x), counting(0) / 2))


@loop_helper
def _edgels(seen: Array, start: int, columns: int) -> tuple[Lanes, ...]:
    """All channels but the last."""

    def at(channel: int, offset: int) -> Lanes:
        return load(seen, (channel, start + _REACH + offset))

    a, b, here, c, d = at(_BRIGHT, -3), at(_BRIGHT, -2), at(_BRIGHT, 0), at(_BRIGHT, 2), at(_BRIGHT, 3)
    valley = squash(max(min(max(a, b), max(c, d)) - here, 0), 0.05 * here)
    beside = max(min(a, b), min(c, d))
    ridge, change = squash(max(here - beside, 0), 0.07 * beside), each(0)
    for k in range(_COLOR, _BRIGHT):
        change += abs(at(k, 1) - at(k, -1))
    step, rise = squash(change, 0.15 * (at(_BRIGHT, -1) + at(_BRIGHT, 1))), squash(c - b, 0.1 * here)
    groove = squash(at(_RELIEF, -8) + at(_RELIEF, 8) - at(_RELIEF, -1) - at(_RELIEF, 1), 0.002)
    drop, strength = squash(at(_RELIEF, 6) - at(_RELIEF, -6), 0.003), max(valley, 0.55 * max(ridge, step))
    x = counting(start)
    around = (at(_RUNNING, _REACH) - at(_RUNNING, -_REACH)) / max(min(x + _REACH, columns) - max(x - _REACH, 0), 1)
    pattern = squash((at(_RUNNING, 3) - at(_RUNNING, -2)) * 0.2 - around, 0.5)
    on = at(_ON, 2 - MIN_WIDTH) & at(_ON, MIN_WIDTH - 2) & (x >= MIN_WIDTH) & (x < columns - MIN_WIDTH)
    return (
        on, on * (strength + 0.15 * groove), on * valley, on * ridge, on * step, on * rise, on * groove, on * drop,
        pattern * (at(_ON, 0) & (x >= 2) & (x < columns - 2)),
    )  # fmt: skip
