import pytest
from scipy.stats import t

from gestalt_perception.experiments.comparison import Change, compare


def table(values, name="a"):
    return [{"source": source, "index": 0, "set": name, "overlap_f": value} for source, value in values.items()]


def test_the_interval_is_students():
    change = Change.of([0.01, 0.02, 0.03, 0.04, 0.05])
    assert (change.mean - change.margin, change.mean + change.margin) == pytest.approx(t.interval(0.95, 4, 3, 0.5**0.5))
    assert str(change) == "+3.0 ± 2.0"


@pytest.mark.parametrize(
    ("differences", "verdict"),
    [
        ([0.1, 0.2, 0.1, 0.2, 0.1], "better"),
        ([-0.1, -0.2, -0.1, -0.2, -0.1], "worse"),
        ([0.9, 0, 0, 0, 0], "undecided"),
        ([0.5] * 4, "too few frames"),
        ([0] * 5, "the same"),
    ],
)
def test_the_verdict_follows_the_interval(differences, verdict):
    assert Change.of(differences).verdict == verdict


def test_pairing_finds_a_small_gain_among_unlike_frames_and_leaves_out_the_unpaired():
    before = {source: source / 10 for source in range(8)}
    after = {source: before[source] + 0.01 for source in (6, 5, 4, 3, 2, 1)} | {9: 1.0}
    (change,) = compare(table(after), table(before), "overlap_f").values()
    assert (change.mean, change.verdict) == (pytest.approx(1), "better")
