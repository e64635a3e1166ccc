import numba
import numpy as np
import pytest

from gestalt_perception.manipulation.boxes import _extreme
from gestalt_perception.manipulation.points import drop_detached, gather_points

NO_PLANES = np.zeros((0, 4), np.float32)


def gathered(labels, depth, skipped, count, planes=NO_PLANES):
    """Each segment's pixels as a mask."""
    points = np.zeros((3, depth.size), np.float32)
    points[2] = depth.ravel()
    pixels, starts = gather_points(labels, skipped, count, points, planes, 260.0)
    return [np.isin(np.arange(depth.size), part).reshape(depth.shape) for part in np.split(pixels, starts[1:-1])]


def test_points_leave_out_what_is_missing_flies_or_spills():
    labels, depth = np.zeros((30, 45), np.uint16), np.ones((30, 45), np.float32)
    labels[8:22, 5:20], labels[8:22, 20:40], depth[8:22, 7:40] = 1, 2, 0.9
    depth[15, 12], depth[15, 30] = 0, 0.8
    first, second = gathered(labels, depth, 0, 2)
    assert (first == (labels == 1) & (depth == np.float32(0.9))).all()
    assert (second == (labels == 2) & (depth > 0.85)).all()
    assert (gathered(labels, depth, 1, 1)[0] == second).all()


def test_points_on_the_support_are_left_out_unless_there_are_hardly_any_others():
    labels, depth = np.zeros((30, 45), np.uint16), np.ones((30, 45), np.float32)
    labels[8:22, 5:20], labels[8:22, 25:40], depth[8:22, 5:15] = 1, 2, 0.99
    first, flat = gathered(labels, depth, 0, 2, np.array([[0, 0, -1, 1]], np.float32))
    assert (first == (depth < 1)).all()
    assert (flat == (labels == 2)).all()


def test_up_to_three_outliers_stretch_a_box_by_five_millimetres_at_most():
    extreme = numba.njit(lambda sample: _extreme(sample, (1.0, 0.0, 0.0)))
    for outliers, expected in (([], 0.1), ([0.102], 0.102), ([0.3, 0.3, 0.2], 0.105), ([0.3] * 4, 0.3)):
        sample = np.zeros((6, 256), np.float32)
        sample[0, :20], sample[0, 100 : 100 + len(outliers)] = 0.1, outliers
        assert extreme(sample) == pytest.approx(expected)


def naive_body(depths, focal):
    """Which depths are of the largest run without a gap, if that has four in five."""
    gap, ranked = max(len(depths) ** 0.5 * np.median(depths) / focal, 0.05), np.sort(depths)
    body = max(np.split(ranked, np.flatnonzero(np.diff(ranked) > gap) + 1), key=len)
    return np.isin(depths, body) | (len(body) < 0.8 * len(depths))


def test_a_few_points_beyond_a_gap_in_depth_are_dropped():
    rng = np.random.default_rng(0)
    segments = [
        (np.r_[np.full(30, 2.5), np.linspace(0.8, 0.85, 600), np.full(5, 0.5)], 600),  # a wall, and something before
        (np.r_[np.full(40, 0.87), np.full(900, 0.8)], 940),  # a mug's far wall is nearer than the mug is wide
        (np.r_[np.full(400, 0.8), np.linspace(0.8, 1.2, 41)], 441),  # a handle that points away
        (np.r_[np.full(60, 0.8), np.full(40, 1.2)], 100),  # neither half is the body
        (np.r_[np.full(17, 1.0), 1.3], 17),
        (np.array([1.0]), 1),
    ]
    depths = [rng.permutation(each).astype(np.float32) for each, _ in segments]
    depth, starts = np.concatenate(depths), np.cumsum([0, 0, *map(len, depths)])
    pixels = np.arange(depth.size, dtype=np.int32)
    drop_detached(pixels, starts, depth, 260.0)
    assert np.diff(starts).tolist() == [0] + [kept for _, kept in segments]
    assert (pixels[: starts[-1]] == np.flatnonzero(np.concatenate([naive_body(each, 260) for each in depths]))).all()
