"""From the plain dicts of `io.fields` to rclpy's message objects."""

import array
import importlib
from functools import cache
from typing import Any

import numpy as np

from gestalt_perception.io.messages.fields import Message


@cache
def message_class(name: str) -> Any:
    """The class of a type named like `sensor_msgs/msg/Image` or `sensor_msgs/Image`."""
    package, *_, kind = name.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), kind)


def to_ros(kind: Any, fields: Message) -> Any:
    """A message of the class `kind` with these fields."""
    return _filled(kind(), fields)


class Refiller:
    """One message that is filled again and again. Making a table's fields anew would cost more than sending it."""

    def __init__(self, kind: Any) -> None:
        self._message = kind()
        self._last: Message = {}

    def __call__(self, fields: Message) -> Any:
        """The message with these fields, valid until the next call. Every call must name the same fields."""
        last, self._last = self._last, {}
        changed = {key: new for key, new in fields.items() if isinstance(new, np.ndarray) or new != last.get(key)}
        _filled(self._message, changed)
        self._last = {key: new for key, new in fields.items() if not isinstance(new, np.ndarray)}
        return self._message


def _filled(message: Any, fields: Message) -> Any:
    types = message.get_fields_and_field_types()
    for name, value in fields.items():
        old = getattr(message, name)
        if isinstance(value, dict):
            _filled(old, value)
        elif isinstance(old, array.array) and old.typecode == "B":
            del old[:]
            old.frombytes(value)  # in place: the setter would copy the image again, or check it byte by byte
        elif isinstance(old, list) and "/" in types[name]:
            kind = message_class(types[name].removeprefix("sequence<").removesuffix(">"))
            old[:] = [to_ros(kind, item) for item in value]
        elif isinstance(old, array.array | np.ndarray):
            setattr(message, name, np.asarray(value, np.asarray(old).dtype).tolist())
        else:
            # An int or a NumPy scalar in a float field would be sent as 0, with no error.
            setattr(message, name, type(old)(value))
    return message
