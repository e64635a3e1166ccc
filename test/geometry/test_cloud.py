import numpy as np
import pytest
from skimage.color import rgb2lab

from gestalt_perception import Camera, Frame, Pipeline
from gestalt_perception.geometry.borders import refine_labels
from gestalt_perception.geometry.projection import pixel_rays, project
from gestalt_perception.kernels.graph import merge

CAMERA = Camera(525, 525, 319.5, 239.5)
NORMAL = np.array([0.1, -0.6, -0.8]) / np.linalg.norm([0.1, -0.6, -0.8])
COLOR = np.full((480, 640, 3), (200, 80, 30), np.uint8)


def plane_depth(camera=CAMERA):
    x, y = pixel_rays(camera, 640, 480)
    return -0.7 / (NORMAL[0] * x + NORMAL[1] * y + NORMAL[2])


@pytest.mark.parametrize("camera", [CAMERA, Camera(525, 520, 300, 250, (-0.1, 0.02, 0.001, 0, 0))])
def test_a_plane_gives_its_points_normal_and_colour(camera):
    cloud = Pipeline().prepare(Frame(COLOR, plane_depth(camera), camera))
    assert np.abs(np.tensordot(NORMAL, cloud.points, 1) + 0.7).max() < 1e-3
    assert np.tensordot(NORMAL, cloud.normals, 1)[4:-4, 4:-4].min() > 0.99
    assert cloud.lab[:, 9, 9] == pytest.approx(rgb2lab(COLOR[:1, :1])[0, 0], abs=1)
    assert project(cloud.camera, cloud.points[:, 20, 30])[0] == pytest.approx((30, 20), abs=0.05)


def test_a_hole_is_bridged_within_a_surface_but_not_across_a_step():
    depth = np.full((480, 640), 1.0)
    depth[:, 320:], depth[:, 310:320], depth[100:110, 100:110] = 0.8, 0, 0
    z = Pipeline().prepare(Frame(COLOR, depth, CAMERA)).points[2]
    assert z[50:55, 50:55] == pytest.approx(1.0)
    assert not z[:, 155:160].any()


def test_the_noise_estimate_follows_the_sensor():
    ripple = np.random.default_rng(0).standard_normal((240, 320)).repeat(2, 0).repeat(2, 1)
    depth = plane_depth()
    assert Pipeline().prepare(Frame(COLOR, depth + 0.002 * ripple * depth**2, CAMERA)).noise == pytest.approx(
        0.002, rel=0.2
    )


def test_borders_are_refined_to_the_pixel_along_a_depth_edge():
    v, u = np.mgrid[:480, :640]
    disc = np.hypot(u - 301, v - 200) < 77
    cloud = Pipeline().prepare(Frame(COLOR, np.where(disc, 0.8, 1.0), CAMERA))
    np.testing.assert_array_equal(refine_labels(cloud, (cloud.points[2] < 0.9).astype(np.uint16)), disc)


def test_one_doubtful_node_does_not_bridge_two_groups():
    pairs = np.array([[0, 1], [2, 3], [1, 4], [2, 4], [1, 2]], np.int32)
    log_odds, lengths = np.array([6, 6, 3, 2.5, -6], np.float32), np.ones(5, np.float32)
    groups, count = merge(pairs, log_odds, lengths, np.zeros((5, 3)), (2.0, 2.0), -1.0)
    assert count == 2
    assert groups[0] == groups[1] == groups[4] != groups[2] == groups[3]
