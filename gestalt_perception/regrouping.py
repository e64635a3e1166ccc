"""Rating and planning a result again, once the tracker has cut its objects otherwise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gestalt_perception.geometry.labels import look_up, relabel
from gestalt_perception.manipulation import HELD, choose_target
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.tracking import Regrouping
from gestalt_perception.types import Array, Result, SceneObject, Segments


def regroup(pipeline: Pipeline, result: Result, regrouping: Regrouping, bars: Sequence[float] = ()) -> Result:
    """The result with other labels. Each segment that has changed is rated as what it now is.

    If one of the last labels is rated under its bar, the result itself is returned.
    """
    (labels, floors), before = regrouping, result.working_labels
    count, differs = len(floors), labels != before
    is_changed = np.bincount(np.concatenate([labels[differs], before[differs]]), minlength=count + 1) > 0
    changed = look_up(np.arange(count + 1, dtype=np.uint16) * is_changed, labels.ravel()).reshape(labels.shape)
    rated, indices = pipeline.rate(result.cloud, result.support, result.superpixels, changed, count)
    if (rated.goodness < np.pad(bars, (count - len(bars), 0))[indices]).any():
        return result
    same = [found for found in result.objects if not is_changed[found.label]]
    old = segments_of(labels, same, list(rated.measures))

    # What an arm touches stays so, however it is cut.
    held = np.concatenate([old.held, rated.held])
    if in_hand := [found.label for found in result.objects if found.passed_over == HELD]:
        held[len(same) :][np.isin(indices + 1, labels[np.isin(before, in_hand)])] = 1
    goodness = np.concatenate([old.goodness, np.maximum(rated.goodness, np.take(floors, indices))])
    order = np.argsort(-goodness, kind="stable")
    measures = {name: np.concatenate([old.measures[name], new])[order] for name, new in rated.measures.items()}
    labels = relabel(labels, np.array([*(found.label - 1 for found in same), *indices], int)[order].tolist(), count)
    segments = Segments(labels, goodness[order], measures, _requested(result, labels), held[order])
    earlier = {index: same[i] for index, i in enumerate(order.tolist()) if i < len(same)}
    labels, objects, survey = choose_target(result.cloud, result.support, segments, pipeline.params.gripper, earlier)
    return replace(result, working_labels=labels, objects=objects, survey=survey)


def segments_of(labels: Array, objects: Sequence[SceneObject], names: list[str]) -> Segments:
    """The segments that these objects were made of, with the measures of these names."""
    measures = {name: np.array([found.measures[name] for found in objects]) for name in names}
    held = np.array([found.passed_over == HELD for found in objects], float)
    return Segments(labels, np.array([found.goodness for found in objects]), measures, 0, held)


def _requested(result: Result, labels: Array) -> int:
    """Of the new labels on the object that was asked for, the one nearest to the fixation."""
    if not (result.objects and result.objects[0].requested):
        return 0
    rows, columns = np.nonzero(result.working_labels == 1)
    u, v = result.fixations.pixels[result.fixations.requested][0] * labels.shape[1] / result.cloud.frame.depth.shape[1]
    nearest = np.argmin((columns - u) ** 2 + (rows - v) ** 2)
    return int(labels[rows[nearest], columns[nearest]])
