"""The loss of the two kinds of network, and its gradient. The forward passes are the ones that the pipeline runs."""

import numpy as np

from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.models.network import CueGraph, Layers, probability, run_graph_network, run_perceptron
from gestalt_perception.types import Array


def perceptron_gradients(layers: Layers, cues: Array, targets: Array, weights: Array) -> tuple[float, Layers]:
    """The weighted cross-entropy, and its gradient for each layer."""
    tape: list[Array] = []
    log_odds = run_perceptron(layers, cues, tape)
    delta = _error(log_odds, targets, weights)
    gradients = []
    for layer, inputs in zip(reversed(layers), reversed(tape), strict=True):
        gradients.append(_layer_gradient(inputs, delta))
        delta = (delta @ layer[:-1].T) * (inputs > 0)
    return _loss(log_odds, targets, weights), gradients[::-1]


def graph_gradients(
    layers: Layers, graph: CueGraph, node_targets: Array, node_weights: Array, pair_targets: Array, pair_weights: Array
) -> tuple[float, Layers]:
    """The same over nodes and pairs."""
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
    return _loss(node_odds, node_targets, node_weights) + _loss(pair_odds, pair_targets, pair_weights), gradients[::-1]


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
    return ((probability(log_odds) - targets) * weights).astype(f32)[:, None]


def _layer_gradient(inputs: Array, delta: Array) -> Array:
    return np.concatenate([inputs.T @ delta, np.ones((1, len(delta)), f32) @ delta])


def _loss(log_odds: Array, targets: Array, weights: Array) -> float:
    return float((np.logaddexp(0, log_odds) - targets * log_odds) @ weights)
