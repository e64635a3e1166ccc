import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from gestalt_perception import InputError
from gestalt_perception.io.transforms import Link, Transforms, check_optical, matrix_of

S = 10**9
STILL, TO_OPTICAL = (0, 0, 0, 1), (-0.5, 0.5, -0.5, 0.5)


def tree(*moving, static=()):
    transforms = Transforms()
    for link in (*moving, *static):
        transforms.add(Link(*link), link in static)
    return transforms


@pytest.mark.parametrize("sign", [1, -1])
def test_each_link_is_interpolated_by_itself_the_shorter_way(sign):
    turns, mount = Rotation.random(2, random_state=1), ((0.3, 0, 0.1), TO_OPTICAL)
    first, last = turns.as_quat()
    transforms = tree(
        ("world", "hand", S, (0, 0, 0), first),
        ("world", "hand", 3 * S, (4, 0, 0), sign * last),
        static=[("hand", "lens", 99 * S, *mount), ("world", "base", 0, (0, 2, 0), STILL)],
    )
    expected = matrix_of((1, -2, 0), Slerp([0, 1], turns)(0.25).as_quat()) @ matrix_of(*mount)
    assert np.allclose(transforms.look_up("/base", "lens", 3 * S // 2), expected)
    assert np.allclose(transforms.look_up("lens", "base", 3 * S // 2) @ expected, np.eye(4))
    assert np.allclose(transforms.look_up("hand", "lens", 50 * S), matrix_of(*mount))
    assert transforms.look_up("world", "hand", 0)[0, 3] == transforms.look_up("world", "hand", 3 * S)[0, 3] == 4


@pytest.mark.parametrize(
    ("source", "stamp", "cause"),
    [
        ("hand", 21 * S, "ends before"),
        ("hand", 5 * S, "starts after"),
        ("cup", S, "does not link"),
        ("x", S, "know 'x'"),
    ],
)
def test_a_transform_that_is_late_forgotten_or_missing_names_both_frames(source, stamp, cause):
    moving = [("base", "hand", time * S, (time, 0, 0), STILL) for time in range(1, 21)]
    with pytest.raises(InputError, match=f"from '{source}' to 'base'.*{cause}"):
        tree(*moving, static=[("shelf", "cup", 0, (0, 0, 0), STILL)]).look_up("base", source, stamp)


def test_a_clock_that_goes_back_is_not_mixed_with_the_old_one():
    transforms = tree(*[("base", "hand", time * S, (x, 0, 0), STILL) for time, x in ((2, 0), (6, 0), (1, 7), (3, 7))])
    assert transforms.look_up("base", "hand", 2 * S)[0, 3] == 7


def test_loops_and_links_that_are_no_pose_give_no_transform():
    transforms = tree(
        static=[(*pair, 0, (0, 0, 0), STILL) for pair in ("ab", "ba")] + [("a", "c", 0, (0, 0, 0), (0,) * 4)]
    )
    with pytest.raises(InputError):
        transforms.look_up("a", "c", S)


def test_a_body_frame_is_known_by_the_optical_frame_beside_it():
    lenses = [("camera_link", name, 0, (0, 0.02, 0), TO_OPTICAL) for name in ("color_optical", "rgb_link")]
    transforms = tree(static=lenses)
    for name in ("color_optical", "rgb_link", "unknown"):
        check_optical(name, transforms.frames, transforms.look_up)
    with pytest.raises(InputError, match=r"'camera_link'.*'color_optical'"):
        check_optical("camera_link", transforms.frames, transforms.look_up)
