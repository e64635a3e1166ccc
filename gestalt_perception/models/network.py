"""The two kinds of small network that weigh cues: a perceptron, and one that passes messages over a graph."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.dense import NO_FLOOR, ROWS, in_lanes, multiply, read_out
from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.kernels.lanes import LANES, load, load_within, new_table, padded, store_within
from gestalt_perception.types import Array

# Each layer is one float32 matrix whose last row is the bias.
Layers = Sequence[Array]
INPUT_LAYERS = (0, 2)  # those that read a perceptron's or a node's cues, and an edge's

_BLOCK = 8 * ROWS  # edges that are updated together, in the first-level cache


class CueGraph(NamedTuple):
    """Cues on the nodes and edges of a graph. Pair k has two directed edges: 2k from its first node, 2k + 1 back."""

    nodes: Array  # (n, node cues)
    edges: Array  # (2m, edge cues)
    pairs: Array  # (m, 2) int32


def layer_shapes(inputs: Sequence[int], widths: Sequence[int]) -> list[tuple[int, int]]:
    """Of a perceptron with one count of `inputs`, or of a graph network with two: the nodes' and the edges'."""
    if len(inputs) == 1:
        sizes = list(pairwise((*inputs, *widths, 1)))
    else:
        width = widths[0]
        sizes = [(inputs[0], width)]
        for edge in (inputs[1], *widths[1:]):
            sizes += [(width, 2 * width), (edge, width), (3 * width, width)]
        sizes += [(width, 1), (width, 1)]
    return [(rows + 1, columns) for rows, columns in sizes]


def run_perceptron(layers: Layers, cues: Array, tape: list[Array] | None = None) -> Array:
    """(n,) outputs for (n, cues) inputs. `tape` collects each layer's input, for training."""
    cues = _checked(layers[0], cues)
    for layer in layers:
        if tape is not None:
            tape.append(cues)
        cues = _read_out(layer, cues) if layer is layers[-1] else _rectified(layer, cues)
    return cues


def run_graph_network(layers: Layers, graph: CueGraph, tape: list[Array] | None = None) -> tuple[Array, Array]:
    """Log-odds for each node and for each pair. `tape` collects the activations, for training.

    In each round, an edge is updated from itself and its two nodes, then a node from the mean and the maximum of
    its edges. `layers` holds the node encoder, three matrices a round, and the node's and the edge's read-out.
    """
    nodes, edges = _rectified(layers[0], _checked(layers[0], graph.nodes)), _checked(layers[2], graph.edges)
    ends = graph.pairs.ravel()
    for k in range(1, len(layers) - 2, 3):
        (from_nodes, from_edge, update), before, in_place = layers[k : k + 3], (nodes, edges), tape is None and k > 1
        edges, pooled, change, nodes = _pass_messages(from_nodes, from_edge, update, *before, ends, in_place)
        if tape is not None:
            tape += [*before, edges, pooled, change]
    if tape is not None:
        tape.append(nodes)
    directed = _read_out(layers[-1], edges)
    return _read_out(layers[-2], nodes), directed[::2] + directed[1::2]


def probability(log_odds: Array) -> Array:
    """The logistic function, in a form that cannot overflow."""
    return np.tanh(log_odds / 2) / 2 + f32(0.5)


def _checked(layer: Array, cues: Array) -> Array:
    if cues.shape[1] != len(layer) - 1:
        raise ValueError(f"the model reads {len(layer) - 1} cues, but is given {cues.shape[1]}")
    return np.ascontiguousarray(cues, f32)


@kernel
def _rectified(layer: Array, values: Array) -> Array:
    out = new_table(len(values), layer.shape[1])
    multiply(values, 0, len(values), in_lanes(layer), f32(0), out)
    return out


@kernel
def _read_out(layer: Array, values: Array) -> Array:
    out, weights = empty((len(values),), f32), layer.reshape(layer.size)
    for i in range(len(values)):
        out[i] = read_out(values, i, weights)
    return out


@kernel
def _pass_messages(
    from_nodes: Array, from_edge: Array, update: Array, nodes: Array, before: Array, ends: Array, in_place: bool
) -> tuple[Array, ...]:
    """The new edges; each node's state beside the mean and the maximum of its edges; its change; and its new state."""
    count, width = nodes.shape
    edges, block = before if in_place else new_table(len(before), width), new_table(_BLOCK, padded(width))
    node_weights, edge_weights, terms = in_lanes(from_nodes), in_lanes(from_edge), new_table(count, 2 * width)
    for k in range(2 * width):
        node_weights[width, k] = 0  # the edge's layer holds the bias
    multiply(nodes, 0, count, node_weights, NO_FLOOR, terms)
    terms, pooled, degree = terms.reshape(2 * count, width), full((3 * count, width), 0, f32), full((count,), 0, f32)
    for first in range(0, len(edges), _BLOCK):
        size = min(_BLOCK, len(edges) - first)
        multiply(before, first, size, edge_weights, NO_FLOOR, block)
        for k in range(0, width, LANES):
            for edge in range(first, first + size):
                source, target = ends[unsigned(edge)], ends[unsigned(edge ^ 1)]
                heard = load_within(terms, (2 * source, k)) + load_within(terms, (2 * target + 1, k))
                state = max(load(block, (edge - first, k)) + heard, 0)
                store_within(edges, (edge, k), state)
                summed, highest = (3 * source + 1, k), (3 * source + 2, k)
                store_within(pooled, summed, load_within(pooled, summed) + state)
                store_within(pooled, highest, max(load_within(pooled, highest), state))
    for node in ends:
        degree[unsigned(node)] += f32(1)
    for node in range(count):
        for k in range(0, width, LANES):
            store_within(pooled, (3 * node, k), load_within(nodes, (node, k)))
            store_within(pooled, (3 * node + 1, k), load_within(pooled, (3 * node + 1, k)) / max(degree[node], f32(1)))
    pooled, after = pooled.reshape(count, 3 * width), new_table(count, width)
    change = _rectified(update, pooled)
    for i in range(after.size):
        after.flat[i] = nodes.flat[i] + change.flat[i]
    return edges, pooled, change, after
