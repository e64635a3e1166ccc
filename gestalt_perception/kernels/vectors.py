"""Three-vectors as tuples, which kernels keep in registers."""

import math

from gestalt_perception.kernels import Array
from gestalt_perception.kernels.jit import f32, helper, i32

Vector = tuple[float, float, float]

UNIT = 1e-5  # metres in one step of `fixed`


@helper
def row(table: Array, i: int, start: int) -> Vector:
    """Three neighbouring columns of one row."""
    return table[i, start], table[i, start + 1], table[i, start + 2]


@helper
def column(planes: Array, i: int) -> Vector:
    """One pixel of a (3, n) array."""
    return planes[0, i], planes[1, i], planes[2, i]


@helper
def single(a: Vector) -> Vector:
    """The same in float32, so that a loop over float32 data stays in it."""
    return f32(a[0]), f32(a[1]), f32(a[2])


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


@helper
def fixed(length: float) -> int:
    """A float32 length as a whole number of `UNIT`. Minima and maxima compile to vector code only for integers."""
    return i32(length * f32(1 / UNIT))
