"""Which Fast DDS profile a process of ours takes."""

import os
import re
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from gestalt_perception.ros.transport.profile import choose_profile, own_profile, shipped_profile

VARIABLE, OURS = map(str, own_profile())


@pytest.mark.parametrize(
    ("given", "free_mb", "chosen"),
    [
        ({}, 64, OURS),
        ({}, 8, None),
        ({"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}, 64, None),
        ({VARIABLE: "mine.xml"}, 64, "mine.xml"),
        ({VARIABLE: ""}, 64, None),
    ],
)
def test_the_users_choice_and_a_full_dev_shm_win(monkeypatch, given, free_mb, chosen):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free_mb << 20))
    with patch.dict(os.environ, given, clear=True):
        choose_profile()
        assert os.environ.get(VARIABLE) == chosen


@pytest.mark.parametrize("name", ["shared_memory.xml", "nodes_fastdds2.xml", "nodes_fastdds3.xml"])
def test_six_processes_fit_in_dockers_default_dev_shm(name):
    ours = int(re.search(r"<segment_size>(\d+)", shipped_profile(name).read_text())[1])
    built_in_and_ports = 1 << 20
    assert 6 * (ours + built_in_and_ports) < 64 * 10**6
