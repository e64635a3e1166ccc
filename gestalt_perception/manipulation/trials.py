"""What the searches for grasps share: the table of trials, and the choice of the best distinct ones.

A trial is a row of numbers in the level frame. Its score is exp(-risk), and its risk a weighted sum of named terms.
"""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import kernel, loop_helper, signed
from gestalt_perception.kernels.lanes import LANES, each, total
from gestalt_perception.kernels.rows import put
from gestalt_perception.kernels.vectors import Vector, cross, dot, minus, norm, row, times
from gestalt_perception.manipulation.boxes import center_of, sides_of, turned, write_pose
from gestalt_perception.manipulation.faces import NORMALS, POINTS, lanes_at
from gestalt_perception.types import Array

POSITION, CLOSING, APPROACH, OBSTACLE = 0, 3, 6, 9  # columns at which vectors start
WIDTH, CLEARANCE, RISK, OUTCOME, TERMS = range(12, 17)
COLUMNS = TERMS + 12
NO_HOLD, TOO_WIDE, BLOCKED, UNSEEN, WEAK, FOUND = range(6)  # how a trial ended
CAUSES = {
    TOO_WIDE: "wider than the gripper opens",
    BLOCKED: "something is in the way",
    UNSEEN: "the way in was not seen",
    WEAK: "it would not hold",
}
MOST_GRASPS = 6  # of one object
GOOD_SCORE = 0.88
GOOD_RISK = -math.log(GOOD_SCORE)
_DISHED, _HOLLOW = 0.003, 0.2  # a surface that sinks this far on average fills this share of its box
_SAME_PLACE, _SAME_WAY = 0.02, math.cos(math.radians(25))


class Subjects(NamedTuple):
    """The objects of a frame, and which of them are to be grasped."""

    wanted: Array  # indices
    first_label: int
    centroids: Array  # in the camera's frame, and the rest in the level frame
    samples: Array
    boxes: Array
    ground: Array


class Site(NamedTuple):
    """One object."""

    label: int
    mass: Vector  # where its centre of mass is taken to be
    sight: Vector  # the line of sight to it
    ground: float  # the height of its support
    volume: float  # of its box, or a share of that if it is hollow


class Search(NamedTuple):
    """How to search, for each object alike."""

    weights: Array  # of the terms
    min_clearance: float
    most_risk: float
    poses: int  # that each object gets at first, at most
    more: int  # the work for all together if those give no good grasp, in poses that are dropped at a glance


@loop_helper
def site_of(subjects: Subjects, i: int, level: Array) -> Site:
    """The centre of mass is put between those of the box and of the seen surface."""
    center, surface = center_of(subjects.boxes[i]), turned(level, row(subjects.centroids, i, 0))
    mass = minus(center, times(minus(center, surface), 1 / 3))
    (x, y, z), sample, bulge = sides_of(subjects.boxes[i]), subjects.samples[i], each(0)
    for j in range(0, sample.shape[1], LANES):  # the normals of a bowl point towards its middle
        bulge = bulge + dot(minus(lanes_at(sample, POINTS, j), surface), lanes_at(sample, NORMALS, j))
    depth = max(min(x, y), min(max(x, y), z) / 2)  # of what stands, only one face may be seen
    volume = max(x, y) * depth * z * (_HOLLOW if total(bulge) < -_DISHED * sample.shape[1] else 1.0)
    return Site(subjects.first_label + i, mass, unit(mass), subjects.ground[i], volume)


@loop_helper
def weigh(trials: Array, t: int, weights: Array, start: int, stop: int) -> float:
    """The weighted sum of some of a trial's terms."""
    risk = 0.0
    for i in range(start, stop):
        risk += weights[i] * trials[t, TERMS + i]
    return risk


@loop_helper
def unit(vector: Vector) -> Vector:
    return times(vector, 1 / (norm(vector) + 1e-12))


@loop_helper
def square_to(vector: Vector, axis: Vector) -> Vector:
    """The direction nearest to a vector that is square to a unit axis."""
    return unit(minus(vector, times(axis, dot(vector, axis))))


@kernel
def read_poses(poses: Array, level: Array, trials: Array) -> None:
    """Fill in trials from rows of a position and a quaternion in the camera's frame, a width and a clearance."""
    for t in range(len(poses)):
        (x, y, z), w = row(poses, t, 3), poses[t, 6]
        closing = 2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)
        approach = 2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)
        put(trials, t, POSITION, (*turned(level, row(poses, t, 0)), *turned(level, closing), *turned(level, approach)))
        put(trials, t, WIDTH, (poses[t, 7], poses[t, 8], float(t), float(FOUND)))


@kernel
def choose_distinct(trials: Array, failed: Array, level: Array, has_fingers: bool) -> tuple[Array, Array, Array]:
    """Of (k, t) trials, each object's best ones that are unlike each other and those that `failed`.

    Return their poses in the camera's frame, their columns before `TERMS` with their index after those, and how many
    each object has. For an object with none, the first place holds its trial 0, which says why.
    """
    chosen = full((len(trials), MOST_GRASPS, TERMS + 1), 0, np.float64)
    poses = full((len(trials), MOST_GRASPS, 7), 0, np.float64)
    counts, is_open = full((len(trials),), 0, np.int64), empty((trials.shape[1],), np.bool_)
    for k in range(len(trials)):
        table = trials[k]
        for t in range(len(table)):
            is_open[t] = table[t, OUTCOME] == FOUND
        for turn in range(-len(failed), MOST_GRASPS):
            best = signed(0)
            for t in range(len(table)):
                best = t if is_open[t] and (not is_open[best] or table[t, RISK] < table[best, RISK]) else best
            if turn >= 0:
                approach, closing = row(table, best, APPROACH), row(table, best, CLOSING)
                across = cross(times(closing, math.copysign(1.0, closing[0])), approach)
                write_pose(row(table, best, POSITION), across, approach, level, poses[k, turn])
                for i in range(TERMS + 1):
                    chosen[k, turn, i] = table[best, i] if i < TERMS else best
                if not is_open[best]:
                    break
                counts[k] = turn + 1
            other, index = (table, best) if turn >= 0 else (failed, -1 - turn)
            for t in range(len(table)):
                is_open[t] = is_open[t] and not are_alike(table, t, other, index, has_fingers)
    return poses, chosen, counts


@loop_helper
def are_alike(one: Array, i: int, other: Array, j: int, has_fingers: bool) -> bool:
    """Whether two grasps hold the same place in the same way. A deeper or shallower bite makes no other grasp."""
    approach, apart = row(one, i, APPROACH), minus(row(one, i, POSITION), row(other, j, POSITION))
    is_near = dot(apart, apart) - 0.75 * dot(apart, approach) ** 2 < _SAME_PLACE**2
    closes_alike = abs(dot(row(one, i, CLOSING), row(other, j, CLOSING))) > _SAME_WAY or not has_fingers
    return is_near and closes_alike and dot(approach, row(other, j, APPROACH)) > _SAME_WAY
