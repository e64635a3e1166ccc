"""What is kept of a frame, and what it says about a point in space: is a surface there, or is the place empty?"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.geometry.vectors import Vector, dot, row
from gestalt_perception.jit import helper, kernel
from gestalt_perception.types import Array, Cloud, Result, SceneObject

ON_SURFACE, UNSEEN, EMPTY = 0, 1, 2
SHRINK = 4  # of the grey image that aligns views
STILL = np.eye(4)
_SAMPLES = 128
_SPREAD = np.arange(2048) * 0.6180339887498949 % 1
_TOLERANCE = 0.006


class Range(NamedTuple):
    """A depth image at working resolution, in the form that kernels take."""

    depth: Array
    labels: Array
    lens: Array  # fx fy cx cy, eight distortion terms, and the depth noise at 1 m


@dataclass(frozen=True, eq=False)
class View:
    """One frame and its objects."""

    cloud: Cloud
    objects: tuple[SceneObject, ...]
    range: Range
    grey: Array  # small and smooth
    samples: Array  # (k, n, 3) points on each object
    planes: Array  # of the support


def make_view(result: Result) -> View:
    """Keep what later frames are compared with."""
    cloud, camera = result.cloud, result.cloud.camera
    height, width = cloud.allowed.shape
    labels = cv2.resize(result.labels, (width, height), interpolation=cv2.INTER_NEAREST)
    lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy, *(*camera.distortion, *[0.0] * 8)[:8], cloud.noise])
    grey = cv2.resize(cloud.lab[0], None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
    samples = np.array([spread(found.points) for found in result.objects], np.float64).reshape(-1, _SAMPLES, 3)
    seen = Range(cloud.points[2], labels, lens)
    return View(cloud, result.objects, seen, cv2.blur(grey, (3, 3)), samples, result.support.planes)


def spread(points: Array, count: int = _SAMPLES) -> Array:
    """This many of the points, spread evenly."""
    return points.take((_SPREAD[:count] * len(points)).astype(np.intp), axis=0)


def carry(motion: Array, points: Array) -> Array:
    """Points after a 4×4 rigid motion."""
    return points @ motion[:3, :3].T + motion[:3, 3]


@helper
def carried(motion: Array, point: Vector) -> Vector:
    x, y, z = dot(row(motion, 0, 0), point), dot(row(motion, 1, 0), point), dot(row(motion, 2, 0), point)
    return x + motion[0, 3], y + motion[1, 3], z + motion[2, 3]


@helper
def pixel_of(lens: Array, point: Vector) -> tuple[float, float]:
    x, y = point[0] / point[2], point[1] / point[2]
    if lens[4] != 0 or lens[5] != 0:
        r2 = x * x + y * y
        gain = (1 + r2 * (lens[4] + r2 * (lens[5] + r2 * lens[8]))) / (
            1 + r2 * (lens[9] + r2 * (lens[10] + r2 * lens[11]))
        )
        skew = 2 * (lens[6] * y + lens[7] * x)
        x, y = x * (gain + skew) + lens[7] * r2, y * (gain + skew) + lens[6] * r2
    return lens[0] * x + lens[2], lens[1] * y + lens[3]


@helper
def look(depth: Array, lens: Array, point: Vector) -> tuple[int, int, int]:
    """What a depth image says about a point, and at which pixel. A pixel's neighbours get the benefit of the doubt."""
    u, v = pixel_of(lens, point)
    if not (point[2] > 0 and 1 <= u < depth.shape[1] - 2 and 1 <= v < depth.shape[0] - 2):
        return UNSEEN, 0, 0
    x, y = int(u + 0.5), int(v + 0.5)
    z, tolerance = depth[y, x], _TOLERANCE + 3 * lens[12] * point[2] * point[2]
    if z < point[2] - tolerance:
        return UNSEEN, x, y
    if z > point[2] + tolerance:
        for other in (depth[y, x - 1], depth[y, x + 1], depth[y - 1, x], depth[y + 1, x]):
            if 0 < other < point[2] + tolerance:
                return UNSEEN, x, y
        return EMPTY, x, y
    return ON_SURFACE, x, y


@kernel
def probe(seen: Range, motion: Array, points: Array) -> tuple[Array, Array]:
    """For each of the (n, 3) points after a motion: what the view says, and the label of the surface that it is on."""
    states, labels = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    for i in range(len(points)):
        states[i], x, y = look(seen.depth, seen.lens, carried(motion, row(points, i, 0)))
        labels[i] = seen.labels[y, x] if states[i] == ON_SURFACE else 0
    return states, labels
