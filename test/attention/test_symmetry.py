import cv2
import numpy as np
import pytest

from gestalt_perception import Pipeline
from gestalt_perception.attention import image_saliency
from gestalt_perception.attention.symmetry import ring_offsets, symmetry
from gestalt_perception.simulation import demo_world, render


def naive_symmetry(image, inner, outer):
    """The slide's formula, with its angles."""
    dx, dy = (np.pad(cv2.Sobel(image, cv2.CV_32F, *order), outer) for order in ((1, 0), (0, 1)))
    angle, weight, total = np.arctan2(dy, dx), np.log1p(np.hypot(dx, dy)), 0
    for y in range(-outer, outer + 1):
        for x in range(-outer, outer + 1):
            if max(abs(x), abs(y)) >= inner:
                gi, gj = (np.roll(angle, (s * y, s * x), (0, 1)) - np.arctan2(y, x) for s in (1, -1))
                weights = np.roll(weight, (y, x), (0, 1)) * np.roll(weight, (-y, -x), (0, 1))
                nearness = np.exp(-4 * (x * x + y * y) / (2 * 16**2))
                total += (1 - np.cos(gi + gj)) * (1 - np.cos(gi - gj)) * weights * nearness / 2
    return total[outer:-outer, outer:-outer]


def test_the_kernel_equals_the_slides_formula():
    image = np.random.default_rng(0).random((20, 27), np.float32)
    np.testing.assert_allclose(
        symmetry([image], ring_offsets((2, 4)))[0], naive_symmetry(image, 2, 4), rtol=1e-3, atol=1e-4
    )


@pytest.mark.parametrize("radius", [16, 36])
def test_the_first_fixation_gives_a_discs_centre_and_size(radius):
    image = cv2.circle(np.full((480, 640, 3), 40, np.uint8), (400, 200), radius, (220, 200, 30), -1)
    saliency, fixations = image_saliency(image)
    assert saliency.shape == (480, 640)
    assert fixations.pixels[0] == pytest.approx((400, 200), abs=6)
    assert fixations.scale[0] == pytest.approx(radius, rel=0.4)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (200, 300)])
def test_a_blank_image_has_no_fixation(shape):
    saliency, fixations = image_saliency(np.full((*shape, 3), 128, np.uint8))
    assert not saliency.any()
    assert not len(fixations.pixels)


def test_every_object_gets_a_fixation_and_the_first_is_on_one():
    shot = render(demo_world(), sensor="clean")
    fixations = Pipeline().process(shot.frame).fixations
    u, v = np.rint(fixations.pixels).astype(int).T
    assert set(shot.labels[v, u]) >= set(np.unique(shot.labels)) - {0}
    assert shot.labels[v[0], u[0]]
    assert fixations.strength[0] == fixations.strength.max() == 1
    assert len(set(shot.labels[v[:8], u[:8]])) >= 5
    assert np.median(np.abs(fixations.points[:, 2] - shot.true_depth[v, u])) < 0.003
