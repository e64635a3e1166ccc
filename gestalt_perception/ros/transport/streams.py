"""A camera's topics, as pairs of colour and depth messages."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.time import Time

from gestalt_perception.io.encodings import same_frame_id, stamp_ns
from gestalt_perception.io.messages.pairing import COLOR, DEPTH, Pairer
from gestalt_perception.io.messages.points import is_cloud
from gestalt_perception.io.messages.stages import INFO, TABLE
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.ros.drivers import DEFAULT, DEPTH_INFO, info_beside
from gestalt_perception.ros.health import SILENCE
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.transport.camera_topic import IMAGES, CameraTopic


class Streams:
    """Calls `wake` when there may be pairs to `take`. A pair has no colour if its depth is a cloud, or comes alone."""

    def __init__(self, node: BaseNode[NodeParams], wake: Callable[[], None]) -> None:
        self._node, self._pairer = node, Pairer()
        self.color = CameraTopic(node, DEFAULT.color, wake)
        self.depth = CameraTopic(node, DEFAULT.depth, wake, (*IMAGES, TABLE))
        is_named = node.resolve_topic_name(DEPTH_INFO) != DEPTH_INFO
        names = DEFAULT.info, DEPTH_INFO if is_named else info_beside(self.depth.name)
        self._info_topics = [CameraTopic(node, name, wake, (INFO,), once=True) for name in names]
        self._infos: list[Any] = [None, None]  # by stream
        self._heard: dict[int, tuple[float, int]] = {}  # since the last pair: each stream's last arrival and stamp
        self._enabled, self._is_colorless = True, False
        self._color_offered = time.monotonic()  # when colour last had a publisher, or depth had none
        node.on_tick.append(self._follow_publishers)
        node.health.concerns.append(self._concern)

    def enable(self, enabled: bool) -> None:
        """Listen to the images, or idle."""
        self._enabled, self._pairer = enabled, Pairer()
        self.depth.enable(enabled)
        self._follow_publishers()

    def take(self) -> list[tuple[Any, Any]]:
        """The new pairs, oldest first."""
        depths = self._arrivals(DEPTH, self.depth)
        colors = self._arrivals(COLOR, self.color)
        if self._is_colorless or (depths and is_cloud(depths[-1])):
            pairs = [(None, depth) for depth in depths]
        else:
            self._pairer.max_skew = self._node.params.max_skew
            arrivals = [(COLOR, color) for color in colors] + [(DEPTH, depth) for depth in depths]
            pairs = [pair for stream, new in arrivals for pair in self._pairer.add(stream, stamp_ns(new), new)]
        if depths or colors:  # while colour comes just ahead of its depth, it need not wake the node
            paired = pairs[-1][0] if pairs else None
            self.color.gate.open = not (paired and colors and paired is colors[-1])
        for stream, topic in enumerate(self._info_topics):
            if pairs or self._infos[stream] is None or not (depths or colors):
                self._infos[stream] = [self._infos[stream], *topic.take()][-1]
                topic.gate.open = self._infos[stream] is None
        if pairs and self.has_info(*pairs[-1]):
            self._heard.clear()
        return pairs

    def infos(self, color: Any, depth: Any) -> tuple[Any, Any]:
        """The camera info of a pair's frame and that of its depth, each None until it has come."""
        of_color, of_depth = self._infos
        if color is not None:
            return of_color, of_depth
        is_shared = of_depth is None and of_color is not None and same_frame_id(of_color, depth)
        return of_color if is_shared else of_depth, of_depth

    def has_info(self, color: Any, depth: Any) -> bool:
        """Whether the pair's intrinsics are known, or not needed."""
        return is_cloud(depth) or self.infos(color, depth)[0] is not None

    def explain_silence(self) -> str:
        """Why no pairs come, or none with intrinsics."""
        recent = time.monotonic() - SILENCE
        stamps = {stream: stamp for stream, (heard, stamp) in self._heard.items() if heard > recent}
        topics = {DEPTH: self.depth} if self._wants_no_color() else {COLOR: self.color, DEPTH: self.depth}
        silent = [topic for stream, topic in topics.items() if stream not in stamps]
        leading = min(topics)
        if not self._sends_clouds() and (self._infos[leading] is None or not (silent or COLOR in topics)):
            silent.append(self._info_topics[leading])
        if not self._enabled:
            silent = [topic for topic in silent if not topic.publishers]
        if silent or not self._enabled or COLOR not in topics:
            return "; ".join(topic.explain_silence() for topic in silent)
        return (
            f"the stamps of {self.color.name} and {self.depth.name} never match (the last are "
            f"{abs(stamps[COLOR] - stamps[DEPTH]) / 1e9:.3f} s apart): synchronise them in the driver or, for a still "
            "scene, raise max_skew"
        )

    def _sends_clouds(self) -> bool:
        return any(info.topic_type == TABLE for info in self.depth.publishers)

    def _wants_no_color(self) -> bool:
        return self._node.params.depth_only or self._sends_clouds()

    def _follow_publishers(self) -> None:
        has_mask = bool(self._node.params.workspace.exclusion_mask)  # which was drawn on the colour's view
        if self.color.publishers or not self.depth.publishers or has_mask:
            self._color_offered = time.monotonic()
        self._is_colorless = self._wants_no_color() or time.monotonic() - self._color_offered > SILENCE
        self.color.enable(self._enabled and not self._wants_no_color())

    def _concern(self) -> str:
        if self._is_colorless and not self._wants_no_color():
            return f"{self.color.explain_silence()}, so depth is used alone; set depth_only if that is meant"
        return ""

    def _arrivals(self, stream: int, topic: CameraTopic) -> list[Any]:
        messages = topic.take()
        if messages and not stamp_ns(messages[-1]):  # later nodes join on the stamp, so each frame needs its own
            messages = messages[-1:]
            messages[0].header.stamp = Time(nanoseconds=self._node.now_ns()).to_msg()
        if messages:
            self._heard[stream] = time.monotonic(), stamp_ns(messages[-1])
        return messages
