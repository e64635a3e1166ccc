"""Masks at working resolution: cropped to their bounding boxes, or as runs of pixels, which is how they are rated."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, i32, kernel, unsigned
from gestalt_perception.kernels.lanes import LANES, bits, counting, load_within, lowest_bit
from gestalt_perception.kernels.rows import put
from gestalt_perception.types import Array


class Patch(NamedTuple):
    """A mask cropped to its bounding box. It has one pixel or more."""

    mask: Array  # uint8
    left: int
    top: int


class Masks(NamedTuple):
    """c masks, none of them empty."""

    runs: Array  # (r, 3) int32: the row, the first column and the one after the last; in reading order for each mask
    bounds: Array  # (c, 2) int64: each mask has the runs from its first number up to its second


class LabelRuns(NamedTuple):
    """An image of the labels 0 to n as runs of one label within a row."""

    rows: Array  # (h + 1,) the first run of each row, and then the number of runs
    ends: Array  # (r,) the column after each run
    labels: Array  # (r,)
    sizes: Array  # (n + 1,) float32 pixels of each label


def crop(mask: Array) -> Patch:
    """The patch of a boolean mask that is not empty."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return Patch(mask[top : top + height, left : left + width].astype(np.uint8), left, top)


def label_runs(image: Array, count: int) -> LabelRuns:
    """The runs of a uint16 image with the labels 0 to `count`."""
    return LabelRuns(*_find_runs(image, count))


@kernel
def _find_runs(image: Array, count: int) -> tuple[Array, ...]:
    (height, width), found, sizes = image.shape, 0, full((count + 1,), 0, f32)
    rows, (ends, labels) = full((height + 1,), 0, i32), empty((2, image.size), i32)
    for y in range(height):
        left = 0
        for x in range(0, width, LANES):
            differs = load_within(image, (y, x)) != load_within(image, (y, x + 1))
            lasts = bits((differs & (counting(x) < width)) | (counting(x) == width - 1))
            while lasts:
                right, lasts = x + lowest_bit(lasts) + 1, lasts & lasts - 1
                label = image[y, unsigned(left)]
                ends[unsigned(found)], labels[unsigned(found)], found = right, label, found + 1
                sizes[label], left = sizes[label] + (right - left), right
        rows[y + 1] = found
    return rows, ends[:found], labels[:found], sizes


def unite(image: LabelRuns, members: Array) -> Masks:
    """The (c, n) unions of an image's labels from 1."""
    return Masks(*_deal_runs(*image[:3], members))


@kernel
def _deal_runs(rows: Array, ends: Array, labels: Array, members: Array) -> tuple[Array, Array]:
    """Hand each run to the unions that hold its label. A row of `holders` has their number, and then those."""
    holders, bounds = full((members.shape[1] + 1, len(members) + 1), 0, i32), empty((len(members), 2), np.int64)
    counts, most = full((len(holders),), 0, i32), 0
    for i in range(labels.size):
        counts[labels[i]] += 1
    for k in range(len(members)):
        bounds[k, 0] = bounds[k, 1] = most
        for label in range(1, len(holders)):
            if members[k, label - 1]:
                holders[label, 0] += 1
                holders[label, holders[label, 0]], most = k, most + counts[label]
    runs = empty((most, 3), i32)
    for y in range(len(rows) - 1):
        right = 0
        for i in range(rows[y], rows[y + 1]):
            left, right, label = right, ends[unsigned(i)], unsigned(labels[unsigned(i)])
            for holder in range(holders[label, 0]):
                k = unsigned(holders[label, holder + 1])
                end = bounds[k, 1]
                last = unsigned(max(end - 1, 0))
                goes_on = (end > bounds[k, 0]) & (runs[last, 0] == y) & (runs[last, 2] == left)
                put(runs, unsigned(end - goes_on), 0, (y, runs[last, 1] if goes_on else left, right))
                bounds[k, 1] = end + 1 - goes_on
    return runs, bounds


def patch_masks(patches: Sequence[Patch]) -> Masks:
    """The patches as runs."""
    runs, whole = [np.zeros((0, 3), i32)], np.ones((1, 1), np.bool_)
    for mask, left, top in patches:
        runs.append(unite(label_runs(mask.astype(np.uint16), 1), whole).runs + np.array([top, left, left], i32))
    ends = np.cumsum([len(own) for own in runs])
    return Masks(np.concatenate(runs), np.column_stack([ends[:-1], ends[1:]]))


def count_overlap(masks: Masks, image: LabelRuns) -> Array:
    """(c, n + 1) float32: the pixels that each mask shares with each label of an image."""
    return _count_overlap(*masks, *image[:3], len(image.sizes))


@kernel
def _count_overlap(runs: Array, bounds: Array, rows: Array, ends: Array, labels: Array, count: int) -> Array:
    overlap = full((len(bounds), count), 0, f32)
    for k in range(len(bounds)):
        for run in range(bounds[k, 0], bounds[k, 1]):
            i, left, right = rows[runs[run, 0]], runs[run, 1], runs[run, 2]
            while left < right:
                while ends[i] <= left:
                    i += 1
                overlap[k, labels[i]] += min(ends[i], right) - left
                left = ends[i]
    return overlap
