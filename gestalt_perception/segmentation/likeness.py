"""The cues behind the MRF's unary term: how like the current figure, and the ground, a superpixel is."""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.kernels.jit import f32, helper, kernel, unsigned
from gestalt_perception.kernels.rows import put_cues
from gestalt_perception.kernels.vectors import UNIT, column, dot, fixed, minus, norm, row, single, squash, times
from gestalt_perception.models.cues import Cues, Schema
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.summary import MAX_NODES, RADIUS, Scene, shared_color, spread, summarise
from gestalt_perception.types import Array

LIKENESS_CUES = Cues.of(
    layout="""best_edge worst_edge mean_edge edges edge_weight touching touching_share rival pull objectness
        figure_objectness size figure_size""",
    color="figure_color ground_color lightness_change hue_change",
    depth="distance relative_distance figure_radius rise height",
    plane="above below parallel highest nearest",
)
UNARY = Schema("unary", (LIKENESS_CUES,), (32,))
LIKENESS_COUNT = len(LIKENESS_CUES)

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
    starts: Array  # (n + 1,) where each node's part of `neighbours` begins
    neighbours: Array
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
    sources, neighbours = np.divmod(np.flatnonzero(lengths >= 0), max(len(nodes), 1))
    edges = lengths, affinity, np.searchsorted(sources, np.arange(len(nodes) + 1)), neighbours
    return Field(nodes, scene.sums[nodes], scene.summary[nodes], scene.objectness[nodes], *edges, ground)


@kernel
def describe_likeness(field: Field, figure: Array) -> tuple[Array, Array]:
    """The nodes in or next to a figure, and the cues of each against the rest of that figure."""
    total, near, count = np.zeros(r.COLUMNS), np.empty(figure.size + 1, np.int64), 0
    linked, members, size = np.zeros(figure.size, np.bool_), np.empty((7, figure.size), f32), 0
    places, s, belief = np.full(figure.size, -1), field.summary, 0.0
    for i in range(figure.size):
        if figure[i]:
            for k in range(r.COLUMNS):
                total[k] += field.sums[i, k]
            for j in field.neighbours[field.starts[i] : field.starts[i + 1]]:
                linked[j] |= field.affinity[i, j] > _MIN_AFFINITY
            for axis in range(3):
                members[axis, size], members[3 + axis, size] = s[i, r.POINT + axis], s[i, r.NORMAL + axis]
            members[6, size] = s[i, r.COUNT]
            places[i], size, belief = size, size + 1, belief + field.objectness[i] * s[i, r.COUNT]
    for i in range(figure.size):
        near[count], count = i, count + linked[i]
    rests, cues = np.empty((count, r.COLUMNS)), np.empty((count, LIKENESS_COUNT), np.float32)
    for n in range(count):
        for k in range(r.COLUMNS):
            rests[n, k] = total[k] - field.sums[near[n], k] * figure[near[n]]
    models = summarise(rests)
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
        links = _links(field, figure, i, models[n, r.COUNT], belief - figure[i] * field.objectness[i] * s[i, r.COUNT])
        put_cues(cues, n, 0, links + sizes + color + depth + _planes(s, i, members, size, places[i]))
    return near[:count], cues


@helper
def _links(field: Field, figure: Array, i: int, pixels: float, belief: float) -> tuple[float, ...]:
    """What the edges of node i say about the ground, and about the rest of the figure, which has these sums."""
    best, worst, rival = -20.0, 20.0, -10.0
    weighed = weight = touching = outline = pull = edges = 0.0
    for edge in range(field.starts[i], field.starts[i + 1]):
        j = unsigned(field.neighbours[unsigned(edge)])
        length, affinity, size = field.lengths[i, j], field.affinity[i, j], field.summary[j, r.COUNT]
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
def _planes(s: Array, i: int, members: Array, count: int, own: int) -> tuple[float, ...]:
    """How far node i and the planes of the other `members` stand out of each other: in a convex thing, not at all."""
    point, normal = single(row(s, i, r.POINT)), single(row(s, i, r.NORMAL))
    above = below = parallel = pixels = f32(0)
    highest, nearest = fixed(f32(-1)), fixed(f32(1))
    for j in range(count):
        across, other = minus(point, column(members, j)), (members[3, j], members[4, j], members[5, j])
        over, under, facing = dot(other, across), -dot(normal, across), dot(normal, other)
        size, apart = members[6, j] * f32(j != own), abs(over) + abs(under) + f32(0.1) * (f32(1) - facing)
        above, below = above + size * squash(over, f32(0.01)), below + size * squash(under, f32(0.01))
        parallel, pixels = parallel + size * facing, pixels + size
        highest = max(highest, fixed(min(over, under) if size else f32(-1)))
        nearest = min(nearest, fixed(apart if size else f32(1)))
    means = np.float64(above / pixels), np.float64(below / pixels), np.float64(parallel / pixels)
    return (*means, squash(highest * UNIT, 0.01), squash(nearest * UNIT, 0.02))
