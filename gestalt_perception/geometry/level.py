"""Axes in which z is up."""

import math

import numpy as np

from gestalt_perception.kernels.vectors import Vector
from gestalt_perception.types import Array


def level_frame(planes: Array) -> Array:
    """Rows x, y and z of a frame at the camera whose z is up. Without a support, up is towards the camera."""
    up = planes[0, :3].tolist() if len(planes) else (0.0, 0.0, -1.0)
    return np.array([*axes_across(*up), up])


def axes_across(a: float, b: float, c: float) -> tuple[Vector, Vector]:
    """The x and y that go with a unit vector as z. A kernel may compile it."""
    u, v, w = (1 - a * a, -a * b, -a * c) if abs(a) < 0.9 else (-b * a, 1 - b * b, -b * c)
    length = math.sqrt(u * u + v * v + w * w)
    u, v, w = u / length, v / length, w / length
    return (u, v, w), (b * w - c * v, c * u - a * w, a * v - b * u)
