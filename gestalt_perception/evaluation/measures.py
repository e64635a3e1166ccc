"""All that is measured on one frame, and its means over many."""

from collections.abc import Mapping, Sequence

import numpy as np

from gestalt_perception.evaluation.scores import Scores, score, target_faults
from gestalt_perception.types import Array, Result

SCORES = Scores._fields
FAULTS = ("merge", "not_object")  # only frames with a target have these
Measures = Mapping[str, float]


def measure_labels(found: Array, truth: Array | None, depth: Array) -> Measures:
    """The number of objects in a label image and, given the truth, its scores."""
    scores = {} if truth is None else score(found, truth, depth)._asdict()
    return {**scores, "objects": np.count_nonzero(np.unique(found))}


def measure_result(result: Result, truth: Array | None, depth: Array) -> Measures:
    """The same for a result, and what is known of its target."""
    measures = {
        "objects": len(result.objects),
        "has_target": result.target is not None,
        "best_goodness": max((found.goodness for found in result.objects), default=0),
    }
    if truth is None:
        return measures
    faults = target_faults(result.labels == result.target.label, truth, depth) if result.target else {}
    return {**score(result.labels, truth, depth)._asdict(), **measures, **faults}


def means(rows: Sequence[Measures]) -> dict[str, float]:
    """The mean of each measure over the rows that have it. Shares are in percent."""
    columns = {name: [row[name] for row in rows if name in row] for name in (*SCORES, "objects", "has_target", *FAULTS)}
    return {name: float(np.mean(v)) * (1 if name == "objects" else 100) for name, v in columns.items() if v}
