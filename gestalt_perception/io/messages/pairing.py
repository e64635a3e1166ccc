"""Pairing colour and depth by approximate stamp."""

from collections import deque
from typing import Any

from gestalt_perception.params.nodes import NodeParams

COLOR, DEPTH = 0, 1
MAX_SKEW = NodeParams.max_skew

_FAST_PERIOD_NS = 1_000_000_000 // 90  # assumed until a stream has shown its own
_USUAL_PERIOD_NS = 1_000_000_000 // 30  # assumed at most, since lost messages make a stream look slower


class Pairer:
    """Pairs each message with the nearest in time of the other stream, each once and in order.

    A pair is given at once unless a nearer partner may still come. At most `backlog` messages wait in each
    stream. A stamp that goes back starts afresh, and equal stamps (all zero, say) pair in order of arrival.
    """

    def __init__(self, max_skew: float = MAX_SKEW, backlog: int = 10) -> None:
        self.max_skew = max_skew
        self._waiting: list[deque[tuple[int, Any]]] = [deque(maxlen=backlog), deque(maxlen=backlog)]
        self._last: list[int | None] = [None, None]
        self._period = [_FAST_PERIOD_NS, _FAST_PERIOD_NS]

    def add(self, stream: int, stamp_ns: int, message: Any) -> list[tuple[Any, Any]]:
        """Take a message of the stream COLOR or DEPTH, and return the (colour, depth) pairs that are now settled."""
        pairs = []
        last, self._last[stream] = self._last[stream], stamp_ns
        if last is not None and stamp_ns < last:
            pairs = self.flush()
            self._waiting[stream].clear()
            other = self._waiting[1 - stream]
            if other and other[-1][0] >= last:  # it has not gone back yet
                other.clear()
        elif last is not None:
            self._period[stream] = min(stamp_ns - last, _USUAL_PERIOD_NS)
        self._waiting[stream].append((stamp_ns, message))
        return pairs + self._settled(final=False)

    def flush(self) -> list[tuple[Any, Any]]:
        """The pairs that were only waiting for a nearer partner; call it when the streams end."""
        return self._settled(final=True)

    def _settled(self, final: bool) -> list[tuple[Any, Any]]:
        pairs = []
        color, depth = self._waiting
        while color and depth:
            stream = COLOR if (color[0][0], len(depth)) <= (depth[0][0], len(color)) else DEPTH
            early, late = self._waiting[stream], self._waiting[1 - stream][0][0]
            skew = late - early[0][0]
            if skew > self.max_skew * 1e9 or (len(early) > 1 and abs(early[1][0] - late) <= skew):
                early.popleft()
            elif final or len(early) > 1 or 2 * skew <= self._period[stream]:
                pairs.append((color.popleft()[1], depth.popleft()[1]))
            else:
                break
        return pairs
