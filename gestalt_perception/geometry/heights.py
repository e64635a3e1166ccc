"""Where points lie with respect to the support: how high above it, and how far beyond its outline."""

import math

import numpy as np

from gestalt_perception.geometry.places import true_places
from gestalt_perception.kernels.arrays import full
from gestalt_perception.kernels.jit import f32, helper, kernel
from gestalt_perception.kernels.vectors import column, cross, dot, minus, norm, row, times
from gestalt_perception.types import Array, Cloud, Support

MIN_STEP = 0.03  # metres between two supports; planes closer than this are one warped surface
LOW = 0.012  # metres up to which a thing lies flat on the support
# The ways to stand out: above it, below it, in colour, by giving no depth, and as a plane that may be no support.
RAISED, SUNKEN, COLORED, BLIND, DOUBTED = 1, 2, 4, 8, 16

_CERTAIN = 6.0  # log-odds
_MIN_HEIGHT = 0.003
CEILING = 0.8  # metres above the support
_BACKDROP = 0.4  # metres behind the supports' farthest corner from where nothing is looked at
_NO_SUPPORT = np.array([0, 0, 0, 0.15], f32)  # in place of a plane: everything is this high


def lay_support(cloud: Cloud, planes: Array, outlines: tuple[Array, ...] = ()) -> Support:
    """These (k, 4) planes as the support of a cloud, with the height of each pixel over them."""
    height = height_above(cloud, planes, outlines)
    standing, belief = _stands_out(cloud, planes, outlines, height), _CERTAIN * bool(outlines)
    return Support(planes, outlines, np.zeros((0, 4, 3), f32), height, standing, np.zeros((1, 1, 3), f32), belief)


def is_doubted(support: Support) -> bool:
    """Whether the support's own plane is searched for objects."""
    return bool(np.bitwise_or.reduce(support.standing[::8, ::8], axis=None) & DOUBTED)


def far_limit(outlines: tuple[Array, ...]) -> float:
    """The depth beyond which nothing is looked at."""
    return max((outline[:, 2].max() for outline in outlines), default=math.inf) + _BACKDROP


def distance_outside(support: Support, points: Array) -> Array:
    """How far (3, n) points lie beyond the nearest support's outline, seen from above; negative within it."""
    if not support.outlines:
        return np.zeros(points.shape[1], f32)
    distances = [
        _outside(plane, outline, points) for plane, outline in zip(support.planes, support.outlines, strict=True)
    ]
    return distances[0] if len(distances) == 1 else np.min(distances, axis=0)


@kernel
def _outside(plane: Array, outline: Array, points: Array) -> Array:
    distance = full((points.shape[1],), -10, f32)
    for corner in range(len(outline)):
        start = row(outline, corner - 1, 0)
        side = minus(row(outline, corner, 0), start)
        outward = cross(times(side, f32(1) / (norm(side) + f32(1e-9))), (plane[0], plane[1], plane[2]))
        offset = dot(outward, start)
        for i in range(distance.size):
            distance[i] = max(distance[i], dot(outward, column(points, i)) - offset)
    return distance


def height_above(cloud: Cloud, planes: Array, outlines: tuple[Array, ...]) -> Array:
    """(h, w): the height of each pixel over the plane beneath it, or else the first; 0 without depth."""
    points, height = cloud.points.reshape(3, -1), np.empty(cloud.allowed.size, f32)
    _height(planes[0] if outlines else _NO_SUPPORT, points, height)
    for plane, outline in zip(planes[1:], outlines[1:], strict=False):
        _height(plane, points, other := np.empty_like(height))
        nearer = true_places((other > -MIN_STEP) & ((other < height) | (height < -MIN_STEP)))
        nearer = nearer[_outside(plane, outline, points.take(nearer, axis=1)) < MIN_STEP]
        height[nearer] = other[nearer]
    return height.reshape(cloud.allowed.shape)


@kernel
def _height(plane: Array, points: Array, height: Array) -> None:
    normal, offset = (plane[0], plane[1], plane[2]), plane[3]
    for i in range(height.size):
        height[i] = dot(normal, column(points, i)) + offset * f32(points[2, i] > 0)


def _stands_out(cloud: Cloud, planes: Array, outlines: tuple[Array, ...], height: Array) -> Array:
    """(h, w) uint8: 1 where something stands out of the support by more than the sensor's noise."""
    far = far_limit(outlines)
    camera_height = planes[0, 3] if outlines else 0
    out = np.empty(height.shape, np.uint8)
    _raised(height.ravel(), cloud.points[2].ravel(), f32(cloud.noise * camera_height), f32(far), out.ravel())
    return out


@helper
def least_height(z: float, noise: float) -> float:
    """The height that noise seldom reaches. `noise` is the cloud's times the camera's height."""
    # Depth errs along the ray by noise·z², and the ray meets the plane at a sine of (camera height) / z.
    return f32(_MIN_HEIGHT) + f32(2.5) * noise * z


@kernel
def _raised(height: Array, depth: Array, noise: float, far: float, out: Array) -> None:
    for i in range(out.size):
        out[i] = (height[i] > least_height(depth[i], noise)) & (height[i] < f32(CEILING)) & (depth[i] < far)
