"""Kootstra's segmentation: from each fixation, graph cuts that refit the figure's model until it is stable."""

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.dense import in_lanes, multiply, read_out
from gestalt_perception.kernels.jit import f32, helper, i32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import new_table
from gestalt_perception.kernels.threads import beside
from gestalt_perception.models.weights import Weights
from gestalt_perception.params import SegmentationParams
from gestalt_perception.segmentation.cut import graph_cut
from gestalt_perception.segmentation.likeness import LIKENESS_CUES, UNARY, Field, describe_likeness, make_field
from gestalt_perception.segmentation.regions import COUNT
from gestalt_perception.segmentation.summary import Scene
from gestalt_perception.types import Array, Candidates, Cloud, Fixations

_BIASES = np.array([0.0, -2.0, 1.5])  # log-odds in favour of the figure; each setting gives a candidate
_NEUTRAL, _TIGHT, _GENEROUS = range(3)
_CRUMB = 0.08  # share of a figure that is too little to be worth growing from
_MIN_SEED_PIXELS = 10
_PAIRWISE = 0.15  # weight of the edges against the unary terms, which have heard the edges once already
_MANY_NODES = 50  # from which the cuts take longer than finding the arms
_REMEMBERED = 32  # figures whose unary terms are kept: the three biases mostly pass through the same ones

# The unary model's two layers; the latest figures, each with the nodes near it and their log-odds; and the counts of
# those nodes, followed by the slot that was written last.
Judge = tuple[Array, Array, Array, Array, Array, Array]


def grow_segments(
    cloud: Cloud, scene: Scene, fixations: Fixations, params: SegmentationParams, weights: Weights
) -> Candidates:
    """The distinct segments that grow from the fixations. A fixation within an earlier segment is skipped."""
    if not len(scene.objectness):
        return Candidates(np.zeros((0, 0), np.bool_), np.zeros(0, np.int32))
    hidden, output = weights[UNARY]
    hidden = hidden.copy()
    LIKENESS_CUES.blank(hidden[:-1].T, params.unused)
    field, seeds = make_field(scene), cloud.sample(scene.labels, fixations.pixels)
    arm = beside(scene.arm, when=len(field.nodes) >= _MANY_NODES)
    grown = _grow_all(field, seeds, len(scene.objectness), hidden, output.ravel(), params.max_iterations)
    arm()
    return Candidates(*grown)


@kernel
def _grow_all(
    field: Field, labels: Array, superpixels: int, hidden: Array, output: Array, iterations: int
) -> tuple[Array, Array]:
    size, count = field.nodes.size, 0
    figures, origins = empty((size * _BIASES.size, size), np.bool_), empty((size * _BIASES.size,), i32)
    explained, spanned = full((size,), 0, np.bool_), full((size,), 0, np.bool_)  # the latter by generous figures
    nothing, seeds, pixels = full((size,), 0, np.bool_), full((superpixels + 1,), -1, np.int64), empty((size,), f32)
    slots, counts = (_REMEMBERED, size), full((_REMEMBERED + 1,), 0, np.int64)
    judge = in_lanes(hidden), output, full(slots, 0, np.bool_), empty(slots, np.uint64), empty(slots, f32), counts
    for node in range(size):
        seeds[field.nodes[node] + 1], pixels[node] = node, field.summary[node, COUNT]
    for fixation in range(labels.size):
        seed, is_spanned = seeds[labels[fixation]], False
        if seed < 0 or explained[seed] or pixels[seed] < _MIN_SEED_PIXELS:
            continue
        for setting in range(_BIASES.size):
            if setting == _GENEROUS and is_spanned:  # it would only grow into that earlier figure again
                break
            earlier = explained if setting == _NEUTRAL else nothing
            figure = _grow(field, pixels, seed, _BIASES[setting], earlier, judge, iterations)
            if _is_old(pixels, figure, earlier):
                explained[seed] = True
                break
            if setting == _NEUTRAL:
                is_spanned = _is_old(pixels, figure, spanned)
            crumb = _CRUMB * _area(pixels, figure)
            for node in range(size):
                figures[count, node] = figure[node]
                explained[node] |= figure[node] & ((setting == _TIGHT) | (setting == _NEUTRAL) & (pixels[node] < crumb))
                spanned[node] |= figure[node] & (setting == _GENEROUS)
            origins[count] = fixation
            count += _find(figures, count, figure, seed) < 0
    members = full((count, superpixels), 0, np.bool_)
    for k in range(count):
        for node in range(size):
            members[k, unsigned(field.nodes[node])] = figures[k, node]
    return members, origins[:count]


@helper
def _grow(
    field: Field, pixels: Array, seed: int, bias: float, explained: Array, judge: Judge, iterations: int
) -> Array:
    """Each cut decides on the figure's nodes and their neighbours; the seed stays figure."""
    steps = full((iterations + 1, pixels.size), 0, np.bool_)
    steps[0, seed] = True
    for step in range(iterations):
        near, log_odds = _unary(field, steps[step], seed, judge)
        count = near.size
        gains, weights, grown = empty((count,), np.float64), empty((count, count), np.float64), steps[step + 1]
        for a in range(count):
            gains[a] = 1e6 if near[a] == seed else log_odds[a] + bias
            for b in range(count):
                weights[a, b] = _PAIRWISE * max(field.affinity[near[a], near[b]], 0.0)
        chosen = graph_cut(gains, weights)
        for a in range(count):
            grown[near[a]] = chosen[a]
        grown[seed] = True
        if _find(steps[max(step - 1, 0) :], min(step + 1, 2), grown, seed) >= 0:  # stable, or swinging between two
            return steps[step]
        if _is_old(pixels, grown, explained):
            return grown
    return steps[iterations]


@helper
def _unary(field: Field, figure: Array, seed: int, judge: Judge) -> tuple[Array, Array]:
    """The nodes in or next to a figure, and the log-odds of each to belong to it."""
    hidden, output, figures, nodes, log_odds, counts = judge
    slot = _find(figures, len(figures), figure, seed)
    if slot < 0:
        near, cues = describe_likeness(field, figure)
        slot, units = (counts[-1] + 1) % _REMEMBERED, new_table(near.size, output.size - 1)
        multiply(cues, 0, near.size, hidden, f32(0), units)
        counts[slot], counts[-1] = near.size, slot
        for node in range(figure.size):
            figures[slot, node] = figure[node]
        for k in range(near.size):
            nodes[slot, k], log_odds[slot, k] = near[k], read_out(units, k, output)
    return nodes[slot][: counts[slot]], log_odds[slot]


@loop_helper
def _area(pixels: Array, figure: Array) -> float:
    area = f32(0)
    for node in range(figure.size):
        area += pixels[node] * f32(figure[node])
    return area


@loop_helper
def _is_old(pixels: Array, figure: Array, explained: Array) -> bool:
    """Whether a figure is only what earlier ones have explained, with a crumb more."""
    balance = f32(0)
    for node in range(figure.size):
        balance += pixels[node] * f32(figure[node]) * (f32(1 - _CRUMB) - f32(explained[node]))
    return balance < 0


@loop_helper
def _find(figures: Array, count: int, figure: Array, seed: int) -> int:
    """Which of the first figures equals this one, which holds the seed; or -1."""
    for k in range(count):
        if figures[k, seed]:
            differs = False
            for node in range(figure.size):
                differs |= figures[k, node] != figure[node]
            if not differs:
                return k
    return -1
