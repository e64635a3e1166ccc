"""A second core for work within a frame. Kernels, OpenCV and BLAS release the interpreter's lock, and so overlap.

Handing work over costs about 25 µs, and as much again whenever both threads want the lock. Where the two cores share
no cache, each megabyte that the second thread reads also costs the caller 0.1 ms when it next writes there, which can
undo the gain. So only long work goes there, beside a long kernel. Results never depend on which thread ran it.
"""

import os
from collections.abc import Callable
from functools import cache, partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

import cv2

T = TypeVar("T")


def beside(function: Callable[..., T], *arguments: Any, when: bool = True) -> Callable[[], T]:
    """Start a call on the second thread, and return the function that gives its result, to be called once.

    That function makes the call itself if the thread has not begun it, so a busy or missing core delays nothing.
    `when` is false for work too short to be worth it. `cv2.setNumThreads(1)` keeps all work on the caller's thread.
    """
    call = partial(function, *arguments)
    if not when or cv2.getNumThreads() < 2:
        return call
    job = _Job(call)
    _queue(os.getpid()).put(job)
    return job.result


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
