"""Cells: SLIC on colour, depth and normals, only where something stands on the support.

The image is cut into square tiles with a cluster centre at each corner, so a pixel chooses among four centres.
Each iteration follows one row of tiles behind the one before it, so that the features stay in the cache.
"""

import math

import numpy as np

from gestalt_perception.geometry.heights import BLIND, COLORED, LOW
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, helper, i32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    counting,
    each,
    has_flag,
    load,
    load_within,
    padded,
    put_lanes,
    store,
    total,
    where,
)
from gestalt_perception.kernels.memory import prefetch
from gestalt_perception.segmentation.pieces import BLIND_KIND, FIGURE_KIND, GROUND_KIND, KINDS, connect
from gestalt_perception.types import Array, Cloud

_TILE = 6  # working pixels
_SMALL_TILE = 4  # for frames below the working resolution
_ITERATIONS = 2
_MARGIN = 3  # pixels of open support that are kept around what is raised, for contrast
_MIN_RAISED = 6  # pixels in a tile and its margin
_MAX_ENCLOSED = 50  # tiles; a low place within raised ones may be the bottom of a bowl

# Each feature is scaled so that a difference of 1 counts like one pixel of distance.
_FEATURES = 10  # u, v, L, a, b, the normal, depth, and height near the support
_LIGHTNESS, _CHROMA, _NORMAL, _DEPTH, _HEIGHT = 0.18, 0.28, 10.0, 0.7, 10.0
_WEIGHT, _KIND, _ROWS = range(_FEATURES, _FEATURES + 3)  # after them: 1 for a pixel that counts, and its kind


def find_cells(cloud: Cloud, height: Array, standing: Array, use_color: bool = True) -> tuple[Array, int]:
    """An int32 image of connected cells, numbered from 0 with -1 for none, and their count."""
    tile = _TILE if height.size > 200 * 150 else _SMALL_TILE
    gains = _LIGHTNESS * use_color, _CHROMA * use_color, _DEPTH * cloud.camera.fx
    clusters = _cluster((cloud.lab, cloud.normals, cloud.points[2], height, standing), gains, tile)
    return connect(clusters, cloud.points[2], f32(cloud.camera.fx))


