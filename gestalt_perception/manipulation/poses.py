"""The poses in which two fingers are tried. Each follows from a number, so that a search is the same every time."""

import math

import numpy as np

from gestalt_perception.kernels.jit import f32, loop_helper
from gestalt_perception.kernels.vectors import Vector, column, cross, dot, minus, norm, row, times
from gestalt_perception.manipulation import trials as tr
from gestalt_perception.manipulation.boxes import center_of, sides_of
from gestalt_perception.manipulation.profile import Pose
from gestalt_perception.manipulation.surroundings import axes_of, offset
from gestalt_perception.manipulation.trials import Site, square_to, unit
from gestalt_perception.types import Array

ALONG_BOX = 6  # the first poses run along the box's axes
LOCAL = 0.005  # the span of a pose on the surface
_GRAZING = 0.35  # least cosine between the approach and the line of sight: the side that the hand meets must be seen
_STEEP = 0.75  # most that the closing axis may rise
_NEIGHBOURHOOD = 0.035


@loop_helper
def is_allowed(pose: Pose, site: Site) -> bool:
    """Whether the hand comes from the camera's side and not from below, with neither finger under the other."""
    _, closing, approach = pose.axes
    return abs(closing[2]) <= _STEEP and dot(approach, site.sight) >= _GRAZING and approach[2] <= 0.05


@loop_helper
def propose(number: int, site: Site, sample: Array, box: Array, opening: float) -> Pose:
    """A likely pose, from the box or the surface. Its approach turns towards the line of sight if it would graze."""
    sides, kind = sides_of(box), number % 6
    center = center_of(box)
    jitter = _spread(number, 2.0), _spread(number, 3.0), _spread(number, 5.0)
    lean = 0.8 * _spread(number, 7.0) ** 2 + 0.1
    approach = unit(minus(times(site.sight, lean * (number & 1)), minus((0.0, 0.0, 1.0), times(jitter, lean))))
    if number // 6 % 5 == 2:  # from the camera's side, as into a shelf
        approach = unit(minus((site.sight[0], site.sight[1], min(site.sight[2], -0.1)), times(jitter, 0.25)))
    origin, span, side = center, norm(sides) / 2, number // 6 % 2
    side = side if abs(box[side, 2]) < _STEEP and number // 6 % 5 < 4 else 2
    if number < ALONG_BOX:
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
    if number >= ALONG_BOX and number // 6 % 4 == 3:
        closing = square_to(closing, approach)
    approach = square_to(approach, closing)
    if number >= ALONG_BOX and dot(approach, site.sight) < _GRAZING:
        approach = square_to(minus(approach, times(site.sight, -0.5)), closing)
    return Pose(origin, axes_of(closing, approach), span, 0.0)


@loop_helper
def anywhere(number: int, site: Site, sample: Array) -> Pose:
    """A pose at any of the object's points, which leans and closes any way.

    Every third is nearly upright across an end of the object, where a neck or a handle may stick out.
    """
    origin = _widened(column(sample, number % sample.shape[1]))
    lean, closing = 1.0, _turned((1.0, 0.0, 0.0), math.pi * _spread(number, 5.0))
    if number % 3 == 0:
        for j in range(number + 1, number + 4):
            other = _widened(column(sample, j % sample.shape[1]))
            origin = other if norm(minus(other, site.mass)) > norm(minus(origin, site.mass)) else origin
        lean, closing = 0.3, unit(cross(minus(origin, site.mass), (1e-6, 0.0, 1.0)))
    approach = unit((lean * _spread(number, 2.0), lean * _spread(number, 3.0), -1.0))
    return Pose(origin, axes_of(square_to(closing, approach), approach), LOCAL, 0.0)


@loop_helper
def vary(number: int, trials: Array, t: int) -> Pose:
    """A pose near that of an earlier trial."""
    position, step = row(trials, t, tr.POSITION), 0.05 + 0.45 * _spread(number, 11.0) ** 2
    axes = axes_of(row(trials, t, tr.CLOSING), row(trials, t, tr.APPROACH))
    origin = offset(position, axes, 0.04 * step * _spread(number, 13.0), 0.0, -0.01)
    closing = unit(offset(axes[1], axes, step * _spread(number, 2.0), 0.0, step * _spread(number, 3.0)))
    approach = square_to(offset(axes[2], axes, step * _spread(number, 5.0), 0.0, 0.0), closing)
    return Pose(origin, axes_of(closing, approach), trials[t, tr.WIDTH] / 2 + LOCAL, 0.0)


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
