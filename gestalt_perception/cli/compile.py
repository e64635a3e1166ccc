"""`gestalt compile`: fill the kernel cache."""

import argparse
import time

from gestalt_perception.attention import image_saliency
from gestalt_perception.kernels.jit import can_cache
from gestalt_perception.ros.compiling import warm_up_curves, warm_up_stages
from gestalt_perception.simulation import demo_world, render
from gestalt_perception.types import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> None:
    """Call every kernel that the commands and nodes use on frames."""
    if not can_cache():
        raise InputError("no cache folder is writable, so every start compiles anew: set NUMBA_CACHE_DIR to one")
    start = time.perf_counter()
    warm_up_stages()
    warm_up_curves()
    image_saliency(render(demo_world(), (320, 240)).frame.color)
    print(f"The kernels are ready ({time.perf_counter() - start:.0f} s).")
