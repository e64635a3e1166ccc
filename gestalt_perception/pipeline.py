"""The whole method: from one RGB-D frame to ranked objects and a target. `Stages` has the order of the work."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from gestalt_perception import checks
from gestalt_perception.attention import find_fixations, saliency_map
from gestalt_perception.geometry.borders import refine_labels
from gestalt_perception.geometry.cloud import make_cloud
from gestalt_perception.goodness import (
    describe_patches,
    predict_goodness,
    rank_candidates,
    rate_labels,
    requested_label,
)
from gestalt_perception.goodness.patches import Patch
from gestalt_perception.io.images import read_array
from gestalt_perception.kernels.threads import beside
from gestalt_perception.manipulation import choose_target
from gestalt_perception.masks import mask_patches, working_labels
from gestalt_perception.models.weights import load_weights
from gestalt_perception.params import Params
from gestalt_perception.placing import in_base_frame, optical_support
from gestalt_perception.segmentation import Scene, describe_scene, grow_segments
from gestalt_perception.support import find_support, settle_support
from gestalt_perception.types import (
    Array,
    Camera,
    Candidates,
    Cloud,
    Fixations,
    Frame,
    InputError,
    Result,
    Segments,
    Superpixels,
    Support,
)

T = TypeVar("T")


class _stage(cached_property[T]):
    """Without the lock that Python has before 3.12, under which all frames would wait for one another."""

    def __get__(self, instance: Any, owner: Any = None) -> T:  # type: ignore[override]
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self.attrname] = self.func(instance)
        return value


@dataclass(eq=False)
class Stages:
    """One frame on its way through a pipeline. Each stage runs once, when it or a later one is first read.

    Assign a stage that was made elsewhere, as by another node, and it is used in place of running it.
    """

    pipeline: "Pipeline"
    frame: Frame
    at: tuple[float, float] | None = None
    masks: Array | None = None
    clock: Callable[[str], AbstractContextManager[Any]] = nullcontext  # is entered with the name of each stage

    @_stage
    def cloud(self) -> Cloud:
        return self._run(self.pipeline.prepare, self.frame)

    @_stage
    def support(self) -> Support:
        return self._run(self.pipeline.find_support, self.cloud)

    @_stage
    def problem(self) -> str:
        return self._run(self.pipeline.check, self.cloud)

    @_stage
    def fixations(self) -> Fixations:
        return self._run(self.pipeline.attend, self.cloud, self.support, self.at)

    @_stage
    def scene(self) -> Scene:
        return self._run(self.pipeline.describe, self.cloud, self.support)

    @_stage
    def superpixels(self) -> Superpixels:
        return self.scene.superpixels()

    @_stage
    def candidates(self) -> Candidates:
        if self.masks is not None:
            return Candidates(np.zeros((0, len(self.superpixels.objectness)), bool), np.zeros(0, np.int32))
        return self._run(self.pipeline.segment, self.cloud, self.scene, self.fixations)

    @_stage
    def segments(self) -> Segments:
        seen = self.cloud, self.support, self.fixations, self.superpixels
        if self.masks is not None:
            return self._run(self.pipeline.adopt, *seen, self.masks)
        return self._run(self.pipeline.rank, *seen, self.candidates)

    @_stage
    def result(self) -> Result:
        if "superpixels" not in vars(self):
            self._look_while_describing()
        candidates = self.candidates  # before the superpixels, whose arms are found meanwhile
        earlier = self.cloud, self.support, self.fixations, self.superpixels, candidates
        nothing = np.zeros(self.cloud.allowed.shape, np.uint16)
        result = Result(nothing, (), None, *earlier, refine_labels, self.problem, self.masks is not None)
        if not self.problem:
            result = self._run(self.pipeline.plan, result, self.segments)
        return self.pipeline.offer(result, bool(self.fixations.requested.any()))

    @_stage
    def saliency(self) -> Array:
        return saliency_map(self.cloud, self.support)

    def _look_while_describing(self) -> None:
        _ = self.cloud, self.support  # which both threads read
        looked = beside(lambda: (self.fixations, self.problem))
        _ = self.scene
        looked()

    def _run(self, stage: Callable[..., T], *inputs: Any) -> T:
        with self.clock(stage.__name__):
            return stage(*inputs)


class Pipeline:
    """Finds the objects in RGB-D frames. It keeps nothing from one frame to the next."""

    def __init__(self, params: Params | None = None) -> None:
        self.params = params or Params()
        self._weights = load_weights(self.params.weights)
        mask = self.params.workspace.exclusion_mask
        self._excluded = np.array(np.atleast_3d(read_array(mask))[..., :3].any(axis=2), np.uint8) if mask else None

    def process(self, frame: Frame, at: tuple[float, float] | None = None, masks: Array | None = None) -> Result:
        """Find the objects in one frame, best first. The object at the pixel `at`, if given, becomes the target.

        `masks` take the segmenter's place: (n, h, w) booleans, or an (h, w) image of labels with 0 for none.
        """
        return Stages(self, frame, at, masks).result

    def prepare(self, frame: Frame) -> Cloud:
        """The frame at working resolution, which every stage reads."""
        if self.params.base_frame and frame.pose is None:
            raise InputError(
                f"base_frame is {self.params.base_frame!r}, but the frame has no pose of the camera in it: "
                "give one, or leave base_frame empty"
            )
        return make_cloud(frame, self.params.workspace, self._excluded)

    def find_support(self, cloud: Cloud) -> Support:
        """The planes that things stand on."""
        return find_support(cloud, self.params.support, self._weights)

    def check(self, cloud: Cloud) -> str:
        """What is wrong with a frame that would give wrong poses; empty for a sound one."""
        return checks.find_problem(cloud, self.params.checks, self.params.workspace)

    def attend(self, cloud: Cloud, support: Support, at: tuple[float, float] | None = None) -> Fixations:
        """Where to look."""
        return find_fixations(cloud, support, self.params.attention, at)

    def describe(self, cloud: Cloud, support: Support) -> Scene:
        """The superpixels and their MRF. They need no fixations, so `Stages` makes both at once."""
        return describe_scene(cloud, support, self.params.segmentation, self._weights)

    def segment(self, cloud: Cloud, scene: Scene, fixations: Fixations) -> Candidates:
        """The segments that grow from the fixations."""
        return grow_segments(cloud, scene, fixations, self.params.segmentation, self._weights)

    def rank(
        self, cloud: Cloud, support: Support, fixations: Fixations, superpixels: Superpixels, candidates: Candidates
    ) -> Segments:
        """The best disjoint candidates."""
        params = self.params.goodness
        return rank_candidates(cloud, support, fixations, superpixels, candidates, params, self._weights)

    def adopt(
        self, cloud: Cloud, support: Support, fixations: Fixations, superpixels: Superpixels, masks: Array
    ) -> Segments:
        """Somebody else's masks as rated segments. Where they overlap, the better figure wins."""

        def goodness(patches: Sequence[Patch]) -> Array:
            cues = describe_patches(cloud, support, superpixels, patches)
            return predict_goodness(cues, self.params.goodness, self._weights)

        segments, _ = self.rate(cloud, support, superpixels, *working_labels(cloud, masks, goodness))
        return replace(segments, requested=requested_label(cloud, fixations, segments.labels))

    def rate(
        self, cloud: Cloud, support: Support, superpixels: Superpixels, labels: Array, count: int
    ) -> tuple[Segments, Array]:
        """The labels 1 to `count` of a working image as rated segments, and the index that each had there."""
        return rate_labels(cloud, support, superpixels, labels, count, self.params.goodness, self._weights)

    def plan(self, result: Result, segments: Segments) -> Result:
        """The result with these segments as its objects: boxes, grasps, and the order of picking."""
        support = settle_support(result.cloud, result.support, segments.labels)
        labels, objects, survey = choose_target(result.cloud, support, segments, self.params.gripper)
        return replace(result, support=support, working_labels=labels, objects=objects, survey=survey)

    def offer(self, result: Result, is_asked: bool) -> Result:
        """The robot's result. The first object is the target, unless it is passed over or another was asked for."""
        first = result.objects[0] if result.objects else None
        target = first if first and not first.passed_over and (first.requested or not is_asked) else None
        return in_base_frame(replace(result, target=target), self.params.base_frame)

    def saliency(self, cloud: Cloud, support: Support) -> Array:
        """The saliency map behind the fixations, in [0, 1] at working resolution."""
        return saliency_map(cloud, optical_support(support))

    def describe_masks(self, frame: Frame, masks: Array) -> tuple[Array, Array]:
        """Which of (n, h, w) masks cover any depth, and the cues of those, the measures first."""
        stages = Stages(self, frame)
        present, patches = mask_patches(stages.cloud, masks)
        return present, describe_patches(stages.cloud, stages.support, stages.superpixels, patches)

    def rate_masks(self, frame: Frame, masks: Array) -> Array:
        """The goodness in [0, 1] of (n, h, w) boolean masks from any source; 0 for one without depth."""
        present, cues = self.describe_masks(frame, masks)
        goodness = np.zeros(len(present), np.float32)
        goodness[present] = predict_goodness(cues, self.params.goodness, self._weights)
        return goodness

    def warm_up(self) -> None:
        """Compile or load every kernel, so that the first real frame is as quick as the rest."""
        result = Pipeline().process(warm_up_frame())
        Pipeline(Params().override({"gripper.model": "suction"})).process(warm_up_frame())
        refine_labels(result.cloud, result.working_labels)
        self.rate(result.cloud, result.support, result.superpixels, result.working_labels, len(result.objects))
        checks.warm_up(result.cloud)


def warm_up_frame() -> Frame:
    """Two flush boxes on a table, seen from above: enough to reach every kernel."""
    depth, color = np.full((480, 640), 800, np.uint16), np.full((480, 640, 3), 180, np.uint8)
    depth[200:280, 270:370], color[200:280, 270:370] = 750, (200, 40, 40)
    color[200:280, 319:321] = 40
    return Frame(color, depth, Camera(525, 525, 319.5, 239.5))


def rate_masks(frame: Frame, masks: Array) -> Array:
    """The goodness in [0, 1] of (n, h, w) boolean masks from any source, under the default parameters."""
    return Pipeline().rate_masks(frame, masks)
