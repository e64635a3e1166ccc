"""Parameters of grasping and tracking."""

from dataclasses import dataclass

from gestalt_perception.params.base import Group, param


@dataclass(frozen=True)
class GripperParams(Group):
    """A parallel gripper."""

    opening: float = param(0.0, "Widest opening (m); 0 sets no limit", 0, 1)


@dataclass(frozen=True)
class TrackingParams(Group):
    """Identities and the target through a sequence."""

    switch_margin: float = param(0.1, "Goodness by which another object must beat the target to replace it", 0, 1)
