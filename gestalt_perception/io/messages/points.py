"""The points of a sensor_msgs/PointCloud2, whether rclpy's or a bag reader's."""

from typing import Any

import cv2
import numpy as np

from gestalt_perception.io.clouds import GREY, PointCloud
from gestalt_perception.types import Array, InputError, check_size

_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))  # by PointField's datatype


def is_cloud(message: Any) -> bool:
    """Whether this is a PointCloud2."""
    return hasattr(message, "point_step")


def decode_cloud(message: Any) -> PointCloud:
    """The points and their colours; without `rgb` or `rgba`, they are grey."""
    width, height, step = int(message.width), int(message.height), int(message.point_step)
    check_size(width, height)
    data, fields = np.frombuffer(message.data, np.uint8), {field.name.lower(): field for field in message.fields}
    row_step = width * step if len(data) == width * height * step else int(message.row_step)
    if not {"x", "y", "z"} <= fields.keys():
        raise InputError(f"the cloud has no x, y and z among its fields ({', '.join(fields) or 'none'})")
    if row_step < width * step or len(data) < row_step * height:
        raise InputError(f"the cloud's {len(data)} bytes do not hold {width}x{height} points of {step} bytes")

    def values(name: str, kind: str = "") -> Array:
        field = fields[name]
        dtype = np.dtype((">" if message.is_bigendian else "<") + (kind or _TYPES.get(field.datatype, "V1")))
        if dtype.kind == "V" or field.offset + dtype.itemsize > step:
            raise InputError(f"the cloud's field {name!r} has an unknown type, or lies outside its point")
        return np.ndarray((height, width), dtype, data, field.offset if width * height else 0, (row_step, step))

    points = np.empty((3, height, width), np.float32)
    points[0], points[1], points[2] = values("x"), values("y"), values("z")
    packed = next((name for name in ("rgb", "rgba") if name in fields), None)
    if packed and points.size:
        bgra = np.ascontiguousarray(values(packed, "u4"), "<u4").view(np.uint8).reshape(height, width, 4)
        colors = cv2.cvtColor(bgra, cv2.COLOR_BGRA2RGB)
    else:
        colors = np.full((height, width, 3), GREY, np.uint8)
    return PointCloud(points.reshape(3, -1).T, colors.reshape(-1, 3), height)
