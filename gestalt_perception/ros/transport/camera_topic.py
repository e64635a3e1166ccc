"""A subscription that suits whoever publishes, and that is read in one go."""

import difflib
from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from gestalt_perception.io.messages.stages import IMAGE, LINKS
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.transport.endpoints import Gate, subscribe, take_all
from gestalt_perception.ros.transport.profile import own_profile, shipped_profile

IMAGES = (IMAGE, "sensor_msgs/msg/CompressedImage")
SHARED_MEMORY = (
    "its publisher is best-effort, and DDS drops large messages: make it reliable, or start it with "
    f"{own_profile()[0]}={shipped_profile()}"
)
_DEPTH = 5
_RESULTS = ("labels", "overlay", "objects", "grasps", "target/points", "curves")
_OURS = tuple(f"/{name}" for name in (*(topic for link in LINKS for topic in link.topics), *_RESULTS))
_NOTABLE_LOSS, _LOSS_MEMORY = 0.05, 0.95  # a share of the messages, and how much of the counts is left after a tick


class CameraTopic:
    """A topic of a camera. It follows the publishers' message type and reliability as they come and go.

    `wake` is called when there is something to `take`. With `once`, a message that is sent only once is not missed.
    """

    def __init__(
        self, node: BaseNode, topic: str, wake: Callable[[], None], kinds: tuple[str, ...] = IMAGES, once: bool = False
    ) -> None:
        self.name = node.resolve_topic_name(topic)
        self.gate = Gate()
        self.publishers: list[Any] = []  # those that sent a usable type at the last tick
        self._node, self._topic, self._wake, self._kinds, self._once = node, topic, wake, kinds, once
        self._subscriptions: dict[tuple, Any] = {}
        self._messages: list[Any] = []
        self._enabled = True
        self._is_flowing = False  # since the last tick
        self._taken = self._lost = 0.0  # of late
        self._match()
        node.on_tick.append(self._tick)
        node.health.concerns.append(self._concern)

    def take(self) -> list[Any]:
        """The messages that came since the last call, oldest first."""
        messages, self._messages = self._messages, []
        messages += [message for each in self._subscriptions.values() for message in take_all(each)]
        self._taken += len(messages)
        self._is_flowing |= bool(messages)
        return messages

    def enable(self, enabled: bool) -> None:
        """Subscribe, or unsubscribe so that the camera costs nothing."""
        if enabled != self._enabled:
            self._enabled, self._messages = enabled, []
            self._match()

    def explain_silence(self) -> str:
        """Why nothing comes on this topic."""
        others = self._node.get_publishers_info_by_topic(self.name)
        if others and all(info.topic_type not in self._kinds for info in others):
            return f"{self.name} carries {others[0].topic_type}, not {' or '.join(self._kinds)}"
        if others:
            cause = f"; if it is sending, {SHARED_MEMORY}" if not (self._once or self._is_reliable()) else ""
            return f"{self.name} has a publisher, but no message arrives{cause}"
        names = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if set(kinds) & set(self._kinds) and self._node.count_publishers(name) and not name.endswith(_OURS)
        ]
        similar = ", ".join(difflib.get_close_matches(self.name, names, n=4, cutoff=0))
        return f"nothing publishes {self.name} (" + (f"similar topics: {similar})" if similar else "no similar topics)")

    def _concern(self) -> str:
        share = self._lost / max(self._lost + self._taken, 1)
        if self._lost < 1 or share < _NOTABLE_LOSS:
            return ""
        return f"{share:.0%} of the messages on {self.name} are lost; {SHARED_MEMORY}"

    def _is_reliable(self) -> bool:
        return all(info.qos_profile.reliability == ReliabilityPolicy.RELIABLE for info in self.publishers)

    def _wanted(self) -> set[tuple]:
        """The type, reliability and durability of each subscription to hold."""
        reliable, best_effort = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT
        volatile, latched = DurabilityPolicy.VOLATILE, DurabilityPolicy.TRANSIENT_LOCAL
        if not self._enabled:
            return set()
        if not self.publishers:
            if self._once:
                return {(self._kinds[0], reliable, volatile), (self._kinds[0], best_effort, volatile)}
            compressed = self.name.endswith(("/compressed", "/compressedDepth"))
            return set(self._subscriptions) or {(IMAGES[compressed], reliable, volatile)}
        # Best effort matches any publisher, but loses most large images, so it is only for those that need it.
        reliability = reliable if self._is_reliable() else best_effort
        is_latched = self._once and all(info.qos_profile.durability == latched for info in self.publishers)
        return {(self.publishers[0].topic_type, reliability, latched if is_latched else volatile)}

    def _tick(self) -> None:
        self._taken, self._lost = self._taken * _LOSS_MEMORY, self._lost * _LOSS_MEMORY
        # Asking for the publishers' details costs as much as a stage, and a restarted one shows as a silence.
        if (self._enabled and not self._is_flowing) or self._node.count_publishers(self.name) != len(self.publishers):
            self._match()
        self._is_flowing = False

    def _match(self) -> None:
        everyone = self._node.get_publishers_info_by_topic(self.name)
        self.publishers = [info for info in everyone if info.topic_type in self._kinds]
        wanted = self._wanted()
        for key in self._subscriptions.keys() - wanted:
            subscription = self._subscriptions.pop(key)
            self._messages += take_all(subscription) if self._once else []
            self._node.destroy_subscription(subscription)
        for key in wanted - self._subscriptions.keys():
            kind, reliability, durability = key
            qos = QoSProfile(depth=_DEPTH, reliability=reliability, durability=durability)
            on_lost = None if self._once or reliability == ReliabilityPolicy.RELIABLE else self._on_lost
            self._subscriptions[key] = subscribe(
                self._node, kind, self._topic, self._on_message, qos, self.gate, on_lost
            )

    def _on_lost(self, count: int) -> None:
        self._lost += count
        self._node.health.lost += count

    def _on_message(self, message: Any) -> None:
        self._messages.append(message)
        with self._node.health.guard():
            self._wake()
