from types import SimpleNamespace

import numpy as np
import pytest

from gestalt_perception import Camera, Frame, Params
from gestalt_perception.geometry.cloud import make_cloud
from gestalt_perception.goodness.arms import find_held


def held(gap=0.0, behind=0.0, arm_rows=20):
    """The evidence that a thing is held which lies this far beside and behind the end of an arm 1 m away."""
    depth, arm, thing = np.full((120, 160), 2, np.float32), *np.zeros((2, 120, 160), np.uint16)
    arm[50 : 50 + arm_rows, :50] = 1
    thing[45:75, 50 + round(gap * 250) :][:, :20] = 1
    depth[arm > 0], depth[thing > 0] = 1, 1 + behind
    cloud = make_cloud(Frame(np.zeros((120, 160, 3), np.uint8), depth, Camera(250, 250, 80, 60)), Params().workspace)
    return find_held(cloud, SimpleNamespace(labels=arm, arm=np.array([2.0])), thing, 1, np.array([0.01]))[0]


@pytest.mark.parametrize(("gap", "behind"), [(0, 0), (0.03, 0), (0.02, 0.11), (0.02, -0.04)])
def test_what_is_near_an_arm_is_held(gap, behind):
    assert held(gap, behind) == 1


@pytest.mark.parametrize(("gap", "behind"), [(0.05, 0), (0.02, 0.14), (0.02, -0.06)])
def test_what_is_further_off_keeps_the_networks_own_rating(gap, behind):
    assert held(gap, behind) == 0.01


def test_a_speck_is_no_arm():
    assert held(arm_rows=1) == 0.01
