"""`gestalt compile`: fill the kernel cache."""

import argparse
import time
from typing import Any

import numpy as np

from gestalt_perception import InputError, Pipeline, Tracker, group_curves
from gestalt_perception.attention import image_saliency
from gestalt_perception.io.rvl import decode_rvl
from gestalt_perception.jit import kernel
from gestalt_perception.simulation import demo_world, render

_ONE_RVL_PIXEL = np.array([1, 1, 0x10000000], "<u4").view(np.uint8)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> None:
    """Call every kernel that the commands and nodes use on frames."""
    probe: Any = kernel(add_arguments)  # never compiled: it only shows where this package's machine code would go
    if probe.stats.cache_path is None:
        raise InputError("no cache folder is writable, so every start compiles anew: set NUMBA_CACHE_DIR to one")
    start = time.perf_counter()
    Pipeline().warm_up()
    Tracker().warm_up()
    color = render(demo_world(), (320, 240)).frame.color
    image_saliency(color)
    group_curves(color)
    decode_rvl(_ONE_RVL_PIXEL)
    print(f"The kernels are ready ({time.perf_counter() - start:.0f} s).")
