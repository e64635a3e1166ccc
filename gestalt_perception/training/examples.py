"""What each model learns from one sample, given the models before it."""

import math
from collections.abc import Callable

import numpy as np

from gestalt_perception.attention import find_fixations
from gestalt_perception.evaluation.masks import flawed_masks
from gestalt_perception.evaluation.scores import best_overlap_f, overlap_table
from gestalt_perception.geometry.labels import look_up
from gestalt_perception.goodness import crop, describe_patches
from gestalt_perception.goodness.measures import SLIDE_MEASURES
from gestalt_perception.kernels.jit import f32
from gestalt_perception.models.network import CueGraph, run_graph_network
from gestalt_perception.models.weights import Weights
from gestalt_perception.params import AttentionParams, SegmentationParams, SupportParams
from gestalt_perception.segmentation import describe_scene, grow_segments
from gestalt_perception.segmentation.arms import describe_arms
from gestalt_perception.segmentation.likeness import LIKENESS_CUES, describe_likeness, make_field
from gestalt_perception.segmentation.scene import CELLS, Level, cell_level, superpixel_level
from gestalt_perception.segmentation.seams import find_seams
from gestalt_perception.support.choice import choose_support, rate_planes
from gestalt_perception.support.cues import describe_planes
from gestalt_perception.support.planes import find_planes
from gestalt_perception.training.learning import GraphExample, Rows, concatenate, pack_cues
from gestalt_perception.training.samples import Sample
from gestalt_perception.types import Array, Cloud, Support

_ABLATED_SHARE = 0.02  # of the samples, for each cue, so that the networks can do without it
_MISLED_SHARE = 0.15  # of those with little support in view get any plane for it, as happens in real totes
_BACKGROUND_WEIGHT = 0.15  # of a pair within the background
_ARM_WEIGHT = 3.0  # against an object: to miss an arm is the worse mistake
_ARMNESS = np.array([0, 1, 0.3], f32)  # by `Sample.arms`. A held thing can so be known where its hand is hidden
_FALSE_CUTS = 0.02
_SIDE = 3.0  # working pixels from a line to where the truth is read
_FIGURES, _CANDIDATES, _FLAWED = 14, 30, 5  # per sample


def for_support(sample: Sample, _: Weights, __: np.random.Generator) -> tuple[GraphExample, ...]:
    """A plane is a support if its points lie on a true one."""
    found = find_planes(sample.cloud())
    if not len(found.planes):
        return ()
    centres = np.array([found.points[:, found.owner.ravel() == k].mean(axis=1) for k in range(len(found.planes))])
    parallel = found.planes[:, :3] @ sample.supports[:, :3].T > math.cos(math.radians(10))
    targets = (
        parallel
        & (np.abs(centres @ sample.supports[:, :3].T + sample.supports[:, 3]) < 0.007 + 0.005 * centres[:, 2:] ** 2)
    ).any(axis=1)
    graph = describe_planes(found)
    unused = np.zeros(len(graph.pairs), f32)
    return (GraphExample(_packed(graph), targets.astype(f32), np.ones(len(targets), f32), unused, unused),)


def for_cells(sample: Sample, weights: Weights, rng: np.random.Generator) -> tuple[GraphExample, ...]:
    """Which cells are object, and which pairs are one thing."""
    level = cell_level(*_setting(sample, weights, rng))
    return (_level_example(sample, level, size_power=0.3),) if len(level.graph.pairs) else ()


def for_seams(sample: Sample, weights: Weights, rng: np.random.Generator) -> tuple[Rows, ...]:
    """Whether each line parts two things. Faces are cut along the clearest true seam, and now and then a false one."""
    cloud, support, params = _setting(sample, weights, rng)
    level, rows = cell_level(cloud, support, params), []

    def judge(cues: Array, ends: Callable[[], Array]) -> Array:
        shares = _parting(sample.parts, ends())
        rows.append(Rows(cues, np.clip(shares * 2.5 - 1, 0, 1).astype(f32), np.ones(len(cues), f32)))
        is_cut = (shares > 0.7) | (rng.random(len(cues)) < _FALSE_CUTS)
        return np.where(is_cut, cues[:, 0] + shares + rng.normal(0, 0.1, len(cues)), -np.inf)

    belief, _ = run_graph_network(weights[CELLS], level.graph)
    find_seams(cloud, support, level.cells, level.regions, level.summary, belief, judge)
    return (concatenate(rows),) if rows else ()


def for_superpixels(sample: Sample, weights: Weights, rng: np.random.Generator) -> tuple[GraphExample, ...]:
    """As for cells, but a mistake costs by its size; and which superpixels are arm, or held by one."""
    cloud, support, params = _setting(sample, weights, rng)
    level = superpixel_level(cloud, support, params, weights)
    if not len(level.graph.pairs):
        return ()
    things = _level_example(sample, level, size_power=0.45)
    shares = _shares(level.labels(), sample.arms, len(level.summary))
    armness = shares @ _ARMNESS[: shares.shape[1]]
    graph = things.graph._replace(
        nodes=pack_cues(describe_arms(cloud, level.graph, level.summary, params.unused).nodes)
    )
    matters = things.node_weights * (_BACKGROUND_WEIGHT + things.node_targets + _ARM_WEIGHT * (1 - shares[:, 0]))
    return things, GraphExample(graph, armness, matters, things.pair_targets, things.pair_weights * f32(0.1))


