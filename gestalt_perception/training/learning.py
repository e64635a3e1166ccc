"""Gradient descent for the two kinds of network. The forward passes are the ones that the pipeline runs."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.models.network import CueGraph, Layers, run_graph_network, run_perceptron
from gestalt_perception.types import Array

Progress = Callable[[Sequence, str], Iterable]

_RATE, _DECAY, _WARM_UP = 3e-3, 0.02, 100
_PACKING = 2048.0  # steps of a packed cue in 1
_BATCH = 256  # rows for a perceptron


class GraphExample(NamedTuple):
    """A graph with cues from `pack_cues`, and a probability and a weight for each node and each pair."""

    graph: CueGraph
    node_targets: Array
    node_weights: Array
    pair_targets: Array
    pair_weights: Array


def pack_cues(cues: Array) -> Array:
    """Cues as int16, so that thousands of graphs fit in memory."""
    return np.clip(np.rint(cues * f32(_PACKING)), -32767, 32767).astype(np.int16)


def fit_perceptron(
    cues: Array, targets: Array, weights: Array, widths: Sequence[int], steps: int, progress: Progress, name: str
) -> Layers:
    """A perceptron whose output is the log-odds of `targets`, which may lie anywhere in [0, 1]."""
    rng = np.random.default_rng(0)
    layers = [_new_layer(rng, *shape) for shape in pairwise((cues.shape[1], *widths, 1))]
    cues = pack_cues(cues)
    scaling = _Scaling.of(cues)
    cues, weights = scaling.apply(cues), weights / weights.mean()

    def gradients() -> Layers:
        rows = rng.integers(len(cues), size=_BATCH)
        return perceptron_gradients(layers, cues[rows], targets[rows], weights[rows])

    _descend(layers, gradients, progress(range(steps), name), steps)
    return [scaling.fold(layers[0]), *layers[1:]]


def fit_graph_network(
    examples: Sequence[GraphExample], width: int, rounds: int, batch: int, steps: int, progress: Progress, name: str
) -> Layers:
    """A graph network, from `batch` graphs a step."""
    rng = np.random.default_rng(0)
    some = [examples[i].graph for i in rng.integers(len(examples), size=300)]
    nodes, edges = (_Scaling.of(np.concatenate([graph[part] for graph in some])) for part in range(2))
    layers = [_new_layer(rng, nodes.mean.size, width)]
    for inputs in (edges.mean.size, *[width] * (rounds - 1)):
        layers += [_new_layer(rng, *shape) / 2 for shape in ((width, 2 * width), (inputs, width), (3 * width, width))]
    layers += [_new_layer(rng, width, 1) / 4, _new_layer(rng, width, 1) / 4]

    def gradients() -> Layers:
        graph, *truth = _stack([examples[i] for i in rng.integers(len(examples), size=batch)])
        return graph_gradients(
            layers, CueGraph(nodes.apply(graph.nodes), edges.apply(graph.edges), graph.pairs), *truth
        )

    _descend(layers, gradients, progress(range(steps), name), steps)
    return [nodes.fold(layers[0]), layers[1], edges.fold(layers[2]), *layers[3:]]


def perceptron_gradients(layers: Layers, cues: Array, targets: Array, weights: Array) -> Layers:
    """The gradient of the weighted cross-entropy for each layer."""
    tape: list[Array] = []
    delta = _error(run_perceptron(layers, cues, tape), targets, weights)
    gradients = []
    for layer, inputs in zip(reversed(layers), reversed(tape), strict=True):
        gradients.append(_layer_gradient(inputs, delta))
        delta = (delta @ layer[:-1].T) * (inputs > 0)
    return gradients[::-1]


def graph_gradients(
    layers: Layers, graph: CueGraph, node_targets: Array, node_weights: Array, pair_targets: Array, pair_weights: Array
) -> Layers:
    """The gradient of the weighted cross-entropy over nodes and pairs, for each layer."""
    tape: list[Array] = []
    node_odds, pair_odds = run_graph_network(layers, graph, tape)
    node_error = _error(node_odds, node_targets, node_weights)
    edge_error = _error(pair_odds, pair_targets, pair_weights).repeat(2, axis=0)
    gradients = [_layer_gradient(tape[-4], edge_error), _layer_gradient(tape.pop(), node_error)]
    to_nodes, to_edges = node_error * layers[-2][:-1].T, edge_error * layers[-1][:-1].T
    for k in range(len(layers) - 5, 0, -3):
        from_nodes, from_edge, update = layers[k : k + 3]
        change, pooled, edges, before, nodes = (tape.pop() for _ in range(5))
        to_change = to_nodes * (change > 0)
        to_pooled = to_change @ update[:-1].T
        to_terms = _pass_back(to_pooled, pooled, graph.pairs.ravel(), edges, to_edges)
        gradients += [_layer_gradient(pooled, to_change), _layer_gradient(before, to_edges)]
        gradients.append(_layer_gradient(nodes, to_terms))
        gradients[-1][-1] = 0  # the edge's layer holds the bias
        to_nodes = to_nodes + to_pooled[:, : nodes.shape[1]] + to_terms @ from_nodes[:-1].T
        if k > 1:
            to_edges = to_edges @ from_edge[:-1].T
    gradients.append(_layer_gradient(graph.nodes, to_nodes * (nodes > 0)))
    return gradients[::-1]


@kernel
def _pass_back(to_pooled: Array, pooled: Array, ends: Array, edges: Array, to_edges: Array) -> Array:
    """The reverse of passing messages: finish the edges' gradient in place, and return that of the nodes' terms."""
    width = unsigned(edges.shape[1])
    to_terms, degree = np.zeros((len(pooled), 2 * edges.shape[1]), f32), np.zeros(len(pooled), f32)
    for edge in range(len(edges)):
        degree[ends[edge]] += 1
    for edge in range(len(edges)):
        source, target = unsigned(ends[edge]), unsigned(ends[edge ^ 1])
        share = f32(1) / degree[source]
        for k in range(width):
            is_maximum = f32(edges[edge, k] == pooled[source, width + width + k])
            pooling = to_pooled[source, width + k] * share + to_pooled[source, width + width + k] * is_maximum
            to_edges[edge, k] = (to_edges[edge, k] + pooling) * f32(edges[edge, k] > 0)
        for k in range(width):
            to_terms[source, k] += to_edges[edge, k]
        for k in range(width):
            to_terms[target, width + k] += to_edges[edge, k]
    return to_terms


def _error(log_odds: Array, targets: Array, weights: Array) -> Array:
    return ((np.tanh(log_odds / 2) / 2 + f32(0.5) - targets) * weights).astype(f32)[:, None]


def _layer_gradient(inputs: Array, delta: Array) -> Array:
    return np.concatenate([inputs.T @ delta, np.ones((1, len(delta)), f32) @ delta])


def _new_layer(rng: np.random.Generator, inputs: int, outputs: int) -> Array:
    layer = rng.standard_normal((inputs + 1, outputs), f32) * f32(math.sqrt(2 / inputs))
    layer[-1] = 0
    return layer


def _stack(examples: Sequence[GraphExample]) -> GraphExample:
    """Several graphs as one."""
    if len(examples) == 1:
        return examples[0]
    starts = np.cumsum([0] + [len(example.node_targets) for example in examples[:-1]], dtype=np.int32)
    parts = [(*e.graph[:2], e.graph.pairs + start, *e[1:]) for e, start in zip(examples, starts, strict=True)]
    nodes, edges, pairs, *truth = (np.concatenate(column) for column in zip(*parts, strict=True))
    return GraphExample(CueGraph(nodes, edges, pairs), *truth)


def _descend(layers: Layers, gradients: Callable[[], Layers], steps: Iterable[int], total: int) -> None:
    """AdamW with a falling rate, in place. A gradient far above the usual size is cut down to it."""
    values = np.concatenate([layer.ravel() for layer in layers])
    ends = np.cumsum([layer.size for layer in layers])
    mean, square, usual = np.zeros_like(values), np.zeros_like(values), 0.0
    for step in steps:
        gradient = np.concatenate([part.ravel() for part in gradients()])
        size = float(np.linalg.norm(gradient)) + 1e-12
        kept = min(size, 2 * usual) if step > _WARM_UP else size
        usual += (kept - usual) / min(step + 1, _WARM_UP)
        gradient *= f32(kept / size)
        mean += f32(0.1) * (gradient - mean)
        square += f32(1 / min(step + 1, 200)) * (gradient * gradient + f32(1e-12) - square)
        rate = f32(_RATE * min((step + 1) / _WARM_UP, 1) * (1 - step / total))
        values -= rate * (mean / np.sqrt(square) + f32(_DECAY) * values)
        mean[np.abs(mean) < 1e-20] = 0  # denormal numbers would slow every later step
        for layer, end in zip(layers, ends, strict=True):
            layer.ravel()[:] = values[end - layer.size : end]


class _Scaling(NamedTuple):
    """Packed cues are standardised while fitting, and the first layer takes that over afterwards."""

    mean: Array
    gain: Array

    @classmethod
    def of(cls, cues: Array) -> "_Scaling":
        mean, deviation = cues.mean(axis=0) / _PACKING, cues.std(axis=0) / _PACKING
        return cls(mean.astype(f32), (1 / (deviation + 0.05)).astype(f32))

    def apply(self, cues: Array) -> Array:
        return _standardised(cues, self.mean, self.gain)

    def fold(self, layer: Array) -> Array:
        matrix = layer[:-1] * self.gain[:, None]
        return np.vstack([matrix, layer[-1] - self.mean @ matrix])


@kernel
def _standardised(packed: Array, mean: Array, gain: Array) -> Array:
    out = np.empty(packed.shape, f32)
    for i in range(len(out)):
        for k in range(mean.size):
            out[i, k] = (f32(packed[i, k]) * f32(1 / _PACKING) - mean[k]) * gain[k]
    return out
