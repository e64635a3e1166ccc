"""Describe each segment as an object, and put those that can be picked first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.geometry.heights import distance_outside
from gestalt_perception.geometry.labels import relabel
from gestalt_perception.geometry.level import level_frame
from gestalt_perception.manipulation.boxes import fit_boxes, to_poses
from gestalt_perception.manipulation.cuts import cut_by_border, cut_by_exclusion
from gestalt_perception.manipulation.grasps import Plan, plan_grasps, try_again, unlike
from gestalt_perception.manipulation.points import drop_detached, gather_points, sample_points
from gestalt_perception.manipulation.stacking import CLEAR, COVERED, OVERLAPPED, stack
from gestalt_perception.manipulation.surroundings import Surroundings, survey
from gestalt_perception.manipulation.trials import GOOD_SCORE, MOST_GRASPS, Subjects
from gestalt_perception.params import GripperParams
from gestalt_perception.types import Array, Box, Cloud, Grasp, SceneObject, Segments, Support

DOUBTFUL = "doubtful segment"
HELD = "held or touched by an arm"
_UNDER = "under another object"
_PLANNED = ("", "too wide", "no free grasp")  # the reasons that follow from the search for grasps
_SURE = 0.565  # a segment is unsure under this power of `min_goodness`: 0.85 by default
_LIKELY_HELD, _PERHAPS_HELD = 0.15, 0.03  # either bars a grasp; the weaker is named only for want of a plainer reason
_UNSURE = -1
_TIERS = {CLEAR: "", OVERLAPPED: _UNDER, _UNSURE: DOUBTFUL}  # each is searched only if none before it has a grasp
_APART = np.ones((7, 7), np.uint8)  # pixels around one of a segment's
_LEAST_HEIGHT = 0.003  # of an object's points over its support, on average
_LEAST_MEASURED = 0.3  # share of an object's points whose depth must be measured for a grasp


class _Shapes(NamedTuple):
    """The segments' points in the camera's frame, and what they show in the level frame."""

    level: Array
    points: Array
    starts: Array  # of each segment's points
    is_faint: list[bool]  # it has too little measured depth to be grasped, or lies so flat that it may be print
    covered: list[int]
    subjects: Subjects


class Survey(NamedTuple):
    """What a frame's grasps were searched in."""

    around: Surroundings
    subjects: Subjects
    indices: dict[SceneObject, int]  # among the subjects, of the objects that it is good for


def choose_target(
    cloud: Cloud,
    support: Support,
    segments: Segments,
    params: GripperParams,
    earlier: Mapping[int, SceneObject] | None = None,
) -> tuple[Array, tuple[SceneObject, ...], Survey | None]:
    """The labels at working resolution and the objects, both in the order of picking, and what was searched in.

    A requested object comes first, then those that can be picked, by `preference`, then the rest by goodness.
    `earlier` has, by their index, the objects that some segments were in another plan of this frame.
    """
    count, labels = len(segments.goodness), segments.labels
    shapes = _describe(cloud, support, labels, range(count))
    goodness, starts = segments.goodness.tolist(), shapes.starts.tolist()
    plans = [Plan((), reason) for reason in _rule_out(cloud, support, segments, shapes, params)]
    present = [i for i in range(count) if starts[i] < starts[i + 1]]
    waiting = [i for i in present if not plans[i].passed_over]
    around = _survey(cloud, labels, shapes, waiting) if waiting else None
    sure = params.min_goodness**_SURE
    tiers = {i: _UNSURE if goodness[i] < sure and i + 1 != segments.requested else shapes.covered[i] for i in waiting}
    for tier, reason in _TIERS.items():
        members, found = [i for i in waiting if tiers[i] == tier], {}
        if around and members and not any(plan.grasps for plan in plans):
            wanted = [i for i in members if tier != _UNSURE or _lies_apart(labels, i + 1)]
            found = _plan(cloud, around, shapes.subjects, wanted, params, earlier or {})
        for i in members:
            plans[i] = found[i] if i in found and (found[i].grasps or not reason) else Plan((), reason)

    poses = to_poses(shapes.subjects.boxes, shapes.level)
    order = sorted(present, key=lambda i: (i + 1 != segments.requested, -_preference(goodness[i], plans[i].grasps)))
    measures = {name: values.tolist() for name, values in segments.measures.items()}
    objects = tuple(
        SceneObject(
            label=label,
            id=label,
            goodness=goodness[i],
            measures={name: values[i] for name, values in measures.items()},
            centroid=shapes.subjects.centroids[i],
            points=shapes.points[starts[i] : starts[i + 1]],
            box=Box(poses[i, :3], poses[i, 7:], poses[i, 3:7]),
            requested=i + 1 == segments.requested,
            grasps=plans[i].grasps,
            passed_over=plans[i].passed_over,
            refusal=plans[i].refusal,
        )
        for label, i in enumerate(order, 1)
    )
    indices = {found: i for found, i in zip(objects, order, strict=True) if i in waiting}
    return relabel(labels, order, count), objects, around and Survey(around, shapes.subjects, indices)


