"""Quaternions, which are x y z w everywhere."""

import math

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
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.asarray(rotation).tolist()
    multiples = (  # each row is the quaternion times one of its own terms; the largest is the most exact
        (1 + xx - yy - zz, yx + xy, zx + xz, zy - yz),
        (yx + xy, 1 - xx + yy - zz, zy + yz, xz - zx),
        (zx + xz, zy + yz, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    best = multiples[max(range(4), key=lambda i: multiples[i][i])]
    length = math.copysign(math.hypot(*best), best[3])
    return np.array([term / length for term in best])


def rotated(points: Array, quaternion: Array) -> Array:
    """Points turned by a quaternion."""
    return points @ rotation_matrix(quaternion).T
