import numpy as np
import pytest

from gestalt_perception import Camera, Frame, InputError

CAMERA = Camera(100, 100, 32, 24)
COLOR = np.zeros((48, 64, 3), np.uint8)
DEPTH = np.full((48, 64), 750, np.uint16)


@pytest.mark.parametrize("depth", [DEPTH, DEPTH.astype(">u2"), DEPTH / 1000, DEPTH[::2, ::2], DEPTH[..., None]])
def test_every_form_of_depth_becomes_float_metres_at_the_size_of_colour(depth):
    frame = Frame(COLOR, depth, CAMERA)
    assert frame.depth.dtype == np.float32
    np.testing.assert_allclose(frame.depth, np.full((48, 64), 0.75), rtol=1e-6)


def test_nan_infinite_and_negative_depth_is_missing():
    depth = np.ones((48, 64), np.float32)
    depth[0, :4] = np.nan, np.inf, -np.inf, -1
    assert Frame(COLOR, depth, CAMERA).depth[0, :5].tolist() == [0, 0, 0, 0, 1]
    assert np.isnan(depth[0, 0])


@pytest.mark.parametrize(
    ("color", "depth", "camera", "cause"),
    [
        (COLOR, DEPTH.astype(np.float32), CAMERA, "must be in metres"),
        (COLOR, DEPTH.astype(np.uint8), CAMERA, "8-bit"),
        (COLOR, DEPTH[:36], CAMERA, "not registered"),
        (COLOR, COLOR.astype(np.uint16), CAMERA, "one channel"),
        (COLOR / 255, DEPTH, CAMERA, "uint8"),
        (COLOR[:8, :8], DEPTH[:8, :8], CAMERA, "too small"),
        (COLOR, DEPTH, None, "no intrinsics"),
        (COLOR, DEPTH, Camera(525, 525, 320, 240), "principal point"),
        (np.broadcast_to(np.uint8(0), (20000, 20000, 3)), DEPTH, CAMERA, "past the limit"),
    ],
)
def test_an_unusable_frame_is_refused_with_its_cause(color, depth, camera, cause):
    with pytest.raises(InputError, match=cause):
        Frame(color, depth, camera)


@pytest.mark.parametrize("values", [(0, 0, 0, 0), (np.nan, 1, 1, 1), (1, 1, 1, 1, (0.1, 0.2))])
def test_an_impossible_camera_is_refused(values):
    with pytest.raises(InputError):
        Camera(*values)


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        (np.eye(3), "4x4"),
        ("base_link", "4x4"),
        (np.eye(4) * np.nan, "finite"),
        (np.eye(4) + np.eye(4, k=-3), "transposed"),
        (np.diag([1000, 1000, 1000, 1]), "rotation"),
        (np.diag([1, 1, -1, 1]), "rotation"),
    ],
)
def test_a_pose_that_is_no_rigid_motion_is_refused(pose, cause):
    with pytest.raises(InputError, match=cause):
        Frame(COLOR, DEPTH, CAMERA, pose=pose)


def test_a_pose_typed_to_three_decimals_becomes_rigid():
    pose = Frame(
        COLOR, DEPTH, CAMERA, pose=[[0.707, -0.707, 0, 1], [0.707, 0.707, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]
    ).pose
    assert np.allclose(pose[:3, :3] @ pose[:3, :3].T, np.eye(3), atol=1e-6) and pose[:3, 3].tolist() == [1, 2, 3]
