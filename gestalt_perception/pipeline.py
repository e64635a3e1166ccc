"""The whole method: from one RGB-D frame to ranked objects and a target."""

import cv2
import numpy as np

from gestalt_perception.attention import find_fixations, saliency_map
from gestalt_perception.geometry.borders import refine_labels
from gestalt_perception.geometry.cloud import make_cloud
from gestalt_perception.goodness import crop, describe_patches, predict_goodness, rank_candidates
from gestalt_perception.io.images import read_array
from gestalt_perception.manipulation import choose_target
from gestalt_perception.models.network import one_blas_thread
from gestalt_perception.models.weights import load_weights
from gestalt_perception.params import Params
from gestalt_perception.segmentation import Scene, describe_scene, grow_segments
from gestalt_perception.support import find_support
from gestalt_perception.types import (
    Array,
    Camera,
    Candidates,
    Cloud,
    Fixations,
    Frame,
    InputError,
    Result,
    Superpixels,
    Support,
)


class Pipeline:
    """Finds the objects in RGB-D frames. It keeps nothing from one frame to the next."""

    def __init__(self, params: Params | None = None) -> None:
        self.params = params or Params()
        self._weights = load_weights(self.params.weights)
        mask = self.params.workspace.exclusion_mask
        self._excluded = np.array(np.atleast_3d(read_array(mask))[..., :3].any(axis=2), np.uint8) if mask else None

    def process(self, frame: Frame, at: tuple[float, float] | None = None) -> Result:
        """Find the objects in one frame, best first. The object at the pixel `at`, if given, becomes the target."""
        cloud = self.prepare(frame)
        support = self.find_support(cloud)
        fixations = self.attend(cloud, support, at)
        scene = self.describe(cloud, support)
        candidates = self.segment(cloud, scene, fixations)
        return self.evaluate(cloud, support, fixations, scene.superpixels(), candidates)

    def prepare(self, frame: Frame) -> Cloud:
        """The frame at working resolution, which every stage reads."""
        return make_cloud(frame, self.params.workspace, self._excluded)

    def find_support(self, cloud: Cloud) -> Support:
        """The planes that things stand on."""
        return find_support(cloud, self.params.support, self._weights)

    def attend(self, cloud: Cloud, support: Support, at: tuple[float, float] | None = None) -> Fixations:
        """Where to look."""
        return find_fixations(cloud, support, self.params.attention, at)

    def describe(self, cloud: Cloud, support: Support) -> Scene:
        """The superpixels and their MRF. They need no fixations, so the nodes make both at once."""
        with one_blas_thread:
            return describe_scene(cloud, support, self.params.segmentation, self._weights)

    def segment(self, cloud: Cloud, scene: Scene, fixations: Fixations) -> Candidates:
        """The segments that grow from the fixations."""
        return grow_segments(cloud, scene, fixations, self.params.segmentation, self._weights)

    def evaluate(
        self, cloud: Cloud, support: Support, fixations: Fixations, superpixels: Superpixels, candidates: Candidates
    ) -> Result:
        """The best disjoint candidates as objects, and the target."""
        with one_blas_thread:
            segments = rank_candidates(
                cloud, support, fixations, superpixels, candidates, self.params.goodness, self._weights
            )
            labels, objects = choose_target(cloud, support, segments, self.params.gripper)
        missed = fixations.requested.any() and not segments.requested
        target = objects[0] if objects and not objects[0].passed_over and not missed else None
        return Result(refine_labels(cloud, labels), objects, target, cloud, support, fixations, superpixels, candidates)

    def saliency(self, cloud: Cloud, support: Support) -> Array:
        """The saliency map behind the fixations, in [0, 1] at working resolution."""
        return saliency_map(cloud, support)

    def describe_masks(self, frame: Frame, masks: Array) -> tuple[Array, Array]:
        """Which of (n, h, w) masks cover any depth, and the cues of those, the measures first."""
        masks = np.asarray(masks)
        if masks.shape != (0,) and masks.shape[1:] != frame.depth.shape:
            raise InputError(
                f"masks must have the shape (n, {', '.join(map(str, frame.depth.shape))}), not {masks.shape}"
            )
        if masks.dtype.kind == "f" and not np.isin(masks, (0, 1)).all():
            raise InputError("the masks hold scores, not true and false: apply a threshold first")
        cloud = self.prepare(frame)
        support = self.find_support(cloud)
        size = cloud.allowed.shape[::-1]
        small = [
            cv2.resize(mask.astype(np.bool_, copy=False).view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
            for mask in masks
        ]
        has_depth = (cloud.points[2] > 0).view(np.uint8)
        present = np.array([cv2.countNonZero(mask & has_depth) > 0 for mask in small], np.bool_)
        patches = [crop(mask) for mask, kept in zip(small, present, strict=True) if kept]
        with one_blas_thread:
            return present, describe_patches(cloud, support, self.describe(cloud, support).superpixels(), patches)

    def rate_masks(self, frame: Frame, masks: Array) -> Array:
        """The goodness in [0, 1] of (n, h, w) boolean masks from any source; 0 for one without depth."""
        present, cues = self.describe_masks(frame, masks)
        goodness = np.zeros(len(present), np.float32)
        goodness[present] = predict_goodness(cues, self.params.goodness, self._weights)
        return goodness

    def warm_up(self) -> None:
        """Compile or load every kernel, so that the first real frame is as quick as the rest."""
        Pipeline().process(warm_up_frame())


def warm_up_frame() -> Frame:
    """A box on a table, seen from above: enough to reach every kernel."""
    depth, color = np.full((480, 640), 800, np.uint16), np.full((480, 640, 3), 180, np.uint8)
    depth[200:280, 290:340], color[200:280, 290:340] = 750, (200, 40, 40)
    return Frame(color, depth, Camera(525, 525, 319.5, 239.5))


def rate_masks(frame: Frame, masks: Array) -> Array:
    """The goodness in [0, 1] of (n, h, w) boolean masks from any source, under the default parameters."""
    return Pipeline().rate_masks(frame, masks)
