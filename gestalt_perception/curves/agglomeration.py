"""Greedy agglomeration: always make the join of least energy.

Each free end keeps its best join in a tournament tree. A join changes only the energies at the two outer ends of
the new curve, so those are searched again; any other entry that went stale is found out when it reaches the top.
"""

from typing import Any

import numpy as np

from gestalt_perception.curves.relations import closure, distance, propagation
from gestalt_perception.curves.votes import look_up
from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.types import Array

# What a free end knows of its curve: `far` is the other free end, or _TAKEN once this one has been joined.
_END = np.dtype(
    [("far", "u4"), ("node", "i4"), ("edgels", "f4"), ("support", "f4"), ("length", "f4"), ("span", "f4")], align=True
)
JOIN = np.dtype(
    [
        ("a", "u4"),  # the ends that meet
        ("b", "u4"),
        ("part_a", "i4"),  # their nodes; the same node twice where a curve closes
        ("part_b", "i4"),
        ("first", "u4"),  # the outer ends
        ("last", "u4"),
        ("energy", "f4"),
        ("closure", "f4"),  # the readings of the relations that look at whole curves
        ("propagation", "f4"),
    ],
    align=True,
)
MIN_LOOP = 16.0  # pixels; shorter curves neither close nor gain from closure
_TAKEN = 0xFFFFFFFF
_NO_JOIN = np.iinfo(np.int64).max


def agglomerate(points: Array, a: Array, b: Array, energy: Array, costs: tuple[Array, Array], stop: float) -> Array:
    """The `JOIN` records, in order, until no join is left with an energy of `stop` or less.

    Ends `a` and `b` may meet, at `energy` from the relations between ends. `costs` are the weighted tables of
    closure and propagation.
    """
    starts = np.zeros(len(points) + 1, np.uint32)
    partners, energies = np.empty(2 * len(a), np.uint32), np.empty(2 * len(a), np.float32)
    _list_partners(a, b, energy, starts, partners, energies)
    tree = np.full(2 << len(points).bit_length(), _NO_JOIN)
    ends, joins = np.empty(len(points), _END), np.empty(len(points) // 2, JOIN)
    floor = costs[0].min() + costs[1].min()
    count = _join_all(points, (starts, partners, energies), costs, floor, np.float32(stop), ends, tree, joins)
    return joins[:count]


@kernel
def _list_partners(a: Array, b: Array, energy: Array, starts: Array, partners: Array, energies: Array) -> None:
    for i in range(len(a)):
        starts[a[i]] += 1
        starts[b[i]] += 1
    for end in range(1, len(starts)):
        starts[end] += starts[end - 1]
    for i in range(len(a)):
        for end, other in ((a[i], b[i]), (b[i], a[i])):
            starts[end] -= 1
            partners[starts[end]], energies[starts[end]] = other, energy[i]


@helper
def _readings(points: Array, ends: Array, a: np.uint32, b: np.uint32) -> tuple[bool, Any, Any]:
    """Whether these ends may meet, and the readings of closure and propagation if they do."""
    one, other = ends[a], ends[b]
    inner = distance(points, a, b)
    inherited = propagation(one.support, one.edgels, other.support, other.edgels)
    if one.far == b:
        return one.length >= max(MIN_LOOP, 3 * inner), np.float32(0), inherited
    outer = distance(points, one.far, other.far)
    closest = inner <= min(outer, distance(points, a, other.far), distance(points, one.far, b))  # eq. 1
    long_enough = one.length + other.length >= MIN_LOOP
    return closest, closure(inner, outer, one.span, other.span) if long_enough else np.float32(np.nan), inherited


@helper
def _best_join(
    points: Array, lists: tuple, costs: tuple, floor: float, stop: np.float32, ends: Array, a: np.uint32
) -> tuple[Any, np.uint32]:
    """The tree's key for the best join at end `a` (its energy, then the end), and the partner."""
    starts, partners, energies = lists
    least, best = stop, np.uint32(_TAKEN)
    for i in range(starts[a], starts[a + np.uint32(1)]):
        b = partners[i]
        if (ends[b].far != _TAKEN) & (energies[i] + floor <= least + np.float32(1e-4)):
            allowed, closed, inherited = _readings(points, ends, a, b)
            energy = energies[i] + (look_up(costs[0], closed) + look_up(costs[1], inherited))
            if allowed & ((energy < least) | ((energy == least) & (b < best))):
                least, best = energy, b
    return _NO_JOIN if best == _TAKEN else np.int64(np.float32(least).view(np.int32)) << 32 | a, best


@helper
def _set_key(tree: Array, end: np.uint32, key: int) -> None:
    at, one = np.uint64(len(tree) // 2 + end), np.uint64(1)
    if tree[at] != key:
        while at:
            tree[at] = key
            key = min(key, tree[at ^ one])
            at >>= one


@helper
def _join(
    points: Array, ends: Array, a: np.uint32, b: np.uint32, energy: np.float32, node: int, join: np.record
) -> None:
    one, other = ends[a], ends[b]
    _, join.closure, join.propagation = _readings(points, ends, a, b)
    join.a, join.b, join.part_a, join.part_b, join.energy = a, b, one.node, other.node, energy
    join.first, join.last = one.far, other.far
    edgels, support = one.edgels + other.edgels, one.support + other.support + np.exp(-energy)
    length, span = one.length + other.length + distance(points, a, b), distance(points, one.far, other.far)
    for end, far in ((join.first, join.last), (join.last, join.first)):
        outer = ends[end]
        outer.far, outer.node, outer.edgels, outer.support = far, node, edgels, support
        outer.length, outer.span = length, span
    one.far = other.far = _TAKEN


@kernel
def _join_all(
    points: Array, lists: tuple, costs: tuple, floor: float, stop: np.float32, ends: Array, tree: Array, joins: Array
) -> int:
    leaves = len(tree) // 2
    for i in range(len(points)):
        end = ends[i]
        end.far, end.node, end.edgels, end.support = i ^ 1, i >> 1, 1, 0
        end.length = end.span = distance(points, i, i ^ 1)
    for i in range(len(points)):
        tree[leaves + i] = _best_join(points, lists, costs, floor, stop, ends, np.uint32(i))[0]
    for i in range(leaves - 1, 0, -1):
        tree[i] = min(tree[2 * i], tree[2 * i + 1])
    count = 0
    while tree[1] != _NO_JOIN:
        a = np.uint32(tree[1] & 0xFFFFFFFF)
        key, b = _best_join(points, lists, costs, floor, stop, ends, a)
        if key > tree[1]:
            _set_key(tree, a, key)
            continue
        join = joins[count]
        _join(points, ends, a, b, np.int32(key >> 32).view(np.float32), len(points) // 2 + count, join)
        count += 1
        for changed in (a, b, join.first, join.last):
            free = ends[changed].far != _TAKEN
            key = _best_join(points, lists, costs, floor, stop, ends, changed)[0] if free else _NO_JOIN
            _set_key(tree, changed, key)
    return count
