"""The pipeline on a live camera."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from gestalt_perception.ros.drivers import DRIVERS, executables, remappings

PACKAGE = "gestalt_perception"
CONFIG = Path(__file__).absolute().parents[1] / "config"
SWITCH = ["true", "false", "True", "False"]


def generate_launch_description() -> LaunchDescription:
    def argument(name: str, default: str, description: str, choices: list[str] | None = None) -> object:
        return DeclareLaunchArgument(name, default_value=default, description=description, choices=choices)

    return LaunchDescription(
        [
            argument("camera", "default", "The driver whose topics to use", list(DRIVERS)),
            argument("color_topic", "", "Colour images, raw or compressed, in place of the driver's topic"),
            argument("depth_topic", "", "Depth images, registered to colour, in place of the driver's topic"),
            argument("info_topic", "", "The colour's camera info, in place of the driver's topic"),
            argument("namespace", "gestalt", "Of the nodes and their outputs; give each camera its own"),
            argument("params_file", str(CONFIG / "params.yaml"), "ROS parameter file"),
            argument("use_sim_time", "false", "Follow /clock", SWITCH),
            argument("single_process", "false", "Run one node in place of three", SWITCH),
            argument("curves", "false", "Also start the curve grouper", SWITCH),
            argument("rviz", "false", "Also start RViz", SWITCH),
            argument("fixed_frame", "", "RViz's fixed frame, in place of the driver's optical frame"),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    is_on = {name: given[name].lower() == "true" for name in ("use_sim_time", "single_process", "curves", "rviz")}
    common = {"namespace": given["namespace"], "parameters": [{"use_sim_time": is_on["use_sim_time"]}]}
    actions = [
        Node(
            package=PACKAGE,
            executable=executable,
            # As one of `parameters`, a misspelt path would be passed over with only a warning.
            ros_arguments=["--params-file", str(Path(given["params_file"]).expanduser())],
            remappings=remappings(given["camera"], given["color_topic"], given["depth_topic"], given["info_topic"]),
            output="screen",
            **common,
        )
        for executable in executables(is_on["single_process"]) + ["curve_node"] * is_on["curves"]
    ]
    if is_on["rviz"]:
        view = ["-d", str(CONFIG / "gestalt.rviz"), "-f", given["fixed_frame"] or DRIVERS[given["camera"]].frame]
        actions.append(Node(package="rviz2", executable="rviz2", arguments=view, **common))
    return actions
