"""Goodness from the measures, and one disjoint ranked set of segments from overlapping candidates."""

from collections.abc import Sequence

import numpy as np

from gestalt_perception.geometry.labels import look_up, relabel
from gestalt_perception.goodness.arms import find_held
from gestalt_perception.goodness.context import CONTEXT_CUES, describe_context
from gestalt_perception.goodness.figures import trace_figures
from gestalt_perception.goodness.measures import MEASURES, SLIDE_MEASURES
from gestalt_perception.goodness.patches import Masks, Patch, count_overlap, label_runs, patch_masks, unite
from gestalt_perception.kernels.jit import kernel
from gestalt_perception.models.cues import Cues, Schema
from gestalt_perception.models.network import probability, run_perceptron
from gestalt_perception.models.weights import Weights
from gestalt_perception.params import GoodnessParams
from gestalt_perception.types import Array, Candidates, Cloud, Fixations, Segments, Superpixels, Support

GOODNESS_CUES = Cues.of(measures=" ".join(measure.__name__ for measure in MEASURES)) + CONTEXT_CUES
GOODNESS = Schema("goodness", (GOODNESS_CUES,), (64, 32))
LINEAR_GOODNESS = Schema("linear_goodness", (Cues.of(measures=" ".join(m.__name__ for m in SLIDE_MEASURES)),), ())

_MIN_PIXELS = 20  # of a 320×240 image or a larger one; less cannot be told from noise
_MIN_BELIEF = -1.2  # mean log-odds of being object; a candidate below this is not worth the time to rate it
_MIN_REQUESTED = 0.2  # goodness that is enough where somebody points, which is evidence of an object too
_SMALL, _LARGE = 300, 1500  # working pixels
_MAX_TAKEN = 0.25  # share of a candidate that better ones may have taken


def describe_patches(cloud: Cloud, support: Support, superpixels: Superpixels, patches: Sequence[Patch]) -> Array:
    """(c, GOODNESS_CUES): the measures of each patch, then its context."""
    return _describe_any(cloud, support, superpixels, patch_masks(patches))


def _describe_any(cloud: Cloud, support: Support, superpixels: Superpixels, masks: Masks) -> Array:
    runs = label_runs(superpixels.labels, len(superpixels.objectness))
    return _describe(cloud, support, superpixels, masks, count_overlap(masks, runs), runs.sizes)


def _describe(
    cloud: Cloud, support: Support, superpixels: Superpixels, masks: Masks, overlap: Array, sizes: Array
) -> Array:
    cues = np.empty((len(overlap), len(GOODNESS_CUES)), np.float32)
    if len(cues):
        figures = trace_figures(cloud, support, superpixels, masks, overlap, sizes)
        for column, measure in enumerate(MEASURES):
            cues[:, column] = measure(figures)
        cues[:, len(MEASURES) :] = describe_context(figures)
    return cues


def predict_goodness(cues: Array, params: GoodnessParams, weights: Weights) -> Array:
    """The expected overlap F of each segment with the true object that it matches best."""
    if params.model == "linear":
        return np.clip(run_perceptron(weights[LINEAR_GOODNESS], cues[:, : len(SLIDE_MEASURES)]), 0, 1)
    return probability(run_perceptron(weights[GOODNESS], cues))


def goodness_to_list(pixels: Array, params: GoodnessParams) -> Array:
    """What segments of these sizes need to be listed: `min_goodness` if small, and its square root if large.

    A small object is rated low for want of evidence. A large segment that is rated as low is seldom an object.
    """
    return params.min_goodness ** np.interp(pixels, (_SMALL, _LARGE), (1, 0.5))


def rank_candidates(
    cloud: Cloud, support: Support, fixations: Fixations, superpixels: Superpixels, candidates: Candidates,
    params: GoodnessParams, weights: Weights,
) -> Segments:  # fmt: skip
    """Take the candidates by falling goodness, each unless better ones have already explained it."""
    runs = label_runs(superpixels.labels, len(superpixels.objectness))
    overlap = np.zeros((len(candidates.members), len(runs.sizes)), np.float32)
    areas = np.multiply(candidates.members, runs.sizes[1:], out=overlap[:, 1:])
    pixels, pointed_at = areas.sum(axis=1), _under_requests(cloud, fixations, superpixels.labels)
    is_rated = pixels >= _MIN_PIXELS * min(cloud.allowed.size / (320 * 240), 1)
    if not pointed_at:
        is_rated &= (areas * superpixels.objectness).sum(axis=1) > _MIN_BELIEF * pixels
    overlap = overlap[is_rated]
    cues = _describe(cloud, support, superpixels, unite(runs, candidates.members[is_rated]), overlap, runs.sizes)
    goodness = predict_goodness(cues, params, weights)
    good_enough = goodness >= goodness_to_list(pixels[is_rated], params)
    if pointed_at:
        good_enough |= overlap[:, pointed_at].any(axis=1) & (goodness >= _MIN_REQUESTED)
    order, owners = (-goodness).argsort(kind="stable"), np.zeros(len(runs.sizes), np.uint16)
    chosen = order[good_enough[order]]
    chosen = chosen[: _take(overlap, chosen, owners)]
    labels = look_up(owners, superpixels.labels.ravel()).reshape(cloud.allowed.shape) * cloud.allowed
    return _segments(
        cloud, superpixels, labels, goodness[chosen], cues[chosen], requested_label(cloud, fixations, labels)
    )


@kernel
def _take(overlap: Array, order: Array, owners: Array) -> int:
    """Give the superpixels their owners, from 1. Those candidates move to the start of `order`, and are counted."""
    count = 0
    for k in order:
        area = taken = 0.0
        for i in range(owners.size):
            area, taken = area + overlap[k, i], taken + overlap[k, i] * (owners[i] > 0)
        if taken <= _MAX_TAKEN * area:
            order[count], count = k, count + 1
            for i in range(owners.size):
                if overlap[k, i] > 0 and owners[i] == 0:
                    owners[i] = count
    return count


def requested_label(cloud: Cloud, fixations: Fixations, labels: Array) -> int:
    """The label of a working image that lies under a requested fixation, or 0."""
    return max(_under_requests(cloud, fixations, labels), default=0)


def _under_requests(cloud: Cloud, fixations: Fixations, labels: Array) -> list[int]:
    pixels = fixations.pixels[fixations.requested]
    return cloud.sample(labels, pixels).tolist() if len(pixels) else []


def rate_labels(
    cloud: Cloud, support: Support, superpixels: Superpixels, labels: Array, count: int, params: GoodnessParams,
    weights: Weights,
) -> tuple[Segments, Array]:  # fmt: skip
    """Rate the labels 1 to `count` of a uint16 image at working resolution, whoever made it. None is rejected.

    Also gives the index that each segment had in `labels`. Labels without a pixel are left out.
    """
    runs = label_runs(labels, count)
    present = np.flatnonzero(runs.sizes[1:])
    cues = _describe_any(cloud, support, superpixels, unite(runs, present[:, None] == np.arange(count)))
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
