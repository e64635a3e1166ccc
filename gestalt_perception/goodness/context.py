"""What the goodness network reads beside the measures: where a segment is, and what the MRF thinks of it."""

import math

import numpy as np

from gestalt_perception.geometry.heights import BLIND, COLORED, distance_outside
from gestalt_perception.goodness.figures import Figures
from gestalt_perception.kernels.graph import merge
from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.kernels.rows import put_cues
from gestalt_perception.kernels.vectors import squash
from gestalt_perception.models.cues import Cues
from gestalt_perception.models.network import probability
from gestalt_perception.types import Array

_THRESHOLDS = (-1.5, 0.0, 1.5)  # log-odds at which the whole graph is grouped, for a second opinion
_PLACE_CUES = Cues.of(place="off_centre outside bottom height top pixel depth_around")
_PLACE_CUES += Cues.of(
    place="step_up colored_inside colored_outside blind_inside blind_outside support_belief arm holds"
)
_GRAPH_CUES = Cues.of(
    graph="""size measured covered believed objectness whole_superpixels largest_superpixel inner_edges outer_edges
        split ground weakest_inner strongest_outer lost cut"""
)
_AGREEMENT = Cues.of(graph="agreement precision belief")
CONTEXT_CUES = (
    _PLACE_CUES + _GRAPH_CUES + _AGREEMENT.under("loose") + _AGREEMENT.under("even") + _AGREEMENT.under("tight")
)
_PLACE_COUNT = len(_PLACE_CUES)


def describe_context(figures: Figures) -> Array:
    """(c, CONTEXT_CUES) float32."""
    graph, sizes = figures.superpixels, figures.sizes[1:]
    weights = np.sqrt(sizes[graph.pairs].min(axis=1, initial=np.inf))
    unbent = np.zeros((len(sizes), 3))
    groupings = np.array([merge(graph.pairs, graph.affinity, weights, unbent, t, -1.0)[0] for t in _THRESHOLDS])
    out = np.empty((len(figures.area), len(CONTEXT_CUES)), np.float32)
    camera, (height, width) = figures.cloud.camera, figures.cloud.allowed.shape
    x, y = figures.positions
    out[:, :_PLACE_COUNT] = np.column_stack(
        [
            np.hypot(x.mean(axis=1) / width - 0.5, y.mean(axis=1) / height - 0.5),
            np.tanh(distance_outside(figures.support, np.ascontiguousarray(figures.centre.T)) * 8),
            figures.heights / (np.abs(figures.heights) + np.array([0.02, 0.1, 0.2])),
            np.tanh(figures.centre[:, 2] * (200 / camera.fx)),
            (figures.outside.points[2] > 0).mean(axis=1),
            np.tanh((figures.inside.height - figures.outside.height) * 400).mean(axis=1),
            *(
                (side.standing & flag > 0).mean(axis=1)
                for flag in (COLORED, BLIND)
                for side in (figures.inside, figures.outside)
            ),
            np.full(len(out), np.tanh(figures.support.belief / 4)),
            figures.overlap[:, 1:] @ probability(graph.arm) / figures.area,
            _holds(figures),
        ]
    )
    measured = np.ascontiguousarray(figures.measured)
    _describe(figures.overlap, measured, sizes, graph.objectness, graph.pairs, graph.affinity, groupings, out)
    return out


def _holds(figures: Figures) -> Array:
    """How much of what lies between opposite points of the contour is other objects, as within a container."""
    graph, (x, y) = figures.superpixels, figures.positions
    half = x.shape[1] // 2
    labels = graph.labels[((y[:, :half] + y[:, half:]) / 2).astype(int), ((x[:, :half] + x[:, half:]) / 2).astype(int)]
    is_other = np.take_along_axis(figures.overlap, labels.astype(int), axis=1) == 0
    return (np.append(False, graph.objectness > 0)[labels] & is_other).mean(axis=1)


@helper
def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


