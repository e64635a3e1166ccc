"""A glance at a pose. In clutter most have no room for the fingers, which a few points show without a profile."""

from gestalt_perception.kernels.jit import loop_helper
from gestalt_perception.kernels.lanes import LANES, each, most, where
from gestalt_perception.kernels.vectors import Vector, dot, minus
from gestalt_perception.manipulation.profile import MARGIN, NOTHING, Pose
from gestalt_perception.manipulation.surroundings import Surroundings, offset, pixel_at, point_at, within
from gestalt_perception.manipulation.trials import Site
from gestalt_perception.types import Array
from gestalt_perception.types.gripper import Gripper

_BITE = 0.014  # a pose that has no room for this much is seldom worth a trial
_LOW = 0.008  # what rises no higher may be the support
_STEP = 0.004


@loop_helper
def glance(
    around: Surroundings, sample: Array, site: Site, pose: Pose, gripper: Gripper, least: float
) -> tuple[bool, float]:
    """Whether a shallow bite may fit with the clearance `least`, and a depth by which the object has been met."""
    front, low, high = _near_end(sample, pose, gripper.finger_width / 2)
    widest, side = gripper.opening - least, 1.0
    for _ in range(2 if low <= high else 0):
        if high - low <= widest:
            high = _edge(around, site, pose, front, side, high, low + widest, gripper, least)
        low, high, side = -high, -low, -1.0
    return high - low <= widest, front[2]


@loop_helper
def _near_end(sample: Array, pose: Pose, half: float) -> tuple[Vector, float, float]:
    """The x and z of the sample that the fingers reach first, and the range in y of those within a bite of it."""
    first, across, low, high = each(NOTHING), each(0), each(NOTHING), each(-NOTHING)
    for j in range(0, sample.shape[1], LANES):
        x, y, z = within(sample, j, pose.origin, pose.axes)
        is_first = (abs(x) < half) & (abs(y) < pose.span) & (z < first)
        first, across = where(is_first, z, first), where(is_first, x, across)
    depth = -most(-first)
    for j in range(0, sample.shape[1], LANES):
        x, y, z = within(sample, j, pose.origin, pose.axes)
        is_in = (abs(x) < half) & (abs(y) < pose.span) & (z < depth + _BITE)
        low, high = where(is_in, min(low, y), low), where(is_in, max(high, y), high)
    return (most(where(first == depth, across, -half)) + 0.0, 0.0, depth + 0.0), 0.0 - most(-low), most(high) + 0.0


@loop_helper
def _edge(
    around: Surroundings, site: Site, pose: Pose, front: Vector, side: float, edge: float, limit: float,
    gripper: Gripper, least: float,
) -> float:  # fmt: skip
    """Move an edge outwards to the first gap that a finger may fit, or else beyond a limit.

    Only the pixels on one line are read, from the far end of each gap, so that a solid is crossed in long strides.
    """
    gap, (x, y, z) = gripper.finger_thickness + least, pose.axes
    ahead, limit = gap, min(limit, 1.0)
    while ahead > _STEP and edge <= limit:
        u, v, _ = pixel_at(around, offset(pose.origin, pose.axes, front[0], side * (edge + ahead), front[2]))
        ahead -= _STEP
        if u < 0 or not around.seen[v, u]:
            continue
        point = point_at(around, u, v)
        apart = minus(point, pose.origin)
        along = side * dot(y, apart) - edge
        is_met = abs(dot(x, apart)) < gripper.finger_width / 2 + MARGIN and dot(z, apart) < front[2] + _BITE
        if is_met and _STEP / 2 < along < gap + _STEP / 2 and point[2] > site.ground + _LOW:
            if around.labels[v, u] not in (0, site.label):
                return limit + _STEP
            edge, ahead = edge + along, gap
    return edge