def preference(found: SceneObject) -> float:
    """The higher, the sooner an object is picked: its goodness if it has a good grasp, and else less than 0."""
    return _preference(found.goodness, found.grasps)


def revise_grasps(
    cloud: Cloud,
    support: Support,
    labels: Array,
    found: SceneObject,
    params: GripperParams,
    kept: Grasp | None = None,
    failed: Sequence[Grasp] = (),
    known: Survey | None = None,
) -> SceneObject:
    """The object with an earlier grasp first if that is still safe, and with none that is like one that failed.

    `found.label` is its value in `labels`, which are at working resolution. The survey that it was planned in saves
    work.
    """
    is_kept = kept is not None and kept.gripper == params.shape and unlike([kept], failed)
    if found.passed_over not in _PLANNED or not (is_kept or failed):
        return found
    if known and found in known.indices:
        around, subjects = known.around, known.subjects._replace(wanted=np.array([known.indices[found]]))
    else:
        shapes = _describe(cloud, support, labels, range(found.label - 1, found.label))
        if shapes.is_faint[0]:
            return found
        around, subjects = _survey(cloud, labels, shapes, [0]), shapes.subjects
    plan = Plan(found.grasps, found.passed_over, found.refusal)
    if len(unlike(found.grasps, failed)) < len(found.grasps):
        (plan,) = plan_grasps(cloud, around, subjects, params, failed)
    if kept and is_kept and (kept := try_again(cloud, around, subjects, params, kept, plan.grasps)):
        others = (replace(g, score=kept.score) if g.score > kept.score else g for g in unlike(plan.grasps, [kept]))
        plan = Plan((kept, *others)[:MOST_GRASPS])
    return replace(found, **plan._asdict())


def search_again(
    cloud: Cloud, known: Survey, objects: Sequence[SceneObject], params: GripperParams
) -> dict[SceneObject, SceneObject]:
    """Those of some refused objects that get grasps when the search is for them alone, with these grasps."""
    for reasons in (_PLANNED, (_UNDER,)):
        if wanted := [found for found in objects if found in known.indices and found.passed_over in reasons]:
            subjects = known.subjects._replace(wanted=np.array([known.indices[found] for found in wanted]))
            plans = zip(wanted, plan_grasps(cloud, known.around, subjects, params), strict=True)
            if revised := {found: replace(found, **plan._asdict()) for found, plan in plans if plan.grasps}:
                return revised
    return {}


def _plan(
    cloud: Cloud,
    around: Surroundings,
    subjects: Subjects,
    wanted: list[int],
    params: GripperParams,
    earlier: Mapping[int, SceneObject],
) -> dict[int, Plan]:
    """The plans of some objects. Earlier ones stand if they have a good grasp among them."""
    kept = [(i, earlier[i]) for i in wanted if i in earlier and earlier[i].passed_over in _PLANNED]
    plans = {i: Plan(found.grasps, found.passed_over, found.refusal) for i, found in kept}
    if not any(plan.grasps and plan.grasps[0].score >= GOOD_SCORE for plan in plans.values()):
        plans = {}
    if rest := [i for i in wanted if i not in plans]:
        searched = plan_grasps(cloud, around, subjects._replace(wanted=np.array(rest)), params, others=len(plans))
        plans.update(zip(rest, searched, strict=True))
    return plans


