"""The Fast DDS profile of our processes. This needs no rclpy."""

import os
import shutil
import sys
from pathlib import Path

# Each version of Fast DDS reads one of these variables, and refuses the other's file.
PROFILE_VARIABLES = {
    "FASTRTPS_DEFAULT_PROFILES_FILE": "nodes_fastdds2.xml",
    "FASTDDS_DEFAULT_PROFILES_FILE": "nodes_fastdds3.xml",
}
_SHARED_MEMORY = Path("/dev/shm")
_ROOM = 20 << 20  # bytes: our segment, and what others that start at the same time need


def shipped_profile(name: str = "shared_memory.xml") -> Path:
    """A profile of ours, in a checkout or under an install prefix."""
    places = (f"config/{name}", f"share/gestalt_perception/config/{name}")
    return next(folder / place for folder in Path(__file__).parents for place in places if (folder / place).is_file())


def choose_profile() -> None:
    """Use the shipped profile, unless the user has chosen a profile or transports, or shared memory is short."""
    if not (any(name in os.environ for name in PROFILE_VARIABLES) or os.environ.get("FASTDDS_BUILTIN_TRANSPORTS")):
        if _SHARED_MEMORY.is_dir() and shutil.disk_usage(_SHARED_MEMORY).free < _ROOM:
            print("gestalt: /dev/shm is nearly full, so images pass more slowly (Docker: --shm-size)", file=sys.stderr)
        else:
            os.environ.update({name: str(shipped_profile(file)) for name, file in PROFILE_VARIABLES.items()})
    for name in [name for name in PROFILE_VARIABLES if os.environ.get(name) == ""]:
        del os.environ[name]  # empty asks for no profile, but Fast DDS would report a missing file
