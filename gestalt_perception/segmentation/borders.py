"""What changes across the border between two cells, and what else a cell's outline runs along."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.graph import contract
from gestalt_perception.kernels.jit import f32, i32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    counting,
    each,
    gather,
    load,
    load_within,
    lowest_bit,
    new_table,
    padded,
    put_lanes,
    store,
    transpose,
    where,
)
from gestalt_perception.kernels.rows import put
from gestalt_perception.kernels.vectors import dot, minus, norm, squash
from gestalt_perception.types import Array, Cloud

OUTLINE_COLUMNS = 4
BORDER_COLUMNS = 2 * LANES  # `regions` names them; the first half is measured here

_ON_OPEN, _ON_HOLE, _ON_EDGE, _ON_VOID = range(OUTLINE_COLUMNS)
_HOLE = -2  # in place of a cell, where there is no depth and outside the image
_DARK = 8  # added to lightness, so that noise in the dark is no line
_MAX_GAP = 14  # pixels of missing depth across which two regions are still neighbours


def measure_borders(cloud: Cloud, height: Array, cells: Array, count: int) -> tuple[Array, Array, Array]:
    """The pairs of neighbouring cells, the sums along each pair's border, and those along each cell's outline."""
    ends, sides, outlines = _find_crossings(cells, cloud.points[2], count)
    pairs, rows = contract(sides, np.arange(count, dtype=i32))
    images = cloud.points, cloud.normals, cloud.lab, height
    return pairs, _sum_crossings(ends, sides, rows, len(pairs), images, f32(cloud.camera.fx)), outlines


@kernel
def _find_crossings(cells: Array, depth: Array, count: int) -> tuple[Array, Array, Array]:
    """The two pixels and the two cells of each change of cell along a row or a column; and the cells' outlines."""
    (rows, columns), flat, found = cells.shape, cells.ravel(), 0
    ends, outlines = empty((2 * cells.size + LANES, 2), i32), full((count + 1, OUTLINE_COLUMNS), 0, i32)
    states = full((2, padded(columns + 1) + LANES), _HOLE, f32)
    lasts = full((2, max(rows, columns) + 1), -1, np.int64)  # on each row and column, the place before the latest hole
    for y in range(rows + 1):
        this = y % 2
        for x in range(0, columns, LANES):
            has_depth = (load_within(depth, (min(y, rows - 1), x)) > 0) & (y < rows)
            store(states, (this, LANES + x), where(has_depth, load_within(cells, (min(y, rows - 1), x)), _HOLE))
        for x in range(0, columns + 1, LANES):
            own = load(states, (this, LANES + x))
            for axis in range(2):
                other, step = load(states, (this ^ axis, LANES + x - 1 + axis)), columns if axis else 1
                changes, within = bits(own != other), bits(min(own, other) >= 0)
                plain, outer = changes & within, changes & ~within
                while plain:
                    b, plain = y * columns + x + lowest_bit(plain), plain & plain - 1
                    put(ends, found, 0, (b - step, b))
                    found += 1
                while outer:
                    u, outer = x + lowest_bit(outer), outer & outer - 1
                    if states[this, LANES + u] == _HOLE:
                        lasts[axis, u if axis else y] = (y if axis else u) - 1
                    else:
                        is_after_hole = states[this ^ axis, LANES + u - 1 + axis] == _HOLE
                        a = _meet(cells, axis, y, u, lasts, is_after_hole, outlines)
                        put(ends, found, 0, (a, y * columns + u))
                        found += a >= 0
    for axis in range(2):
        length = rows if axis else columns
        for line in range(columns if axis else rows):
            last = lasts[axis, line]
            if last >= 0:
                gap, cell = length - 1 - last, cells[last, line] if axis else cells[line, last]
                _add_outline(outlines, cell, 1, gap < length // 10, True)
    sides = empty((found, 2), i32)
    for k in range(found):
        sides[k, 0], sides[k, 1] = flat[unsigned(ends[k, 0])], flat[unsigned(ends[k, 1])]
    return ends[:found], sides, outlines[1:]


@loop_helper
def _meet(cells: Array, axis: int, y: int, x: int, lasts: Array, is_after_hole: bool, outlines: Array) -> int:
    """Count a piece of outline before a pixel. Returns the pixel of another cell across a narrow hole, or -1."""
    line, place, length = (x, y, cells.shape[0]) if axis else (y, x, cells.shape[1])
    last = lasts[axis, line] if is_after_hole else place - 1
    (v, u), gap = (last, x) if axis else (y, last), place - last - 1
    before, cell, is_edge = cells[v, u] if last >= 0 else -1, cells[y, x], last < 0 and gap < length // 10
    _add_outline(outlines, before, gap, is_edge, gap > _MAX_GAP)
    _add_outline(outlines, cell, gap, is_edge, gap > _MAX_GAP)
    return v * cells.shape[1] + u if min(before, cell) >= 0 and before != cell and gap <= _MAX_GAP else -1


@loop_helper
def _add_outline(outlines: Array, cell: int, gap: int, is_edge: bool, is_wide: bool) -> None:
    kind = _ON_EDGE if is_edge else _ON_HOLE if gap else _ON_OPEN
    outlines[unsigned(cell + 1), unsigned(kind)] += 1
    outlines[unsigned(cell + 1), _ON_VOID] += is_wide & (kind == _ON_HOLE)


@kernel
def _sum_crossings(
    ends: Array, sides: Array, rows: Array, count: int, images: tuple[Array, ...], focal: float
) -> Array:
    borders, block = full((count, BORDER_COLUMNS), 0, f32), new_table(LANES, LANES)
    for first in range(0, len(ends), LANES):
        size = min(LANES, len(ends) - first)
        places = 2 * min(counting(0), size - 1)
        a, b = gather(ends, (first, 0), places), gather(ends, (first, 1), places)
        is_forward = gather(sides, (first, 0), places) < gather(sides, (first, 1), places)
        put_lanes(block, (0, 0), (*_crossing(a, b, is_forward, images, focal), 0))
        transpose(block, (0, 0))
        for k in range(size):
            edge = rows[unsigned(first + k)], 0
            store(borders, edge, load(borders, edge) + load(block, (k, 0)))
    return borders


@loop_helper
def _crossing(a: Lanes, b: Lanes, is_forward: Lanes, images: tuple[Array, ...], focal: float) -> tuple[Lanes, ...]:
    """What changes from the pixels a to the pixels b, and between their outer neighbours."""
    points, normals, lab, height = images
    rows, columns = height.shape
    row_a, row_b = math.floor((a + 0.5) / columns), math.floor((b + 0.5) / columns)
    is_down = row_a != row_b
    start, stop = where(is_down, row_a, a - row_a * columns), where(is_down, row_b, b - row_b * columns)
    stride, gap = where(is_down, columns, 1), stop - start - 1
    to_end = where(is_down, rows, columns) - 1 - stop
    outer_a, outer_b = a - stride * min(start, 1), b + stride * min(to_end, 1)
    far_a = gather(lab, (0, 0, 0), a - stride * min(start, 2))
    far_b = gather(lab, (0, 0, 0), b + stride * min(to_end, 2))
    point, color_a, color_b = _pixels(points, a), _pixels(lab, a), _pixels(lab, b)
    across, turn = minus(_pixels(points, b), point), minus(_pixels(normals, outer_b), _pixels(normals, outer_a))
    before, after = _pixels(lab, outer_a), _pixels(lab, outer_b)
    change, wide = minus(color_b, color_a), minus(after, before)
    lines = _line(far_a, before[0], color_a[0], color_b[0], after[0], far_b)
    step = across[2] * focal / point[2]
    size, hue = squash(abs(step), 3.0), math.sqrt(change[1] * change[1] + change[2] * change[2])
    return (
        each(1), gap, where((step > 0) == is_forward, size, -size), size, abs(step) < 2 + gap,
        norm(turn), dot(turn, across) / norm(across),
        squash(abs(change[0]), 6.0), squash(hue, 5.0), squash(norm(wide), 15.0),
        min(color_a[0], color_b[0]), min(gather(height, (0, 0), a), gather(height, (0, 0), b)), *lines,
    )  # fmt: skip


@loop_helper
def _line(a: Lanes, b: Lanes, c: Lanes, d: Lanes, e: Lanes, f: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """From six lightnesses across a border: is it a dark line, a light line, and sharper than the texture beside it?"""
    dark = (min(max(a, b), max(e, f)) + _DARK) / (min(c, d) + _DARK) - 1
    light = (max(c, d) + _DARK) / (max(min(a, b), min(e, f)) + _DARK) - 1
    edge = max(max(abs(b - c), abs(c - d)), abs(d - e))
    return squash(dark, 0.08), squash(light, 0.08), edge / (edge + abs(a - b) + abs(e - f) + 3)


@loop_helper
def _pixels(planes: Array, pixels: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    return gather(planes, (0, 0, 0), pixels), gather(planes, (1, 0, 0), pixels), gather(planes, (2, 0, 0), pixels)
