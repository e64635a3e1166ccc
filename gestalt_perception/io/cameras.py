"""Intrinsics, from the files and messages that carry them."""

import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gestalt_perception.io.calibration import Calibration, make_camera
from gestalt_perception.io.documents import read_document, read_small
from gestalt_perception.io.intrinsics import find_calibration
from gestalt_perception.types import Camera, InputError

_FORMATS = (
    "JSON or YAML with fx, fy, cx and cy (or ppx and ppy); the files of ROS, OpenCV, Kalibr, Open3D or BOP; a 3x3 "
    "matrix as text, .npy, .npz or .mat; or fx,fy,cx,cy"
)
_NUMBERS = re.compile(r"[-+.\deE,;\s\[\]()]+")


def decode_calibration(info: Any, *, rectified: bool = False) -> Calibration:
    """The calibration in a CameraInfo, after its ROI and binning. A `rectified` image follows P, not K and D."""
    k, d, p = (getattr(info, name if hasattr(info, name) else name.upper()) for name in "kdp")  # capitals in ROS 1
    if k[0] == 0:
        raise InputError("the camera is not calibrated (K[0] is 0 in its camera info): calibrate it in the driver")
    camera = _rectified(k, p) if rectified else make_camera(k, d, info.distortion_model)
    region = info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height
    return Calibration(camera, info.width, info.height).region(*region).binned(info.binning_x, info.binning_y)


def is_rectified(topic: str) -> bool:
    """Whether an image topic's name says that lens distortion has been removed, as in `image_rect_color`."""
    return not {"rect", "rectified", "undistorted"}.isdisjoint(topic.replace("/", "_").split("_"))


def read_calibration(source: str | Path) -> Calibration:
    """The calibration in a file, or in the text "fx,fy,cx,cy"."""
    is_text = isinstance(source, str) and re.fullmatch(r"[-+.\deE]+([, ]+[-+.\deE]+)+", source.strip())
    try:
        document = _numbers(str(source)) if is_text else _read(Path(source))
        return find_calibration(document if isinstance(document, Mapping) else {"k": document})
    except InputError as error:
        raise InputError(str(error) if str(source) in str(error) else f"{source}: {error}") from None
    except KeyError as error:
        raise InputError(f"{source} has no {error}: intrinsics are {_FORMATS}") from None
    except Exception as error:  # the readers of the formats raise many kinds
        if isinstance(error, OSError) and error.filename:
            raise
        cause = " ".join(str(error.__cause__ or error).split())[-80:]
        raise InputError(f"{source} holds no usable intrinsics ({cause}): they are {_FORMATS}") from None


def _read(path: Path) -> Any:
    data, suffix = read_small(path), path.suffix.lower()
    if suffix == ".mat":
        from scipy.io import loadmat

        return loadmat(io.BytesIO(data), squeeze_me=True)
    if suffix in (".npy", ".npz"):
        return np.load(io.BytesIO(data))
    text = data.decode(json.detect_encoding(data))
    if _NUMBERS.fullmatch(bare := re.sub(r"#.*", "", text)):
        return _numbers(bare)
    if suffix != ".json" and re.search(r"^%YAML:|opencv-matrix|<opencv_storage", text):
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        return _from_opencv(storage.root())
    try:
        return read_document(path)
    except InputError as error:
        raise InputError(f"{error}; intrinsics are {_FORMATS}") from None


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"[-+.\deE]+", text)]


def _from_opencv(node: Any) -> Any:
    if node.isMap():
        return {key: _from_opencv(node.getNode(key)) for key in node.keys()}  # noqa: SIM118 (it is no dict)
    if node.isSeq():
        return [_from_opencv(node.at(i)) for i in range(node.size())]
    return node.string() if node.isString() else None if node.empty() else node.real()


def _rectified(k: Sequence[float], p: Sequence[float]) -> Camera:
    return Camera(p[0], p[5], p[2], p[6]) if p[0] else make_camera(k)
