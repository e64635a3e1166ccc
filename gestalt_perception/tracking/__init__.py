"""What a sequence adds to single frames: the camera's motion, common fate, identities and a steady target."""

from gestalt_perception.tracking.fate import CommonFate
from gestalt_perception.tracking.identities import Identities, Track
from gestalt_perception.tracking.masks import SteadyMasks, warm_up_masks
from gestalt_perception.tracking.motion import warm_up_search
from gestalt_perception.tracking.steady import SteadyTarget
from gestalt_perception.tracking.views import View, make_view

__all__ = [
    "CommonFate",
    "Identities",
    "SteadyMasks",
    "SteadyTarget",
    "Track",
    "View",
    "make_view",
    "warm_up_masks",
    "warm_up_search",
]
