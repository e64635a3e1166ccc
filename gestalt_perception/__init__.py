"""Find and pick objects that were never seen before, from one RGB-D camera."""

from gestalt_perception.io.frames import read_frame
from gestalt_perception.types import Camera, Frame, InputError

__all__ = ["Camera", "Frame", "InputError", "read_frame"]
