"""Parameters of tracking."""

from dataclasses import dataclass

from gestalt_perception.params.base import Group, param


@dataclass(frozen=True)
class TrackingParams(Group):
    """Identities and the target through a sequence."""

    switch_margin: float = param(0.1, "Goodness by which another object must beat the target to replace it", 0, 1)
    patience: int = param(5, "Frames in a row that the target must be beaten, hidden or unpickable to lose", 1, 1000)
    mask_frames: int = param(30, "Frames for which a still object keeps its mask when they cut it otherwise", 0, 1000)
    memory: float = param(2.0, "How long an unseen object keeps its id; a longer gap in time resets (s)", 0, 3600)
    skip_time: float = param(60.0, "How long a skipped object is passed over (s)", 0, 86400)
    common_fate: bool = param(True, "Join parts that move together, and split parts that move apart")
