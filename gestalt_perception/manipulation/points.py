"""Each segment's points, without those that are not on the object."""

import numpy as np

from gestalt_perception.kernels.jit import f32, helper, i32, kernel, signed, unsigned
from gestalt_perception.kernels.vectors import column, dot, row
from gestalt_perception.types import Array

SAMPLES = 256
_IN_FRINGE, _STRAY, _MISSING = 1, 2, 4  # flags of a pixel
_GOLDEN = 0.6180339887498949
_FRINGE = 3  # pixels by which a label may spill over its object's outline
_SPILL_JUMP = 10.0  # pixel widths of depth across the fringe that show it to lie on something else
_FLYING_JUMP = 5.0  # pixel widths of depth to both neighbours
_ON_SUPPORT, _SKIRT = 0.004, 0.007  # heights


@kernel
def gather_points(
    labels: Array, skipped: int, count: int, points: Array, planes: Array, focal: float
) -> tuple[Array, Array]:
    """The flat indices of the segments' trusted pixels, and where each segment's start.

    The segments are the `count` after the first `skipped`. One so thin or flat that few pixels can be trusted keeps
    all that have depth.
    """
    height, width = labels.shape
    flat, depth = labels.ravel(), points[2]
    runs, flags = np.empty((flat.size, 3), np.int32), np.empty(flat.size, np.uint8)
    totals, kept, n = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64), signed(0)
    for y in range(_FRINGE + 1, height - _FRINGE - 1):
        first = n
        n = _find_runs(flat, y * width, (y + 1) * width, skipped, count, runs, n)
        if n == first:
            continue
        start, stop = runs[first, 1], runs[n - 1, 2]
        flags[start:stop] = 0
        for step in (signed(1), width):
            _flag(flat, depth, start, stop, step, f32(focal), flags)
        for plane in range(len(planes)):
            _flag_support(points, planes[plane], start, stop, flags)
        for run in range(first, n):
            good = seen = 0
            for i in range(unsigned(runs[run, 1]), unsigned(runs[run, 2])):
                good, seen = good + (flags[i] < _STRAY), seen + (flags[i] < _MISSING)
            kept[runs[run, 0]] += good
            totals[runs[run, 0]] += seen
    starts, ends = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    for label in range(1, count + 1):
        ends[label] = starts[label - 1]
        starts[label] = ends[label] + (kept[label] if 3 * kept[label] > totals[label] else totals[label])
    pixels = np.empty(starts[count], np.int32)
    for run in range(n):
        label = runs[run, 0]
        end, worst = ends[label], _STRAY if 3 * kept[label] > totals[label] else _MISSING
        for i in range(unsigned(runs[run, 1]), unsigned(runs[run, 2])):
            if flags[i] < worst:
                pixels[unsigned(end)] = i
                end += 1
        ends[label] = end
    return pixels, starts


@helper
def _find_runs(labels: Array, start: int, stop: int, skipped: int, count: int, runs: Array, n: int) -> int:
    """Append the label, start and stop of each run of one segment in a row, and return the new length."""
    line, first, last = labels[start:stop], i32(stop - start), i32(0)
    for j in range(line.size):  # as vector code, this is much quicker than walking over the background
        first, last = min(first, i32(j if line[j] else stop - start)), max(last, i32(j + 1 if line[j] else 0))
    i = unsigned(first)
    while i < unsigned(last):
        label, begin = line[i], i
        while i < unsigned(last) and line[i] == label:
            i += unsigned(1)
        if skipped < label <= skipped + count:
            runs[n, 0], runs[n, 1], runs[n, 2] = label - skipped, start + begin, start + i
            n += 1
    return n


@helper
def _flag(labels: Array, depth: Array, start: int, stop: int, step: int, focal: float, flags: Array) -> None:
    """Along one image axis, flag the fringe, flying pixels, and fringe that does not continue the surface within."""
    far, out = _FRINGE * step, flags[start:stop]
    label, label_before, label_after = labels[start:], labels[start - far :], labels[start + far :]
    here, previous, following = depth[start:], depth[start - step :], depth[start + step :]
    before, after = depth[start - far :], depth[start + far :]
    further_before, further_after = depth[start - far - step :], depth[start + far + step :]
    for i in range(out.size):
        z, pixel = here[i], here[i] / focal
        has_before, has_after = label_before[i] == label[i], label_after[i] == label[i]
        gap_before, gap_after = z - before[i], z - after[i]
        slope_before, slope_after = before[i] - further_before[i], after[i] - further_after[i]
        gap, slope = gap_before if has_before else gap_after, slope_before if has_before else slope_after
        spills = (has_before != has_after) & (min(abs(gap), abs(gap - f32(_FRINGE) * slope)) > f32(_SPILL_JUMP) * pixel)
        flies = min(abs(previous[i] - z), abs(following[i] - z)) > f32(_FLYING_JUMP) * pixel
        out[i] |= (not (has_before & has_after)) * _IN_FRINGE | (spills | flies) * _STRAY | (z == 0) * _MISSING


@helper
def _flag_support(points: Array, plane: Array, start: int, stop: int, flags: Array) -> None:
    """Flag what lies on a support, and the skirt that smeared depth gives the fringe."""
    x, y, z, out = points[0, start:], points[1, start:], points[2, start:], flags[start:stop]
    a, b, c, d = plane[0], plane[1], plane[2], plane[3]
    for i in range(out.size):
        limit = f32(_SKIRT) if out[i] == _IN_FRINGE else f32(_ON_SUPPORT)
        out[i] |= (abs(a * x[i] + b * y[i] + c * z[i] + d) < limit) * _STRAY


@kernel
def sample_points(
    pixels: Array, starts: Array, points: Array, normals: Array, seen: Array, level: Array
) -> tuple[Array, Array, Array, Array]:
    """Copy out the (n, 3) points and their centroids, and draw (k, 6, SAMPLES) points and normals in the level frame.

    Any leading part of the samples is spread evenly too. Last comes the share of them whose depth was measured.
    """
    count = len(starts) - 1
    gathered, centroids = np.empty((len(pixels), 3), np.float32), np.zeros((count, 3), np.float32)
    samples, measured = np.zeros((count, 6, SAMPLES), np.float32), np.zeros(count)
    for k in range(count):
        size, x, y, z = starts[k + 1] - starts[k], 0.0, 0.0, 0.0
        if size == 0:
            continue
        for j in range(unsigned(starts[k]), unsigned(starts[k + 1])):
            point = column(points, unsigned(pixels[j]))
            gathered[j, 0], gathered[j, 1], gathered[j, 2] = point
            x, y, z = x + point[0], y + point[1], z + point[2]
        centroids[k, 0], centroids[k, 1], centroids[k, 2] = x / size, y / size, z / size
        for j in range(SAMPLES):
            i = unsigned(pixels[starts[k] + int((j * _GOLDEN - int(j * _GOLDEN)) * size)])
            point, normal = column(points, i), column(normals, i)
            measured[k] += seen[i] / SAMPLES
            for axis in range(3):
                samples[k, axis, j] = dot(row(level, axis, 0), point)
                samples[k, 3 + axis, j] = dot(row(level, axis, 0), normal)
    return gathered, centroids, samples, measured
