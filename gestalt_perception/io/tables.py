"""Tables as sensor_msgs/PointCloud2: one point a row, with named 4-byte fields and `x y z` first."""

from typing import Any

import numpy as np

from gestalt_perception.io.messages.fields import Message
from gestalt_perception.types import Array

_INT32, _FLOAT32 = 5, 7  # PointField's codes


def table(header: Message, points: Any, **columns: Any) -> Message:
    """A table of (n, 3) points and further (n,) columns. Floats become float32; integers and booleans, int32."""
    points = np.asarray(points, np.float32).reshape(-1, 3)
    columns = {"x": points[:, 0], "y": points[:, 1], "z": points[:, 2], **columns}
    codes = {name: _FLOAT32 if np.asarray(column).dtype.kind == "f" else _INT32 for name, column in columns.items()}
    rows = np.empty(len(points), [(name, _sample(code)) for name, code in codes.items()])
    for name, column in columns.items():
        rows[name] = column
    return {
        "header": header,
        "height": 1,
        "width": len(rows),
        "fields": [
            {"name": name, "offset": 4 * i, "datatype": codes[name], "count": 1} for i, name in enumerate(codes)
        ],
        "point_step": rows.itemsize,
        "row_step": rows.nbytes,
        "data": rows.view(np.uint8),
        "is_dense": True,
    }


def read_table(message: Any) -> Array:
    """The rows of a table message, from rclpy or from a bag, as a structured array."""
    return np.frombuffer(message.data, [(field.name, _sample(field.datatype)) for field in message.fields])


def stacked(rows: Array, *names: str) -> Array:
    """These columns of `read_table`'s rows as one (n, len(names)) array."""
    return np.stack([rows[name] for name in names], axis=1)


def _sample(code: int) -> str:
    return "<f4" if code == _FLOAT32 else "<i4"
