"""What all nodes share: parameters, outputs, health and a steady tick."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile

from gestalt_perception.io.messages.fields import Message
from gestalt_perception.params import Group
from gestalt_perception.params.nodes import is_foreign
from gestalt_perception.ros import parameters
from gestalt_perception.ros.convert import Refiller, message_class
from gestalt_perception.ros.health import Health
from gestalt_perception.ros.pace import Pace
from gestalt_perception.types import InputError

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

G = TypeVar("G", bound=Group)

NAMESPACE = "gestalt"
TICK = 0.25  # seconds
_OUTPUT_DEPTH = 3


class Output:
    """A reliable, volatile publisher that keeps only the last few messages, so that no subscriber can stall it."""

    def __init__(self, node: Node, topic: str, kind: str, qos: QoSProfile | int = _OUTPUT_DEPTH) -> None:
        # Each default event handler would be one more thing that the executor polls for every message.
        events = PublisherEventCallbacks(use_default_callbacks=False)
        self._publisher = node.create_publisher(message_class(kind), topic, qos, event_callbacks=events)
        self._refill = Refiller(message_class(kind))

    @property
    def wanted(self) -> bool:
        """Whether anyone subscribes."""
        return bool(self._publisher.get_subscription_count())

    def publish(self, message: Message | Any) -> None:
        """Publish an rclpy message, or a dict of its fields."""
        self._publisher.publish(self._refill(message) if isinstance(message, dict) else message)


class BaseNode(Node, Generic[G]):
    """A node whose ROS parameters are the fields of one group. `options` are those of `rclpy.node.Node`."""

    def __init__(self, name: str, defaults: G, **options: Any) -> None:
        super().__init__(name, **{"namespace": NAMESPACE, **options})
        given = parameters.own_values(self._parameter_overrides)
        self.params = defaults.override({key: given[key] for key in given if not is_foreign(key, defaults)})
        self.declared = frozenset(key for key, _, _ in defaults.items() if self.owns(key))
        parameters.declare(self, self.params, self.declared)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self.health = Health(self, self.explain_silence)
        self.pace = Pace()
        self.on_tick: list[Callable[[], None]] = [self.health.tick]
        # On the steady clock, so that it also fires under simulated time without a /clock.
        self.create_timer(TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def owns(self, parameter: str) -> bool:
        """Whether this node declares the parameter."""
        return True

    def configure(self, params: G) -> None:
        """Take on changed parameters. An override raises InputError, before it calls this, to refuse them."""
        self.params = params

    def explain_silence(self) -> str:
        """Why no frames come; empty if none are expected."""
        return ""

    def subscribe(self, kind: Any, topic: str, callback: Callable, qos: QoSProfile | int, group: Any = None) -> Any:
        """`create_subscription`, without the default event handlers."""
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self.create_subscription(kind, topic, callback, qos, callback_group=group, event_callbacks=events)

    def _tick(self) -> None:
        for callback in self.on_tick:
            with self.health.guard():
                callback()

    def _on_set_parameters(self, changes: list[Any]) -> SetParametersResult:
        values = parameters.own_values({change.name: change for change in changes})
        try:
            self.configure(self.params.override({key: values[key] for key in values.keys() & self.declared}))
        except (InputError, OSError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
