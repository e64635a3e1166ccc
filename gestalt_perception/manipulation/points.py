"""Each segment's points, without those that are not on the object."""

import numpy as np

from gestalt_perception.geometry.vectors import column, dot, row
from gestalt_perception.jit import helper, kernel
from gestalt_perception.types import Array

SAMPLES = 384
_GOLDEN = 0.6180339887498949
_FRINGE = 3  # pixels by which a label may spill over its object's outline
_SPILL_JUMP = 10.0  # pixel widths of depth across the fringe that show it to lie on something else
_FLYING_JUMP = 5.0  # pixel widths of depth to both neighbours
_ON_SUPPORT = 0.004
_BLIND_MARGIN = 0.1  # share of the image, at each side, that a depth camera may leave empty


@kernel
def gather_points(labels: Array, count: int, points: Array, planes: Array, focal: float) -> tuple[Array, Array]:
    """The flat indices of the segments' trusted pixels, and where each segment's start.

    A segment so thin or flat that few pixels can be trusted keeps all that have depth.
    """
    height, width = labels.shape
    flat, depth = labels.ravel(), points[2]
    found, trusted = np.empty(flat.size, np.int32), np.empty(flat.size, np.bool_)
    totals, kept, n = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64), 0
    for i in range(_FRINGE * width, (height - _FRINGE) * width):
        label = flat[np.uint64(i)]
        if label == 0 or label > count or depth[np.uint64(i)] == 0:
            continue
        pixel = depth[np.uint64(i)] / focal
        stray_x, fringe_x = _strays(flat, depth, i, 1, pixel)
        stray_y, fringe_y = _strays(flat, depth, i, width, pixel)
        good = not (stray_x or stray_y)
        if fringe_x or fringe_y:
            for plane in range(len(planes)):
                good &= abs(dot(row(planes, plane, 0), column(points, i)) + planes[plane, 3]) > _ON_SUPPORT
        found[n], trusted[n] = i, good
        totals[label] += 1
        kept[label] += good
        n += 1
    starts, ends = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    for label in range(1, count + 1):
        ends[label] = starts[label - 1]
        starts[label] = ends[label] + (kept[label] if 3 * kept[label] > totals[label] else totals[label])
    pixels = np.empty(starts[count], np.int32)
    for j in range(n):
        label = flat[found[j]]
        if trusted[j] or 3 * kept[label] <= totals[label]:
            pixels[ends[label]] = found[j]
            ends[label] += 1
    return pixels, starts


@helper
def _strays(labels: Array, depth: Array, i: int, step: int, pixel: float) -> tuple[bool, bool]:
    """Along one image axis: whether the pixel flies or has spilled over a depth edge, and whether it is in the fringe."""
    here, before, after = np.uint64(i), np.uint64(i - _FRINGE * step), np.uint64(i + _FRINGE * step)
    z, inside_before, inside_after = depth[here], labels[before] == labels[here], labels[after] == labels[here]
    flying = min(abs(depth[np.uint64(i - step)] - z), abs(depth[np.uint64(i + step)] - z)) > _FLYING_JUMP * pixel
    if inside_before == inside_after:
        return flying, not inside_before
    return flying or abs(depth[before if inside_before else after] - z) > _SPILL_JUMP * pixel, True


@kernel
def sample_points(
    pixels: Array, starts: Array, points: Array, normals: Array, level: Array
) -> tuple[Array, Array, Array]:
    """Copy out the (n, 3) points and their centroids, and draw (k, 6, SAMPLES) points and normals in the level frame.

    Any leading part of the samples is spread evenly too.
    """
    count = len(starts) - 1
    gathered, centroids = np.empty((len(pixels), 3), np.float32), np.zeros((count, 3), np.float32)
    samples = np.zeros((count, 6, SAMPLES), np.float32)
    for k in range(count):
        size, x, y, z = starts[k + 1] - starts[k], 0.0, 0.0, 0.0
        if size == 0:
            continue
        for j in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
            point = column(points, np.uint64(pixels[j]))
            gathered[j, 0], gathered[j, 1], gathered[j, 2] = point
            x, y, z = x + point[0], y + point[1], z + point[2]
        centroids[k, 0], centroids[k, 1], centroids[k, 2] = x / size, y / size, z / size
        for j in range(SAMPLES):
            i = np.uint64(pixels[starts[k] + int((j * _GOLDEN - int(j * _GOLDEN)) * size)])
            point, normal = column(points, i), column(normals, i)
            for axis in range(3):
                samples[k, axis, j] = dot(row(level, axis, 0), point)
                samples[k, 3 + axis, j] = dot(row(level, axis, 0), normal)
    return gathered, centroids, samples


@kernel
def count_border_pixels(labels: Array, count: int, depth: Array) -> Array:
    """How many pixels of each segment are the outermost with depth in their row or column."""
    height, width = labels.shape
    flat, touching = labels.ravel(), np.zeros(count + 1, np.int64)
    for lines, line_step, length, step in ((height, width, width, 1), (width, 1, height, width)):
        for line in range(lines):
            for first, inward in ((0, step), ((length - 1) * step, -step)):
                i = line * line_step + first
                for _ in range(int(_BLIND_MARGIN * length)):
                    if depth[i] > 0:
                        touching[min(max(flat[i], flat[i + inward]), count)] += 1
                        break
                    i += inward
    return touching[1:]