def for_unary(sample: Sample, weights: Weights, rng: np.random.Generator) -> tuple[Rows, ...]:
    """Half-grown figures, now and then with a wrong node, and whether each node near them is of the seed's thing."""
    cloud, support, params = _setting(sample, weights, rng)
    scene = describe_scene(cloud, support, params, weights)
    if not len(scene.objectness):
        return ()
    field = make_field(scene)
    shares = _shares(scene.labels, sample.parts, len(scene.objectness))[field.nodes]
    sizes, things = np.minimum(field.sums[:, 0], 1500) ** 0.6, shares.argmax(axis=1)
    rows = []
    for seed in rng.choice(len(sizes), min(_FIGURES, len(sizes)), p=sizes / sizes.sum()) if len(sizes) else ():
        figure = np.arange(len(sizes)) == seed
        chances = np.where(things == things[seed], rng.choice((0.7, 1.0)), 0.03)
        for _ in range(rng.integers(5)):
            figure |= (
                (field.affinity[figure].max(axis=0) > -2)
                & (field.lengths[figure] >= 0).any(axis=0)
                & (rng.random(len(sizes)) < chances)
            )
        near, cues = describe_likeness(field, figure)
        LIKENESS_CUES.blank(cues, params.unused)
        kept = near != seed
        rows.append(Rows(cues[kept], shares[near[kept], things[seed]], sizes[near[kept]]))
    return (concatenate(rows),) if rows else ()


def for_goodness(sample: Sample, weights: Weights, rng: np.random.Generator) -> tuple[Rows, ...]:
    """The pipeline's own candidates and some flawed masks, with the overlap F of each."""
    cloud, support, params = _setting(sample, weights, rng)
    scene = describe_scene(cloud, support, params, weights)
    fixations = find_fixations(cloud, support, AttentionParams())
    members = grow_segments(cloud, scene, fixations, params, weights).members
    members = rng.permutation(members[members @ scene.sums[:, 0] >= 20])[:_CANDIDATES]
    masks = [
        look_up(np.append(0, row).astype(np.uint16), scene.labels.ravel()).reshape(scene.labels.shape) > 0
        for row in members
    ]
    masks += flawed_masks(sample.labels, sample.parts, _FLAWED, rng)
    cues = describe_patches(cloud, support, scene.superpixels(), [crop(mask) for mask in masks])
    targets = best_overlap_f(masks, sample.labels, cloud.points[2]).astype(f32)
    rows = Rows(cues, targets, np.array([min(int(np.count_nonzero(mask)), 2000) ** 0.25 for mask in masks], f32))
    return rows, rows._replace(cues=cues[:, : len(SLIDE_MEASURES)])


def _setting(sample: Sample, weights: Weights, rng: np.random.Generator) -> tuple[Cloud, Support, SegmentationParams]:
    cloud = sample.cloud()
    color, depth, plane = (rng.random(3) > _ABLATED_SHARE).tolist()
    params = SegmentationParams(use_color=color, use_depth=depth, use_plane=plane)
    found = find_planes(cloud)
    log_odds = rate_planes(found, weights)
    if rng.random() < _MISLED_SHARE and np.mean(found.owner == log_odds.argmax() if len(log_odds) else 1) < 0.25:
        log_odds = rng.normal(-2, 3, len(log_odds)) + log_odds / 8
    return cloud, choose_support(cloud, found, log_odds, SupportParams(use_color=color)), params


def _parting(things: Array, ends: Array) -> Array:
    """The share of each line between (n, 2, 2) ends that has different things on its two sides."""
    along = ends[:, 1:] - ends[:, :1]
    side = _SIDE * along[..., ::-1] * (1, -1) / (np.linalg.norm(along, axis=2, keepdims=True) + 1e-9)
    places, corner = ends[:, :1] + along * np.linspace(0.05, 0.95, 16)[:, None], np.subtract(things.shape[::-1], 1)
    first, second = (np.clip(np.rint(places + sign * side), 0, corner).astype(int) for sign in (1, -1))
    return (things[first[..., 1], first[..., 0]] != things[second[..., 1], second[..., 0]]).mean(axis=1)


def _shares(regions: Array, things: Array, count: int) -> Array:
    """(count, things): the share of each region that each thing covers."""
    table = overlap_table(regions, things, (count + 1, int(things.max()) + 1))[1:].astype(f32)
    return table / table.sum(axis=1, keepdims=True)


def _level_example(sample: Sample, level: Level, size_power: float) -> GraphExample:
    labels, count = level.labels(), len(level.summary)
    shares, objectness = _shares(labels, sample.parts, count), 1 - _shares(labels, sample.labels, count)[:, 0]
    sizes = ((np.minimum(level.summary[:, 0], 3000) / 30) ** size_power).astype(f32)
    things, purity, ends = shares.argmax(axis=1), shares.max(axis=1), level.graph.pairs
    matters = _BACKGROUND_WEIGHT + (1 - _BACKGROUND_WEIGHT) * objectness[ends].max(axis=1)
    pair_weights = (2 * purity[ends] - 1).clip(0.1).prod(axis=1) * sizes[ends].min(axis=1) * matters
    same = (things[ends[:, 0]] == things[ends[:, 1]]).astype(f32)
    return GraphExample(_packed(level.graph), objectness, sizes / 2, same, pair_weights)


def _packed(graph: CueGraph) -> CueGraph:
    return CueGraph(pack_cues(graph.nodes), pack_cues(graph.edges), graph.pairs.copy())
