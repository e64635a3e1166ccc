"""Region graphs: edge tables, contraction, and merging by average linkage."""

import numpy as np

from gestalt_perception.kernels import Array
from gestalt_perception.kernels.jit import helper, kernel, signed

Edges = tuple[Array, Array, Array]  # the pairs, and a linked list of the rows of each higher node


@helper
def find_root(parent: Array, node: int) -> int:
    """The representative of a node's set in a union-find forest."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@helper
def new_edges(nodes: int, capacity: int) -> Edges:
    """An empty table."""
    return np.empty((capacity, 2), np.int32), np.full(nodes, -1, np.int32), np.empty(capacity, np.int32)


@helper
def find_edge(edges: Edges, total: int, low: int, high: int) -> tuple[int, int]:
    """The row of a pair, which is added to the `total` if it is new, and the total after that. -1 in a full table."""
    pairs, first, following = edges
    row = first[high]
    while row >= 0 and pairs[row, 0] != low:
        row = following[row]
    if row < 0 and total < len(pairs):
        pairs[total, 0], pairs[total, 1], following[total], first[high] = low, high, first[high], total
        return total, total + 1
    return signed(row), total


@kernel
def contract(pairs: Array, groups: Array, count: int) -> tuple[Array, Array]:
    """The distinct pairs of groups (lower first) that `pairs` join, and each old pair's row there, or -1."""
    edges, rows, total = new_edges(count, len(pairs)), np.full(len(pairs), -1, np.int32), 0
    for k in range(len(pairs)):
        a, b = groups[pairs[k, 0]], groups[pairs[k, 1]]
        if a != b:
            rows[k], total = find_edge(edges, total, min(a, b), max(a, b))
    return edges[0][:total], rows


@kernel
def merge(
    pairs: Array, log_odds: Array, lengths: Array, directions: Array, threshold: float, min_cosine: float
) -> tuple[Array, int]:
    """Group nodes while the mean log-odds along a border is above `threshold`; return their groups and the count.

    In each round every group joins its best neighbour only, so that one doubtful node cannot bridge two things.
    Groups whose summed (n, 3) `directions` differ by more than `min_cosine` stay apart.
    """
    count = len(directions)
    groups = np.arange(count).astype(np.int32)
    while True:
        joined, rows = contract(pairs, groups, count)
        evidence, totals = np.zeros((len(joined), 2)), np.zeros((count, 4))
        for k in range(len(pairs)):
            if rows[k] >= 0:
                evidence[rows[k], 0] += log_odds[k] * lengths[k]
                evidence[rows[k], 1] += lengths[k]
        for node in range(len(groups)):
            for axis in range(3):
                totals[groups[node], axis] += directions[node, axis]
        for group in range(count):
            totals[group, 3] = np.sqrt(totals[group, 0] ** 2 + totals[group, 1] ** 2 + totals[group, 2] ** 2)
        best, partner = np.full(count, threshold), np.arange(count)
        for k in range(len(joined)):
            a, b = joined[k, 0], joined[k, 1]
            product = totals[a, 0] * totals[b, 0] + totals[a, 1] * totals[b, 1] + totals[a, 2] * totals[b, 2]
            if product >= min_cosine * totals[a, 3] * totals[b, 3]:
                mean = evidence[k, 0] / evidence[k, 1]
                if mean > best[a]:
                    best[a], partner[a] = mean, b
                if mean > best[b]:
                    best[b], partner[b] = mean, a
        parent, renamed, left = np.arange(count), np.empty(count, np.int32), 0
        for group in range(count):
            parent[find_root(parent, group)] = find_root(parent, partner[group])
        for group in range(count):
            renamed[group] = left
            left += parent[group] == group
        if left == count:
            return groups, count
        for node in range(len(groups)):
            groups[node] = renamed[find_root(parent, signed(groups[node]))]
        count = left
