"""A grid of parameters over a set of frames, as `gestalt experiment` runs it."""

from os.path import expanduser
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

EXAMPLE = Path(__file__).absolute().parents[1] / "config" / "cue_ablation.yaml"
OPTIONS = {
    "out": "Folder for the CSV and the report",
    "inputs": "Frames in place of the file's",
    "jobs": "Number of processes; empty for one a core",
    "dask": "Address of a Dask scheduler to run on",
}


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("file", default_value=str(EXAMPLE), description="The experiment's YAML file"),
            *(DeclareLaunchArgument(name, default_value="", description=text) for name, text in OPTIONS.items()),
            OpaqueFunction(function=experiment),
        ]
    )


def experiment(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    options = [f"--{name}={expanduser(given[name])}" for name in OPTIONS if given[name]]  # noqa: PTH111
    arguments = ["experiment", expanduser(given["file"]), *options]  # noqa: PTH111
    return [Node(package="gestalt_perception", executable="gestalt", arguments=arguments, output="screen")]
