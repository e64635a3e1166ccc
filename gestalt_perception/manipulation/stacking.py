"""What each object stands on, from the upright boxes."""

import numpy as np

from gestalt_perception.geometry.vectors import dot, row
from gestalt_perception.jit import helper, kernel
from gestalt_perception.manipulation.boxes import HIGH, LOW, place
from gestalt_perception.types import Array

_GRID = 5
_SLACK = 0.003
_COVERS, _CARRIES, _HOLDS = 0.15, 0.4, 0.9  # shares of the smaller footprint
_STEP = 0.005  # heights closer than this are level
_SUNK = 0.015  # how far noise may put an object into what it stands on


@kernel
def stack(upright: Array, levels: Array) -> tuple[Array, Array, Array]:
    """Per object: the height of its support, the height of what it stands on, and whether another lies on it."""
    count = len(upright)
    ground, base, covered = np.empty(count), np.empty(count), np.zeros(count, np.bool_)
    for i in range(count):
        low, high = upright[i, 2, LOW], upright[i, 2, HIGH]
        ground[i] = -np.inf
        for level in levels:
            if ground[i] < level < min(low + _SUNK, high):
                ground[i] = level
        base[i] = ground[i] if ground[i] > -np.inf else low
        for j in range(count):
            other_low, other_high = upright[j, 2, LOW], upright[j, 2, HIGH]
            if i == j or low < other_low - _STEP:
                continue
            is_smaller = _area(upright[i]) < _area(upright[j])
            shared = _overlap(upright[i], upright[j]) if is_smaller else _overlap(upright[j], upright[i])
            is_on = shared > _COVERS and high > other_high + _STEP and low > other_low + _STEP
            is_in = shared > _HOLDS and is_smaller
            covered[j] |= is_on or is_in
            if (is_on and shared > _CARRIES) or is_in:
                base[i] = max(base[i], other_high if other_high < min(low + _SUNK, high - _STEP) else low)
    return ground, base, covered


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
        point = place(box, (x, y, 0.0))
        u, v = dot(row(other, 0, 0), point), dot(row(other, 1, 0), point)
        beyond = max(other[0, LOW] - u, u - other[0, HIGH], other[1, LOW] - v, v - other[1, HIGH])
        if beyond > box[0, HIGH] - box[0, LOW] + box[1, HIGH] - box[1, LOW]:
            return 0.0
        inside += beyond < _SLACK
    return inside / _GRID**2
