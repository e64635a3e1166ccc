"""An object as one frame saw it, and what a later frame says of that place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestalt_perception.geometry.sight import EMPTY, ON_SURFACE, look
from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.kernels.vectors import row
from gestalt_perception.tracking.views import SAMPLES, Range, View, carried
from gestalt_perception.types import Array, SceneObject

LIGHTNESS = 0.5  # counts for less than hue, since shadows change it
_LAB, _HEIGHT, _COLUMNS = 3, 6, 7  # of a witness, after its place
_OUTSIDE, _HIDDEN, _SAME, _EMPTY, _RECOLORED, _EXCLUDED = range(6)  # what a frame says of a witness

_OTHER_COLOR = 12.0  # difference in Lab from which one witness is on something else
_POOLED_COLOR = 5.0  # the same for their mean, which has no noise
_POOLED_RISE = (0.4, 0.001, 0.0025)  # the same for the height: a share of the object's, within these bounds
_THIN = 0.015  # height under which depth may not show the place empty
_IN_SIGHT, _STRAYS, _STAINS, _MOST = 0.6, 0.04, 0.15, 0.5  # shares of the witnesses


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in one frame. The world is the base frame, or else the optical frame of the first view."""

    found: SceneObject  # in the optical frame
    pose: Array  # of the camera in the world
    witnesses: Array  # (n, 7) points on it: place in the world, Lab colour, height over the support
    features: Array  # their mean, and then their root mean square distance from it


def sight(view: View, pose: Array) -> list[Sighting]:
    """The sightings of a view's objects, by a camera at this pose."""
    witnesses = np.empty((len(view.objects), SAMPLES, _COLUMNS))
    features = np.zeros((len(view.objects), _COLUMNS + 1))
    _witness(view.range, view.lab, view.height, view.samples, pose, witnesses, features)
    return [Sighting(found, pose, witnesses[i], features[i]) for i, found in enumerate(view.objects)]


class Evidence:
    """What a view says of the places of earlier sightings. Each array has one row for each."""

    def __init__(self, sightings: Sequence[Sighting], view: View, to_view: Array) -> None:
        count = len(sightings)
        witnesses = np.array([each.witnesses for each in sightings]).reshape(count, SAMPLES, _COLUMNS)
        shares, shifts = np.zeros((count, 6)), np.zeros((count, 4))
        self.votes = np.zeros((count, len(view.objects) + 1))  # share of the witnesses that are the same, by label
        _testify(view.range, view.lab, view.height, view.excluded, witnesses, to_view, shares, shifts, self.votes)
        self.outside, hidden, self.same, empty, recolored, excluded = shares.T
        self.visible = 1 - self.outside - hidden

        # Depth is too coarse to show at any one point that a thin thing has left, and so is colour for a pale one.
        share, least, most = _POOLED_RISE
        heights = witnesses[:, :, _HEIGHT].sum(axis=1) / SAMPLES
        rise = np.minimum(np.maximum(share * heights, least), most)
        shifts /= np.maximum(self.same, 1 / SAMPLES)[:, None]
        differs = (np.abs(shifts[:, 3]) > rise) | ((shifts[:, :3] ** 2).sum(axis=1) > _POOLED_COLOR**2)

        self.has_stirred = (empty > _STRAYS) | (recolored > _STAINS) | differs
        self.is_unchanged = (self.same > _IN_SIGHT) & (excluded == 0) & ~self.has_stirred
        self.is_vacated = empty + recolored + excluded + self.same * differs > _MOST  # and not just hidden
        # From close by, the exposure and the support may be others, so here only depth counts wherever it can.
        self.is_surely_gone = np.where(heights < _THIN, self.is_vacated, empty > _MOST)


@kernel
def _witness(
    seen: Range, lab: Array, height: Array, samples: Array, pose: Array, witnesses: Array, features: Array
) -> None:
    depth, _, lens = seen
    for k in range(len(samples)):
        points, out, squares = samples[k], witnesses[k], 0.0
        for j in range(SAMPLES):
            _, x, y = look(depth, lens, row(points, j, 0))
            out[j, 0], out[j, 1], out[j, 2] = carried(pose, row(points, j, 0))
            out[j, _LAB], out[j, _LAB + 1], out[j, _LAB + 2] = LIGHTNESS * lab[0, y, x], lab[1, y, x], lab[2, y, x]
            out[j, _HEIGHT] = height[y, x]
            if x == 0 and j > 0:  # at the very border, where `look` gives no pixel
                for i in range(_COLUMNS):
                    out[j, i] = out[j - 1, i]
            for i in range(_COLUMNS):
                features[k, i] += out[j, i] / SAMPLES
        for j in range(SAMPLES):
            for i in range(3):
                squares += (out[j, i] - features[k, i]) ** 2
        features[k, _COLUMNS] = math.sqrt(squares / SAMPLES + 1e-5)


@kernel
def _testify(
    seen: Range, lab: Array, height: Array, excluded: Array, witnesses: Array, to_view: Array,
    shares: Array, shifts: Array, votes: Array,
) -> None:  # fmt: skip
    """Add up the share of each verdict on the witnesses, and of those that are the same, the shifts and the labels."""
    depth, labels, lens = seen
    for k in range(len(witnesses)):
        table = witnesses[k]
        for j in range(SAMPLES):
            state, x, y = look(depth, lens, carried(to_view, row(table, j, 0)))
            verdict = _OUTSIDE if x == 0 else _EMPTY if state == EMPTY else _HIDDEN
            if state == ON_SURFACE:
                verdict = _EXCLUDED if excluded[y, x] else _SAME if _is_near(lab, x, y, table, j) else _RECOLORED
            shares[k, verdict] += 1 / SAMPLES
            if verdict == _SAME:
                votes[k, labels[y, x]] += 1 / SAMPLES
                shifts[k, 3] += (height[y, x] - table[j, _HEIGHT]) / SAMPLES
                for i in range(3):
                    shifts[k, i] += (lab[i, y, x] * (LIGHTNESS if i == 0 else 1.0) - table[j, _LAB + i]) / SAMPLES


@helper
def _is_near(lab: Array, x: int, y: int, table: Array, j: int) -> bool:
    """Whether a pixel or one beside it has a witness's colour."""
    lightness, a, b = row(table, j, _LAB)
    for n in range(4, 13):  # the middle one first
        u, v = x + n % 3 - 1, y + n // 3 % 3 - 1
        gap = (LIGHTNESS * lab[0, v, u] - lightness) ** 2 + (lab[1, v, u] - a) ** 2 + (lab[2, v, u] - b) ** 2
        if gap < _OTHER_COLOR**2:
            return True
    return False
