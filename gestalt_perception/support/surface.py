"""The support as the camera sees it, warped and unevenly lit, and what stands out of that by height or colour."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from gestalt_perception.geometry.heights import (
    BLIND,
    CEILING,
    COLORED,
    DOUBTED,
    LOW,
    RAISED,
    SUNKEN,
    far_limit,
    least_height,
)
from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.kernels.rows import put
from gestalt_perception.types import Array, Cloud, Support

_BLOCK = 8  # working pixels
_REACH, _WIDE_REACH = 2.2, 8.0  # blocks over which the surface is smoothed, and carried under what hides it
_WIDE_SHARE = 0.02
_ROUNDS = 4  # in each, the surface takes in the blocks that continue it
_LEVEL_TOLERANCE = 0.0015  # metres, beside the noise
_SAG = 2.5  # times as much tolerance below the surface, where no object can be
_SHADE = 0.6  # weight of lightness against chroma: light and shadow change it too
_MIN_CONTRAST, _TEXTURE_GAIN = 7.5, 3.0  # a figure beats this in Lab, and this many times the surface's own texture
_CORE = 1.5  # and its core by this factor more
_EDGE_SHARE = 0.3  # of the contrast nearby, which leaves out soft shadows
_DEEPEST = 0.45  # metres below the support, as far as a lower shelf or a drawer
# A plane may be the top of the goods, and is searched too, unless it is rated this well. A wide one needs less.
_SURE_LOG_ODDS, _WIDE_LOG_ODDS, _WIDE = 7.0, 1.0, 0.35
_NEAR = np.ones((5, 5), np.uint8)


def follow_surface(cloud: Cloud, support: Support, use_color: bool) -> Support:
    """The support with heights over its true surface, with that surface's colour, and with all that stands out."""
    if not support.outlines:
        return replace(support, standing=support.standing | _blind(cloud))
    noise, depth = f32(cloud.noise * support.planes[0, 3]), cloud.points[2]
    blocks = _measure_blocks(cloud.lab, support.height, depth, cloud.seen & cloud.allowed)
    level, is_surface = _level(blocks, noise)
    color, texture = _color(blocks, is_surface)
    surface = cv2.resize(np.dstack([color, level]), depth.shape[::-1])
    height, contrast, standing = np.empty_like(depth), np.empty_like(depth), _blind(cloud)
    _compare(surface.ravel(), cloud.lab.reshape(3, -1), support.height.ravel(), height.ravel(), contrast.ravel())
    least = max(_MIN_CONTRAST, _TEXTURE_GAIN * texture) ** 2 if use_color else np.inf
    is_doubted = support.belief < (_WIDE_LOG_ODDS if is_surface.mean() > _WIDE else _SURE_LOG_ODDS)
    limits: tuple = f32(least), noise, f32(far_limit(support.outlines)), np.uint8(DOUBTED * is_doubted)
    _flag(
        depth.ravel(), height.ravel(), contrast.ravel(), cv2.dilate(contrast, _NEAR).ravel(), standing.ravel(), *limits
    )
    return replace(support, height=height, standing=standing, color=color)


def _blind(cloud: Cloud) -> Array:
    """Bridged holes that are too wide to be the sensor's shadows."""
    bridged = (cloud.points[2] > 0) > cloud.seen
    return cv2.morphologyEx(bridged.view(np.uint8), cv2.MORPH_OPEN, _NEAR) * np.uint8(BLIND)


