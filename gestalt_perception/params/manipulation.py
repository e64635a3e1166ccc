"""Parameters of grasping and tracking."""

from dataclasses import dataclass

from gestalt_perception.params.base import Group, param
from gestalt_perception.types import InputError


@dataclass(frozen=True)
class GripperParams(Group):
    """A parallel gripper: two fingers on a palm."""

    opening: float = param(0.0, "Widest opening (m); 0 sets no limit", 0, 1)
    finger_length: float = param(0.05, "From the palm to the fingertips (m)", 0.015, 0.3)
    finger_width: float = param(0.02, "Size of a finger across the closing direction (m)", 0.002, 0.2)
    finger_thickness: float = param(0.01, "Size of a finger along the closing direction (m)", 0.001, 0.1)
    palm_width: float = param(0.06, "Size of the palm across the closing direction (m)", 0.002, 0.4)
    min_clearance: float = param(
        0.01, "Least play of the open fingers around the object, both sides together (m)", 0, 0.04
    )
    min_goodness: float = param(0.75, "Objects below this are listed but not picked, unless one is requested", 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.opening <= self.min_clearance:
            raise InputError(
                f"gripper.opening ({self.opening:g} m) must be more than gripper.min_clearance "
                f"({self.min_clearance:g} m), or 0 for no limit"
            )


@dataclass(frozen=True)
class TrackingParams(Group):
    """Identities and the target through a sequence."""

    switch_margin: float = param(0.1, "Goodness by which another object must beat the target to replace it", 0, 1)
    patience: int = param(5, "Frames in a row that the target must be beaten, hidden or unpickable to lose", 1, 1000)
    mask_frames: int = param(30, "Frames for which a still object keeps its mask when they cut it otherwise", 0, 1000)
    memory: float = param(2.0, "How long an unseen object keeps its id; a longer gap in time resets (s)", 0, 3600)
    skip_time: float = param(60.0, "How long a skipped object is passed over (s)", 0, 86400)
    common_fate: bool = param(True, "Join parts that move together, and split parts that move apart")
