import threading

import cv2
import pytest

from gestalt_perception.kernels.threads import beside


@pytest.fixture(autouse=True)
def two_threads():
    before = cv2.getNumThreads()
    cv2.setNumThreads(2)
    yield
    cv2.setNumThreads(before)


def test_work_runs_while_the_caller_does_something_else():
    meeting = threading.Barrier(2, timeout=20)
    result = beside(meeting.wait)
    assert {meeting.wait(), result()} == {0, 1}


def test_the_caller_does_the_work_when_the_second_thread_is_busy():
    meeting = threading.Barrier(2, timeout=20)
    busy = beside(lambda: (meeting.wait(), meeting.wait()))
    meeting.wait()
    assert beside(threading.get_ident)() == threading.get_ident()
    meeting.wait()
    busy()


def test_an_error_on_the_second_thread_reaches_the_caller():
    meeting = threading.Barrier(2, timeout=20)
    result = beside(lambda: (meeting.wait(), 1 / 0))
    meeting.wait()
    with pytest.raises(ZeroDivisionError):
        result()


@pytest.mark.parametrize(("threads", "when"), [(1, True), (2, False)])
def test_short_work_stays_with_the_caller_as_does_all_work_with_one_thread_for_opencv(threads, when):
    cv2.setNumThreads(threads)
    meeting = threading.Event()
    result = beside(meeting.set, when=when)
    assert not meeting.wait(0.05)
    result()
    assert meeting.is_set()
