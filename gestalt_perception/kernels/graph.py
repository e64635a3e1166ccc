"""Region graphs: contraction, and merging by average linkage."""

import math

import numpy as np

from gestalt_perception.kernels import Array
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, helper, i32, kernel, loop_helper, signed, unsigned

_SCRAMBLE = unsigned(0x9E3779B97F4A7C15)  # Fibonacci hashing
_FREE = 2**32 - 1
_HALFWAY = 20.0  # size for each unit of border at which a merge needs the mean of its two thresholds


@loop_helper
def find_root(parent: Array, node: int) -> int:
    """The representative of a node's set in a union-find forest."""
    root = unsigned(parent[unsigned(parent[unsigned(node)])])  # nearly always, so that the loop's end is foreseen
    while unsigned(parent[root]) != root:
        parent[root] = parent[unsigned(parent[root])]
        root = unsigned(parent[root])
    return signed(root)


@kernel
def contract(pairs: Array, groups: Array) -> tuple[Array, Array]:
    """The distinct pairs of groups (lower first) that `pairs` join, and each old pair's row there, or -1."""
    size = 16
    while size < 2 * len(pairs):
        size *= 2
    # No branch asks whether a pair is new, or within one group, since none could be foreseen. Row 0 is the latter's.
    slots, keys, mask = full((size,), _FREE, np.uint32), empty((len(pairs) + 2,), np.int64), unsigned(size - 1)
    rows, total, slots[0], keys[0] = empty((len(pairs),), i32), 1, 0, 0
    for k in range(len(pairs)):
        a, b = signed(groups[unsigned(pairs[k, 0])]), signed(groups[unsigned(pairs[k, 1])])
        key = (min(a, b) << 32 | max(a, b)) * (a != b)
        keys[unsigned(total)], slot = key, (unsigned(key) * _SCRAMBLE >> unsigned(40)) & mask
        while keys[min(slots[slot], unsigned(total))] != key:
            slot = (slot + unsigned(1)) & mask
        row = min(slots[slot], unsigned(total))
        slots[slot], rows[k], total = row, signed(row) - 1, total + (signed(row) == total)
    joined = empty((total - 1, 2), i32)
    for k in range(total - 1):
        joined[k, 0], joined[k, 1] = keys[k + 1] >> 32, keys[k + 1] & 0xFFFFFFFF
    return joined, rows


@kernel
def merge(
    pairs: Array, log_odds: Array, lengths: Array, directions: Array, thresholds: tuple[float, float], min_cosine: float
) -> tuple[Array, int]:
    """Group nodes while the mean log-odds along a border is above a threshold; return their groups and the count.

    In each round every group joins its best neighbour only, so that one doubtful node cannot bridge two things.
    Groups whose summed (n, 3) `directions` differ by more than `min_cosine` stay apart. No pair may be given twice.
    The length of that sum is a group's size. The threshold rises from the first of `thresholds` towards the second with
    the smaller size for each unit of the border: the more a short border would join, the surer it must be.
    """
    count, totals, evidence = len(directions), directions, empty((len(pairs) + 1, 2), np.float64)
    groups = empty((count,), i32)
    for node in range(count):
        groups[node] = node
    for k in range(len(pairs)):
        evidence[k + 1, 0], evidence[k + 1, 1] = log_odds[k] * lengths[k], lengths[k]
    while True:
        names, left = _join_partners(_best_partners(pairs, evidence, totals, thresholds, min_cosine))
        if left == count:
            return groups, count
        for node in range(groups.size):
            groups[node] = names[unsigned(groups[node])]
        pairs, rows = contract(pairs, names)
        new_totals, new_evidence = full((left, 3), 0, np.float64), full((len(pairs) + 1, 2), 0, np.float64)
        for group in range(count):
            for axis in range(3):
                new_totals[unsigned(names[group]), axis] += totals[group, axis]
        for k in range(rows.size):
            for part in range(2):
                new_evidence[unsigned(rows[k] + 1), part] += evidence[k + 1, part]
        count, totals, evidence = left, new_totals, new_evidence


@helper
def _best_partners(
    pairs: Array, evidence: Array, totals: Array, thresholds: tuple[float, float], min_cosine: float
) -> Array:
    """Each group's best neighbour, or else itself. Of equal pairs the first wins, so no two pairs rank the same."""
    best, sizes = empty((len(totals),), np.int64), empty((len(totals),), np.float64)
    for i in range(len(totals)):
        best[i], sizes[i] = 0, math.sqrt(totals[i, 0] ** 2 + totals[i, 1] ** 2 + totals[i, 2] ** 2)
    for k in range(len(pairs)):
        a, b = unsigned(pairs[k, 0]), unsigned(pairs[k, 1])
        product = totals[a, 0] * totals[b, 0] + totals[a, 1] * totals[b, 1] + totals[a, 2] * totals[b, 2]
        size, length = min(sizes[a], sizes[b]), evidence[k + 1, 1]
        excess = f32(evidence[k + 1, 0] / length - thresholds[0])
        is_sure = excess * (size + _HALFWAY * length) > (thresholds[1] - thresholds[0]) * size
        is_fit = is_sure & (product >= min_cosine * sizes[a] * sizes[b])
        rank = (
            signed(f32(excess).view(i32)) << 32 | len(pairs) - k
        ) * is_fit  # floats above 0 are in their bits' order
        best[a], best[b] = max(best[a], rank), max(best[b], rank)
    for i in range(len(totals)):
        k = len(pairs) - (best[i] & 0xFFFFFFFF)
        best[i] = pairs[k, 0] + pairs[k, 1] - i if best[i] else i
    return best


@helper
def _join_partners(parent: Array) -> tuple[Array, int]:
    """The number of each node's tree, and their count. Best partners form no cycles, but for pairs that are mutual."""
    names, count = empty((parent.size,), i32), 0
    for node in range(parent.size):
        parent[node] = node if parent[unsigned(parent[node])] == node else parent[node]
        names[node], count = count, count + (parent[node] == node)
    for node in range(parent.size):
        names[node] = names[unsigned(find_root(parent, node))]
    return names, count
