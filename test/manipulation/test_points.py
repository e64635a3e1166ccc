import numba
import numpy as np
import pytest

from gestalt_perception.manipulation.boxes import _extreme
from gestalt_perception.manipulation.points import gather_points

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
