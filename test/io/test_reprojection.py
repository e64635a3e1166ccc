from dataclasses import astuple, replace

import numpy as np
import pytest

from gestalt_perception import InputError
from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.io.calibration import Calibration
from gestalt_perception.io.clouds import PointCloud
from gestalt_perception.io.reprojection import Reprojector


def reproject(cloud, calibration=None, unit=1):
    return Reprojector(calibration).reproject(cloud, unit)


def points_of(frame):
    height, width = frame.depth.shape
    return np.dstack([*pixel_rays(frame.camera, width, height) * frame.depth, frame.depth]).reshape(-1, 3)


@pytest.fixture
def organised(two_boxes):
    points = points_of(two_boxes.frame).astype(float)
    return PointCloud(np.where(points[:, 2:] > 0, points, np.nan), two_boxes.frame.color.reshape(-1, 3), 240)


@pytest.fixture
def shuffled(organised):
    order = np.random.default_rng(0).permutation(np.flatnonzero(organised.points[:, 2] > 0))
    return PointCloud(organised.points[order], organised.colors[order], 1)


def test_an_organised_cloud_gives_back_its_frame(two_boxes, organised):
    frame, _ = reproject(organised)
    assert np.array_equal(frame.color, two_boxes.frame.color) and np.array_equal(frame.depth, two_boxes.frame.depth)
    assert astuple(frame.camera)[:4] == pytest.approx(astuple(two_boxes.frame.camera)[:4], abs=1e-3)


@pytest.mark.parametrize("column", [False, True], ids=["HEIGHT 1", "WIDTH 1"])
def test_an_unorganised_cloud_keeps_each_point_in_a_pixel_of_its_own(shuffled, column):
    frame, pixels = reproject(shuffled._replace(rows=len(shuffled.points) if column else 1))
    assert len(np.unique(pixels)) == len(pixels) == np.count_nonzero(frame.depth)
    assert np.abs(points_of(frame)[pixels] - shuffled.points).max() < 2e-4
    assert np.array_equal(frame.color.reshape(-1, 3)[pixels], shuffled.colors)


def test_given_intrinsics_are_used(two_boxes, shuffled):
    frame, _ = reproject(
        shuffled._replace(points=shuffled.points * 1000), Calibration(two_boxes.frame.camera, 320, 240), 1e-3
    )
    assert np.allclose(frame.depth, two_boxes.frame.depth)


def test_a_thinned_cloud_gives_a_dense_frame():
    xy = np.random.default_rng(0).uniform(-0.3, 0.3, (20000, 2))
    frame, pixels = reproject(PointCloud(np.column_stack([xy, np.ones(len(xy))]), np.zeros((len(xy), 3), np.uint8), 1))
    inside = (np.abs(pixel_rays(frame.camera, *frame.depth.shape[::-1])) < 0.29).all(axis=0)
    assert inside.sum() > 5000 and (frame.depth[inside] == 1).mean() > 0.995 and (pixels >= 0).all()


@pytest.mark.parametrize("cloud", ["organised", "shuffled"])
def test_a_cloud_in_the_robots_axes_is_refused(request, cloud):
    cloud = request.getfixturevalue(cloud)
    with pytest.raises(InputError, match="optical frame"):
        reproject(cloud._replace(points=cloud.points[:, [2, 0, 1]] * (1, -1, -1)))


def test_a_cloud_over_a_robots_base_is_refused(two_boxes, shuffled):
    pose = two_boxes.world.pose
    points = shuffled.points @ pose[:3, :3].T + pose[:3, 3]
    near = np.linalg.norm(points[:, :2], axis=1) < 0.3
    with pytest.raises(InputError, match="optical frame"):
        reproject(PointCloud(points[near] + (0.4, 0, 0.75), shuffled.colors[near], 1))


def test_a_view_that_was_thinned_to_voxels_is_read(shuffled):
    _, kept = np.unique(shuffled.points // 0.008, axis=0, return_index=True)
    assert (reproject(PointCloud(shuffled.points[kept], shuffled.colors[kept], 1))[1] >= 0).all()


def test_the_distortion_of_an_organised_clouds_lens_is_fitted(two_boxes, organised):
    bent = replace(two_boxes.frame, camera=replace(two_boxes.frame.camera, distortion=(-0.2, 0.05, 0, 0)))
    frame, _ = reproject(organised._replace(points=points_of(bent)))
    assert np.abs(points_of(frame) - points_of(bent)).max() < 0.001
