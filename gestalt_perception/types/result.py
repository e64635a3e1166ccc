"""What the user gets. Lengths are in metres in the camera's optical frame."""

from dataclasses import dataclass

from gestalt_perception.types.base import Array
from gestalt_perception.types.stages import Candidates, Cloud, Fixations, Superpixels, Support

# Why an object is not offered as the target. Tables carry the index, so add new reasons at the end.
PASSED_OVER = (
    "",
    "under another object",
    "cut off by the image border",
    "too wide",
    "no free grasp",
    "skipped",
    "waiting for the target",
    "doubtful segment",
    "held or touched by an arm",
    "cut by the workspace or the mask",
)


@dataclass(frozen=True, eq=False)
class Box:
    """An oriented box: z along the axis nearest the support's normal, x along the longer of the other two."""

    center: Array  # (3,)
    size: Array  # (3,)
    orientation: Array  # (4,) x y z w


@dataclass(frozen=True, eq=False)
class Grasp:
    """A parallel-gripper grasp: z is the approach direction, and the fingers close along y."""

    position: Array  # (3,) midway between the fingertips
    orientation: Array  # (4,) x y z w
    width: float  # of the object between the fingers
    clearance: float  # open the fingers to `width + clearance` for the approach
    score: float  # in [0, 1]; the higher, the likelier to hold


@dataclass(frozen=True, eq=False)
class SceneObject:
    """One object that was found."""

    label: int  # its value in `Result.labels`, which is its rank
    id: int  # steady through a tracked sequence; equal to the label in a single frame
    goodness: float
    measures: dict[str, float]
    centroid: Array  # (3,)
    points: Array  # (n, 3) at working resolution
    box: Box
    grasps: tuple[Grasp, ...]  # distinct, best first; none for an object that is passed over
    passed_over: str  # one of PASSED_OVER; empty if the object can be picked now
    requested: bool = False  # a fixation from outside asked for it

    @property
    def grasp(self) -> Grasp | None:
        """The best grasp."""
        return self.grasps[0] if self.grasps else None


@dataclass(frozen=True, eq=False)
class Result:
    """The objects of one frame, best first, and the stages that led to them."""

    labels: Array  # uint16 image of the frame's size: 0 background, 1 the best object, 2 the next...
    objects: tuple[SceneObject, ...]
    target: SceneObject | None  # the first object if it can be picked
    cloud: Cloud
    support: Support
    fixations: Fixations
    superpixels: Superpixels
    candidates: Candidates
