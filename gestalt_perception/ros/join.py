"""Joining the messages of one frame, on the exact stamp."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from gestalt_perception.io.encodings import stamp_ns
from gestalt_perception.ros.convert import message_class
from gestalt_perception.ros.feed import Gate, take_all
from gestalt_perception.ros.node import BaseNode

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
        self._gate = Gate()
        self._held: dict[str, dict[int, Any]] = {topic: {} for burst in bursts for topic in burst}
        self._subscriptions = {}
        for burst in bursts:
            for topic, kind in burst.items():
                group = None if topic == list(burst)[-1] else self._gate
                callback = partial(self._on_message, topic)
                self._subscriptions[topic] = node.subscribe(message_class(kind), topic, callback, _DEPTH, group)

    def due(self, topics: Sequence[str] = ()) -> list[dict[str, Any]]:
        """The messages of each frame to work on, of those that are whole on these topics, or on all."""
        topics = topics or list(self._held)
        whole = [stamp for stamp in self._held[topics[-1]] if all(stamp in self._held[topic] for topic in topics)]
        return [{topic: self._held[topic][stamp] for topic in topics} for stamp in self._node.pace.choose(whole)]

    def release(self, stamp: int) -> int:
        """Forget this whole frame and all that came before it. Return how many frames were passed over."""
        for held in self._held.values():
            stamps = list(held)
            for old in stamps[: (passed := stamps.index(stamp)) + 1]:
                del held[old]
        return passed

    def explain_silence(self) -> str:
        """Why no frame becomes whole."""
        names = [self._node.resolve_topic_name(burst[-1]) for burst in self._bursts]
        missing = [name for name in names if not self._node.count_publishers(name)]
        return f"nothing publishes {missing[0]}: start the node that does" if missing else ""

    def _on_message(self, topic: str, message: Any) -> None:
        self._hold(topic, message)
        for turn in range(len(self._bursts)):  # a burst that came during the work need not wait for the executor
            if not self._take_waiting() and turn:
                return
            with self._node.health.guard(), self._node.pace.working():
                self._wake()

    def _take_waiting(self) -> bool:
        taken = [(topic, message) for topic, each in self._subscriptions.items() for message in take_all(each)]
        for topic, message in taken:
            self._hold(topic, message)
        self._gate.open = any(map(self._is_overtaken, self._bursts))
        return bool(taken)

    def _is_overtaken(self, burst: list[str]) -> bool:
        last = next(reversed(self._held[burst[-1]]), None)
        return last is not None and not all(last in self._held[topic] for topic in burst)

    def _hold(self, topic: str, message: Any) -> None:
        held, stamp = self._held[topic], stamp_ns(message)
        held.pop(stamp, None)  # a stamp that comes again goes to the back
        held[stamp] = message
        room = min(max(_HELD_BYTES // (len(getattr(message, "data", ())) + 1), _LEAST_HELD), _MOST_HELD)
        while len(held) > room:
            del held[next(iter(held))]
