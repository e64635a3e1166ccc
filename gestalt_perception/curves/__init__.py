"""The edgel curve grouper of Ommer and Buhmann. It needs neither depth nor ROS."""

from gestalt_perception.curves.depth import depth_continuity
from gestalt_perception.curves.edgels import Edgels
from gestalt_perception.curves.grouper import group_curves
from gestalt_perception.curves.result import Curve, Curves
from gestalt_perception.curves.votes import Relation
from gestalt_perception.params.curves import PRESETS, CurveParams

__all__ = ["PRESETS", "Curve", "CurveParams", "Curves", "Edgels", "Relation", "depth_continuity", "group_curves"]
