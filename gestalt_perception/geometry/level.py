"""Axes in which z is up."""

import math

import numpy as np

from gestalt_perception.types import Array


def level_frame(planes: Array) -> Array:
    """Rows x, y and z of a frame at the camera whose z is up. Without a support, up is towards the camera."""
    a, b, c = planes[0, :3].tolist() if len(planes) else (0.0, 0.0, -1.0)
    x = (1 - a * a, -a * b, -a * c) if abs(a) < 0.9 else (-b * a, 1 - b * b, -b * c)
    length = math.hypot(*x)
    u, v, w = x[0] / length, x[1] / length, x[2] / length
    return np.array([[u, v, w], [b * w - c * v, c * u - a * w, a * v - b * u], [a, b, c]])
