"""Points from depths, and which of them lie outside the workspace."""

import numpy as np

from gestalt_perception.kernels.jit import f32, helper, kernel, loop_helper
from gestalt_perception.kernels.vectors import Vector, dot, row
from gestalt_perception.params import WorkspaceParams
from gestalt_perception.types import Array, Frame

Limit = tuple[Vector, float, float]  # a direction in the optical frame, and the least and the most along it


def lift_points(points: Array, rays: Array, frame: Frame, params: WorkspaceParams) -> Array:
    """Fill in the x and y of (3, h, w) points from their z, and return (h, w) bool for those outside the workspace."""
    pose = [(1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0)] if frame.pose is None else frame.pose[:3].tolist()
    box = [(*axis, params.low[k] - shift, params.high[k] - shift) for k, (*axis, shift) in enumerate(pose)]
    ends_box = frame.pose is None and params.high[2] < WorkspaceParams.high[2]
    farthest, outside = f32(np.inf if ends_box else params.max_depth), np.empty(points.shape[1:], np.bool_)
    _lift(rays.reshape(2, -1), np.array(box, f32), farthest, points.reshape(3, -1), outside.ravel())
    return outside


@kernel
def _lift(rays: Array, limits: Array, farthest: float, points: Array, outside: Array) -> None:
    first, second, third = _limit(limits, 0), _limit(limits, 1), _limit(limits, 2)
    for i in range(outside.size):
        z = points[2, i]
        points[0, i], points[1, i], _ = point = z * rays[0, i], z * rays[1, i], z
        is_beyond = _is_beyond(first, point) | _is_beyond(second, point) | _is_beyond(third, point) | (z > farthest)
        outside[i] = (z > 0) & is_beyond


@loop_helper
def _limit(limits: Array, k: int) -> Limit:
    return row(limits, k, 0), limits[k, 3], limits[k, 4]


@helper
def _is_beyond(limit: Limit, point: Vector) -> bool:
    along = dot(limit[0], point)
    return (along < limit[1]) | (along > limit[2])
