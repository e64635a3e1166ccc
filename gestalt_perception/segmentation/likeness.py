"""The cues behind the MRF's unary term: how like the current figure, and the ground, a superpixel is."""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry.vectors import dot, minus, norm, row, squash, times
from gestalt_perception.jit import helper, kernel
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.cues import CueGroups
from gestalt_perception.segmentation.summary import MAX_NODES, RADIUS, Scene, shared_color, spread, summarise
from gestalt_perception.types import Array

LIKENESS_GROUPS, LIKENESS_CUES = CueGroups(slice(13, 17), slice(17, 22), slice(22, 27)), 27

_MIN_OBJECTNESS = -3.0  # log-odds; superpixels below this are ground in every cut
_MIN_AFFINITY = -3.5  # log-odds; a figure does not grow along an edge below this


class Field(NamedTuple):
    """The superpixels that may be figure, with dense tables of their edges."""

    nodes: Array  # their numbers in the scene
    sums: Array
    summary: Array
    objectness: Array
    lengths: Array  # (n, n) of the shared border; -1 where there is no edge
    affinity: Array  # (n, n) log-odds; 0 where there is no edge
    ground: Array  # (1, SUMMARY_COLUMNS) of the whole scene


def make_field(scene: Scene) -> Field:
    """Set the MRF up for a scene with one or more superpixels."""
    free = scene.objectness > _MIN_OBJECTNESS
    if np.count_nonzero(free) > MAX_NODES:
        free[np.argsort(-scene.sums[:, r.COUNT] * free, kind="stable")[MAX_NODES:]] = False
    nodes = np.flatnonzero(free)
    kept = free[scene.pairs].all(axis=1)
    i, j = (np.cumsum(free) - 1)[scene.pairs[kept]].T
    lengths, affinity = np.full((len(nodes),) * 2, -1.0), np.zeros((len(nodes),) * 2)
    lengths[i, j] = lengths[j, i] = scene.lengths[kept]
    affinity[i, j] = affinity[j, i] = scene.affinity[kept]
    ground = summarise(scene.sums.sum(axis=0, keepdims=True))
    return Field(nodes, scene.sums[nodes], scene.summary[nodes], scene.objectness[nodes], lengths, affinity, ground)


@kernel
def describe_likeness(field: Field, figure: Array) -> tuple[Array, Array]:
    """The nodes in or next to a figure, and the cues of each against the rest of that figure."""
    total, near, count = np.zeros(r.COLUMNS), np.empty(figure.size + 1, np.int64), 0
    linked = np.zeros(figure.size, np.bool_)
    for i in range(figure.size):
        if figure[i]:
            for k in range(r.COLUMNS):
                total[k] += field.sums[i, k]
            for j in range(figure.size):
                linked[j] |= (field.lengths[i, j] >= 0) & (field.affinity[i, j] > _MIN_AFFINITY)
    for i in range(figure.size):
        near[count], count = i, count + linked[i]
    rests, cues = np.empty((count, r.COLUMNS)), np.empty((count, LIKENESS_CUES), np.float32)
    for n in range(count):
        for k in range(r.COLUMNS):
            rests[n, k] = total[k] - field.sums[near[n], k] * figure[near[n]]
    models, s = summarise(rests), field.summary
    for n in range(count):
        i = near[n]
        change, across = (
            minus(row(s, i, r.LAB), row(models, n, r.LAB)),
            minus(row(s, i, r.POINT), row(models, n, r.POINT)),
        )
        distance = norm(across) + 1e-9
        extent = spread(models, n, times(across, 1 / distance))
        sizes = math.log(s[i, r.COUNT]) / 4 - 1, math.log(models[n, r.COUNT]) / 4 - 1
        color = (
            shared_color(s, i, models, n), shared_color(s, i, field.ground, 0), squash(abs(change[0]), 12.0),
            squash(math.sqrt(change[1] ** 2 + change[2] ** 2), 10.0),
        )  # fmt: skip
        depth = (
            squash(distance, 0.08), squash(distance / (extent + s[i, RADIUS]), 1.5), squash(models[n, RADIUS], 0.06),
            squash(s[i, r.HEIGHT] - models[n, r.HEIGHT], 0.04), squash(s[i, r.HEIGHT], 0.03),
        )  # fmt: skip
        for k, value in enumerate(_links(field, figure, i) + sizes + color + depth + _planes(s, figure, i)):
            cues[n, k] = value
    return near[:count], cues


@helper
def _links(field: Field, figure: Array, i: int) -> tuple[float, ...]:
    """What the edges of node i say about the figure, and about the ground."""
    best, worst, rival = -20.0, 20.0, -10.0
    weighed = weight = touching = outline = belief = pixels = pull = edges = 0.0
    for j in range(figure.size):
        length, affinity, size = field.lengths[i, j], field.affinity[i, j], field.summary[j, r.COUNT]
        if length < 0 and not figure[j]:
            continue
        if figure[j] and j != i:
            belief, pixels = belief + field.objectness[j] * size, pixels + size
        if length < 0:
            continue
        outline += length
        if figure[j]:
            best, worst, touching, edges = max(best, affinity), min(worst, affinity), touching + length, edges + 1
            weighed, weight = weighed + affinity * math.sqrt(size), weight + math.sqrt(size)
        else:
            rival, pull = max(rival, affinity), pull + max(affinity, 0.0)
    return (
        squash(best, 4.0), squash(worst, 4.0), squash(weighed / weight, 4.0), squash(edges, 3.0),
        weight / math.sqrt(pixels), squash(touching, 20.0), touching / (outline + 1), squash(rival, 4.0),
        squash(pull, 6.0), squash(field.objectness[i], 3.0), squash(belief / pixels, 3.0),
    )  # fmt: skip


@helper
def _planes(s: Array, figure: Array, i: int) -> tuple[float, ...]:
    """How far node i and the figure's planes stand out of each other: in a convex thing, not at all."""
    above = below = parallel = pixels = 0.0
    highest, nearest = -1.0, 1.0
    for j in range(figure.size):
        if figure[j] and j != i:
            across, size = minus(row(s, i, r.POINT), row(s, j, r.POINT)), s[j, r.COUNT]
            over, under = dot(row(s, j, r.NORMAL), across), -dot(row(s, i, r.NORMAL), across)
            facing = dot(row(s, i, r.NORMAL), row(s, j, r.NORMAL))
            above, below = above + size * squash(over, 0.01), below + size * squash(under, 0.01)
            parallel, pixels = parallel + size * facing, pixels + size
            highest, nearest = max(highest, min(over, under)), min(nearest, abs(over) + abs(under) + 0.1 * (1 - facing))
    return above / pixels, below / pixels, parallel / pixels, squash(highest, 0.01), squash(nearest, 0.02)
