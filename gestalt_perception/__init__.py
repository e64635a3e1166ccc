"""Find and pick objects that were never seen before, from one RGB-D camera.

The names below are imported on first use, since launch files load this package in an interpreter that lacks Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gestalt_perception.curves import group_curves
    from gestalt_perception.io.frames import read_frame
    from gestalt_perception.params import Params
    from gestalt_perception.pipeline import Pipeline, rate_masks
    from gestalt_perception.tracker import Tracker
    from gestalt_perception.types import Camera, Frame, InputError, Result

_MODULES = {
    "Camera": "types",
    "Frame": "types",
    "InputError": "types",
    "Params": "params",
    "Pipeline": "pipeline",
    "Result": "types",
    "Tracker": "tracker",
    "group_curves": "curves",
    "rate_masks": "pipeline",
    "read_frame": "io.frames",
}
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


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
