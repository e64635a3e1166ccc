"""What the goodness network reads beside the measures: where a segment is, and what the MRF thinks of it."""

import math

import numpy as np

from gestalt_perception.geometry.heights import BLIND, COLORED, distance_outside
from gestalt_perception.goodness.figures import ELEMENTS, MEAN, Figures
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.graph import merge
from gestalt_perception.kernels.jit import i32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.rows import put_cues
from gestalt_perception.kernels.vectors import squash
from gestalt_perception.models.cues import Cues
from gestalt_perception.models.network import probability
from gestalt_perception.types import Array

_THRESHOLDS = (-1.5, 0.0, 1.5)  # log-odds at which the whole graph is grouped, for a second opinion
_HALF_HEIGHTS = np.array([0.02, 0.1, 0.2], np.float32)  # metres at which the bottom, the height and the top count half
_PLACE_CUES = Cues.of(place="off_centre outside bottom height top pixel depth_around")
_PLACE_CUES += Cues.of(place="step_up colored_inside colored_outside blind_inside blind_outside support_belief")
_GRAPH_CUES = Cues.of(
    place="arm holds",
    graph="""size measured covered believed objectness whole_superpixels largest_superpixel inner_edges outer_edges
        split ground weakest_inner strongest_outer lost cut""",
)
_AGREEMENT = Cues.of(graph="agreement precision belief")
CONTEXT_CUES = (
    _PLACE_CUES + _GRAPH_CUES + _AGREEMENT.under("loose") + _AGREEMENT.under("even") + _AGREEMENT.under("tight")
)


def describe_context(figures: Figures) -> Array:
    """(c, CONTEXT_CUES) float32."""
    graph, sizes, count = figures.superpixels, figures.sizes[1:], len(figures.area)
    ends = graph.pairs.ravel()
    weights, unbent = np.sqrt(np.minimum(sizes[ends[::2]], sizes[ends[1::2]])), np.zeros((len(sizes), 3))
    groupings = np.array([merge(graph.pairs, graph.affinity, weights, unbent, (t, t), -1.0)[0] for t in _THRESHOLDS])
    nodes = graph.labels, sizes, graph.objectness, probability(graph.objectness), probability(graph.arm)
    edges = ends, graph.affinity, probability(graph.affinity)
    cues = np.empty((count, len(_GRAPH_CUES)), np.float32)
    agreements = np.empty((count * len(_THRESHOLDS), len(_AGREEMENT)), np.float32)
    _describe(figures.overlap, figures.measured.copy(), figures.positions, *nodes, *edges, groupings, cues, agreements)
    return np.concatenate([np.array(_place(figures), np.float32).T, cues, agreements.reshape(count, -1)], axis=1)


def _place(figures: Figures) -> tuple[Array, ...]:
    """(c,) values of each of `_PLACE_CUES`."""
    inside, outside, support = figures.inside, figures.outside, figures.support
    (x, y), (height, width) = figures.positions @ MEAN, support.height.shape
    around = np.array(
        [
            outside.points[2] > 0, np.tanh((inside.height - outside.height) * 400),
            *(side.standing & flag > 0 for flag in (COLORED, BLIND) for side in (inside, outside)),
        ]
    )  # fmt: skip
    return (
        np.hypot(x / width - 0.5, y / height - 0.5),
        np.tanh(distance_outside(support, figures.centre.T.copy()) * 8),
        *(figures.heights / (np.abs(figures.heights) + _HALF_HEIGHTS)).T,
        np.tanh(figures.centre[:, 2] * (200 / figures.cloud.camera.fx)),
        *(around @ MEAN),
        np.full(len(x), math.tanh(support.belief / 4)),
    )


