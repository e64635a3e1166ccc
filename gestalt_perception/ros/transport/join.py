"""Joining the messages of one frame, on the exact stamp."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from gestalt_perception.io.encodings import stamp_ns
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.transport.endpoints import Gate, subscribe, take, take_all

_DEPTH = 5
_LEAST_HELD, _MOST_HELD = 8, 32  # messages of a topic that wait for a slower node
_HELD_BYTES = 10 << 20


class Join:
    """Subscribes to topics that are published in `bursts`, and calls `wake` when one has come.

    Each burst maps topics to types in the order of publishing. Only its last topic wakes the node, unless a
    message has been overtaken.
    """

    def __init__(self, node: BaseNode, bursts: Sequence[Mapping[str, str]], wake: Callable[[], None]) -> None:
        self._node, self._wake = node, wake
        self._bursts = [list(burst) for burst in bursts]
        self._gate = Gate(open=False)
        self._held: dict[str, dict[int, Any]] = {topic: {} for burst in bursts for topic in burst}
        self._subscriptions = {}
        for burst in bursts:
            for topic, kind in burst.items():
                gate = None if topic == list(burst)[-1] else self._gate
                callback = partial(self._on_message, topic)
                self._subscriptions[topic] = subscribe(node, kind, topic, callback, _DEPTH, gate)

    def close(self) -> None:
        """Unsubscribe."""
        for subscription in self._subscriptions.values():
            self._node.destroy_subscription(subscription)

    def due(self) -> dict[str, Any]:
        """The messages of the next frame that is whole; empty if there is none."""
        topics = list(self._held)
        whole = [stamp for stamp in self._held[topics[-1]] if all(stamp in self._held[topic] for topic in topics)]
        if not whole:
            return {}
        stamp = self._node.backlog.choose(whole)[0]
        return {topic: self._held[topic][stamp] for topic in topics}

    def release(self, stamp: int) -> int:
        """Forget this whole frame and all that came before it. Return how many frames were passed over."""
        for held in self._held.values():
            stamps = list(held)
            for old in stamps[: (passed := stamps.index(stamp)) + 1]:
                del held[old]
        return passed

    def _on_message(self, topic: str, message: Any) -> None:
        self._hold(topic, message)
        self._take_waiting()
        with self._node.health.guard(), self._node.backlog.working():
            self._wake()

    def _take_waiting(self) -> None:
        """Take each burst whose last message has come."""
        self._gate.open = False
        for *earlier, last in self._bursts:
            for message in take_all(self._subscriptions[last]):
                self._hold(last, message)
            if (stamp := next(reversed(self._held[last]), None)) is not None:
                self._gate.open |= not all([self._take_up_to(topic, stamp) for topic in earlier])  # noqa: C419

    def _take_up_to(self, topic: str, stamp: int) -> bool:
        while stamp not in self._held[topic]:
            if (message := take(self._subscriptions[topic])) is None:
                return False
            self._hold(topic, message)
        return True

    def _hold(self, topic: str, message: Any) -> None:
        held, stamp = self._held[topic], stamp_ns(message)
        held.pop(stamp, None)  # a stamp that comes again goes to the back
        held[stamp] = message
        room = min(max(_HELD_BYTES // (len(getattr(message, "data", ())) + 1), _LEAST_HELD), _MOST_HELD)
        while len(held) > room:
            del held[next(iter(held))]
