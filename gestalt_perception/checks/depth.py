"""Whether the depth is there, in its unit, and measured along the optical axis."""

import math

import numpy as np

from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.params.perception import WorkspaceParams
from gestalt_perception.types import Array, Cloud

_STRIDE = 8
_TOO_NEAR = 0.04  # metres; no depth camera sees this near
_OUT_OF_REACH = 2.0  # metres; where all is farther and most is beyond the default range, the steps are not millimetres
_NEAREST_SHARE = 0.02
_UNIT = "give the metres in one depth step with --depth-unit (depth_unit for the nodes)"

_SPANS = 0.1, 0.22  # of the image's longer side, from the middle of three pixels to each end
_TOLERANCE = 0.25  # of the bend that ray lengths give a plane
_BY_CHANCE, _SHARE_BY_CHANCE = 5, 0.02  # triples that are straight in a scene without planes
_MIN_GAIN = 1.15  # sound frames that were tried reach 0.75


def range_problem(cloud: Cloud, workspace: WorkspaceParams) -> str:
    """Depth that is missing, or that lies where no object can be."""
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
    spans = [round(share * max(cloud.seen.shape)) for share in _SPANS]
    counts = [_count_straight(cloud.points, cloud.seen, *step) for span in spans for step in ((span, 0), (0, span))]
    triples, as_z, as_length = map(sum, zip(*counts, strict=True))
    if as_length > _MIN_GAIN * (as_z + _BY_CHANCE + _SHARE_BY_CHANCE * triples):
        return (
            "flat surfaces are curved, because the depth is the length of the ray: give z, the distance from the "
            "image plane"
        )
    return ""


@helper
def _inverse_depths(points: Array, x: int, y: int) -> tuple[float, float]:
    """1/z if the pixel's depth is z, and if it is the ray's length."""
    a, b, z = points[0, y, x], points[1, y, x], points[2, y, x]
    return 1 / z, math.sqrt(a * a + b * b + z * z) / (z * z)


@kernel
def _count_straight(points: Array, seen: Array, dx: int, dy: int) -> tuple[int, int, int]:
    """Of the triples of pixels this far apart: how many have depth, and how many are straight under each reading."""
    triples = as_z = as_length = 0
    axis = int(dx == 0)
    for y in range(dy, seen.shape[0] - dy, _STRIDE):
        for x in range(dx, seen.shape[1] - dx, _STRIDE):
            x0, y0, x1, y1 = x - dx, y - dy, x + dx, y + dy
            if seen[y0, x0] and seen[y, x] and seen[y1, x1]:
                first, middle = _inverse_depths(points, x0, y0), _inverse_depths(points, x, y)
                last = _inverse_depths(points, x1, y1)
                start = points[axis, y0, x0] * first[0]  # on a plane, 1/z is linear in the ray
                along = (points[axis, y, x] * middle[0] - start) / (points[axis, y1, x1] * last[0] - start)
                bend_as_z = (first[0] + along * (last[0] - first[0])) / middle[0] - 1
                bend_as_length = (first[1] + along * (last[1] - first[1])) / middle[1] - 1
                tolerance = _TOLERANCE * abs(bend_as_z - bend_as_length)
                triples += 1
                as_z += abs(bend_as_z) < tolerance
                as_length += abs(bend_as_length) < tolerance
    return triples, as_z, as_length
