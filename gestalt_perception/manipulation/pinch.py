"""One trial of two fingers: how deep they can bite in a pose, and how likely they are to hold.

The points in the fingers' plane are reduced to a *profile*: for each bin along the closing axis, how far the approach
gets before it meets one. The object's run of bins, the gaps beside it and the slope of its sides follow from that.
"""

import math
from typing import NamedTuple

from gestalt_perception.kernels.jit import f32, i32, loop_helper, unsigned
from gestalt_perception.kernels.rows import put
from gestalt_perception.kernels.vectors import Vector, column, dot, minus, norm, row, single
from gestalt_perception.manipulation import trials as tr
from gestalt_perception.manipulation.surroundings import (
    APPROACH,
    DROPOUT,
    HOLE,
    LANES,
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

# The terms of the risk, in the order in which a trial holds them, and their weights.
RISKS = {
    "shallow": 1.2,  # the fingers hardly reach past the object's front
    "flare": 1.4,  # it still widens at the fingertips, so they squeeze it out
    "wedge": 3.5,  # its sides are not parallel across the pads
    "skew": 0.3,  # its sides are not square to the closing axis
    "tight": 0.5,  # the open fingers have little play
    "thin": 0.06,  # they close on next to nothing
    "lever": 0.12,  # its weight twists it out of them
    "tilt": 0.15,  # the approach is not from above
    "guess": 0.05,  # its far side is inferred
    "own shadow": 0.3,  # a finger goes behind the object
    "shadow": 0.8,  # a finger goes behind something else, or where single pixels lack depth
    "blind palm": 0.3,  # the palm goes where the camera does not see
}
BIN, MOST_BINS = 0.002, 512
MAX_CLEARANCE = 0.04
LOCAL = 0.005  # the span of a pose on the surface
GRAZING = 0.35  # least cosine between the approach and the line of sight: the side that the hand meets must be seen
_STRIPS = 5  # the profile's first rows: the object in three strips across the pads, and one more on either side
_TOP_SEEN = 0.42  # how steeply the line of sight must fall for a level top to be seen well
_OWN, _OTHER, PROFILE_ROWS = range(_STRIPS, _STRIPS + 3)  # the object and all else, between the pads
_AHEAD = 0.008  # beyond the fingertips, up to which the object's sides are followed
_NOTHING = 9.0  # in a bin without points
_MARGIN = 0.003  # kept around points, for the gaps between them and for noise
_PALM_MARGIN = 0.0035  # to which the noise is added twice
_TIP_GAP = 0.003  # between the fingertips and the support
_BITES = 7  # that are tried at most, from the deepest
_LEAST_BITE = 0.004
_CORNER = 0.15  # wedge that is assumed where the object ends under the pads
_BLUR = 0.15  # share of a pixel's width that counts as noise
_SLENDER, _LOST_EDGE = 0.04, 0.007  # cameras lose this much of the edge of what is so narrow: the palm stays back
_DOUBT = 0.03  # risk from unseen places for which a shallower bite is tried
_SHELL = 6.0  # what looks like a thin wall may be the face of a solid, so its shadow counts this much more
_FINE = 0.0003  # less than this is rounding
_LID = 0.004  # depth of the object's front, whose middle is taken for the middle of the object
_SLACK = 0.003  # by which a grasp that is kept from an earlier frame may eat into margins


class Site(NamedTuple):
    """One object."""

    label: int
    mass: Vector  # where its centre of mass is taken to be
    sight: Vector  # the line of sight to it
    ground: float  # the height of its support


class Pose(NamedTuple):
    """Where to try. The fingers close around all of the object that lies within `span` of the origin."""

    origin: Vector
    axes: Axes
    span: float
    opened: float  # if not 0, the grasp is given whole: its tips are at the origin, this far apart


@loop_helper
def try_pinch(
    around: Surroundings,
    tiles: Array,
    site: Site,
    pose: Pose,
    gripper: Gripper,
    search: tr.Search,
    profile: Array,
    scratch: Array,
    trials: Array,
    t: int,
) -> None:
    """Write the best bite in this pose as trial `t`, or else what stopped the deepest. The next row is scratch."""
    origin, axes, is_given = pose.origin, pose.axes, pose.opened > 0
    noise = around.lens[12] * dot(origin, origin) + _BLUR * norm(origin) / around.lens[0]
    margin = _PALM_MARGIN + 2 * noise * (not is_given)
    slack, finger = _SLACK * is_given, gripper.finger_thickness + gripper.finger_taper
    half_range = (
        max(pose.span, min(gripper.opening, 0.15) * (pose.span <= LOCAL) - MAX_CLEARANCE / 2) + finger + MAX_CLEARANCE
    )
    middle = min(int(half_range / BIN), MOST_BINS // 2 - 1)
    slab = gripper.finger_width / 2 + _MARGIN - slack, middle * BIN, gripper.finger_length + _AHEAD
    _fill(around.points, around.owners, tiles, site.label, pose, slab, middle, profile, scratch)
    start, stop = max(middle - int(pose.span / BIN), 0), min(middle + int(pose.span / BIN), 2 * middle)
    front = _first(profile, _OWN, start, stop)
    deepest = min(front, _PALM_MARGIN) + gripper.finger_length - margin - 0.001
    tip = 0.0 if is_given else deepest
    if not is_given:
        tip -= max(site.ground + _TIP_GAP - origin[2] - tip * axes[2][2], 0.0) / max(-axes[2][2], 0.01)
    trials[t, tr.OUTCOME], trials[t, tr.RISK], trials[t, tr.WIDTH] = tr.NO_HOLD, search.most_risk + 1, 0.0
    need, weights = 0.0 if is_given else search.min_clearance + _MARGIN / 2, search.weights
    flare, sight = _NOTHING, tr.unit(offset(origin, axes, 0.0, 0.0, front))

    for _ in range(1 if is_given else _BITES):
        if front == _NOTHING or tip - front < _LEAST_BITE or weights[0] * _shallow(tip - front) > trials[t, tr.RISK]:
            break
        low, high = _ends(profile, _OWN, start, stop, tip)
        low, low_room, low_other = _grow(profile, low, -1, -1, tip, gripper, need, slack)
        high, high_room, high_other = _grow(profile, high, 1, 2 * middle + 1, tip, gripper, need, slack)
        other = low_other if low_other >= 0 else high_other
        for i in range(low, high + 1):  # something lies on the object, or beside a part that it hides
            other = i if profile[_OTHER, i] < min(tip, profile[_OWN, i] - _MARGIN) else other

        if (high - low) * BIN < _SLENDER and tip > deepest - _LOST_EDGE and not is_given:
            tip = deepest - _LOST_EDGE
            continue

        beyond = _hidden(profile, low, high, tip, axes, sight)
        left, right = (low - middle - 0.5) * BIN + min(beyond, 0.0), (high - middle + 0.5) * BIN + max(beyond, 0.0)
        low_room, high_room = low_room + min(beyond, 0.0), high_room - max(beyond, 0.0)
        center, width = 0.0 if is_given else (left + right) / 2, right - left
        play = min(min(low_room, high_room) / 2, min(gripper.opening - width, MAX_CLEARANCE) / 2)
        half = pose.opened / 2 if is_given else width / 2 + max(play, 0.0)
        if is_given:
            play = (
                min(min(half - right, half + left), min(right + high_room - half, low_room - left - half)) + slack / 2
            )
        position, retreat = offset(origin, axes, 0.0, center, tip), max((tip - front) / 4, _MARGIN)
        outcome, obstacle, risk, is_last = tr.FOUND, position, 0.0, False
        if width + search.min_clearance > gripper.opening + 2 * slack:
            outcome, retreat = tr.TOO_WIDE, 2 * retreat
        elif is_given and abs(left + right) / 2 - abs(width / 2 - pose.span + LOCAL) > _SLACK:  # both sides have moved
            outcome = tr.WEAK
        elif other >= 0 or play < search.min_clearance / 2 - slack:
            outcome = tr.BLOCKED
            if other >= 0:
                obstacle = offset(origin, axes, 0.0, (other - middle) * BIN, profile[_OTHER, other])
        else:
            hold = _hold(profile, low, high, 2 * middle, tip, gripper.finger_width)
            lever = math.sqrt((position[0] - site.mass[0]) ** 2 + (position[1] - site.mass[1]) ** 2)
            tight, thin = math.exp(-play / (0.0021 + noise)), math.exp(-width / 0.01)
            tight *= 0.4 + tight
            tilt = 1 + axes[2][2] + axes[1][2] ** 2
            guess = abs(beyond) / 0.02 * (1 + 40 * max(_TOP_SEEN + sight[2], 0.0))
            put(trials, t + 1, tr.TERMS, (*hold, tight, thin, lever / 0.1, tilt, guess))
            for i in range(9):
                risk += weights[i] * trials[t + 1, tr.TERMS + i]
            if risk > trials[t, tr.RISK] or risk > search.most_risk:
                outcome = tr.WEAK
            is_last = weights[1] * hold[1] < weights[0] * (_shallow(tip - retreat - front) - hold[0]) or hold[1] > flare
            flare = hold[1]
        if outcome == tr.FOUND:
            excess, index = _excess(around, tiles, position, axes, half, gripper, site.ground, margin)
            if excess > slack + _FINE:
                outcome, retreat, is_last = tr.BLOCKED, excess, False
                if index >= 0:
                    obstacle = offset(column(around.points, index), axes, 0.0, 0.0, 0.0)
                if index < 0 or around.owners[index] == site.label:
                    outcome = tr.NO_HOLD
        if outcome == tr.FOUND:
            unseen, obstacle, holes = _unseen(around, site, position, axes, half, tip - front, gripper)
            unseen = unseen[0] * (1 + _SHELL * math.exp(-width / 0.025)), unseen[1], unseen[2]
            put(trials, t + 1, tr.TERMS + 9, unseen)
            doubt = weights[9] * unseen[0] + weights[10] * unseen[1] + weights[11] * unseen[2]
            risk, is_last = risk + doubt, is_last and doubt < _DOUBT and not holes
            if holes > 2 * is_given or risk > search.most_risk:
                outcome = tr.UNSEEN if holes or doubt > risk / 2 else tr.WEAK
                risk = risk if holes <= 2 * is_given else _NOTHING

        is_better = 0 < risk < trials[t, tr.RISK] and outcome >= tr.UNSEEN
        if is_better or trials[t, tr.OUTCOME] == tr.NO_HOLD:
            put(trials, t, tr.POSITION, (*position, *axes[1], *axes[2], *obstacle, width, 2 * half - width))
            trials[t, tr.OUTCOME] = outcome
        if is_better:
            trials[t, tr.RISK] = risk
            for i in range(tr.TERMS, tr.COLUMNS):
                trials[t, i] = trials[t + 1, i]
        if is_last:  # a shallower bite would be no better
            break
        tip -= retreat


@loop_helper
def _fill(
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
            profile[strip, i] = _NOTHING
    x, y, z, origin = single(pose.axes[0]), single(pose.axes[1]), single(pose.axes[2]), single(pose.origin)
    (half, reach, depth), cells, depths = single(slab), scratch[0].view(i32), scratch[1]
    wide, flat = half * f32(_STRIPS / 3), profile.reshape(-1)
    known = f32(pose.span + _MARGIN if pose.opened else 0)  # what was the object still is, however it is labelled now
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
            strip = i32((across + wide) * (f32(1.499) / half)) if is_own else i32(_OTHER)
            cell = i32(strip * i32(MOST_BINS) + i32((along + reach) * f32(1 / BIN) + f32(0.5)))
            is_in = (abs(across) < (wide if is_own else half)) & (abs(along) < reach)
            cells[j], depths[j] = cell if is_in else i32(i32(_OWN * MOST_BINS) + i32(j)), dot(z, point)
        for j in range(count):  # what is outside the slab goes to a row that is written anew below
            flat[unsigned(cells[j])] = min(flat[unsigned(cells[j])], depths[j])
    for i in range(2 * middle + 1):
        profile[_OWN, i] = min(profile[1, i], min(profile[2, i], profile[3, i]))


@loop_helper
def _first(profile: Array, strip: int, start: int, stop: int) -> float:
    """The least depth from one bin to another."""
    least = f32(_NOTHING)
    for i in range(unsigned(start), unsigned(stop + 1)):
        least = min(least, profile[strip, i])
    return least + 0.0


@loop_helper
def _ends(profile: Array, strip: int, start: int, stop: int, depth: float) -> tuple[int, int]:
    """The first and the last of these bins that are met before a depth; they cross if there is none."""
    while start <= stop and profile[strip, unsigned(start)] >= depth:
        start += 1
    while start < stop and profile[strip, unsigned(stop)] >= depth:
        stop -= 1
    return start, stop


@loop_helper
def _grow(
    profile: Array, edge: int, step: int, end: int, tip: float, gripper: Gripper, need: float, slack: float
) -> tuple[int, float, int]:
    """Move a bin outwards until a finger fits beside it. Return it, the room to spare, and a bin in the way or -1."""
    room, taper = MAX_CLEARANCE, gripper.finger_taper / gripper.finger_length
    for i in range(edge + step, end, step):
        gap = (abs(i - edge) - 1) * BIN - gripper.finger_thickness
        if gap - gripper.finger_taper > room:
            break
        own, other = profile[_OWN, unsigned(i)], profile[_OTHER, unsigned(i)] - _MARGIN + slack
        if min(own, other) < tip:
            room = min(room, gap - taper * min(tip - min(own, other), gripper.finger_length))
            if room < need:
                if own >= tip:
                    return edge, room, i
                edge, room = i, MAX_CLEARANCE
    return edge, min(room, abs(end - edge) * BIN - gripper.finger_thickness - gripper.finger_taper), -1


@loop_helper
def _hidden(profile: Array, low: int, high: int, tip: float, axes: Axes, sight: Vector) -> float:
    """How far the object reaches on behind its outline, with the sign of that side.

    It is taken to be symmetric about the middle of its front, as a box and a cylinder are, within its own shadow.
    A camera that is too low to see its top cannot tell, and all of the shadow counts.
    """
    slope, front = dot(axes[1], sight) / max(dot(axes[2], sight), 0.1), _first(profile, _OWN, low, high)
    first, last = _ends(profile, _OWN, low, high, front + _LID)
    shadow = abs(slope) * (tip - (profile[_OWN, high] if slope > 0 else profile[_OWN, low]))
    mirrored = (first + last - low - high) * BIN * math.copysign(1.0, slope)
    doubt = max((_TOP_SEEN + sight[2]) / 0.2, 0.05)
    return math.copysign(min(max(mirrored, 0.0) + doubt * shadow, shadow), slope)


@loop_helper
def _shallow(bite: float) -> float:
    fading = math.exp(-max(bite, 0.0) / 0.009)
    return fading * (0.1 + fading)


@loop_helper
def _hold(profile: Array, low: int, high: int, end: int, tip: float, pad: float) -> tuple[float, float, float, float]:
    """The terms shallow, flare, wedge and skew, from the slopes of the object's sides.

    A slope that goes on past the pads is a ramp, off which the fingers slide. One that does not is a bump or a step.
    """
    bite = tip - _first(profile, 2, low, high)
    behind, further = min(max(0.5 * bite, BIN), _AHEAD), int(1.5 * _AHEAD / BIN)
    start, stop = max(low - further, 0), min(high + further, end)
    at_tips = _slope(high - low - _span(profile, _OWN, low, high, tip - behind), 2 * behind)
    on_pads = _slope(high - low - _span(profile, _OWN, low, high, tip - 2 * behind), 4 * behind)
    ahead = _slope(_span(profile, _OWN, start, stop, tip + _AHEAD) - high + low, 2 * _AHEAD)
    flare = at_tips**2 + on_pads * (2.2 * ahead + 0.03)

    strip = (pad + 2 * _MARGIN) / 3
    (low_1, high_1), (low_3, high_3) = _ends(profile, 1, low, high, tip), _ends(profile, 3, low, high, tip)
    (low_0, high_0), (low_4, high_4) = _ends(profile, 0, start, stop, tip), _ends(profile, 4, start, stop, tip)
    one, other = high_0 - low_0, high_4 - low_4
    across = _slope(abs(high_1 - low_1 - high_3 + low_3), 4 * strip)
    beside = _slope(abs(max(one, high - low) - max(other, high - low)), 2 * strip)
    wedge = (across * beside) ** 2 + 0.02 * across**2 + 0.01 * ((one < 0) != (other < 0))
    skew = _slope(abs(high_1 + low_1 - high_3 - low_3), 4 * strip)
    if min(one, other) >= 0:
        skew = max(skew, _slope(abs(high_0 + low_0 - high_4 - low_4), 8 * strip))
    if low_1 > high_1 or low_3 > high_3:  # the object ends under the pads: it is tiny, or they have only a corner
        skew, wedge = 0.0, wedge + _CORNER * (max(one, other) >= 0)
    return _shallow(bite), flare, wedge, skew**2 * (0.7 + skew**2)


@loop_helper
def _span(profile: Array, strip: int, start: int, stop: int, depth: float) -> int:
    """How far apart the `_ends` are; -1 if there are none."""
    first, last = _ends(profile, strip, start, stop, depth)
    return last - first


@loop_helper
def _slope(bins: int, run: float) -> float:
    """Half a bin is put down to rounding."""
    return min(max(bins - 0.5, 0.0) * BIN / run, 1.5)


@loop_helper
def _excess(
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
    sinking = (ground + _TIP_GAP + drop - tip[2]) / max(descent, 0.01)
    if sinking > _SLACK:
        return sinking, -1
    wrist = gripper.wrist_diameter / 2 + margin
    front = palm[0] + margin, palm[1] + margin, length - margin
    rear = wrist, wrist, length + gripper.palm_depth - margin
    excess, index = overshoot(around.points, tiles, tip, axes, front, rear, rear[2] + WRIST_LENGTH)
    return (sinking, -1) if sinking > excess else (excess, index)


@loop_helper
def _unseen(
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
