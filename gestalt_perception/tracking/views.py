"""What is kept of a frame, to compare later ones with."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.geometry.sight import lens_of, pixel_of
from gestalt_perception.kernels.jit import f32, i32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import LANES, Lanes, bits, counting, gather, store_within, where
from gestalt_perception.kernels.vectors import Vector, dot, row
from gestalt_perception.types import Array, Result, SceneObject

ON_SURFACE, UNSEEN, EMPTY = range(3)  # what a depth image says about a point
SHRINK = 4  # of the grey image that aligns views
STILL: Array = np.eye(4)
SAMPLES = 128
_TOLERANCE = 0.006
_NEAR_OBJECTS = np.ones((7, 7), np.uint8)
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
    grey: Array  # that of its landmarks
    range: Range
    objects: tuple[SceneObject, ...]
    samples: Array  # (k, SAMPLES, 3) points on each object

    @cached_property
    def landmarks(self) -> Landmarks:
        labels = self.range.labels
        rows, columns = (slice(SHRINK // 2, side - side % SHRINK, SHRINK) for side in labels.shape)
        near_objects = cv2.dilate(labels[rows, columns].copy(), _NEAR_OBJECTS)
        return Landmarks(self.points[:, rows, columns].copy(), self.grey, near_objects)


def make_view(result: Result, same: View | None = None) -> View:
    """Keep what later frames are compared with, of a result in the optical frame. `same` is of that frame too."""
    cloud, support, objects = result.cloud, result.support, result.objects
    samples = np.empty((len(objects), SAMPLES, 3))
    for k, found in enumerate(objects):
        _sample(found.points, samples, k)
    images = cloud.lab, cloud.points, cloud.normals, cloud.excluded, support.height
    seen = Range(cloud.points[2], result.working_labels, lens_of(cloud))
    return View(*images, support.planes, same.grey if same else _grey(cloud.lab[0]), seen, objects, samples)


def _grey(lightness: Array) -> Array:
    small = _shrink(lightness)
    return cv2.blur(small, (3, 3)) - cv2.blur(small, (11, 11))


@kernel
def _shrink(image: Array) -> Array:
    small = np.empty((image.shape[0] // SHRINK, image.shape[1] // SHRINK), image.dtype)
    for y in range(len(small)):
        for x in range(small.shape[1]):
            total = f32(0)
            for i in range(SHRINK * SHRINK):
                total += image[unsigned(SHRINK * y + i // SHRINK), unsigned(SHRINK * x + i % SHRINK)]
            small[y, x] = total / f32(SHRINK * SHRINK)
    return small


@kernel
def _sample(points: Array, samples: Array, k: int) -> None:
    """`samples[k] = spread(points)`."""
    for j in range(SAMPLES):
        samples[k, j, 0], samples[k, j, 1], samples[k, j, 2] = row(points, int(_SPREAD[j] * len(points)), 0)


def spread(points: Array, count: int = SAMPLES) -> Array:
    """This many of the points, spread evenly."""
    return points.take((_SPREAD[:count] * len(points)).astype(np.intp), axis=0)


def carry(motion: Array, points: Array) -> Array:
    """Points after a 4×4 rigid motion."""
    return points @ motion[:3, :3].T + motion[:3, 3]


def inverse(motion: Array) -> Array:
    """The inverse of a 4×4 motion, several times sooner than NumPy gives it."""
    return cv2.invert(np.asarray(motion, np.float64))[1]


@loop_helper
def carried(motion: Array, point: Vector) -> Vector:
    x, y, z = dot(row(motion, 0, 0), point), dot(row(motion, 1, 0), point), dot(row(motion, 2, 0), point)
    return x + motion[0, 3], y + motion[1, 3], z + motion[2, 3]


@loop_helper
def lanes_of(points: Array, first: int) -> tuple[Lanes, Lanes, Lanes]:
    """Those of (n, 3) points from the `first` on. Past the end, the last one is repeated."""
    offsets = 3 * min(counting(first), len(points) - 1)
    return gather(points, (0, 0), offsets), gather(points, (0, 1), offsets), gather(points, (0, 2), offsets)


@loop_helper
def look(seen: Range, points: tuple[Lanes, Lanes, Lanes]) -> tuple[Lanes, Lanes]:
    """What a depth image says about points, and the flat index of each one's pixel; 0 at the border and beyond.

    A pixel's neighbours get the benefit of the doubt.
    """
    (u, v), (height, width), z = pixel_of(seen.lens, points), seen.depth.shape, points[2]
    is_inside = (z > 0) & (min(u, v) >= 1) & (u < width - 2) & (v < height - 2)
    pixel = where(is_inside, math.floor(v + 0.5) * width + math.floor(u + 0.5), width + 1)
    measured, tolerance = gather(seen.depth, (0, 0), pixel), _TOLERANCE + 3 * seen.lens[12] * z * z
    is_on, is_empty = is_inside & (abs(measured - z) <= tolerance), is_inside & (measured > z + tolerance)
    if bits(is_empty):
        for step in (-1, 1, -width, width):
            other = gather(seen.depth, (0, 0), pixel + step)
            is_empty = is_empty & ((other == 0) | (other >= z + tolerance))
    return where(is_on, ON_SURFACE, where(is_empty, EMPTY, UNSEEN)), is_inside * pixel


@kernel
def probe(seen: Range, motion: Array, points: Array) -> tuple[Array, Array]:
    """For (n, 3) points after a motion: what the view says, and the flat index of the surface that each is on, or 0."""
    states, pixels = np.empty(len(points), i32), np.empty(len(points), i32)
    for i in range(0, len(points), LANES):
        state, pixel = look(seen, carried(motion, lanes_of(points, i)))
        store_within(states, (i,), state)
        store_within(pixels, (i,), pixel * (state == ON_SURFACE))
    return states, pixels


def labels_at(seen: Range, motion: Array, points: Array) -> Array:
    """The label of the surface that each of (n, 3) points is on after a motion, or 0."""
    pixels = probe(seen, motion, points)[1]
    return seen.labels.take(pixels) * (pixels > 0)


def emptied(seen: Range, motion: Array, samples: Array) -> Array:
    """For (k, n, 3) samples after a motion, the share of each object's that the view shows as empty space."""
    states = probe(seen, motion, samples.reshape(-1, 3))[0]
    return (states == EMPTY).reshape(samples.shape[:2]).sum(axis=1) / samples.shape[1]
