"""Edges that reach past an occluder: between superpixels that may continue each other, but do not touch."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import i32, kernel, loop_helper
from gestalt_perception.kernels.lanes import LANES, Lanes, counting, each, load, most, new_table, padded, store, where
from gestalt_perception.kernels.vectors import minus, norm, row, times
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.pairs import extent
from gestalt_perception.segmentation.summary import MAX_NODES, spread, turn_rows, vectors
from gestalt_perception.types import Array

_NEIGHBOURS = 4  # of a superpixel, that it does not touch
_MAX_GAP = 0.12  # metres
_MIN_PIXELS = 20
_MIN_BELIEF = -2.0


@kernel
def far_pairs(summary: Array, pairs: Array) -> Array:
    """For each likely part of an object, the few others that come nearest to continuing it without touching it."""
    nodes, places, count = empty((len(summary),), i32), full((len(summary),), -1, i32), 0
    for i in range(len(summary)):
        if summary[i, r.BELIEF] > _MIN_BELIEF and summary[i, r.COUNT] >= _MIN_PIXELS and count < MAX_NODES:
            nodes[count], places[i], count = i, count, count + 1
    costs, block = new_table(count, padded(count)), new_table(2 * LANES, LANES)
    for first in range(0, count, LANES):
        turn_rows(summary, nodes[:count], first, 1, block)
        for a in range(count):
            is_other = (counting(first) != a) & (counting(first) < count)
            store(costs, (a, first), where(is_other, _continuation_cost(summary, nodes[a], block), np.inf))
    for k in range(len(pairs)):
        a, b = places[pairs[k, 0]], places[pairs[k, 1]]
        if min(a, b) >= 0:
            costs[a, b] = costs[b, a] = np.inf
    found, chosen, total = empty((count * _NEIGHBOURS, 2), i32), full((count, _NEIGHBOURS), -1, i32), 0
    for a in range(count):
        for k in range(_NEIGHBOURS):
            b = _cheapest(costs, a)
            if b < 0:
                break
            chosen[a, k], costs[a, b], is_new = b, np.inf, True
            for other in range(_NEIGHBOURS):
                is_new &= chosen[b, other] != a
            found[total, 0], found[total, 1], total = nodes[min(a, b)], nodes[max(a, b)], total + is_new
    return found[:total]


@loop_helper
def _continuation_cost(s: Array, i: int, others: Array) -> Lanes:
    """The gap in metres, with a little more for a bend and for a small partner."""
    across = minus(vectors(others, r.POINT), row(s, i, r.POINT))
    line = times(across, 1 / (norm(across) + 1e-9))
    own = spread(row(s, i, r.SQUARES), row(s, i, r.SQUARES + 3), line)
    gap = norm(across) - math.sqrt(3.0) * (own + extent(others, line))
    bend = norm(minus(vectors(others, r.NORMAL), row(s, i, r.NORMAL)))
    return where(gap < _MAX_GAP, max(gap, 0) + 0.04 * bend + 0.3 / math.sqrt(load(others, (r.COUNT, 0))), np.inf)


@loop_helper
def _cheapest(costs: Array, a: int) -> int:
    """The column of a row's least cost, or -1 if all are infinite."""
    least, column = each(np.inf), each(-1)
    for first in range(0, costs.shape[1], LANES):
        cost = load(costs, (a, first))
        least, column = min(cost, least), where(cost < least, counting(first), column)
    return int(most(where(least == -most(-least), column, -1)))
