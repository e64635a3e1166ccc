"""Find and pick objects that were never seen before, from one RGB-D camera."""

from gestalt_perception.curves import group_curves
from gestalt_perception.io.frames import read_frame
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline, rate_masks
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import Camera, Frame, InputError, Result

__all__ = [
    "Camera",
    "Frame",
    "InputError",
    "Params",
    "Pipeline",
    "Result",
    "Tracker",
    "group_curves",
    "rate_masks",
    "read_frame",
]
