"""The pipeline on a bag, frame folders or the simulator. It also takes the arguments of gestalt.launch.py."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown, TimerAction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from gestalt_perception.ros.drivers import remappings, replay_remappings

PIPELINE = Path(__file__).with_name("gestalt.launch.py")
LAST_FRAME = 2.0  # seconds that the nodes get to finish


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("input", default_value="", description="A bag or frame folders; empty to simulate"),
            DeclareLaunchArgument("rate", default_value="", description="Frames a second; empty for a bag's own"),
            DeclareLaunchArgument("loop", default_value="true", description="Start again at the end"),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(PIPELINE)), launch_arguments=[("replayed", "true")]
            ),
            OpaqueFunction(function=player),
        ]
    )


def player(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    topics = {role: given[f"{role}_topic"] for role in ("color", "depth", "info")}
    arguments = ["play", *([str(Path(given["input"]).expanduser())] if given["input"] else [])]
    arguments += [f"--rate={given['rate']}"] if given["rate"] else []
    arguments += ["--loop"] if given["loop"].lower() == "true" else []
    arguments += ["--clock"] if given["use_sim_time"].lower() == "true" else []
    arguments += [f"--{role}-topic={topic}" for role, topic in topics.items() if topic]
    return [
        Node(
            package="gestalt_perception",
            executable="gestalt",
            namespace=given["namespace"],
            arguments=[*arguments, "--wait-for", *([] if given["masks_topic"] else ["candidates"]), "objects"],
            remappings=replay_remappings(given["namespace"]) + remappings(given["camera"], *topics.values()),
            output="screen",
            on_exit=TimerAction(period=LAST_FRAME, actions=[Shutdown(reason="the replay has ended")]),
        )
    ]
