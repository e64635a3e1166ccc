"""What is kept of a frame, to compare later ones with."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.geometry.sight import EMPTY, ON_SURFACE, lens_of, look
from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.kernels.vectors import Vector, dot, row
from gestalt_perception.types import Array, Result, SceneObject

SHRINK = 4  # of the grey image that aligns views
STILL = np.eye(4)
_SAMPLES = 128
_SPREAD = np.arange(2048) * 0.6180339887498949 % 1


class Range(NamedTuple):
    """A depth image at working resolution, in the form that kernels take."""

    depth: Array
    labels: Array  # of any size
    lens: Array

    def working_labels(self) -> Array:
        """The labels at the depth image's size, as a new array."""
        return cv2.resize(self.labels, self.depth.shape[::-1], interpolation=cv2.INTER_NEAREST)


@dataclass(frozen=True, eq=False)
class View:
    """One frame's cloud, without the far larger frame itself, and its objects."""

    lab: Array
    points: Array
    normals: Array
    objects: tuple[SceneObject, ...]
    range: Range
    grey: Array  # small, smooth, and without the slow changes that exposure and vignetting bring
    near_objects: Array  # of the size of `grey`; non-zero on and around the objects
    samples: Array  # (k, n, 3) points on each object
    planes: Array  # of the support


def make_view(result: Result) -> View:
    """Keep what later frames are compared with."""
    cloud = result.cloud
    grey = cv2.resize(cv2.resize(cloud.lab[0], None, fx=0.5, fy=0.5), None, fx=0.5, fy=0.5)
    samples = np.array([spread(found.points) for found in result.objects], np.float64).reshape(-1, _SAMPLES, 3)
    seen = Range(cloud.points[2], result.working_labels, lens_of(cloud))
    small = cv2.resize(result.working_labels, grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
    near, grey = cv2.dilate(small, np.ones((7, 7), np.uint8)), cv2.blur(grey, (3, 3)) - cv2.blur(grey, (11, 11))
    return View(
        cloud.lab, cloud.points, cloud.normals, result.objects, seen, grey, near, samples, result.support.planes
    )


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
    depth, image, lens = seen
    down, across = image.shape[0] / depth.shape[0], image.shape[1] / depth.shape[1]
    for i in range(len(points)):
        states[i], x, y = look(depth, lens, carried(motion, row(points, i, 0)))
        labels[i] = image[int(y * down), int(x * across)] * (states[i] == ON_SURFACE)
    return states, labels


@kernel
def emptied(seen: Range, motion: Array, samples: Array) -> Array:
    """For (k, n, 3) samples after a motion, the share of each object's that the view shows as empty space."""
    (depth, _, lens), shares = seen, np.zeros(len(samples))
    for k in range(len(samples)):
        for j in range(samples.shape[1]):
            point = carried(motion, (samples[k, j, 0], samples[k, j, 1], samples[k, j, 2]))
            shares[k] += (look(depth, lens, point)[0] == EMPTY) / samples.shape[1]
    return shares
