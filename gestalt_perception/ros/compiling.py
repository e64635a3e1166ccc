"""Getting a node's kernels ready before it subscribes. This needs no rclpy."""

import fcntl
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from gestalt_perception.curves import group_curves
from gestalt_perception.io.messages import decoder
from gestalt_perception.kernels.jit import can_cache, on_compiling
from gestalt_perception.pipeline import Pipeline, Stages, warm_up_frame
from gestalt_perception.tracker import Tracker


class _NotCached(Exception):
    pass


def warm_up_stages() -> None:
    """Call every kernel of the RGB-D nodes."""
    warm_up_attention()
    warm_up_evaluator()


def warm_up_attention() -> None:
    """Call the attention node's kernels alone. Each kernel that is loaded takes memory."""
    stages = Stages(Pipeline(), warm_up_frame())
    _ = stages.fixations, stages.saliency
    decoder.warm_up()


def warm_up_segmenter() -> None:
    """Call the segmenter node's kernels alone."""
    _ = Stages(Pipeline(), warm_up_frame()).candidates


def warm_up_evaluator() -> None:
    """Call the evaluator node's kernels."""
    Tracker().warm_up()


def warm_up_curves() -> None:
    """Call every kernel of the curve node."""
    group_curves(np.tri(32, dtype=bool))


def load_kernels(warm_up: Callable[[], None], say: Callable[[str], object]) -> None:
    """Call `warm_up`. A child process does any compiling, whose 200 MB are never given back."""

    def give_up() -> None:
        raise _NotCached

    with suppress(_NotCached), on_compiling(give_up):
        return warm_up()
    say("compiling kernels, which can take a minute; `gestalt compile` does it ahead")
    if can_cache():
        with Path(__file__).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # of several nodes one compiles, and the others find its work
            program = f"import {warm_up.__module__} as kernels; kernels.{warm_up.__name__}()"
            subprocess.run([sys.executable, "-c", program], stderr=subprocess.DEVNULL, check=False)
    warm_up()  # which also shows any error that ended the child
