"""The points in the fingers' plane as a *profile*: for each bin along the closing axis, how far the approach gets
before it meets one. The object's run of bins, the gaps beside it and the slopes of its sides follow from that.
"""

import math
from typing import NamedTuple

from gestalt_perception.kernels.jit import f32, i32, loop_helper, unsigned
from gestalt_perception.kernels.vectors import Vector, column, dot, minus, row, single
from gestalt_perception.manipulation.surroundings import LANES, Axes
from gestalt_perception.types import Array
from gestalt_perception.types.gripper import Gripper

BIN, MOST_BINS = 0.002, 512
_STRIPS = 5  # the profile's first rows: the object in three strips across the pads, and one more on either side
OWN, OTHER, PROFILE_ROWS = range(_STRIPS, _STRIPS + 3)  # the object and all else, between the pads
NOTHING = 9.0  # in a bin without points
MAX_CLEARANCE = 0.04
MARGIN = 0.003  # kept around points, for the gaps between them and for noise
AHEAD = 0.008  # beyond the fingertips, up to which the object's sides are followed
TOP_SEEN = 0.42  # how steeply the line of sight must fall for a level top to be seen well
_LID = 0.004  # depth of the object's front, whose middle is taken for the middle of the object
_CORNER = 0.15  # wedge that is assumed where the object ends under the pads


class Pose(NamedTuple):
    """Where to try. The fingers close around all of the object that lies within `span` of the origin."""

    origin: Vector
    axes: Axes
    span: float
    opened: float  # if not 0, the grasp is given whole: its tips are at the origin, this far apart


@loop_helper
def fill(
    points: Array,
    owners: Array,
    tiles: Array,
    label: int,
    pose: Pose,
    slab: Vector,
    middle: int,
    profile: Array,
    scratch: Array,
) -> None:
    """Make the profile of the points in a slab, which is given by its half width, its half length and its depth."""
    for strip in range(PROFILE_ROWS):
        for i in range(unsigned(2 * middle + 1)):
            profile[strip, i] = NOTHING
    x, y, z, origin = single(pose.axes[0]), single(pose.axes[1]), single(pose.axes[2]), single(pose.origin)
    (half, reach, depth), cells, depths = single(slab), scratch[0].view(i32), scratch[1]
    wide, flat = half * f32(_STRIPS / 3), profile.reshape(-1)
    known = f32(pose.span + MARGIN if pose.opened else 0)  # what was the object still is, however it is labelled now
    for tile in range(len(tiles)):
        center, radius = minus(row(tiles, tile, 0), origin), tiles[tile, 3]
        if max(max(abs(dot(x, center)) - wide, abs(dot(y, center)) - reach), dot(z, center) - depth) > radius:
            continue
        first = unsigned(tiles[tile, 4])
        count = unsigned(tiles[tile, 5]) - first
        for j in range((count + unsigned(LANES - 1)) & ~unsigned(LANES - 1)):  # whole vectors
            point = minus(column(points, first + j), origin)
            across, along = dot(x, point), dot(y, point)
            is_own = (owners[first + j] == label) | (abs(along) < known)
            strip = i32((across + wide) * (f32(1.499) / half)) if is_own else i32(OTHER)
            cell = i32(strip * i32(MOST_BINS) + i32((along + reach) * f32(1 / BIN) + f32(0.5)))
            is_in = (abs(across) < (wide if is_own else half)) & (abs(along) < reach)
            cells[j], depths[j] = cell if is_in else i32(i32(OWN * MOST_BINS) + i32(j)), dot(z, point)
        for j in range(count):  # what is outside the slab goes to a row that is written anew below
            flat[unsigned(cells[j])] = min(flat[unsigned(cells[j])], depths[j])
    for i in range(2 * middle + 1):
        profile[OWN, i] = min(profile[1, i], min(profile[2, i], profile[3, i]))


@loop_helper
def first_depth(profile: Array, strip: int, start: int, stop: int) -> float:
    """The least depth from one bin to another."""
    least = f32(NOTHING)
    for i in range(unsigned(start), unsigned(stop + 1)):
        least = min(least, profile[strip, i])
    return least + 0.0


@loop_helper
def ends(profile: Array, strip: int, start: int, stop: int, depth: float) -> tuple[int, int]:
    """The first and the last of these bins that are met before a depth; they cross if there is none."""
    while start <= stop and profile[strip, unsigned(start)] >= depth:
        start += 1
    while start < stop and profile[strip, unsigned(stop)] >= depth:
        stop -= 1
    return start, stop


@loop_helper
def _span(profile: Array, strip: int, start: int, stop: int, depth: float) -> int:
    """How far apart the `ends` are; -1 if there are none."""
    first, last = ends(profile, strip, start, stop, depth)
    return last - first


