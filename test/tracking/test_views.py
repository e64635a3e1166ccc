import numpy as np
import pytest

from gestalt_perception.tracking.views import EMPTY, ON_SURFACE, STILL, UNSEEN, Range, _shrink, probe


def test_what_a_depth_image_says_about_points():
    depth = np.ones((20, 30), np.float32)
    depth[5, 6], depth[12, 20] = 0.5, 0
    seen = Range(depth, np.zeros(depth.shape, np.uint16), np.array([100.0, 100, 15, 10, *[0] * 9]))
    cases = [  # a pixel and a depth, and what is said
        (10, 10, 1.004, ON_SURFACE),
        (10, 10, 1.01, UNSEEN),
        (10, 10, 0.99, EMPTY),
        (7, 5, 0.8, UNSEEN),  # beside something nearer
        (21, 12, 0.8, EMPTY),  # beside a hole
        (20, 12, 1.0, UNSEEN),
        (0, 10, 1.0, UNSEEN),
        (10, 10, -1.0, UNSEEN),
    ] * 3
    points = np.array([((u - 15) / 100 * z, (v - 10) / 100 * z, z) for u, v, z, _ in cases])
    states, pixels = probe(seen, STILL, points)
    assert states.tolist() == [case[3] for case in cases]
    assert pixels.tolist() == [310, *[0] * 7] * 3


def test_an_image_shrinks_to_the_means_of_its_blocks():
    image = np.random.default_rng(0).random((14, 23), np.float32)
    assert _shrink(image) == pytest.approx(image[:12, :20].reshape(3, 4, 5, 4).mean(axis=(1, 3)), abs=1e-6)
