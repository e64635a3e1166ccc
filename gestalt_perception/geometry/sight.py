"""Where the camera sees a point, for kernels."""

import numpy as np

from gestalt_perception.kernels.jit import helper
from gestalt_perception.kernels.vectors import Vector
from gestalt_perception.types import Array, Cloud


def lens_of(cloud: Cloud) -> Array:
    """fx, fy, cx, cy, eight distortion terms and the depth noise at 1 m: the camera in the form that kernels take."""
    camera = cloud.camera
    return np.array([camera.fx, camera.fy, camera.cx, camera.cy, *(*camera.distortion, *[0.0] * 8)[:8], cloud.noise])


@helper
def pixel_of(lens: Array, point: Vector) -> tuple[float, float]:
    x, y = point[0] / point[2], point[1] / point[2]
    if lens[4] != 0 or lens[5] != 0:
        r2 = x * x + y * y
        gain = (1 + r2 * (lens[4] + r2 * (lens[5] + r2 * lens[8]))) / (
            1 + r2 * (lens[9] + r2 * (lens[10] + r2 * lens[11]))
        )
        skew = 2 * (lens[6] * y + lens[7] * x)
        x, y = x * (gain + skew) + lens[7] * r2, y * (gain + skew) + lens[6] * r2
    return lens[0] * x + lens[2], lens[1] * y + lens[3]
