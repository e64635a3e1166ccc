"""An executor that wakes cheaply. Like `endpoints`, it reaches below rclpy's public interface."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from threading import Lock
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from gestalt_perception.ros.transport.endpoints import take


class Executor(SingleThreadedExecutor):
    """Runs one node, whose subscriptions, timers and guard conditions have plain functions as callbacks.

    For each callback, rclpy makes a task and builds two wait sets. That is left to services and events, and to
    coroutines, for which whoever completes a future calls `wake`.
    """

    def __init__(self, node: Node) -> None:
        self._node, self._is_woken = node, False
        self._bell = node.create_guard_condition(lambda: None)
        self._wait_set = cache(lambda *sizes: rclpy_implementation.WaitSet(*sizes, node.context.handle))
        self._working, self._next = Lock(), Lock()
        super().__init__(context=node.context)
        self.add_node(node)

    def wake(self) -> None:
        """Have rclpy look for work."""
        self._is_woken = True
        with suppress(InvalidHandle):  # the node has been destroyed
            self._bell.trigger()

    def call(self, callback: Callable[[], object]) -> None:
        """Make a call on the caller's thread, while no other callback runs."""
        self._queue_up()
        try:
            callback()
        finally:
            self._working.release()

    def run(self, is_over: Callable[[], bool]) -> None:
        """Run callbacks until this is true after one. No `call` is made afterwards."""
        self._queue_up()
        while not is_over():
            subscriptions, guards, timers = self._wait()
            for subscription in subscriptions:
                message = None
                with suppress(InvalidHandle):  # an earlier callback has unsubscribed
                    message = take(subscription)
                if message is not None:
                    subscription.callback(message)
            for guard in guards:
                guard.callback()
            for timer in timers:
                if timer.is_ready():
                    timer.handle.call_timer()
                    timer.callback()
            if self._is_woken:
                self._let_rclpy_work()

    def _wait(self) -> list[list[Any]]:
        """The subscriptions, guard conditions and timers that are ready."""
        node = self._node
        subscriptions = [each for each in node.subscriptions if each.callback_group.can_execute(each)]
        events = [each for each in node.waitables if each.callback_group.can_execute(each)]
        guards, timers, services = [*node.guards], [*node.timers], [*node.services]
        waiting = self._wait_set(len(subscriptions), len(guards), len(timers), 0, len(services), len(events))
        waiting.clear_entities()
        kinds: dict[str, list[Any]] = {"subscription": subscriptions, "guard_condition": guards, "timer": timers}
        for kind, entities in (*kinds.items(), ("service", services)):
            add = getattr(waiting, f"add_{kind}")
            for entity in entities:
                add(entity.handle)
        for event in events:
            event.add_to_wait_set(waiting)
        with ExitStack() as in_use:  # a `call` may unsubscribe meanwhile
            for subscription in subscriptions:
                in_use.enter_context(subscription.handle)
            self._working.release()
            waiting.wait(0 if self._is_woken else -1)
            self._queue_up()
            self._is_woken |= bool(waiting.get_ready_entities("service")) or any(e.is_ready(waiting) for e in events)
        return [[each for k, each in enumerate(them) if waiting.is_ready(kind, k)] for kind, them in kinds.items()]

    def _let_rclpy_work(self) -> None:
        self._is_woken = False
        with suppress(TimeoutException):  # which ends one pass
            while True:
                task, *_ = self.wait_for_ready_callbacks(timeout_sec=0)
                task()
                if error := task.exception():
                    raise error

    def _queue_up(self) -> None:
        with self._next:  # so that a thread that is always busy cannot keep the other out
            self._working.acquire()
