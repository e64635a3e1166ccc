import pytest

from gestalt_perception.ros.transport.backlog import Backlog


@pytest.mark.parametrize(
    ("busy", "waiting", "taken"), [(0.5, "abc", "abc"), (0.5, "abcd", "d"), (0.95, "ab", "b"), (0.95, "a", "a")]
)
def test_only_a_node_with_time_to_spare_takes_all_of_a_short_burst(busy, waiting, taken):
    now = [0.0]
    backlog = Backlog(lambda: now[0])
    for _ in range(90):
        now[0] += (1 - busy) / 30
        with backlog.working():
            now[0] += busy / 30
    assert backlog.choose(waiting) == taken
