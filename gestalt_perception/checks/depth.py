"""Whether the depth is there, in its unit, and measured along the optical axis."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import full
from gestalt_perception.kernels.jit import f32, helper, kernel
from gestalt_perception.params.perception import WorkspaceParams
from gestalt_perception.types import Array, Cloud

_STRIDE = 8
_TOO_NEAR = 0.04  # metres; no depth camera sees this near
_OUT_OF_REACH = 2.0  # metres; where all is farther and most is beyond the default range, the steps are not millimetres
_NEAREST_SHARE = 0.02
_UNIT = "give the metres in one depth step with --depth-unit (depth_unit for the nodes)"

_SPANS = 0.1, 0.22  # of the image's longer side, from the middle of three pixels to each end
_TOLERANCE = 0.25  # of the bend that ray lengths give a plane
_BY_CHANCE, _SHARE_BY_CHANCE = 30, 0.02  # triples that are straight in a scene without planes
_MIN_GAIN = 1.0  # sound frames that were tried reach 0.75


def range_problem(cloud: Cloud, workspace: WorkspaceParams) -> str:
    """Depth that is missing, or that lies where no object can be."""
    if _is_mostly_in_reach(cloud.points[2]) and cloud.allowed.any():
        return ""
    depth = cloud.points[2, ::_STRIDE, ::_STRIDE]
    depth = np.sort(depth[depth > 0] if depth.any() else cloud.frame.depth[cloud.frame.depth > 0])
    if depth.size == 0:
        return "there is no depth, since every value is zero, negative or not a number: check the camera and its range"
    nearest, median = depth[int(_NEAREST_SHARE * depth.size)], depth[depth.size // 2]
    if median < _TOO_NEAR:
        return f"most of the depth is nearer than {_TOO_NEAR:g} m, so its unit is wrong: {_UNIT}"
    is_far = nearest > _OUT_OF_REACH and median > max(workspace.max_depth, WorkspaceParams.max_depth)
    if not cloud.allowed.any() or (is_far and 2 * np.count_nonzero(cloud.allowed) < np.count_nonzero(cloud.seen)):
        where = f", at about {median:.0f} m," if is_far else ""
        return f"the depth{where} lies outside the workspace: change workspace.*, or {_UNIT}"
    return ""


def ray_length_problem(cloud: Cloud) -> str:
    """Ray lengths bend every plane, so count the rows and columns that are straight under each reading."""
    triples, as_z, as_length = _count_straight(cloud.points, cloud.seen)
    if as_length > _MIN_GAIN * (as_z + _BY_CHANCE + _SHARE_BY_CHANCE * triples):
        return (
            "flat surfaces are curved, because the depth is the length of the ray: give z, the distance from the "
            "image plane"
        )
    return ""


@helper
def _cell(grid: Array, x: int, y: int, axis: int) -> tuple[float, float, float]:
    return grid[y, x, axis], grid[y, x, 2], grid[y, x, 3]


@kernel
def _count_straight(points: Array, seen: Array) -> tuple[int, int, int]:
    """Of triples of pixels in a row or column: how many have depth, and how many are straight under each reading."""
    rows, columns = seen.shape[0] // _STRIDE, seen.shape[1] // _STRIDE
    grid = full((rows, columns, 4), 0, f32)  # the ray's x and y; 1/z if the depth is z, and if it is the ray's length
    for y in range(rows):
        for x in range(columns):
            if seen[y * _STRIDE, x * _STRIDE]:
                w = f32(1) / points[2, y * _STRIDE, x * _STRIDE]
                a, b = points[0, y * _STRIDE, x * _STRIDE] * w, points[1, y * _STRIDE, x * _STRIDE] * w
                grid[y, x, 0], grid[y, x, 1], grid[y, x, 2], grid[y, x, 3] = a, b, w, w * math.sqrt(a * a + b * b + 1)
    triples = as_z = as_length = 0
    for share in _SPANS:
        for axis in range(2):
            span = int(share * max(rows, columns) + 0.5)
            dx, dy = span * (1 - axis), span * axis
            for y in range(dy, rows - dy):
                for x in range(dx, columns - dx):
                    first, middle = _cell(grid, x - dx, y - dy, axis), _cell(grid, x, y, axis)
                    last = _cell(grid, x + dx, y + dy, axis)
                    if first[1] * middle[1] * last[1] > 0:
                        along = (middle[0] - first[0]) / (last[0] - first[0])
                        bend_as_z = (first[1] + along * (last[1] - first[1])) / middle[1] - 1  # 0 on a plane
                        bend_as_length = (first[2] + along * (last[2] - first[2])) / middle[2] - 1
                        tolerance = _TOLERANCE * abs(bend_as_z - bend_as_length)
                        triples += 1
                        as_z += abs(bend_as_z) < tolerance
                        as_length += abs(bend_as_length) < tolerance
    return triples, as_z, as_length


@kernel
def _is_mostly_in_reach(depth: Array) -> bool:
    balance = 0
    for y in range(0, depth.shape[0], _STRIDE):
        for x in range(0, depth.shape[1], _STRIDE):
            balance += 2 * (_TOO_NEAR < depth[y, x] < _OUT_OF_REACH) - (depth[y, x] > 0)
    return balance > 0
