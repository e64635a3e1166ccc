"""Masks as the measures read them: a fixed number of contour elements, and sums over the area."""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry.color import COLOR_BINS, color_bin
from gestalt_perception.goodness.outlines import hull_area, new_canvas, trace_outline
from gestalt_perception.goodness.patches import Masks
from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.jit import f32, helper, i32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.memory import prefetch
from gestalt_perception.kernels.rows import put
from gestalt_perception.kernels.vectors import column, dot, minus, norm
from gestalt_perception.types import Array, Cloud, Superpixels, Support

ELEMENTS = 40  # on each contour
MEAN = np.full(ELEMENTS, 1 / ELEMENTS, f32)  # a product with this is the mean over a contour, and quicker
_REACH = 4  # pixels along the contour, to either side, that give its direction
_HEADINGS = np.arctan2(*np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1])  # of each step over that many
_SIDE = 2.5  # pixels from the contour to where its two sides are sampled
_AREA_SAMPLES = 300
_AHEAD, _LINE = 4, 16  # rows of samples by which pixels are fetched before they are read, and pixels in a cache line


class Side(NamedTuple):
    """What lies on one side of each contour element."""

    lab: Array  # (3, c, ELEMENTS)
    points: Array
    normals: Array
    height: Array  # (c, ELEMENTS)
    standing: Array


class Figures(NamedTuple):
    """c masks in one frame."""

    cloud: Cloud
    support: Support
    superpixels: Superpixels
    positions: Array  # (2, c, ELEMENTS) of the contour elements, in order
    tangents: Array  # (2, c, ELEMENTS) unit vectors
    curvature: Array  # (c, ELEMENTS) the turn within a few pixels, in radians
    inside: Side
    outside: Side
    contrast: Array  # (c, ELEMENTS) distance in Lab between the two sides
    area: Array  # (c,) pixels
    hull_area: Array  # (c,)
    overlap: Array  # (c, n + 1) pixels shared with each superpixel; column 0 is none
    histogram: Array  # (c, COLOR_BINS), summing to 1
    centre: Array  # (c, 3)
    radius: Array  # (c,) root mean square distance from the centre
    heights: Array  # (c, 3) lowest, mean and highest, over the support
    tilt: Array  # (c,) mean of 1 - cos between the surface and the support
    measured: Array  # (c,) share of the pixels that have depth
    sizes: Array  # (n + 1,) pixels of each superpixel


def trace_figures(
    cloud: Cloud, support: Support, superpixels: Superpixels, masks: Masks, overlap: Array, sizes: Array
) -> Figures:
    """Sample the contour and sum the area of each mask. `overlap` and `sizes` are as in `Figures`."""
    count, (height, width), area = len(overlap), support.height.shape, overlap.sum(axis=1)
    contour, pixels = np.empty((5, count, ELEMENTS), f32), np.empty((2, count, ELEMENTS), np.int64)
    hulls, histogram, body = np.empty(count, f32), np.zeros((count, COLOR_BINS), f32), np.empty((count, 9), f32)
    planes = cloud.lab.reshape(3, -1), cloud.points.reshape(3, -1), cloud.normals.reshape(3, -1)
    up = support.planes[0, :3] if support.outlines else np.zeros(3, f32)
    _sum_areas(*masks, area, *planes, support.height, up, histogram, body)
    chain = np.empty((4 * int(area.max()), 2), i32)  # an outline passes no pixel more than four times
    canvas, ends = new_canvas(height, width), np.zeros(len(masks.runs) + 1, np.int64)
    _trace(*masks, height, width, canvas, chain, ends, contour, pixels, hulls)
    sides, standing = np.empty((2, 10, count, ELEMENTS), f32), support.standing.take(pixels)
    contrast = _read_sides(pixels, *planes, support.height.ravel(), sides)
    inside, outside = (
        Side(side[:3], side[3:6], side[6:9], side[9], flags) for side, flags in zip(sides, standing, strict=True)
    )
    return Figures(
        cloud, support, superpixels, contour[:2], contour[2:4], contour[4], inside, outside, contrast, area, hulls,
        overlap, histogram, body[:, :3], body[:, 3], body[:, 4:7], body[:, 7], body[:, 8], sizes,
    )  # fmt: skip


@kernel
def _read_sides(pixels: Array, lab: Array, points: Array, normals: Array, height: Array, sides: Array) -> Array:
    """Fill in the first four fields of each `Side`, and return the contrast."""
    contrast = empty(pixels.shape[1:], f32)
    for k in range(pixels.shape[1]):
        for element in range(ELEMENTS):
            for side in range(2):
                i = unsigned(pixels[side, k, element])
                for axis in range(3):
                    sides[side, axis, k, element], sides[side, 3 + axis, k, element] = lab[axis, i], points[axis, i]
                    sides[side, 6 + axis, k, element] = normals[axis, i]
                sides[side, 9, k, element] = height[i]
            inside, outside = unsigned(pixels[0, k, element]), unsigned(pixels[1, k, element])
            contrast[k, element] = norm(minus(column(lab, inside), column(lab, outside)))
    return contrast


