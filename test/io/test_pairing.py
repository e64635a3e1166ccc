import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestalt_perception.io.messages.pairing import COLOR, DEPTH, Pairer


def run(arrivals, pairer=None, flush=True):
    """Pairs of stamps, from (stream, stamp in ms) in order of arrival."""
    pairer = pairer or Pairer()
    pairs = [pair for stream, ms in arrivals for pair in pairer.add(stream, ms * 10**6, ms)]
    return pairs + (pairer.flush() if flush else [])


def interleaved(colors, depths):
    return [item for c, d in zip(colors, depths, strict=True) for item in ((COLOR, c), (DEPTH, d))]


@pytest.mark.parametrize("offset", [0, 3, -3])
def test_near_stamps_pair_at_once(offset):
    assert run([(COLOR, 100), (DEPTH, 100 + offset)], flush=False) == [(100, 100 + offset)]


@pytest.mark.parametrize(("period", "offset"), [(33, 12), (33, -12), (16, 7), (100, 40), (200, -45)])
def test_unsynchronised_streams_pair_every_frame(period, offset):
    colors = [1000 + period * i for i in range(8)]
    depths = [stamp + offset for stamp in colors]
    assert run(interleaved(colors, depths)) == list(zip(colors, depths, strict=True))


def test_a_lost_message_does_not_shift_later_pairs():
    arrivals = [(COLOR, 0), (DEPTH, 0), (COLOR, 33), (DEPTH, 66), (COLOR, 66), (COLOR, 99), (DEPTH, 99)]
    assert run(arrivals) == [(0, 0), (66, 66), (99, 99)]


def test_a_faster_stream_gives_its_nearest_message():
    arrivals = sorted([(DEPTH, 11 * i) for i in range(12)] + [(COLOR, 32), (COLOR, 65)], key=lambda item: item[1])
    assert run(arrivals) == [(32, 33), (65, 66)]


def test_stamps_that_are_far_apart_never_pair():
    assert run(interleaved([0, 33, 66], [5000, 5033, 5066])) == []


@pytest.mark.parametrize("stamps", [[100, 133, 166] * 3, [0] * 5, [9000, 9033, 10, 43]])
def test_loops_jumps_and_zero_stamps_keep_pairing(stamps):
    assert run(interleaved(stamps, stamps), flush=False) == list(zip(stamps, stamps, strict=True))


def test_messages_from_before_a_jump_are_forgotten():
    arrivals = [(COLOR, 900), (DEPTH, 900), (DEPTH, 933), (COLOR, 0), (DEPTH, 0)]
    assert run(arrivals) == [(900, 900), (0, 0)]


@pytest.mark.parametrize("stream", [COLOR, DEPTH])
def test_with_zero_stamps_the_newest_message_is_used(stream):
    pairer = Pairer()
    for name in ("old", "new"):
        pairer.add(stream, 0, name)
    assert set(pairer.add(1 - stream, 0, "other")[0]) == {"new", "other"}


def test_only_the_backlog_is_kept():
    arrivals = [(COLOR, 100 * i) for i in range(10)] + [(DEPTH, 100 * i) for i in range(10)]
    assert run(arrivals, Pairer(backlog=2)) == [(800, 800), (900, 900)]


@given(st.lists(st.tuples(st.sampled_from([COLOR, DEPTH]), st.integers(0, 300))))
def test_any_arrivals_give_close_pairs_that_use_each_message_once(arrivals):
    pairer = Pairer()
    pairs = [pair for i, (stream, ms) in enumerate(arrivals) for pair in pairer.add(stream, ms * 10**6, i)]
    assert len({i for pair in pairs for i in pair}) == 2 * len(pairs)
    assert all(abs(arrivals[c][1] - arrivals[d][1]) <= 50 for c, d in pairs)
