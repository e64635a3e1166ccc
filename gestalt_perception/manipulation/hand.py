"""Whether the whole hand can come in: past the support and all seen points, and through places that were seen."""

import math

from gestalt_perception.kernels.jit import loop_helper
from gestalt_perception.kernels.lanes import Lanes, bits, counting, each, has_flag, total
from gestalt_perception.kernels.vectors import Vector, dot
from gestalt_perception.manipulation.surroundings import (
    APPROACH,
    DROPOUT,
    HOLE,
    OUT_OF_VIEW,
    OWN_SHADOW,
    SHADOW,
    Axes,
    Scratch,
    Surroundings,
    last_of,
    offset,
    overshoot,
    states_of,
)
from gestalt_perception.manipulation.trials import Site
from gestalt_perception.types.gripper import WRIST_LENGTH, Gripper

TIP_GAP = 0.003  # between the fingertips and the support
_FINGERS, _PALM = range(2)  # the parts that are looked at, before the way in
_FROM_ABOVE = 0.85  # sine of the line of sight's slope
_BESIDE = 0.003  # the palm, where it is looked at
_STEPS = 12  # along the way in


@loop_helper
def stop_short(
    around: Surroundings,
    scratch: Scratch,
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
    excess, index = overshoot(around, scratch, tip, axes, front, rear, rear[2] + WRIST_LENGTH)
    return (sinking, -1) if sinking > excess else (excess, index)


@loop_helper
def unseen_terms(
    around: Surroundings, site: Site, tip: Vector, axes: Axes, half: float, bite: float, gripper: Gripper
) -> tuple[Vector, Vector, int]:
    """The terms own shadow, shadow and blind palm, a place that was not seen, and how many rule the grasp out."""
    own = other = palm = holes = 0.0
    place, blind = tip, dot(axes[1], site.sight)  # a dropout behind the object may be more of it, such as a black lid
    side = 1 - 2 * has_flag(counting(0), 1)
    for part in range(3):
        x, y, z = _probes(part, half, bite, gripper)
        points = offset(tip, axes, x, side * y, z)
        state = states_of(around, points, site.label, site.ground)
        is_unseen = state == SHADOW
        if part == _FINGERS:
            behind = max(side * blind, 0)
            own = total(state == OWN_SHADOW) / 8
            other = total(is_unseen / 8 + (state == DROPOUT) * (1 + 16 * behind * behind * behind) / 48) + 0.0
            holes, is_unseen = total(state >= HOLE) + 0.0, is_unseen | (state >= HOLE)
        elif part == _PALM:  # what is hidden from above is under something, such as the rim of a wall seen edge-on
            holes += total(is_unseen & (points[2] * points[2] > _FROM_ABOVE**2 * dot(points, points)))
            palm = (
                total((is_unseen | (state == HOLE)) / 4 + (state == OWN_SHADOW) / 16 + (state == OUT_OF_VIEW) / 100) / 2
            )
        else:
            holes += total(is_unseen & (counting(0) < _STEPS))
        if bits(is_unseen):
            place = last_of(points, is_unseen)
    return (own, other, palm), place, int(holes)


@loop_helper
def _probes(part: int, half: float, bite: float, gripper: Gripper) -> tuple[Lanes, Lanes, Lanes]:
    """Places in the gripper's frame that should have been seen. Every other one is to be mirrored in y."""
    i, length = counting(0), gripper.finger_length
    if part == _FINGERS:  # their inner and outer faces, at four depths
        back, is_outer = math.floor(i / 4) * (bite / 3), has_flag(i, 2)
        y = half + is_outer * (gripper.finger_thickness + gripper.finger_taper / length * back)
        return ((is_outer != has_flag(i, 4)) - 0.5) * (0.7 * gripper.finger_width), y, -back
    if part == _PALM:  # eight on the rim of its face, twice over
        y = (max(gripper.palm_length / 2, half) + _BESIDE) * (1 - has_flag(i, 4) / 2)
        return (has_flag(i, 2) - 0.5) * (gripper.palm_width + 2 * _BESIDE), y, each(-length)
    way_in = gripper.palm_depth + WRIST_LENGTH + APPROACH  # which is hidden under a shelf
    return each(0), each(gripper.wrist_diameter / 2), -length - min(i + 1, _STEPS) * (way_in / _STEPS)
