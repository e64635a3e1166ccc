"""Running a node as a process of its own."""

import ctypes
import gc
import os
import platform
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import cv2
import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from threadpoolctl import threadpool_limits

from gestalt_perception.kernels.jit import start_without_scipy
from gestalt_perception.ros.transport.executor import Executor
from gestalt_perception.ros.transport.profile import choose_profile
from gestalt_perception.types import InputError

_POLL = 0.25  # seconds
_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def run(create: Callable[[], Node]) -> int:
    """Spin the node that `create` makes until Ctrl-C or SIGTERM, and return the exit status."""
    try:
        with Process() as process:
            process.spin(create())
    except (InputError, OSError) as error:
        print(f"gestalt: {error}", file=sys.stderr)
        return 1
    return 0


class Process:
    """ROS, set up for a process that runs one node. Ctrl-C and SIGTERM leave the `with` block quietly.

    rclpy's own signal handler shuts ROS down under a running callback, which then fails as it publishes.
    """

    def __init__(self, ros_args: list[str] | None = None) -> None:
        self._ros_args = ros_args  # None for those of the command line
        self._polling = self._stopped = False

    def __enter__(self) -> "Process":
        choose_profile()
        # Several nodes share a few cores, on which thread pools would fight.
        cv2.setNumThreads(1)
        threadpool_limits(1)
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for a BLAS that is loaded later
        start_without_scipy()
        if _LIBC:
            _LIBC.mallopt(_M_ARENA_MAX, 1)  # or each thread would keep a heap as large as its own peak
        try:
            rclpy.init(args=self._ros_args, signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f"the ROS arguments cannot be used: {' '.join(str(error).split())}") from None
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._stop)
        return self

    def spin(self, node: Node) -> None:
        """Run the node's callbacks until a signal comes, which is noticed at the node's next tick."""
        executor = Executor(node)
        gc.freeze()  # a full collection over Numba's objects would take longer than a frame
        if _LIBC:
            _LIBC.malloc_trim(0)  # what loading the kernels has left
        self._polling = True
        try:
            executor.run(lambda: self._stopped)
        finally:
            node.destroy_node()

    def sleep(self, seconds: float) -> None:
        """Wait. From the first call on, a signal leaves the `with` block here and nowhere else."""
        self._polling, end = True, time.monotonic() + seconds
        while not self._stopped and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, _POLL))
        if self._stopped:
            raise KeyboardInterrupt

    def __exit__(self, kind: Any, *_: Any) -> bool:
        for number in (signal.SIGINT, signal.SIGTERM):  # launch repeats the terminal's signal
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()
        return kind is KeyboardInterrupt

    def _stop(self, *_: Any) -> None:
        first, self._stopped = not self._stopped, True
        if first and not self._polling:
            raise KeyboardInterrupt
