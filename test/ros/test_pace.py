import pytest

from gestalt_perception.ros.pace import Pace


@pytest.mark.parametrize(
    ("busy", "waiting", "taken"), [(0.5, "ab", "ab"), (0.5, "abc", "c"), (0.95, "ab", "b"), (0.95, "a", "a")]
)
def test_only_a_node_with_time_to_spare_takes_both_of_two_frames(busy, waiting, taken):
    now = [0.0]
    pace = Pace(lambda: now[0])
    for _ in range(90):
        now[0] += (1 - busy) / 30
        with pace.working():
            now[0] += busy / 30
    assert pace.choose(waiting) == taken
