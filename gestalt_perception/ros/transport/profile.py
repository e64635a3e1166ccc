"""The Fast DDS profile of our processes. This imports no rclpy."""

import os
import shutil
import sys
from importlib.metadata import distributions
from pathlib import Path

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # of Fast DDS 2, and of 3
_KILTED = 9  # the first major version of rclpy that comes with Fast DDS 3
_SHARED_MEMORY = Path("/dev/shm")
_ROOM = 20 << 20  # bytes: our segment, and what others that start at the same time need


def shipped_profile(name: str = "shared_memory.xml") -> Path:
    """A profile of ours, in a checkout or under an install prefix."""
    places = (f"config/{name}", f"share/gestalt_perception/config/{name}")
    return next(folder / place for folder in Path(__file__).parents for place in places if (folder / place).is_file())


def own_profile() -> tuple[str, Path]:
    """The variable that the installed Fast DDS reads, and our processes' profile for it."""
    if not (rclpy := next(iter(distributions(name="rclpy")), None)):
        return PROFILE_VARIABLES[0], shipped_profile()  # which every version takes
    is_kilted = int(rclpy.version.partition(".")[0]) >= _KILTED
    return PROFILE_VARIABLES[is_kilted], shipped_profile(f"nodes_fastdds{3 if is_kilted else 2}.xml")


def choose_profile() -> None:
    """Use our profile, unless the user has chosen a profile or transports, or shared memory is short."""
    if not (any(name in os.environ for name in PROFILE_VARIABLES) or os.environ.get("FASTDDS_BUILTIN_TRANSPORTS")):
        if _SHARED_MEMORY.is_dir() and shutil.disk_usage(_SHARED_MEMORY).free < _ROOM:
            print("gestalt: /dev/shm is nearly full, so images pass more slowly (Docker: --shm-size)", file=sys.stderr)
        else:
            variable, profile = own_profile()
            os.environ[variable] = str(profile)
    for name in [name for name in PROFILE_VARIABLES if os.environ.get(name) == ""]:
        del os.environ[name]  # empty asks for no profile, but Fast DDS would report a missing file
