"""The support as the camera sees it, warped and unevenly lit, and what stands out of that by height or colour."""

from dataclasses import replace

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
    height_above,
    lay_support,
    least_height,
)
from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.jit import f32, helper, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import LANES, Lanes, each, load_within, put_lanes
from gestalt_perception.support.smoothing import smoothed
from gestalt_perception.types import Array, Cloud, Support

_BLOCK = 8  # working pixels
_ROUNDS = 4  # in each, the surface takes in the blocks that continue it
_LEVEL_TOLERANCE = 0.0015  # metres, beside the noise
_SAG = 2.5  # times as much tolerance below the surface, where no object can be
_SHADE = 0.6  # weight of lightness against chroma: light and shadow change it too
_MIN_CONTRAST, _TEXTURE_GAIN = 7.5, 3.0  # a figure beats this in Lab, and this many times the surface's own texture
_CORE = 1.5  # and its core by this factor more
_EDGE_SHARE = 0.3  # of the contrast nearby, which leaves out soft shadows
_DEEPEST = 0.45  # metres below the support, as far as a lower shelf or a drawer
# A plane may be the top of the goods, and is searched too, unless it is rated this well. A wide one needs less.
_SURE_LOG_ODDS, _WIDE_LOG_ODDS, _WIDE = 5.0, 1.0, 0.35
_NEAR = np.ones((5, 5), np.uint8)


