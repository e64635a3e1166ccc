"""The only part that remembers: steady ids, masks, target and grasp, skips, and the verdicts of common fate."""

import math
from dataclasses import replace

import numpy as np

from gestalt_perception.geometry.labels import relabel
from gestalt_perception.manipulation import DOUBTFUL, preference
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline, warm_up_frame
from gestalt_perception.placing import Motion
from gestalt_perception.regrasping import pass_over, regrasp
from gestalt_perception.regrouping import regroup
from gestalt_perception.tracking import (
    STILL,
    TRUSTED,
    CommonFate,
    Evidence,
    Identities,
    Offer,
    Offers,
    Regrouping,
    SteadyTarget,
    Track,
    View,
    Whereabouts,
    disputed,
    inverse,
    least_goodness,
    make_view,
    restore,
    sight,
    warm_up_search,
)
from gestalt_perception.types import Array, Frame, InputError, Result

_PERIOD = 1 / 30  # assumed between frames that have no stamps, or equal ones


class Tracker:
    """Follows the results of one camera. Give it each frame with its result, in order."""

    def __init__(self, pipeline: Pipeline | None = None) -> None:
        self.pipeline = pipeline or Pipeline()  # may be replaced between frames, to change parameters
        self.reset()

    def reset(self) -> None:
        """Forget everything; the next frame's ids start at 1."""
        self._fate, self._whereabouts, self._identities = CommonFate(), Whereabouts(), Identities()
        self._target, self._offers = SteadyTarget(), Offers()
        self._view: View | None = None
        self._recent: list[Track] = []  # of the last frame's objects
        self._pose = self._to_view = STILL  # of the camera in the world, and its inverse
        self._has_pose, self._now, self._elapsed = False, 0.0, 0.0
        self._stamp: float | None = None
        self._setting: object = None

    def warm_up(self) -> None:
        """Compile or load every kernel of tracking. This tracker's state stays as it is."""
        frame, unlimited = warm_up_frame(), Params().override({"gripper.opening": 0})  # so that a grasp is kept
        tracker = Tracker(Pipeline(unlimited))
        tracker.pipeline.warm_up()
        result = tracker.pipeline.process(frame)
        for _ in range(2):
            tracker.update(frame, result)
        warm_up_search(make_view(result))
        relabel(np.ones((1, 1), np.uint16), [1, 0], 2)

    def update(self, frame: Frame, result: Result) -> Result:
        """The result with steady ids and a steady target, regrouped where earlier frames have shown it wrong."""
        if result.problem:
            self._offers.note([], has_target=False)
            return result
        result = result.optical
        self._advance(frame)
        view = make_view(result)
        verdict = self._follow_camera(frame, view)
        result, view, tracks = self._identify(result, view, verdict)
        self._view, self._recent = view, tracks
        return self._offer(result, view, tracks)

    def hand_out(self) -> None:
        """Say that the robot acts on the last result. Until the next call, skips and ids refer to that one."""
        self._offers.hand_out()
        if self._view and not self._has_pose:
            self._whereabouts.mark(self._view)
            self._whereabouts.note(self._recent, self._kept())

    def skip_target(self, id: int | None = None, grasp: int = 0) -> int | None:
        """Put other objects before the target that was last handed out, or before the object with this id.

        `grasp` is the index of the one of its grasps that failed. Return the id, or None if there is no such object.
        """
        if self._target.is_requested and self._target.track is None:
            self._target.release()
        if (offer := self._offers.find(id)) is None:
            return None
        track, found, pose = offer
        if not 0 <= grasp < max(len(found.grasps), 1):
            raise InputError(f"object {track.id} was listed with {len(found.grasps)} grasps, so none has index {grasp}")
        if found.grasps:
            to_world = Motion(pose)
            track.failures.append((to_world.grasp(found.grasps[grasp]), to_world.points(found.centroid)))
        track.skips += 1
        track.skipped_until = self._now + self.pipeline.params.tracking.skip_time
        self._offers.withdraw(track)
        if track is self._target.track:
            self._target.release()
        return track.id

    def choose(self, id: int) -> bool:
        """Make the object with this id the target, as pointing at it would. Return whether there is one."""
        track = next((track for track in self._identities.tracks if track.id == id), None)
        if track:
            self._request(track)
        return track is not None

    def _request(self, track: Track | None) -> None:
        self._target.request(track)
        self._offers.withdraw()
        if track:
            track.skips, track.skipped_until, track.seen = 0, -math.inf, self._now

    def _kept(self) -> set[Track]:
        """The tracks that the robot has a stake in. Time alone does not end them."""
        skipped = (track for track in self._identities.tracks if track.skips)
        return self._offers.tracks.union(skipped, [self._target.track] if self._target.track else [])

    def _advance(self, frame: Frame) -> None:
        """Move the clock on. Going back resets all; after a gap, masks, verdicts and the target start afresh."""
        elapsed = 0.0 if frame.stamp is None or self._stamp is None else frame.stamp - self._stamp
        setting = frame.camera, frame.depth.shape, frame.pose is None, self.pipeline.params.base_frame
        if not elapsed >= 0 or setting != self._setting:
            self.reset()
            elapsed = 0.0
        elif elapsed > self.pipeline.params.tracking.memory:
            self._fate, self._recent = CommonFate(), []
            if not self._target.is_requested:
                self._target.release()
        self._elapsed, self._stamp, self._setting = elapsed or _PERIOD, frame.stamp, setting
        self._now, self._has_pose = self._now + self._elapsed, frame.pose is not None

    def _follow_camera(self, frame: Frame, view: View) -> Regrouping | None:
        """Find the camera's pose, and return what common fate has to say."""
        hint = STILL if frame.pose is None else inverse(frame.pose) @ self._pose
        verdict = self._fate.update(view, hint, self.pipeline.params.tracking.common_fate)
        if frame.pose is None and (viewpoint := self._whereabouts.move(view, self._fate.step)):
            self._identities.rewind(viewpoint.sightings, self._kept())
            if not self._target.is_requested:
                self._target.release()
        self._pose = self._whereabouts.pose if frame.pose is None else np.array(frame.pose, np.float64)
        self._to_view = inverse(self._pose)
        return verdict

    def _identify(self, result: Result, view: View, verdict: Regrouping | None) -> tuple[Result, View, list[Track]]:
        """Regroup the objects by a verdict or by steady masks, and give each its track."""
        params, known, kept = self.pipeline.params.tracking, list(self._identities.tracks), self._kept()
        sightings, recent = [track.sighting for track in known], set(self._recent)
        evidence = Evidence(sightings, view, self._to_view)
        is_disputed = disputed(evidence, np.array([track in recent for track in known], bool))
        held = self._target.track
        if held and held in recent and held.sighting.found.passed_over != DOUBTFUL:
            label = evidence.votes[row := known.index(held)].argmax()
            is_disputed[row] |= label > 0 and view.objects[label - 1].passed_over == DOUBTFUL
        found = result
        restored: list[Track] = []
        if verdict:
            result = regroup(self.pipeline, result, verdict)
        elif is_disputed.any() and not result.fixations.requested.any():
            result, restored = self._restore(result, view, evidence, is_disputed)
        if result is not found:
            view = make_view(result, view)
            evidence = Evidence(sightings, view, self._to_view)

        # Without a pose, only what the robot has a stake in outlasts a time out of sight.
        lapsed = {t for t in known if not (self._has_pose or t in kept) and self._now - t.seen > params.memory}
        present = sight(view, self._pose)
        tracks = self._identities.assign(present, evidence, self._now, lapsed, not recent)
        beaten = {known[i] for i in np.flatnonzero(is_disputed).tolist()}
        for track, sighting in zip(tracks, present, strict=True):
            if track in restored:
                track.credit -= 1
            else:  # a verdict's masks last as long as it does, and no longer
                track.credit = 0 if verdict else 1 if track in beaten else max(track.credit, 0) + 1
                track.sighting, track.credit = sighting, min(track.credit, params.mask_frames)
        self._miss(known, evidence, set(tracks), kept, lapsed)
        return result, view, tracks

    def _restore(
        self, result: Result, view: View, evidence: Evidence, is_disputed: Array
    ) -> tuple[Result, list[Track]]:
        """Put back the disputed masks that the frame allows, and return their tracks too."""
        known, rows = self._identities.tracks, np.flatnonzero(is_disputed & evidence.is_unchanged).tolist()
        owed = {known[i]: evidence.votes[i] for i in rows if self._is_owed(known[i], evidence.votes[i], result)}
        if not owed:
            return result, []
        labels = restore(view, [track.sighting for track in owed], self._to_view)
        bars = [least_goodness(view, votes) for votes in owed.values()]
        floors = [0.0] * len(view.objects) + [track.sighting.found.goodness for track in owed]
        restored = regroup(self.pipeline, result, Regrouping(labels, floors), bars)
        return restored, [] if restored is result else list(owed)

    def _is_owed(self, track: Track, votes: Array, result: Result) -> bool:
        """Whether a disputed mask is put back. One that was asked for may be too poor for any frame to list."""
        is_missed = votes.argmax() == 0
        if is_missed and result.has_masks:
            return False  # the caller has left it out
        if is_missed and self._target.is_requested and track is self._target.track:
            return True
        return track.credit > 0 and track.sighting.found.goodness >= TRUSTED

    def _miss(
        self, known: list[Track], evidence: Evidence, found: set[Track], kept: set[Track], gone: set[Track]
    ) -> None:
        """Deal with the tracks that this frame has no object for."""
        memory, here, target = self.pipeline.params.tracking.memory, self._whereabouts.here, self._target
        for i, track in enumerate(known):
            if track in found:
                continue
            if track in kept:
                is_absent = evidence.is_surely_gone[i] and (self._has_pose or bool(here and track in here.sightings))
            else:
                is_absent = evidence.visible[i] > 0.5
            track.missed += self._elapsed * is_absent
            if track.missed > memory:
                gone.add(track)
            if track is target.track:
                if target.is_requested:
                    is_awaited = self._has_pose or self._now - track.seen <= memory
                else:  # only while something hides it
                    is_hidden = evidence.visible[i] + evidence.outside[i] < 0.5
                    is_awaited = is_hidden and (self._has_pose or self._fate.step is not None)
                if evidence.is_vacated[i] or not is_awaited:
                    target.release()
        self._identities.forget(gone, kept | found)

    def _offer(self, result: Result, view: View, tracks: list[Track]) -> Result:
        """The result with the target first."""
        params, target, earlier = self.pipeline.params.tracking, self._target, self._target.track
        if result.fixations.requested.any():
            self._request(tracks[0] if tracks and result.objects[0].requested else None)
        objects = regrasp(self.pipeline, result, tracks, target, self._now, self._to_view)
        merits = [(preference(found), found.goodness) for found in objects]
        pickable = {tracks[i]: merits[i] for i, found in enumerate(objects) if not found.passed_over}
        target.choose(pickable, target.track in tracks, params)

        held = tracks.index(target.track) if target.track in tracks else None
        listed = [
            i
            for i, track in enumerate(tracks)
            if objects[i].goodness >= TRUSTED or track.sightings >= params.patience or i == held
        ]
        order = sorted(listed, key=lambda i: (i == held, tracks[i] in pickable, merits[i]), reverse=True)
        if target.track and held is None:
            objects = [found if found.passed_over else pass_over(found, "waiting for the target") for found in objects]
        final = tuple(
            replace(objects[i], label=label, id=tracks[i].id, requested=i == held and target.is_requested)
            for label, i in enumerate(order, 1)
        )
        labels = relabel(result.working_labels, order, len(tracks))
        result = replace(result, working_labels=labels, objects=final, survey=None)
        result = self.pipeline.offer(result, target.is_requested)

        offers = [Offer(tracks[i], found, self._pose) for i, found in zip(order, final, strict=True)]
        self._offers.note(offers, result.target is not None)
        if result.target:
            target.grasp = final[0].grasps[0], self._pose
        if not self._has_pose:
            if result.target and target.track is not earlier:
                self._whereabouts.mark(view)
            self._whereabouts.note(tracks, self._kept())
        return result
