"""How a segment moved over its support between two views: as a whole, or one part of it only."""

import math
from dataclasses import dataclass

import numpy as np

from gestalt_perception.kernels.jit import kernel, loop_helper
from gestalt_perception.kernels.lanes import LANES, Lanes, counting, total
from gestalt_perception.tracking.views import (
    EMPTY,
    ON_SURFACE,
    STILL,
    Range,
    View,
    carried,
    carry,
    inverse,
    lanes_of,
    look,
    probe,
    spread,
)
from gestalt_perception.types import Array

_DENSE = 1500  # points from which a seam is placed
_EXPLAINED = 0.35  # a motion explains a change if it leaves less than this share of the misfit
_LEAST_SEEDS = 25
_BALANCE = 0.4  # fewer resting points than this, per moving one, may be the error of the motion
_MOST_STRAYS = 0.08  # share of the seeds that may lie on the wrong side of a seam
_LEAST_APART = 0.015  # between the middles of two parts, across their seam
_SLANT = 0.03  # margin that a seam loses by slanting against the motion
_THRIFT = 350.0  # misfit per metre moved, so that the least motion that fits wins
_HUG = 0.004  # a seam lies no further than this from the part that stayed
_FIRST_STEP, _LAST_STEP, _MAX_TRIALS = 0.008, 0.003, 60
_SHIFTS, _TURNS, _TURN_STEP = 8, 7, 0.3  # the first trials
_TURN_PER_SHIFT = 14.0  # radians per metre: a turn moves a typical object's ends as far as a shift does
_ANGLES = np.arange(36) * (math.pi / 36)


@dataclass(frozen=True, eq=False)
class Move:
    """A 4×4 motion in the new camera's frame. With a seam, only what ends up on its positive side moved."""

    motion: Array
    seam: Array | None = None  # (4,) plane

    def of(self, points: Array) -> Array:
        """The motion of the part that had these points."""
        if self.seam is None or carry(self.motion, points.mean(axis=0)) @ self.seam[:3] + self.seam[3] > 0:
            return self.motion
        return STILL


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two views, the camera's motion between them, and three axes of which the last is up."""

    old: View
    new: View
    forward: Array
    backward: Array
    axes: Array

    def explain(self, before: int, after: list[int]) -> Move | None:
        """The move that turns one old segment into these new ones, if there is one."""
        old, new = carry(self.forward, self.old.samples[before]), self.new.samples[after].reshape(-1, 3)
        left, entered = self._states(old, new, STILL)
        left, entered, drift = old[left == EMPTY], new[entered == EMPTY], new.mean(axis=0) - old.mean(axis=0)
        has_both = min(len(left), len(entered)) > 2
        guess = entered.mean(axis=0) - left.mean(axis=0) if has_both else drift
        for points in ((old, new), (left, entered))[: 1 + has_both]:  # fit all points, then only those that changed
            motion = self._search(*points, guess, drift)
            misfit = sum(np.count_nonzero(states == EMPTY) for states in self._states(old, new, motion))
            if misfit < _EXPLAINED * (len(left) + len(entered)):
                return Move(motion) if self._lands(left, entered, motion) else None
        seam = self._seam(before, after, motion) if has_both and self._lands(left, entered, motion) else None
        return None if seam is None else Move(motion, seam)

    def _states(self, old: Array, new: Array, motion: Array) -> tuple[Array, Array]:
        """What each view says about the other's points, if they moved so."""
        back = self.backward if motion is STILL else self.backward @ inverse(motion)
        return probe(self.new.range, motion, old)[0], probe(self.old.range, back, new)[0]

    def _lands(self, left: Array, entered: Array, motion: Array) -> bool:
        """Whether the motion takes the points that changed onto surfaces, and does not just hide them."""
        return bool((np.concatenate(self._states(left, entered, motion)) == ON_SURFACE).mean() > 0.5)

    def _search(self, old: Array, new: Array, *guesses: Array) -> Array:
        views = self.old.range, self.new.range, self.backward
        return _search(*views, old, new, self.axes, old.mean(axis=0), np.array(guesses) @ self.axes.T)

    def _seam(self, before: int, after: list[int], motion: Array) -> Array | None:
        """The plane between the points that only the motion explains and those that only rest explains."""
        old = carry(self.forward, spread(self.old.objects[before].points, _DENSE))
        new = spread(np.concatenate([self.new.objects[i].points for i in after]), _DENSE).astype(np.float64)
        resting, moving = (np.concatenate(self._states(old, new, each)) for each in (STILL, motion))
        if_moved, if_stayed = np.concatenate([carry(motion, old), new]), np.concatenate([old, new])
        moved = if_moved[(resting == EMPTY) & (moving == ON_SURFACE)]
        stayed = if_stayed[(resting == ON_SURFACE) & (moving == EMPTY)]
        if min(len(moved), len(stayed)) < max(_LEAST_SEEDS, _BALANCE * len(moved)):
            return None
        seam = separate(moved, stayed, self.axes, carry(motion - STILL, moved.mean(axis=0)))
        if seam is None:
            return None
        fits_moved = (if_moved @ seam[:3] + seam[3] > -_HUG) & (moving != EMPTY)
        fits_stayed = (if_stayed @ seam[:3] + seam[3] < _HUG) & (resting != EMPTY)
        unexplained = np.count_nonzero(~fits_moved & ~fits_stayed)
        return seam if unexplained < _EXPLAINED * min(len(moved), len(stayed)) else None


