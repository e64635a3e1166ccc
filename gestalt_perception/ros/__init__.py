"""The ROS 2 nodes: thin shells over the library. Nothing else imports rclpy."""

from importlib.util import find_spec

from gestalt_perception.types import InputError


def require_ros() -> None:
    """Refuse to go on without rclpy."""
    if not find_spec("rclpy"):
        raise InputError("this needs ROS 2: source its setup file, or install this package with the extra [ros]")
