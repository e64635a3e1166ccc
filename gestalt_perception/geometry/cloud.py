"""From a frame to the organised cloud at working resolution that every stage reads."""

import math
from functools import lru_cache

import cv2
import numpy as np

from gestalt_perception.geometry.color import to_lab
from gestalt_perception.geometry.holes import bridge_holes
from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.geometry.workspace import lift_points
from gestalt_perception.kernels.jit import f32, helper, kernel
from gestalt_perception.kernels.threads import beside
from gestalt_perception.params import WorkspaceParams
from gestalt_perception.types import Array, Camera, Cloud, Frame

_FOCAL = 262.5  # pixels; the working resolution aims at this, so that a cell covers one angle on any camera
_PIXELS = (320 * 240, 480 * 270)  # but it stays within these bounds
_MIN_NOISE = 0.0003
_HIGH_NOISE = 0.003  # or else the edges of many small things, which bend most samples
_SAME_COLOR = 8  # in each of L, a and b
_THIRD_OF_HALF_NORMAL, _MEDIAN_OF_HALF_NORMAL = 0.431, 0.674
_JUMP_SLOPE = 8.0  # a step in depth of this many pixel widths is an occlusion, not a slanted surface


def shrink(frame: Frame) -> tuple[Array, Array]:
    """The frame's colour and depth at working resolution. Depth is never averaged across an edge."""
    depth = np.empty(_working_shape(frame), f32)
    _shrink_depth(frame.depth, depth)
    return _shrink_color(frame.color, depth.shape), depth


def make_cloud(frame: Frame, params: WorkspaceParams, excluded: Array | None = None) -> Cloud:
    """Resample a frame, bridge the holes within surfaces, and add Lab colour, points and normals.

    `excluded` is a uint8 image of any size that is non-zero where nothing may be found.
    """
    height, width = shape = _working_shape(frame)
    colored = beside(lambda: to_lab(_shrink_color(frame.color, shape)))
    camera = frame.camera.scaled(width / frame.depth.shape[1], height / frame.depth.shape[0])
    rays, points = pixel_rays(camera, width, height), np.empty((3, height, width), f32)
    depth = points[2]
    _shrink_depth(frame.depth, depth)
    seen = depth > 0
    bridge_holes(depth, seen, 1, camera.fx)
    bridge_holes(depth, depth > 0, width, camera.fy)
    normals, ruled_out = _find_normals(depth, rays, camera), lift_points(points, rays, frame, params)
    if excluded is not None:
        ruled_out |= cv2.resize(excluded, (width, height), interpolation=cv2.INTER_NEAREST_EXACT) > 0
    allowed, lab = (depth > 0) > ruled_out, colored()
    return Cloud(frame, camera, lab, points, normals, seen, ruled_out, allowed, _estimate_noise(depth, lab))


def _working_shape(frame: Frame) -> tuple[int, int]:
    height, width = frame.depth.shape
    low, high = (math.sqrt(pixels / (width * height)) for pixels in _PIXELS)
    scale = min(max(_FOCAL / math.sqrt(frame.camera.fx * frame.camera.fy), low), high)
    return (height, width) if scale > 0.95 else (max(round(height * scale), 8), max(round(width * scale), 8))


def _shrink_color(color: Array, shape: tuple[int, ...]) -> Array:
    return color if color.shape[:2] == shape else cv2.resize(color, shape[::-1], interpolation=cv2.INTER_LINEAR)


def _shrink_depth(depth: Array, out: Array) -> None:
    if depth.shape == out.shape:
        out[:] = depth
    else:
        rows, columns = (_nearest(size, 2 * half) for size, half in zip(depth.shape, out.shape, strict=True))
        _sample_depth(depth, rows, columns, np.empty((2, len(columns)), f32), out)


@lru_cache(maxsize=8)
def _nearest(size: int, count: int) -> Array:
    """The pixel of `size` that is nearest to each of `count` evenly spread places."""
    places = np.arange(size, dtype=f32)[None]
    return cv2.resize(places, (count, 1), interpolation=cv2.INTER_NEAREST_EXACT)[0].astype(np.uint32)


@kernel
def _sample_depth(depth: Array, rows: Array, columns: Array, picked: Array, out: Array) -> None:
    """In each 2×2 block of these rows and columns, the mean of the pixels on the surface of its first valid one."""
    for y in range(out.shape[0]):
        upper, lower = depth[rows[2 * y]], depth[rows[2 * y + 1]]
        if columns.size != upper.size:
            for x in range(columns.size):
                picked[0, x], picked[1, x] = upper[columns[x]], lower[columns[x]]
            upper, lower = picked[0], picked[1]
        for x in range(out.shape[1]):
            a, b, c, d = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            first = a if a > 0 else (d if d > 0 else max(b, c))
            reach = f32(0.015) * first
            wa, wb = f32(abs(a - first) <= reach), f32(abs(b - first) <= reach)
            wc, wd = f32(abs(c - first) <= reach), f32(abs(d - first) <= reach)
            out[y, x] = (a * wa + b * wb + c * wc + d * wd) / (wa + wb + wc + wd)


