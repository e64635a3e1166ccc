"""Whether there is support beneath a point. Its outline cannot tell that where objects hide its edge."""

import numpy as np

from gestalt_perception.geometry.level import level_frame
from gestalt_perception.geometry.sight import lens_of, pixel_of
from gestalt_perception.kernels.jit import f32, kernel
from gestalt_perception.kernels.vectors import column, minus, times
from gestalt_perception.types import Array, Cloud, Support

_AROUND = np.array([(0.0, 0.0), (0.06, 0.0), (-0.06, 0.0), (0.0, 0.06), (0.0, -0.06)])  # metres from the foot
_ON, _BELOW = 0.012, -0.03  # heights of what is seen there


def look_beneath(cloud: Cloud, support: Support, height: Array, points: Array, heights: Array) -> Array:
    """(n, 3): the shares of the places under (3, n) points that show support, show a drop, and are out of view."""
    level = level_frame(support.planes)
    return _look(points, heights, level[2], _AROUND @ level[:2], lens_of(cloud), cloud.points[2], height)


@kernel
def _look(points: Array, heights: Array, up: Array, around: Array, lens: Array, depth: Array, height: Array) -> Array:
    shares = np.zeros((heights.size, 3), f32)
    for i in range(heights.size):
        x, y, z = minus(column(points, i), times((up[0], up[1], up[2]), heights[i]))
        for k in range(len(around)):
            u, v = pixel_of(lens, (x + around[k, 0], y + around[k, 1], z + around[k, 2]))
            if not (z + around[k, 2] > 0 and 0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]):
                shares[i, 2] += 1 / len(around)
            elif depth[int(v), int(u)] > 0 and height[int(v), int(u)] < _ON:
                shares[i, int(height[int(v), int(u)] < _BELOW)] += 1 / len(around)
    return shares