def _lies_apart(labels: Array, label: int) -> bool:
    """Whether no other segment touches this one, which might be the rest of its object."""
    near = labels[cv2.dilate((labels == label).view(np.uint8), _APART) > 0]
    return bool(((near == 0) | (near == label)).all())


def _preference(goodness: float, grasps: Sequence[Grasp]) -> float:
    score = grasps[0].score if grasps else 0.0
    return goodness if score >= GOOD_SCORE else score - GOOD_SCORE


def _describe(cloud: Cloud, support: Support, labels: Array, indices: range) -> _Shapes:
    if support.belief < 0:  # it may be a wall, or the top of the goods
        support = replace(support, planes=support.planes[:0], outlines=())
    points, planes, pose = (
        cloud.points.reshape(3, -1),
        np.ascontiguousarray(support.planes, np.float32),
        cloud.frame.pose,
    )
    level = level_frame(planes if len(planes) or pose is None else pose[2:3])
    pixels, starts = gather_points(labels, indices.start, len(indices), points, planes, cloud.camera.fx)
    drop_detached(pixels, starts, points[2], cloud.camera.fx)
    normals, seen = cloud.normals.reshape(3, -1), cloud.seen.ravel()
    gathered, centroids, samples, measured = sample_points(pixels, starts, points, normals, seen, level)
    upright, boxes, tilted = fit_boxes(samples, len(planes) > 0)
    ground, covered = stack(samples, upright, _levels_beneath(support, centroids), boxes, tilted)
    is_faint = (measured < _LEAST_MEASURED) | (centroids @ level[2] - ground < _LEAST_HEIGHT)
    subjects = Subjects(np.arange(len(indices)), indices.start + 1, centroids, samples, boxes, ground)
    return _Shapes(level, gathered, starts, is_faint.tolist(), covered.tolist(), subjects)


def _rule_out(cloud: Cloud, support: Support, segments: Segments, shapes: _Shapes, params: GripperParams) -> list[str]:
    """For each segment, why no grasp is searched, or nothing. The first reason that applies is given."""
    count, labels, points = len(segments.goodness), segments.labels, cloud.points.reshape(3, -1)
    images = cloud.excluded.ravel(), points, cloud.normals.reshape(3, -1), support.height.ravel()
    is_doubtful = (segments.goodness < params.min_goodness) & (np.arange(1, count + 1) != segments.requested)
    reasons, facts = zip(
        (HELD, (segments.held > _LIKELY_HELD).tolist()),
        (_UNDER, [cover == COVERED for cover in shapes.covered]),
        ("cut off by the image border", cut_by_border(labels, count, points[2]).tolist()),
        ("cut by the workspace or the mask", cut_by_exclusion(labels, count, *images, cloud.camera.fx).tolist()),
        (HELD, (segments.held > _PERHAPS_HELD).tolist()),
        (DOUBTFUL, is_doubtful.tolist()),
        ("no free grasp", shapes.is_faint),
        ("", [True] * count),
        strict=True,
    )
    return [reasons[applies.index(True)] for applies in zip(*facts, strict=True)]


def _survey(cloud: Cloud, labels: Array, shapes: _Shapes, indices: list[int]) -> Surroundings:
    """What may be in the way of grasps on these objects."""
    ground, depths = shapes.subjects.ground.tolist(), shapes.subjects.centroids[:, 2].tolist()
    floor = max(min(ground[i] for i in indices), -1e3)
    return survey(cloud, labels, shapes.level, floor, max(depths[i] for i in indices))


def _levels_beneath(support: Support, centroids: Array) -> Array:
    """(k, planes) heights that each object may stand at. A support above the main one ends at its outline."""
    levels = np.zeros((len(centroids), 1)) - support.planes[:, 3]
    for i in range(1, len(support.outlines)):
        if support.planes[i, 3] < support.planes[0, 3]:
            alone = replace(support, planes=support.planes[i : i + 1], outlines=support.outlines[i : i + 1])
            levels[distance_outside(alone, np.ascontiguousarray(centroids.T)) > 0, i] = -np.inf
    return levels
