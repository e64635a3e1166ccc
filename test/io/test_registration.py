from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception import Camera
from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.io.registration import register
from gestalt_perception.io.transforms import matrix_of

LENS, COLOR = Camera(190, 190, 165, 118), Camera(300, 300, 159, 121)
EXTRINSICS = matrix_of((0.05, 0.002, 0.001), (0.004, 0.01, 0.005, 1))


def scene(camera, pose):
    """The depth of a plate at 0.5 m before a slanted wall, from a camera with this pose."""
    rays, origin = np.dstack([*pixel_rays(camera, 320, 240), np.ones((240, 320))]) @ pose[:3, :3].T, pose[:3, 3]
    plate, wall = (0.5 - origin[2]) / rays[..., 2], (1 - origin @ (0.3, 0.2, 1)) / (rays @ (0.3, 0.2, 1))
    on_plate = (np.abs(origin + rays * plate[..., None])[..., :2] < 0.08).all(axis=2)
    return np.where(on_plate, plate, wall).astype(np.float32)


@pytest.mark.parametrize(
    "camera", [COLOR, replace(COLOR, distortion=(-0.3, 0.05, 0.002, 0.001, 0)), Camera(500, 500, 159, 121), LENS]
)
def test_registered_depth_is_what_the_colour_camera_would_measure(camera):
    depth, true = register(scene(LENS, EXTRINSICS), LENS, EXTRINSICS, camera, (320, 240)), scene(camera, np.eye(4))
    error, plate = (depth - true)[depth > 0], true < 0.6
    assert (depth > 0).mean() > 0.85 and np.median(np.abs(error)) < 0.001 and np.mean(np.abs(error) > 0.005) < 0.015
    inner = plate & np.roll(plate, (2, 2), (0, 1)) & np.roll(plate, (-2, -2), (0, 1))
    assert np.allclose(depth[inner], 0.5, atol=0.001)  # the wall never shows through
    shadow = np.s_[110:130, round(camera.cx - 0.16 * camera.fx) - 6]
    assert not depth[shadow].any()
