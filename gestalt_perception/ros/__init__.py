"""The ROS 2 nodes: thin shells over the library. Nothing else imports rclpy.

Launch files load this module and `drivers`, so both import only the standard library.
"""

from importlib.util import find_spec


def require_ros() -> None:
    """Refuse to go on without rclpy."""
    from gestalt_perception.types import InputError

    if not find_spec("rclpy"):
        raise InputError("this needs ROS 2: source its setup file, or install this package with the extra [ros]")