@kernel
def _trace(
    runs: Array, bounds: Array, height: int, width: int, canvas: Array, chain: Array, ends: Array, contour: Array,
    pixels: Array, hulls: Array,
) -> None:  # fmt: skip
    """Spread the elements evenly over all pieces of each outline, from the last piece to the first."""
    for k in range(len(hulls)):
        own = runs[bounds[k, 0] : bounds[k, 1]]
        hulls[k] = hull_area(own, chain)
        piece = trace_outline(own, canvas, chain, ends)
        length = ends[piece]
        for element in range(ELEMENTS):
            passed = element * length // ELEMENTS
            while passed >= length - ends[piece - 1]:
                piece -= 1
            x, y, dx, dy, turn = _element(chain, ends[piece - 1], ends[piece], passed - (length - ends[piece]))
            contour[0, k, element], contour[1, k, element], contour[4, k, element] = x, y, turn
            contour[2, k, element], contour[3, k, element] = dx, dy
            for side in range(2):
                distance = -_SIDE if side else _SIDE - 1
                u, v = int(x + distance * dy + 0.5), int(y - distance * dx + 0.5)
                pixels[side, k, element] = min(max(v, 0), height - 1) * width + min(max(u, 0), width - 1)


@loop_helper
def _element(chain: Array, start: int, end: int, index: int) -> tuple[float, ...]:
    """The position, the unit tangent and the turn at one pixel of a closed piece of the chain."""
    ahead, behind = start + index + _REACH, start + index - _REACH
    while ahead >= end:
        ahead -= end - start
    while behind < start:
        behind += end - start
    here, ahead, behind = unsigned(start + index), unsigned(ahead), unsigned(behind)
    x, y = chain[here, 0], chain[here, 1]
    ax, ay, bx, by = chain[ahead, 0] - x, chain[ahead, 1] - y, x - chain[behind, 0], y - chain[behind, 1]
    dx, dy = ax + bx + 1e-3, float(ay + by)
    length, turn = math.sqrt(dx * dx + dy * dy), abs(_heading(ax, ay) - _heading(bx, by))
    has_turn = (ax | ay != 0) & (bx | by != 0)
    return float(x), float(y), dx / length, dy / length, min(turn, 2 * math.pi - turn) * has_turn


@helper
def _heading(x: int, y: int) -> float:
    return _HEADINGS[unsigned(y + _REACH), unsigned(x + _REACH)]


@kernel
def _sum_areas(
    runs: Array, bounds: Array, areas: Array, lab: Array, points: Array, normals: Array, height: Array, up: Array,
    histogram: Array, body: Array,
) -> None:  # fmt: skip
    """Sum over a grid of a few hundred pixels of each mask."""
    for k in range(len(body)):
        stride = max(int(math.sqrt(areas[k] / _AREA_SAMPLES)), 1)
        top, left = runs[bounds[k, 0], 0], runs[bounds[k, 0], 1]
        for run in range(bounds[k, 0], bounds[k, 1]):
            left = min(left, runs[run, 1])
        samples = valid = 1e-6
        x = y = z = square = level = tilt = 0.0
        lowest, highest = f32(1), f32(-1)
        for run in range(bounds[k, 0], bounds[k, 1]):
            v, start = runs[run, 0], runs[run, 1]
            while top < v:
                top += stride
            if v < top:
                continue
            _fetch(lab, points, normals, height, v + _AHEAD * stride, start, runs[run, 2])
            for u in range(start + (left - start) % stride, runs[run, 2], stride):
                i = unsigned(v * height.shape[1] + u)
                point, h = column(points, i), height[unsigned(v), unsigned(u)]
                histogram[k, unsigned(color_bin(lab[0, i], lab[1, i], lab[2, i]))] += f32(1)
                samples += 1
                if point[2] > 0:
                    valid, x, y, z = valid + 1, x + point[0], y + point[1], z + point[2]
                    square, level = square + dot(point, point), level + h
                    lowest, highest = min(lowest, h), max(highest, h)
                    tilt += 1 - dot((up[0], up[1], up[2]), column(normals, i))
        for color in range(COLOR_BINS):
            histogram[k, color] /= samples
        x, y, z = x / valid, y / valid, z / valid
        radius = math.sqrt(max(square / valid - x * x - y * y - z * z, 0.0))
        put(body, k, 0, (x, y, z, radius, lowest, level / valid, highest, tilt / valid, valid / samples))


@loop_helper
def _fetch(lab: Array, points: Array, normals: Array, height: Array, v: int, start: int, end: int) -> None:
    for i in range(v * height.shape[1] + start, v * height.shape[1] + end + _LINE - 1, _LINE):
        prefetch(height, i)
        for axis in range(3):
            prefetch(lab, axis * height.size + i)
            prefetch(points, axis * height.size + i)
            prefetch(normals, axis * height.size + i)
