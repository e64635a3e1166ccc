"""Kootstra's segmentation: from each fixation, graph cuts that refit the figure's model until it is stable."""

from typing import NamedTuple

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.dense import in_lanes, multiply, read_out
from gestalt_perception.kernels.jit import f32, helper, i32, kernel, loop_helper, signed, unsigned
from gestalt_perception.kernels.lanes import new_table
from gestalt_perception.kernels.threads import beside
from gestalt_perception.models.weights import Weights
from gestalt_perception.params import SegmentationParams
from gestalt_perception.segmentation.cut import graph_cut
from gestalt_perception.segmentation.likeness import (
    LIKENESS_COUNT,
    LIKENESS_CUES,
    UNARY,
    Field,
    make_field,
    new_room,
    write_likeness,
)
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


class _Judge(NamedTuple):
    """The unary model, and what it said of the latest figures."""

    hidden: Array
    output: Array
    figures: Array  # (slots, n)
    near: Array  # (slots, n) the nodes in or next to each figure
    log_odds: Array  # (slots, n) of each of those to belong to it
    counts: Array  # (slots + 1,) of those nodes, and then the slot that was written last
    room: tuple[Array, ...]
    cues: Array
    units: Array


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
    judge = _Judge(
        in_lanes(hidden), output, full(slots, 0, np.bool_), empty(slots, np.uint64), empty(slots, f32), counts,
        new_room(size), new_table(size, LIKENESS_COUNT), new_table(size, output.size - 1),
    )  # fmt: skip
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
    field: Field, pixels: Array, seed: int, bias: float, explained: Array, judge: _Judge, iterations: int
) -> Array:
    """Each cut decides on the figure's nodes and their neighbours; the seed stays figure."""
    steps, room = full((iterations + 1, pixels.size), 0, np.bool_), empty((2, pixels.size), i32)
    steps[0, seed] = True
    for step in range(iterations):
        slot, grown = _unary(field, steps[step], seed, judge), steps[step + 1]
        _cut(field, judge.near[slot, : judge.counts[slot]], judge.log_odds[slot], seed, bias, room, grown)
        grown[seed] = True
        if _find(steps[max(step - 1, 0) :], min(step + 1, 2), grown, seed) >= 0:  # stable, or swinging between two
            return steps[step]
        if _is_old(pixels, grown, explained):
            return grown
    return steps[iterations]


@helper
def _cut(field: Field, near: Array, log_odds: Array, seed: int, bias: float, room: Array, figure: Array) -> None:
    """Most nodes gain or lose more than all their edges weigh. Only the rest need the flow."""
    sides, rest, count = room[0], room[1], 0  # a side is 1 for figure, -1 for ground, and 0 if open
    for a in range(near.size):
        gain, most = 1e6 if near[a] == seed else log_odds[a] + bias, _PAIRWISE * field.pull[near[a]]
        sides[a], figure[near[a]] = signed(gain > most) - signed(gain < -most), gain > most
        rest[unsigned(count)], count = a, count + (sides[a] == 0)
    if count:
        gains, weights = empty((count,), np.float64), empty((count, count), np.float64)
        for a in range(count):
            node, gains[a] = near[rest[a]], log_odds[rest[a]] + bias
            for b in range(near.size):
                gains[a] += sides[b] * _PAIRWISE * max(field.affinity[node, near[b]], 0.0)
            for b in range(count):
                weights[a, b] = _PAIRWISE * max(field.affinity[node, near[rest[b]]], 0.0)
        for a, is_figure in enumerate(graph_cut(gains, weights)):
            figure[near[rest[a]]] = is_figure


@loop_helper
def _unary(field: Field, figure: Array, seed: int, judge: _Judge) -> int:
    """The judge's slot for a figure."""
    slot = _find(judge.figures, _REMEMBERED, figure, seed)
    if slot < 0:
        slot = judge.counts[-1] = (judge.counts[-1] + 1) % _REMEMBERED
        count = judge.counts[slot] = write_likeness(field, figure, judge.room, judge.near[slot], judge.cues)
        multiply(judge.cues, 0, count, judge.hidden, f32(0), judge.units)
        for node in range(figure.size):
            judge.figures[slot, node] = figure[node]
        for k in range(count):
            judge.log_odds[slot, k] = read_out(judge.units, k, judge.output)
    return slot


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
