import numpy as np
import pytest

from gestalt_perception.geometry.rotation import quaternion_of, rotation_matrix


def test_a_quaternion_comes_back_from_its_matrix():
    for drawn in [*np.random.default_rng(0).normal(size=(20, 4)), *np.eye(4)]:
        quaternion = drawn / np.copysign(np.linalg.norm(drawn), drawn[3])
        assert quaternion_of(rotation_matrix(quaternion)) == pytest.approx(quaternion)
