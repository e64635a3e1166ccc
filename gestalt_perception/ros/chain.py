"""What makes three processes one pipeline: shared state, and the frame that attention chose."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from gestalt_perception.io.encodings import decode_frame, stamp_ns
from gestalt_perception.params.nodes import NodeParams, owner
from gestalt_perception.ros import topics
from gestalt_perception.ros.join import Join
from gestalt_perception.ros.node import Output
from gestalt_perception.ros.stage import StageNode
from gestalt_perception.types import Cloud

_CLOUDS_KEPT = 2


class ChainNode(StageNode):
    """One of the three nodes. Each parameter is declared by one of them, and reaches the others on `state`.

    On that latched topic each node keeps a JSON object: its `parameters`, and whatever else it shares.
    """

    def __init__(self, role: str, outputs: Mapping[str, str], **options: Any) -> None:
        self._role = role
        super().__init__(role, outputs, **options)
        self.heard: dict[str, Any] = {"awake": not self.params.on_request, "at": None, "camera_problem": ""}
        self._shared: dict[str, Any] = {}
        latched = DurabilityPolicy.TRANSIENT_LOCAL
        self._state = Output(self, "state", "std_msgs/msg/String", QoSProfile(depth=1, durability=latched))
        self.subscribe(String, "state", self._on_state, QoSProfile(depth=10, durability=latched))
        self.configure(self.params)

    def owns(self, parameter: str) -> bool:
        return owner(parameter) == self._role

    def configure(self, params: NodeParams) -> None:
        super().configure(params)
        self.share(parameters={name: value for name, value, _ in params.items() if self.owns(name)})

    def share(self, **values: Any) -> None:
        """Tell the other nodes these values, if they are new."""
        if (shared := self._shared | values) != self._shared:
            self._shared = shared
            self._state.publish({"data": json.dumps({"node": self._role, **shared})})

    def on_heard(self) -> None:
        """Called when `heard` may have changed."""

    def _on_state(self, message: Any) -> None:
        with self.health.guard():
            state = json.loads(message.data)
            if state.pop("node") == self._role:
                return
            if (params := self.params.override(state.pop("parameters"))) != self.params:
                self.configure(params)
            if state.get("awake") and not self.heard["awake"]:
                self.health.expect_frames()
            self.heard |= state
            self.on_heard()


class LaterNode(ChainNode):
    """A node that works on attention's frame, once the `inputs` of that frame have come."""

    def __init__(
        self, role: str, inputs: Sequence[Mapping[str, str]], outputs: Mapping[str, str], **options: Any
    ) -> None:
        self._clouds: list[tuple[Any, Cloud]] = []
        super().__init__(role, outputs, **options)
        self._join = Join(self, [topics.FRAME, *inputs], self._wake)

    def process(self, cloud: Cloud, messages: Mapping[str, Any]) -> None:
        """Do this node's work on one frame."""
        raise NotImplementedError

    def configure(self, params: NodeParams) -> None:
        super().configure(params)
        self._clouds.clear()

    def explain_silence(self) -> str:
        return self._join.explain_silence() or ("no frames come from earlier nodes" if self.heard["awake"] else "")

    def _wake(self) -> None:
        if messages := self._join.newest():
            color = messages["frame/color"]
            self.health.dropped += self._join.release(stamp_ns(color))
            self.process(self._cloud(messages), messages)
            self.health.answered(color.header)
        elif messages := self._join.newest(list(topics.FRAME)):
            self._cloud(messages)  # while the earlier nodes are still at work on it

    def _cloud(self, messages: Mapping[str, Any]) -> Cloud:
        info, color, depth = (messages[topic] for topic in topics.FRAME)
        for source, cloud in self._clouds:
            if source is color:
                return cloud
        with self.health.stage("prepare"):
            cloud = self.pipeline.prepare(decode_frame(color, depth, info))
        self._clouds = [*self._clouds, (color, cloud)][-_CLOUDS_KEPT:]
        return cloud
