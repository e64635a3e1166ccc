"""A second core for work within a frame. Kernels, OpenCV and BLAS release the interpreter's lock, and so overlap.

Handing work over costs about 40 µs. Results never depend on which thread ran it.
"""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

import cv2

S = TypeVar("S")
T = TypeVar("T")


def beside(function: Callable[..., T], *arguments: Any) -> Callable[[], T]:
    """Start a call on the second thread, and return the function that gives its result, to be called once.

    That function makes the call itself if the thread has not begun it, so a busy or missing core delays nothing.
    `cv2.setNumThreads(1)` keeps all work on the caller's thread.
    """
    call = partial(function, *arguments)
    if cv2.getNumThreads() < 2:
        return call
    job = _Job(call)
    _queue(os.getpid()).put(job)
    return job.result


def share(function: Callable[[S], T], items: Sequence[S]) -> list[T]:
    """`[function(item) for item in items]`, with each item taken by the thread that is free first."""
    if len(items) < 2:
        return [function(item) for item in items]
    waiting = enumerate(items)

    def take() -> dict[int, T]:
        return {k: function(item) for k, item in waiting}

    theirs = beside(take)
    results = take() | theirs()
    return [results[k] for k in range(len(items))]


@cache
def _queue(process: int) -> SimpleQueue:
    """One for each process, since a thread does not outlive a fork."""
    queue: SimpleQueue = SimpleQueue()

    def serve() -> None:
        while True:
            queue.get().run()

    Thread(target=serve, name="gestalt", daemon=True).start()
    return queue


class _Job:
    """A `Future` of two bare locks, which takes a fraction of its time."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self._call, self._begun, self._running = call, Lock(), Lock()
        self._error: BaseException | None = None
        self._running.acquire()

    def run(self) -> None:
        if self._begun.acquire(blocking=False):
            try:
                self._value = self._call()
            except BaseException as error:
                self._error = error
            self._running.release()

    def result(self) -> Any:
        if self._begun.acquire(blocking=False):
            return self._call()
        with self._running:
            if self._error:
                raise self._error
            return self._value
