import numpy as np

from gestalt_perception.models.network import CueGraph, run_graph_network


def naive(layers, graph):
    def dense(layer, values):
        return values @ layer[:-1] + layer[-1]

    source, target = graph.pairs.ravel(), graph.pairs[:, ::-1].ravel()
    nodes, edges = np.maximum(dense(layers[0], graph.nodes), 0), graph.edges
    for k in range(1, len(layers) - 2, 3):
        own, other = np.split(nodes @ layers[k][:-1], 2, axis=1)
        edges = np.maximum(dense(layers[k + 1], edges) + own[source] + other[target], 0)
        outgoing = [edges[source == i] for i in range(len(nodes))]
        pooled = [np.r_[e.sum(axis=0) / max(len(e), 1), e.max(axis=0, initial=0)] for e in outgoing]
        nodes = nodes + np.maximum(dense(layers[k + 2], np.c_[nodes, pooled]), 0)
    return dense(layers[-2], nodes)[:, 0], dense(layers[-1], edges).reshape(-1, 2).sum(axis=1)


def test_the_graph_network_equals_its_naive_twin():
    rng = np.random.default_rng(0)
    shapes = [(4, 8), (9, 16), (6, 8), (25, 8), (9, 16), (9, 8), (25, 8), (9, 1), (9, 1)]
    layers = [rng.standard_normal(shape, np.float32) / 2 for shape in shapes]
    pairs = np.array([[0, 1], [1, 2], [0, 2], [2, 3]], np.int32)  # node 4 has no edge
    graph = CueGraph(rng.standard_normal((5, 3), np.float32), rng.standard_normal((8, 5), np.float32), pairs)
    for fast, slow in zip(run_graph_network(layers, graph), naive(layers, graph), strict=True):
        np.testing.assert_allclose(fast, slow, rtol=1e-4, atol=1e-4)
