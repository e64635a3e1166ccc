import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from gestalt_perception import group_curves
from gestalt_perception.curves import PRESETS
from gestalt_perception.curves.edges import gaussian, smooth
from gestalt_perception.curves.gradient import color_gradient


def noise(shape):
    return np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)


@pytest.mark.parametrize("shape", [(30, 41), (31, 40), (5, 5), (6, 23)])
def test_pooling_matches_its_naive_twin(shape):
    image, c = smooth(noise(shape), 1, 1), 1.1
    opponent = image @ np.array([[0.299, 0.587, 0.114], [c, -c, 0], [c / 2, c / 2, -c]]).T
    jacobian = np.stack(np.gradient(opponent, axis=(0, 1)), axis=-1)
    rows, columns = (np.array(shape) - 3) // 2
    tensors = (jacobian.swapaxes(2, 3) @ jacobian)[2 : 2 + 2 * rows, 2 : 2 + 2 * columns]
    blocks = gaussian(tensors.reshape(rows, 2, columns, 2, 4).sum(axis=(1, 3)).astype(np.float32), 1.5)
    expected = image.copy()
    for v in range(2, shape[0] - 2):
        for u in range(2, shape[1] - 2):
            (weak, strong), axes = np.linalg.eigh(blocks[v // 2 - 1, u // 2 - 1].reshape(2, 2))
            samples = np.add((v, u), np.outer([-2, 0, 2], axes[:, 0] / np.abs(axes[:, 0]).max())).T
            mean = [map_coordinates(image[..., i], samples, order=1, mode="nearest").mean() for i in range(3)]
            expected[v, u] += (strong - weak) / (strong + weak) * (mean - image[v, u])
    np.testing.assert_allclose(color_gradient(image, c, 3), color_gradient(expected, c), atol=0.01)


@pytest.mark.parametrize("degrees", [0, 20, 45, 70, 90, 115, 160])
def test_a_noisy_edge_gets_quieter_and_stays_sharp(degrees):
    v, u = np.indices((80, 80)) - 40
    across = u * np.cos(np.radians(degrees)) + v * np.sin(np.radians(degrees))
    clean = np.dstack([100 + 30 * np.tanh(across / 1.5)] * 3).astype(np.float32)
    noisy = clean + np.random.default_rng(0).normal(0, 3, clean.shape).astype(np.float32)
    on_edge = (np.abs(across) < 2) & (np.hypot(u, v) < 36)
    truth = np.abs(color_gradient(clean, 0))

    def error(gradient):
        return (np.abs(gradient) - truth)[on_edge]

    assert error(color_gradient(noisy, 0, 3)).std() < 0.7 * error(color_gradient(noisy, 0)).std()
    assert np.abs(error(color_gradient(clean, 0, 3))).max() < 0.05 * truth.max()


@pytest.mark.parametrize("contrast", [20, 60, 180])
def test_corners_stay_at_any_contrast(contrast):
    image = np.full((100, 100), 60, np.uint8)
    image[25:75, 20:80] += contrast
    assert group_curves(image).lengths == pytest.approx([60, 60, 50, 50], abs=4)


def test_a_faint_outline_in_noise_comes_in_longer_pieces():
    clean = cv2.circle(np.full((300, 300), 120, np.uint8), (150, 150), 120, 132, -1, cv2.LINE_AA)

    def longest(params):
        images = (clean + np.random.default_rng(seed).normal(0, 8, clean.shape) for seed in range(10))
        return np.mean([group_curves(image / 255, params).lengths[:3] for image in images])

    assert longest("default") > 1.5 * longest(PRESETS["default"].override({"edgels.pooling": 0}))


def test_the_papers_settings_give_plain_canny_without_naming_pooling():
    image, paper = noise((60, 80)), PRESETS["paper"]
    plain = group_curves(image, paper.override({"edgels.pooling": 0}))
    assert len(plain)
    np.testing.assert_array_equal(group_curves(image, paper).points, plain.points)
