"""The search for grasps with two fingers: poses from each object's box and surface, then around the best so far."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, kernel, loop_helper, signed
from gestalt_perception.kernels.vectors import Vector, column, cross, dot, minus, norm, row, times
from gestalt_perception.manipulation import trials as tr
from gestalt_perception.manipulation.boxes import HIGH, LOW, center_of
from gestalt_perception.manipulation.glance import glance
from gestalt_perception.manipulation.pinch import GRAZING, LOCAL, try_pinch
from gestalt_perception.manipulation.profile import MOST_BINS, PROFILE_ROWS, Pose
from gestalt_perception.manipulation.surroundings import Surroundings, axes_of, make_scratch, offset
from gestalt_perception.manipulation.trials import Site, square_to, unit
from gestalt_perception.types import Array
from gestalt_perception.types.gripper import Gripper

_ALONG_BOX = 6  # the first poses run along the box's axes, and say why an object has no grasp
_FEWEST, _PER_RISK = 16, 300  # poses: the riskier the best grasp so far, the longer the search goes on
_SPARE = 30  # poses for an object that comes after one with a safe grasp, or in the first search has no hold at all
_SAFE = 0.1
_MANY_GOOD, _FEW_GOOD = 10, 3  # good grasps that end the search, before and after an object with a safe one
_STEEP = 0.75  # most that the closing axis may rise
_FIRST_VARIED = 12
_HIGH = 0.04  # over the fingertips, from which an obstacle meets the palm, and can be dodged by leaning
_NEIGHBOURHOOD = 0.035


@kernel
def search_fingers(
    around: Surroundings, subjects: tr.Subjects, gripper: Gripper, search: tr.Search, given: Array
) -> Array:
    """The (k, t) trials of each object. Trial 0 says why there may be no grasp; the `given` ones follow it.

    The first of those is tested just as it is. Of the others, only the pose is taken.
    """
    count = len(given) + search.last - search.first
    trials = full((len(subjects.wanted), count + 2, tr.COLUMNS), 0, np.float64)
    profile, scratch, is_served = empty((PROFILE_ROWS, MOST_BINS), f32), make_scratch(around), False
    for k in range(len(subjects.wanted)):
        table, sample, box = trials[k], subjects.samples[subjects.wanted[k]], subjects.boxes[subjects.wanted[k]]
        site, best, blocked = tr.site_of(subjects, subjects.wanted[k], around.level), signed(0), signed(0)
        table[0, tr.RISK], good = np.inf, 0
        for t in range(1, count + 1):
            number = search.first + t - 1 - len(given)
            is_spare = is_served or search.first == best == blocked == 0
            patience = min(_FEWEST + _PER_RISK * table[best, tr.RISK], _SPARE if is_spare else count)
            if t <= len(given):
                opened = given[t - 1, tr.WIDTH] + given[t - 1, tr.CLEARANCE]
                axes = axes_of(row(given, t - 1, tr.CLOSING), row(given, t - 1, tr.APPROACH))
                pose = Pose(row(given, t - 1, tr.POSITION), axes, given[t - 1, tr.WIDTH] / 2 + LOCAL, opened * (t == 1))
            elif t > patience or good >= (_FEW_GOOD if is_served else _MANY_GOOD):
                break
            else:
                is_varied = number % 6 >= 4 and number > _FIRST_VARIED
                dodges = blocked > 0 and (best == 0 or number % 6 == 4) and table[best, tr.RISK] > _SAFE
                if is_varied and (dodges or best > 0):
                    pose = _vary(number, table, blocked if dodges else best, dodges)
                else:
                    pose = _propose(number, site, sample, box, gripper.opening)
                if abs(pose.axes[1][2]) > _STEEP or dot(pose.axes[2], site.sight) < GRAZING or pose.axes[2][2] > 0.05:
                    continue
            has_room, nearest = glance(around, sample, site, pose, gripper, search.min_clearance)
            if not has_room and t > len(given) and number >= _ALONG_BOX:
                continue
            try_pinch(around, scratch, site, pose, nearest, gripper, search, profile, table, t)
            good += table[t, tr.OUTCOME] == tr.FOUND and table[t, tr.RISK] < tr.GOOD_RISK
            if table[t, tr.RISK] < min(table[best, tr.RISK], search.most_risk + 1):
                best = t
            if table[t, tr.OUTCOME] == tr.BLOCKED and table[t, tr.OBSTACLE + 2] > table[t, tr.POSITION + 2] + _HIGH:
                blocked = t
            says_why = t > len(given) and number < _ALONG_BOX and tr.NO_HOLD < table[t, tr.OUTCOME] < tr.FOUND
            if says_why and (table[0, tr.WIDTH] == 0 or table[t, tr.WIDTH] < table[0, tr.WIDTH]):
                for i in range(tr.TERMS):
                    table[0, i] = np.inf if i == tr.RISK else table[t, i]
        is_served |= table[best, tr.RISK] < _SAFE
    return trials


@loop_helper
def _propose(number: int, site: Site, sample: Array, box: Array, opening: float) -> Pose:
    """The pose with this number. Its approach is turned towards the line of sight if it would graze."""
    sides, kind = _sides(box), number % 6
    center = center_of(box)
    jitter = _spread(number, 2.0), _spread(number, 3.0), _spread(number, 5.0)
    lean = 0.8 * _spread(number, 7.0) ** 2 + 0.1
    approach = unit(minus(times(site.sight, lean * (number & 1)), minus((0.0, 0.0, 1.0), times(jitter, lean))))
    if number // 6 % 5 == 2:  # from the camera's side, as into a shelf
        approach = unit(minus((site.sight[0], site.sight[1], min(site.sight[2], -0.1)), times(jitter, 0.25)))
    origin, span, side = center, norm(sides) / 2, number // 6 % 2
    side = side if abs(box[side, 2]) < _STEEP and number // 6 % 5 < 4 else 2
    if number < _ALONG_BOX:
        deep = 2 - number // 2
        closing, approach = row(box, (deep + 1 + number % 2) % 3, 0), row(box, deep, 0)
        approach = times(approach, math.copysign(1.0, dot(approach, site.sight)))
    elif kind == 0 and sides[side] < opening and abs(box[side, 2]) < _STEEP:
        closing = row(box, side, 0)
        shift = 0.3 * _spread(number, 11.0)
        origin = offset(
            center, (row(box, 0, 0), row(box, 1, 0), row(box, 2, 0)), shift * sides[0], shift * sides[1], 0.0
        )
    elif kind == 1 and min(sides[0], sides[1]) < 1.2 * opening:
        turn = _spread(number, 11.0) ** 3 * math.pi / 2  # mostly across the view, where both sides are seen
        closing = _turned(unit(cross(site.sight, (1e-6, 0.0, 1.0))), turn)
        origin = site.mass
    else:
        j = _pick(sample, site.mass, number)
        origin, span = _widened(column(sample, j)), LOCAL
        normal = _widened((sample[3, j], sample[4, j], sample[5, j]))
        if kind % 2 and abs(normal[2]) < _STEEP + 0.1:
            closing = unit((normal[0], normal[1], normal[2] * (number // 6 % 3) / 2))
        else:
            closing = _narrow_way(sample, origin)
    if number >= _ALONG_BOX and number // 6 % 4 == 3:
        closing = square_to(closing, approach)
    approach = square_to(approach, closing)
    if number >= _ALONG_BOX and dot(approach, site.sight) < GRAZING:
        approach = square_to(minus(approach, times(site.sight, -0.5)), closing)
    return Pose(origin, axes_of(closing, approach), span, 0.0)


@loop_helper
def _vary(number: int, trials: Array, t: int, dodges: bool) -> Pose:
    """A pose near that of an earlier trial. One that dodges leans away from what was in that one's way."""
    position, step = row(trials, t, tr.POSITION), 0.05 + 0.3 * _spread(number, 11.0) ** 2
    axes = axes_of(row(trials, t, tr.CLOSING), row(trials, t, tr.APPROACH))
    origin = offset(position, axes, 0.06 * step * _spread(number, 13.0), 0.0, -0.01)
    closing = unit(offset(axes[1], axes, step * _spread(number, 2.0), 0.0, step * _spread(number, 3.0) / 2))
    approach = offset(axes[2], axes, step * _spread(number, 5.0), 0.0, 0.0)
    if dodges:
        toward, lean = minus(row(trials, t, tr.OBSTACLE), position), 0.45 + 0.3 * _spread(number, 7.0)
        x, y = math.copysign(lean, dot(toward, axes[0])), math.copysign(lean, dot(toward, axes[1]))
        approach = unit(offset(approach, axes, x * (number // 6 % 3 != 0), y * (number // 6 % 3 != 1), 0.0))
        closing = square_to(closing, approach)
    return Pose(origin, axes_of(closing, square_to(approach, closing)), trials[t, tr.WIDTH] / 2 + LOCAL, 0.0)


@loop_helper
def _sides(box: Array) -> Vector:
    return box[0, HIGH] - box[0, LOW], box[1, HIGH] - box[1, LOW], box[2, HIGH] - box[2, LOW]


@loop_helper
def _spread(number: int, prime: float) -> float:
    """A value in [-1, 1). For each prime the values spread evenly, and independently of another's."""
    value = number * math.sqrt(prime)
    return 2 * (value - int(value)) - 1


@loop_helper
def _widened(vector: Vector) -> Vector:
    return np.float64(vector[0]), np.float64(vector[1]), np.float64(vector[2])


@loop_helper
def _turned(level: Vector, angle: float) -> Vector:
    cosine, sine = math.cos(angle), math.sin(angle)
    return cosine * level[0] - sine * level[1], sine * level[0] + cosine * level[1], 0.0


@loop_helper
def _pick(sample: Array, mass: Vector, number: int) -> int:
    """Of two samples, the one that is higher and nearer to the centre of mass."""
    one, other = 2 * number % sample.shape[1], (2 * number + 1 + number // 128 * 2) % sample.shape[1]
    nearer = norm(minus(column(sample, other), mass)) - norm(minus(column(sample, one), mass))
    return one if sample[2, one] - sample[2, other] + nearer / 2 > 0 else other


@loop_helper
def _narrow_way(sample: Array, point: Vector) -> Vector:
    """The level direction in which the object is narrowest around a point: across a handle, or a rim."""
    n = sx = sy = xx = xy = yy = f32(0)
    for j in range(sample.shape[1]):
        x, y, z = sample[0, j] - f32(point[0]), sample[1, j] - f32(point[1]), sample[2, j] - f32(point[2])
        near = f32(x * x + y * y + f32(4) * z * z < f32(_NEIGHBOURHOOD**2))
        x, y = near * x, near * y
        n, sx, sy, xx, xy, yy = n + near, sx + x, sy + y, xx + x * x, xy + x * y, yy + y * y
    return _turned((0.0, 1.0, 0.0), math.atan2(2 * (xy - sx * sy / n), xx - yy - (sx * sx - sy * sy) / n) / 2)
