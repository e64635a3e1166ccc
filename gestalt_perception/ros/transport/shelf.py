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
from pathlib import Path
from typing import Any

import numpy as np

from gestalt_perception.types import Array

CAN_SHARE = hasattr(os, "memfd_create")

_KEPT, _KEPT_BYTES = 3, 24 << 20  # so many of the newest values can be fetched, unless the slots exceed this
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
    """The writer's end. It has slots for the newest few values, and for those that readers hold."""

    def __init__(self) -> None:
        self._slots: list[_Slot] = []  # the last written comes last
        self._serials = itertools.count(1)

    def put(self, value: Any) -> str:
        """Copy a value in, and return the ticket that a `Reader` fetches it with."""
        pickled, arrays, end = _take_apart(value)
        slot, serial = self._claim(end + len(pickled)), next(self._serials)
        _HEAD.pack_into(slot.memory, 0, 0, 0)  # in case this process is killed half way
        for offset, array in arrays:
            np.ndarray(array.shape, array.dtype, slot.memory, offset)[...] = array
        slot.memory[end : end + len(pickled)] = pickled
        _HEAD.pack_into(slot.memory, 0, serial, end)
        slot.lock(fcntl.LOCK_UN)
        self._slots.append(slot)
        return f"/proc/{os.getpid()}/fd/{slot.descriptor} {slot.name} {serial}"

    def _claim(self, size: int) -> _Slot:
        older, newest = self._slots[: 1 - _KEPT], self._slots[1 - _KEPT :]
        is_full = size * len(self._slots) > _KEPT_BYTES
        for slot in older[::-1] + newest * is_full:
            if slot.lock(fcntl.LOCK_EX):
                self._slots.remove(slot)
                if len(slot.memory) >= size:
                    return slot
            elif is_full and slot in older:
                slot.memory.madvise(mmap.MADV_DONTNEED)  # a reader keeps it, and needs few of its pages mapped
        name = f"gestalt-{uuid.uuid4().hex}"
        descriptor = os.memfd_create(name)
        os.ftruncate(descriptor, 2 * size + (1 << 20))  # what is never written takes no memory
        return _Slot(descriptor, name)


class Reader:
    """The other end, for any number of shelves."""

    def __init__(self) -> None:
        self._slots: dict[tuple[str, str], _Slot] = {}

    def fetch(self, ticket: str) -> Any:
        """The value, or None if it has been written over. Raises OSError if its shelf is out of reach."""
        if not (parts := _TICKET.fullmatch(ticket)):
            raise OSError(f"{ticket!r} is no ticket")
        slot = self._open(parts[1], parts[2])
        if (lease := slot.lease()) is None:
            if not slot.lock(fcntl.LOCK_SH):
                return None
            lease = np.frombuffer(slot.memory, np.uint8)
            slot.lease = weakref.ref(lease)
            weakref.finalize(lease, slot.lock, fcntl.LOCK_UN)
        serial, start = _HEAD.unpack_from(lease)
        return pickle.loads(lease[start:].data, buffers=itertools.repeat(lease)) if serial == int(parts[3]) else None

    def prune(self) -> None:
        """Let go of the slots that their writers no longer have."""
        self._slots = {key: slot for key, slot in self._slots.items() if _is_slot(*key)}

    def _open(self, path: str, name: str) -> _Slot:
        if (path, name) not in self._slots:
            if not _is_slot(path, name):
                raise OSError(f"{path} is not {name}")
            self.prune()
            self._slots[path, name] = _Slot(os.open(path, os.O_RDWR), name)
        return self._slots[path, name]


def _is_slot(path: str, name: str) -> bool:
    """Tickets come over the network, so nothing else is opened and unpickled."""
    try:
        return str(Path(path).readlink()) == f"/memfd:{name} (deleted)" and Path(path).stat().st_uid == os.geteuid()
    except OSError:
        return False


def _take_apart(value: Any) -> tuple[bytes, list[tuple[int, Array]], int]:
    """A pickle that refers to the value's arrays, those with their offsets in a slot, and the offset past them."""
    arrays, end, pickled = [], _ALIGNMENT, io.BytesIO()

    def refer(array: Array) -> Any:
        nonlocal end
        if array.dtype.kind not in "biuf":
            return array.__reduce__()
        arrays.append((offset := end, array))
        end += -(-array.nbytes // _ALIGNMENT) * _ALIGNMENT
        return np.ndarray, (array.shape, array.dtype.str, _MEMORY, offset)

    pickler = pickle.Pickler(pickled, 5, buffer_callback=lambda _: False)
    pickler.dispatch_table = {np.ndarray: refer}
    pickler.dump(value)
    return pickled.getvalue(), arrays, end
