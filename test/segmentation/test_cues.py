"""Cues of regions whose answers are known."""

import numpy as np
import pytest

from gestalt_perception.segmentation import arms
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.borders import BORDER_COLUMNS
from gestalt_perception.segmentation.occlusion import far_pairs
from gestalt_perception.segmentation.pairs import PAIR_CUES, describe_pairs
from gestalt_perception.segmentation.summary import SUMMARY_COLUMNS


def in_a_row(count, step):
    """Summaries of equal flat regions, 1 m away."""
    s = np.zeros((count, SUMMARY_COLUMNS))
    s[:, [r.COUNT, r.U, r.V, r.POINT + 2, r.NORMAL + 2, r.LAB]] = 100, 5, 5, 1, -1, 50
    s[:, r.POINT] = step * np.arange(count)
    return s


@pytest.mark.parametrize("count", [0, 1, 16, 37])
def test_each_pair_gets_its_own_cues_there_and_back(count):
    rng, s = np.random.default_rng(0), in_a_row(40, 0.01)
    s[:, r.LAB], s[:, r.HISTOGRAM : r.COLUMNS] = rng.uniform(0, 100, 40), rng.dirichlet(np.ones(27), 40)
    pairs = np.column_stack([rng.integers(20, size=count), rng.integers(20, 40, count)]).astype(np.int32)
    borders = rng.uniform(1, 9, (count, BORDER_COLUMNS)).astype(np.float32)
    table = describe_pairs(s, pairs, borders, np.full(40, 40.0), (0.0, 0.0, -1.0), 260.0, np.ones((9, 9), np.float32))
    (first, second), means = s[pairs.T], borders / borders[:, :1]
    distance, lighter = (second - first)[:, [r.POINT, r.LAB]].T
    expected = {
        "distance": (distance / (distance + 0.05), 1),
        "shared_color": (np.minimum(first, second)[:, r.HISTOGRAM : r.COLUMNS].sum(axis=1), 1),
        "shared_outline": (borders[:, r.LENGTH] / 20, 1),
        "seam": (means[:, r.SEAM], 1),
        "convex_border": (means[:, r.CONVEX], 1),
        "lighter": (lighter / (abs(lighter) + 15), -1),
        "step": (means[:, r.STEP], -1),
    }
    for name, (there, sign) in expected.items():
        np.testing.assert_allclose(table[:, PAIR_CUES.names.index(name)], np.outer(there, (1, sign)).ravel(), atol=1e-4)


def test_far_pairs_skip_the_touching_and_end_at_the_widest_gap():
    touching = np.column_stack([np.arange(39), np.arange(1, 40)]).astype(np.int32)
    found = far_pairs(in_a_row(40, 0.035), touching)
    assert sorted(map(tuple, found)) == [(i, i + k) for i in range(40) for k in (2, 3) if i + k < 40]


@pytest.mark.parametrize(("end", "leaves"), [(200, 1), (130, 0)])
def test_a_ridge_counts_if_it_runs_out_of_the_image(end, leaves):
    depth, s, out = np.ones((120, 200), np.float32), in_a_row(1, 0), np.zeros((1, 10), np.float32)
    depth[54:67, 90:end], s[0, [r.U, r.V, r.POINT + 2, r.HEIGHT]] = 0.9, (100, 60, 0.9, 0.1)
    arms._describe(s, depth, depth > 0, np.full_like(depth, 40), 260.0, out)
    cues = dict(zip(arms._ARM_CUES.names, out[0], strict=True))
    assert (cues["ridge_leaves"], cues["ridge_lightness"]) == (leaves, pytest.approx(0.4))
    assert cues["ridge"] == pytest.approx(13 / 16 if leaves else 0.4 * 4 / (8 + 3))  # steps of 7.2 pixels
