"""Which objects go on where they cannot be followed: beyond the image, or into what is excluded."""

import numpy as np

from gestalt_perception.kernels.arrays import full
from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.kernels.vectors import column, dot, minus
from gestalt_perception.types import Array

_BLIND_MARGIN = 0.1  # share of the image, at each side, that a depth camera may leave empty
_BAND = 0.05  # share of a side's lines in which other things must begin within that margin, for it to be such a band
_EDGE = 3  # pixels
_BEYOND = 4  # pixels by which a surface must run on, since sensors fatten outlines
_LEAST_AT_BORDER, _LEAST_AT_CUT = 2, 4  # pixels
_RAISED = 0.01
_SLOPE = 4.0  # pixel widths of depth from one pixel to the next within a surface
_CREASE = 0.003  # rise over the tangent plane from which another thing begins


@kernel
def cut_by_border(labels: Array, count: int, depth: Array) -> Array:
    """Whether each segment reaches the image's border, or a band without depth that runs along it."""
    height, width = labels.shape
    flat, is_cut = labels.ravel(), full((count + 1,), 0, np.bool_)
    for side in range(4):
        lines, line_step, length, step = (height, width, width, 1) if side < 2 else (width, 1, height, width)
        first, inward = ((length - 1) * step, -step) if side % 2 else (0, step)
        outermost, at_edge, begun = full((count + 1,), 0, np.int64), full((count + 1,), 0, np.int64), 0
        for line in range(lines):
            for distance in range(int(_BLIND_MARGIN * length)):
                i = line * line_step + first + distance * inward
                if depth[i] > 0:
                    label = min(max(flat[i], flat[i + inward]), count)
                    outermost[label] += 1
                    at_edge[label] += distance < _EDGE
                    begun += 1
                    break
        for label in range(count + 1):
            touching = outermost[label] if begun - outermost[label] > _BAND * lines else at_edge[label]
            is_cut[label] |= touching >= _LEAST_AT_BORDER
    return is_cut[1:]


@kernel
def cut_by_exclusion(
    labels: Array, count: int, excluded: Array, points: Array, normals: Array, height: Array, focal: float
) -> Array:
    """Whether each segment's surface runs on into excluded pixels. All but `labels` are flat.

    A wall that an object leans on makes a crease with it, and the support is too low to count.
    """
    width = labels.shape[1]
    flat, votes = labels.ravel(), full((count + 1,), 0, np.int64)
    for step in (1, width):
        for start in range(_BEYOND * step, flat.size - (_BEYOND + 1) * step, width):
            stop, changes = min(start + width, flat.size - (_BEYOND + 1) * step), 0
            here, beside = excluded[start:stop], excluded[start + step : stop + step]
            for j in range(here.size):
                changes += here[j] != beside[j]
            for i in range(start, stop if changes else start):
                if excluded[i] != excluded[i + step]:
                    out = step if excluded[i + step] else -step
                    last = i if out > 0 else i + step  # the last pixel that is not excluded
                    inner, outer = last - (_EDGE - 1) * out, last + _BEYOND * out
                    if flat[inner] and height[outer] > _RAISED and _runs_on(points, normals, inner, outer, out, focal):
                        votes[min(flat[inner], count)] += 1
    is_cut = full((count,), 0, np.bool_)
    for k in range(count):
        is_cut[k] = votes[k + 1] >= _LEAST_AT_CUT
    return is_cut


@helper
def _runs_on(points: Array, normals: Array, inner: int, outer: int, step: int, focal: float) -> bool:
    for i in range(inner, outer, step):
        if abs(points[2, i + step] - points[2, i]) * focal >= _SLOPE * points[2, i]:
            return False
    way = minus(column(points, outer), column(points, inner))
    return max(dot(column(normals, inner), way), -dot(column(normals, outer), way)) < _CREASE
