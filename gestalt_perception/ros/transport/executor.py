"""An executor that wakes cheaply. Like `endpoints`, it reaches below rclpy's public interface."""

import time
from contextlib import suppress
from functools import cache
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from gestalt_perception.ros.transport.endpoints import take

_FULL_TURNS = 0.1  # seconds for which rclpy's own executor takes over


class Executor(SingleThreadedExecutor):
    """Runs one node, whose subscriptions, timers and guard conditions have plain functions as callbacks.

    For each callback, rclpy makes a task and builds two wait sets. That is left to services and events, and to
    coroutines, for which whoever completes a future calls `wake`.
    """

    def __init__(self, node: Node) -> None:
        self._full_until = 0.0
        super().__init__(context=node.context)
        self._node = node
        self._wait_set = cache(lambda *sizes: rclpy_implementation.WaitSet(*sizes, node.context.handle))
        self.add_node(node)

    def wake(self) -> None:
        """Have rclpy look for work."""
        self._full_until = time.monotonic() + _FULL_TURNS
        super().wake()

    def turn(self) -> None:
        """Wait for work, and do some."""
        if time.monotonic() < self._full_until:
            return self.spin_once()
        node = self._node
        subscriptions = [each for each in node.subscriptions if each.callback_group.can_execute(each)]
        events = [each for each in node.waitables if each.callback_group.can_execute(each)]
        guards, timers, services = [*node.guards], [*node.timers], [*node.services]
        waiting = self._wait_set(len(subscriptions), len(guards), len(timers), 0, len(services), len(events))
        waiting.clear_entities()
        _add(waiting.add_subscription, subscriptions)
        _add(waiting.add_guard_condition, guards)
        _add(waiting.add_timer, timers)
        _add(waiting.add_service, services)
        for event in events:
            event.add_to_wait_set(waiting)
        waiting.wait(-1)

        if waiting.get_ready_entities("service") or any(event.is_ready(waiting) for event in events):
            self.wake()
        for subscription in _ready(waiting, "subscription", subscriptions):
            message = None
            with suppress(InvalidHandle):  # an earlier callback has unsubscribed
                message = take(subscription)
            if message is not None:
                subscription.callback(message)
        for guard in _ready(waiting, "guard_condition", guards):
            guard.callback()
        for timer in _ready(waiting, "timer", timers):
            if timer.is_ready():
                timer.handle.call_timer()
                timer.callback()


def _add(add: Any, entities: list[Any]) -> None:
    for entity in entities:
        add(entity.handle)


def _ready(waiting: Any, kind: str, entities: list[Any]) -> list[Any]:
    return [entity for index, entity in enumerate(entities) if waiting.is_ready(kind, index)]
