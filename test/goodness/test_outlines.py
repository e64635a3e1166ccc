import cv2
import numpy as np
import pytest

from gestalt_perception.goodness.outlines import hull_area, new_canvas, trace_outline
from gestalt_perception.goodness.patches import count_overlap, crop, label_runs, patch_masks, unite
from gestalt_perception.kernels.jit import kernel


def blotches(seed):
    """Labels 0 to 3, from single pixels to large pieces with holes and with islands in those."""
    field = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(30, 41)), (0, 0), 0.3 + seed % 5)
    return np.digitize(field, np.quantile(field, (0.3, 0.6, 0.8))).astype(np.uint16)


@kernel
def outline(runs, canvas, chain, ends):
    area = hull_area(runs, chain)
    return area, trace_outline(runs, canvas, chain, ends)


@pytest.mark.parametrize("members", [(1, 1, 1), (1, 0, 1), (0, 1, 0)])
def test_the_outline_and_the_hull_of_a_union_are_opencvs(members):
    for labels in [*map(blotches, range(15)), np.full((30, 41), 2 + members[2], np.uint16)]:
        mask = np.array([0, *members], np.uint8)[labels]
        canvas, chain, ends = new_canvas(30, 41), np.empty((5000, 2), np.int32), np.zeros(999, np.int64)
        runs, [(start, end)] = unite(label_runs(labels, 3), np.array([members], bool))
        area, count = outline(runs[start:end], canvas, chain, ends)
        pieces, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        assert [chain[ends[k] : ends[k + 1]].tolist() for k in range(count)] == [p[:, 0].tolist() for p in pieces[::-1]]
        hull = cv2.convexHull(np.concatenate(pieces))
        assert area == pytest.approx(cv2.contourArea(hull) + cv2.arcLength(hull, closed=True) / 2 + 1)
        assert not canvas.any()


def test_patches_overlap_the_labels_as_their_masks_do():
    labels, masks = blotches(2), [blotches(seed) == 3 for seed in (3, 4, 5)]
    overlap = count_overlap(patch_masks([crop(mask) for mask in masks]), label_runs(labels, 3))
    assert overlap.tolist() == [np.bincount(labels[mask], minlength=4).tolist() for mask in masks]
