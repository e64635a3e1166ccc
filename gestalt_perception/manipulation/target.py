"""Describe each segment as an object, and put those that can be picked first."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gestalt_perception.geometry.heights import distance_outside
from gestalt_perception.geometry.labels import relabel
from gestalt_perception.geometry.level import level_frame
from gestalt_perception.geometry.sight import lens_of
from gestalt_perception.manipulation.boxes import HIGH, LOW, fit_boxes, to_poses
from gestalt_perception.manipulation.grasps import FOUND, TOO_WIDE, Gripper, Scene, find_grasps, find_obstacles
from gestalt_perception.manipulation.points import count_border_pixels, gather_points, sample_points
from gestalt_perception.manipulation.stacking import stack
from gestalt_perception.params import GripperParams
from gestalt_perception.types import Array, Box, Cloud, Grasp, SceneObject, Segments, Support

DOUBTFUL = "doubtful segment"
GOOD_SCORE = 0.85
_CUT_OFF_PIXELS = 2


def choose_target(
    cloud: Cloud, support: Support, segments: Segments, params: GripperParams
) -> tuple[Array, tuple[SceneObject, ...]]:
    """The labels at working resolution and the objects, both in the order of picking.

    A requested object comes first, then those that can be picked, then the rest, each by falling goodness.
    """
    count, labels = len(segments.goodness), segments.labels
    points, planes = cloud.points.reshape(3, -1), np.ascontiguousarray(support.planes, np.float32)
    level = level_frame(planes)
    pixels, starts = gather_points(labels, count, points, planes, cloud.camera.fx)
    gathered, centroids, samples = sample_points(pixels, starts, points, cloud.normals.reshape(3, -1), level)

    upright, boxes, tilted = fit_boxes(samples, len(planes) > 0)
    ground, base, covered = stack(samples, upright, _levels_beneath(support, centroids))
    boxes[:, 2, LOW] = np.where(tilted, boxes[:, 2, LOW], np.minimum(base, boxes[:, 2, HIGH] - 0.001))
    cut_off = count_border_pixels(labels, count, points[2]) >= _CUT_OFF_PIXELS
    seen = starts[1:] > starts[:-1]

    lowest = -max(planes[:, 3].tolist(), default=math.inf)
    obstacles = find_obstacles(labels, points, level, lowest, float(cloud.noise))
    scene = Scene(obstacles, level, cloud.points[2], lens_of(cloud))
    doubtful = (segments.goodness < params.min_goodness) & (np.arange(1, count + 1) != segments.requested)
    wanted = seen & ~covered & ~cut_off & ~doubtful
    grasps, outcomes = find_grasps(samples, boxes, ground, wanted, scene, _gripper(params))
    facts = (column.tolist() for column in (segments.held, covered, cut_off, doubtful, outcomes))
    reasons = [_reason(*row) for row in zip(*facts, strict=True)]

    order = sorted(np.flatnonzero(seen).tolist(), key=lambda i: (i + 1 != segments.requested, bool(reasons[i])))
    poses, measures = to_poses(boxes, level), {name: values.tolist() for name, values in segments.measures.items()}
    objects = tuple(
        SceneObject(
            label=label,
            id=label,
            goodness=float(segments.goodness[i]),
            measures={name: values[i] for name, values in measures.items()},
            centroid=centroids[i],
            points=gathered[starts[i] : starts[i + 1]],
            box=Box(poses[i, :3], poses[i, 7:], poses[i, 3:7]),
            grasps=()
            if reasons[i]
            else (Grasp(grasps[i, :3], grasps[i, 3:7], float(grasps[i, 7]), float(grasps[i, 8]), 1.0, params.shape),),
            passed_over=reasons[i],
            requested=i + 1 == segments.requested,
        )
        for label, i in enumerate(order, 1)
    )
    return relabel(labels, order, count), objects


def preference(found: SceneObject) -> float:
    """The higher, the sooner an object is picked: its goodness if it has a good grasp, and else less than 0."""
    score = found.grasps[0].score if found.grasps else 0.0
    return found.goodness if score >= GOOD_SCORE else score - GOOD_SCORE


def revise_grasps(
    cloud: Cloud,
    support: Support,
    labels: Array,
    found: SceneObject,
    params: GripperParams,
    kept: Grasp | None = None,
    failed: Sequence[Grasp] = (),
) -> SceneObject:
    """The object with an earlier grasp first if that is still safe, and with none that is like one that failed."""
    grasps = [g for g in found.grasps if all(np.linalg.norm(g.position - f.position) > 0.02 for f in failed)]
    if kept and any(np.linalg.norm(g.position - kept.position) < 0.01 for g in grasps):
        grasps = [kept]
    return replace(found, grasps=tuple(grasps), passed_over=found.passed_over or ("" if grasps else "no free grasp"))


def _levels_beneath(support: Support, centroids: Array) -> Array:
    """(k, planes) heights that each object may stand at. A support above the main one ends at its outline."""
    levels = np.tile(-support.planes[:, 3].astype(np.float64), (len(centroids), 1))
    for i in range(1, len(support.outlines)):
        if support.planes[i, 3] < support.planes[0, 3]:
            alone = replace(support, planes=support.planes[i : i + 1], outlines=support.outlines[i : i + 1])
            levels[distance_outside(alone, np.ascontiguousarray(centroids.T)) > 0, i] = -np.inf
    return levels


def _gripper(params: GripperParams) -> Gripper:
    return Gripper(*(getattr(params.shape, name) for name in Gripper._fields[:-1]), params.min_clearance)


def _reason(held: bool, covered: bool, cut_off: bool, doubtful: bool, outcome: int) -> str:
    if held:
        return "held or touched by an arm"
    if covered:
        return "under another object"
    if cut_off:
        return "cut off by the image border"
    if doubtful:
        return DOUBTFUL
    return "" if outcome == FOUND else "too wide" if outcome == TOO_WIDE else "no free grasp"
