"""What makes three processes one pipeline: the parameters and orders that they share."""

import json
from collections.abc import Mapping
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from gestalt_perception.params.nodes import NodeParams, owner
from gestalt_perception.ros.node import Output
from gestalt_perception.ros.stage import StageNode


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
