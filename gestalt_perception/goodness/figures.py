"""Masks as the measures read them: a fixed number of contour elements, and sums over the area."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.geometry.color import COLOR_BINS, color_bin
from gestalt_perception.goodness.patches import Patch
from gestalt_perception.kernels.jit import f32, kernel
from gestalt_perception.kernels.rows import put
from gestalt_perception.types import Array, Cloud, Superpixels, Support

ELEMENTS = 40  # on each contour
_REACH = 4  # pixels along the contour, to either side, that give its direction
_SIDE = 2.5  # pixels from the contour to where its two sides are sampled
_AREA_SAMPLES = 300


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
    cloud: Cloud, support: Support, superpixels: Superpixels, patches: Sequence[Patch], sizes: Array
) -> Figures:
    """Sample the contour and sum the area of each patch."""
    count = len(patches)
    contour, pixels = np.empty((5, count, ELEMENTS), f32), np.empty((2, count, ELEMENTS), np.int64)
    overlap, histogram = np.zeros((count, len(sizes)), f32), np.zeros((count, COLOR_BINS), f32)
    body, hull_area = np.zeros((count, 9), f32), np.empty(count, f32)
    height = support.height
    up = support.planes[0, :3] if support.outlines else np.zeros(3, f32)
    images = superpixels.labels, cloud.lab, cloud.points, cloud.normals, height
    for k, (mask, left, top) in enumerate(patches):
        pieces, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=(left, top))
        chain = np.concatenate(pieces).reshape(-1, 2)
        hull = cv2.convexHull(chain)
        hull_area[k] = cv2.contourArea(hull) + cv2.arcLength(hull, closed=True) / 2 + 1
        _sample_contour(chain, np.array([len(piece) for piece in pieces]), height.shape, k, contour, pixels)
        _sum_area(mask, left, top, *images, up, overlap[k], histogram[k], body[k : k + 1])
    sides = [planes.reshape(3, -1).take(pixels, axis=1) for planes in (cloud.lab, cloud.points, cloud.normals)]
    sides += [image.take(pixels) for image in (height, support.standing)]
    inside, outside = (Side(*(values[..., side, :, :] for values in sides)) for side in range(2))
    return Figures(
        cloud, support, superpixels, contour[:2], contour[2:4], contour[4], inside, outside, overlap.sum(axis=1),
        hull_area, overlap, histogram, body[:, :3], body[:, 3], body[:, 4:7], body[:, 7], body[:, 8], sizes.astype(f32),
    )  # fmt: skip


@kernel
def _sample_contour(
    chain: Array, lengths: Array, shape: tuple[int, int], k: int, contour: Array, pixels: Array
) -> None:
    """Spread the elements evenly over all pieces of the outline."""
    piece = start = 0
    for element in range(ELEMENTS):
        index = element * len(chain) // ELEMENTS
        while index >= start + lengths[piece]:
            start, piece = start + lengths[piece], piece + 1
        ahead, behind = (
            start + (index - start + _REACH) % lengths[piece],
            start + (index - start - _REACH) % lengths[piece],
        )
        x, y = float(chain[index, 0]), float(chain[index, 1])
        ax, ay, bx, by = chain[ahead, 0] - x, chain[ahead, 1] - y, x - chain[behind, 0], y - chain[behind, 1]
        length = math.sqrt((ax + bx + 1e-3) ** 2 + (ay + by) ** 2)
        dx, dy = (ax + bx + 1e-3) / length, (ay + by) / length
        for part, value in enumerate((x, y, dx, dy, abs(math.atan2(ax * by - ay * bx, ax * bx + ay * by)))):
            contour[part, k, element] = value
        for side, distance in enumerate((_SIDE - 1, -_SIDE)):
            u, v = int(x + distance * dy + 0.5), int(y - distance * dx + 0.5)
            pixels[side, k, element] = min(max(v, 0), shape[0] - 1) * shape[1] + min(max(u, 0), shape[1] - 1)


@kernel
def _sum_area(
    mask: Array, left: int, top: int, labels: Array, lab: Array, points: Array, normals: Array, height: Array,
    up: Array, overlap: Array, histogram: Array, body: Array,
) -> None:  # fmt: skip
    """Count the overlap with superpixels on every pixel, and the rest on a few hundred."""
    area = 0
    for row in range(mask.shape[0]):
        line, run, current = labels[top + row, left:], 0, 0
        for column in range(mask.shape[1]):
            if line[column] != current:
                overlap[current] += run
                area, run, current = area + run, 0, line[column]
            run += mask[row, column]
        overlap[current] += run
        area += run
    stride = max(int(math.sqrt(area / _AREA_SAMPLES)), 1)
    samples = valid = 1e-6
    x = y = z = square = level = tilt = 0.0
    lowest, highest = 1.0, -1.0
    for v in range(top, top + mask.shape[0], stride):
        for u in range(left, left + mask.shape[1], stride):
            if not mask[v - top, u - left]:
                continue
            samples += 1
            histogram[color_bin(lab[0, v, u], lab[1, v, u], lab[2, v, u])] += 1
            if points[2, v, u] > 0:
                px, py, pz, h = points[0, v, u], points[1, v, u], points[2, v, u], height[v, u]
                valid, x, y, z, square = valid + 1, x + px, y + py, z + pz, square + px * px + py * py + pz * pz
                lowest, highest, level = min(lowest, h), max(highest, h), level + h
                tilt += 1 - (up[0] * normals[0, v, u] + up[1] * normals[1, v, u] + up[2] * normals[2, v, u])
    for k in range(COLOR_BINS):
        histogram[k] /= samples
    x, y, z = x / valid, y / valid, z / valid
    radius = math.sqrt(max(square / valid - x * x - y * y - z * z, 0.0))
    put(body, 0, 0, (x, y, z, radius, lowest, level / valid, highest, tilt / valid, valid / samples))
