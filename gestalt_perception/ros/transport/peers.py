"""What makes three processes one pipeline: the parameters and orders that they share."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile

from gestalt_perception.params.nodes import NodeParams, owner
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.transport.endpoints import Output, subscribe

_TEXT = "std_msgs/msg/String"
_OTHERS = 2


class Peers:
    """The other two nodes. Each keeps a JSON object on the latched topic `state`; `on_change` is called for each.

    A parameter is declared by one node, whose value holds for all. If it was `given` only to another node at the
    start, as under that node's section of a file, its owner takes it over.
    """

    def __init__(self, node: BaseNode[NodeParams], role: str, on_change: Callable[[], None]) -> None:
        self.heard: dict[str, Any] = {"awake": not node.params.on_request, "at": None, "camera_problem": ""}
        self._node, self._role, self._on_change = node, role, on_change
        self._given = json.loads(json.dumps(node.given))  # with lists, as the others' come
        self._agreed: set[str] = set()
        self._met: set[str] = set()
        self._all_met = False
        self._shared: dict[str, Any] = {}
        latched = DurabilityPolicy.TRANSIENT_LOCAL
        self._state = Output(node, "state", _TEXT, QoSProfile(depth=1, durability=latched))
        subscribe(node, _TEXT, "state", self._on_state, QoSProfile(depth=10, durability=latched))
        self._share_parameters(node.params)
        node.on_params.append(self._share_parameters)

    def have_met(self, roles: Iterable[str]) -> bool:
        """Whether these, and all that are seen to run, have been heard. Until then the parameters may be wrong."""
        if not self._all_met:
            running = self._node.count_publishers(self._node.resolve_topic_name("state")) - 1
            self._all_met = len(self._met) >= max(min(running, _OTHERS), 1)
        return self._all_met and self._met.issuperset(roles)

    def share(self, **values: Any) -> None:
        """Tell the other nodes these values, if they are new."""
        if (shared := self._shared | values) != self._shared:
            self._shared = shared
            self._state.publish({"data": json.dumps({"node": self._role, **shared})})

    def _share_parameters(self, params: NodeParams) -> None:
        own = {name: value for name, value, _ in params.items() if name in self._node.declared}
        self.share(parameters=own, given=dict(self._given))

    def _on_state(self, message: Any) -> None:
        with self._node.health.guard():
            state = json.loads(message.data)
            if (role := state.pop("node")) == self._role:
                return
            given, values = state.pop("given"), state.pop("parameters")
            self._refuse_conflicts(role, given)
            self._take_over(given)
            values = {name: value for name, value in values.items() if name in given or name not in self._given}
            if (params := self._node.params.override(values)) != self._node.params:
                self._node.configure(params)
            if state.get("awake") and not self.heard["awake"]:
                self._node.health.expect_frames()
            self.heard |= state
            self._met.add(role)
            self._on_change()

    def _refuse_conflicts(self, role: str, given: dict[str, Any]) -> None:
        for name in (given.keys() & self._given.keys()) - self._agreed:
            if owner(name) == role and given[name] != self._given[name]:
                raise SystemExit(
                    f"gestalt: {name} is {self._given[name]} for {self._role}, but {given[name]} for {role}, "
                    "whose value holds for all three nodes: set it once, under /**"
                )
        self._agreed |= {name for name in given if owner(name) == role}

    def _take_over(self, given: dict[str, Any]) -> None:
        if names := (given.keys() & self._node.declared) - self._given.keys():
            outcome = self._node.set_parameters_atomically([Parameter(name, value=given[name]) for name in names])
            if not outcome.successful:
                raise SystemExit(f"gestalt: another node's {', '.join(sorted(names))} cannot hold: {outcome.reason}")
            self._given |= {name: given[name] for name in names}
            self._share_parameters(self._node.params)
