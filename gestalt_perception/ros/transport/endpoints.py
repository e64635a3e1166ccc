"""Publishers and subscriptions that cost little. What reaches below rclpy's public interface is here alone."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile

from gestalt_perception.io.messages.fields import Message
from gestalt_perception.ros.transport.convert import Refiller, message_class

try:
    from rclpy import event_handler as events
except ImportError:  # Humble
    from rclpy import qos_event as events  # type: ignore[no-redef]

_OUTPUT_DEPTH = 3


class Output:
    """A reliable, volatile publisher that keeps only the last few messages, so that no subscriber can stall it."""

    def __init__(self, node: Node, topic: str, kind: str, qos: QoSProfile | int = _OUTPUT_DEPTH) -> None:
        # Each default event handler would be one more thing that the executor polls for every message.
        handlers = events.PublisherEventCallbacks(use_default_callbacks=False)
        self._publisher = node.create_publisher(message_class(kind), topic, qos, event_callbacks=handlers)
        self._refill = Refiller(message_class(kind))

    @property
    def wanted(self) -> bool:
        """Whether anyone subscribes."""
        return bool(self._publisher.get_subscription_count())

    def publish(self, message: Message | Any) -> None:
        """Publish an rclpy message, or a dict of its fields."""
        self._publisher.publish(self._refill(message) if isinstance(message, dict) else message)


class Gate(ReentrantCallbackGroup):
    """Subscriptions that wake the node only while `open`; otherwise their messages wait to be taken.

    A wake-up costs rclpy's executor about twenty times as much as taking a small message.
    """

    def __init__(self, open: bool = True) -> None:
        super().__init__()
        self.open = open

    def can_execute(self, entity: Any) -> bool:
        return self.open


def subscribe(
    node: Node,
    kind: str,
    topic: str,
    callback: Callable[[Any], None],
    qos: QoSProfile | int,
    gate: Gate | None = None,
    on_lost: Callable[[int], None] | None = None,
) -> Any:
    """A subscription without the default event handlers. `on_lost` gets the number of messages lost on the way."""

    def create(**handlers: Any) -> Any:
        chosen = events.SubscriptionEventCallbacks(use_default_callbacks=False, **handlers)
        kind_class = message_class(kind)
        return node.create_subscription(kind_class, topic, callback, qos, callback_group=gate, event_callbacks=chosen)

    if on_lost:
        with suppress(events.UnsupportedEventTypeError):
            return create(message_lost=lambda event: on_lost(event.total_count_change))
    return create()


def take(subscription: Any) -> Any:
    """The oldest message that waits in a subscription, or None. rclpy has no public call for this."""
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, False)
    return taken and taken[0]


def take_all(subscription: Any) -> Iterator[Any]:
    """The messages that wait in a subscription, oldest first."""
    for _ in range(subscription.qos_profile.depth):
        if (message := take(subscription)) is None:
            return
        yield message
