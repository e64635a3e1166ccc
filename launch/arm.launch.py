"""A simulated arm with a wrist camera clears a tote. It needs the extra `physics`."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

PIPELINE = Path(__file__).with_name("gestalt.launch.py")
PARAMETERS = Path(__file__).absolute().parents[1] / "config" / "arm.yaml"


def generate_launch_description() -> LaunchDescription:
    settings = [("namespace", "simulated_arm"), ("replayed", "true"), ("params_file", str(PARAMETERS))]
    return LaunchDescription(
        [
            DeclareLaunchArgument("objects", default_value="", description="Folder of meshes; empty for random shapes"),
            DeclareLaunchArgument("rounds", default_value="1", description="Totes of five objects"),
            DeclareLaunchArgument("video", default_value="arm.mp4", description="Where to save it; empty for none"),
            IncludeLaunchDescription(PythonLaunchDescriptionSource(str(PIPELINE)), launch_arguments=settings),
            OpaqueFunction(function=arm),
        ]
    )


def arm(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    arguments = ["arm", *([str(Path(given["objects"]).expanduser())] if given["objects"] else [])]
    arguments += ["--no-nodes", f"--rounds={given['rounds']}"]
    arguments += [f"--video={Path(given['video']).expanduser()}"] if given["video"] else []
    ended = Shutdown(reason="the arm has finished")
    return [
        Node(package="gestalt_perception", executable="gestalt", arguments=arguments, output="screen", on_exit=ended)
    ]