@kernel
def _describe(
    overlap: Array, measured: Array, contours: Array, labels: Array, sizes: Array, objectness: Array, belief: Array,
    arm: Array, ends: Array, affinity: Array, same: Array, groupings: Array, out: Array, agreements: Array,
) -> None:  # fmt: skip
    """The cues of the graph. `belief` and `same` are `objectness` and `affinity` as probabilities, as `arm` is one."""
    first, following = full(sizes.shape, -1, i32), empty(ends.shape, i32)  # lists of each node's ends
    for end in range(ends.size):
        following[end], first[ends[end]] = first[ends[end]], end
    totals = full((len(_THRESHOLDS) * sizes.size, 3), 0, np.float64)  # each group's pixels: shared, all, and believed
    for level in range(len(_THRESHOLDS)):
        for i in range(sizes.size):
            totals[level * sizes.size + groupings[level, i], 1] += sizes[i]
            totals[level * sizes.size + groupings[level, i], 2] += sizes[i] * belief[i]
    held, missed = empty(sizes.shape, i32), empty(sizes.shape, np.float64)
    for k in range(len(overlap)):
        shared, count = overlap[k, 1:], 0
        for i in range(sizes.size):
            held[unsigned(count)], missed[i] = i, 0
            count += shared[i] > 0
        members, covered, believed, log_odds, whole, largest, armed = held[:count], 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for i in members:
            covered, believed = covered + shared[i], believed + shared[i] * belief[i]
            log_odds, whole = log_odds + shared[i] * objectness[i], whole + shared[i] * shared[i] / sizes[i]
            largest, armed = max(largest, shared[i]), armed + shared[i] * arm[i]
        area = covered + overlap[k, 0]
        seen = max(area * measured[k], covered, 1.0)
        cues = (
            armed / area, _holds(contours, k, labels, shared, objectness),
            math.log(area) / 4 - 1, measured[k] * 1.0, covered / seen, believed / seen, squash(log_odds / seen, 3.0),
            whole / seen, largest / seen,
            *_edges(members, shared, sizes, belief, first, following, ends, affinity, same, seen, missed),
        )  # fmt: skip
        put_cues(out, k, 0, cues)
        for level in range(len(_THRESHOLDS)):
            agreement = _agreement(members, shared, groupings[level], totals[level * sizes.size :], seen)
            put_cues(agreements, k * len(_THRESHOLDS) + level, 0, agreement)


@loop_helper
def _holds(contours: Array, k: int, labels: Array, shared: Array, objectness: Array) -> float:
    """How much of what lies between opposite points of the contour is other objects, as within a container."""
    count, half = 0, ELEMENTS // 2
    for i in range(half):
        x, y = contours[0, k, i] + contours[0, k, i + half], contours[1, k, i] + contours[1, k, i + half]
        node = labels[unsigned(y / 2), unsigned(x / 2)] - 1
        count += node >= 0 and objectness[node] > 0 and shared[node] == 0
    return count / half


@loop_helper
def _edges(
    members: Array, shared: Array, sizes: Array, belief: Array, first: Array, following: Array, ends: Array,
    affinity: Array, same: Array, area: float, missed: Array,
) -> tuple[float, ...]:  # fmt: skip
    """How firmly the segment holds together, and how firmly the things around it pull. `missed` starts as zeros."""
    inner = inner_weight = outer = outer_weight = 1e-6
    split = ground = lost = cut = 0.0
    weakest, strongest = 8.0, -8.0
    for i in members:
        end, hold = first[i], shared[i] / sizes[i] * min(1.0, 5 * shared[i] / area)
        cut += shared[i] / sizes[i] * (sizes[i] - shared[i])
        while end >= 0:
            j, edge, end = unsigned(ends[end ^ 1]), unsigned(end >> 1), following[end]
            within, across = min(shared[i], shared[j]), min(shared[i], sizes[j] - shared[j])
            inner, inner_weight = inner + within * same[edge], inner_weight + within
            outer, outer_weight = outer + across * same[edge], outer_weight + across
            split, ground = max(split, within * (1 - same[edge])), max(ground, across * same[edge] * (1 - belief[j]))
            weakest = min(weakest, affinity[edge]) if within > 0.08 * area else weakest
            strongest = max(strongest, affinity[edge]) if across > 0.08 * area else strongest
            more = max(same[edge] * hold - missed[j], 0.0)
            missed[j], lost = missed[j] + more, lost + more * (sizes[j] - shared[j])
    return (
        inner / inner_weight, outer / outer_weight, split / area, ground / area, squash(weakest, 3.0),
        squash(strongest, 3.0), squash(lost, area), squash(cut, area),
    )  # fmt: skip


@loop_helper
def _agreement(members: Array, shared: Array, groups: Array, totals: Array, area: float) -> tuple[float, float, float]:
    """The F and the precision of the segment against the group that it matches best, and that group's belief."""
    for i in members:
        totals[groups[i], 0] += shared[i]
    best, most = (0.0, 0.0, 0.0), 0.0
    for i in members:
        common, size, believed = totals[groups[i], 0], totals[groups[i], 1], totals[groups[i], 2]
        totals[groups[i], 0], f = 0, 2 * common / (area + size)
        if f * (believed / size + 0.05) > most:
            best, most = (f, common / area, believed / size), f * (believed / size + 0.05)
    return best
