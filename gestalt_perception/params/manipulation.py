"""Parameters of grasping."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gestalt_perception.params.base import Group, param
from gestalt_perception.types import InputError
from gestalt_perception.types.gripper import GRIPPERS, Gripper

_OF_MODEL = -1.0
_LEAST = {"finger_length": 0.015, "finger_width": 0.002, "finger_thickness": 0.001, "cup_diameter": 0.004}


def _size(help: str, high: float) -> Any:
    return param(_OF_MODEL, f"{help} (m); -1 takes the model's", _OF_MODEL, high)


@dataclass(frozen=True)
class GripperParams(Group):
    """Two fingers or a suction cup, on a palm and a wrist. Sizes that are set win over the model's."""

    model: str = param("robotiq_2f85", "The gripper whose sizes apply", choices=tuple(GRIPPERS))
    opening: float = _size("Widest opening, or 0 for no limit", 1)
    finger_length: float = _size("From the palm to the fingertips, or to the cup's lip", 0.5)
    finger_width: float = _size("Size of a finger across the closing direction", 0.2)
    finger_thickness: float = _size("Size of a fingertip along the closing direction", 0.1)
    finger_taper: float = _size("How much thicker a finger is at the palm", 0.1)
    palm_width: float = _size("Size of the palm across the closing direction", 0.4)
    palm_length: float = _size("Size of the palm along the closing direction", 0.6)
    palm_depth: float = _size("From the palm's face to the wrist", 0.4)
    wrist_diameter: float = _size("Size of the wrist behind the palm", 0.4)
    cup_diameter: float = _size("Size of the cup of the model `suction`", 0.2)
    min_clearance: float = param(
        0.006, "Least play of the open fingers around the object, both sides together (m)", 0, 0.04
    )
    min_score: float = param(0.7, "Grasps that score less are not offered", 0.01, 1)
    min_goodness: float = param(
        0.75, "Objects below this are not picked unless requested; those a little above it are picked last", 0, 1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in self._given().items():
            if value < (least := _LEAST.get(name, 0)):
                raise InputError(f"gripper.{name} must be at least {least:g}, or -1 for the model's, not {value:g}")
        if 0 < self.opening <= self.min_clearance:
            raise InputError(
                f"gripper.opening ({self.opening:g} m) must be more than gripper.min_clearance "
                f"({self.min_clearance:g} m), or 0 for no limit"
            )

    @cached_property
    def shape(self) -> Gripper:
        """The model with the sizes that are set."""
        model = GRIPPERS[self.model]
        shape = model._replace(**self._given())
        return shape._replace(opening=shape.opening or math.inf, cup_diameter=model.cup_diameter and shape.cup_diameter)

    def _given(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in Gripper._fields if getattr(self, name) != _OF_MODEL}
