"""The camera's motion between two views, by direct alignment of depth and lightness."""

import cv2
import numpy as np

from gestalt_perception.geometry.sight import pixel_of
from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.kernels.rows import add_to
from gestalt_perception.kernels.vectors import Vector, cross, dot, minus, times
from gestalt_perception.tracking.views import SHRINK, Landmarks, View, carried
from gestalt_perception.types import Array

_STEP = 3  # pixels of the grey image between samples
_MAX_ITERATIONS = 10
_CONVERGED = 0.0007  # metres and radians
_DEPTH_SCALE, _GREY_SCALE = 0.002, 1.5  # residuals beyond these count less and less
_DAMPING = np.eye(6) / 0.01**2  # holds still whatever the scene leaves open
_TRUST_IN_OBJECTS = 0.1  # they may move by themselves, so they decide only where the background is blank
_LEAST_AGREEMENT = 0.4


def align(old: Landmarks, new: View, guess: Array) -> Array | None:
    """The 4×4 motion that takes points from the old camera's frame to the new one's, or None if none fits."""
    motion = guess
    for _ in range(_MAX_ITERATIONS):
        sums, agreement = _compare(old, new, motion)
        twist = cv2.solve(sums[:6, :6] + _DAMPING, -sums[:6, 6:], flags=cv2.DECOMP_CHOLESKY)[1]
        step = np.eye(4)
        step[:3, :3], step[:3, 3:] = cv2.Rodrigues(twist[:3])[0], twist[3:]
        motion = step @ motion
        if np.abs(twist).max() < _CONVERGED:
            break
    return motion if agreement > _LEAST_AGREEMENT else None


def misfit(old: Landmarks, new: View, motion: Array) -> float:
    """How badly two views agree if the camera moved so."""
    return float(_compare(old, new, motion)[0][6, 6])


def _compare(old: Landmarks, new: View, motion: Array) -> tuple[Array, float]:
    sums, images = np.zeros((7, 7)), (*old, new.points, new.normals, new.grey)
    return sums, _accumulate(*images, new.range.lens, motion, sums)


@kernel
def _accumulate(
    old_points: Array,
    old_grey: Array,
    near_objects: Array,
    points: Array,
    normals: Array,
    grey: Array,
    lens: Array,
    motion: Array,
    sums: Array,
) -> float:
    """Sum the normal equations, with the mean cost in the last cell. Return the share whose depth agrees."""
    tried = agreed = 0
    for j in range(1, old_grey.shape[0] - 1, _STEP):
        for i in range(1 + j % _STEP, old_grey.shape[1] - 1, _STEP):
            point = carried(motion, (old_points[0, j, i], old_points[1, j, i], old_points[2, j, i]))
            if old_points[2, j, i] == 0 or point[2] <= 0:
                continue
            u, v = pixel_of(lens, point)
            s, t = (u - SHRINK // 2) / SHRINK, (v - SHRINK // 2) / SHRINK
            if not (1 <= s < grey.shape[1] - 2 and 1 <= t < grey.shape[0] - 2):
                continue
            y, x = int(v + 0.5), int(u + 0.5)
            gap = minus(point, (points[0, y, x], points[1, y, x], points[2, y, x]))
            tried += points[2, y, x] > 0
            if abs(gap[2]) > 0.1 * point[2]:
                sums[6, 6] += 2 * (points[2, y, x] > 0)
                continue
            normal, scale = (
                (normals[0, y, x], normals[1, y, x], normals[2, y, x]),
                _DEPTH_SCALE + 2 * lens[12] * point[2] ** 2,
            )
            residual = dot(normal, gap) / scale
            trust = _TRUST_IN_OBJECTS if near_objects[j, i] else 1.0
            agreed += abs(residual) < 3
            _add(sums, point, times(normal, 1 / scale), residual, trust)

            value, along_x, along_y = _bilinear(grey, s, t)
            residual = (value - old_grey[j, i]) / _GREY_SCALE
            gain = 1 / (SHRINK * point[2] * _GREY_SCALE)
            along_x, along_y = along_x * lens[0] * gain, along_y * lens[1] * gain
            _add(
                sums, point, (along_x, along_y, -(along_x * point[0] + along_y * point[1]) / point[2]), residual, trust
            )
    sums[6, 6] /= max(tried, 1)
    return agreed / max(tried, 20)


@helper
def _bilinear(image: Array, x: float, y: float) -> Vector:
    """The value and the gradient between pixels."""
    i, j = int(x), int(y)
    a, b, c, d = image[j, i], image[j, i + 1], image[j + 1, i], image[j + 1, i + 1]
    upper, lower = a + (b - a) * (x - i), c + (d - c) * (x - i)
    return upper + (lower - upper) * (y - j), (b - a) + (d - c - b + a) * (y - j), lower - upper


@helper
def _add(sums: Array, point: Vector, gradient: Vector, residual: float, trust: float) -> None:
    """One residual with Cauchy's weight, so that things which move by themselves are outvoted."""
    (a, b, c), (d, e, f) = cross(point, gradient), gradient
    for k, term in enumerate((a, b, c, d, e, f, residual)):
        w = term * trust / (1 + residual * residual)
        add_to(sums, k, 0, (w * a, w * b, w * c, w * d, w * e, w * f, w * residual))
