import numpy as np
import pytest

from gestalt_perception import Camera, Frame, Pipeline
from gestalt_perception.geometry.heights import COLORED, RAISED
from gestalt_perception.support.cues import PLANE_CUES, describe_planes
from gestalt_perception.support.planes import find_planes
from gestalt_perception.support.smoothing import smoothed
from gestalt_perception.support.surface import follow_surface


def cloud_of(color, depth):
    height, width = depth.shape
    return Pipeline().prepare(Frame(color.astype(np.uint8), depth, Camera(262, 262, width / 2, height / 2)))


@pytest.mark.parametrize("shape", [(1, 1), (7, 16), (30, 46)])
def test_smoothing_is_a_weighted_mean_under_two_gaussians(shape):
    rng = np.random.default_rng(0)
    channels, weights = rng.random((3, *shape), np.float32), rng.random(shape, np.float32) ** 8
    v, u = np.indices(shape).reshape(2, -1)
    squares = (v - v[:, None]) ** 2 + (u - u[:, None]) ** 2
    blur = sum(share * np.exp(-squares / reach**2 / 2) / reach**2 for reach, share in ((2.2, 1), (8, 0.02)))
    expected = (channels * weights).reshape(3, -1) @ blur / (weights.ravel() @ blur)
    np.testing.assert_allclose(smoothed(channels, weights).reshape(3, -1), expected, atol=1e-3)


def test_a_bent_and_unevenly_lit_table_is_followed_and_things_stand_out_of_it():
    v, u = np.mgrid[:237, :309]
    box, spot = (abs(u - 300) < 12) & (abs(v - 60) < 12), np.hypot(u - 100, v - 230) < 10
    depth = 0.8 - 0.004 * np.sin(np.pi * u / 309) - 0.03 * box
    color = np.where(spot[..., None], (200, 30, 30), (110 + v // 4)[..., None])
    outline = np.float32([[-1, -1, 0.8], [-1, 1, 0.8], [1, 1, 0.8], [1, -1, 0.8]])
    support = follow_surface(cloud_of(color, depth), np.float32([[0, 0, -1, 0.8]]), (outline,), (), 9, use_color=True)
    np.testing.assert_array_equal(support.standing, RAISED * box + COLORED * spot)
    np.testing.assert_allclose(support.height, 0.03 * box, atol=0.001)


def test_a_lid_counts_in_the_band_of_its_height_over_the_table():
    v, u = np.mgrid[:240, :320]
    found = find_planes(cloud_of(np.zeros((240, 320)), 0.8 - 0.08 * ((abs(u - 160) < 50) & (abs(v - 120) < 50))))
    table, lid = (dict(zip(PLANE_CUES.names, row, strict=True)) for row in describe_planes(found).nodes)
    share = np.mean(found.owner == 1)
    assert found.sizes / found.owner.size == pytest.approx([1 - share, share], abs=0.01)
    assert found.centres == pytest.approx(np.array([[0, 0, 0.8], [0, 0, 0.72]]), abs=0.02)
    assert [table[f"over.band_{k}"] ** 2 for k in range(9)] == pytest.approx(share * (np.arange(9) == 5), abs=0.01)
    assert table["facing_up"] ** 2 == pytest.approx(share, abs=0.01)
    assert np.flatnonzero([lid[f"view.band_{k}"] for k in range(9)]).tolist() == [1]