@kernel
def _measure_blocks(lab: Array, height: Array, depth: Array, usable: Array) -> Array:
    """(7, rows, columns): L, a, b, the height, its spread, the depth (0 if there is too little), and the texture."""
    rows, columns = max(height.shape[0] // _BLOCK, 1), max(height.shape[1] // _BLOCK, 1)
    out = np.zeros((rows * columns, 7), f32)
    for block in range(len(out)):
        top, left = block // columns * height.shape[0] // rows, block % columns * height.shape[1] // columns
        count = light = a = b = h = hh = z = square = f32(0)
        for v in range(top, min(top + _BLOCK, height.shape[0]), 2):
            for u in range(left, min(left + _BLOCK, height.shape[1]), 2):
                y, x = unsigned(v), unsigned(u)
                if usable[y, x]:
                    count, light, a, b = count + f32(1), light + lab[0, y, x], a + lab[1, y, x], b + lab[2, y, x]
                    h, hh, z = h + height[y, x], hh + height[y, x] ** 2, z + depth[y, x]
                    square += (f32(_SHADE) * lab[0, y, x]) ** 2 + lab[1, y, x] ** 2 + lab[2, y, x] ** 2
        if count > _BLOCK**2 / 8:
            light, a, b, h = light / count, a / count, b / count, h / count
            texture = max(square / count - (f32(_SHADE) * light) ** 2 - a * a - b * b, f32(0))
            put(out, block, 0, (light, a, b, h, np.sqrt(max(hh / count - h * h, f32(0))), z / count, np.sqrt(texture)))
    return out.T.copy().reshape(7, rows, columns)


def _level(blocks: Array, noise: float) -> tuple[Array, Array]:
    """The surface's height over the plane in each block, and which blocks show the surface."""
    height, spread, depth = blocks[3:6]
    tolerance = f32(_LEVEL_TOLERANCE) + f32(1.5) * noise * depth
    is_even, level = (depth > 0) & (spread < tolerance), np.zeros_like(height)
    for _ in range(_ROUNDS):
        is_surface = is_even & (height - level < tolerance) & (level - height < f32(_SAG) * tolerance)
        (level,) = _smoothed(blocks[3:4], is_surface)
    return level, is_surface


def _color(blocks: Array, is_surface: Array) -> tuple[Array, float]:
    """The surface's (rows, columns, 3) colour without the flat things on it, and how much it varies by itself."""
    lab, texture = blocks[:3], blocks[6]
    if not is_surface.any():
        return np.zeros((*texture.shape, 3), f32), np.inf
    usual = np.partition(texture[is_surface], middle := np.count_nonzero(is_surface) // 2)[middle]
    weights = is_surface / (1 + (texture / (2 * usual + f32(1))) ** 2) ** 2
    change = lab - _smoothed(lab, weights)
    weights /= (1 + ((f32(_SHADE) * change[0]) ** 2 + change[1] ** 2 + change[2] ** 2) / f32(_MIN_CONTRAST**2 / 2)) ** 2
    return np.ascontiguousarray(_smoothed(lab, weights).transpose(1, 2, 0)), float(usual)


def _smoothed(channels: Array, weights: Array) -> Array:
    """Weighted local means of (k, rows, columns) channels. Where weights are lacking, those from farther away count."""
    stack = np.concatenate([channels * weights, weights[None]], dtype=f32)
    (near_y, wide_y), (near_x, wide_x) = map(_blurs, weights.shape)
    sums = near_y @ stack @ near_x + f32(_WIDE_SHARE) * (wide_y @ stack @ wide_x)
    return sums[:-1] / (sums[-1] + f32(1e-12))


@lru_cache(maxsize=8)
def _blurs(size: int) -> tuple[Array, ...]:
    distance = np.subtract.outer(np.arange(size), np.arange(size))
    return tuple(
        ((np.exp(-((distance / reach) ** 2) / 2) + 1e-6) / reach).astype(f32) for reach in (_REACH, _WIDE_REACH)
    )


@kernel
def _compare(surface: Array, lab: Array, over_plane: Array, height: Array, contrast: Array) -> None:
    """Each pixel's height over the surface, and the square of its contrast with it if it lies low."""
    light, a, b = lab[0], lab[1], lab[2]
    for i in range(height.size):
        height[i] = over_plane[i] - surface[4 * i + 3] if over_plane[i] else f32(0)
        shade, red, yellow = (
            f32(_SHADE) * (light[i] - surface[4 * i]),
            a[i] - surface[4 * i + 1],
            b[i] - surface[4 * i + 2],
        )
        contrast[i] = shade * shade + red * red + yellow * yellow


@kernel
def _flag(
    depth: Array, height: Array, contrast: Array, peak: Array, flags: Array, least: float, noise: float, far: float,
    doubted: int,
) -> None:  # fmt: skip
    for i in range(flags.size):
        h, margin = height[i], least_height(depth[i], noise)
        is_clear = (contrast[i] > least) & (peak[i] > f32(_CORE**2) * least)
        is_colored = is_clear & ((contrast[i] > f32(_EDGE_SHARE**2) * peak[i]) | (h > f32(LOW)))
        kinds = (h > margin) * RAISED | (h < f32(-LOW) - margin) * SUNKEN | is_colored * COLORED | doubted | flags[i]
        flags[i] = kinds * ((depth[i] > 0) & (depth[i] < far) & (h < f32(CEILING)) & (h > f32(-_DEEPEST)))
