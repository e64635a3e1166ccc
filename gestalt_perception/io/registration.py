"""Depth from another lens, as the colour camera would have seen it."""

import math
from functools import lru_cache

import cv2
import numpy as np

from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.kernels.jit import f32, i32, kernel, unsigned
from gestalt_perception.types import Array, Camera

_STRETCH = 1.15  # of the spacing of depth pixels in the colour image, which parallax widens on slanted surfaces
_MAX_SPACING = 16  # pixels
_SAME_SURFACE = 1.02
_NOTHING = 1e9


def register(depth: Array, lens: Camera, extrinsics: Array, camera: Camera, size: tuple[int, int]) -> Array:
    """Float32 metres from `lens` in the image of `camera`, whose `size` is (w, h). What it cannot see is left out.

    `extrinsics` is the 4×4 that takes points from the depth's optical frame to the colour's.
    """
    spacing = min(_STRETCH * max(camera.fx / lens.fx, camera.fy / lens.fy), _MAX_SPACING)
    gaps = np.ones((math.ceil(spacing) | 1,) * 2, np.uint8)
    terms = (*camera.distortion, *[0.0] * 8)[:8]
    pinhole: tuple = camera.fx, camera.fy, camera.cx + 0.5, camera.cy + 0.5, _widest_ray(camera, *size)
    nearest = np.full(size[0] * size[1], _NOTHING, f32)
    rays = pixel_rays(lens, depth.shape[1], depth.shape[0])
    motion, pinhole, terms = (tuple(map(f32, row)) for row in (extrinsics[:3].ravel(), pinhole, terms))
    _scatter(depth, rays, motion, pinhole, terms, *size, nearest)
    hits = nearest.reshape(size[::-1])
    covered = cv2.morphologyEx(hits, cv2.MORPH_OPEN, gaps)  # what is near closes over what shows through its gaps
    _prefer_hits(hits.ravel(), covered.ravel())
    return covered


@lru_cache(maxsize=4)
def _widest_ray(camera: Camera, width: int, height: int) -> float:
    """The squared slope beyond which a lens's polynomial may fold points back into the image."""
    return 1.1 * float((pixel_rays(camera, width, height) ** 2).sum(axis=0).max())


@kernel
def _scatter(
    depth: Array, rays: Array, m: tuple, pinhole: tuple, terms: tuple, width: int, height: int, nearest: Array
) -> None:
    fx, fy, cx, cy, widest = pinhole
    k1, k2, p1, p2, k3, k4, k5, k6 = terms
    places, depths = np.empty(depth.shape[1], i32), np.empty(depth.shape[1], f32)
    for row in range(depth.shape[0]):
        line, ray_x, ray_y = depth[row], rays[0, row], rays[1, row]
        for i in range(line.size):  # apart from the writes below, so that it runs in vectors
            d = line[i]
            z = d * (m[8] * ray_x[i] + m[9] * ray_y[i] + m[10]) + m[11]
            x = (d * (m[0] * ray_x[i] + m[1] * ray_y[i] + m[2]) + m[3]) / z
            y = (d * (m[4] * ray_x[i] + m[5] * ray_y[i] + m[6]) + m[7]) / z
            r2, skew = x * x + y * y, f32(2) * (p1 * y + p2 * x)
            gain = (f32(1) + r2 * (k1 + r2 * (k2 + r2 * k3))) / (f32(1) + r2 * (k4 + r2 * (k5 + r2 * k6))) + skew
            u, v = fx * (x * gain + p2 * r2) + cx, fy * (y * gain + p1 * r2) + cy
            is_seen = (d > 0) & (z > 0) & (r2 < widest) & (u >= 0) & (u < f32(width)) & (v >= 0) & (v < f32(height))
            places[i], depths[i] = i32(v) * i32(width) + i32(u) if is_seen else -1, z
        for i in range(line.size):
            if places[i] >= 0:
                place = unsigned(places[i])
                nearest[place] = min(nearest[place], depths[i])


@kernel
def _prefer_hits(hits: Array, covered: Array) -> None:
    """Keep a pixel's own point where nothing hides it, since the nearest of several noisy ones is too near."""
    for i in range(covered.size):
        z = hits[i] if hits[i] < f32(_SAME_SURFACE) * covered[i] else covered[i]
        covered[i] = z if z < f32(_NOTHING) else f32(0)