def _find_normals(depth: Array, rays: Array, camera: Camera) -> Array:
    """(3, h, w) unit normals that face the camera, smoothed over 5×5 pixels. `rays` are (2, h, w)."""
    height, width = depth.shape
    slopes, normals = np.empty((2, height, width), f32), np.empty((3, height, width), f32)
    _slope(depth.ravel(), 1, f32(camera.fx), slopes[0].ravel())
    _slope(depth.ravel(), width, f32(camera.fy), slopes[1].ravel())
    _slopes_to_normals(depth, rays, slopes, np.empty((2, width + 4), f32), normals)
    return normals


@helper
def is_continuous(z: float, other: float, focal: float) -> bool:
    """Whether two neighbouring pixels lie on one surface; false if either has no depth."""
    return abs(z - other) * focal < f32(_JUMP_SLOPE) * min(z, other)


@kernel
def _slope(depth: Array, step: int, focal: float, slope: Array) -> None:
    """The slope of 1/z per unit of ray, which is constant on a plane, from the neighbours on the same surface."""
    for i in range(step):
        slope[i] = slope[slope.size - 1 - i] = 0
    here, after, out = depth[step:], depth[2 * step :], slope[step:]
    for i in range(after.size):
        z = here[i]
        has_before, has_after = is_continuous(z, depth[i], focal), is_continuous(z, after[i], focal)
        low, high = depth[i] if has_before else z, after[i] if has_after else z
        out[i] = focal * (low - high) / max(low * high * (f32(has_before) + f32(has_after)), f32(1e-9))


@helper
def _binomial(a: float, b: float, c: float, d: float, e: float) -> float:
    return f32(1 / 16) * (a + e) + f32(4 / 16) * (b + d) + f32(6 / 16) * c


@kernel
def _slopes_to_normals(depth: Array, rays: Array, slopes: Array, rows: Array, normals: Array) -> None:
    """`rows` holds one row of each slope, smoothed along the columns and mirrored beyond its ends."""
    last, width = depth.shape[0] - 1, depth.shape[1]
    for v in range(last + 1):
        a, b, d, e = abs(v - 2), abs(v - 1), last - abs(last - v - 1), last - abs(last - v - 2)
        for k in range(2):
            slope = slopes[k]
            for u in range(width):
                rows[k, u + 2] = _binomial(slope[a, u], slope[b, u], slope[v, u], slope[d, u], slope[e, u])
            for u in range(2):
                rows[k, u], rows[k, width + 2 + u] = rows[k, 4 - u], rows[k, width - u]
            for u in range(width):
                smooth = _binomial(rows[k, u], rows[k, u + 1], rows[k, u + 2], rows[k, u + 3], rows[k, u + 4])
                normals[k, v, u] = smooth * depth[v, u]
        for u in range(width):
            x, y = normals[0, v, u], normals[1, v, u]
            z = f32(1) - x * rays[0, v, u] - y * rays[1, v, u]
            scale = f32(-1) / math.sqrt(x * x + y * y + z * z)
            normals[0, v, u], normals[1, v, u], normals[2, v, u] = x * scale, y * scale, z * scale


def _estimate_noise(depth: Array, lab: Array) -> float:
    """From second differences of 1/z, which vanish on planes. The baseline is long, as stereo noise is smooth."""
    sparse = depth[::12, ::5].copy()
    left, middle, right = sparse[:, :-2], sparse[:, 1:-1], sparse[:, 2:]
    product = left * middle * right
    has_depth = product > 0
    bends = np.abs(middle * (left + right) - 2 * left * right)[has_depth] / product[has_depth]
    if bends.size == 0:
        return _MIN_NOISE
    third = np.partition(bends, bends.size // 3)[bends.size // 3]  # the rest may be curved things and edges
    noise = float(third) / _THIRD_OF_HALF_NORMAL / math.sqrt(6)
    if noise > _HIGH_NOISE:
        is_even = np.abs(np.diff(lab[:, ::12, ::5])).max(axis=0) < _SAME_COLOR
        if (plain := bends[(is_even[:, :-1] & is_even[:, 1:])[has_depth]]).size > bends.size / 20:
            noise = min(noise, 2 * float(np.median(plain)) / _MEDIAN_OF_HALF_NORMAL / math.sqrt(6))
    return max(noise, _MIN_NOISE)
