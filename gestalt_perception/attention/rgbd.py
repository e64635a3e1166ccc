"""Attention with depth: the symmetry of what stands on the support."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.attention.inhibition import pick_peaks
from gestalt_perception.attention.symmetry import multiscale_symmetry, ring_offsets
from gestalt_perception.geometry.heights import distance_outside
from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.kernels.lanes import LANES, counting, each, load_within, put_lanes, where
from gestalt_perception.params import AttentionParams
from gestalt_perception.types import Array, Cloud, Fixations, InputError, Support

_CELL = 4  # working pixels to one cell of the map
# The pixels of a cell rank by their distance from its middle, then by row and column. An empty cell gives its middle.
_LAST_RANK = (2 * _CELL * _CELL + _CELL // 2) * _CELL + _CELL // 2
_OFFSETS = ring_offsets((2, 5))
_GAINS = (1.0, 1.0)
_HALF_HEIGHT = 0.03  # metres at which the height channel reaches a half, so that flat things count too
_FLAT = 0.003  # the height that is granted to what stands out in another way
_COLOR_GAIN = 0.004  # per unit of L
_TALLEST = 0.4  # metres; saliency fades above this, and beyond the support's outline, at the rate below
_FADE = 0.05
_SPREAD_FIXATIONS, _WIDE_INHIBITION = 12, 2.0  # the first ones keep this many times their scale apart
_INHIBITION = (2.0, 3.0)  # cells; small enough that a thing beside a larger one gets a fixation of its own
_REQUEST_REACH = 3  # working pixels within which a request on a hole moves to the nearest depth


class _Map(NamedTuple):
    saliency: Array  # in [0, 1], and positive exactly where something stands
    scale: Array  # in cells
    pixel: Array  # flat index of the working pixel that stands for each cell
    points: Array  # (3, cells) of those pixels


def saliency_map(cloud: Cloud, support: Support) -> Array:
    """The saliency in [0, 1] at working resolution."""
    return cv2.resize(_make_map(cloud, support).saliency, cloud.allowed.shape[::-1])


def find_fixations(
    cloud: Cloud, support: Support, params: AttentionParams, at: tuple[float, float] | None = None
) -> Fixations:
    """Ranked fixations, with one or more on everything that stands on the support. `at` goes first."""
    saliency, scale, pixel, points = _make_map(cloud, support)
    if params.source == "random":
        saliency = np.random.default_rng(0).random(saliency.shape, f32) * cloud.allowed.ravel()[pixel]
    depth = np.log(np.maximum(points[2], f32(1e-3))).reshape(saliency.shape) * f32(cloud.camera.fx / _CELL)
    wide, narrow = (
        scale * f32(_WIDE_INHIBITION),
        np.minimum(np.maximum(scale * f32(0.6), _INHIBITION[0]), _INHIBITION[1]),
    )
    cells = pick_peaks(saliency, depth, (wide, _SPREAD_FIXATIONS), (narrow, params.max_fixations))[
        : params.max_fixations
    ]
    pixels, strength, radius = pixel.ravel()[cells], saliency.ravel()[cells], scale.ravel()[cells] * _CELL
    if at is not None:
        pixels, strength, radius = np.r_[_requested_pixel(cloud, at), pixels], np.r_[1, strength], np.r_[_CELL, radius]
    height, width = cloud.allowed.shape
    zoom = np.array((cloud.frame.depth.shape[1] / width, cloud.frame.depth.shape[0] / height), f32)
    return Fixations(
        pixels=(np.array(np.divmod(pixels, width)[::-1], f32).T.copy() + f32(0.5)) * zoom - f32(0.5),
        points=cloud.points.reshape(3, -1).take(pixels, axis=1).T.copy(),
        strength=strength.astype(f32),
        scale=radius.astype(f32) * zoom[0],
        requested=np.arange(len(pixels)) < (at is not None),
    )


def _requested_pixel(cloud: Cloud, at: tuple[float, float]) -> int:
    rows, columns = cloud.frame.depth.shape
    if not (-0.5 <= at[0] < columns - 0.5 and -0.5 <= at[1] < rows - 0.5):
        raise InputError(f"the pixel ({at[0]:g}, {at[1]:g}) lies outside the {columns}x{rows} image")
    height, width = cloud.allowed.shape
    x, y = int((at[0] + 0.5) * width / columns), int((at[1] + 0.5) * height / rows)
    left, top = max(x - _REQUEST_REACH, 0), max(y - _REQUEST_REACH, 0)
    v, u = np.nonzero(cloud.points[2, top : y + _REQUEST_REACH + 1, left : x + _REQUEST_REACH + 1])
    if len(v):
        nearest = np.argmin((u + left - x) ** 2 + (v + top - y) ** 2)
        x, y = u[nearest] + left, v[nearest] + top
    return y * width + x


def _make_map(cloud: Cloud, support: Support) -> _Map:
    height = support.height
    pixel = np.empty((height.shape[0] // _CELL, height.shape[1] // _CELL), np.int64)
    channels = np.zeros((3, *pixel.shape), f32)
    _pool(height, cloud.lab[0], support.standing, cloud.allowed, np.empty((4, LANES), f32), channels, pixel)
    left, top, columns, rows = cv2.boundingRect((channels[2] > 0).view(np.uint8))
    busy = slice(max(top - 2, 0), top + rows + 2), slice(max(left - 2, 0), left + columns + 2)
    votes, scale = np.zeros((2, *pixel.shape), f32)
    votes[busy], scale[busy] = multiscale_symmetry([channels[0][busy], channels[1][busy]], _OFFSETS, _GAINS)
    points = cloud.points.reshape(3, -1).take(pixel.ravel(), axis=1)
    beyond = np.maximum(distance_outside(support, points).reshape(pixel.shape), height.ravel()[pixel] - f32(_TALLEST))
    saliency = (votes + f32(1e-3)) * channels[2] / (1 + (np.maximum(beyond, 0) / f32(_FADE)) ** 2)
    return _Map(saliency / max(saliency.max(), f32(1e-9)), scale, pixel, points)


@kernel
def _pool(
    height: Array, lightness: Array, standing: Array, allowed: Array, sums: Array, channels: Array, pixel: Array
) -> None:
    """Per cell: the height and lightness channels, how much of it stands, and its most central standing pixel."""
    within = counting(0) - _CELL * math.floor(counting(0) / _CELL)
    for row in range(pixel.shape[0]):
        for left in range(0, pixel.shape[1] * _CELL, LANES):
            counts, heights, lights, ranks = each(0), each(0), each(0), each(_LAST_RANK)
            for y in range(_CELL):
                at = row * _CELL + y, left
                stands = load_within(standing, at) & load_within(allowed, at)
                counts, lights = counts + stands, lights + stands * load_within(lightness, at)
                heights += stands * max(abs(load_within(height, at)), _FLAT)
                distance = abs(within - _CELL // 2) + abs(y - _CELL // 2)
                ranks = min(ranks, where(stands, (distance * _CELL + y) * _CELL + within, _LAST_RANK))
            put_lanes(sums, (0, 0), (counts, heights, lights, ranks))
            for column in range(left // _CELL, min((left + LANES) // _CELL, pixel.shape[1])):
                count, total, light, rank = f32(0), f32(0), f32(0), _LAST_RANK
                for x in range(_CELL):
                    lane = unsigned(column * _CELL - left + x)
                    count, total, light = count + sums[0, lane], total + sums[1, lane], light + sums[2, lane]
                    rank = min(rank, int(sums[3, lane]))
                pixel[row, column] = (
                    (row * _CELL + rank // _CELL % _CELL) * height.shape[1] + column * _CELL + rank % _CELL
                )
                if count >= _CELL:
                    share, level = count / _CELL**2, total / (total + count * _HALF_HEIGHT)
                    channels[0, row, column] = share * level
                    channels[1, row, column] = _COLOR_GAIN / _CELL**2 * light
                    channels[2, row, column] = share * share * level
