"""From segments to things that an arm can pick: points, boxes, grasps and the order of picking."""

from gestalt_perception.manipulation.target import DOUBTFUL, choose_target

__all__ = ["DOUBTFUL", "choose_target"]