@kernel
def _describe(
    overlap: Array, measured: Array, sizes: Array, objectness: Array, pairs: Array, affinity: Array, groupings: Array,
    out: Array,
) -> None:  # fmt: skip
    belief, same = np.empty(sizes.size), np.empty(len(pairs))
    for i in range(sizes.size):
        belief[i] = _probability(objectness[i])
    for edge in range(len(pairs)):
        same[edge] = _probability(affinity[edge])
    for k in range(len(overlap)):
        shared, area = overlap[k, 1:], np.float64(overlap[k, 0])
        believed = log_odds = whole = largest = 0.0
        for i in range(sizes.size):
            area, believed, log_odds = (
                area + shared[i],
                believed + shared[i] * belief[i],
                log_odds + shared[i] * objectness[i],
            )
            whole, largest = whole + shared[i] ** 2 / sizes[i], max(largest, shared[i])
        seen = max(area * measured[k], area - overlap[k, 0], 1.0)
        cues = (
            math.log(area) / 4 - 1, measured[k] * 1.0, (area - overlap[k, 0]) / seen, believed / seen,
            squash(log_odds / seen, 3.0), whole / seen, largest / seen,
            *_edges(shared, sizes, belief, pairs, affinity, same, seen),
        )  # fmt: skip
        loose, even = (
            _agreement(shared, sizes, belief, groupings[0], seen),
            _agreement(shared, sizes, belief, groupings[1], seen),
        )
        put_cues(out, k, _PLACE_COUNT, cues + loose + even + _agreement(shared, sizes, belief, groupings[2], seen))


@helper
def _edges(
    shared: Array, sizes: Array, belief: Array, pairs: Array, affinity: Array, same: Array, area: float
) -> tuple[float, ...]:
    """How firmly the segment holds together, and how firmly the things around it pull."""
    inner = inner_weight = outer = outer_weight = 1e-6
    split = ground = 0.0
    weakest, strongest, missed = 8.0, -8.0, np.zeros(sizes.size)
    for edge in range(len(pairs)):
        for side in range(2):
            i, j = pairs[edge, side], pairs[edge, 1 - side]
            if shared[i] == 0:
                continue
            within, across = min(shared[i], shared[j]), min(shared[i], sizes[j] - shared[j])
            inner, inner_weight = inner + within * same[edge], inner_weight + within
            outer, outer_weight = outer + across * same[edge], outer_weight + across
            split = max(split, within * (1 - same[edge]) / area)
            ground = max(ground, across * same[edge] * (1 - belief[j]) / area)
            weakest = min(weakest, affinity[edge]) if within > 0.08 * area else weakest
            strongest = max(strongest, affinity[edge]) if across > 0.08 * area else strongest
            missed[j] = max(missed[j], same[edge] * shared[i] / sizes[i] * min(1.0, 5 * shared[i] / area))
    lost = cut = 0.0
    for j in range(sizes.size):
        lost += missed[j] * (sizes[j] - shared[j])
        cut += shared[j] / sizes[j] * (sizes[j] - shared[j])
    return (
        inner / inner_weight, outer / outer_weight, split, ground, squash(weakest, 3.0), squash(strongest, 3.0),
        squash(lost, area), squash(cut, area),
    )  # fmt: skip


@helper
def _agreement(shared: Array, sizes: Array, belief: Array, groups: Array, area: float) -> tuple[float, float, float]:
    """The F and the precision of the segment against the group that it matches best, and that group's belief."""
    totals = np.zeros((sizes.size, 3))
    for i in range(sizes.size):
        totals[groups[i], 0] += shared[i]
        totals[groups[i], 1] += sizes[i]
        totals[groups[i], 2] += sizes[i] * belief[i]
    best, most = (0.0, 0.0, 0.0), 0.0
    for group in range(sizes.size):
        if totals[group, 0] > 0:
            f, believed = 2 * totals[group, 0] / (area + totals[group, 1]), totals[group, 2] / totals[group, 1]
            if f * (believed + 0.05) > most:
                best, most = (f, totals[group, 0] / area, believed), f * (believed + 0.05)
    return best
