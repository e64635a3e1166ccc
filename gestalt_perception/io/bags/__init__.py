"""Reading and writing bags, without ROS."""

from gestalt_perception.io.bags.frames import Bag, FrameMessages
from gestalt_perception.io.bags.tf import read_transforms

__all__ = ["Bag", "FrameMessages", "read_transforms"]
