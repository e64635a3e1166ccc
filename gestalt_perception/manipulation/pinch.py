"""One trial of two fingers: how deep they can bite in a pose, and how likely they are to hold."""

import math
from typing import NamedTuple

from gestalt_perception.kernels.jit import loop_helper
from gestalt_perception.kernels.lanes import LANES, each, most, total
from gestalt_perception.kernels.rows import put
from gestalt_perception.kernels.vectors import Vector, column, dot, norm, times
from gestalt_perception.manipulation import profile as pr
from gestalt_perception.manipulation import trials as tr
from gestalt_perception.manipulation.faces import NORMALS, lanes_at
from gestalt_perception.manipulation.hand import TIP_GAP, stop_short, unseen_terms
from gestalt_perception.manipulation.poses import LOCAL
from gestalt_perception.manipulation.profile import BIN, MARGIN, MAX_CLEARANCE, NOTHING, OTHER, OWN, Pose
from gestalt_perception.manipulation.surroundings import Axes, Scratch, Surroundings, offset, within
from gestalt_perception.manipulation.trials import Site
from gestalt_perception.types import Array
from gestalt_perception.types.gripper import Gripper

# The terms of the risk, in the order in which a trial holds them, and their weights. The first four and "own shadow"
# are multiplied by the *strain*: a flaw hardly matters on a small object that is taken from above.
RISKS = {
    "shallow": 7.0,  # the fingers hardly reach past the object's front, above all if it flares
    "flare": 2.5,  # it still widens at the fingertips, so they squeeze it out
    "wedge": 12.0,  # its sides are not parallel across the pads
    "skew": 4.0,  # its sides are not square to the closing axis
    "tight": 0.3,  # the open fingers have little play
    "thin": 0.07,  # they close on next to nothing
    "lever": 0.08,  # its weight twists it out of them
    "tilt": 0.04,  # the approach is not from above
    "guess": 0.04,  # its far side is inferred
    "own shadow": 1.1,  # a finger goes behind the object
    "shadow": 0.8,  # a finger goes behind something else, or where single pixels lack depth
    "blind palm": 0.3,  # the palm goes where the camera does not see
}
_SHALLOW, _FLARE, _FIRST_UNSEEN = (list(RISKS).index(name) for name in ("shallow", "flare", "own shadow"))
_PALM_MARGIN = 0.0035  # to which the noise is added twice
_BITES = 7  # that are tried at most, from the deepest
_LEAST_BITE = 0.004
_SLENDER, _LOST_EDGE = 0.04, 0.007  # cameras lose this much of the edge of what is so narrow: the palm stays back
_BLUR = 0.15  # share of a pixel's width that counts as noise
_DOUBT = 0.03  # risk from unseen places for which a shallower bite is tried
_WHOLE = 0.65  # the most that a shallow bite counts if it takes all of a flat object, down to the support
_PARALLEL, _FLARED = 0.2, 0.004  # what it counts between parallel sides, and the flare from which they are not
_FORESEEN = 0.6  # a bite is not tried if this much of its shallowness takes all the risk that would be of use
_OUTLINE = 0.08  # what the skew of the outline counts beside that of the normals, which show no side from above
_SHELL = 6.0  # what looks like a thin wall may be the face of a solid, so its shadow counts this much more
_LENIENCE = 0.25  # risk beyond the most, up to which the hand's way is still tested: the search climbs from there
_BARRED = 0.55  # what a miss adds to the risk if that way is not known to be free
_FINE = 0.0003  # less than this is rounding
_SLACK = 0.003  # by which a grasp that is kept from an earlier frame may eat into margins


class _Jaws(NamedTuple):
    """The open fingers around the object at one depth. Lengths run along the closing axis."""

    outcome: int
    low: int  # the object's first and last bin
    high: int
    other: int  # a bin in which something else is in the way, or -1
    center: float
    width: float
    half: float  # of the opening
    play: float  # of the tighter finger
    beyond: float  # how much of the width is inferred


