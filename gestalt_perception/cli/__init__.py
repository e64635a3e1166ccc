"""The `gestalt` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from gestalt_perception.cli.console import Failures, say
from gestalt_perception.kernels.jit import on_compiling, start_without_scipy

COMMANDS = {
    "demo": "find the objects on a simulated table, and save a picture of every stage",
    "segment": "find the objects in frames, point clouds or bags",
    "saliency": "compute symmetry saliency and fixations of images",
    "curves": "group the edges of images into curves",
    "up": "start the ROS 2 nodes",
    "play": "publish a bag, frame folders or the simulator as a ROS 2 camera",
    "evaluate": "score the pipeline on labelled frames",
    "physics": "measure how often the grasps hold, with a simulated hand",
    "arm": "clear a tote with a simulated arm, through the ROS 2 nodes",
    "experiment": "run a grid of parameters, and write a report",
    "train": "fit the weights",
    "bench": "time every stage and interface",
    "compile": "compile the kernels now, so that the first frame does not wait",
}
_INTERRUPTED = 130
_COMPILING = "Compiling kernels on first use, which takes about half a minute. `gestalt compile` does it ahead."


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    try:
        with Failures(), on_compiling(lambda: say(_COMPILING)):
            return _run(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 1


def _run(argv: list[str]) -> int:
    split = argv.index("--ros-args") if "--ros-args" in argv else len(argv)  # a launch file always appends these
    argv, ros_args = argv[:split], argv[split:]
    parser = argparse.ArgumentParser(prog="gestalt", description="Find and pick unseen objects with one RGB-D camera.")
    parser.add_argument("--version", action="version", version=_version() if "--version" in argv else "")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if argv[:1] == [name]:  # only the chosen command is imported, to start quickly
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
    args = parser.parse_args(argv or ["--help"], argparse.Namespace(ros_args=ros_args))
    start_without_scipy()
    return module.run(args) or 0


def _version() -> str:
    from importlib.metadata import distributions

    return next((found.version for found in distributions(name="gestalt_perception")), "not installed")
