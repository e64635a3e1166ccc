"""Lab colour, and histograms over it."""

import math

import numpy as np

from gestalt_perception.kernels.jit import f32, helper, kernel, signed
from gestalt_perception.kernels.vectors import dot, single
from gestalt_perception.types import Array

COLOR_BINS = 27

# From linear sRGB to X, Y and Z over those of the D65 white.
_X, _Y, _Z = (0.433953, 0.376219, 0.189828), (0.212671, 0.715160, 0.072169), (0.017758, 0.109477, 0.872765)
# Polynomials, since powers and tables do not vectorise. They are right to a tenth of a unit of L.
_GAMMA = (0.082299, -0.293789, 0.654448, 0.524231, 0.032044, 0.000946)  # ((x + 0.055) / 1.055) ** 2.4
_TWO_THIRDS = (0.659659, -2.232232, 3.060394, -2.322536, 1.776522, 0.058406)  # x ** (2 / 3)


def to_lab(color: Array) -> Array:
    """(3, h, w) float32 Lab of a uint8 RGB image, with L in [0, 100], in the steps of 8-bit Lab."""
    lab = np.empty((3, *color.shape[:2]), f32)
    _to_lab(color.ravel(), lab.reshape(3, -1))
    return lab


@kernel
def _to_lab(packed: Array, lab: Array) -> None:
    for i in range(lab.shape[1]):
        rgb = _linear(packed[3 * i]), _linear(packed[3 * i + 1]), _linear(packed[3 * i + 2])
        x, y, z = _root(dot(single(_X), rgb)), _root(dot(single(_Y), rgb)), _root(dot(single(_Z), rgb))
        lab[0, i] = np.rint(f32(116 * 2.55) * y - f32(16 * 2.55)) * f32(1 / 2.55)
        lab[1, i], lab[2, i] = np.rint(f32(500) * (x - y)), np.rint(f32(200) * (y - z))


@helper
def _linear(level: int) -> float:
    x = f32(level) * f32(1 / 255)
    return _quintic(_GAMMA, x) if x > f32(0.04045) else x * f32(1 / 12.92)


@helper
def _root(x: float) -> float:
    return _quintic(_TWO_THIRDS, math.sqrt(x)) if x > f32(0.008856) else f32(7.787) * x + f32(16 / 116)


@helper
def _quintic(c: tuple[float, ...], x: float) -> float:
    return ((((f32(c[0]) * x + f32(c[1])) * x + f32(c[2])) * x + f32(c[3])) * x + f32(c[4])) * x + f32(c[5])


@helper
def color_bin(lightness: float, a: float, b: float) -> int:
    """Three levels on each axis: dark, middle and light; and on a and b, neutral or either hue."""
    level = signed(lightness > 30) + signed(lightness > 62)
    return 9 * level + 3 * (signed(a > -9) + signed(a > 12)) + signed(b > -11) + signed(b > 16)
