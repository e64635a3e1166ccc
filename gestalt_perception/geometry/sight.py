"""What a depth image says about a point in space: is a surface there, or is the place empty?"""

import numpy as np

from gestalt_perception.kernels.jit import helper
from gestalt_perception.kernels.vectors import Vector
from gestalt_perception.types import Array, Cloud

ON_SURFACE, UNSEEN, EMPTY = 0, 1, 2
_TOLERANCE = 0.006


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


@helper
def look(depth: Array, lens: Array, point: Vector) -> tuple[int, int, int]:
    """What a depth image says about a point, and at which pixel. A pixel's neighbours get the benefit of the doubt."""
    u, v = pixel_of(lens, point)
    is_inside = (point[2] > 0) & (u >= 1) & (u < depth.shape[1] - 2) & (v >= 1) & (v < depth.shape[0] - 2)
    x, y = int(u + 0.5) if is_inside else 1, int(v + 0.5) if is_inside else 1
    z, tolerance = depth[y, x], _TOLERANCE + 3 * lens[12] * point[2] * point[2]
    state = UNSEEN if z < point[2] - tolerance else ON_SURFACE
    if z > point[2] + tolerance:
        state = EMPTY
        for other in (depth[y, x - 1], depth[y, x + 1], depth[y - 1, x], depth[y + 1, x]):
            state = UNSEEN if 0 < other < point[2] + tolerance else state
    return (state, x, y) if is_inside else (UNSEEN, 0, 0)
