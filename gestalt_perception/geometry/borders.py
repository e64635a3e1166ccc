"""Labels from the working resolution back to the frame's, with borders placed to the pixel."""

from functools import lru_cache

import numpy as np

from gestalt_perception.geometry.places import true_places
from gestalt_perception.kernels.jit import f32, helper, i32, kernel, loop_helper, signed, unsigned
from gestalt_perception.kernels.memory import prefetch
from gestalt_perception.kernels.vectors import Vector
from gestalt_perception.types import Array, Cloud

_AHEAD = 24  # border pixels by which the depth is fetched before it is read
_DEPTH_WEIGHT = 3.0  # per pixel width, against a distance of one working pixel in the image


def refine_labels(cloud: Cloud, labels: Array) -> Array:
    """uint16 labels of the frame's size. Near a border, a pixel takes the label of the nearest point in space."""
    depth = cloud.frame.depth
    if labels.shape == depth.shape:
        return labels.copy()
    rows, columns = map(_edges, labels.shape, depth.shape)
    full, is_border = np.empty(depth.shape, np.uint16), np.empty(labels.shape, np.bool_)
    _enlarge(labels, rows, columns, full, is_border)
    _refine(labels, true_places(is_border), cloud.points[2], depth, f32(cloud.camera.fx), rows, columns, full)
    return full


@lru_cache(maxsize=8)
def _edges(count: int, size: int) -> Array:
    """Where each of `count` working pixels starts among the frame's `size`, and where the last ends."""
    return (np.arange(count + 1) / (count / size) + 0.5).astype(np.uint64)


@kernel
def _enlarge(labels: Array, rows: Array, columns: Array, full: Array, is_border: Array) -> None:
    for y in range(labels.shape[0]):
        _mark_borders(labels, _around(unsigned(y), labels.shape[0]), is_border)
        line, used = full[rows[y]], np.uint16(0)
        for x in range(labels.shape[1]):
            used = max(used, labels[y, x])
        if line.size == 2 * labels.shape[1]:
            for x in range(labels.shape[1]):
                line[2 * x] = line[2 * x + 1] = labels[y, x]
        else:
            line[:] = 0
            for x in range(labels.shape[1] if used else 0):
                for u in range(columns[x], columns[x + 1] if labels[y, x] else columns[x]):
                    line[u] = labels[y, x]
        for v in range(rows[y] + unsigned(1), rows[y + 1]):
            for u in range(line.size):
                full[v, u] = line[u]


@loop_helper
def _mark_borders(labels: Array, ys: tuple[int, int, int], is_border: Array) -> None:
    """In the middle one of three rows, the pixels that have another label among their eight neighbours."""
    for x in range(labels.shape[1] - 2):
        is_border[ys[1], x + 1] = _differ(labels, ys, x, x + 1, x + 2)
    for x in range(0, labels.shape[1], max(labels.shape[1] - 1, 1)):
        is_border[ys[1], x] = _differ(labels, ys, max(x - 1, 0), x, min(x + 1, labels.shape[1] - 1))


@loop_helper
def _differ(labels: Array, ys: tuple[int, int, int], left: int, x: int, right: int) -> bool:
    own, differs = labels[ys[1], x], False
    for k in range(3):
        differs |= (labels[ys[k], left] != own) | (labels[ys[k], x] != own) | (labels[ys[k], right] != own)
    return differs


@kernel
def _refine(
    labels: Array, border: Array, small: Array, depth: Array, focal: float, rows: Array, columns: Array, full: Array
) -> None:
    height, width = labels.shape
    step_y, step_x = f32(height / full.shape[0]), f32(width / full.shape[1])
    for k in range(border.size):
        y, x = _row_and_column(border[min(k + _AHEAD, border.size - 1)], width)
        prefetch(small, (y + unsigned(1)) * unsigned(width) + x)
        for v in range(rows[y], rows[y + unsigned(1)]):
            prefetch(depth, v * unsigned(depth.shape[1]) + columns[x])
        y, x = _row_and_column(border[k], width)
        ys, xs, own = _around(y, height), _around(x, width), small[y, x]
        for v in range(rows[y], rows[y + unsigned(1)]):
            down = _squares(ys, (f32(v) + f32(0.5)) * step_y - f32(0.5))
            for u in range(columns[x], columns[x + unsigned(1)]):
                z = depth[v, u]
                if (z > 0) & (abs(own - z) * focal > z):  # else its own is the nearest
                    across = _squares(xs, (f32(u) + f32(0.5)) * step_x - f32(0.5))
                    full[v, u] = _nearest(labels, small, ys, xs, down, across, z, focal / z)


@helper
def _row_and_column(place: int, width: int) -> tuple[int, int]:
    return unsigned(place) // unsigned(width), unsigned(place) % unsigned(width)


@helper
def _around(i: int, size: int) -> tuple[int, int, int]:
    return i - unsigned(i > 0), i, i + unsigned(i + 1 < size)


@helper
def _squares(places: tuple[int, int, int], at: float) -> Vector:
    return (f32(places[0]) - at) ** 2, (f32(places[1]) - at) ** 2, (f32(places[2]) - at) ** 2


@loop_helper
def _nearest(
    labels: Array, small: Array, ys: tuple[int, ...], xs: tuple[int, ...], down: Vector, across: Vector, z: float,
    scale: float,
) -> int:  # fmt: skip
    """Of nine pixels. Cost, order and label are packed into one integer, whose minimum needs no branch."""
    least = 1 << 62
    for j in range(3):
        for i in range(3):
            step = max(abs(small[ys[j], xs[i]] - z) * scale - f32(1), f32(0))
            cost = down[j] + across[i] + f32(_DEPTH_WEIGHT) * step
            least = min(least, (signed(f32(cost).view(i32)) << 20) + ((3 * j + i) << 16) + labels[ys[j], xs[i]])
    return least & 0xFFFF
