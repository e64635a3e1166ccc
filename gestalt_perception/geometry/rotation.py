"""Quaternions, which are x y z w everywhere."""

import numpy as np

from gestalt_perception.types import Array


def rotated(points: Array, quaternion: Array) -> Array:
    """Points turned by a quaternion."""
    twist = 2 * np.cross(quaternion[:3], points)
    return points + quaternion[3] * twist + np.cross(quaternion[:3], twist)


def rotation_matrix(quaternion: Array) -> Array:
    """The same turn as a matrix, whose columns are the turned axes."""
    return rotated(np.eye(3), quaternion).T
