"""Kootstra's multi-scale symmetry: pairs of gradients that mirror each other vote for the point between them."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from gestalt_perception.kernels.jit import f32, helper, kernel
from gestalt_perception.types import Array

Symmetry = Callable[[Sequence[Array], Array], tuple[Array, Array]]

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


def gradient_field(channel: Array, margin: int) -> Array:
    """(3, h + 2 margin, w + 2 margin): each pixel's unit gradient and its weight log(1 + m); zero in the margin."""
    dx, dy = cv2.Sobel(channel, cv2.CV_32F, 1, 0), cv2.Sobel(channel, cv2.CV_32F, 0, 1)
    magnitude = cv2.magnitude(dx, dy)
    return _pad_field(dx, dy, magnitude, np.log(magnitude + f32(1)), margin)


@kernel
def _pad_field(dx: Array, dy: Array, magnitude: Array, weight: Array, margin: int) -> Array:
    field = np.zeros((3, dx.shape[0] + 2 * margin, dx.shape[1] + 2 * margin), f32)
    for y in range(dx.shape[0]):
        unit_x, unit_y, weights = (
            field[0, y + margin, margin:],
            field[1, y + margin, margin:],
            field[2, y + margin, margin:],
        )
        for x in range(dx.shape[1]):
            scale = f32(1) / (magnitude[y, x] + f32(1e-9))
            unit_x[x], unit_y[x], weights[x] = dx[y, x] * scale, dy[y, x] * scale, weight[y, x]
    return field


def symmetry(channels: Sequence[Array], offsets: Array) -> tuple[Array, Array]:
    """The symmetry at each pixel, summed over float32 channels, and the radius of the ring that gives the most."""
    height, width = channels[0].shape
    margin = int(offsets[-1, 5])
    stride = width + 2 * margin
    rings = np.zeros((margin + 1, height * stride), f32)
    for channel in channels:
        _vote(gradient_field(channel, margin).reshape(3, -1), offsets, stride, margin, rings)
    total, radius = _sum_rings(rings)
    return total.reshape(height, stride)[:, :width], radius.reshape(height, stride)[:, :width]


@kernel
def _vote(field: Array, offsets: Array, stride: int, margin: int, rings: Array) -> None:
    """For one offset at a time, run along the whole padded image as one row, which vectorises."""
    centre, length = margin * stride + margin, rings.shape[1] - 2 * margin
    for k in range(len(offsets)):
        shift = int(offsets[k, 1]) * stride + int(offsets[k, 0])
        line_x, line_y, weight, out = offsets[k, 2], offsets[k, 3], offsets[k, 4], rings[int(offsets[k, 5])]
        ax, ay, aw = field[0][centre + shift :], field[1][centre + shift :], field[2][centre + shift :]
        bx, by, bw = field[0][centre - shift :], field[1][centre - shift :], field[2][centre - shift :]
        for i in range(length):
            out[i] += weight * aw[i] * bw[i] * _pair_term(ax[i], ay[i], bx[i], by[i], line_x, line_y)


@kernel
def _sum_rings(rings: Array) -> tuple[Array, Array]:
    size = rings.shape[1]
    total, best, radius = np.zeros(size, f32), np.zeros(size, f32), np.ones(size, f32)
    for ring in range(1, len(rings)):
        for i in range(size):
            total[i] += rings[ring, i]
            radius[i] = f32(ring) if rings[ring, i] > best[i] else radius[i]
            best[i] = max(best[i], rings[ring, i])
    return total, radius


def multiscale_symmetry(
    channels: Sequence[Array], offsets: Array, gains: Sequence[float], one_level: Symmetry = symmetry
) -> tuple[Array, Array]:
    """The symmetry summed over a pyramid with one gain a level, and the pattern's radius, at the channels' size."""
    size = channels[0].shape[::-1]
    total, best, scale = np.zeros((3, *channels[0].shape), f32)
    for level, gain in enumerate(gains):
        votes, radius = one_level(channels, offsets)
        if level:
            votes, radius = cv2.resize(votes, size), cv2.resize(radius, size)
        votes = votes * f32(gain)
        total += votes
        np.copyto(scale, radius * 2**level, where=votes >= best)
        np.maximum(best, votes, out=best)
        half = (channels[0].shape[1] + 1) // 2, (channels[0].shape[0] + 1) // 2
        channels = [cv2.resize(channel, half, interpolation=cv2.INTER_AREA) for channel in channels]
    return total, scale
