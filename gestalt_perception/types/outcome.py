"""The result of one frame."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gestalt_perception.types.base import Array
from gestalt_perception.types.result import SceneObject
from gestalt_perception.types.stages import Candidates, Cloud, Fixations, Superpixels, Support


@dataclass(frozen=True, eq=False)
class Result:
    """The objects of one frame, best first, and the stages that led to them.

    If the frame has a pose, `objects`, `support` and `fixations` are in the base frame. `cloud` never is.
    """

    working_labels: Array  # `labels` at the cloud's resolution
    objects: tuple[SceneObject, ...]
    target: SceneObject | None  # the first object if it can be picked
    cloud: Cloud
    support: Support
    fixations: Fixations
    superpixels: Superpixels
    candidates: Candidates
    refine: Callable[[Cloud, Array], Array] = field(repr=False)  # makes `labels` of `working_labels`
    problem: str = ""  # what is wrong with the frame, if it cannot be trusted; there are no objects then
    has_masks: bool = False  # the caller's masks took the segmenter's place
    frame_id: str = ""  # the name of the base frame; empty in the optical frame
    source: "Result | None" = field(default=None, repr=False)  # in the optical frame, if this is not
    survey: Any = field(default=None, repr=False)  # what planning found out, which saves a tracker that work

    @cached_property
    def labels(self) -> Array:
        """uint16 image of the frame's size: 0 background, 1 the best object, 2 the next. Made when first read."""
        return self.source.labels if self.source else self.refine(self.cloud, self.working_labels)

    @property
    def optical(self) -> "Result":
        """The same result in the camera's optical frame."""
        return self.source or self

    @property
    def why_no_target(self) -> str:
        """The cause in one line; empty if there is a target."""
        if self.target or self.problem:
            return self.problem
        if not self.objects:
            return "no object in view"
        return "no object can be picked" if self.objects[0].passed_over else "the requested object is not in view"
