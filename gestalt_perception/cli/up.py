"""`gestalt up`: the nodes, where `ros2 launch` is not installed."""

import argparse
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gestalt_perception import ros
from gestalt_perception.cli.console import say
from gestalt_perception.ros.drivers import DRIVERS, executables, remappings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--single-process", action="store_true", help="run one node in place of three")
    parser.add_argument("--camera", choices=DRIVERS, default="default", help="the driver whose topics to use")
    parser.add_argument("--curves", action="store_true", help="also start the curve grouper")
    parser.epilog = "All that follows --ros-args goes to each node: --ros-args -p on_request:=true -r __ns:=/left"


def run(args: argparse.Namespace) -> int:
    """Run the nodes until Ctrl-C, until one refuses to start, or until all have ended."""
    ros.require_ros()
    rules = [word for old, new in remappings(args.camera) for word in ("-r", f"{old}:={new}")]
    ros_args = [*args.ros_args, "--ros-args", *rules]  # the first rule for a topic wins, so the user's come first
    names = executables(args.single_process) + ["curve_node"] * args.curves
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # inherited, so that Ctrl-C spares a node that is still importing
    nodes = {name: subprocess.Popen([sys.executable, "-m", f"{ros.__name__}.{name}", *ros_args]) for name in names}

    def stop(*_: Any) -> None:
        for node in nodes.values():
            node.terminate()

    def has_failed(name: str) -> bool:
        if failed := (status := nodes[name].wait()) not in (0, -signal.SIGTERM):
            say(f"gestalt: {name} ended with status {status}")
        if status == 1:  # it has refused to start
            stop()
        return failed

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop)
    with ThreadPoolExecutor(len(nodes)) as watchers:
        return int(any(list(watchers.map(has_failed, nodes))))
