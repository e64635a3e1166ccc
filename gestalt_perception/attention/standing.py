"""The saliency of what stands on the support, on a coarse map."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.attention.symmetry import multiscale_symmetry, ring_offsets
from gestalt_perception.geometry.heights import distance_outside
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import LANES, Lanes, counting, each, load_within, put_lanes, where
from gestalt_perception.types import Array, Cloud, Support

CELL = 4  # working pixels to one cell of the map
# The pixels of a cell rank by their distance from its middle, then by row and column. An empty cell gives its middle.
_LAST_RANK = (2 * CELL * CELL + CELL // 2) * CELL + CELL // 2
_OFFSETS = ring_offsets((2, 5))
_MARGIN = 2  # cells around all that stands, within which symmetry is sought
_HALF_HEIGHT = 0.03  # metres at which the height channel reaches a half, so that flat things count too
_FLAT = 0.003  # the height that is granted to what stands out in another way
_COLOR_GAIN = 0.004  # per unit of L
_TALLEST = 0.4  # metres; saliency fades above this, and beyond the support's outline, at the rate below
_FADE = 0.05
_MASS, _OWN_HEIGHT, _POINT = 2, 3, 4  # what is known of a cell, after its two channels


class Map(NamedTuple):
    """Values of (rows, columns) cells."""

    saliency: Array  # in [0, 1], and positive exactly where something stands
    scale: Array  # in cells
    pixel: Array  # flat index of the working pixel that stands for each cell
    depth: Array  # of that pixel, where something stands


def make_map(cloud: Cloud, support: Support) -> Map:
    """The symmetry of height and lightness at two scales, weighed by how much stands, and where."""
    pixel = np.empty((support.height.shape[0] // CELL, support.height.shape[1] // CELL), np.int64)
    cells = np.zeros((_POINT + 3, *pixel.shape), f32)
    _pool(support.height, cloud.lab[0], cloud.points, support.standing, cloud.allowed, cells, pixel)
    x, y, width, height = cv2.boundingRect((cells[_MASS] > 0).view(np.uint8))
    top, left = max(y - _MARGIN, 0), max(x - _MARGIN, 0)
    channels = cells[:_MASS, top : y + height + _MARGIN, left : x + width + _MARGIN]
    outside = distance_outside(support, cells[_POINT:].reshape(3, -1)).reshape(pixel.shape)
    maps = _rate(cells, outside, top, left, *multiscale_symmetry(channels, _OFFSETS, (1, 1)))
    return Map(maps[0], maps[1], pixel, cells[-1])


@kernel
def _pool(
    height: Array, lightness: Array, points: Array, standing: Array, allowed: Array, cells: Array, pixel: Array
) -> None:
    """Per cell: the height and lightness channels, how much of it stands, and its most central standing pixel."""
    sums = empty((4, height.shape[1] + LANES), f32)
    for row in range(pixel.shape[0]):
        for left in range(0, height.shape[1], LANES):
            put_lanes(sums, (0, left), _sum_columns(height, lightness, standing, allowed, row * CELL, left))
        for column in range(pixel.shape[1]):
            count, total, light, rank = f32(0), f32(0), f32(0), _LAST_RANK
            for x in range(CELL):
                u = unsigned(column * CELL + x)
                count, total, light = count + sums[0, u], total + sums[1, u], light + sums[2, u]
                rank = min(rank, int(sums[3, u]))
            v, u = unsigned(row * CELL + rank // CELL % CELL), unsigned(column * CELL + rank % CELL)
            pixel[row, column] = v * unsigned(height.shape[1]) + u
            if count >= CELL:
                share, level = count / f32(CELL**2), total / (total + count * f32(_HALF_HEIGHT))
                channels = share * level, light * f32(_COLOR_GAIN / CELL**2), share * share * level
                cells[0, row, column], cells[1, row, column], cells[_MASS, row, column] = channels
                cells[_OWN_HEIGHT, row, column] = height[v, u]
                for axis in range(3):
                    cells[_POINT + axis, row, column] = points[axis, v, u]


@loop_helper
def _sum_columns(
    height: Array, lightness: Array, standing: Array, allowed: Array, top: int, left: int
) -> tuple[Lanes, ...]:
    """Of what stands in one row of cells: the pixels, their heights, their lightness, and their first rank."""
    within = counting(0) - CELL * math.floor(counting(0) / CELL)
    counts, heights, lights, ranks = each(0), each(0), each(0), each(_LAST_RANK)
    for y in range(CELL):
        at = top + y, left
        stands = load_within(standing, at) & load_within(allowed, at)
        counts, lights = counts + stands, lights + stands * load_within(lightness, at)
        heights += stands * max(abs(load_within(height, at)), _FLAT)
        distance = abs(within - CELL // 2) + abs(y - CELL // 2)
        ranks = min(ranks, where(stands, (distance * CELL + y) * CELL + within, _LAST_RANK))
    return counts, heights, lights, ranks


@kernel
def _rate(cells: Array, outside: Array, top: int, left: int, votes: Array, scale: Array) -> Array:
    """(2, rows, columns): the saliency and the scale. `outside` is each cell's distance beyond the support."""
    maps, highest = full((2, cells.shape[1], cells.shape[2]), 0, f32), f32(1e-9)
    for y in range(votes.shape[0]):
        for x in range(votes.shape[1]):
            v, u = unsigned(top + y), unsigned(left + x)
            beyond = max(outside[v, u], cells[_OWN_HEIGHT, v, u] - f32(_TALLEST), f32(0)) / f32(_FADE)
            maps[0, v, u] = (votes[y, x] + f32(1e-3)) * cells[_MASS, v, u] / (f32(1) + beyond * beyond)
            maps[1, v, u], highest = scale[y, x], max(highest, maps[0, v, u])
    for y in range(maps.shape[1]):
        for x in range(maps.shape[2]):
            maps[0, y, x] = maps[0, y, x] / highest if maps[0, y, x] < highest else f32(1)
    return maps
