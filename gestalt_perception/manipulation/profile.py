"""The points in the fingers' plane as a *profile*: for each bin along the closing axis, how far the approach gets
before it meets one. The object's run of bins, the gaps beside it and the slopes of its sides follow from that.
"""

import math
from typing import NamedTuple

from gestalt_perception.kernels.jit import i32, loop_helper, signed, unsigned
from gestalt_perception.kernels.lanes import LANES, bits, counting, each, load, most, store, where
from gestalt_perception.kernels.vectors import UNIT, Vector, dot
from gestalt_perception.manipulation.surroundings import Axes, Scratch, Surroundings, find_runs, within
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
    around: Surroundings, scratch: Scratch, label: int, pose: Pose, slab: Vector, middle: int, profile: Array
) -> None:
    """Make the profile of the points in a slab, which is given by its half width, its half length and its depth."""
    firsts, places = profile.view(i32), scratch.places  # least values are found much faster in whole numbers
    for strip in range(PROFILE_ROWS):
        for i in range(0, 2 * middle + 1, LANES):
            store(firsts, (strip, i), NOTHING / UNIT)
    cells = firsts.reshape(-1)
    for j in range(unsigned(_place(around, scratch, label, pose, slab))):
        cell = unsigned(places[0, j])
        cells[cell] = min(cells[cell], places[1, j])
    for i in range(0, 2 * middle + 1, LANES):
        store(firsts, (OWN, i), min(load(firsts, (1, i)), min(load(firsts, (2, i)), load(firsts, (3, i)))))
        for strip in range(PROFILE_ROWS):
            store(profile, (strip, i), load(firsts, (strip, i)) * UNIT)


@loop_helper
def _place(around: Surroundings, scratch: Scratch, label: int, pose: Pose, slab: Vector) -> int:
    """Note the cell of the profile and the depth of each point in a slab, and count them.

    Some from outside it come along. They go to the row `OWN`, which is written anew afterwards.
    """
    (half, reach, deepest), wide, runs, count = slab, slab[0] * _STRIPS / 3, scratch.runs, 0
    known = pose.span + MARGIN if pose.opened else 0.0  # what was the object still is, however it is labelled now
    for run in range(0, find_runs(around, scratch, pose.origin, pose.axes, (wide, reach, deepest)), 2):
        for i in range(signed(runs[run]), runs[run + 1], LANES):
            across, along, depth = within(around.points, i, pose.origin, pose.axes)
            is_own = (load(around.owners, (i,)) == label) | (abs(along) < known)
            is_in = (abs(across) < where(is_own, wide, half)) & (abs(along) < reach) & (depth < deepest)
            is_in = is_in & (counting(i) < runs[run + 1])
            strip = where(is_own, math.floor((across + wide) * (1.499 / half)), OTHER)
            cell = strip * MOST_BINS + (along + reach) * (1 / BIN) + 0.5
            store(scratch.places, (0, count), where(is_in, cell, counting(OWN * MOST_BINS)))
            store(scratch.places, (1, count), where(is_in, depth * (1 / UNIT), 0))
            count += LANES * (bits(is_in) != 0)
    return count


@loop_helper
def first_depth(profile: Array, strip: int, start: int, stop: int) -> float:
    """The least depth from one bin to another."""
    least = each(NOTHING)
    for i in range(start, stop + 1, LANES):
        least = min(least, where(counting(i) <= stop, load(profile, (strip, i)), NOTHING))
    return 0.0 - most(-least)


@loop_helper
def ends(profile: Array, strip: int, start: int, stop: int, depth: float) -> tuple[int, int]:
    """The first and the last of these bins that are met before a depth; they cross if there is none."""
    first, last = each(stop + 1), each(-1)
    for i in range(start, stop + 1, LANES):
        is_met = (load(profile, (strip, i)) < depth) & (counting(i) <= stop)
        first, last = where(is_met, min(first, counting(i)), first), where(is_met, counting(i), last)
    return int(-most(-first)), stop if most(last) < 0 else int(most(last))


@loop_helper
def lying_on(profile: Array, low: int, high: int, tip: float) -> int:
    """The last of these bins in which something lies on the object, or beside a part that it hides; or -1."""
    last = each(-1)
    for i in range(low, high + 1, LANES):
        is_met = load(profile, (OTHER, i)) < min(load(profile, (OWN, i)) - MARGIN, tip)
        last = where(is_met & (counting(i) <= high), counting(i), last)
    return int(most(last))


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
