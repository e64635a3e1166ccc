"""The scene as the MRF sees it: cells merged into superpixels that are each one surface, and the edges between them."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry.heights import LOW
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.graph import merge
from gestalt_perception.kernels.jit import f32, i32, kernel, unsigned
from gestalt_perception.kernels.lanes import LANES, bits, gather, load_within, store_within, where
from gestalt_perception.models.cues import Schema
from gestalt_perception.models.network import CueGraph, run_graph_network, run_perceptron
from gestalt_perception.models.weights import Weights
from gestalt_perception.params import SegmentationParams
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.arms import ARMS, describe_arms
from gestalt_perception.segmentation.cells import find_cells
from gestalt_perception.segmentation.cues import NODE_CUES, describe_regions
from gestalt_perception.segmentation.occlusion import far_pairs
from gestalt_perception.segmentation.pairs import PAIR_CUES
from gestalt_perception.segmentation.seams import SEAMS, find_seams
from gestalt_perception.segmentation.summary import Scene, summarise
from gestalt_perception.segmentation.surroundings import SURROUNDING_CUES, describe_surroundings
from gestalt_perception.types import Array, Cloud, Support

CELLS = Schema("cells", (NODE_CUES, PAIR_CUES), (16, 16, 16))
PAIRWISE = Schema("pairwise", (NODE_CUES + SURROUNDING_CUES, PAIR_CUES), (64, 64, 64))

_SAME_SURFACE = 1.0, 5.0  # log-odds above which groups of cells merge: crumbs, and large ones that meet in a neck
_MIN_COSINE = math.cos(math.radians(35))
_SURE = 6.0  # log-odds are clipped to this before they are averaged


class Level(NamedTuple):
    """One grain of regions, and their cues."""

    cells: Array  # (h, w) int32 region of each pixel, -1 for none
    regions: r.Regions
    summary: Array
    graph: CueGraph

    def labels(self) -> Array:
        """(h, w) uint16: each pixel's region from 1, or 0."""
        return np.add(self.cells, 1, dtype=np.uint16, casting="unsafe")


def describe_scene(cloud: Cloud, support: Support, params: SegmentationParams, weights: Weights) -> Scene:
    """Superpixels with their colour, place and plane, and the learned weights of the edges between them."""
    level = superpixel_level(cloud, support, params, weights)
    objectness, affinity = run_graph_network(weights[PAIRWISE], level.graph)
    objectness[level.summary[:, r.ALLOWED] < 0.5] = -_SURE
    lengths = np.ascontiguousarray(level.regions.borders[:, r.LENGTH])
    sums, pairs = level.regions.sums, level.regions.pairs

    @cache
    def arm() -> Array:
        return run_graph_network(weights[ARMS], describe_arms(cloud, level.graph, level.summary, params.unused))[0]

    return Scene(level.labels(), sums, level.summary, objectness, arm, pairs, lengths, affinity)


def cell_level(cloud: Cloud, support: Support, params: SegmentationParams) -> Level:
    """The finest grain."""
    cells, count = find_cells(cloud, support.height, support.standing, params.use_color)
    regions = r.measure_cells(cloud, support, cells, count)
    return _level(cloud, support, cells, regions, summarise(regions.sums), params)


def superpixel_level(cloud: Cloud, support: Support, params: SegmentationParams, weights: Weights) -> Level:
    """Merge the cells that surely lie on one surface with no seam between, and add edges that reach past occluders."""
    fine = cell_level(cloud, support, params)
    belief, affinity = run_graph_network(weights[CELLS], fine.graph)
    seams = np.full(len(affinity), np.nan, f32)
    if params.use_contours:
        layers, seen = weights[SEAMS], (cloud, support, fine.cells, fine.regions, fine.summary)
        seams = find_seams(*seen, belief, lambda cues, _: run_perceptron(layers, cues))
    lengths, normals = _record(fine.regions, fine.summary, belief, affinity, seams)
    min_cosine = _MIN_COSINE if params.use_plane else -1.0
    groups, count = merge(fine.regions.pairs, affinity, lengths, normals, _SAME_SURFACE, min_cosine)
    regions = r.join_regions(fine.regions, groups, count)
    summary, cells = summarise(regions.sums), _paint(groups, fine.cells)
    surroundings = describe_surroundings(regions, summary, cells, cloud.camera.fx)
    far = far_pairs(summary, regions.pairs)
    regions = regions._replace(
        pairs=np.concatenate([regions.pairs, far]),
        borders=np.concatenate([regions.borders, np.zeros((len(far), regions.borders.shape[1]), f32)]),
    )
    level = _level(cloud, support, cells, regions, summary, params)
    return level._replace(graph=level.graph._replace(nodes=np.concatenate([level.graph.nodes, surroundings], axis=1)))


def _level(
    cloud: Cloud, support: Support, cells: Array, regions: r.Regions, summary: Array,
    params: SegmentationParams,
) -> Level:  # fmt: skip
    graph = describe_regions(cloud, support, regions, summary)
    NODE_CUES.blank(graph.nodes, params.unused)
    PAIR_CUES.blank(graph.edges, params.unused)
    return Level(cells, regions, summary, graph)


@kernel
def _record(regions: r.Regions, s: Array, belief: Array, affinity: Array, seams: Array) -> tuple[Array, Array]:
    """Write what was judged into the cells' sums, and leave in `affinity` what they merge by.

    Returns the lengths of their borders, and their summed normals.
    """
    (sums, _, pairs, borders), lengths, normals = regions, empty((len(affinity),), f32), empty((len(s), 3), np.float64)
    kinds = empty((len(s),), np.int8)  # a flat figure stays apart from the support around it, until it is judged whole
    for i in range(len(s)):
        sums[i, r.BELIEF] = min(max(belief[i], -_SURE), _SURE) * sums[i, r.COUNT]
        kinds[i] = (abs(s[i, r.HEIGHT]) < LOW) * (1 if s[i, r.UNLIKE] > 0.5 else -1)
        for k in range(3):
            normals[i, k] = sums[i, r.NORMAL + k]
    for k in range(len(pairs)):
        lengths[k], log_odds = borders[k, r.LENGTH], min(max(affinity[k], -_SURE), _SURE)
        if seams[k] > -np.inf:
            borders[k, r.SEAM], log_odds = lengths[k] / (1 + math.exp(-seams[k])), min(log_odds, -seams[k])
        borders[k, r.ONE_PIECE], borders[k, r.AFFINITY] = lengths[k] * (seams[k] == -np.inf), lengths[k] * log_odds
        affinity[k] = log_odds * (kinds[unsigned(pairs[k, 0])] * kinds[unsigned(pairs[k, 1])] >= 0)
    return lengths, normals


@kernel
def _paint(groups: Array, cells: Array) -> Array:
    labels = full(cells.shape, -1, i32)
    for y in range(cells.shape[0] if groups.size else 0):
        for x in range(0, cells.shape[1], LANES):
            cell = load_within(cells, (y, x))
            if bits(cell >= 0):
                store_within(labels, (y, x), where(cell >= 0, gather(groups, (0,), max(cell, 0)), -1))
    return labels
