"""Quaternions, which are x y z w everywhere."""

import cv2
import numpy as np

from gestalt_perception.types import Array


def rotation_matrix(quaternion: Array) -> Array:
    """The turn of a unit quaternion as a matrix, whose columns are the turned axes."""
    x, y, z, w = np.asarray(quaternion).tolist()
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
    )


def quaternion_of(rotation: Array) -> Array:
    """The x y z w of a 3×3 rotation."""
    axis = cv2.Rodrigues(np.array(rotation, np.float64))[0].ravel()
    angle = np.linalg.norm(axis)
    return np.append(axis * np.sinc(angle / (2 * np.pi)) / 2, np.cos(angle / 2))


def rotated(points: Array, quaternion: Array) -> Array:
    """Points turned by a quaternion."""
    return points @ rotation_matrix(quaternion).T
