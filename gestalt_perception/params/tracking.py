"""Parameters of tracking."""

from dataclasses import dataclass

from gestalt_perception.params.base import Group, param


@dataclass(frozen=True)
class TrackingParams(Group):
    """Identities and the target through a sequence."""

    switch_margin: float = param(0.1, "Goodness by which another object must beat the target to replace it", 0, 1)
    patience: int = param(5, "Frames in a row that the target must be beaten or hidden to lose", 1, 1000)
    mask_frames: int = param(30, "Most frames for which a still object keeps its mask against them", 0, 1000)
    memory: float = param(2.0, "How long a missing object keeps its id, and the longest gap in time (s)", 0, 3600)
    skip_time: float = param(60.0, "How long other objects come before a skipped one (s)", 0, 86400)
    common_fate: bool = param(True, "Join parts that move together, and split parts that move apart")
