"""What a sequence adds to single frames: the camera's motion, common fate, identities and a steady target."""

from gestalt_perception.tracking.fate import CommonFate
from gestalt_perception.tracking.identities import Identities
from gestalt_perception.tracking.motion import warm_up_search
from gestalt_perception.tracking.steady import SteadyTarget
from gestalt_perception.tracking.views import View, make_view

__all__ = ["CommonFate", "Identities", "SteadyTarget", "View", "make_view", "warm_up_search"]