@helper
def _busy_tiles(standing: Array, tile: int) -> Array:
    """The tiles in or near which something stands out, and the small places that those enclose."""
    height, width = standing.shape
    busy, counts = empty((-(-height // tile), -(-width // tile)), np.bool_), full((width + 3 * LANES,), 0, f32)
    for row in range(busy.shape[0]):
        for x in range(0, width, LANES):
            count = each(0)
            for y in range(max(row * tile - _MARGIN, 0), min((row + 1) * tile + _MARGIN, height)):
                count += load_within(standing, (y, x)) > 0
            store(counts, (_MARGIN + x,), count)
        for column in range(busy.shape[1]):
            is_near = counting(0) < tile + 2 * _MARGIN
            busy[row, column] = total(is_near * load(counts, (column * tile,))) >= _MIN_RAISED
    _fill_enclosed(busy, full(busy.shape, 0, np.bool_), empty((busy.size + 1, 2), i32))
    return busy


@loop_helper
def _fill_enclosed(busy: Array, is_seen: Array, queue: Array) -> None:
    """Flood each idle place, and make it busy if it is small."""
    rows, columns = busy.shape
    for row in range(rows):
        for column in range(columns):
            done, size = 0, int(not (busy[row, column] | is_seen[row, column]))
            queue[0, 0], queue[0, 1], is_seen[row, column] = row, column, True
            while done < size:
                y, x, done = queue[unsigned(done), 0], queue[unsigned(done), 1], done + 1
                for k in range(4):
                    v = unsigned(min(max(y + (k == 0) - (k == 1), 0), rows - 1))
                    u = unsigned(min(max(x + (k == 2) - (k == 3), 0), columns - 1))
                    queue[unsigned(size), 0], queue[unsigned(size), 1] = v, u
                    size, is_seen[v, u] = size + (not (busy[v, u] | is_seen[v, u])), True
            for k in range(size if size <= _MAX_ENCLOSED else 0):
                busy[queue[k, 0], queue[k, 1]] = True


@kernel
def _cluster(images: tuple[Array, ...], gains: tuple[float, ...], tile: int) -> Array:
    """Each pixel's centre and kind as one number, or -1. The image has `LANES` more columns to the left and right."""
    (rows, columns), chunks = images[2].shape, padded(images[2].shape[1]) // LANES
    width, turns, busy = (chunks + 3) * LANES, _ITERATIONS + 1, _busy_tiles(images[4], tile)
    clusters, choices, wanted = full((rows, width), -1, f32), empty((tile, LANES), f32), full((turns, width), 0, f32)
    features = empty((turns * chunks * tile, _ROWS, LANES), f32)
    # For each iteration, two rows of centres: at each column of pixels, the centre to its left, and its sums for the
    # centres to its left and right.
    centres, sums = full((2 * _ITERATIONS, _FEATURES, width), 0, f32), full((2 * _ITERATIONS, 2, _KIND, width), 0, f32)
    for step in range(len(busy) + turns):
        for column in range(busy.shape[1] + 1 if step < len(busy) else 0):
            store(wanted, (step % turns, column * tile), column < busy.shape[1] and busy[step, column])
        for iteration in range(max(step - len(busy), 0), min(step + 1, turns)):
            row = step - iteration
            upper, lower = 2 * iteration + row % 2, 2 * iteration + 1 - row % 2
            for x in range(0, columns if row < len(busy) else 0, LANES):
                is_wanted, first = load(wanted, (row % turns, x)), (row % turns * chunks + x // LANES) * tile
                if not bits(is_wanted):
                    continue
                left, height = math.floor((counting(x) + 0.5) / tile), min(tile, rows - row * tile)
                for dy in range(height):
                    if iteration == 0:  # each starts with its nearest corner
                        put_lanes(features, (first + dy, 0, 0), _features(images, gains, row * tile + dy, x, is_wanted))
                        choice = (2 * (counting(x) - left * tile) >= tile) + 2 * (2 * dy >= tile)
                    else:
                        choice = _choose(features, first + dy, centres, upper - 2, lower - 2, x, tile)
                    counts = load(features, (first + dy, _WEIGHT, 0))
                    store(choices, (dy, 0), where(counts, choice, -1))
                    if iteration == _ITERATIONS:
                        centre = (row + (choice > 1)) * (busy.shape[1] + 1) + left + has_flag(choice, 1)
                        name = centre * KINDS + load(features, (first + dy, _KIND, 0))
                        store(clusters, (row * tile + dy, LANES + x), where(counts, name, -1))
                if iteration < _ITERATIONS:
                    _accumulate(features, first, choices, height, sums, upper, lower, LANES + x)
            if iteration < _ITERATIONS:
                _move_centres(sums, upper, busy, row, tile, centres)
    return clusters


@loop_helper
def _features(images: tuple[Array, ...], gains: tuple[float, ...], y: int, x: int, wanted: Lanes) -> tuple[Lanes, ...]:
    (lab, normals, depths, heights, flags), (light, chroma, distance) = images, gains
    depth, height, standing = load_within(depths, (y, x)), load_within(heights, (y, x)), load_within(flags, (y, x))
    ahead = (y + _TILE) * depths.shape[1] + x
    for k in range(3):
        prefetch(lab, ahead + k * depths.size)
        prefetch(normals, ahead + k * depths.size)
    prefetch(depths, ahead)
    prefetch(heights, ahead)
    on, root, is_colored = wanted & (depth > 0), math.sqrt(math.sqrt(depth)), has_flag(standing, COLORED)
    ratio = (root - 1) / (root + 1)
    logarithm = ratio * (8 + 8 / 3 * ratio * ratio)  # of the depth, by the series of artanh
    kind = where(has_flag(standing, BLIND), BLIND_KIND, where(is_colored | (height > LOW), FIGURE_KIND, GROUND_KIND))
    return (
        counting(x), each(y), load_within(lab, (0, y, x)) * light, load_within(lab, (1, y, x)) * chroma,
        load_within(lab, (2, y, x)) * chroma, load_within(normals, (0, y, x)) * _NORMAL,
        load_within(normals, (1, y, x)) * _NORMAL, load_within(normals, (2, y, x)) * _NORMAL, logarithm * distance,
        min(max(height * (1 / LOW), is_colored), 1) * _HEIGHT, on, kind,
    )  # fmt: skip


@loop_helper
def _choose(features: Array, i: int, centres: Array, upper: int, lower: int, x: int, tile: int) -> Lanes:
    """The corner, 0 to 3, whose centre is nearest."""
    a = b = c = d = each(0)
    for k in range(_FEATURES):
        value = load(features, (i, k, 0))
        to_a, to_b = value - load(centres, (upper, k, x)), value - load(centres, (upper, k, x + tile))
        to_c, to_d = value - load(centres, (lower, k, x)), value - load(centres, (lower, k, x + tile))
        a, b, c, d = a + to_a * to_a, b + to_b * to_b, c + to_c * to_c, d + to_d * to_d
    return where(min(a, b) <= min(c, d), b < a, 2 + (d < c))


@loop_helper
def _accumulate(
    features: Array, first: int, choices: Array, height: int, sums: Array, upper: int, lower: int, x: int
) -> None:
    for k in range(_KIND):
        a, b, c, d = load(sums, (upper, 0, k, x)), load(sums, (upper, 1, k, x)), each(0), each(0)
        for dy in range(height):
            value, corner = load(features, (first + dy, k, 0)), load(choices, (dy, 0))
            a, b = where(corner == 0, a + value, a), where(corner == 1, b + value, b)
            c, d = where(corner == 2, c + value, c), where(corner == 3, d + value, d)
        store(sums, (upper, 0, k, x), a)
        store(sums, (upper, 1, k, x), b)
        store(sums, (lower, 0, k, x), c)
        store(sums, (lower, 1, k, x), d)


@loop_helper
def _move_centres(sums: Array, which: int, busy: Array, row: int, tile: int, centres: Array) -> None:
    """Finish a row of centres, and clear its sums."""
    above, below, last = max(row - 1, 0), min(row, len(busy) - 1), busy.shape[1] - 1
    for column in range(last + 2):
        left, right, x = max(column - 1, 0), min(column, last), LANES + column * tile
        if busy[above, left] | busy[above, right] | busy[below, left] | busy[below, right]:
            count = _tile_sum(sums, which, _WEIGHT, x, tile)
            share, far = f32(1) / max(count, f32(1)), f32(1e6) * f32(count == 0)
            for k in range(_FEATURES):
                store(centres, (which, k, column * tile), _tile_sum(sums, which, k, x, tile) * share + far)
    for k in range(2 * _KIND):
        for x in range(0, sums.shape[3], LANES):
            store(sums, (which, k // _KIND, k % _KIND, x), 0)


@loop_helper
def _tile_sum(sums: Array, which: int, k: int, x: int, tile: int) -> float:
    """Of a feature, over the pixels that chose the centre at x from its right and from its left."""
    return total(where(counting(0) < tile, load(sums, (which, 0, k, x)) + load(sums, (which, 1, k, x - tile)), 0))
