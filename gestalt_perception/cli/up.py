"""`gestalt up`: the nodes, where `ros2 launch` is not installed."""

import argparse
import signal
import subprocess
import sys
from typing import Any

from gestalt_perception.ros import require_ros
from gestalt_perception.ros.drivers import DRIVERS, executables, remappings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--single-process", action="store_true", help="run one node in place of three")
    parser.add_argument("--camera", choices=DRIVERS, default="default", help="the driver whose topics to use")
    parser.add_argument("--curves", action="store_true", help="also start the curve grouper")
    parser.epilog = "All that follows --ros-args goes to each node: --ros-args -p on_request:=true -r __ns:=/left"


def run(args: argparse.Namespace) -> int:
    """Run the nodes until Ctrl-C, or until all have ended."""
    require_ros()
    rules = [word for old, new in remappings(args.camera) for word in ("-r", f"{old}:={new}")]
    ros_args = [*args.ros_args, "--ros-args", *rules]  # the first rule for a topic wins, so the user's come first
    names = executables(args.single_process) + ["curve_node"] * args.curves
    nodes = [subprocess.Popen([sys.executable, "-m", f"gestalt_perception.ros.{name}", *ros_args]) for name in names]

    def stop(*_: Any) -> None:
        for node in nodes:
            node.terminate()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop)
    statuses = [node.wait() for node in nodes]
    return int(any(status not in (0, -signal.SIGINT, -signal.SIGTERM) for status in statuses))
