"""The pipeline on a live camera."""

import shutil
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch_ros.actions import Node

from gestalt_perception.ros.drivers import DEPTH_INFO, DRIVERS, executables, remappings, replay_remappings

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
            argument("depth_topic", "", "Depth images or point clouds, in place of the driver's topic"),
            argument("info_topic", "", "The colour's camera info, in place of the driver's topic"),
            argument("depth_info_topic", "", "The depth's camera info, in place of the one beside its images"),
            argument("masks_topic", "", "Label images that take the segmenter's place"),
            argument("base_frame", "", "The robot's frame for all results; empty for the parameter file's"),
            argument("scene_topic", "", "Where the planning scene goes, such as MoveIt's /planning_scene"),
            argument("namespace", "gestalt", "Of the nodes and their outputs; give each camera its own"),
            argument("params_file", str(CONFIG / "params.yaml"), "ROS parameter file"),
            argument("use_sim_time", "false", "Follow /clock", SWITCH),
            argument("single_process", "false", "Run one node in place of three", SWITCH),
            argument("curves", "false", "Also start the curve grouper", SWITCH),
            argument("rviz", "false", "Also start RViz", SWITCH),
            argument("fixed_frame", "", "RViz's fixed frame, in place of the base or the optical frame"),
            argument("replayed", "false", "The camera is a replay in the same namespace", SWITCH),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context: LaunchContext) -> list[Node | LogInfo]:
    given = context.launch_configurations
    is_on = {name: str(value).lower() == "true" for name, value in given.items()}
    values = {"use_sim_time": is_on["use_sim_time"]}
    rules = replay_remappings(given["namespace"]) if is_on["replayed"] else []  # the first rule for a topic wins
    rules += remappings(given["camera"], given["color_topic"], given["depth_topic"], given["info_topic"])
    named = {DEPTH_INFO: "depth_info_topic", "masks": "masks_topic", "planning_scene": "scene_topic"}
    rules += [(topic, given[name]) for topic, name in named.items() if given[name]]
    common = {"namespace": given["namespace"], "remappings": rules}
    programs = executables(is_on["single_process"]) + ["curve_node"] * is_on["curves"]
    settings = {"base_frame": given["base_frame"]} if given["base_frame"] else {}
    if given["masks_topic"]:
        settings["use_masks"] = True
        programs = [program for program in programs if program != "segmenter_node"]
    # As one of `parameters`, a misspelt path would be passed over with only a warning.
    file = ["--params-file", str(Path(given["params_file"]).expanduser())]
    ours = {"package": PACKAGE, "ros_arguments": file, "parameters": [values | settings], "output": "screen"}
    actions = [Node(executable=program, **ours, **common) for program in programs]
    if is_on["rviz"] and not shutil.which("rviz2"):
        actions.append(LogInfo(msg="RViz is not installed, so the nodes run without it; their picture is `overlay`"))
    elif is_on["rviz"]:
        frame = given["fixed_frame"] or given["base_frame"] or DRIVERS[given["camera"]].frame
        view = ["-d", str(CONFIG / "gestalt.rviz"), "-f", frame]
        actions.append(Node(package="rviz2", executable="rviz2", arguments=view, parameters=[values], **common))
    return actions
