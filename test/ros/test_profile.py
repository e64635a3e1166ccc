"""Which Fast DDS profile a process of ours takes."""

import os
import re
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from gestalt_perception.ros.transport.profile import PROFILE_VARIABLES, choose_profile, shared_memory_profile

OURS = str(shared_memory_profile())


@pytest.mark.parametrize(
    ("given", "free_mb", "chosen"),
    [
        ({}, 64, OURS),
        ({}, 8, None),
        ({"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}, 64, None),
        ({PROFILE_VARIABLES[0]: "mine.xml"}, 64, "mine.xml"),
        ({PROFILE_VARIABLES[0]: ""}, 64, None),
    ],
)
def test_the_users_choice_and_a_full_dev_shm_win(monkeypatch, given, free_mb, chosen):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free_mb << 20))
    with patch.dict(os.environ, given, clear=True):
        choose_profile()
        assert os.environ.get(PROFILE_VARIABLES[0]) == chosen


def test_six_processes_fit_in_dockers_default_dev_shm():
    ours = int(re.search(r"<segment_size>(\d+)", shared_memory_profile().read_text())[1])
    built_in_and_ports = 1 << 20
    assert 6 * (ours + built_in_and_ports) < 64 * 10**6
