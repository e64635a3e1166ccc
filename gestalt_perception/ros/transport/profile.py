"""The Fast DDS profile of our processes. This needs no rclpy."""

import os
import shutil
import sys
from pathlib import Path

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_SHARED_MEMORY = Path("/dev/shm")
_ROOM = 20 << 20  # bytes: our segment, and what others that start at the same time need


def shared_memory_profile() -> Path:
    """The shipped profile, in a checkout or under an install prefix."""
    names = ("config/shared_memory.xml", "share/gestalt_perception/config/shared_memory.xml")
    return next(folder / name for folder in Path(__file__).parents for name in names if (folder / name).is_file())


def choose_profile() -> None:
    """Use the shipped profile, unless the user has chosen a profile or transports, or shared memory is short."""
    if not (any(name in os.environ for name in PROFILE_VARIABLES) or os.environ.get("FASTDDS_BUILTIN_TRANSPORTS")):
        if _SHARED_MEMORY.is_dir() and shutil.disk_usage(_SHARED_MEMORY).free < _ROOM:
            print("gestalt: /dev/shm is nearly full, so images pass more slowly (Docker: --shm-size)", file=sys.stderr)
        else:
            os.environ.update(dict.fromkeys(PROFILE_VARIABLES, str(shared_memory_profile())))
    for name in [name for name in PROFILE_VARIABLES if os.environ.get(name) == ""]:
        del os.environ[name]  # empty asks for no profile, but Fast DDS would report a missing file
