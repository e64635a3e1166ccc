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
STILL: Array = np.eye(4)
SAMPLES = 128
_SPREAD = np.arange(2048) * 0.6180339887498949 % 1


class Range(NamedTuple):
    """A depth image and its labels at working resolution, in the form that kernels take."""

    depth: Array
    labels: Array
    lens: Array


class Landmarks(NamedTuple):
    """What a later view is aligned with, at a `SHRINK`th of the working resolution."""

    points: Array
    grey: Array  # smooth, and without the slow changes that exposure and vignetting bring
    near_objects: Array  # non-zero on and around the objects


@dataclass(frozen=True, eq=False)
class View:
    """One frame's cloud and support, without the far larger frame itself, and its objects."""

    lab: Array
    points: Array
    normals: Array
    excluded: Array
    height: Array
    planes: Array
    landmarks: Landmarks
    range: Range
    objects: tuple[SceneObject, ...]
    samples: Array  # (k, SAMPLES, 3) points on each object


def make_view(result: Result) -> View:
    """Keep what later frames are compared with, of a result in the optical frame."""
    cloud, support, labels = result.cloud, result.support, result.working_labels
    rows, columns = (slice(SHRINK // 2, side - side % SHRINK, SHRINK) for side in labels.shape)
    whole = cloud.lab[0, : rows.stop, : columns.stop]
    grey = cv2.resize(cv2.resize(whole, None, fx=0.5, fy=0.5), None, fx=0.5, fy=0.5)
    landmarks = Landmarks(
        cloud.points[:, rows, columns].copy(),
        cv2.blur(grey, (3, 3)) - cv2.blur(grey, (11, 11)),
        cv2.dilate(labels[rows, columns].copy(), np.ones((7, 7), np.uint8)),
    )
    samples = np.array([spread(found.points) for found in result.objects], np.float64).reshape(-1, SAMPLES, 3)
    images = cloud.lab, cloud.points, cloud.normals, cloud.excluded, support.height
    seen = Range(cloud.points[2], labels, lens_of(cloud))
    return View(*images, support.planes, landmarks, seen, result.objects, samples)


def spread(points: Array, count: int = SAMPLES) -> Array:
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
    """For (n, 3) points after a motion: what the view says, and the flat index of the surface that each is on, or 0."""
    states, pixels = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    depth, _, lens = seen
    for i in range(len(points)):
        states[i], x, y = look(depth, lens, carried(motion, row(points, i, 0)))
        pixels[i] = (y * depth.shape[1] + x) * (states[i] == ON_SURFACE)
    return states, pixels


def labels_at(seen: Range, motion: Array, points: Array) -> Array:
    """The label of the surface that each of (n, 3) points is on after a motion, or 0."""
    pixels = probe(seen, motion, points)[1]
    return seen.labels.take(pixels) * (pixels > 0)


def emptied(seen: Range, motion: Array, samples: Array) -> Array:
    """For (k, n, 3) samples after a motion, the share of each object's that the view shows as empty space."""
    states = probe(seen, motion, samples.reshape(-1, 3))[0]
    return (states == EMPTY).reshape(samples.shape[:2]).sum(axis=1) / samples.shape[1]