def warm_up_search(view: View) -> None:
    """Compile or load the kernels that run only once something moves."""
    points = np.ones((1, 3))
    _search(view.range, view.range, STILL, points, points, np.eye(3), points[0], np.ones((2, 3)))
    probe(view.range, STILL, points)


def separate(moved: Array, stayed: Array, axes: Array, shift: Array) -> Array | None:
    """An upright or level plane with `moved` on its positive side and `stayed` on the other, if there is one.

    Of planes that fit alike, it takes one that the shift runs along or straight away from.
    """
    normals = np.vstack([np.outer(np.cos(_ANGLES), axes[0]) + np.outer(np.sin(_ANGLES), axes[1]), axes[2]])
    normals = np.vstack([normals, -normals])
    moved, stayed = (np.sort(normals @ spread(points, 100).T, axis=1) for points in (moved, stayed))
    front, back = moved[:, 3], stayed[:, -4]
    cosines = normals @ shift / (np.linalg.norm(shift) + 1e-9)
    margins = front - back - _SLANT * np.abs(cosines) * np.sqrt(1.001 - cosines**2)
    best = int(np.argmax(np.where(moved[:, 50] - stayed[:, 50] > _LEAST_APART, margins, -np.inf)))
    at = min((front[best] + back[best]) / 2, back[best] + _HUG)
    strays = max(np.mean(moved[best] < at - _HUG), np.mean(stayed[best] > at + _HUG))
    return np.append(normals[best], -at) if strays < _MOST_STRAYS else None


@kernel
def _search(
    before: Range, after: Range, backward: Array, old: Array, new: Array, axes: Array, pivot: Array, guesses: Array
) -> Array:
    """The motion with the least misfit: shifts along one guess, turns at the other, then steps that shrink."""
    best, trial, motion, undoing = np.zeros(3), np.zeros(3), np.zeros((4, 4)), np.zeros((4, 4))
    least, step, failures = np.inf, _FIRST_STEP, 0
    for n in range(_MAX_TRIALS):
        for i in range(3):
            if n < _SHIFTS:
                trial[i] = guesses[0, i] * (n + 1) / _SHIFTS if i < 2 else 0.0
            elif n < _SHIFTS + _TURNS:
                trial[i] = guesses[1, i] if i < 2 else (n - _SHIFTS - _TURNS // 2) * _TURN_STEP / _TURN_PER_SHIFT
            else:
                trial[i] = best[i] + step * (n % 3 == i) * (1 - n % 2 * 2)
        _set_motion(motion, axes, pivot, trial, 1.0)
        _set_motion(undoing, axes, pivot, trial, -1.0)
        misfit = _THRIFT * math.sqrt(trial[0] ** 2 + trial[1] ** 2 + 4 * trial[2] ** 2)
        for j in range(0, max(len(old), len(new)), LANES):
            if j < len(old):
                misfit += _misfit(after, carried(motion, lanes_of(old, j)), len(old) - j)
            if j < len(new):
                misfit += _misfit(before, carried(backward, carried(undoing, lanes_of(new, j))), len(new) - j)
            if misfit >= least:
                break
        failures += n >= _SHIFTS + _TURNS
        if misfit < least:
            least, best[0], best[1], best[2], failures = misfit, trial[0], trial[1], trial[2], 0
        if failures == 6:
            step, failures = step / 2, 0
            if step < _LAST_STEP:
                break
    _set_motion(motion, axes, pivot, best, 1.0)
    motion[3, 3] = 1
    return motion


@loop_helper
def _misfit(seen: Range, points: tuple[Lanes, Lanes, Lanes], count: int) -> float:
    """Of the first points, each counts 1 if it is unseen, and 2 if its place is empty."""
    return total(look(seen, points)[0] * (counting(0) < count))


@kernel
def _set_motion(motion: Array, axes: Array, pivot: Array, trial: Array, way: float) -> None:
    """The motion that turns about the pivot and then shifts, or with `way` -1 its inverse."""
    cosine, sine = math.cos(trial[2] * _TURN_PER_SHIFT), way * math.sin(trial[2] * _TURN_PER_SHIFT)
    for i in range(3):
        motion[i, 3] = pivot[i] + (way > 0) * (trial[0] * axes[0, i] + trial[1] * axes[1, i])
        for j in range(3):
            level = axes[0, i] * axes[0, j] + axes[1, i] * axes[1, j]
            motion[i, j] = (
                cosine * level + sine * (axes[1, i] * axes[0, j] - axes[0, i] * axes[1, j]) + axes[2, i] * axes[2, j]
            )
            motion[i, 3] -= motion[i, j] * (pivot[j] + (way < 0) * (trial[0] * axes[0, j] + trial[1] * axes[1, j]))
