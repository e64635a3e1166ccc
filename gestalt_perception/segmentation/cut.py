"""The minimum cut of a small binary MRF."""

import numpy as np

from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.jit import kernel
from gestalt_perception.types import Array

_EMPTY = 1e-9


@kernel
def graph_cut(gains: Array, weights: Array) -> Array:
    """The smallest figure that maximises the sum of its `gains` less the `weights` of the edges that it cuts.

    `weights` is a symmetric (n, n) float64 matrix without negative entries. Flow runs along shortest paths from
    nodes with gain left over to nodes with loss left over; what the former can still reach is the figure.
    """
    count = gains.size
    excess, residual = gains.copy(), weights.copy()
    queue, came_from, figure = empty((count,), np.int64), empty((count,), np.int64), empty((count,), np.bool_)
    for node in range(count):  # most paths are one edge long, and need no search
        for other in range(count if excess[node] > _EMPTY else 0):
            flow = max(min(min(excess[node], -excess[other]), residual[node, other]), 0.0)
            if flow > 0:
                excess[node], excess[other] = excess[node] - flow, excess[other] + flow
                residual[node, other] -= flow
                residual[other, node] += flow
    while True:
        head = tail = 0
        for node in range(count):
            figure[node], came_from[node] = excess[node] > _EMPTY, -1
            if figure[node]:
                queue[tail], tail = node, tail + 1
        sink = -1
        while head < tail and sink < 0:
            node, head = queue[head], head + 1
            for other in range(count):
                if not figure[other] and residual[node, other] > _EMPTY:
                    figure[other], came_from[other], queue[tail], tail = True, node, other, tail + 1
                    sink = other if excess[other] < -_EMPTY else sink
        if sink < 0:
            return figure
        flow, source = -excess[sink], sink
        while came_from[source] >= 0:
            flow, source = min(flow, residual[came_from[source], source]), came_from[source]
        flow, node = min(flow, excess[source]), sink
        excess[source] -= flow
        excess[sink] += flow
        while came_from[node] >= 0:
            residual[came_from[node], node] -= flow
            residual[node, came_from[node]] += flow
            node = came_from[node]
