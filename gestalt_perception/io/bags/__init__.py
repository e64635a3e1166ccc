"""Reading and writing bags, without ROS."""

from gestalt_perception.io.bags.frames import Bag, FrameMessages

__all__ = ["Bag", "FrameMessages"]
