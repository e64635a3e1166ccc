"""Masks at working resolution: cropped to their bounding boxes, or as runs of pixels, which is how they are rated."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.geometry.places import true_places
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import i32, kernel, unsigned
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

    starts: Array  # (r + 1,) flat index of each run's first pixel, and then the image's size
    labels: Array  # (r,)
    width: int
    sizes: Array  # (n + 1,) float32 pixels of each label


def crop(mask: Array) -> Patch:
    """The patch of a boolean mask that is not empty."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return Patch(mask[top : top + height, left : left + width].astype(np.uint8), left, top)


def label_runs(image: Array, count: int) -> LabelRuns:
    """The runs of a uint16 image with the labels 0 to `count`."""
    flat, is_start = image.ravel(), np.empty(image.size + 1, np.bool_)
    np.not_equal(flat[1:], flat[:-1], out=is_start[1:-1])
    is_start[:: image.shape[1]] = True
    starts = true_places(is_start)
    labels = flat[starts[:-1]]
    sizes = np.bincount(labels, starts[1:] - starts[:-1], count + 1)
    return LabelRuns(starts, labels, image.shape[1], sizes.astype(np.float32))


def unite(image: LabelRuns, members: Array) -> Masks:
    """The (c, n) unions of an image's labels from 1."""
    return Masks(*_deal_runs(image.starts, image.labels, image.width, members))


@kernel
def _deal_runs(starts: Array, labels: Array, width: int, members: Array) -> tuple[Array, Array]:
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
    y = 0
    for i in range(labels.size):
        y += starts[i] == (y + 1) * width
        left, right = starts[i] - y * width, starts[i + 1] - y * width
        for holder in range(holders[labels[i], 0]):
            k = unsigned(holders[labels[i], holder + 1])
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


def count_overlap(masks: Masks, labels: Array, count: int) -> Array:
    """(c, count + 1) float32: the pixels that each mask shares with each label of an image."""
    overlap = np.zeros((len(masks.bounds), count + 1), np.float32)
    _count_overlap(*masks, labels, overlap)
    return overlap


@kernel
def _count_overlap(runs: Array, bounds: Array, labels: Array, overlap: Array) -> None:
    for k in range(len(overlap)):
        for run in range(bounds[k, 0], bounds[k, 1]):
            for x in range(runs[run, 1], runs[run, 2]):
                overlap[k, labels[runs[run, 0], x]] += 1
