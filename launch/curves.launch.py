"""The curve grouper alone, on any colour camera."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from gestalt_perception.ros.drivers import DEFAULT

ARGUMENTS = (
    ("color_topic", DEFAULT.color, "Colour images, raw or compressed"),
    ("namespace", "gestalt", "Of the node and its outputs; give each camera its own"),
    ("params_file", "", "ROS parameter file, such as config/curves_paper.yaml"),
    ("use_sim_time", "false", "Follow /clock"),
)


def generate_launch_description() -> LaunchDescription:
    declared = [DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in ARGUMENTS]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    node = Node(
        package="gestalt_perception",
        executable="curve_node",
        namespace=given["namespace"],
        parameters=[{"use_sim_time": given["use_sim_time"].lower() == "true"}],
        ros_arguments=["--params-file", str(Path(given["params_file"]).expanduser())] if given["params_file"] else [],
        remappings=[(DEFAULT.color, given["color_topic"])],
        output="screen",
    )
    return [node]
