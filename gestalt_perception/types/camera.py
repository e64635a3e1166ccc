"""The camera model."""

import math
from dataclasses import dataclass

import numpy as np

from gestalt_perception.types.base import Array, InputError

_DISTORTION_LENGTHS = (0, 4, 5, 8, 12, 14)


@dataclass(frozen=True)
class Camera:
    """Intrinsics of the colour image in pixels, with OpenCV's distortion terms (k1 k2 p1 p2 k3 ...) if any."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):
            object.__setattr__(self, name, float(getattr(self, name)))
        terms = tuple(float(term) for term in self.distortion)
        object.__setattr__(self, "distortion", terms if any(terms) else ())
        if not all(map(math.isfinite, (self.fx, self.fy, self.cx, self.cy, *terms))):
            raise InputError("the camera intrinsics hold a value that is not a finite number")
        if self.fx <= 0 or self.fy <= 0:
            raise InputError(f"the camera is not calibrated (fx={self.fx:g}, fy={self.fy:g}): give its intrinsics")
        if len(self.distortion) not in _DISTORTION_LENGTHS:
            raise InputError(f"{len(terms)} distortion terms fit no known lens model: give 4, 5, 8, 12 or 14")

    @property
    def matrix(self) -> Array:
        """The 3×3 matrix K."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def scaled(self, x: float, y: float) -> "Camera":
        """The same camera for an image resized by these factors."""
        return Camera(self.fx * x, self.fy * y, (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5, self.distortion)
