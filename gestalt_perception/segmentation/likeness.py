"""The cues behind the MRF's unary term: how like the current figure, and the ground, a superpixel is."""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, helper, kernel, loop_helper, signed, unsigned
from gestalt_perception.kernels.lanes import (
    LANES,
    bits,
    counting,
    each,
    load,
    load_within,
    lowest_bit,
    most,
    total,
    where,
)
from gestalt_perception.kernels.rows import put_cues
from gestalt_perception.kernels.vectors import dot, minus, norm, row, squash, times
from gestalt_perception.models.cues import Cues, Schema
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.summary import (
    MAX_NODES,
    RADIUS,
    SUMMARY_COLUMNS,
    Scene,
    shared_color,
    spread,
    summarise,
    summarise_row,
)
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
    ground: Array  # (1, SUMMARY_COLUMNS) of the whole scene
    lengths: Array  # (n, n) of the shared border; -1 where there is no edge
    affinity: Array  # (n, n) log-odds; 0 where there is no edge
    pull: Array  # (n,) sum of each node's affinities above 0
    starts: Array  # (n + 1,) where each node's part of `neighbours` begins
    neighbours: Array


def make_field(scene: Scene) -> Field:
    """Set the MRF up for a scene with one or more superpixels."""
    free = scene.objectness > _MIN_OBJECTNESS
    if np.count_nonzero(free) > MAX_NODES:
        free[np.argsort(-scene.sums[:, r.COUNT] * free, kind="stable")[MAX_NODES:]] = False
    nodes, tables, whole = _edge_tables(free, scene.pairs, scene.lengths, scene.affinity, scene.sums)
    own = scene.sums[nodes], scene.summary[nodes], scene.objectness[nodes]
    return Field(nodes, *own, summarise(whole), *tables)


