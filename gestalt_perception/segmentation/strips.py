"""Edgels on a face. Its picture is averaged in short strips along the lines, which lifts a faint one out of the noise.

Each strip gives an edgel at every place across.
"""

import math

from gestalt_perception.kernels.jit import f32, kernel, loop_helper
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    counting,
    each,
    gather,
    load,
    load_within,
    new_table,
    padded,
    put_lanes,
    store,
    where,
)
from gestalt_perception.kernels.vectors import dot, row, squash
from gestalt_perception.types import Array

STRIP = 8  # pixels of the picture
MIN_WIDTH = 12  # between a line and the outline, or another seam
# A strip's channels. BEFORE counts the places before this one that are on the face.
WITHIN, STRENGTH, VALLEY, RIDGE, STEP, RISE, GROOVE, DROP, PATTERN, BEFORE, _CHANNELS = range(11)

# What is seen along one strip: three colours, the brightest, the running sum of two, and where the face is.
_COLOR, _BRIGHT, _RUNNING, _ON, _RELIEF, _SEEN = 0, 3, 4, 5, 6, 7
_REACH = 16  # pixels to either side; slower changes are light, not print


@kernel
def measure_strips(
    picture: Array, view: Array, plane: Array, points: Array, cells: Array, groups: Array, number: int
) -> Array:
    """(strips, channels, columns and some spare) for the lines that run down a picture of the group `number`.

    `view` leads to working pixels.
    """
    count, columns, flat = len(picture) // STRIP, picture.shape[1], picture.reshape(len(picture), -1)
    width = padded(columns) + LANES
    out = new_table(count * _CHANNELS, width).reshape(count, _CHANNELS, width)
    sums, seen = new_table(1, 3 * width), new_table(_SEEN, width + 3 * _REACH)
    seen.fill(1)
    seen[_RUNNING, : _REACH + 1] = 0
    for s in range(count):
        _add_rows(flat, s * STRIP, sums, seen)
        _look_up((s + 0.5) * STRIP - 0.5, view, plane, points, cells, groups, number, seen)
        running = before = f32(0)
        for x in range(columns):
            out[s, BEFORE, x], before = before, before + seen[_ON, x + _REACH]
            running += (seen[_COLOR, x + _REACH] + seen[_COLOR + 1, x + _REACH]) * f32(0.01 / STRIP)
            seen[_RUNNING, x + _REACH + 1] = running
        store(out, (s, BEFORE, columns), before)
        store(seen, (_RUNNING, columns + _REACH), running)
        for x in range(0, width, LANES):
            put_lanes(out, (s, 0, x), _edgels(seen, x, columns))
    return out


@loop_helper
def _add_rows(flat: Array, top: int, sums: Array, seen: Array) -> None:
    for k in range(0, sums.shape[1], LANES):
        summed = each(8 * STRIP)  # so that noise in the dark is no line
        for y in range(top, top + STRIP):
            summed += load_within(flat, (y, k))
        store(sums, (0, k), summed)
    for x in range(0, sums.shape[1] // 3, LANES):
        red, green = gather(sums, (0, 3 * x), 3 * counting(0)), gather(sums, (0, 3 * x + 1), 3 * counting(0))
        blue = gather(sums, (0, 3 * x + 2), 3 * counting(0))
        put_lanes(seen, (_COLOR, x + _REACH), (red, green, blue, max(max(red, green), blue)))


@loop_helper
def _look_up(
    y: float, view: Array, plane: Array, points: Array, cells: Array, groups: Array, number: int, seen: Array
) -> None:
    """Where the middle of a strip is on the face, and how far it stands out of the face's plane there."""
    for x in range(_REACH, seen.shape[1] - 3 * _REACH, 2 * LANES):
        place = 2 * counting(0) + (x - _REACH), each(y), each(1)
        scale = 1 / dot(place, row(view, 2, 0))
        u, v = dot(place, row(view, 0, 0)) * scale, dot(place, row(view, 1, 0)) * scale
        is_inside = (u >= 0) & (u < cells.shape[1] - 1) & (v >= 0) & (v < cells.shape[0] - 1)
        pixel = where(is_inside, math.floor(v + 0.5) * cells.shape[1] + math.floor(u + 0.5), 0)
        cell = gather(cells, (0, 0), pixel)
        point = gather(points, (0, 0, 0), pixel), gather(points, (1, 0, 0), pixel), gather(points, (2, 0, 0), pixel)
        is_cell, height = is_inside & (cell >= 0), dot(point, (plane[0], plane[1], plane[2])) + plane[3]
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
