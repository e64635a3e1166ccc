"""A camera's calibration, and the lens models that it may come in."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from gestalt_perception.types import ASPECT_TOLERANCE, Camera, InputError

_FISHEYE_LIMIT = np.radians(60)  # from the optical axis
_OTHER_MODELS = re.compile("theta|fov|omni|sphere|division")  # all other names in use mean OpenCV's terms


@dataclass(frozen=True)
class Calibration:
    """A camera, and the image size that its numbers are for (0 if that is not known)."""

    camera: Camera
    width: float = 0
    height: float = 0
    depth_scale: float = 1  # as some files state it, in metres a step, steps a metre or millimetres a step
    depth_unit: float | None = None  # metres in a step, where a file's format leaves no doubt
    cropped: bool = False  # to a stated region of interest

    def for_image(self, width: int, height: int) -> Camera:
        """The camera of an image of this size, which may be the calibrated image resized."""
        if self.width <= 0 or self.height <= 0 or (self.width, self.height) == (width, height):
            return self.camera
        x, y = width / self.width, height / self.height
        if abs(x - y) > ASPECT_TOLERANCE * y:
            raise InputError(
                f"the intrinsics are for {self.width:g}x{self.height:g}, and the {width}x{height} image has another "
                "aspect ratio: give the intrinsics of this image"
            )
        return self.camera.scaled(x, y)

    def region(self, left: int, top: int, width: int, height: int) -> "Calibration":
        """The calibration of a region of interest. One of no size is the whole image."""
        if not (width and height) or (left, top, width, height) == (0, 0, self.width, self.height):
            return self
        camera = replace(self.camera, cx=self.camera.cx - left, cy=self.camera.cy - top)
        return replace(self, camera=camera, width=width, height=height, cropped=True)

    def binned(self, columns: int, rows: int) -> "Calibration":
        """The calibration of an image with so many pixels in one; 0 counts as 1."""
        x, y = 1 / max(columns, 1), 1 / max(rows, 1)
        if x == y == 1:
            return self
        return replace(self, camera=self.camera.scaled(x, y), width=self.width * x, height=self.height * y)


def is_fisheye(model: str) -> bool:
    """Whether a distortion model's name means the equidistant one."""
    return bool(re.search("equidistant|fisheye|kannala", model.lower()))


def make_camera(matrix: Any, terms: Any = (), model: str = "") -> Camera:
    """The camera with this 3×3 matrix, and these terms of the distortion model of this name."""
    k, d = np.array(matrix, float).reshape(9), tuple(np.array(terms, float).ravel())
    if k[6] or k[7]:
        raise InputError("the camera matrix is transposed: its last row must be 0 0 1")
    if k[3] or k[8] not in (0, 1):
        raise InputError("these numbers are no camera matrix, which reads fx 0 cx, 0 fy cy, 0 0 1")
    if is_fisheye(model) and np.isfinite(d).all():
        d = _fisheye_as_rational(d[:4])
    elif any(d) and _OTHER_MODELS.search(model.lower()):
        raise InputError(f"the distortion model {model!r} is not known: rectify the images, or calibrate as plumb_bob")
    return Camera(k[0], k[4], k[2], k[5], d)


@lru_cache(maxsize=4)
def _fisheye_as_rational(terms: tuple[float, ...]) -> tuple[float, ...]:
    """Terms of OpenCV's rational model that bend rays as this equidistant lens does."""
    angle = np.linspace(0.01, _FISHEYE_LIMIT, 100)
    radius = np.tan(angle)
    gain = angle * np.polyval([*terms[::-1], 1], angle**2) / radius
    powers = radius[:, None] ** np.array([2, 4, 6])
    k1, k2, k3, k4, k5, k6 = np.linalg.lstsq(np.hstack([powers, -gain[:, None] * powers]), gain - 1, rcond=None)[0]
    return (k1, k2, 0.0, 0.0, k3, k4, k5, k6)
