import numpy as np
import pytest

from gestalt_perception import Camera, Frame, Pipeline
from gestalt_perception.attention.inhibition import pick_peaks
from gestalt_perception.attention.standing import make_map
from gestalt_perception.attention.symmetry import multiscale_symmetry, ring_offsets
from gestalt_perception.geometry.heights import lay_support


def on_a_table(height):
    rows, columns = height.shape
    frame = Frame(np.full((rows, columns), 255, np.uint8), 0.8 - height, Camera(262, 262, columns / 2, rows / 2))
    cloud = Pipeline().prepare(frame)
    outline = np.float32([[-1, -1, 0.8], [-1, 1, 0.8], [1, 1, 0.8], [1, -1, 0.8]])
    return cloud, lay_support(cloud, np.float32([[0, 0, -1, 0.8]]), (outline,))


def test_each_peak_is_the_most_salient_place_that_is_near_no_earlier_one():
    rng = np.random.default_rng(0)
    saliency, radius = rng.integers(-3, 9, (20, 37)).astype(np.float32), rng.uniform(1, 12, (20, 37)).astype(np.float32)
    (v, u), left, expected = np.indices(saliency.shape), saliency.copy(), []
    while left.max() > 0:
        expected.append(place := left.argmax())
        left[np.hypot(v - v.flat[place], u - u.flat[place]) <= radius.flat[place]] = 0
    assert pick_peaks(saliency, np.zeros_like(radius), (radius, 999)).tolist() == expected
    assert pick_peaks(saliency, np.zeros_like(radius), (radius, 3)).tolist() == expected[:3]
    wide = pick_peaks(saliency, np.zeros_like(radius), (2 * radius, 4)).tolist()
    both = pick_peaks(saliency, np.zeros_like(radius), (2 * radius, 4), (radius, 999)).tolist()
    assert both == wide + [place for place in expected if place not in wide]


def test_what_lies_far_behind_a_fixation_is_not_inhibited():
    saliency, depth = np.float32([[3, 2, 1]]), np.float32([[1, 1.01, 1.2]])
    assert pick_peaks(saliency, depth, (np.full_like(depth, 3), 9), focal=65).tolist() == [0, 2]


def test_the_map_is_the_symmetry_of_what_stands_at_two_scales():
    height = np.zeros((122, 150))
    height[40:72, 48:112] = 0.03
    found, stands = make_map(*on_a_table(height)), height[32:80:4, 40:120:4].astype(np.float32) / np.float32(0.03)
    votes, _ = multiscale_symmetry([stands / 2, stands * np.float32(0.4)], ring_offsets((2, 5)), (1, 1))
    expected = (votes + 1e-3) * stands
    np.testing.assert_allclose(found.saliency[8:20, 10:30], expected / expected.max(), atol=1e-3)
    assert np.count_nonzero(found.saliency) == 8 * 16


@pytest.mark.parametrize(("row", "column"), [(0, 0), (29, 36)])
def test_a_cell_is_represented_by_its_most_central_standing_pixel(row, column):
    height = np.zeros((122, 150))
    assert not make_map(*on_a_table(height)).saliency.any()
    height[4 * row, 4 * column : 4 * column + 4] = 0.03
    found = make_map(*on_a_table(height))
    assert np.argwhere(found.saliency).tolist() == [[row, column]]
    assert found.pixel[row, column] == 4 * row * 150 + 4 * column + 2