@kernel
def _edge_tables(free: Array, pairs: Array, borders: Array, log_odds: Array, sums: Array) -> tuple:
    nodes, places = empty((free.size,), np.int64), empty((free.size,), np.int64)
    whole, count = full((1, r.COLUMNS), 0, np.float64), 0
    for i in range(free.size):
        nodes[count], places[i], count = i, count, count + free[i]
        for k in range(r.COLUMNS):
            whole[0, k] += sums[i, k]
    lengths, affinity = full((count, count), -1, f32), full((count, count), 0, f32)
    starts, pull = full((count + 2,), 0, np.int64), full((count,), 0, f32)
    for k in range(len(pairs)):
        if free[pairs[k, 0]] and free[pairs[k, 1]]:
            i, j = places[pairs[k, 0]], places[pairs[k, 1]]
            lengths[i, j] = lengths[j, i] = borders[k]
            affinity[i, j] = affinity[j, i] = log_odds[k]
            pull[i], pull[j] = pull[i] + max(log_odds[k], 0), pull[j] + max(log_odds[k], 0)
            starts[i + 2], starts[j + 2] = starts[i + 2] + 1, starts[j + 2] + 1
    for i in range(count):
        starts[i + 2] += starts[i + 1]
    neighbours = empty((starts[-1],), np.int64)
    for k in range(2 * len(pairs)):
        i, j = pairs[k // 2, k % 2], pairs[k // 2, 1 - k % 2]
        if free[i] and free[j]:
            neighbours[starts[places[i] + 1]] = places[j]
            starts[places[i] + 1] += 1
    return nodes[:count], (lengths, affinity, pull, starts[:-1], neighbours), whole


@kernel
def describe_likeness(field: Field, figure: Array) -> tuple[Array, Array]:
    """The nodes in or next to a figure of one or more, and the cues of each against the rest of that figure."""
    room, near, cues = new_room(figure.size), empty(figure.shape, np.uint64), empty((figure.size, LIKENESS_COUNT), f32)
    count = write_likeness(field, figure, room, near, cues)
    return near[:count].view(np.int64), cues[:count].copy()


@helper
def new_room(size: int) -> tuple[Array, ...]:
    """What `write_likeness` works in. Making it for each figure would take as long as the cues."""
    sums, models = empty((2, r.COLUMNS), np.float64), empty((2, SUMMARY_COLUMNS), np.float64)
    return full((size,), 0, np.bool_), full((8, size + LANES), 0, f32), sums, models


@loop_helper
def write_likeness(field: Field, figure: Array, room: tuple[Array, ...], near: Array, cues: Array) -> int:
    """`describe_likeness` into given arrays. Returns the number of nodes."""
    (linked, planes, sums, models), s, belief, members = room, field.summary, 0.0, _list(figure, near)
    for k in range(r.COLUMNS):
        sums[0, k] = 0
    for m in range(members):
        i = near[m]
        for k in range(r.COLUMNS):
            sums[0, k] += field.sums[i, k]
        for edge in range(field.starts[i], field.starts[i + unsigned(1)]):
            j = unsigned(field.neighbours[unsigned(edge)])
            linked[j] |= field.affinity[i, j] > _MIN_AFFINITY
        for axis in range(3):
            planes[axis, m], planes[3 + axis, m] = s[i, r.POINT + axis], s[i, r.NORMAL + axis]
        planes[6, m], planes[7, m], belief = s[i, r.COUNT], i, belief + field.objectness[i] * s[i, r.COUNT]
    summarise_row(sums, 0, models)
    count = _list(linked, near)
    for place in range(count):
        i = near[place]
        n, linked[i] = signed(figure[i]), False  # model 0 is the whole figure, and 1 the rest of it
        if n:
            for k in range(r.COLUMNS):
                sums[1, k] = sums[0, k] - field.sums[i, k]
            summarise_row(sums, 1, models)
        links = _links(field, figure, i, models[n, r.COUNT], belief - n * field.objectness[i] * s[i, r.COUNT])
        put_cues(cues, place, 0, links + _likeness(s, i, models, n, field.ground) + _planes(s, i, planes, members))
    return count


@loop_helper
def _list(mask: Array, places: Array) -> int:
    """Write and count the places where a mask is true. It is mostly false."""
    count = 0
    for first in range(0, mask.size, LANES):
        found = bits(load_within(mask, (first,)))
        while found:
            places[count], count, found = first + lowest_bit(found), count + 1, found & found - 1
    return count


@loop_helper
def _likeness(s: Array, i: int, models: Array, n: int, ground: Array) -> tuple[float, ...]:
    """The sizes of node i and of a model, and how like it the node is in colour and in place."""
    change = minus(row(s, i, r.LAB), row(models, n, r.LAB))
    across = minus(row(s, i, r.POINT), row(models, n, r.POINT))
    distance = norm(across) + 1e-9
    extent = spread(row(models, n, r.SQUARES), row(models, n, r.SQUARES + 3), times(across, 1 / distance))
    return (
        math.log(f32(s[i, r.COUNT])) / 4 - 1, math.log(f32(models[n, r.COUNT])) / 4 - 1,
        shared_color(s, i, models, n), shared_color(s, i, ground, 0), squash(abs(change[0]), 12.0),
        squash(math.sqrt(change[1] ** 2 + change[2] ** 2), 10.0),
        squash(distance, 0.08), squash(distance / (extent + s[i, RADIUS]), 1.5), squash(models[n, RADIUS], 0.06),
        squash(s[i, r.HEIGHT] - models[n, r.HEIGHT], 0.04), squash(s[i, r.HEIGHT], 0.03),
    )  # fmt: skip


@loop_helper
def _links(field: Field, figure: Array, i: int, pixels: float, belief: float) -> tuple[float, ...]:
    """What the edges of node i say about the ground, and about the rest of the figure, which has these sums."""
    best, worst, rival = -20.0, 20.0, -10.0
    weighed = weight = touching = outline = pull = edges = 0.0
    for edge in range(field.starts[i], field.starts[i + unsigned(1)]):
        j = unsigned(field.neighbours[unsigned(edge)])
        length, affinity, inside = field.lengths[i, j], np.float64(field.affinity[i, j]), np.float64(figure[j])
        size, far = inside * math.sqrt(field.summary[j, r.COUNT]), 1e3 * (1 - inside)  # no branch: none is foreseen
        best, worst, rival = max(best, affinity - far), min(worst, affinity + far), max(rival, affinity - 1e3 * inside)
        outline, touching, edges = outline + length, touching + inside * length, edges + inside
        weighed, weight, pull = weighed + affinity * size, weight + size, pull + (1 - inside) * max(affinity, 0.0)
    return (
        squash(best, 4.0), squash(worst, 4.0), squash(weighed / weight, 4.0), squash(edges, 3.0),
        weight / math.sqrt(pixels), squash(touching, 20.0), touching / (outline + 1), squash(rival, 4.0),
        squash(pull, 6.0), squash(field.objectness[i], 3.0), squash(belief / pixels, 3.0),
    )  # fmt: skip


@loop_helper
def _planes(s: Array, i: int, members: Array, count: int) -> tuple[float, ...]:
    """How far node i and the planes of the other `members` stand out of each other: in a convex thing, not at all."""
    point, normal = row(s, i, r.POINT), row(s, i, r.NORMAL)
    above = below = parallel = pixels = each(0)
    highest, nearest = each(-1), each(1)
    for j in range(0, count, LANES):
        across = minus(point, (load(members, (0, j)), load(members, (1, j)), load(members, (2, j))))
        other = load(members, (3, j)), load(members, (4, j)), load(members, (5, j))
        over, under, facing = dot(other, across), -dot(normal, across), dot(normal, other)
        size = where((counting(j) < count) & (load(members, (7, j)) != i), load(members, (6, j)), 0)
        apart = abs(over) + abs(under) + 0.1 * (1 - facing)
        above, below = above + size * squash(over, 0.01), below + size * squash(under, 0.01)
        parallel, pixels = parallel + size * facing, pixels + size
        highest, nearest = max(highest, where(size, min(over, under), -1)), min(nearest, where(size, apart, 1))
    means = times((total(above), total(below), total(parallel)), 1 / total(pixels))
    return (*means, squash(most(highest), 0.01), squash(-most(-nearest), 0.02))
