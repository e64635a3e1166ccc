"""Fixations from outside: a pixel, or a point clicked in RViz."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import Point

from gestalt_perception.geometry.projection import project
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.stages import Pixel
from gestalt_perception.ros.transport.endpoints import subscribe
from gestalt_perception.ros.transport.tf import Tf
from gestalt_perception.types import Array, Frame, InputError, Result

_SAME_SPOT = 0.02  # share of the image's side by which attention may move a fixation; further off, it is an older click


class Pointer:
    """Holds a click until a result has fixated it. `on_change` is called when one comes."""

    def __init__(self, node: BaseNode[NodeParams], on_change: Callable[[], None]) -> None:
        self.at: Pixel | None = None
        self._node, self._on_change = node, on_change
        self._click: Any = None  # until it has become `at`
        self._deadline = 0.0
        self._obstacle = ""
        self._view: tuple[Frame, str] | None = None  # the last frame, and the id of its optical frame
        self._tf = Tf(node)
        subscribe(node, "geometry_msgs/msg/Point", "pixel", self._on_click, 1)
        subscribe(node, "geometry_msgs/msg/PointStamped", "/clicked_point", self._on_click, 1)
        node.on_tick.append(self._expire)

    @property
    def pending(self) -> bool:
        """Whether a click waits for its result."""
        return self._click is not None or self.at is not None

    def see(self, result: Result, frame_id: str) -> bool:
        """Take note of a result, and return whether it answers the click."""
        self._view = result.cloud.frame, frame_id
        self._locate()
        if self.at is None:
            return False
        fixated = result.fixations.pixels[result.fixations.requested]
        if not (np.abs(fixated - self.at).max(axis=1) < _SAME_SPOT * max(result.cloud.frame.depth.shape)).any():
            return False
        self.at = None
        return True

    def _on_click(self, click: Any) -> None:
        self._click, self.at, self._obstacle = click, None, "no frame has shown it"
        self._deadline = time.monotonic() + self._node.params.request_timeout
        with self._node.health.guard():
            if isinstance(click, Point) or (self._view and click.header.frame_id in ("", self._view[1])):
                self._locate()  # one in another frame waits for a new image, as the camera may have moved
            self._on_change()

    def _locate(self) -> None:
        """Turn the click into a pixel, if all that this needs has come."""
        if self._click is None or self._view is None:
            return
        frame, frame_id = self._view
        height, width = frame.depth.shape
        if isinstance(self._click, Point):
            u, v = self._click.x, self._click.y
        elif (point := self._in_optical_frame(frame, frame_id)) is None:
            return
        else:
            u, v = project(frame.camera, point)[0] if point[2] > 0 else (-1, -1)
        if 0 <= u <= width - 1 and 0 <= v <= height - 1:
            self._close()
            self.at = float(u), float(v)
        else:
            self._close("it is outside the image")

    def _in_optical_frame(self, frame: Frame, frame_id: str) -> Array | None:
        point, source = self._click.point, self._click.header.frame_id
        if source in ("", frame_id):
            pose = np.eye(4)
        elif source == self._node.params.base_frame and frame.pose is not None:
            pose = np.linalg.inv(frame.pose)
        elif not self._tf.is_installed:
            self._close(f"it is in the frame {source!r}, and tf2_ros is missing: click in the frame {frame_id!r}")
            return None
        else:
            try:
                self._tf.update()
                pose = self._tf.look_up(frame_id, source, 0)
            except InputError as error:
                self._obstacle = str(error)
                return None
        return pose[:3] @ (point.x, point.y, point.z, 1)

    def _expire(self) -> None:
        if self.pending and time.monotonic() > self._deadline:
            self._close(self._obstacle)

    def _close(self, refusal: str = "") -> None:
        if refusal:
            self._node.get_logger().warning(f"the click is ignored: {refusal}")
        self._tf.stop()
        self._click = self.at = None
