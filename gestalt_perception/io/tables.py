"""Tables as sensor_msgs/PointCloud2: one point a row, with named 4-byte fields and `x y z` first."""

from functools import lru_cache
from typing import Any

import numpy as np

from gestalt_perception.io.messages.fields import Message
from gestalt_perception.types import Array

_INT32, _FLOAT32 = 5, 7  # PointField's codes


def table(header: Message, points: Any, **columns: Any) -> Message:
    """A table of (n, 3) points and further (n,) columns. Floats become float32; integers and booleans, int32."""
    points = np.asarray(points, np.float32).reshape(-1, 3)
    columns = {"x": points[:, 0], "y": points[:, 1], "z": points[:, 2], **columns}
    row, fields = _layout(tuple(columns), "".join([np.asarray(column).dtype.kind for column in columns.values()]))
    rows = np.empty(len(points), row)
    for name, column in columns.items():
        rows[name] = column
    return {
        "header": header,
        "height": 1,
        "width": len(rows),
        "fields": list(fields),
        "point_step": rows.itemsize,
        "row_step": rows.nbytes,
        "data": rows.view(np.uint8),
        "is_dense": True,
    }


@lru_cache(maxsize=64)
def _layout(names: tuple[str, ...], kinds: str) -> tuple[np.dtype, list[Message]]:
    """The dtype of a row and the PointFields, for columns with these names and kinds of dtype."""
    codes = {name: _FLOAT32 if kind == "f" else _INT32 for name, kind in zip(names, kinds, strict=True)}
    fields = [{"name": name, "offset": 4 * i, "datatype": codes[name], "count": 1} for i, name in enumerate(names)]
    return np.dtype([(name, _sample(code)) for name, code in codes.items()]), fields


def read_table(message: Any) -> Array:
    """The rows of a table message, from rclpy or from a bag, as a structured array."""
    return np.frombuffer(message.data, [(field.name, _sample(field.datatype)) for field in message.fields])


def stacked(rows: Array, *names: str) -> Array:
    """These columns of `read_table`'s rows as one (n, len(names)) array."""
    return np.stack([rows[name] for name in names], axis=1)


def _sample(code: int) -> str:
    return "<f4" if code == _FLOAT32 else "<i4"
