"""Masks cropped to their bounding boxes, from any source or from unions of superpixels."""

from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.kernels.jit import kernel, unsigned
from gestalt_perception.kernels.rows import put
from gestalt_perception.types import Array


class Patch(NamedTuple):
    """A mask at working resolution, cropped to its bounding box. It has one pixel or more."""

    mask: Array  # uint8
    left: int
    top: int


def crop(mask: Array) -> Patch:
    """The patch of a boolean mask that is not empty."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return Patch(mask[top : top + height, left : left + width].astype(np.uint8), left, top)


@kernel
def label_boxes(labels: Array, count: int) -> Array:
    """(count + 1, 5) int64: left, top, right, bottom and the pixels of each label."""
    boxes = np.empty((count + 1, 5), np.int64)
    for label in range(count + 1):
        put(boxes, label, 0, (labels.shape[1], labels.shape[0], 0, 0, 0))
    for y in range(labels.shape[0]):
        start = 0
        for x in range(1, labels.shape[1] + 1):
            label = labels[y, unsigned(start)]
            if x == labels.shape[1] or labels[y, unsigned(x)] != label:
                left, top, right = min(boxes[label, 0], start), min(boxes[label, 1], y), max(boxes[label, 2], x)
                put(boxes, label, 0, (left, top, right, y + 1, boxes[label, 4] + x - start))
                start = x
    return boxes


def union_patches(labels: Array, members: Array, boxes: Array) -> list[Patch]:
    """The patches of the (c, n) unions of an image's labels."""
    return [Patch(*_union(labels, row, boxes)) for row in members]


@kernel
def _union(labels: Array, members: Array, boxes: Array) -> tuple[Array, int, int]:
    table, left, top, right, bottom = np.zeros(len(boxes), np.uint8), labels.shape[1], labels.shape[0], 0, 0
    for label in range(1, len(boxes)):
        if members[label - 1]:
            table[label], left, top = 1, min(left, boxes[label, 0]), min(top, boxes[label, 1])
            right, bottom = max(right, boxes[label, 2]), max(bottom, boxes[label, 3])
    mask = np.empty((bottom - top, right - left), np.uint8)
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            mask[y, x] = table[labels[unsigned(top + y), unsigned(left + x)]]
    return mask, left, top
