"""The `gestalt` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from gestalt_perception.cli.console import announcing_compilation, say
from gestalt_perception.types import InputError

COMMANDS = {
    "demo": "find the objects on a simulated table, and save a picture of every stage",
    "segment": "find the objects in frames, point clouds or bags",
    "saliency": "compute symmetry saliency and fixations of images",
    "curves": "group the edges of images into curves",
    "up": "start the ROS 2 nodes",
    "play": "publish a bag, frame folders or the simulator as a ROS 2 camera",
    "evaluate": "score the pipeline on labelled frames",
    "experiment": "run a grid of parameters, and write a report",
    "train": "fit the weights",
    "bench": "time every stage and interface",
    "compile": "compile the kernels now, so that the first frame does not wait",
}
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="gestalt", description="Find and pick unseen objects with one RGB-D camera.")
    parser.add_argument("--version", action="version", version=_version() if "--version" in argv else "")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
            if argv[:1] == [name]:  # only the chosen command is imported, to start quickly
                module = importlib.import_module(f"{__name__}.{name}")
                module.add_arguments(command)
        args = parser.parse_args(argv or ["--help"])
        with announcing_compilation():
            return module.run(args) or 0
    except InputError as error:
        say(f"gestalt: {error}")
    except OSError as error:
        say(f"gestalt: {error.filename}: {error.strerror}" if error.filename else f"gestalt: {error}")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 1


def _version() -> str:
    from importlib.metadata import distributions

    return next((found.version for found in distributions(name="gestalt_perception")), "not installed")
