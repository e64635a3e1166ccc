"""The only part that remembers: steady ids, a steady target, and the joins and splits of common fate."""

from dataclasses import replace

import numpy as np

from gestalt_perception.geometry.labels import relabel
from gestalt_perception.manipulation import DOUBTFUL, choose_target
from gestalt_perception.pipeline import Pipeline, warm_up_frame
from gestalt_perception.tracking import (
    CommonFate,
    Identities,
    SteadyMasks,
    SteadyTarget,
    Track,
    View,
    make_view,
    warm_up_masks,
    warm_up_search,
)
from gestalt_perception.types import Array, Camera, Frame, Result, SceneObject, Segments

_PERIOD = 1 / 30  # assumed between frames that have no stamps, or equal ones


class Tracker:
    """Follows the results of one camera. Give it each frame with its result, in order."""

    def __init__(self, pipeline: Pipeline | None = None) -> None:
        self.pipeline = pipeline or Pipeline()  # may be replaced between frames, to change parameters
        self.reset()

    def reset(self) -> None:
        """Forget everything; the next frame's ids start at 1."""
        self._fate, self._identities, self._target = CommonFate(), Identities(), SteadyTarget()
        self._masks, self._now = SteadyMasks(), 0.0
        self._stamp: float | None = None
        self._camera: tuple[Camera, tuple[int, ...]] | None = None

    def warm_up(self) -> None:
        """Compile or load every kernel of tracking. This tracker's state stays as it is."""
        frame, tracker = warm_up_frame(), Tracker(self.pipeline)
        result = self.pipeline.process(frame)
        for _ in range(2):
            tracker.update(frame, result)
        warm_up_masks(make_view(result))
        warm_up_search(make_view(result))
        relabel(np.ones((1, 1), np.uint16), [1, 0], 2)

    def skip_target(self) -> int | None:
        """Pass over the current target for a while, as after a failed grasp. Return its id, if there is one."""
        track = self._target.track
        if track is None:
            return None
        track.skipped_until = self._now + self.pipeline.params.tracking.skip_time
        self._target.release()
        return track.id

    def update(self, frame: Frame, result: Result) -> Result:
        """The result with steady ids and a steady target, regrouped where motion has shown it wrong."""
        params = self.pipeline.params.tracking
        self._advance(frame)
        if result.problem:
            return result
        result = result.optical
        view = make_view(result)
        regrouped = overruled = self._fate.update(view, params.common_fate)
        if not overruled and not result.fixations.requested.any():
            regrouped = self._masks.restore(view, self._fate.pose, params.mask_frames)
        if regrouped:
            result = self._regroup(result, *regrouped)
            view = make_view(result)
        tracks = self._identities.assign(view, self._fate.pose, self._now)
        if overruled:  # such masks last as long as their verdict, and no longer
            self._masks = SteadyMasks()
        else:
            self._masks.remember(view, [track.id for track in tracks], self._fate.pose)
        return self._offer(self._trust_request(result, view, tracks), view, tracks)

    def _trust_request(self, result: Result, view: View, tracks: list[Track]) -> Result:
        """An object that was asked for in an earlier frame gets its grasp even if its segment is doubtful."""
        if not self._target.is_requested or self._target.track not in tracks:
            return result
        objects, held = list(result.objects), tracks.index(self._target.track)
        if objects[held].passed_over != DOUBTFUL:
            return result
        _, fitted = self._fit(result, view.range.working_labels(), objects, held + 1)
        objects[held] = replace(fitted[0], label=held + 1, requested=False)
        return replace(result, objects=tuple(objects))

    def _offer(self, result: Result, view: View, tracks: list[Track]) -> Result:
        """The result with the target first."""
        params, held = self.pipeline.params.tracking, self._target.track
        is_missing = held is not None and held not in tracks
        is_gone = held and is_missing and (self._now - held.seen > params.memory or held.is_gone(view, self._fate.pose))
        has_missed = result.fixations.requested.any() and not any(found.requested for found in result.objects)
        if is_gone or has_missed:
            self._target.release()
        order, reasons = self._target.choose(result.objects, tracks, self._now, params)
        requested = self._target.track if self._target.is_requested else None
        objects = tuple(
            _revised(result.objects[i], label, tracks[i].id, reasons[i], tracks[i] is requested)
            for label, i in enumerate(order, 1)
        )
        labels = relabel(result.working_labels, order, len(tracks))
        return self.pipeline.offer(replace(result, working_labels=labels, objects=objects), has_missed)

    def _advance(self, frame: Frame) -> None:
        """Move the clock on. Going back resets all; after a gap only what the user skipped or asked for is kept."""
        elapsed = 0.0 if frame.stamp is None or self._stamp is None else frame.stamp - self._stamp
        camera, memory = (frame.camera, frame.depth.shape), self.pipeline.params.tracking.memory
        if not elapsed >= 0 or camera != self._camera:
            self.reset()
            elapsed = 0.0
        elif elapsed > memory:
            self._fate.forget()
            self._masks = SteadyMasks()
            if not self._target.is_requested:
                self._target.release()
        self._now, self._stamp, self._camera = self._now + (elapsed or _PERIOD), frame.stamp, camera
        self._identities.expire(self._now - memory, self._now, self._target.track)

    def _regroup(self, result: Result, labels: Array, sources: list[SceneObject]) -> Result:
        """Fit new boxes and grasps. Each label keeps its source's rating: one frame cannot see what others showed."""
        order = sorted(range(len(sources)), key=lambda i: -sources[i].goodness)
        labels, sources = relabel(labels, order, len(order)), [sources[i] for i in order]
        labels, objects = self._fit(result, labels, sources, _requested_label(result, labels))
        return replace(result, working_labels=labels, objects=objects)

    def _fit(
        self, result: Result, labels: Array, sources: list[SceneObject], requested: int
    ) -> tuple[Array, tuple[SceneObject, ...]]:
        measures = {name: np.array([found.measures[name] for found in sources]) for name in sources[0].measures}
        held = np.zeros(len(sources), bool)
        segments = Segments(labels, np.array([found.goodness for found in sources]), measures, requested, held)
        return choose_target(result.cloud, result.support, segments, self.pipeline.params.gripper)


def _requested_label(result: Result, labels: Array) -> int:
    """Of the new labels on the object that was asked for, the one nearest to the fixation."""
    if not (result.objects and result.objects[0].requested):
        return 0
    rows, columns = np.nonzero(make_view(result).range.working_labels() == 1)
    u, v = result.fixations.pixels[result.fixations.requested][0] * labels.shape[1] / result.cloud.frame.depth.shape[1]
    nearest = np.argmin((columns - u) ** 2 + (rows - v) ** 2)
    return int(labels[rows[nearest], columns[nearest]])


def _revised(found: SceneObject, label: int, id: int, passed_over: str, requested: bool) -> SceneObject:
    grasps = () if passed_over else found.grasps
    return replace(found, label=label, id=id, grasps=grasps, passed_over=passed_over, requested=requested)
