"""`gestalt arm`: a simulated arm with a wrist camera clears a tote through the real nodes."""

import argparse
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gestalt_perception.cli.options import positive
from gestalt_perception.io.video import VideoWriter
from gestalt_perception.physics import require_pybullet
from gestalt_perception.ros import require_ros
from gestalt_perception.ros.drivers import replay_remappings
from gestalt_perception.types import InputError

NAMESPACE = "simulated_arm"  # of the nodes and of the camera, so that neither mixes with a real one
_SETTINGS = ["-p", "on_request:=true", "-p", "gripper.model:=panda", "-p", "support.up:=[0.0, 0.0, -1.0]"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("objects", nargs="?", type=Path, help="folder of URDF files or meshes; else random shapes")
    add("--rounds", type=positive(int), default=1, help="totes of five objects (default 1)")
    add("--seed", type=positive(int), default=1, help="of the totes (default 1)")
    add("--video", type=Path, metavar="FILE", help="save a video of the arm and of what the nodes see")
    add("--floor", type=float, default=0, help="exit with 1 if less than this %% of the objects is cleared")
    add("--no-nodes", action="store_true", help=f"use nodes that already run in the namespace /{NAMESPACE}")
    parser.epilog = "All that follows --ros-args goes to the nodes too: --ros-args -p gripper.min_score:=0.8"


def run(args: argparse.Namespace) -> int:
    """Start the nodes, play the rounds, and print how many objects were cleared."""
    require_ros()
    require_pybullet()
    from gestalt_perception.physics.models import object_files
    from gestalt_perception.ros.arm.cell import Cell
    from gestalt_perception.ros.process import Process

    rules = [("__ns", f"/{NAMESPACE}"), *replay_remappings(NAMESPACE)]
    remaps = ["--ros-args", *(word for old, new in rules for word in ("-r", f"{old}:={new}"))]
    cleared = total = 0
    with Process([*args.ros_args, *remaps]) as process, ExitStack() as stack:
        files = object_files(args.objects, Path(stack.enter_context(TemporaryDirectory())))
        video = args.video and stack.enter_context(closing(VideoWriter(args.video)))
        nodes = None
        if not args.no_nodes:
            command = [sys.executable, "-m", "gestalt_perception", "up", *remaps, *_SETTINGS, *args.ros_args]
            nodes = stack.enter_context(subprocess.Popen(command))
            stack.callback(nodes.terminate)

        def sleep(seconds: float) -> None:
            if nodes and nodes.poll() is not None:
                raise InputError("the nodes have ended")
            process.sleep(seconds)

        cell = Cell(sleep, video)
        cell.wait_for(["candidates", "objects"], subscribers=False)
        for number in range(args.rounds):
            done, count, reason = cell.clear(files, np.random.default_rng([args.seed, number]))
            cleared, total = cleared + done, total + count
            print(f"round {number + 1}: {done} of {count} objects cleared, then {reason}", flush=True)
    print(f"{cleared} of {total} objects cleared")
    return int(100 * cleared < args.floor * total)
