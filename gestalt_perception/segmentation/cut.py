"""The minimum cut of a small binary MRF."""

import numpy as np

from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.jit import kernel
from gestalt_perception.types import Array

_EMPTY = 1e-9


@kernel
def graph_cut(excess: Array, residual: Array) -> Array:
    """The smallest figure that maximises the sum of its gains less the weights of the edges that it cuts.

    `excess` starts as the gains, and `residual` as the symmetric (n, n) weights, none negative; both are used up. Flow
    runs along shortest paths from gain left over to loss left over. What the former can still reach is the figure.
    """
    count = excess.size
    (queue, came_from), figure = empty((2, count), np.int64), empty((count,), np.bool_)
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
