"""The two kinds of small network that weigh cues: a perceptron, and one that passes messages over a graph."""

import threading
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.types import Array

# Each layer is one float32 matrix whose last row is the bias.
Layers = Sequence[Array]
INPUT_LAYERS = (0, 2)  # those that read a perceptron's or a node's cues, and an edge's


class CueGraph(NamedTuple):
    """Cues on the nodes and edges of a graph. Pair k has two directed edges: 2k from its first node, 2k + 1 back."""

    nodes: Array  # (n, node cues)
    edges: Array  # (2m, edge cues)
    pairs: Array  # (m, 2) int32


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _OneBlasThread:
    """Products this small gain nothing from BLAS threads, which then spin and starve the other nodes.

    The limit is the process's, so the first thread that enters sets it and the last that leaves lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _thread_pools().limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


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
    for layer in layers:
        if tape is not None:
            tape.append(cues)
        cues = _linear(layer, cues) if layer is layers[-1] else _rectified(layer, cues)
    return cues[:, 0]


def run_graph_network(layers: Layers, graph: CueGraph, tape: list[Array] | None = None) -> tuple[Array, Array]:
    """Log-odds for each node and for each pair. `tape` collects the activations, for training.

    In each round, an edge is updated from itself and its two nodes, then a node from the mean and the maximum of
    its edges. `layers` holds the node encoder, three matrices a round, and the node's and the edge's read-out.
    """
    nodes, edges = _rectified(layers[0], graph.nodes), graph.edges
    for k in range(1, len(layers) - 2, 3):
        from_nodes, from_edge, update = layers[k : k + 3]
        before, edges = edges, edges @ from_edge[:-1]
        pooled = _pass_messages(nodes, nodes @ from_nodes[:-1], from_edge[-1], graph.pairs.ravel(), edges)
        change = _rectified(update, pooled)
        if tape is not None:
            tape += [nodes, before, edges, pooled, change]
        nodes = nodes + change
    if tape is not None:
        tape.append(nodes)
    directed = _linear(layers[-1], edges)[:, 0]
    return _linear(layers[-2], nodes)[:, 0], directed[::2] + directed[1::2]


def probability(log_odds: Array) -> Array:
    """The logistic function, in a form that cannot overflow."""
    return np.tanh(log_odds / 2) / 2 + f32(0.5)


def _linear(layer: Array, values: Array) -> Array:
    return values @ layer[:-1] + layer[-1]


def _rectified(layer: Array, values: Array) -> Array:
    out = values @ layer[:-1]
    _add_and_rectify(out, layer[-1])
    return out


@kernel
def _add_and_rectify(values: Array, bias: Array) -> None:
    for i in range(len(values)):
        for k in range(bias.size):
            values[i, k] = max(values[i, k] + bias[k], f32(0))


@kernel
def _pass_messages(nodes: Array, terms: Array, bias: Array, ends: Array, edges: Array) -> Array:
    """Finish the edges in place, and return each node's state beside the mean and the maximum of its edges."""
    width = unsigned(bias.size)
    pooled, degree = np.zeros((len(nodes), 3 * bias.size), np.float32), np.zeros(len(nodes), np.float32)
    # Floats from 0 up are in the order of their bits. Their maximum would compile to masked stores, which are slow.
    edge_bits, pooled_bits = edges.view(np.int32), pooled.view(np.int32)
    for edge in range(len(edges)):
        source, target = unsigned(ends[edge]), unsigned(ends[edge ^ 1])
        degree[source] += 1
        for k in range(width):
            edges[edge, k] = max(edges[edge, k] + terms[source, k] + terms[target, width + k] + bias[k], f32(0))
        for k in range(width):
            pooled[source, width + k] += edges[edge, k]
        for k in range(width):
            pooled_bits[source, width + width + k] = max(pooled_bits[source, width + width + k], edge_bits[edge, k])
    for node in range(len(nodes)):
        share = f32(1) / max(degree[node], f32(1))
        for k in range(width):
            pooled[node, k] = nodes[node, k]
        for k in range(width):
            pooled[node, width + k] *= share
    return pooled
