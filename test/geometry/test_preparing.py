import cv2
import numpy as np
import pytest
from skimage.color import rgb2lab

from gestalt_perception import Camera, Frame, Pipeline
from gestalt_perception.geometry.borders import _enlarge, refine_labels
from gestalt_perception.geometry.cloud import shrink
from gestalt_perception.geometry.color import to_lab
from gestalt_perception.geometry.holes import bridge_holes
from gestalt_perception.geometry.places import true_places


def frame_of(depth):
    height, width = depth.shape
    return Frame(np.zeros((height, width, 3), np.uint8), depth, Camera(0.8 * width, 0.8 * width, width / 2, height / 2))


@pytest.mark.parametrize("size", [0, 5, 64, 1000])
@pytest.mark.parametrize("share", [0, 0.1, 1])
def test_true_places_are_those_that_numpy_finds(size, share):
    mask = np.random.default_rng(0).random(size) < share
    np.testing.assert_array_equal(true_places(mask), np.flatnonzero(mask))


def test_lab_is_the_standards_to_within_its_steps_and_grey_has_no_hue():
    color = np.mgrid[0:256:5, 0:256:5, 0:256:5].reshape(3, 1, -1).T.astype(np.uint8, order="C")
    exact = rgb2lab(color).transpose(2, 0, 1)
    assert (np.abs(to_lab(color) - exact).max(axis=(1, 2)) < (0.3, 1, 1)).all()
    assert not to_lab(np.arange(256, dtype=np.uint8).repeat(3).reshape(1, -1, 3))[1:].any()


@pytest.mark.parametrize("size", [(640, 480), (1280, 720), (433, 301)])
def test_depth_is_the_mean_of_the_nearest_pixels_at_any_size(size):
    depth = np.random.default_rng(0).uniform(1, 1.01, size[::-1]).astype(np.float32)
    small = shrink(frame_of(depth))[1]
    double = cv2.resize(depth, (2 * small.shape[1], 2 * small.shape[0]), interpolation=cv2.INTER_NEAREST_EXACT)
    np.testing.assert_allclose(small, cv2.resize(double, small.shape[::-1], interpolation=cv2.INTER_AREA), rtol=1e-6)


@pytest.mark.parametrize("along_rows", [True, False])
def test_a_hole_is_bridged_only_between_two_ends_on_one_line_that_are_near_enough(along_rows):
    depth = np.ones((3, 120), np.float32)
    depth[0, 10:58], depth[1, 10:59], depth[1, -3:], depth[2, :3] = 0, 0, 0, 0
    expected = depth.copy()
    expected[0] = 1
    image = depth if along_rows else depth.T.copy()
    bridge_holes(image, image > 0, 1 if along_rows else 3, 262)
    np.testing.assert_allclose(image if along_rows else image.T, expected)


@pytest.mark.parametrize("size", [(1280, 720), (433, 301)])
def test_borders_are_refined_at_any_size(size):
    v, u = np.mgrid[: size[1], : size[0]]
    disc = np.hypot(u - 30, v - 200) < 77
    cloud = Pipeline().prepare(frame_of(np.where(disc, 0.8, 1.0)))
    np.testing.assert_array_equal(refine_labels(cloud, np.uint16(40000) * (cloud.points[2] < 0.9)), 40000 * disc)


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (9, 70)])
def test_a_border_pixel_has_another_label_among_its_neighbours(shape):
    labels, around = (np.random.default_rng(0).random(shape) < 0.08).astype(np.uint16), np.ones((3, 3), np.uint8)
    rows, columns, is_border = *(np.arange(size + 1, dtype=np.uint64) for size in shape), np.empty(shape, bool)
    _enlarge(labels, rows, columns, labels.copy(), is_border)
    np.testing.assert_array_equal(is_border, cv2.dilate(labels, around) != cv2.erode(labels, around))
