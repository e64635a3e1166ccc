"""From clusters of pixels to connected cells, by way of their runs along the rows."""

import numpy as np

from gestalt_perception.geometry.cloud import is_continuous
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.graph import find_root
from gestalt_perception.kernels.jit import f32, helper, i32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import LANES, bits, counting, load, load_within, lowest_bit, padded, store
from gestalt_perception.types import Array

GROUND_KIND, FIGURE_KIND, BLIND_KIND, KINDS = range(4)  # of pixels; a cell holds one kind

_MIN_CELL = 5  # pixels


@kernel
def connect(clusters: Array, depth: Array, focal: float) -> tuple[Array, int]:
    """Split clusters into connected pieces, and give each crumb to the neighbouring cell nearest in depth.

    No cluster may be wider than `LANES`, and their image has that many columns of -1 to the left and right.
    """
    (rows, columns), count = depth.shape, 0
    starts, parent = _join_runs(clusters, depth, focal)
    sizes, names = full((parent.size,), 0, i32), empty((parent.size,), i32)
    for run in range(parent.size - 1, -1, -1):
        if parent[run] >= 0:
            sizes[unsigned(parent[run])] += starts[run + 1] - starts[run] + sizes[run] * (parent[run] != run)
    flat, crumbs, found = full((depth.size + LANES,), -1, i32), empty((parent.size,), i32), 0
    for run in range(parent.size):
        is_cell = (parent[run] == run) & (sizes[run] >= _MIN_CELL)
        names[run], count = (count + 1) * is_cell - 1, count + is_cell
        names[run] = names[unsigned(parent[run] if parent[run] >= 0 else run)]
        store(flat, (starts[run],), names[run])  # the next run mends what reaches too far
        crumbs[found], found = run, found + ((names[run] < 0) & (parent[run] >= 0))
    cells = flat[: depth.size].reshape(rows, columns)
    for run in crumbs[:found]:
        for i in range(starts[run], starts[run + 1]):
            flat[i] = -2 - _nearest_cell(cells, clusters, depth, i // columns, i % columns)  # no other crumb sees it
    for run in crumbs[:found]:
        for i in range(starts[run], starts[run + 1]):
            flat[i] = -2 - flat[i]
    return cells, count


@helper
def _join_runs(clusters: Array, depth: Array, focal: float) -> tuple[Array, Array]:
    """Where each run begins, and an earlier run of its piece, or else itself. Between clusters, that is -1."""
    (rows, columns), count = depth.shape, 0
    starts, parent = empty((depth.size + 1,), i32), empty((depth.size,), i32)
    runs, depths = empty((2, padded(columns) + LANES), i32), full((2, padded(columns) + LANES), 0, f32)
    for y in range(rows):
        this, last, above = y % 2, 1 - y % 2, max(y - 1, 0)
        for x in range(0, columns, LANES):
            store(depths, (this, LANES + x), load_within(depth, (y, x)))
        for x in range(0, columns, LANES):
            own, left = load(clusters, (y, LANES + x)), load(clusters, (y, LANES + x - 1))
            if x and not bits(max(own, left) >= 0):
                continue
            z = load(depths, (this, LANES + x))
            goes_on = (own == left) & ((own < 0) | is_continuous(z, load(depths, (this, LANES + x - 1)), focal))
            beginning, filled = ~bits(goes_on) & bits(counting(x) < columns) | (x == 0), bits(own >= 0)
            while beginning:
                k, beginning = lowest_bit(beginning), beginning & beginning - 1
                starts[unsigned(count)], parent[unsigned(count)] = y * columns + x + k, count | (filled >> k & 1) - 1
                store(runs, (this, x + k), count)
                count += 1
            over = load(depths, (last, LANES + x))
            links = filled & bits((own == load(clusters, (above, LANES + x))) & is_continuous(z, over, focal))
            both_go_on = goes_on & is_continuous(over, load(depths, (last, LANES + x - 1)), focal)
            links &= ~(links << 1 & bits(both_go_on))  # once for each two runs
            while links:
                u, links = unsigned(x + lowest_bit(links)), links & links - 1
                a, b = find_root(parent, runs[this, u]), find_root(parent, runs[last, u])
                parent[unsigned(max(a, b))] = min(a, b)
    starts[count] = depth.size
    return starts, parent[:count]


@loop_helper
def _nearest_cell(cells: Array, clusters: Array, depth: Array, y: int, x: int) -> int:
    least, name, kind = 0.05 * depth[y, x], -1, np.uint32(clusters[y, LANES + x]) % KINDS
    for v in range(unsigned(max(y - 1, 0)), unsigned(min(y + 2, cells.shape[0]))):
        for u in range(unsigned(max(x - 1, 0)), unsigned(min(x + 2, cells.shape[1]))):
            is_other = np.uint32(max(clusters[v, u + unsigned(LANES)], 0)) % KINDS != kind
            step = abs(depth[v, u] - depth[y, x]) + 0.02 * is_other + 1e3 * (cells[v, u] < 0)
            name, least = cells[v, u] if step < least else name, min(step, least)
    return name
