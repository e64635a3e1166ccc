"""Kootstra's multi-scale symmetry: pairs of gradients that mirror each other vote for the point between them."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, helper, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    counting,
    each,
    load,
    load_within,
    put_lanes,
    store_within,
    where,
)
from gestalt_perception.types import Array

Channels = Sequence[Array] | Array
Symmetry = Callable[[Channels, Array], tuple[Array, Array]]

_SIGMA = 16.0  # pixels; of the Gaussian that weighs a pair by its distance


def pair_term(ax: float, ay: float, bx: float, by: float, line_x: float, line_y: float) -> float:
    """(1 - cos(γi + γj))(1 - cos(γi - γj)) for two unit gradients, which equals (cos γi - cos γj)²."""
    difference = (ax - bx) * line_x + (ay - by) * line_y
    return difference * difference


_pair_term = helper(pair_term)


def ring_offsets(radii: tuple[int, int]) -> Array:
    """(n, 6) float32 rows of dx, dy, the unit line, the weight and the radius, for half of a square ring."""
    inner, outer = radii
    return np.array(
        [
            (x, y, x / length, y / length, math.exp(-((2 * length) ** 2) / (2 * _SIGMA**2)), radius)
            for radius in range(inner, outer + 1)
            for y in range(radius + 1)
            for x in range(-radius, radius + 1)
            if max(abs(x), y) == radius and (y > 0 or x > 0)
            for length in [math.hypot(x, y)]
        ],
        f32,
    )


def symmetry(channels: Channels, offsets: Array) -> tuple[Array, Array]:
    """The symmetry at each pixel, summed over float32 channels, and the radius of the ring that gives the most."""
    votes = _find_symmetry(np.array(channels), offsets)
    return votes[0], votes[1]


@kernel
def _find_symmetry(channels: Array, offsets: Array) -> Array:
    (count, height, width), margin = channels.shape, int(offsets[-1, 5])
    fields = full((height + 2 * margin, 3 * count, width + 2 * margin + LANES), 0, f32)
    out = empty((2, height, width), f32)
    _gradient_fields(channels, margin, full((2, width + 2 + LANES), 0, f32), fields)
    _vote(fields, offsets, margin, out)
    return out


@loop_helper
def _gradient_fields(channels: Array, margin: int, rows: Array, fields: Array) -> None:
    """For each row and channel: the unit gradient by Sobel's operator, and its weight log(1 + m)."""
    last, width = channels.shape[1] - 1, channels.shape[2]
    for y in range(last + 1):
        up, down = min(abs(y - 1), last), abs(last - abs(last - 1 - y)) if last else 0  # mirrored at the edges
        for c in range(len(channels)):
            for x in range(0, width, LANES):
                above, below = load_within(channels, (c, up, x)), load_within(channels, (c, down, x))
                put_lanes(rows, (0, x + 1), (above + below + 2 * load_within(channels, (c, y, x)), below - above))
            for k in range(2):
                rows[k, 0], rows[k, width + 1] = rows[k, min(2, width)], rows[k, max(width - 1, 1)]
            for x in range(0, width, LANES):
                dx = load(rows, (0, x + 2)) - load(rows, (0, x))
                dy = load(rows, (1, x)) + load(rows, (1, x + 2)) + 2 * load(rows, (1, x + 1))
                magnitude = math.sqrt(dx * dx + dy * dy)
                scale, weight = 1 / (magnitude + 1e-9), where(counting(x) < width, _log(1 + magnitude), 0)
                put_lanes(fields, (y + margin, 3 * c, x + margin), (dx * scale, dy * scale, weight))


@helper
def _log(x: Lanes) -> Lanes:
    """From the series of artanh; right to four digits from 1 to 20."""
    root = math.sqrt(math.sqrt(x))
    ratio = (root - 1) / (root + 1)
    square = ratio * ratio
    return ratio * (8 + square * (8 / 3 + square * (8 / 5 + square * (8 / 7))))


@loop_helper
def _vote(fields: Array, offsets: Array, margin: int, out: Array) -> None:
    for y in range(out.shape[1]):
        for x in range(0, out.shape[2], LANES):
            votes, ring, best, best_radius = each(0), each(0), each(0), each(1)
            for k in range(len(offsets)):
                dx, dy, pairs = int(offsets[k, 0]), int(offsets[k, 1]), each(0)
                for c in range(0, fields.shape[1], 3):
                    ax, ay, first = _gradient(fields, y + margin + dy, c, x + margin + dx)
                    bx, by, second = _gradient(fields, y + margin - dy, c, x + margin - dx)
                    pairs += first * second * _pair_term(ax, ay, bx, by, offsets[k, 2], offsets[k, 3])
                ring += pairs * offsets[k, 4]
                if k + 1 == len(offsets) or offsets[k + 1, 5] != offsets[k, 5]:
                    best_radius = where(ring > best, offsets[k, 5], best_radius)
                    votes, best, ring = votes + ring, max(best, ring), each(0)
            store_within(out, (0, y, x), votes)
            store_within(out, (1, y, x), best_radius)


@loop_helper
def _gradient(fields: Array, y: int, c: int, x: int) -> tuple[Lanes, Lanes, Lanes]:
    v, k, u = unsigned(y), unsigned(c), unsigned(x)
    return load(fields, (v, k, u)), load(fields, (v, k + unsigned(1), u)), load(fields, (v, k + unsigned(2), u))


def multiscale_symmetry(
    channels: Channels, offsets: Array, gains: Sequence[float], one_level: Symmetry = symmetry
) -> tuple[Array, Array]:
    """The symmetry summed over a pyramid with one gain a level, and the pattern's radius, at the channels' size."""
    size = channels[0].shape[::-1]
    best, scale = one_level(channels, offsets)
    total = best = best * f32(gains[0])
    for level, gain in enumerate(gains[1:], 1):
        half = (channels[0].shape[1] + 1) // 2, (channels[0].shape[0] + 1) // 2
        channels = [cv2.resize(channel, half) for channel in channels]
        votes, radius = one_level(channels, offsets)
        votes, radius = cv2.resize(votes * f32(gain), size), cv2.resize(radius * f32(2**level), size)
        total, best, scale = total + votes, np.maximum(best, votes), np.where(votes >= best, radius, scale)
    return total, scale
