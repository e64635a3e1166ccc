"""Whether the whole hand can come in: past the support and all seen points, and through places that were seen."""

from typing import NamedTuple

from gestalt_perception.kernels.jit import loop_helper
from gestalt_perception.kernels.vectors import Vector, dot
from gestalt_perception.manipulation.surroundings import (
    APPROACH,
    DROPOUT,
    HOLE,
    OUT_OF_VIEW,
    OWN_SHADOW,
    SHADOW,
    Axes,
    Surroundings,
    offset,
    overshoot,
    state_of,
)
from gestalt_perception.types import Array
from gestalt_perception.types.gripper import WRIST_LENGTH, Gripper

TIP_GAP = 0.003  # between the fingertips and the support


class Site(NamedTuple):
    """One object."""

    label: int
    mass: Vector  # where its centre of mass is taken to be
    sight: Vector  # the line of sight to it
    ground: float  # the height of its support


@loop_helper
def stop_short(
    around: Surroundings,
    tiles: Array,
    tip: Vector,
    axes: Axes,
    half: float,
    gripper: Gripper,
    ground: float,
    margin: float,
) -> tuple[float, int]:
    """How far the hand must stop short to clear the support and all points, and the point that it meets or -1."""
    outer, length = half + gripper.finger_thickness, gripper.finger_length
    palm = gripper.palm_width / 2, max(gripper.palm_length / 2, outer + gripper.finger_taper)
    x, y, descent = abs(axes[0][2]), abs(axes[1][2]), -axes[2][2]
    drop = x * gripper.finger_width / 2 + y * outer
    drop = max(drop, x * palm[0] + y * palm[1] + margin - descent * length)
    drop = max(drop, gripper.wrist_diameter / 2 + margin - descent * (length + gripper.palm_depth))
    sinking = (ground + TIP_GAP + drop - tip[2]) / max(descent, 0.01)
    if sinking > TIP_GAP:
        return sinking, -1
    wrist = gripper.wrist_diameter / 2 + margin
    front = palm[0] + margin, palm[1] + margin, length - margin
    rear = wrist, wrist, length + gripper.palm_depth - margin
    excess, index = overshoot(around.points, tiles, tip, axes, front, rear, rear[2] + WRIST_LENGTH)
    return (sinking, -1) if sinking > excess else (excess, index)


@loop_helper
def unseen_terms(
    around: Surroundings, site: Site, tip: Vector, axes: Axes, half: float, bite: float, gripper: Gripper
) -> tuple[Vector, Vector, int]:
    """The terms own shadow, shadow and blind palm, a place that was not seen, and how many rule the grasp out."""
    own = other = palm = 0.0
    where, holes, length = tip, 0, gripper.finger_length
    way_in = gripper.palm_depth + WRIST_LENGTH + APPROACH
    blind = dot(axes[1], site.sight)  # a dropout behind the object may be the rest of it, such as a black lid
    for i in range(36):
        side = 1 - 2 * (i & 1)
        if i < 16:  # the fingers' inner and outer faces, at four depths
            back, is_outer = (i >> 2) * bite / 3, (i >> 1) & 1
            y = half + is_outer * (gripper.finger_thickness + gripper.finger_taper * back / length)
            x = (is_outer ^ (i >> 2 & 1)) * gripper.finger_width - gripper.finger_width / 2
            point = offset(tip, axes, 0.7 * x, side * y, -back)
        elif i < 24:  # the rim of the palm's face
            y = max(gripper.palm_length / 2, half) * (1.0 if i < 20 else 0.5)
            point = offset(tip, axes, ((i & 2) - 1) * gripper.palm_width / 2, side * y, -length)
        else:  # the way in, which is hidden under a shelf
            point = offset(tip, axes, 0.0, side * gripper.wrist_diameter / 2, -length - (i - 23) / 12 * way_in)
        state = state_of(around, point, site.label, site.ground)
        if i < 16:
            own += (state == OWN_SHADOW) / 8
            other += (state == SHADOW) / 8 + (state == DROPOUT) * (1 + 16 * max(side * blind, 0.0) ** 3) / 48
            holes += state >= HOLE
        elif i < 24:
            palm += (state in (SHADOW, HOLE)) / 4 + (state == OWN_SHADOW) / 16 + (state == OUT_OF_VIEW) / 100
        else:
            holes += state == SHADOW
        if state == SHADOW or (state >= HOLE and i < 16):
            where = point
    return (own, other, palm), where, holes