@loop_helper
def try_pinch(
    around: Surroundings,
    scratch: Scratch,
    sample: Array,
    site: Site,
    pose: Pose,
    nearest: float,
    gripper: Gripper,
    search: tr.Search,
    profile: Array,
    trials: Array,
    t: int,
) -> float:
    """Write the best bite in this pose as trial `t`, or else what stopped the deepest. The next row is scratch.

    Return the *miss*, which guides the search: the least risk of a bite, and more if the hand cannot make it.
    """
    origin, axes, is_given, weights = pose.origin, pose.axes, pose.opened > 0, search.weights
    noise = around.lens[12] * dot(origin, origin) + _BLUR * norm(origin) / around.lens[0]
    margin, slack = _PALM_MARGIN + 2 * noise * (not is_given), _SLACK * is_given
    nearest = _PALM_MARGIN if is_given else min(nearest + 2 * MARGIN, _PALM_MARGIN)  # the palm stops short of this
    bins, front = _make_profile(around, scratch, site.label, pose, nearest, gripper, profile)
    deepest = min(front, nearest) + gripper.finger_length - margin - 0.001
    sinking = max(site.ground + TIP_GAP - origin[2] - deepest * axes[2][2], 0.0) / max(-axes[2][2], 0.01)
    tip, flare, sight = 0.0 if is_given else deepest - sinking, NOTHING, tr.unit(offset(origin, axes, 0.0, 0.0, front))
    trials[t, tr.OUTCOME], trials[t, tr.RISK], trials[t, tr.WIDTH] = tr.NO_HOLD, search.most_risk + 1, 0.0
    strain, miss, most_risk = _strain(axes, site.volume), NOTHING, search.most_risk + _LENIENCE

    for _ in range(1 if is_given else _BITES):
        bite = tip - front
        is_whole = origin[2] + tip * axes[2][2] < site.ground + 4 * TIP_GAP
        least = _FORESEEN * weights[_SHALLOW] * strain * pr.shallowness(bite) * (_WHOLE if is_whole else 1.0)
        is_hopeless = least > min(trials[t, tr.RISK], most_risk) and trials[t, tr.OUTCOME] != tr.NO_HOLD
        if bite < _LEAST_BITE or is_hopeless:
            break
        jaws = _open_jaws(profile, bins, tip, pose, sight, gripper, search.min_clearance)
        if (jaws.high - jaws.low) * BIN < _SLENDER and tip > deepest - _LOST_EDGE and not is_given:
            tip = deepest - _LOST_EDGE
            continue
        position = obstacle = offset(origin, axes, 0.0, jaws.center, tip)
        outcome, risk, is_last = jaws.outcome, 0.0, False
        retreat = max(bite / 4, MARGIN) * (1 + (outcome == tr.TOO_WIDE))
        if jaws.other >= 0:
            obstacle = offset(origin, axes, 0.0, (jaws.other - bins[1]) * BIN, profile[OTHER, jaws.other])

        if outcome == tr.FOUND:  # would they hold?
            hold = pr.hold_terms(profile, jaws.low, jaws.high, 2 * bins[1], tip, gripper.finger_width)
            share = _PARALLEL + (1 - _PARALLEL) * hold[_FLARE] / (hold[_FLARE] + _FLARED)
            shallow = hold[_SHALLOW] * min(share, _WHOLE if position[2] < site.ground + 2 * TIP_GAP else 1.0)
            skew = _skew(sample, position, axes, sight, jaws.width, gripper.finger_width) + _OUTLINE * hold[3]
            flaws = *times((shallow, *hold[1:3]), strain), strain * skew
            put(trials, t + 1, tr.TERMS, (*flaws, *_pose_terms(jaws, position, pose, site, sight, noise)))
            risk = tr.weigh(trials, t + 1, weights, 0, _FIRST_UNSEEN)
            outcome = tr.WEAK if risk > min(trials[t, tr.RISK], most_risk) else outcome
            cost = weights[_SHALLOW] * share * (pr.shallowness(bite - retreat) - hold[_SHALLOW])
            is_last, flare = weights[_FLARE] * hold[_FLARE] < cost or hold[_FLARE] > flare, hold[_FLARE]
            miss = min(miss, risk + _BARRED)

        if outcome == tr.FOUND:  # does the hand get there?
            excess, index = stop_short(around, scratch, position, axes, jaws.half, gripper, site.ground, margin)
            if excess > slack + _FINE:
                outcome, retreat, is_last = tr.NO_HOLD, excess, False
                if index >= 0 and around.owners[index] != site.label:
                    outcome, obstacle = tr.BLOCKED, times(column(around.points, index), 1.0)

        if outcome == tr.FOUND:  # was its way seen?
            (own, other, palm), obstacle, holes = unseen_terms(around, site, position, axes, jaws.half, bite, gripper)
            own *= strain * (1 + _SHELL * math.exp(-jaws.width / 0.025))
            put(trials, t + 1, tr.TERMS + _FIRST_UNSEEN, (own, other, palm))
            doubt = tr.weigh(trials, t + 1, weights, _FIRST_UNSEEN, len(weights))
            risk, is_last = NOTHING if holes > 2 * is_given else risk + doubt, is_last and doubt < _DOUBT and not holes
            miss = min(miss, risk)
            if risk > search.most_risk:
                outcome = tr.UNSEEN if holes or doubt > risk / 2 else tr.WEAK

        is_better = 0 < risk < trials[t, tr.RISK] and outcome >= tr.UNSEEN
        if is_better or trials[t, tr.OUTCOME] == tr.NO_HOLD:
            put(trials, t, 0, (*position, *axes[1], *axes[2], *obstacle, jaws.width, 2 * jaws.half - jaws.width))
            trials[t, tr.OUTCOME] = outcome
        if is_better:
            trials[t, tr.RISK] = risk
            for i in range(tr.TERMS, tr.COLUMNS):
                trials[t, i] = trials[t + 1, i]
        if is_last:  # a shallower bite would be no better
            break
        tip -= retreat
    return miss


