"""The search for grasps with two fingers.

An object's *lead* is its trial with the least miss, which need not be a grasp. Varying the lead climbs to grasps that
few poses hit by chance: on a neck, beside a wall, or between neighbours.
"""

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, kernel, loop_helper, signed
from gestalt_perception.kernels.vectors import row
from gestalt_perception.manipulation import trials as tr
from gestalt_perception.manipulation.glance import glance
from gestalt_perception.manipulation.pinch import try_pinch
from gestalt_perception.manipulation.poses import ALONG_BOX, LOCAL, anywhere, is_allowed, propose, vary
from gestalt_perception.manipulation.profile import MOST_BINS, PROFILE_ROWS, Pose
from gestalt_perception.manipulation.surroundings import Surroundings, axes_of, make_scratch
from gestalt_perception.types import Array
from gestalt_perception.types.gripper import Gripper

_FEWEST, _PER_MISS = 16, 200  # poses of a first turn: the worse the lead, the longer it goes on
_SPARE = 30  # but no more than these for an object that has no lead, or comes after one with a good grasp
_MANY_GOOD, _FEW_GOOD = 8, 3  # good grasps that end the first turn that has any, and the others
_HOPELESS = 1.6  # a miss that makes no lead
_CLIMB = 150  # poses without a gain that end a later turn, for each unit that the lead is better than hopeless
_WORK_PER_RISK = 15_000  # for later turns, times the square of the best grasp's risk
_WITHOUT_HOPE = 1800  # the most of that work, unless a trial has come near or has met a wall
_NEAR, _WALL = 0.7, 0.05  # a miss, and a height over the fingertips
_TRIAL = 6  # the work of one, in glances
_MOST_KEPT = 64  # trials of one object


@kernel
def search_fingers(
    around: Surroundings, subjects: tr.Subjects, gripper: Gripper, search: tr.Search, given: Array, failed: Array
) -> Array:
    """The (k, t) trials of each object. Trial 0 says why there may be no grasp; the `given` ones follow it.

    The first of those is tested just as it is. Of the others, only the pose is taken. Then each object has a turn
    with likely poses. While there is no good grasp unlike those that `failed`, more turns follow: to climb from the
    best lead, or else to look anywhere for a new one.
    """
    count, rows = len(subjects.wanted), 1 + len(given) + min(search.poses + search.more, _MOST_KEPT)
    trials, leads = full((count, rows + 1, tr.COLUMNS), 0, np.float64), full((count, tr.TERMS), _HOPELESS, np.float64)
    tried, kept = full((count,), 0, np.int64), full((count,), 1, np.int64)
    profile, scratch = empty((PROFILE_ROWS, MOST_BINS), f32), make_scratch(around)
    least, work, turn, has_hope = np.inf, 0, signed(0), False
    while turn < count or (least >= tr.GOOD_RISK and work < _budget(search, least, has_hope)):
        is_first, is_served, k = turn < count, least < tr.GOOD_RISK, turn if turn < count else _most_promising(leads)
        table, sample, box = trials[k], subjects.samples[subjects.wanted[k]], subjects.boxes[subjects.wanted[k]]
        site, good, stale = tr.site_of(subjects, subjects.wanted[k], around.level), 0, 0
        while kept[k] < rows:
            number, t, miss = tried[k], kept[k], min(leads[k, tr.RISK], _HOPELESS)
            is_given, has_lead = number < len(given), miss < _HOPELESS
            if is_first:
                is_over = number >= min(search.poses, _patience(miss, is_served))
            else:
                is_over = stale > max(_CLIMB * (_HOPELESS - miss), _FEWEST) or work >= _budget(search, least, has_hope)
            if is_given:
                pose = _given_pose(given, number)
            elif is_over or good >= (_MANY_GOOD if is_first and not is_served else _FEW_GOOD):
                break
            elif has_lead and (not is_first or (number % 6 >= 4 and number > ALONG_BOX)):
                pose = vary(number, leads, k)
            elif is_first:
                pose = propose(number, site, sample, box, gripper.opening)
            else:
                pose = anywhere(number, site, sample)
            tried[k], stale, work = number + 1, stale + 1, work + (not is_first)
            if not (is_given or is_allowed(pose, site)):
                continue
            has_room, nearest = glance(around, sample, site, pose, gripper, search.min_clearance)
            if not (has_room or is_given or number < ALONG_BOX):
                continue
            missed = try_pinch(around, scratch, sample, site, pose, nearest, gripper, search, profile, table, t)
            is_lead, is_found, work = missed < miss, table[t, tr.OUTCOME] == tr.FOUND, work + _TRIAL * (not is_first)
            for other in range(len(failed)):
                if tr.are_alike(table, t, failed, other, True):
                    is_found = is_lead = False
            if is_lead:
                _copy(table, t, leads, k)
                leads[k, tr.RISK], stale = missed, 0
            if is_found:
                work *= least < np.inf  # the first grasp has a budget of its own to get better in
                least, good = min(least, table[t, tr.RISK]), good + (table[t, tr.RISK] < tr.GOOD_RISK)
            is_high = table[t, tr.OBSTACLE + 2] > table[t, tr.POSITION + 2] + _WALL
            has_hope |= missed < _NEAR or (is_high and table[t, tr.OUTCOME] == tr.BLOCKED)
            says_why = number < ALONG_BOX and tr.NO_HOLD < table[t, tr.OUTCOME] < tr.FOUND
            if says_why and (table[0, tr.WIDTH] == 0 or table[t, tr.WIDTH] < table[0, tr.WIDTH]):
                _copy(table, t, table, signed(0))
            kept[k] += is_given or (is_found and (is_first or is_lead))
        turn += 1
        if not is_first:  # the lead is used up, and the object goes to the end of the queue
            leads[k, tr.RISK], work = _HOPELESS + turn, work + _FEWEST * (kept[k] == rows)
    return trials


@loop_helper
def _patience(miss: float, is_served: bool) -> float:
    """How many poses a first turn takes."""
    return min(_FEWEST + _PER_MISS * miss, _SPARE if is_served or miss == _HOPELESS else np.inf)


@loop_helper
def _budget(search: tr.Search, least: float, has_hope: bool) -> float:
    """The work for later turns, from the least risk of a grasp."""
    return min(search.more, _WORK_PER_RISK * least**2, np.inf if has_hope else _WITHOUT_HOPE)


@loop_helper
def _given_pose(given: Array, i: int) -> Pose:
    axes, width = axes_of(row(given, i, tr.CLOSING), row(given, i, tr.APPROACH)), given[i, tr.WIDTH]
    return Pose(row(given, i, tr.POSITION), axes, width / 2 + LOCAL, (width + given[i, tr.CLEARANCE]) * (i == 0))


@loop_helper
def _most_promising(leads: Array) -> int:
    best = signed(0)
    for k in range(len(leads)):
        best = k if leads[k, tr.RISK] < leads[best, tr.RISK] else best
    return best


@loop_helper
def _copy(source: Array, i: int, target: Array, j: int) -> None:
    for column in range(tr.TERMS):
        target[j, column] = source[i, column]
