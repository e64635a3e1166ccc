"""The search for places where a suction cup seals: smooth, within one object, near its centre of mass."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import full
from gestalt_perception.kernels.jit import kernel, loop_helper
from gestalt_perception.kernels.lanes import LANES, bits, counting
from gestalt_perception.kernels.rows import put
from gestalt_perception.kernels.vectors import Vector, column, dot, minus, norm, row, times
from gestalt_perception.manipulation import trials as tr
from gestalt_perception.manipulation.surroundings import (
    SHADOW,
    Axes,
    Scratch,
    Surroundings,
    axes_of,
    last_of,
    make_scratch,
    offset,
    overshoot,
    pixel_at,
    point_at,
    states_of,
)
from gestalt_perception.manipulation.trials import square_to, unit
from gestalt_perception.types import Array
from gestalt_perception.types.gripper import WRIST_LENGTH, Gripper

# The terms of the risk, in the order in which a trial holds them, and their weights.
RISKS = {
    "leak": 0.35,  # the surface under the lip is uneven, beyond the sensor's noise
    "dropout": 1.0,  # parts of it were not measured
    "edge": 0.3,  # the object ends close beside the cup
    "seam": 0.1,  # something dark runs under the cup: it may be the gap between two cartons
    "lever": 0.3,  # the object's weight peels the cup off
    "tilt": 0.3,  # the approach is not from above
}
_LEVER = list(RISKS).index("lever")
_SPOKES = 12
_COSINES = np.cos(2 * np.pi * np.arange(_SPOKES) / _SPOKES)
_RINGS = (0.5, 1.0, 1.25, 2.0)  # in radii of the cup: within it, its lip, the least of the object, and more of it
_GIVE = 0.0015  # unevenness that a lip follows
_MARGIN = 0.005
_GRAZING = 0.3  # least cosine between the approach and the line of sight


@kernel
def search_suction(
    around: Surroundings, lightness: Array, subjects: tr.Subjects, gripper: Gripper, search: tr.Search, given: Array
) -> Array:
    """The (k, t) trials of each object, laid out as those of `search_fingers`."""
    objects, first = len(subjects.wanted), len(given) + search.poses
    count = min(first + search.more // objects, len(given) + subjects.samples.shape[2])
    trials, scratch = full((objects, count + 1, tr.COLUMNS), 0, np.float64), make_scratch(around)
    best = np.inf
    for turn in range(2 * objects):
        if turn >= objects and best < tr.GOOD_RISK:
            break
        k, (start, stop) = turn % objects, (0, first) if turn < objects else (first, count)
        table, sample, least = trials[k], subjects.samples[subjects.wanted[k]], search.most_risk
        label, mass, _, ground, _ = tr.site_of(subjects, subjects.wanted[k], around.level)
        for t in range(start + 1, stop + 1):
            if t <= len(given):
                point, approach = row(given, t - 1, tr.POSITION), row(given, t - 1, tr.APPROACH)
            else:
                point, approach = _propose(sample, mass, t - 1 - len(given))
            lever = ((point[0] - mass[0]) ** 2 + (point[1] - mass[1]) ** 2) / 0.01
            if search.weights[_LEVER] * lever > least + 0.3:
                continue
            contact, fitted, terms, outcome = _seal(around, lightness, label, point, approach, gripper)
            if t == 1 and len(given):
                outcome = outcome if norm(minus(contact, point)) < _MARGIN and dot(fitted, approach) > 0.95 else tr.WEAK
            else:
                point, approach = contact, fitted
            put(table, t, tr.TERMS, (*terms, lever, 1 + approach[2]))
            axes, risk, obstacle = _axes(approach), tr.weigh(table, t, search.weights, 0, len(search.weights)), point
            if outcome == tr.FOUND and (risk > search.most_risk or dot(approach, unit(point)) < _GRAZING):
                outcome = tr.WEAK
            if outcome == tr.FOUND:
                outcome, obstacle = _way_in(around, scratch, label, point, axes, gripper, ground)
            put(table, t, tr.POSITION, (*point, *axes[1], *approach, *obstacle, 0.0, 0.0, risk, float(outcome)))
            if outcome == tr.FOUND:
                least, best = min(least, risk), min(best, risk)
            elif outcome > tr.NO_HOLD and (table[0, tr.OUTCOME] == tr.NO_HOLD or risk < table[0, tr.RISK]):
                for i in range(tr.TERMS):
                    table[0, i] = table[t, i]
    return trials


@loop_helper
def _propose(sample: Array, mass: Vector, number: int) -> tuple[Vector, Vector]:
    """A point of the surface and the way into it. Every other one is slid along its tangent plane to the middle."""
    j = number % sample.shape[1]
    point, inward = times(column(sample, j), 1.0), times((sample[3, j], sample[4, j], sample[5, j]), -1.0)
    away = minus(point, mass)
    slide = max(1 - number / 48, 0.0) * (1 - number % 2)
    return minus(point, times(minus(away, times(inward, dot(away, inward))), slide)), inward


@loop_helper
def _axes(approach: Vector) -> Axes:
    return axes_of(square_to((1.0, 0.0, 0.0) if abs(approach[0]) < 0.9 else (0.0, 1.0, 0.0), approach), approach)


@loop_helper
def _seal(
    around: Surroundings, lightness: Array, label: int, point: Vector, approach: Vector, gripper: Gripper
) -> tuple[Vector, Vector, tuple[float, float, float, float], int]:
    """Settle the cup on the surface. Return its pose, the terms leak, dropout, edge and seam, and the outcome."""
    radius, noise = gripper.cup_diameter / 2, around.lens[12] * dot(point, point)
    terms = 0.0, 0.0, 0.0, 0.0
    for _ in range(3):
        axes = _axes(approach)
        n = total = squares = along_x = along_y = spread = missing = off = light = 0.0
        darkest = 100.0
        for ring in _RINGS:
            for spoke in range(_SPOKES):
                a, b = ring * radius * _COSINES[spoke], ring * radius * _COSINES[spoke - _SPOKES // 4]
                x, y, _ = pixel_at(around, offset(point, axes, a, b, 0.0))
                is_own = x >= 0 and around.labels[y, x] == label
                if ring == _RINGS[-1]:
                    off += not is_own
                elif not is_own:
                    return point, approach, terms, tr.NO_HOLD
                elif not around.seen[y, x]:
                    missing += 1
                else:
                    deep = dot(minus(point_at(around, x, y), point), approach)
                    n, total, squares, spread = n + 1, total + deep, squares + deep * deep, spread + (a * a + b * b) / 2
                    along_x, along_y = along_x + a * deep, along_y + b * deep
                    light, darkest = light + lightness[y, x], min(darkest, lightness[y, x])
        if missing > _SPOKES:
            return point, approach, terms, tr.UNSEEN
        uneven = max(squares / n - (total / n) ** 2 - (along_x**2 + along_y**2) / spread / n - noise**2, 0.0)
        seam = min(((light / n - darkest) / (light / n + 10) / 0.4) ** 2, 2.0)
        terms = uneven / (_GIVE**2 + noise**2), missing / (3 * _SPOKES), off / _SPOKES, seam
        point = offset(point, axes, 0.0, 0.0, total / n)
        approach = unit(offset(approach, axes, -along_x / spread, -along_y / spread, 0.0))
        if dot(approach, axes[2]) > 0.995 and abs(total / n) < _GIVE:
            return point, approach, terms, tr.FOUND
    return point, approach, terms, tr.WEAK


@loop_helper
def _way_in(
    around: Surroundings, scratch: Scratch, label: int, point: Vector, axes: Axes, gripper: Gripper, ground: float
) -> tuple[int, Vector]:
    """Whether the cup and all behind it can come straight in, and what is in their way."""
    cup, length = gripper.cup_diameter / 2 + _MARGIN / 2, gripper.finger_length
    body = max(max(gripper.palm_width, gripper.palm_length), gripper.wrist_diameter) / 2 + _MARGIN
    lip = _MARGIN + 3 * around.lens[12] * dot(point, point)
    whole = length + gripper.palm_depth + WRIST_LENGTH
    _, index = overshoot(around, scratch, point, axes, (cup, cup, lip), (body, body, length - _MARGIN), whole)
    if index >= 0:
        return tr.BLOCKED, times(column(around.points, index), 1.0)
    aside, descent = math.sqrt(max(1 - axes[2][2] ** 2, 0.0)), -axes[2][2]
    if point[2] - max(aside * gripper.cup_diameter / 2, aside * body - descent * length) < ground:
        return tr.BLOCKED, (point[0], point[1], ground)
    behind = offset(point, axes, 0.0, 0.0, max(counting(-LANES), -3) * (length / 3))
    is_hidden = states_of(around, behind, label, ground) == SHADOW
    if bits(is_hidden):
        return tr.UNSEEN, last_of(behind, is_hidden)
    return tr.FOUND, point
