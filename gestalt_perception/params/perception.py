"""Parameters of the stages from the frame to the rated segments."""

from dataclasses import dataclass

from gestalt_perception.params.base import Group, param
from gestalt_perception.types import InputError


@dataclass(frozen=True)
class WorkspaceParams(Group):
    """Where objects may be."""

    low: tuple[float, ...] = param((-10.0, -10.0, 0.0), "Low corner of the workspace box, in the optical frame (m)")
    high: tuple[float, ...] = param((10.0, 10.0, 4.0), "High corner of the workspace box, in the optical frame (m)")
    exclusion_mask: str = param("", "Image file that is non-zero where nothing may be found, such as on the robot")

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(low >= high for low, high in zip(self.low, self.high, strict=True)):
            raise InputError(f"workspace.low {self.low} must be below workspace.high {self.high} on each axis")


@dataclass(frozen=True)
class SupportParams(Group):
    """The search for the planes that things stand on."""

    up: tuple[float, ...] = param((0.0, 0.0, 0.0), "Direction of up in the optical frame, if known; zeros if not")
    up_tolerance_deg: float = param(25.0, "How far a support's normal may be from `up`", 1, 90)


@dataclass(frozen=True)
class AttentionParams(Group):
    """Symmetry saliency and fixations."""

    max_fixations: int = param(500, "Most fixations in a frame", 1, 2000)
    source: str = param("symmetry", "What draws fixations; `random` is for ablations", choices=("symmetry", "random"))


@dataclass(frozen=True)
class SegmentationParams(Group):
    """Superpixels and the MRF."""

    use_color: bool = param(True, "Use the colour cue")
    use_depth: bool = param(True, "Use the depth cue")
    use_plane: bool = param(True, "Use the plane cue")
    max_iterations: int = param(8, "Most graph cuts for one fixation and setting", 1, 50)


@dataclass(frozen=True)
class GoodnessParams(Group):
    """Rating and choosing among the candidates."""

    model: str = param("network", "How the measures are combined", choices=("network", "linear"))
    min_goodness: float = param(0.5, "Segments below this are not objects", 0, 1)
