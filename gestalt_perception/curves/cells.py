"""Attention control: spatial cells, from which the few possible partners of an end pop out."""

from typing import Any

import numpy as np

from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.types import Array, InputError

MAX_COMPARISONS = 150_000_000  # about 2 GB
_SPACING_SAMPLES = 128


def typical_spacing(points: Array) -> float:
    """avgDist of eq. 18: the mean distance from an end to the nearest end of another edgel, over a sample."""
    if len(points) <= 2:
        return 0.0
    ends = np.linspace(0, len(points) - 1, min(len(points), _SPACING_SAMPLES)).astype(np.int64)
    nearest = np.empty(len(ends), np.float32)
    _nearest(points[:, 0].copy(), points[:, 1].copy(), ends, nearest)
    return float(nearest.mean())


@kernel
def _nearest(x: Array, y: Array, ends: Array, out: Array) -> None:
    for i in range(len(ends)):
        end, least = ends[i], np.int32(0x7F800000)  # the bits of infinity: a minimum of integers is vectorised
        for other in range(len(x)):
            squared = np.float32((x[other] - x[end]) ** 2 + (y[other] - y[end]) ** 2).view(np.int32)
            least = min(least, np.int32(0x7F800000) if other >> 1 == end >> 1 else squared)
        out[i] = np.sqrt(np.int32(least).view(np.float32))


def pairs_within(points: Array, radius: float) -> tuple[Array, Array]:
    """Each pair of ends of different edgels that are at most `radius` apart, once, as two uint32 arrays."""
    if not len(points):
        return np.empty(0, np.uint32), np.empty(0, np.uint32)
    x, y = points[:, 0] - points[:, 0].min(), points[:, 1] - points[:, 1].min()
    width, height = float(x.max()), float(y.max())
    side = max(1.001 * radius, (width * height / len(x) / 4) ** 0.5, (width + height) / len(x), 1.0)
    columns, rows = int(width / side) + 4, int(height / side) + 3  # with empty cells to the sides and below
    cells = (y / side).astype(np.int32) * columns + (x / side).astype(np.int32) + 1
    starts, order = np.zeros(rows * columns + 1, np.uint32), np.empty(len(x), np.uint32)
    comparisons = _sort_into_cells(cells, columns, starts, order)
    if comparisons > MAX_COMPARISONS:
        raise InputError(
            f"{len(x) // 2} edgels are too dense to group within {radius:.0f} pixels of each other: "
            "scale the image down, raise the edge thresholds or lower the energy"
        )
    a, b = np.empty(comparisons + 1, np.uint32), np.empty(comparisons + 1, np.uint32)
    count = _compare(points.take(order, axis=0), cells, columns, starts, order, np.float32(radius**2), a, b)
    return a[:count], b[:count]


@helper
def _neighbours(i: int, cell: int, columns: int, starts: Array) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    """The runs of sorted ends that follow end `i`: up to the cell on its right, and in the three cells below."""
    below = cell + columns
    return (np.uint32(i + 1), starts[cell + 2]), (starts[below - 1], starts[below + 2])


@kernel
def _sort_into_cells(cells: Array, columns: int, starts: Array, order: Array) -> int:
    """A counting sort. Return the number of comparisons that the cells leave."""
    for cell in cells:
        starts[cell] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    for end in range(len(cells)):
        starts[cells[end]] -= 1
        order[starts[cells[end]]] = end
    comparisons = 0
    for i in range(len(order)):
        for first, stop in _neighbours(i, cells[order[i]], columns, starts):
            comparisons += int(np.int64(stop) - np.int64(first))
    return comparisons


@kernel
def _compare(
    points: Array, cells: Array, columns: int, starts: Array, order: Array, limit: np.float32, a: Array, b: Array
) -> int:
    count = np.uint64(0)
    for i in range(len(order)):
        end, x, y = order[i], points[i, 0], points[i, 1]
        for first, stop in _neighbours(i, cells[end], columns, starts):
            for j in range(first, stop):
                a[count], b[count] = min(end, order[j]), max(end, order[j])
                near = (points[j, 0] - x) ** 2 + (points[j, 1] - y) ** 2 <= limit
                count += np.uint64(near & (order[j] ^ end != 1))
    return int(count)
