"""Whether there is support beneath a point. Its outline cannot tell that where objects hide its edge."""

import numpy as np

from gestalt_perception.geometry.level import level_frame
from gestalt_perception.geometry.sight import lens_of, pixel_of
from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.kernels.rows import put
from gestalt_perception.kernels.vectors import column, minus, row, times
from gestalt_perception.types import Array, Cloud, Support

_AROUND = np.array([(0.0, 0.0), (0.06, 0.0), (-0.06, 0.0), (0.0, 0.06), (0.0, -0.06)])  # metres from the foot
_ON, _BELOW = 0.012, -0.03  # heights of what is seen there


def look_beneath(cloud: Cloud, support: Support, cells: Array) -> Array:
    """(n, 3): the shares of the places under cells that show support, show a drop, and are out of view.

    `cells` are (5, n) points, heights and counts of pixels. Each share is multiplied by that count.
    """
    level = level_frame(support.planes)
    return _look(cells, level[2], _AROUND @ level[:2], lens_of(cloud), cloud.points[2], support.height)


@kernel
def _look(cells: Array, up: Array, around: Array, lens: Array, depth: Array, height: Array) -> Array:
    shares = empty((cells.shape[1], 3), f32)
    for i in range(len(shares)):
        foot, on, below, outside = minus(column(cells, i), times((up[0], up[1], up[2]), cells[3, i])), 0, 0, 0
        for k in range(len(_AROUND)):
            place = minus(foot, times(row(around, k, 0), -1.0))
            u, v = pixel_of(lens, place)
            if (place[2] > 0) & (u >= 0) & (u < depth.shape[1]) & (v >= 0) & (v < depth.shape[0]):
                has_depth, seen = depth[unsigned(v), unsigned(u)] > 0, height[unsigned(v), unsigned(u)]
                on, below = on + (has_depth & (seen < _ON) & (seen >= _BELOW)), below + (has_depth & (seen < _BELOW))
            else:
                outside += 1
        put(shares, i, 0, times((on, below, outside), cells[4, i] / len(_AROUND)))
    return shares
