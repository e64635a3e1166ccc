"""The measures of unseen-object instance segmentation (Xie et al. 2019), and whether the pick is an object."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.types import Array

WELL_FOUND = 0.75  # overlap F above which an object counts as found
_BOUNDARY_TOLERANCE = 0.003  # of the image diagonal
_MERGED = 0.2  # share of a target that a second object must make up, unless it lies mostly inside

PICK_MEANING = "the share of frames whose first object matches a true one with F > 0.75. It is not grasp success"


class Scores(NamedTuple):
    """Each in [0, 1]."""

    overlap_f: float
    boundary_f: float
    well_found: float  # share of the true objects with F > 0.75
    pick: float  # 1 if label 1 is such an object


def overlap_table(rows: Array, columns: Array, shape: tuple[int, int] | None = None) -> Array:
    """How many pixels have each pair of values in two images of labels."""
    height, width = shape or (int(rows.max(initial=0)) + 1, int(columns.max(initial=0)) + 1)
    codes = rows.astype(np.int64).ravel() * width + columns.ravel()
    return np.bincount(codes, minlength=height * width).reshape(height, width)


def best_overlap_f(masks: Sequence[Array], labels: Array, depth: Array) -> Array:
    """The overlap F of each mask with the true object that it matches best, which is what goodness predicts."""
    valid = depth > 0
    sizes = np.bincount(labels[valid], minlength=2)
    shared = np.array([np.bincount(labels[mask & valid], minlength=len(sizes)) for mask in masks]).reshape(
        -1, len(sizes)
    )
    return (2 * shared[:, 1:] / np.maximum(sizes[1:] + shared.sum(axis=1, keepdims=True), 1)).max(axis=1)


def score(predicted: Array, labels: Array, depth: Array) -> Scores:
    """Match found and true objects one to one by overlap F, and score them where there is depth."""
    from scipy.optimize import linear_sum_assignment

    predicted, labels = predicted * (depth > 0), labels * (depth > 0)
    true_ids, found_ids = np.unique(labels[labels > 0]), np.unique(predicted[predicted > 0])
    if not len(true_ids) or not len(found_ids):
        return Scores(*[float(len(true_ids) == len(found_ids))] * 4)
    table = overlap_table(np.searchsorted(true_ids, labels, "right"), np.searchsorted(found_ids, predicted, "right"))
    shared, true_sizes, found_sizes = table[1:, 1:], table.sum(axis=1)[1:], table.sum(axis=0)[1:]
    f = 2 * shared / np.add.outer(true_sizes, found_sizes)
    rows, columns = linear_sum_assignment(-f)

    radius = math.ceil(_BOUNDARY_TOLERANCE * math.hypot(*labels.shape))
    squares = np.arange(-radius, radius + 1) ** 2
    disk = (np.add.outer(squares, squares) <= radius**2).astype(np.uint8)
    true_edges, found_edges = [_edge(labels == i) for i in true_ids], [_edge(predicted == i) for i in found_ids]
    matches = [(true_edges[i], found_edges[j]) for i, j in zip(rows, columns, strict=True)]
    precision = sum(_near(found, true, disk) for true, found in matches) / max(
        sum(map(cv2.countNonZero, found_edges)), 1
    )
    recall = sum(_near(true, found, disk) for true, found in matches) / max(sum(map(cv2.countNonZero, true_edges)), 1)
    return Scores(
        overlap_f=float(2 * shared[rows, columns].sum() / (true_sizes.sum() + found_sizes.sum())),
        boundary_f=2 * precision * recall / max(precision + recall, 1e-12),
        well_found=float(np.sum(f[rows, columns] > WELL_FOUND) / len(true_ids)),
        pick=float(found_ids[0] == 1 and f[:, 0].max() > WELL_FOUND),
    )


def target_faults(target: Array, labels: Array, depth: Array) -> dict[str, bool]:
    """Whether a target's mask is mostly background, or else a merge of true objects, judged where there is depth."""
    valid = depth > 0
    sizes = np.bincount(labels[valid], minlength=1)
    shared = np.bincount(labels[target & valid], minlength=len(sizes))
    not_object = bool(2 * shared[0] >= shared.sum())
    members = (shared > _MERGED * shared.sum()) | (2 * shared > sizes)
    return {"merge": not not_object and bool(members[1:].sum() > 1), "not_object": not_object}


def _edge(mask: Array) -> Array:
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8), anchor=(0, 0))


def _near(edge: Array, other: Array, disk: Array) -> int:
    return cv2.countNonZero(edge & cv2.dilate(other, disk))
