from threading import Event

import pytest

from gestalt_perception.ros.transport.handover import Parcel, Receiver, Sender
from gestalt_perception.ros.transport.shelf import CAN_SHARE

pytestmark = pytest.mark.skipif(not CAN_SHARE, reason="needs Linux")


def following(sender, wiring="same", wake=lambda: None):
    receiver = Receiver(wiring, wake)
    receiver.follow(sender.offer)
    return receiver


def test_a_parcel_wakes_the_receiver_and_brings_the_earlier_stages():
    first, second, woken = Sender("same"), Sender("same"), Event()
    middle, last = following(first), following(second, wake=woken.set)
    first.send(Parcel({}, {"base_frame": "base"}, {"cloud": 1}))
    second.send(Parcel({}, {"steps": 3}, {"candidates": 2}, *middle.tickets()))
    assert woken.wait(60)
    (ticket,) = last.tickets()
    assert last.fetch(ticket) == Parcel({}, {"base_frame": "base", "steps": 3}, {"cloud": 1, "candidates": 2}, ticket)
    for _ in range(3):
        first.send(Parcel({}, {}, {}))
    assert last.fetch(ticket) is None


def test_only_one_receiver_with_the_same_wiring_connects():
    sender = Sender("same")
    assert not following(sender, "other").is_connected and not sender.wanted
    first, second = following(sender), following(sender)
    assert first.is_connected and sender.wanted and not second.is_connected
    sender.send(Parcel({}, {}, {}))
    first.follow("")
    assert not sender.wanted
    second.follow(sender.offer)
    assert second.is_connected and second.tickets() == []


def test_a_receiver_that_never_reads_stalls_nothing_and_gets_no_old_frame():
    sender = Sender("same")
    receiver = following(sender)
    for _ in range(2000):
        sender.send(Parcel({}, {}, {}))
    assert sender.wanted and receiver.fetch(receiver.tickets()[-1]) is None


def test_the_end_of_the_sender_is_noticed():
    sender = Sender("same")
    receiver, offer = following(sender), sender.offer
    del sender
    assert receiver.tickets() == [] and not receiver.is_connected
    receiver.follow(offer)
    assert not receiver.is_connected