def follow_surface(
    cloud: Cloud, planes: Array, outlines: tuple[Array, ...], walls: Array, belief: float, use_color: bool
) -> Support:
    """The support of one plane or more, with heights over its true surface, its colour, and all that stands out."""
    noise, depth, height = f32(cloud.noise * planes[0, 3]), cloud.points[2], height_above(cloud, planes, outlines)
    blocks = np.zeros((7, max(depth.shape[0] // _BLOCK, 1), max(depth.shape[1] // _BLOCK, 1)), f32)
    _measure_blocks(cloud.lab, height, depth, cloud.seen & cloud.allowed, blocks)
    level, is_surface = _level(blocks, noise)
    color, texture = _color(blocks, is_surface)
    coarse = np.concatenate([color, level]).reshape(-1, blocks.shape[2])
    surface = cv2.resize(coarse, (depth.shape[1], len(coarse))).reshape(4, -1, depth.shape[1])
    contrast, standing = np.empty_like(depth), _blind(cloud)
    _compare(surface, cloud.lab, height, contrast)
    least = max(_MIN_CONTRAST, _TEXTURE_GAIN * texture) ** 2 if use_color else np.inf
    is_doubted = belief < (_WIDE_LOG_ODDS if np.count_nonzero(is_surface) > _WIDE * is_surface.size else _SURE_LOG_ODDS)
    limits: tuple = f32(least), noise, f32(far_limit(outlines)), np.uint8(DOUBTED * is_doubted)
    _flag(
        depth.ravel(), height.ravel(), contrast.ravel(), cv2.dilate(contrast, _NEAR).ravel(), standing.ravel(), *limits
    )
    return Support(planes, outlines, walls, height, standing, color.transpose(1, 2, 0).copy(), belief)


def without_support(cloud: Cloud) -> Support:
    """Everything stands out."""
    support = lay_support(cloud, np.zeros((0, 4), f32))
    return replace(support, standing=support.standing | _blind(cloud))


def _blind(cloud: Cloud) -> Array:
    """Bridged holes that are too wide to be the sensor's shadows."""
    bridged = (cloud.points[2] > 0) > cloud.seen
    return cv2.morphologyEx(bridged.view(np.uint8), cv2.MORPH_OPEN, _NEAR) * np.uint8(BLIND)


@kernel
def _measure_blocks(lab: Array, height: Array, depth: Array, usable: Array, out: Array) -> None:
    """(7, rows, columns): L, a, b, the height, its spread, the depth, and the texture; 0 if there is too little."""
    sums = empty((8, height.shape[1] + LANES), f32)
    for row in range(out.shape[1]):
        top = row * height.shape[0] // out.shape[1]
        for x in range(0, height.shape[1], LANES):
            put_lanes(sums, (0, x), _sum_columns(lab, height, depth, usable, top, x))
        for column in range(out.shape[2]):
            left = column * height.shape[1] // out.shape[2]
            count = light = a = b = square = h = hh = z = f32(0)
            for step in range(_BLOCK // 2):
                u = unsigned(left + 2 * step)
                count, light, a, b = count + sums[0, u], light + sums[1, u], a + sums[2, u], b + sums[3, u]
                square, h, hh, z = square + sums[4, u], h + sums[5, u], hh + sums[6, u], z + sums[7, u]
            if count > _BLOCK**2 / 8:
                light, a, b, h = light / count, a / count, b / count, h / count
                out[0, row, column], out[1, row, column], out[2, row, column], out[3, row, column] = light, a, b, h
                out[4, row, column], out[5, row, column] = np.sqrt(max(hh / count - h * h, f32(0))), z / count
                out[6, row, column] = np.sqrt(max(square / count - _square(light, a, b), f32(0)))


@loop_helper
def _sum_columns(lab: Array, height: Array, depth: Array, usable: Array, top: int, x: int) -> tuple[Lanes, ...]:
    """Over every other row of a block."""
    count = light = a = b = square = h = hh = z = each(0)
    for y in range(top, top + _BLOCK, 2):
        weight, level = load_within(usable, (y, x)), load_within(height, (y, x))
        color = load_within(lab, (0, y, x)), load_within(lab, (1, y, x)), load_within(lab, (2, y, x))
        count, light, a, b = count + weight, light + weight * color[0], a + weight * color[1], b + weight * color[2]
        square, z = square + weight * _square(*color), z + weight * load_within(depth, (y, x))
        h, hh = h + weight * level, hh + weight * level * level
    return count, light, a, b, square, h, hh, z


@helper
def _square(light: float, a: float, b: float) -> float:
    return f32(_SHADE**2) * light * light + a * a + b * b


def _level(blocks: Array, noise: float) -> tuple[Array, Array]:
    """The surface's (1, rows, columns) height over the plane, and which blocks show the surface."""
    height, spread, depth = blocks[3:6]
    tolerance = f32(_LEVEL_TOLERANCE) + f32(1.5) * noise * depth
    is_even, level = (depth > 0) & (spread < tolerance), np.zeros_like(blocks[:1])
    lowest, highest = height - tolerance, height + f32(_SAG) * tolerance
    is_surface = np.zeros_like(is_even)
    for _ in range(_ROUNDS):
        before, is_surface = is_surface, is_even & (level[0] > lowest) & (level[0] < highest)
        if is_surface.tobytes() == before.tobytes():  # the quickest comparison
            break
        level = smoothed(blocks[3:4], is_surface.astype(f32))
    return level, is_surface


def _color(blocks: Array, is_surface: Array) -> tuple[Array, float]:
    """The surface's (3, rows, columns) colour without the flat things on it, and how much it varies by itself."""
    lab, texture = blocks[:3], blocks[6]
    textures = texture[is_surface]
    if not textures.size:
        return np.zeros_like(lab), np.inf
    textures.partition(middle := textures.size // 2)
    weights = is_surface / (1 + (texture / float(2 * textures[middle] + 1)) ** 2) ** 2
    light, a, b = (lab - smoothed(lab, weights)) ** 2
    weights /= (1 + (f32(_SHADE**2) * light + a + b) / f32(_MIN_CONTRAST**2 / 2)) ** 2
    return smoothed(lab, weights), float(textures[middle])


@kernel
def _compare(surface: Array, lab: Array, height: Array, contrast: Array) -> None:
    """Turn heights over the plane into those over the surface, and square each pixel's contrast with it.

    `surface` is (4, rows, w): L, a, b and the level, already interpolated along its rows.
    """
    rows = surface.shape[1]
    for y in range(height.shape[0]):
        at = min(max((y + 0.5) * rows / height.shape[0] - 0.5, 0.0), rows - 1.0)
        between = unsigned(at), unsigned(min(at + 1, rows - 1.0)), f32(at - int(at))
        for x in range(height.shape[1]):
            height[y, x] -= _at(surface, 3, between, x) * f32(height[y, x] != 0)
        for x in range(height.shape[1]):
            light, a = lab[0, y, x] - _at(surface, 0, between, x), lab[1, y, x] - _at(surface, 1, between, x)
            contrast[y, x] = _square(light, a, lab[2, y, x] - _at(surface, 2, between, x))


@loop_helper
def _at(surface: Array, channel: int, between: tuple[int, int, float], x: int) -> float:
    upper, lower, share = between
    return surface[channel, upper, x] + share * (surface[channel, lower, x] - surface[channel, upper, x])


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
