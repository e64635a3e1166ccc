"""What a sequence adds to single frames: the camera's motion, common fate, identities and a steady target."""

from gestalt_perception.tracking.fate import CommonFate
from gestalt_perception.tracking.identities import Identities, Track
from gestalt_perception.tracking.masks import TRUSTED, disputed, least_goodness, restore
from gestalt_perception.tracking.motion import warm_up_search
from gestalt_perception.tracking.offers import Offer, Offers
from gestalt_perception.tracking.sightings import Evidence, sight
from gestalt_perception.tracking.steady import SteadyTarget
from gestalt_perception.tracking.verdicts import Regrouping
from gestalt_perception.tracking.viewpoints import Whereabouts
from gestalt_perception.tracking.views import STILL, View, inverse, make_view

__all__ = [
    "STILL",
    "TRUSTED",
    "CommonFate",
    "Evidence",
    "Identities",
    "Offer",
    "Offers",
    "Regrouping",
    "SteadyTarget",
    "Track",
    "View",
    "Whereabouts",
    "disputed",
    "inverse",
    "least_goodness",
    "make_view",
    "restore",
    "sight",
    "warm_up_search",
]
