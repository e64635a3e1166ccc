"""Intrinsics, from the files and messages that carry them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from gestalt_perception.io.documents import read_document
from gestalt_perception.types import ASPECT_TOLERANCE, Camera, InputError

_FISHEYE_MODELS = ("equidistant", "fisheye", "kannala brandt4")
_FISHEYE_LIMIT = np.radians(60)  # from the optical axis
_FORMATS = "a JSON or YAML file with fx, fy, cx and cy, a ROS calibration YAML, an Open3D JSON, or fx,fy,cx,cy"


@dataclass(frozen=True)
class Calibration:
    """A camera, and the image size that its numbers are for (0 if that is not known)."""

    camera: Camera
    width: float = 0
    height: float = 0
    depth_scale: float = 1  # as some files state it, in metres a step, steps a metre or millimetres a step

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


def decode_calibration(info: Any, *, rectified: bool = False) -> Calibration:
    """The calibration in a CameraInfo, after its ROI and binning. A `rectified` image follows P, not K and D."""
    k, d, p = (getattr(info, name if hasattr(info, name) else name.upper()) for name in "kdp")  # capitals in ROS 1
    if k[0] == 0:
        raise InputError("the camera is not calibrated (K[0] is 0 in its camera info): calibrate it in the driver")
    camera = _rectified(k, p) if rectified else _camera(k, d, info.distortion_model)
    width, height, roi = info.width, info.height, info.roi
    if roi.width and roi.height:
        camera = replace(camera, cx=camera.cx - roi.x_offset, cy=camera.cy - roi.y_offset)
        width, height = roi.width, roi.height
    x, y = 1 / max(info.binning_x, 1), 1 / max(info.binning_y, 1)
    return Calibration(camera if x == y == 1 else camera.scaled(x, y), width * x, height * y)


def is_rectified(topic: str) -> bool:
    """Whether an image topic's name says that lens distortion has been removed, as in `image_rect_color`."""
    return not {"rect", "rectified"}.isdisjoint(topic.replace("/", "_").split("_"))


def read_calibration(source: str | Path) -> Calibration:
    """The calibration in a file, or in the text "fx,fy,cx,cy"."""
    is_text = isinstance(source, str) and re.fullmatch(r"[-+.\deE]+([, ]+[-+.\deE]+)+", source.strip())
    document = source if is_text else read_document(source)
    try:
        return _from_mapping(document) if isinstance(document, Mapping) else _from_numbers(document)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except KeyError as error:
        raise InputError(f"{source} has no {error}: intrinsics are {_FORMATS}") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{source} holds no usable intrinsics ({error}): they are {_FORMATS}") from None


def _from_numbers(document: Any) -> Calibration:
    numbers = document.replace(",", " ").split() if isinstance(document, str) else np.ravel(document).tolist()
    if len(numbers) not in (4, 9):
        raise ValueError("it is neither four numbers nor a 3x3 matrix")
    return Calibration(Camera(*numbers) if len(numbers) == 4 else _camera(numbers))


def _from_mapping(document: Mapping[Any, Any]) -> Calibration:
    fields = {str(key).lower(): value for key, value in document.items()}

    def field(*names: str, default: Any = None) -> Any:
        value = next((fields[name] for name in names if fields.get(name) is not None), default)
        return value["data"] if isinstance(value, Mapping) else value

    k: Any
    if "intrinsic_matrix" in fields:  # Open3D stores it by columns
        k = np.reshape(fields["intrinsic_matrix"], (3, 3)).T
    elif (k := field("camera_matrix", "k")) is None:
        k = [fields["fx"], 0, fields["cx"], 0, fields["fy"], fields["cy"], 0, 0, 1]
    terms = field("distortion", "distortion_coefficients", "d", default=())
    camera = _camera(k, terms, str(field("distortion_model", default="")))
    width, height = field("width", "image_width", default=0), field("height", "image_height", default=0)
    return Calibration(camera, float(width), float(height), float(field("depth_scale", default=1)))


def _camera(matrix: Any, terms: Any = (), model: str = "") -> Camera:
    k, d = np.array(matrix, float).reshape(9), tuple(np.array(terms, float).ravel())
    if k[6] or k[7]:
        raise InputError("the camera matrix is transposed: its last row must be 0 0 1")
    if model.lower() in _FISHEYE_MODELS and np.isfinite(d).all():
        d = _fisheye_as_rational(d[:4])
    return Camera(k[0], k[4], k[2], k[5], d)


def _rectified(k: Sequence[float], p: Sequence[float]) -> Camera:
    return Camera(p[0], p[5], p[2], p[6]) if p[0] else _camera(k)


@lru_cache(maxsize=4)
def _fisheye_as_rational(terms: tuple[float, ...]) -> tuple[float, ...]:
    """Terms of OpenCV's rational model that bend rays as this equidistant lens does."""
    angle = np.linspace(0.01, _FISHEYE_LIMIT, 100)
    radius = np.tan(angle)
    gain = angle * np.polyval([*terms[::-1], 1], angle**2) / radius
    powers = radius[:, None] ** np.array([2, 4, 6])
    k1, k2, k3, k4, k5, k6 = np.linalg.lstsq(np.hstack([powers, -gain[:, None] * powers]), gain - 1, rcond=None)[0]
    return (k1, k2, 0.0, 0.0, k3, k4, k5, k6)
