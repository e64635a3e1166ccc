"""What is kept of a frame, to compare later ones with."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.geometry.sight import ON_SURFACE, lens_of, look
from gestalt_perception.geometry.vectors import Vector, dot, row
from gestalt_perception.jit import helper, kernel
from gestalt_perception.types import Array, Cloud, Result, SceneObject

SHRINK = 4  # of the grey image that aligns views
STILL = np.eye(4)
_SAMPLES = 128
_SPREAD = np.arange(2048) * 0.6180339887498949 % 1


class Range(NamedTuple):
    """A depth image at working resolution, in the form that kernels take."""

    depth: Array
    labels: Array
    lens: Array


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
    cloud = result.cloud
    height, width = cloud.allowed.shape
    labels = cv2.resize(result.labels, (width, height), interpolation=cv2.INTER_NEAREST)
    grey = cv2.resize(cloud.lab[0], None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)
    samples = np.array([spread(found.points) for found in result.objects], np.float64).reshape(-1, _SAMPLES, 3)
    seen = Range(cloud.points[2], labels, lens_of(cloud))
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


@kernel
def probe(seen: Range, motion: Array, points: Array) -> tuple[Array, Array]:
    """For each of the (n, 3) points after a motion: what the view says, and the label of the surface that it is on."""
    states, labels = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    for i in range(len(points)):
        states[i], x, y = look(seen.depth, seen.lens, carried(motion, row(points, i, 0)))
        labels[i] = seen.labels[y, x] if states[i] == ON_SURFACE else 0
    return states, labels
