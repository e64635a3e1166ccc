"""Values that pass between processes through shared memory. This needs no rclpy.

A value is pickled into a slot, which is an anonymous file that the same user's processes can open through Linux's
/proc. A reader's arrays lie in the slot itself, and keep it locked while they live. Nothing outlasts the processes.
"""

import fcntl
import io
import itertools
import mmap
import os
import pickle
import re
import struct
import uuid
import weakref
from typing import Any

import numpy as np

from gestalt_perception.types import Array

CAN_SHARE = hasattr(os, "memfd_create")
KEPT = 3  # of the newest values, which can still be fetched

_TICKET = re.compile(r"(/proc/\d+/fd/\d+) (gestalt-[0-9a-f]{32}) (\d+)")
_HEAD = struct.Struct("QQ")  # the value's serial number, and where its pickle starts
_ALIGNMENT = 64  # bytes
_MEMORY = pickle.PickleBuffer(bytearray())  # stands for the slot in a pickle


class _Slot:
    def __init__(self, descriptor: int, name: str) -> None:
        self.descriptor, self.name = descriptor, name
        self.memory = mmap.mmap(descriptor, 0)
        self.lease: Any = lambda: None  # a reader's weak reference to the array that its others are views of
        weakref.finalize(self, os.close, descriptor)

    def lock(self, kind: int) -> bool:
        try:
            fcntl.flock(self.descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


class Shelf:
    """The writer's end. It has a slot for each of the `KEPT` newest values, and for each that a reader holds."""

    def __init__(self) -> None:
        self._slots: list[_Slot] = []  # the last written comes last
        self._serials = itertools.count(1)

    def put(self, value: Any) -> str:
        """Copy a value in, and return the ticket that a `Reader` fetches it with."""
        pickled, arrays, end = _take_apart(value)
        slot, serial = self._claim(end + len(pickled)), next(self._serials)
        for offset, array in arrays:
            np.ndarray(array.shape, array.dtype, slot.memory, offset)[...] = array
        slot.memory[end : end + len(pickled)] = pickled
        _HEAD.pack_into(slot.memory, 0, serial, end)
        slot.lock(fcntl.LOCK_UN)
        self._slots.append(slot)
        return f"/proc/{os.getpid()}/fd/{slot.descriptor} {slot.name} {serial}"

    def _claim(self, size: int) -> _Slot:
        for slot in reversed(self._slots[: 1 - KEPT]):
            if slot.lock(fcntl.LOCK_EX):
                self._slots.remove(slot)
                if len(slot.memory) >= size:
                    return slot
        name = f"gestalt-{uuid.uuid4().hex}"
        descriptor = os.memfd_create(name)
        os.ftruncate(descriptor, 2 * size + (1 << 20))  # what is never written takes no memory
        return _Slot(descriptor, name)


class Reader:
    """The other end, for any number of shelves."""

    def __init__(self) -> None:
        self._slots: dict[tuple[str, str], _Slot] = {}

    def fetch(self, ticket: str) -> Any:
        """The value, or None if it is out of reach or has been written over."""
        if not (parts := _TICKET.fullmatch(ticket)) or not (slot := self._open(parts[1], parts[2])):
            return None
        if (lease := slot.lease()) is None:
            if not slot.lock(fcntl.LOCK_SH):
                return None
            lease = np.frombuffer(slot.memory, np.uint8)
            slot.lease = weakref.ref(lease)
            weakref.finalize(lease, slot.lock, fcntl.LOCK_UN)
        serial, start = _HEAD.unpack_from(lease)
        return pickle.loads(lease[start:].data, buffers=itertools.repeat(lease)) if serial == int(parts[3]) else None

    def prune(self) -> bool:
        """Let go of the slots that their writers no longer have, and return whether there were any."""
        gone = [key for key in self._slots if not _is_slot(*key)]
        for key in gone:
            del self._slots[key]
        return bool(gone)

    def _open(self, path: str, name: str) -> _Slot | None:
        if (path, name) not in self._slots and _is_slot(path, name):
            try:
                self._slots[path, name] = _Slot(os.open(path, os.O_RDWR), name)
            except OSError:
                return None
        return self._slots.get((path, name))


def _is_slot(path: str, name: str) -> bool:
    """Tickets come over the network, so nothing else is opened and unpickled."""
    try:
        return os.readlink(path) == f"/memfd:{name} (deleted)" and os.stat(path).st_uid == os.geteuid()
    except OSError:
        return False


def _take_apart(value: Any) -> tuple[bytes, list[tuple[int, Array]], int]:
    """A pickle that refers to the value's arrays, those with their offsets in a slot, and the offset past them."""
    arrays, end, pickled = [], _ALIGNMENT, io.BytesIO()

    def refer(array: Array) -> tuple:
        nonlocal end
        arrays.append((offset := end, array))
        end += -(-array.nbytes // _ALIGNMENT) * _ALIGNMENT
        return np.ndarray, (array.shape, array.dtype.str, _MEMORY, offset)

    pickler = pickle.Pickler(pickled, 5, buffer_callback=lambda _: False)
    pickler.dispatch_table = {np.ndarray: refer}
    pickler.dump(value)
    return pickled.getvalue(), arrays, end
