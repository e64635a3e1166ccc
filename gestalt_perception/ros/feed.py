"""Subscriptions that suit whoever publishes, and that are read in one go."""

import difflib
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from gestalt_perception.ros.convert import message_class
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.topics import FRAME

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_DEPTH = 5
_OUR_IMAGES = (*FRAME, "/saliency", "/superpixels", "/labels", "/overlay")


class Gate(ReentrantCallbackGroup):
    """Subscriptions that wake the node only while `open`; otherwise their messages wait to be taken.

    A wake-up costs rclpy's executor about twenty times as much as taking a small message.
    """

    open = True

    def can_execute(self, entity: Any) -> bool:
        return self.open


def take_all(subscription: Any) -> list[Any]:
    """The messages that wait in a subscription, oldest first."""
    messages = []
    with subscription.handle:
        for _ in range(subscription.qos_profile.depth):
            if (taken := subscription.handle.take_message(subscription.msg_type, False)) is None:
                break
            messages.append(taken[0])
    return messages


class Feed:
    """A topic of a camera. It follows the publishers' message type and reliability as they come and go.

    `wake` is called when there is something to `take`. With `once`, a message that is sent only once is not missed.
    """

    def __init__(
        self, node: BaseNode, topic: str, wake: Callable[[], None], kinds: tuple[str, ...] = IMAGES, once: bool = False
    ) -> None:
        self.name = node.resolve_topic_name(topic)
        self.gate = Gate()
        self._node, self._topic, self._wake, self._kinds, self._once = node, topic, wake, kinds, once
        self._subscriptions: dict[tuple, Any] = {}
        self._messages: list[Any] = []
        self._enabled = True
        self._match()
        node.on_tick.append(self._match)

    def take(self) -> list[Any]:
        """The messages that came since the last call, oldest first."""
        messages, self._messages = self._messages, []
        return messages + [message for each in self._subscriptions.values() for message in take_all(each)]

    def enable(self, enabled: bool) -> None:
        """Subscribe, or unsubscribe so that the camera costs nothing."""
        if enabled != self._enabled:
            self._enabled = enabled
            self._match()

    def explain_silence(self) -> str:
        """Why nothing comes on this topic."""
        if self.publishers():
            return f"{self.name} has a publisher, but no message arrives"
        if others := self._node.get_publishers_info_by_topic(self.name):
            return f"{self.name} carries {others[0].topic_type}, not {' or '.join(self._kinds)}"
        names = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if set(kinds) & set(self._kinds) and self._node.count_publishers(name) and not name.endswith(_OUR_IMAGES)
        ]
        similar = ", ".join(difflib.get_close_matches(self.name, names, n=4, cutoff=0))
        return f"nothing publishes {self.name} (" + (f"similar topics: {similar})" if similar else "no similar topics)")

    def publishers(self) -> list[Any]:
        """Those that send a usable type."""
        return [info for info in self._node.get_publishers_info_by_topic(self.name) if info.topic_type in self._kinds]

    def _wanted(self) -> set[tuple]:
        """The type, reliability and durability of each subscription to hold."""
        reliable, best_effort = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT
        volatile, latched = DurabilityPolicy.VOLATILE, DurabilityPolicy.TRANSIENT_LOCAL
        if not self._enabled:
            return set()
        if not (publishers := self.publishers()):
            if self._once:
                return {(self._kinds[0], reliable, volatile), (self._kinds[0], best_effort, volatile)}
            compressed = self.name.endswith(("/compressed", "/compressedDepth"))
            return set(self._subscriptions) or {(self._kinds[-1 if compressed else 0], reliable, volatile)}
        # Best effort matches any publisher, but loses most large images, so it is only for those that need it.
        offers = [info.qos_profile for info in publishers]
        reliability = reliable if all(offer.reliability == reliable for offer in offers) else best_effort
        durability = latched if self._once and all(offer.durability == latched for offer in offers) else volatile
        return {(publishers[0].topic_type, reliability, durability)}

    def _match(self) -> None:
        wanted = self._wanted()
        for key in self._subscriptions.keys() - wanted:
            subscription = self._subscriptions.pop(key)
            self._messages += take_all(subscription) if self._once else []
            self._node.destroy_subscription(subscription)
        for key in wanted - self._subscriptions.keys():
            qos = QoSProfile(depth=_DEPTH, reliability=key[1], durability=key[2])
            kind = message_class(key[0])
            self._subscriptions[key] = self._node.subscribe(kind, self._topic, self._on_message, qos, self.gate)

    def _on_message(self, message: Any) -> None:
        self._messages.append(message)
        with self._node.health.guard():
            self._wake()
