"""What the user gets. Lengths are in metres in the camera's optical frame."""

from dataclasses import dataclass

from gestalt_perception.types.base import Array
from gestalt_perception.types.gripper import GRIPPERS, Gripper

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
    """z is the approach direction, and the fingers close along y. A suction grasp has no width and no clearance."""

    position: Array  # (3,) midway between the fingertips, or where the cup touches
    orientation: Array  # (4,) x y z w
    width: float  # of the object between the fingers
    clearance: float  # open the fingers to `width + clearance` for the approach
    score: float  # in [0, 1]; the higher, the likelier to hold
    gripper: Gripper = GRIPPERS["robotiq_2f85"]  # the one that it is for


@dataclass(frozen=True, eq=False)
class Refusal:
    """Why an object is "too wide" or has "no free grasp". It is for people to look at; never execute its grasp."""

    attempt: Grasp  # the one that came nearest to being offered; if the object is too wide, the narrowest
    cause: str  # a few words, such as "an obstacle is in the way"
    obstacle: Array | None  # (3,) the place that is in the way, or was not seen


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
    refusal: Refusal | None = None

    @property
    def grasp(self) -> Grasp | None:
        """The best grasp."""
        return self.grasps[0] if self.grasps else None
