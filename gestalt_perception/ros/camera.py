"""A live camera's three topics, as frames."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.time import Time

from gestalt_perception.io.cameras import is_rectified
from gestalt_perception.io.encodings import decode_frame, stamp_ns
from gestalt_perception.io.messages.pairing import COLOR, DEPTH, Pairer
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.ros.drivers import DEFAULT
from gestalt_perception.ros.feed import Feed
from gestalt_perception.ros.health import SILENCE
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.types import Frame


class Capture(NamedTuple):
    """A frame, and the colour and depth messages that it came in."""

    frame: Frame
    color: Any
    depth: Any


class LiveCamera:
    """Pairs colour and depth, and calls `on_capture` with each pair. When it falls behind, the newest pair wins."""

    def __init__(self, node: BaseNode[NodeParams], on_capture: Callable[[Capture], None]) -> None:
        self._node, self._on_capture = node, on_capture
        self._pairer = Pairer()
        self._pairs: list[tuple[Any, Any]] = []
        self._info: Any = None
        self._heard: dict[int, tuple[float, int]] = {}  # since the last frame: each stream's last arrival and stamp
        self._enabled = True
        self._info_feed = Feed(node, DEFAULT.info, self._wake, ("sensor_msgs/msg/CameraInfo",), once=True)
        self._feeds = {
            COLOR: Feed(node, DEFAULT.color, self._wake),
            DEPTH: Feed(node, DEFAULT.depth, self._wake),
        }
        self._rectified = is_rectified(self._feeds[COLOR].name)

    def enable(self, enabled: bool) -> None:
        """Listen to the images, or idle."""
        if enabled != self._enabled:
            self._enabled, self._pairer, self._pairs = enabled, Pairer(), []
            for feed in self._feeds.values():
                feed.enable(enabled)

    def explain_silence(self) -> str:
        """Why no frames come."""
        recent = time.monotonic() - SILENCE
        stamps = {stream: stamp for stream, (heard, stamp) in self._heard.items() if heard > recent}
        silent = [feed for stream, feed in self._feeds.items() if stream not in stamps]
        silent += [self._info_feed] if self._info is None else []
        if not self._enabled:
            silent = [feed for feed in silent if not feed.publishers()]
        if silent or not self._enabled:
            return "; ".join(feed.explain_silence() for feed in silent)
        return (
            f"the stamps of {self._feeds[COLOR].name} and {self._feeds[DEPTH].name} never match (the last are "
            f"{abs(stamps[COLOR] - stamps[DEPTH]) / 1e9:.3f} s apart): synchronise them in the driver or, for a still "
            "scene, raise max_skew"
        )

    def _wake(self) -> None:
        self._info = [self._info, *self._info_feed.take()][-1]
        self._info_feed.gate.open = self._info is None
        self._pairer.max_skew = self._node.params.max_skew
        for stream, stamp, message in self._arrivals():
            self._pairs += self._pairer.add(stream, stamp, message)
        pairs = self._pairs[-1:] if self._info is None else self._node.pace.choose(self._pairs)
        self._node.health.dropped += len(self._pairs) - len(pairs)
        self._pairs = list(pairs)
        while self._pairs and self._info is not None:
            color, depth = self._pairs.pop(0)
            self._heard.clear()
            with self._node.pace.working():
                with self._node.health.stage("decode"):
                    frame = decode_frame(color, depth, self._info, rectified=self._rectified)
                self._on_capture(Capture(frame, color, depth))

    def _arrivals(self) -> list[tuple[int, int, Any]]:
        """The stream, stamp and message of each new image."""
        now = self._node.get_clock().now().nanoseconds or time.time_ns()
        arrivals = []
        for stream, feed in self._feeds.items():
            messages = feed.take()
            if messages and not stamp_ns(messages[-1]):  # later nodes join on the stamp, so each frame needs its own
                messages = messages[-1:]
                messages[0].header.stamp = Time(nanoseconds=now).to_msg()
            for message in messages:
                arrivals.append((stream, stamp_ns(message), message))
                self._heard[stream] = time.monotonic(), stamp_ns(message)
        return arrivals
