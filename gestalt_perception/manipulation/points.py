"""Each segment's points, without those that are not on the object."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, i32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    counting,
    each,
    gather,
    load,
    lowest_bit,
    most,
    store,
    total,
    where,
)
from gestalt_perception.kernels.vectors import column
from gestalt_perception.manipulation.boxes import turned
from gestalt_perception.types import Array

SAMPLES = 256
_SPREAD = (np.arange(SAMPLES) * 0.6180339887498949 % 1).astype(f32)
_FRINGE = 3  # pixels by which a label may spill over its object's outline
_SPILL_JUMP = 10.0  # pixel widths of depth across the fringe that show it to lie on something else
_FLYING_JUMP = 5.0  # pixel widths of depth to both neighbours
_ON_SUPPORT, _SKIRT = 0.004, 0.007  # heights
_LEAST_GAP = 0.05  # in depth, between a body and what is not on it
_BODY = 0.8  # share of a segment's points that its body has at least


@kernel
def gather_points(
    labels: Array, skipped: int, count: int, points: Array, planes: Array, focal: float
) -> tuple[Array, Array]:
    """The flat indices of the segments' trusted pixels, and where each segment's start.

    The segments are the `count` after the first `skipped`. One so thin or flat that few pixels can be trusted keeps
    all that have depth.
    """
    flat, width, n = labels.ravel(), labels.shape[1], 0
    pieces = empty((flat.size, 4), i32)  # of lanes: first pixel, segment, bits of those with depth and those trusted
    sizes, margin = full((count, 2), 0, i32), (_FRINGE + 1) * width
    for i in range(margin, flat.size - margin - LANES + 1, LANES):
        label = load(flat, (i,))
        is_left = (label > skipped) & (label <= skipped + count)
        if not bits(is_left):
            continue
        has_depth = load(points, (2, i)) > 0
        is_trusted = has_depth > _strays(flat, points, planes, i, width, focal)
        while bits(is_left):
            is_one = label == most(is_left * label)
            k, is_left = int(most(is_one * label)) - skipped - 1, is_left > is_one
            for kind, is_in in enumerate((is_one & has_depth, is_one & is_trusted)):
                pieces[n, 0], pieces[n, 1], pieces[n, 2 + kind] = i, k, bits(is_in)
                sizes[k, kind] += int(total(is_in))
            n += 1
    starts, ends = full((count + 1,), 0, np.int64), full((count + 1,), 0, np.int64)
    for k in range(count):
        ends[k + 1] = starts[k + 1] = starts[k] + sizes[k, int(3 * sizes[k, 1] > sizes[k, 0])]
    pixels = empty((starts[count],), i32)
    for piece in range(n):
        k = pieces[piece, 1]
        end, chosen = ends[k], pieces[piece, 2 + (3 * sizes[k, 1] > sizes[k, 0])] + 0
        while chosen:
            pixels[unsigned(end)], end, chosen = pieces[piece, 0] + lowest_bit(chosen), end + 1, chosen & chosen - 1
        ends[k] = end
    return pixels, starts


@loop_helper
def _strays(labels: Array, points: Array, planes: Array, i: int, width: int, focal: float) -> Lanes:
    """Of the pixels from the i-th on, those that fly, lie on a support, or are fringe that does not continue the
    surface within. Smeared depth gives the fringe a skirt, which counts as lying on the support too.
    """
    label, z = load(labels, (i,)), load(points, (2, i))
    pixel, strays, is_fringe = z / focal, each(0), each(0)
    for step in (1, width):
        far = _FRINGE * step
        has_before, has_after = load(labels, (i - far,)) == label, load(labels, (i + far,)) == label
        within = where(has_before, load(points, (2, i - far)), load(points, (2, i + far)))
        slope = within - where(has_before, load(points, (2, i - far - step)), load(points, (2, i + far + step)))
        spills = min(abs(z - within), abs(z - within - _FRINGE * slope)) > _SPILL_JUMP * pixel
        flies = min(abs(load(points, (2, i - step)) - z), abs(load(points, (2, i + step)) - z)) > _FLYING_JUMP * pixel
        strays = strays | flies | (spills & (has_before != has_after))
        is_fringe = is_fringe | ((has_before & has_after) == 0)
    x, y, limit = load(points, (0, i)), load(points, (1, i)), where(is_fringe, _SKIRT, _ON_SUPPORT)
    for k in range(len(planes)):
        strays = strays | (abs(planes[k, 0] * x + planes[k, 1] * y + planes[k, 2] * z + planes[k, 3]) < limit)
    return strays


@kernel
def drop_detached(pixels: Array, starts: Array, depth: Array, focal: float) -> None:
    """Take out, in place, the few points that lie before or behind the rest by more than their segment is wide.

    They show the background through a clear or black part, or beyond an outline.
    """
    first = kept = 0
    for k in range(1, len(starts)):
        own, first = pixels[first : starts[k]], starts[k]
        near, far, count = _body(own, depth, focal) if own.size else (0.0, 0.0, 0.0)
        is_whole = count == own.size or count < _BODY * own.size
        for pixel in own:
            pixels[unsigned(kept)] = pixel
            kept += is_whole or near <= depth[unsigned(pixel)] <= far
        starts[k] = kept


@loop_helper
def _body(pixels: Array, depth: Array, focal: float) -> tuple[float, float, float]:
    """The range of depth that is reached from the middle one without a gap, and how many pixels lie in it."""
    last = pixels.size - 1
    probes = gather(depth, (0,), gather(pixels, (0,), math.floor(load(_SPREAD, (0,)) * last)))
    near = far = most(probes)
    while total(probes < near) > LANES // 2:
        near = far = most(where(probes < near, probes, 0))
    gap, count, before = max(math.sqrt(pixels.size) * near / focal, _LEAST_GAP), 0.0, -1.0
    while before < count < pixels.size:
        nearest, farthest, within = each(near), each(far), each(0)
        for j in range(0, pixels.size, LANES):
            z = gather(depth, (0,), gather(pixels, (0,), min(counting(j), last)))
            is_within = (z > near - gap) & (z < far + gap) & (counting(j) <= last)
            z = where(is_within, z, near)
            nearest, farthest, within = min(nearest, z), max(farthest, z), within + is_within
        near, far, count, before = -most(-nearest), most(farthest), total(within) + 0.0, count
    return near, far, count


@kernel
def sample_points(
    pixels: Array, starts: Array, points: Array, normals: Array, seen: Array, level: Array
) -> tuple[Array, Array, Array, Array]:
    """Copy out the (n, 3) points and their centroids, and draw (k, 6, SAMPLES) points and normals in the level frame.

    Any leading part of the samples is spread evenly too. Last comes the share of them whose depth was measured.
    """
    count = len(starts) - 1
    gathered, centroids = empty((starts[count], 3), np.float32), full((count, 3), 0, np.float32)
    samples, measured = full((count, 6, SAMPLES), 0, np.float32), full((count,), 0, np.float64)
    for k in range(count):
        size, x, y, z = starts[k + 1] - starts[k], 0.0, 0.0, 0.0
        if size == 0:
            continue
        for j in range(unsigned(starts[k]), unsigned(starts[k + 1])):
            point = column(points, unsigned(pixels[j]))
            gathered[j, 0], gathered[j, 1], gathered[j, 2] = point
            x, y, z = x + point[0], y + point[1], z + point[2]
        centroids[k, 0], centroids[k, 1], centroids[k, 2] = x / size, y / size, z / size
        for j in range(0, SAMPLES, LANES):
            pixel = gather(pixels, (starts[k],), min(math.floor(load(_SPREAD, (j,)) * size), size - 1))
            measured[k] += total(gather(seen, (0,), pixel)) / SAMPLES
            for first, image in ((0, points), (3, normals)):
                vector = gather(image, (0, 0), pixel), gather(image, (1, 0), pixel), gather(image, (2, 0), pixel)
                for axis, values in enumerate(turned(level, vector)):
                    store(samples, (k, first + axis, j), values)
    return gathered, centroids, samples, measured
