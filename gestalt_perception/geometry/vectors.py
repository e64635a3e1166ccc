"""Three-vectors as tuples, which kernels keep in registers."""

import math

from gestalt_perception.jit import helper
from gestalt_perception.types import Array

Vector = tuple[float, float, float]


@helper
def row(table: Array, i: int, start: int) -> Vector:
    """Three neighbouring columns of one row."""
    return table[i, start], table[i, start + 1], table[i, start + 2]


@helper
def column(planes: Array, i: int) -> Vector:
    """One pixel of a (3, n) array."""
    return planes[0, i], planes[1, i], planes[2, i]


@helper
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def times(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@helper
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@helper
def squash(value: float, half: float) -> float:
    """Map any value into (-1, 1), with `half` going to 0.5: cues stay bounded whatever the sensor sends."""
    return value / (abs(value) + half)
