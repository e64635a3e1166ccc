"""The grasps that tracked objects are offered with: the target's stays, and none that failed returns."""

from collections.abc import Sequence
from dataclasses import replace

from gestalt_perception.manipulation import DOUBTFUL, revise_grasps, search_again
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.placing import Motion
from gestalt_perception.regrouping import segments_of
from gestalt_perception.tracking import SteadyTarget, Track
from gestalt_perception.types import Array, Result, SceneObject

COMEBACKS = 2  # of a skipped object


def regrasp(
    pipeline: Pipeline, result: Result, tracks: Sequence[Track], target: SteadyTarget, now: float, to_view: Array
) -> list[SceneObject]:
    """The result's objects with their grasps revised. A skipped one has some only if no other has."""

    def revised(i: int) -> SceneObject:
        return _revised(pipeline, result, result.objects[i], tracks[i], target, to_view)

    objects, skipped = list(result.objects), []
    for i, track in enumerate(tracks):
        if track.skipped_until > now or track.skips > COMEBACKS:
            objects[i] = pass_over(objects[i], "skipped")
            skipped += [i] * (track.skips <= COMEBACKS)
        elif track.failures or track is target.track:
            objects[i] = revised(i)
    is_awaited = target.is_requested or target.track not in (None, *tracks)
    is_stuck = not is_awaited and all(found.passed_over for found in objects)
    if is_stuck and result.survey and any(found.grasps for found in result.objects):  # those cut the search short
        rest = [found for found, track in zip(result.objects, tracks, strict=True) if not track.skips]
        again = search_again(result.cloud, result.survey, rest, pipeline.params.gripper)
        objects = [again.get(before, found) for before, found in zip(result.objects, objects, strict=True)]
    if is_stuck and all(found.passed_over for found in objects):
        for i in sorted(skipped, key=lambda i: (tracks[i] is not target.track, tracks[i].skips)):
            if not (found := revised(i)).passed_over:
                objects[i] = found
                break
    return objects


def pass_over(found: SceneObject, reason: str) -> SceneObject:
    """The object without grasps, for this reason."""
    return replace(found, grasps=(), passed_over=reason, refusal=None)


def _revised(
    pipeline: Pipeline, result: Result, found: SceneObject, track: Track, target: SteadyTarget, to_view: Array
) -> SceneObject:
    is_target = track is target.track
    if is_target and target.is_requested and found.passed_over == DOUBTFUL:  # a request lifts the doubt
        segments = segments_of(result.working_labels, result.objects, list(found.measures))
        found = replace(pipeline.plan(result, replace(segments, requested=found.label)).objects[0], label=found.label)
    failed = []
    for grasp, centroid in track.failures:  # where it was, and where it is if it has moved with the object
        motion = Motion(to_view)
        failed.append(grasp := motion.grasp(grasp))
        failed.append(replace(grasp, position=grasp.position + found.centroid - motion.points(centroid)))
    kept = Motion(to_view @ target.grasp[1]).grasp(target.grasp[0]) if is_target and target.grasp else None
    seen = result.cloud, result.support, result.working_labels
    return revise_grasps(*seen, found, pipeline.params.gripper, kept, failed, result.survey)
