"""What each object stands on, from the upright boxes."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, helper, i32, kernel
from gestalt_perception.kernels.vectors import Vector, column, dot, fixed, norm, row
from gestalt_perception.manipulation.boxes import HIGH, LOW, middle, place
from gestalt_perception.types import Array

CLEAR, OVERLAPPED, COVERED = range(3)  # another object reaches over its edge, or lies mostly on it or in it
_GRID, _WITNESSES, _DIRECTIONS = 5, 32, 16
_FAR = 10**8  # in `UNIT`
_SLACK = 0.003
_COVERS, _CARRIES, _BURIES, _HOLDS = 0.15, 0.4, 0.6, 0.9  # shares of the smaller footprint
_LEANS = 0.04  # share of an object's points
_OVERHANG = 0.03  # beyond a footprint, up to which the middle of what lies on it may be carried by it alone
_FROM_ABOVE = 0.9  # sine of the line of sight's slope
_NEARBY = 0.015
_STEP = 0.005  # heights closer than this are level
_SUNK = 0.015  # how far noise may put an object into what it stands on


@kernel
def stack(samples: Array, upright: Array, levels: Array, boxes: Array, tilted: Array) -> tuple[Array, Array]:
    """Per object: the height of its support, and how another lies on it.

    Those of `boxes` that are not tilted are extended down to what they stand on.
    """
    count = len(upright)
    ground, covered = empty((count,), np.float64), full((count,), 0, np.int64)
    circles = empty((count, 3), np.float64)  # around the footprints
    for i in range(count):
        box = upright[i]
        x, y, _ = place(box, (middle(box, 0), middle(box, 1), 0.0))
        circles[i, 0], circles[i, 1] = x, y
        circles[i, 2] = norm((box[0, HIGH] - box[0, LOW], box[1, HIGH] - box[1, LOW], 0.0)) / 2 + _SLACK
    for i in range(count):
        low, high = upright[i, 2, LOW], upright[i, 2, HIGH]
        ground[i] = -np.inf
        for level in levels[i]:
            if ground[i] < level < min(low + _SUNK, high + _STEP):
                ground[i] = level
        base = ground[i] if ground[i] > -np.inf else low
        for j in range(count):
            apart = (circles[i, 0] - circles[j, 0]) ** 2 + (circles[i, 1] - circles[j, 1]) ** 2
            if i == j or apart > (circles[i, 2] + circles[j, 2]) ** 2:
                continue
            other_low, other_high = upright[j, 2, LOW], upright[j, 2, HIGH]
            is_smaller = _area(upright[i]) < _area(upright[j])
            shared = _overlap(upright[i], upright[j]) if is_smaller else _overlap(upright[j], upright[i])
            is_raised = low > max(other_low + _STEP, ground[i] + _SUNK)
            is_on = shared > _COVERS and high > other_high + _STEP and is_raised
            is_in = shared > _HOLDS and is_smaller and low > other_low - _STEP
            over = _reaches_over(samples[i], upright[j]) if shared > 0 else 0.0
            if (is_on or is_in or over > _LEANS) and not _is_higher(samples[i], samples[j], upright[j]):
                continue
            center = circles[i, 0], circles[i, 1], high
            is_balanced = is_on and _beyond(upright[j], center) < _OVERHANG
            is_buried = is_in or is_balanced or over > _CARRIES or (is_on and shared > _BURIES)
            if is_buried and -high > _FROM_ABOVE * norm(center):  # then its foot is hidden, and may be on the support
                is_buried = _surrounds(samples[j], row(circles, i, 0)) or _surrounds(samples[i], row(circles, j, 0))
            if is_buried:
                covered[j] = COVERED
            elif is_on or is_in or over > _LEANS:
                covered[j] = max(covered[j], OVERLAPPED)
            if (is_on and shared > _CARRIES) or is_in:
                base = max(base, other_high if other_high < min(low + _SUNK, high - _STEP) else low)
        if not tilted[i]:
            boxes[i, 2, LOW] = min(base, high - 0.001)
    return ground, covered


@helper
def _reaches_over(sample: Array, other: Array) -> float:
    """The share of an object that is over the top of a box, and does not just stand within its footprint."""
    above = below = 0
    for j in range(sample.shape[1]):
        point = column(sample, j)
        is_over = _beyond(other, point) < -_STEP
        above += is_over & (point[2] > other[2, HIGH])
        below += is_over & (point[2] < other[2, HIGH] - _STEP)
    return (above - 3 * below) / sample.shape[1]


@helper
def _is_higher(sample: Array, other: Array, box: Array) -> bool:
    """Whether, within another's footprint, an object is mostly higher than the nearest of that one's points."""
    votes = 0
    for j in range(_WITNESSES):
        point, nearest = column(sample, j), i32(_FAR)
        if _beyond(box, point) < _SLACK:
            for i in range(other.shape[1]):
                apart = abs(other[0, i] - point[0]) + abs(other[1, i] - point[1])
                nearest = min(nearest, i32(fixed(apart) * i32(2) + i32(other[2, i] < point[2])))
            votes += 2 * (nearest & 1) - 1
    return votes >= 0


@helper
def _surrounds(sample: Array, circle: Vector) -> bool:
    """Whether, seen from above, an object has points in every direction from a circle's middle, in or near it."""
    middle_x, middle_y, radius = f32(circle[0]), f32(circle[1]), f32(circle[2] + _NEARBY)
    for turn in range(_DIRECTIONS):
        angle, is_met = 2 * math.pi * turn / _DIRECTIONS, False
        cosine, sine = f32(math.cos(angle)), f32(math.sin(angle))
        for j in range(sample.shape[1]):
            x, y = sample[0, j] - middle_x, sample[1, j] - middle_y
            is_met |= (x * x + y * y < radius * radius) & (cosine * x + sine * y > f32(-_SLACK))
        if not is_met:
            return False
    return True


@helper
def _beyond(box: Array, point: Vector) -> float:
    """How far a point lies outside a footprint; negative inside."""
    u, v = dot(row(box, 0, 0), point), dot(row(box, 1, 0), point)
    return max(box[0, LOW] - u, u - box[0, HIGH], box[1, LOW] - v, v - box[1, HIGH])


@helper
def _area(box: Array) -> float:
    return (box[0, HIGH] - box[0, LOW]) * (box[1, HIGH] - box[1, LOW])


@helper
def _overlap(box: Array, other: Array) -> float:
    """The share of one footprint that lies in another."""
    inside = 0
    for cell in range(_GRID * _GRID):
        x = box[0, LOW] + (cell % _GRID + 0.5) / _GRID * (box[0, HIGH] - box[0, LOW])
        y = box[1, LOW] + (cell // _GRID + 0.5) / _GRID * (box[1, HIGH] - box[1, LOW])
        beyond = _beyond(other, place(box, (x, y, 0.0)))
        if beyond > box[0, HIGH] - box[0, LOW] + box[1, HIGH] - box[1, LOW]:
            return 0.0
        inside += beyond < _SLACK
    return inside / _GRID**2
