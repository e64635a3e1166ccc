"""The vocabulary: frozen dataclasses of NumPy arrays."""

from gestalt_perception.types.base import Array, InputError
from gestalt_perception.types.camera import Camera
from gestalt_perception.types.frame import ALIGN_DEPTH, ASPECT_TOLERANCE, MAX_PIXELS, Frame, check_size
from gestalt_perception.types.outcome import Result
from gestalt_perception.types.result import PASSED_OVER, Box, Grasp, Refusal, SceneObject
from gestalt_perception.types.stages import Candidates, Cloud, Fixations, Segments, Superpixels, Support

__all__ = [
    "ALIGN_DEPTH",
    "ASPECT_TOLERANCE",
    "MAX_PIXELS",
    "PASSED_OVER",
    "Array",
    "Box",
    "Camera",
    "Candidates",
    "Cloud",
    "Fixations",
    "Frame",
    "Grasp",
    "InputError",
    "Refusal",
    "Result",
    "SceneObject",
    "Segments",
    "Superpixels",
    "Support",
    "check_size",
]
