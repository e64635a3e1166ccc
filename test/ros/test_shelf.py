import os
import subprocess
import sys

import numpy as np
import pytest

from gestalt_perception.ros.transport.shelf import CAN_SHARE, Reader, Shelf

pytestmark = pytest.mark.skipif(not CAN_SHARE, reason="needs Linux")


def slot_of(ticket):
    return ticket.split()[1]


def test_a_value_arrives_whole_with_arrays_that_kernels_take():
    shelf, image = Shelf(), np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    arrays = [image, image[:, ::2, 1], image > 5, np.zeros((0, 3), np.int32), np.ones(2, "f4,i4")]
    copies, number = Reader().fetch(shelf.put((arrays, 0.5)))
    assert number == 0.5
    for copy, array in zip(copies, arrays, strict=True):
        np.testing.assert_array_equal(copy, array)
        assert copy.dtype == array.dtype and copy.flags.c_contiguous and copy.flags.writeable and copy.flags.aligned


@pytest.mark.parametrize("size", [10, 2_000_000])
def test_a_view_of_a_fetched_array_is_never_written_over(size):
    shelf, reader = Shelf(), Reader()
    first = shelf.put(np.full(size, 7))
    view = reader.fetch(first)[::2][:3]
    reader.fetch(first)  # a second copy that ends does not end the lock
    later = [shelf.put(np.full(size, k)) for k in range(10)]
    assert view.tolist() == [7, 7, 7] and slot_of(first) not in map(slot_of, later)
    assert len(set(map(slot_of, later))) <= 3


def test_the_newest_three_can_be_fetched_and_a_stale_ticket_gives_nothing():
    shelf, reader, fetched = Shelf(), Reader(), []
    tickets = [shelf.put(np.full(5, k)) for k in range(6)]
    for ticket in tickets:
        fetched.append(None if (array := reader.fetch(ticket)) is None else int(array[0]))
    assert fetched == [None, None, None, 3, 4, 5]
    del array
    assert {slot_of(shelf.put(0)) for _ in range(6)} == set(map(slot_of, tickets))


def test_a_larger_value_gets_a_larger_slot():
    shelf, reader = Shelf(), Reader()
    for size in (1, 1, 1, 1, 500_000, 500_000, 1):
        assert reader.fetch(shelf.put(np.ones(size))).sum() == size


def test_another_process_is_read_until_it_ends(pytestconfig):
    program = f"from {Shelf.__module__} import Shelf; s = Shelf(); print(s.put([1, 2]), flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], cwd=pytestconfig.rootpath, **pipes) as writer:
        ticket, reader = writer.stdout.readline().strip(), Reader()
        assert reader.fetch(ticket) == [1, 2]
        writer.communicate("\n")
    reader.prune()
    with pytest.raises(OSError):
        reader.fetch(ticket)


def test_a_ticket_for_anything_but_a_slot_is_refused(tmp_path):
    with (tmp_path / "other").open("w") as file:
        for ticket in ("", f"/proc/{os.getpid()}/fd/{file.fileno()} gestalt-{'0' * 32} 1"):
            with pytest.raises(OSError):
                Reader().fetch(ticket)
