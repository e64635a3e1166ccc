"""Goodness from the measures, and one disjoint ranked set of segments from overlapping candidates."""

from collections.abc import Sequence

import numpy as np

from gestalt_perception.geometry.labels import look_up, relabel
from gestalt_perception.goodness.arms import find_held
from gestalt_perception.goodness.context import CONTEXT_CUES, describe_context
from gestalt_perception.goodness.figures import trace_figures
from gestalt_perception.goodness.measures import MEASURES, SLIDE_MEASURES
from gestalt_perception.goodness.patches import Patch, label_boxes, union_patches
from gestalt_perception.models.cues import Cues, Schema
from gestalt_perception.models.network import probability, run_perceptron
from gestalt_perception.models.weights import Weights
from gestalt_perception.params import GoodnessParams
from gestalt_perception.types import Array, Candidates, Cloud, Fixations, Segments, Superpixels, Support

GOODNESS_CUES = Cues.of(measures=" ".join(measure.__name__ for measure in MEASURES)) + CONTEXT_CUES
GOODNESS = Schema("goodness", (GOODNESS_CUES,), (64, 32))
LINEAR_GOODNESS = Schema("linear_goodness", (Cues.of(measures=" ".join(m.__name__ for m in SLIDE_MEASURES)),), ())

_MIN_PIXELS = 30  # of a 320×240 image or a larger one; less cannot be told from noise
_MIN_BELIEF = -2.0  # mean log-odds of being object; a candidate below this is not worth the time to rate it
_MIN_REQUESTED = 0.2  # goodness that is enough where somebody points, which is evidence of an object too
_MAX_TAKEN = 0.25  # share of a candidate that better ones may have taken


def describe_patches(
    cloud: Cloud, support: Support, superpixels: Superpixels, patches: Sequence[Patch], sizes: Array | None = None
) -> Array:
    """(c, GOODNESS_CUES): the measures of each patch, then its context. `sizes` are the superpixels', if known."""
    cues = np.empty((len(patches), len(GOODNESS_CUES)), np.float32)
    if patches:
        sizes = label_boxes(superpixels.labels, len(superpixels.objectness))[:, 4] if sizes is None else sizes
        figures = trace_figures(cloud, support, superpixels, patches, sizes)
        for column, measure in enumerate(MEASURES):
            cues[:, column] = measure(figures)
        cues[:, len(MEASURES) :] = describe_context(figures)
    return cues


def predict_goodness(cues: Array, params: GoodnessParams, weights: Weights) -> Array:
    """The expected overlap F of each segment with the true object that it matches best."""
    if params.model == "linear":
        return np.clip(run_perceptron(weights[LINEAR_GOODNESS], cues[:, : len(SLIDE_MEASURES)]), 0, 1)
    return probability(run_perceptron(weights[GOODNESS], cues))


def rank_candidates(
    cloud: Cloud, support: Support, fixations: Fixations, superpixels: Superpixels, candidates: Candidates,
    params: GoodnessParams, weights: Weights,
) -> Segments:  # fmt: skip
    """Take the candidates by falling goodness, each unless better ones have already explained it."""
    boxes = label_boxes(superpixels.labels, len(superpixels.objectness))
    sizes = boxes[1:, 4]
    pixels, belief = candidates.members @ sizes, candidates.members @ (sizes * superpixels.objectness)
    is_large = pixels >= _MIN_PIXELS * min(cloud.allowed.size / (320 * 240), 1)
    members = candidates.members[is_large & ((belief > _MIN_BELIEF * pixels) | fixations.requested.any())]
    cues = describe_patches(cloud, support, superpixels, union_patches(superpixels.labels, members, boxes), boxes[:, 4])
    goodness = predict_goodness(cues, params, weights)
    owners, areas = np.zeros(len(boxes), np.uint16), members * sizes
    chosen: list[int] = []
    pointed_at = cloud.sample(superpixels.labels, fixations.pixels[fixations.requested]).astype(int)
    is_requested = members[:, pointed_at[pointed_at > 0] - 1].any(axis=1)
    good_enough = (goodness >= params.min_goodness) | (is_requested & (goodness >= _MIN_REQUESTED))
    order = np.argsort(-goodness, kind="stable")
    for index in order[good_enough[order]]:
        free = owners[1:] == 0
        if areas[index] @ free >= (1 - _MAX_TAKEN) * areas[index].sum():
            chosen.append(index)
            owners[1:][members[index] & free] = len(chosen)
    labels = look_up(owners, superpixels.labels.ravel()).reshape(cloud.allowed.shape) * cloud.allowed
    requested = cloud.sample(labels, fixations.pixels[fixations.requested]).max(initial=0)
    return _segments(cloud, superpixels, labels, goodness[chosen], cues[chosen], int(requested))


def rate_labels(
    cloud: Cloud, support: Support, superpixels: Superpixels, labels: Array, count: int, params: GoodnessParams,
    weights: Weights,
) -> tuple[Segments, Array]:  # fmt: skip
    """Rate the labels 1 to `count` of a uint16 image at working resolution, whoever made it. None is rejected.

    Also gives the index that each segment had in `labels`. Labels without a pixel are left out.
    """
    boxes = label_boxes(labels, count)
    present = np.flatnonzero(boxes[1:, 4])
    patches = union_patches(labels, np.eye(count, dtype=bool)[present], boxes)
    cues = describe_patches(cloud, support, superpixels, patches)
    goodness = predict_goodness(cues, params, weights)
    order = np.argsort(-goodness, kind="stable")
    ranked = relabel(labels, present[order].tolist(), count)
    return _segments(cloud, superpixels, ranked, goodness[order], cues[order], 0), present[order]


def _segments(
    cloud: Cloud, superpixels: Superpixels, labels: Array, goodness: Array, cues: Array, requested: int
) -> Segments:
    named = dict(zip(GOODNESS_CUES.names, cues.T, strict=True))
    held = find_held(cloud, superpixels, labels, len(goodness), named["arm"])
    return Segments(labels, goodness, {m.__name__: named[m.__name__] for m in MEASURES}, requested, held)
