"""From segments to things that an arm can pick: points, boxes, grasps and the order of picking."""

from gestalt_perception.manipulation.target import choose_target

__all__ = ["choose_target"]
