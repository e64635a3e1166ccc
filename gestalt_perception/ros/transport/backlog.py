"""Which of the waiting frames a node takes. This needs no rclpy."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_BURST = 3  # frames
_BUSY = 0.8  # share of the time
_MEMORY = 0.5  # seconds over which that share is taken


class Backlog:
    """The newest frame wins. But the default transport often delivers a few at once, and a node with time takes all."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._changed, self._load = clock, clock(), 0.0

    def choose(self, frames: Sequence[T]) -> Sequence[T]:
        """Those to work on, of frames that wait in this order."""
        return frames if len(frames) <= _BURST and self._load < _BUSY else frames[-1:]

    @contextmanager
    def working(self) -> Iterator[None]:
        """Count the block's time as busy."""
        self._settle(0)
        try:
            yield
        finally:
            self._settle(1)

    def _settle(self, busy: int) -> None:
        since, self._changed = self._changed, self._clock()
        self._load = busy + (self._load - busy) * math.exp((since - self._changed) / _MEMORY)
