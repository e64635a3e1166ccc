"""The scene as the MRF sees it: cells merged into superpixels that are each one surface, and the edges between them."""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry.heights import LOW
from gestalt_perception.kernels.graph import merge
from gestalt_perception.kernels.jit import helper, kernel, unsigned
from gestalt_perception.kernels.vectors import minus, norm, row, times
from gestalt_perception.models.cues import Schema
from gestalt_perception.models.network import CueGraph, run_graph_network, run_perceptron
from gestalt_perception.models.weights import Weights
from gestalt_perception.params import SegmentationParams
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.arms import ARMS, describe_arms
from gestalt_perception.segmentation.cells import find_cells
from gestalt_perception.segmentation.cues import NODE_CUES, PAIR_CUES, describe_regions
from gestalt_perception.segmentation.seams import SEAMS, find_seams
from gestalt_perception.segmentation.summary import MAX_NODES, Scene, spread, summarise
from gestalt_perception.segmentation.surroundings import SURROUNDING_CUES, describe_surroundings
from gestalt_perception.types import Array, Cloud, Support

CELLS = Schema("cells", (NODE_CUES, PAIR_CUES), (32, 32, 32))
PAIRWISE = Schema("pairwise", (NODE_CUES + SURROUNDING_CUES, PAIR_CUES), (64, 64, 64))

_SAME_SURFACE = 2.0  # log-odds above which cells merge
_MIN_COSINE = math.cos(math.radians(35))
_SURE = 6.0  # log-odds are clipped to this before they are averaged
_FAR_NEIGHBOURS = 4  # edges of a superpixel to others that it does not touch
_FAR_GAP = 0.12  # metres
_FAR_MIN_PIXELS = 20
_FAR_MIN_BELIEF = -2.0


class Level(NamedTuple):
    """One grain of regions, and their cues."""

    cells: Array  # (h, w) int32 region of each pixel, -1 for none
    regions: r.Regions
    summary: Array
    graph: CueGraph

    def labels(self) -> Array:
        """(h, w) uint16: each pixel's region from 1, or 0."""
        return (self.cells + 1).astype(np.uint16)


def describe_scene(cloud: Cloud, support: Support, params: SegmentationParams, weights: Weights) -> Scene:
    """Superpixels with their colour, place and plane, and the learned weights of the edges between them."""
    level = superpixel_level(cloud, support, params, weights)
    objectness, affinity = run_graph_network(weights[PAIRWISE], level.graph)
    arm, _ = run_graph_network(weights[ARMS], describe_arms(cloud, level.graph, level.summary, params.unused))
    objectness[level.summary[:, r.ALLOWED] < 0.5] = -_SURE
    lengths = np.ascontiguousarray(level.regions.borders[:, r.LENGTH])
    sums, pairs = level.regions.sums, level.regions.pairs
    return Scene(level.labels(), sums, level.summary, objectness, arm, pairs, lengths, affinity)


def cell_level(cloud: Cloud, support: Support, params: SegmentationParams) -> Level:
    """The finest grain."""
    cells, count = find_cells(cloud, support.height, support.standing, params.use_color)
    regions = r.measure_cells(cloud, support, cells, count)
    return _level(cloud, support, cells, regions, summarise(regions.sums), params)