@loop_helper
def grow(
    profile: Array, edge: int, step: int, end: int, tip: float, gripper: Gripper, need: float, slack: float
) -> tuple[int, float, int]:
    """Move a bin outwards until a finger fits beside it. Return it, the room to spare, and a bin in the way or -1."""
    room, taper = MAX_CLEARANCE, gripper.finger_taper / gripper.finger_length
    for i in range(edge + step, end, step):
        gap = (abs(i - edge) - 1) * BIN - gripper.finger_thickness
        if gap - gripper.finger_taper > room:
            break
        own, other = profile[OWN, unsigned(i)], profile[OTHER, unsigned(i)] - MARGIN + slack
        if min(own, other) < tip:
            room = min(room, gap - taper * min(tip - min(own, other), gripper.finger_length))
            if room < need:
                if own >= tip:
                    return edge, room, i
                edge, room = i, MAX_CLEARANCE
    return edge, min(room, abs(end - edge) * BIN - gripper.finger_thickness - gripper.finger_taper), -1


@loop_helper
def hidden_side(profile: Array, low: int, high: int, tip: float, axes: Axes, sight: Vector) -> float:
    """How far the object reaches on behind its outline, with the sign of that side.

    It is taken to be symmetric about the middle of its front, as a box and a cylinder are, within its own shadow.
    A camera that is too low to see its top cannot tell, and all of the shadow counts.
    """
    slope, front = dot(axes[1], sight) / max(dot(axes[2], sight), 0.1), first_depth(profile, OWN, low, high)
    first, last = ends(profile, OWN, low, high, front + _LID)
    shadow = abs(slope) * (tip - (profile[OWN, high] if slope > 0 else profile[OWN, low]))
    mirrored = (first + last - low - high) * BIN * math.copysign(1.0, slope)
    doubt = max((TOP_SEEN + sight[2]) / 0.2, 0.05)
    return math.copysign(min(max(mirrored, 0.0) + doubt * shadow, shadow), slope)


@loop_helper
def shallowness(bite: float) -> float:
    fading = math.exp(-max(bite, 0.0) / 0.009)
    return fading * (0.1 + fading)


@loop_helper
def hold_terms(
    profile: Array, low: int, high: int, end: int, tip: float, pad: float
) -> tuple[float, float, float, float]:
    """The terms shallow, flare, wedge and skew, from the slopes of the object's sides.

    A slope that goes on past the pads is a ramp, off which the fingers slide. One that does not is a bump or a step.
    """
    bite = tip - first_depth(profile, 2, low, high)
    behind, further = min(max(0.5 * bite, BIN), AHEAD), int(1.5 * AHEAD / BIN)
    start, stop = max(low - further, 0), min(high + further, end)
    at_tips = _slope(high - low - _span(profile, OWN, low, high, tip - behind), 2 * behind)
    on_pads = _slope(high - low - _span(profile, OWN, low, high, tip - 2 * behind), 4 * behind)
    ahead = _slope(_span(profile, OWN, start, stop, tip + AHEAD) - high + low, 2 * AHEAD)
    flare = at_tips**2 + on_pads * (2.2 * ahead + 0.03)

    strip = (pad + 2 * MARGIN) / 3
    (low_1, high_1), (low_3, high_3) = ends(profile, 1, low, high, tip), ends(profile, 3, low, high, tip)
    (low_0, high_0), (low_4, high_4) = ends(profile, 0, start, stop, tip), ends(profile, 4, start, stop, tip)
    one, other = high_0 - low_0, high_4 - low_4
    across = _slope(abs(high_1 - low_1 - high_3 + low_3), 4 * strip)
    beside = _slope(abs(max(one, high - low) - max(other, high - low)), 2 * strip)
    wedge = (across * beside) ** 2 + 0.02 * across**2 + 0.01 * ((one < 0) != (other < 0))
    skew = _slope(abs(high_1 + low_1 - high_3 - low_3), 4 * strip)
    if min(one, other) >= 0:
        skew = max(skew, _slope(abs(high_0 + low_0 - high_4 - low_4), 8 * strip))
    if low_1 > high_1 or low_3 > high_3:  # the object ends under the pads: it is tiny, or they have only a corner
        skew, wedge = 0.0, wedge + _CORNER * (max(one, other) >= 0)
    return shallowness(bite), flare, wedge, skew**2 * (0.7 + skew**2)


@loop_helper
def _slope(bins: int, run: float) -> float:
    """Half a bin is put down to rounding."""
    return min(max(bins - 0.5, 0.0) * BIN / run, 1.5)
