"""Kootstra's segmentation: from each fixation, graph cuts that refit the figure's model until it is stable."""

import numpy as np

from gestalt_perception.kernels.jit import f32, helper, kernel
from gestalt_perception.models.weights import Weights
from gestalt_perception.params import SegmentationParams
from gestalt_perception.segmentation.cut import graph_cut
from gestalt_perception.segmentation.likeness import (
    LIKENESS_COUNT,
    LIKENESS_CUES,
    UNARY,
    Field,
    describe_likeness,
    make_field,
)
from gestalt_perception.segmentation.regions import COUNT
from gestalt_perception.segmentation.summary import Scene
from gestalt_perception.types import Array, Candidates, Cloud, Fixations

_BIASES = np.array([0.0, -2.0, 1.5])  # log-odds in favour of the figure; each setting gives a candidate
_NEUTRAL, _TIGHT, _GENEROUS = range(3)
_CRUMB = 0.08  # share of a figure that is too little to be worth growing from
_MIN_SEED_PIXELS = 14
_PAIRWISE = 0.15  # weight of the edges against the unary terms, which have heard the edges once already


def grow_segments(
    cloud: Cloud, scene: Scene, fixations: Fixations, params: SegmentationParams, weights: Weights
) -> Candidates:
    """The distinct segments that grow from the fixations. A fixation within an earlier segment is skipped."""
    if not len(scene.objectness):
        return Candidates(np.zeros((0, 0), np.bool_), np.zeros(0, np.int32))
    field = make_field(scene)
    in_field = np.full(len(scene.objectness) + 1, -1)
    in_field[field.nodes + 1] = np.arange(len(field.nodes))
    hidden, output = weights[UNARY]
    hidden = hidden.copy()
    LIKENESS_CUES.blank(hidden[:-1].T, params.unused)
    figures, origins = _grow_all(
        field, in_field[cloud.sample(scene.labels, fixations.pixels)], hidden, output, params.max_iterations
    )
    members = np.zeros((len(figures), len(scene.objectness)), np.bool_)
    members[:, field.nodes] = figures
    return Candidates(members, origins)


@kernel
def _grow_all(field: Field, seeds: Array, hidden: Array, output: Array, iterations: int) -> tuple[Array, Array]:
    size = field.nodes.size
    figures, origins = np.zeros((size * _BIASES.size, size), np.bool_), np.empty(size * _BIASES.size, np.int32)
    explained, spanned = np.zeros(size, np.bool_), np.zeros(size, np.bool_)  # the latter by generous figures
    nothing, count = np.zeros(size, np.bool_), 0
    for fixation in range(seeds.size):
        seed, is_spanned = seeds[fixation], False
        if seed < 0 or explained[seed] or field.summary[seed, COUNT] < _MIN_SEED_PIXELS:
            continue
        for setting in range(_BIASES.size):
            if setting == _GENEROUS and is_spanned:  # it would only grow into that earlier figure again
                break
            earlier = explained if setting == _NEUTRAL else nothing
            figure, known = _grow(field, seed, _BIASES[setting], earlier, hidden, output, iterations), False
            if _is_old(field, figure, earlier):
                explained[seed] = True
                break
            if setting == _NEUTRAL:
                is_spanned = _is_old(field, figure, spanned)
            for other in range(count):
                known |= _same(figures[other], figure)
            pixels = 0.0
            for node in range(size):
                figures[count, node], pixels = figure[node], pixels + figure[node] * field.summary[node, COUNT]
            for node in range(size):
                is_crumb = field.summary[node, COUNT] < _CRUMB * pixels
                explained[node] |= figure[node] and (setting == _TIGHT or (setting == _NEUTRAL and is_crumb))
                spanned[node] |= figure[node] and setting == _GENEROUS
            origins[count] = fixation
            count += not known
    return figures[:count], origins[:count]


@kernel
def _grow(
    field: Field, seed: int, bias: float, explained: Array, hidden: Array, output: Array, iterations: int
) -> Array:
    """Each cut decides on the figure's nodes and their neighbours; the seed stays figure."""
    figure = np.zeros(field.nodes.size, np.bool_)
    figure[seed] = True
    before = figure
    for _ in range(iterations):
        near, cues = describe_likeness(field, figure)
        gains, weights = _log_odds(cues, hidden, output), np.zeros((near.size, near.size))
        for a in range(near.size):
            gains[a] = 1e6 if near[a] == seed else gains[a] + bias
            for b in range(near.size):
                weights[a, b] = _PAIRWISE * max(field.affinity[near[a], near[b]], 0.0)
        chosen, grown = graph_cut(gains, weights), np.zeros(figure.size, np.bool_)
        for a in range(near.size):
            grown[near[a]] = chosen[a]
        grown[seed] = True
        if _same(grown, figure) or _same(grown, before):  # stable, or swinging between two
            break
        before, figure = figure, grown
        if _is_old(field, figure, explained):
            break
    return figure


@helper
def _is_old(field: Field, figure: Array, explained: Array) -> bool:
    """Whether a figure is only what earlier ones have explained, with a crumb more."""
    pixels = fresh = 0.0
    for node in range(figure.size):
        area = figure[node] * field.summary[node, COUNT]
        pixels, fresh = pixels + area, fresh + area * (not explained[node])
    return fresh < _CRUMB * pixels


@helper
def _same(first: Array, second: Array) -> bool:
    differences = 0
    for i in range(first.size):
        differences += first[i] != second[i]
    return differences == 0


@kernel
def _log_odds(cues: Array, hidden: Array, output: Array) -> Array:
    """`run_perceptron` for one hidden layer, where NumPy cannot be called."""
    out = np.empty(len(cues))
    for n in range(len(cues)):
        total = f32(0)
        for unit in range(hidden.shape[1]):
            value = hidden[LIKENESS_COUNT, unit]
            for k in range(LIKENESS_COUNT):  # a constant, so that this unrolls and the loop around it vectorises
                value += cues[n, k] * hidden[k, unit]
            total += max(value, f32(0)) * output[unit, 0]
        out[n] = total + output[-1, 0]
    return out
