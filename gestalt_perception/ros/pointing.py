"""Fixations from outside: a pixel, or a point clicked in RViz."""

import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, PointStamped
from rclpy.time import Time

from gestalt_perception.geometry.projection import project
from gestalt_perception.geometry.rotation import rotated
from gestalt_perception.ros.stage import Pixel, StageNode
from gestalt_perception.types import Array, Camera, Result

_SAME_SPOT = 0.02  # share of the image's side by which attention may move a fixation; further off, it is an older click


class Pointer:
    """Holds a click until a result has fixated it. `on_change` is called when one comes."""

    def __init__(self, node: StageNode, on_change: Callable[[], None]) -> None:
        self.at: Pixel | None = None
        self._node, self._on_change = node, on_change
        self._click: Any = None  # until it has become `at`
        self._deadline = 0.0
        self._obstacle = ""
        self._view: tuple[Camera, tuple[int, ...], str] | None = None  # of the last frame: camera, shape, frame id
        self._listener: Any = None
        node.subscribe(Point, "pixel", self._on_click, 1)
        node.subscribe(PointStamped, "/clicked_point", self._on_click, 1)
        node.on_tick.append(self._expire)

    @property
    def pending(self) -> bool:
        """Whether a click waits for its result."""
        return self._click is not None or self.at is not None

    def see(self, result: Result, frame_id: str) -> bool:
        """Take note of a result, and return whether it answers the click."""
        self._view = result.cloud.frame.camera, result.labels.shape, frame_id
        self._locate()
        fixated = result.fixations.pixels[result.fixations.requested]
        if self.at is None or not (np.abs(fixated - self.at).max(axis=1) < _SAME_SPOT * max(result.labels.shape)).any():
            return False
        self.at = None
        return True

    def _on_click(self, click: Any) -> None:
        self._click, self.at, self._obstacle = click, None, "no frame has shown it"
        self._deadline = time.monotonic() + self._node.params.request_timeout
        with self._node.health.guard():
            self._locate()
            self._on_change()

    def _locate(self) -> None:
        """Turn the click into a pixel, if all that this needs has come."""
        if self._click is None or self._view is None:
            return
        camera, (height, width), frame_id = self._view
        if isinstance(self._click, Point):
            u, v = self._click.x, self._click.y
        elif (point := self._in_frame(frame_id)) is None:
            return
        else:
            u, v = project(camera, point)[0] if point[2] > 0 else (-1, -1)
        if 0 <= u <= width - 1 and 0 <= v <= height - 1:
            self._close()
            self.at = float(u), float(v)
        else:
            self._close("it is outside the image")

    def _in_frame(self, frame_id: str) -> Array | None:
        point, source = _array(self._click.point), self._click.header.frame_id
        if source in ("", frame_id):
            return point
        if not find_spec("tf2_ros"):
            self._close(f"it is in the frame {source!r}, and tf2_ros is missing: click in the frame {frame_id!r}")
            return None
        import tf2_ros

        # Only while a click waits: a robot's /tf would cost a Python node much of a core.
        self._listener = self._listener or tf2_ros.TransformListener(tf2_ros.Buffer(), self._node)
        try:
            transform = self._listener.buffer.lookup_transform(frame_id, source, Time()).transform
        except tf2_ros.TransformException as error:
            self._obstacle = str(error)
            return None
        rotation = np.append(_array(transform.rotation), transform.rotation.w)
        return rotated(point, rotation) + _array(transform.translation)

    def _expire(self) -> None:
        if self.pending and time.monotonic() > self._deadline:
            self._close(self._obstacle)

    def _close(self, refusal: str = "") -> None:
        if refusal:
            self._node.get_logger().warning(f"the click is ignored: {refusal}")
        if self._listener:
            self._listener.unregister()
        self._click = self.at = self._listener = None


def _array(vector: Any) -> Array:
    return np.array([vector.x, vector.y, vector.z])
