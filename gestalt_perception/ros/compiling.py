"""The first start of several nodes, when their kernels are not yet in the cache."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from numba.core import event
from rclpy.node import Node


@contextmanager
def taking_turns_to_compile(node: Node) -> Iterator[None]:
    """If the block has to compile, say so, and first wait for any node that is compiling, to load its work."""

    class Turn(event.Listener):
        taken = False

        def on_start(self, _: event.Event) -> None:
            if not self.taken:
                self.taken = True
                node.get_logger().info("compiling kernels, which can take a minute; `gestalt compile` does it ahead")
                fcntl.flock(lock, fcntl.LOCK_EX)

        def on_end(self, _: event.Event) -> None:
            pass

    with Path(__file__).open() as lock, event.install_listener("numba:compile", Turn()):
        yield
