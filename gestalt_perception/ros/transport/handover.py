"""Stages that go to the next node through shared memory, with a ticket for each frame in a pipe. This needs no rclpy.

That spares the later nodes DDS, its executor, and making the cloud again.
"""

import fcntl
import os
import select
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import Any, NamedTuple

from gestalt_perception.io.messages.fields import Message
from gestalt_perception.ros.transport.shelf import CAN_SHARE, Reader, Shelf

_PIPE_BYTES = 1 << 16  # all that one holds


class Parcel(NamedTuple):
    """Attributes of a frame's `Stages`, and the ticket of the parcel with the rest, if there is one."""

    header: Message
    made_with: dict[str, Any]  # the parameters that its makers declare
    stages: dict[str, Any]
    ticket: str = ""


class Sender:
    """Sends to the one `Receiver` with the same `wiring` that follows its `offer`."""

    def __init__(self, wiring: object) -> None:
        unused, pipe = os.pipe()
        os.close(unused)
        os.set_blocking(pipe, False)
        self._pipe, self._poll = os.fdopen(pipe, "wb", buffering=0), select.poll()
        self._poll.register(pipe, select.POLLERR)
        self._shelf, self._card = Shelf(), Shelf()
        self.offer = self._card.put((wiring, f"/proc/{os.getpid()}/fd/{pipe}")) if CAN_SHARE else ""

    @property
    def wanted(self) -> bool:
        """Whether there is a receiver."""
        return not self._poll.poll(0)

    def send(self, parcel: Parcel) -> None:
        """Hand it on. This never waits: a ticket that finds the pipe full is lost."""
        with suppress(BrokenPipeError):
            self._pipe.write(f"{self._shelf.put(parcel)}\n".encode())


class Receiver:
    """Follows one `Sender` at a time. A thread of its own calls `wake` when there may be `tickets`."""

    def __init__(self, wiring: object, wake: Callable[[], None]) -> None:
        self._wiring, self._reader = wiring, Reader()
        self._offer, self._pipe = "", -1
        if CAN_SHARE:
            self._events = select.epoll()
            Thread(target=self._watch, args=(wake,), name="handover", daemon=True).start()

    @property
    def is_connected(self) -> bool:
        """Whether the sender is in reach."""
        return bool(self._offer)

    def follow(self, offer: str) -> None:
        """Take up this offer if it can be, in place of any other. An empty one only lets go."""
        if offer != self._offer:
            self._reader.prune()
            if self._offer:
                os.close(self._pipe)
            self._offer = ""
            with suppress(OSError):
                self._connect(offer)

    def tickets(self) -> list[str]:
        """Those that have come since the last call, oldest first."""
        with suppress(BlockingIOError):
            if self._offer and (lines := os.read(self._pipe, _PIPE_BYTES)):
                return lines.decode().splitlines()
            self.follow("")  # the sender has ended
        return []

    def fetch(self, ticket: str) -> Parcel | None:
        """All that has been made of a frame, with this ticket; None if a part of it is gone."""
        try:
            parcel = self._reader.fetch(ticket)
        except OSError:
            return None
        if not parcel or not (earlier := self.fetch(parcel.ticket) if parcel.ticket else parcel):
            return None
        return Parcel(parcel.header, earlier.made_with | parcel.made_with, earlier.stages | parcel.stages, ticket)

    def _connect(self, offer: str) -> None:
        wiring, path = self._reader.fetch(offer)
        if wiring == self._wiring:
            pipe = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                fcntl.flock(pipe, fcntl.LOCK_EX | fcntl.LOCK_NB)  # a second receiver would get half of the frames
            except OSError:
                return os.close(pipe)
            self._offer, self._pipe = offer, pipe
            self.tickets()  # what an earlier receiver has left
            self._events.register(pipe, select.EPOLLIN | select.EPOLLET)

    def _watch(self, wake: Callable[[], None]) -> None:
        while self._events.poll():
            wake()
