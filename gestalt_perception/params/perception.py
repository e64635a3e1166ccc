"""Parameters of the stages from the frame to the rated segments."""

from dataclasses import dataclass

from gestalt_perception.params.base import Group, param
from gestalt_perception.types import InputError


@dataclass(frozen=True)
class WorkspaceParams(Group):
    """Where objects may be."""

    low: tuple[float, ...] = param(
        (-1000.0, -1000.0, -1000.0), "Low corner of the workspace box, in the base or optical frame (m)"
    )
    high: tuple[float, ...] = param((1000.0, 1000.0, 1000.0), "High corner of the workspace box, in the same frame (m)")
    max_depth: float = param(
        4.0, "Nothing is looked for farther from the camera, unless the box ends there (m)", 0.05, 100
    )
    exclusion_mask: str = param("", "Image file that is non-zero where nothing may be found, such as on the robot")

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(low >= high for low, high in zip(self.low, self.high, strict=True)):
            raise InputError(f"workspace.low {self.low} must be below workspace.high {self.high} on each axis")


@dataclass(frozen=True)
class SupportParams(Group):
    """The search for the planes that things stand on."""

    up: tuple[float, ...] = param(
        (0.0, 0.0, 0.0),
        "Direction of up in the base or optical frame; zeros for the base frame's z, or if it is unknown",
    )
    up_tolerance_deg: float = param(25.0, "How far a support's normal may be from `up`", 1, 90)
    use_color: bool = param(True, "Let what differs in colour from the support draw attention, however flat it is")


@dataclass(frozen=True)
class AttentionParams(Group):
    """Symmetry saliency and fixations."""

    max_fixations: int = param(2000, "Most fixations in a frame", 1, 10000)
    source: str = param("symmetry", "What draws fixations; `random` is for ablations", choices=("symmetry", "random"))


@dataclass(frozen=True)
class SegmentationParams(Group):
    """Superpixels and the MRF."""

    use_color: bool = param(True, "Use the colour cue")
    use_depth: bool = param(True, "Use the depth cue")
    use_plane: bool = param(True, "Use the plane cue")
    use_contours: bool = param(True, "Look for the seams between flush things")
    max_iterations: int = param(8, "Most graph cuts for one fixation and setting", 1, 50)

    @property
    def unused(self) -> list[str]:
        """The groups of cues that are switched off."""
        return [group for group in ("color", "depth", "plane") if not getattr(self, f"use_{group}")]


@dataclass(frozen=True)
class GoodnessParams(Group):
    """Rating and choosing among the candidates."""

    model: str = param("network", "How the measures are combined", choices=("network", "linear"))
    min_goodness: float = param(
        0.5, "Small segments below this are not objects, nor large ones below its square root", 0, 1
    )