def superpixel_level(cloud: Cloud, support: Support, params: SegmentationParams, weights: Weights) -> Level:
    """Merge the cells that surely lie on one surface with no seam between, and add edges that reach past occluders."""
    fine = cell_level(cloud, support, params)
    belief, affinity = (np.clip(log_odds, -_SURE, _SURE) for log_odds in run_graph_network(weights[CELLS], fine.graph))
    sums, _, pairs, borders = fine.regions
    lengths = np.ascontiguousarray(borders[:, r.LENGTH])
    if params.use_contours:
        layers = weights[SEAMS]
        seams = find_seams(
            cloud, support, fine.cells, fine.regions, fine.summary, belief, lambda cues, _: run_perceptron(layers, cues)
        )
        across = np.isfinite(seams)
        borders[across, r.SEAM] = lengths[across] / (1 + np.exp(-seams[across]))
        borders[:, r.ONE_PIECE], affinity[across] = lengths * (seams == -np.inf), np.minimum(affinity, -seams)[across]
    sums[:, r.BELIEF], borders[:, r.AFFINITY] = belief * sums[:, r.COUNT], affinity * lengths
    normals = np.ascontiguousarray(sums[:, r.NORMAL : r.NORMAL + 3])
    # A flat figure stays apart from the support around it, until it can be judged as a whole.
    is_flat, is_figure = np.abs(fine.summary[:, r.HEIGHT]) < LOW, fine.summary[:, r.UNLIKE] > 0.5
    affinity[is_flat[pairs[:, 0]] & is_flat[pairs[:, 1]] & (is_figure[pairs[:, 0]] != is_figure[pairs[:, 1]])] = 0
    groups, count = merge(pairs, affinity, lengths, normals, _SAME_SURFACE, _MIN_COSINE if params.use_plane else -1.0)
    regions = r.join_regions(fine.regions, groups, count)
    summary, cells = summarise(regions.sums), _paint(groups, fine.cells.ravel()).reshape(fine.cells.shape)
    surroundings, far = (
        describe_surroundings(regions, summary, cells, cloud.camera.fx),
        _far_pairs(summary, regions.pairs),
    )
    regions = regions._replace(
        pairs=np.concatenate([regions.pairs, far]),
        borders=np.concatenate([regions.borders, np.zeros((len(far), r.BORDER_COLUMNS), np.float32)]),
    )
    level = _level(cloud, support, cells, regions, summary, params)
    return level._replace(graph=level.graph._replace(nodes=np.hstack([level.graph.nodes, surroundings])))


def _level(
    cloud: Cloud, support: Support, cells: Array, regions: r.Regions, summary: Array,
    params: SegmentationParams,
) -> Level:  # fmt: skip
    graph = describe_regions(cloud, support, regions, summary)
    NODE_CUES.blank(graph.nodes, params.unused)
    PAIR_CUES.blank(graph.edges, params.unused)
    return Level(cells, regions, summary, graph)


@kernel
def _paint(groups: Array, cells: Array) -> Array:
    labels = np.full(cells.size, -1, np.int32)
    for i in range(cells.size):
        if cells[i] >= 0:
            labels[i] = groups[unsigned(cells[i])]
    return labels


@kernel
def _far_pairs(summary: Array, pairs: Array) -> Array:
    """For each likely part of an object, the few others that come nearest to continuing it without touching it."""
    nodes, places, count = np.empty(len(summary), np.int32), np.full(len(summary), -1, np.int32), 0
    for i in range(len(summary)):
        if summary[i, r.BELIEF] > _FAR_MIN_BELIEF and summary[i, r.COUNT] >= _FAR_MIN_PIXELS and count < MAX_NODES:
            nodes[count], places[i], count = i, count, count + 1
    touching, added = np.zeros((count, count), np.bool_), np.zeros((count, count), np.bool_)
    for k in range(len(pairs)):
        a, b = places[pairs[k, 0]], places[pairs[k, 1]]
        if min(a, b) >= 0:
            touching[a, b] = touching[b, a] = True
    found, costs, total = np.empty((count * _FAR_NEIGHBOURS, 2), np.int32), np.empty(count), 0
    for a in range(count):
        for b in range(count):
            costs[b] = np.inf if a == b or touching[a, b] else _continuation_cost(summary, nodes[a], nodes[b])
        for _ in range(_FAR_NEIGHBOURS):
            best = 0
            for b in range(count):
                best = b if costs[b] < costs[best] else best
            if costs[best] < np.inf and not added[best, a]:
                found[total, 0], found[total, 1], added[a, best] = nodes[min(a, best)], nodes[max(a, best)], True
                total += 1
            costs[best] = np.inf
    return found[:total]


@helper
def _continuation_cost(summary: Array, i: int, j: int) -> float:
    """The gap in metres, with a little more for a bend and for a small partner."""
    across = minus(row(summary, j, r.POINT), row(summary, i, r.POINT))
    line = times(across, 1 / (norm(across) + 1e-9))
    gap = norm(across) - math.sqrt(3.0) * (spread(summary, i, line) + spread(summary, j, line))
    bend = norm(minus(row(summary, i, r.NORMAL), row(summary, j, r.NORMAL)))
    return max(gap, 0.0) + 0.04 * bend + 0.3 / math.sqrt(summary[j, r.COUNT]) if gap < _FAR_GAP else np.inf