@loop_helper
def _make_profile(
    around: Surroundings, scratch: Scratch, label: int, pose: Pose, nearest: float, gripper: Gripper, profile: Array
) -> tuple[tuple[int, int, int], float]:
    """Fill in the profile. Return the first, middle and last bin of the pose's span, and the object's least depth."""
    widest = max(pose.span, min(gripper.opening, 0.15) * (pose.span <= LOCAL) - MAX_CLEARANCE / 2)
    half_length = widest + gripper.finger_thickness + gripper.finger_taper + MAX_CLEARANCE
    middle = min(int(half_length / BIN), (pr.MOST_BINS - LANES) // 2)
    half_width = gripper.finger_width / 2 + MARGIN - _SLACK * (pose.opened > 0)
    slab = half_width, middle * BIN, nearest + gripper.finger_length + pr.AHEAD
    pr.fill(around, scratch, label, pose, slab, middle, profile)
    start, stop = max(middle - int(pose.span / BIN), 0), min(middle + int(pose.span / BIN), 2 * middle)
    return (start, middle, stop), pr.first_depth(profile, OWN, start, stop)


@loop_helper
def _open_jaws(
    profile: Array, bins: tuple[int, int, int], tip: float, pose: Pose, sight: Vector, gripper: Gripper, least: float
) -> _Jaws:
    """Put the fingers into the nearest gaps, with at least the clearance `least`. They take half the room there."""
    (start, middle, stop), is_given = bins, pose.opened > 0
    slack, need = _SLACK * is_given, 0.0 if is_given else least + MARGIN / 2
    low, high = pr.ends(profile, OWN, start, stop, tip)
    low, low_room, low_other = pr.grow(profile, low, -1, -1, tip, gripper, need, slack)
    high, high_room, high_other = pr.grow(profile, high, 1, 2 * middle + 1, tip, gripper, need, slack)
    other = pr.lying_on(profile, low, high, tip)
    other = other if other >= 0 else low_other if low_other >= 0 else high_other

    beyond = pr.hidden_side(profile, low, high, tip, pose.axes, sight)
    left, right = (low - middle - 0.5) * BIN + min(beyond, 0.0), (high - middle + 0.5) * BIN + max(beyond, 0.0)
    low_room, high_room = low_room + min(beyond, 0.0), high_room - max(beyond, 0.0)
    center, width, has_moved = (left + right) / 2, right - left, False
    play = min(min(low_room, high_room), min(gripper.opening - width, MAX_CLEARANCE)) / 2
    half = width / 2 + max(play, 0.0)
    if is_given:
        has_moved = abs(center) - abs(width / 2 - pose.span + LOCAL) > _SLACK  # both sides have, not one ragged side
        center, half = 0.0, pose.opened / 2
        play = min(min(half - right, half + left), min(right + high_room - half, low_room - left - half)) + slack / 2
    outcome = tr.BLOCKED if other >= 0 or play < least / 2 - slack else tr.WEAK if has_moved else tr.FOUND
    outcome = tr.TOO_WIDE if width + least > gripper.opening + 2 * slack else outcome
    return _Jaws(outcome, low, high, other, center, width, half, play, abs(beyond))


@loop_helper
def _strain(axes: Axes, volume: float) -> float:
    """It grows as one finger goes under the other, as the approach leans to 40°, and with volume up to 0.7 litres."""
    return 0.13 + axes[1][2] ** 2 + 1.6 * min(1 + axes[2][2], 0.25) + 1.1 * min(1000 * volume, 0.7)


@loop_helper
def _skew(sample: Array, tip: Vector, axes: Axes, sight: Vector, width: float, pad: float) -> float:
    """From the normals at the fingers: how far they are turned about the approach, as across a corner, and whether
    the best of them is oblique to the closing axis, as on one face of a solid whose others are hidden.

    Both count most where the fingers close along the line of sight, so that one of them meets a side that is not seen.
    """
    count = turned = along = best = each(0)
    for j in range(0, sample.shape[1], LANES):
        (x, y, z), normal = within(sample, j, tip, axes), lanes_at(sample, NORMALS, j)
        is_near = (abs(x) < pad / 2 + pr.AHEAD) & (abs(y) < width / 2 + 2 * MARGIN) & (z < pr.AHEAD)
        facing = is_near * dot(axes[1], normal)
        count, turned = count + is_near, turned + facing * dot(axes[0], normal)
        along, best = along + abs(facing), max(best, abs(facing))
    oblique = (total(turned) ** 2 + 1.4 * (total(along) * (1 - most(best))) ** 2) / (total(count) + 0.5) ** 2
    return oblique * (0.5 + 4 * dot(axes[1], sight) ** 2)


@loop_helper
def _pose_terms(
    jaws: _Jaws, position: Vector, pose: Pose, site: Site, sight: Vector, noise: float
) -> tuple[float, float, float, float, float]:
    """The terms tight, thin, lever, tilt and guess."""
    tight = math.exp(-jaws.play / (0.0021 + noise))
    lever = norm((position[0] - site.mass[0], position[1] - site.mass[1], 0.0)) / 0.1
    tilt = 1 + pose.axes[2][2] + pose.axes[1][2] ** 2
    guess = jaws.beyond / 0.02 * (1 + 40 * max(pr.TOP_SEEN + sight[2], 0.0))
    return tight * (0.4 + tight), math.exp(-jaws.width / 0.01), lever, tilt, guess
