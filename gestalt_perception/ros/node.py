"""What all nodes share: parameters, health and a steady tick."""

import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from gestalt_perception.params import Group
from gestalt_perception.params.nodes import is_foreign
from gestalt_perception.ros import parameters
from gestalt_perception.ros.health import Health
from gestalt_perception.ros.transport.backlog import Backlog
from gestalt_perception.ros.transport.executor import Executor
from gestalt_perception.types import InputError

G = TypeVar("G", bound=Group)

NAMESPACE = "gestalt"
TICK = 0.25  # seconds


class BaseNode(Node, Generic[G]):
    """A node whose ROS parameters are the fields of one group: those that it `owns`, or all.

    Its parts add themselves to `on_tick`, `on_destroy` and `on_params`. The last gets new parameters before they are
    in force, and may refuse them with an InputError. `options` are those of `rclpy.node.Node`.
    """

    def __init__(self, name: str, defaults: G, owns: Callable[[str], bool] = bool, **options: Any) -> None:
        self.on_destroy: list[Callable[[], None]] = []  # first, as rclpy may destroy a node that failed to start
        options = {"namespace": NAMESPACE, **options, "automatically_declare_parameters_from_overrides": True}
        super().__init__(name, **options)
        given = {key: value for key, value in parameters.take_given(self).items() if not is_foreign(key, defaults)}
        self.params = defaults.override(given)
        self.given = {key: value for key, value, _ in self.params.items() if key in given}  # at the start
        self.declared = frozenset(key for key, _, _ in defaults.items() if owns(key))
        parameters.declare(self, self.params, self.declared)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self.health = Health(self, self.explain_silence)
        self.backlog = Backlog()
        self.on_params: list[Callable[[G], None]] = []
        self.on_tick: list[Callable[[], None]] = [self.health.tick]
        self.every(TICK, self._tick)

    def configure(self, params: G) -> None:
        """Take on changed parameters."""
        for callback in self.on_params:
            callback(params)
        self.params = params

    def destroy_node(self) -> Any:
        for callback in self.on_destroy:
            callback()
        return super().destroy_node()

    def explain_silence(self) -> str:
        """Why no frames come; empty if none are expected."""
        return ""

    def now_ns(self) -> int:
        """The node's time, or the system's while a simulated clock has not started."""
        return self.get_clock().now().nanoseconds or time.time_ns()

    def every(self, seconds: float, callback: Callable[[], None]) -> Any:
        """A timer on the steady clock, so that it also fires under simulated time without a /clock."""
        return self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def from_any_thread(self, callback: Callable[[], None]) -> Callable[[], None]:
        """A function with which another thread has `callback` run, while none of the node's other callbacks does."""
        guard = self.create_guard_condition(callback)
        return lambda: self.executor.call(callback) if isinstance(self.executor, Executor) else guard.trigger()

    def _tick(self) -> None:
        for callback in self.on_tick:
            with self.health.guard():
                callback()

    def _on_set_parameters(self, changes: list[Any]) -> SetParametersResult:
        values = {change.name: change.value for change in changes if change.name in self.declared}
        try:
            self.configure(self.params.override(values))
        except (InputError, OSError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
