"""From segments to things that an arm can pick: points, boxes, grasps and the order of picking."""

from gestalt_perception.manipulation.cover import covering_box
from gestalt_perception.manipulation.target import (
    DOUBTFUL,
    HELD,
    choose_target,
    preference,
    revise_grasps,
    search_again,
)

__all__ = ["DOUBTFUL", "HELD", "choose_target", "covering_box", "preference", "revise_grasps", "search_again"]
