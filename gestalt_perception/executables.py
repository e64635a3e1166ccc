"""The entry points of the installed programs. This needs only the standard library, so that it can say what is missing.

colcon gives a program the interpreter that ran the build, which is the system's unless the build is told otherwise.
"""

import sys
from functools import partial
from importlib import import_module
from importlib.util import find_spec

_NOT_FROM_ROSDEP = ("numba", "rosbags", "threadpoolctl")


def _run(module: str) -> int:
    if missing := [name for name in _NOT_FROM_ROSDEP if not find_spec(name)]:
        sys.exit(
            f"gestalt: this program runs in {sys.executable}, which lacks {missing[0]}: activate the virtual "
            "environment, and build again with `python -m colcon build` (see Install for ROS in the README)"
        )
    return import_module(f"{__package__}.{module}").main()


gestalt = partial(_run, "cli")
attention_node = partial(_run, "ros.attention_node")
segmenter_node = partial(_run, "ros.segmenter_node")
evaluator_node = partial(_run, "ros.evaluator_node")
pipeline_node = partial(_run, "ros.pipeline_node")
curve_node = partial(_run, "ros.curve_node")
