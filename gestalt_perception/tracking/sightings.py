"""An object as one frame saw it, and what a later frame says of that place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestalt_perception.kernels.jit import f32, kernel, loop_helper
from gestalt_perception.kernels.lanes import LANES, Lanes, bits, each, gather, load, store, total, where
from gestalt_perception.kernels.rows import add_to, put
from gestalt_perception.kernels.vectors import dot, minus
from gestalt_perception.tracking.views import EMPTY, ON_SURFACE, SAMPLES, Range, View, carried, lanes_of, look
from gestalt_perception.types import Array, SceneObject

LIGHTNESS = 0.5  # counts for less than hue, since shadows change it
_LAB, _HEIGHT, _ROWS = 3, 6, 7  # of a witness, after its place

_OTHER_COLOR = 12.0  # difference in Lab from which one witness is on something else
_POOLED_COLOR = 5.0  # the same for their mean, which has no noise
_POOLED_RISE = (0.4, 0.001, 0.0025)  # the same for the height: a share of the object's, within these bounds
_THIN = 0.015  # height under which depth may not show the place empty
_IN_SIGHT, _STRAYS, _STAINS, _MOST = 0.6, 0.04, 0.15, 0.5  # shares of the witnesses

Colors = tuple[Lanes, Lanes, Lanes]


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in one frame. The world is the base frame, or else the optical frame of the first view."""

    found: SceneObject  # in the optical frame
    pose: Array  # of the camera in the world
    witnesses: Array  # (7, n) points on it: place in the world, Lab colour, height over the support
    features: Array  # their mean, and then their root mean square distance from it


def sight(view: View, pose: Array) -> list[Sighting]:
    """The sightings of a view's objects, by a camera at this pose."""
    witnesses = np.empty((len(view.objects), _ROWS, SAMPLES), f32)
    features = np.empty((len(view.objects), _ROWS + 1))
    _witness(view.range, view.lab, view.height, view.samples, pose, witnesses, features)
    return [Sighting(found, pose, witnesses[i], features[i]) for i, found in enumerate(view.objects)]


class Evidence:
    """What a view says of the places of earlier sightings. Each array has one row for each."""

    def __init__(self, sightings: Sequence[Sighting], view: View, to_view: Array) -> None:
        count = len(sightings)
        witnesses = np.array([sighting.witnesses for sighting in sightings], f32).reshape(count, _ROWS, SAMPLES)
        shares, facts = np.empty((count, 3)), np.empty((count, 4), np.bool_)
        self.votes = np.zeros((count, len(view.objects) + 1))  # share of the witnesses that are the same, by label
        _testify(view.range, view.lab, view.height, view.excluded, witnesses, to_view, shares, facts, self.votes)
        self.outside, self.visible, self.same = shares.T
        self.has_stirred, self.is_unchanged, self.is_vacated, self.is_surely_gone = facts.T


@kernel
def _witness(
    seen: Range, lab: Array, height: Array, samples: Array, pose: Array, witnesses: Array, features: Array
) -> None:
    for k in range(len(samples)):
        out, squares = witnesses[k], 0.0
        for j in range(0, SAMPLES, LANES):
            points = lanes_of(samples[k], j)
            pixel = look(seen, points)[1]
            for i, values in enumerate((*carried(pose, points), *_color(lab, pixel), gather(height, (0, 0), pixel))):
                store(out, (i, j), values)
            for lane in range(j == 0, LANES if bits(pixel == 0) else 0):  # at the very border there is no pixel
                for i in range(_ROWS if bits(pixel == 0) >> lane & 1 else 0):
                    out[i, j + lane] = out[i, j + lane - 1]
        for i in range(_ROWS):
            features[k, i], spread = _mean(out, i), each(0)
            for j in range(0, SAMPLES if i < _LAB else 0, LANES):
                apart = load(out, (i, j)) - features[k, i]
                spread += apart * apart
            squares += total(spread)
        features[k, _ROWS] = math.sqrt(squares / SAMPLES + 1e-5)


@kernel
def _testify(
    seen: Range, lab: Array, height: Array, excluded: Array, witnesses: Array, to_view: Array,
    shares: Array, facts: Array, votes: Array,
) -> None:  # fmt: skip
    """Fill in the columns of `Evidence`, from the verdict on each witness."""
    sums, labels = np.empty((1, 9)), np.empty(LANES, np.int32)
    for k in range(len(witnesses)):
        table, sums[0] = witnesses[k], 0.0
        for j in range(0, SAMPLES, LANES):
            state, pixel = look(seen, carried(to_view, (load(table, (0, j)), load(table, (1, j)), load(table, (2, j)))))
            is_on, now = state == ON_SURFACE, _color(lab, pixel)
            then = load(table, (_LAB, j)), load(table, (_LAB + 1, j)), load(table, (_LAB + 2, j))
            is_excluded = is_on & gather(excluded, (0, 0), pixel)
            is_same = (is_on > is_excluded) > _is_recolored(lab, pixel, is_on, then, now)
            rise = gather(height, (0, 0), pixel) - load(table, (_HEIGHT, j))
            counts = total(pixel == 0), total(is_on), total(is_same), total(state == EMPTY), total(is_excluded)
            add_to(sums, 0, 0, (*counts, total(is_same * rise)))
            for i in range(3):
                sums[0, 6 + i] += total(is_same * (now[i] - then[i]))
            store(labels, (0,), where(is_same, gather(seen.labels, (0, 0), pixel), -1))
            for label in labels:
                if label >= 0:
                    votes[k, label] += 1 / SAMPLES
        _conclude(sums[0], _mean(table, _HEIGHT), shares, facts, k)


@loop_helper
def _conclude(sums: Array, height: float, shares: Array, facts: Array, k: int) -> None:
    """`sums` counts the witnesses that are outside, on a surface, the same, in empty space and excluded. Then come
    the changes of height and colour, summed over those that are the same.
    """
    outside, on, same = sums[0] / SAMPLES, sums[1] / SAMPLES, sums[2] / SAMPLES
    empty, excluded = sums[3] / SAMPLES, sums[4] / SAMPLES
    put(shares, k, 0, (outside, on + empty, same))

    # Depth is too coarse to show at any one point that a thin thing has left, and so is colour for a pale one.
    (share, least, most), count = _POOLED_RISE, max(sums[2], 1.0)
    differs = abs(sums[5]) / count > min(max(share * height, least), most)
    differs |= math.sqrt(sums[6] ** 2 + sums[7] ** 2 + sums[8] ** 2) / count > _POOLED_COLOR

    has_stirred = empty > _STRAYS or on - same - excluded > _STAINS or differs
    is_vacated = empty + on - same + same * differs > _MOST  # and not just hidden
    facts[k, 0], facts[k, 1], facts[k, 2] = (
        has_stirred,
        same > _IN_SIGHT and excluded == 0 and not has_stirred,
        is_vacated,
    )
    # From close by, the exposure and the support may be others, so here only depth counts wherever it can.
    facts[k, 3] = is_vacated if height < _THIN else empty > _MOST


@loop_helper
def _mean(table: Array, i: int) -> float:
    sums = each(0)
    for j in range(0, SAMPLES, LANES):
        sums += load(table, (i, j))
    return total(sums) / SAMPLES


@loop_helper
def _color(lab: Array, pixel: Lanes) -> Colors:
    return LIGHTNESS * gather(lab, (0, 0, 0), pixel), gather(lab, (1, 0, 0), pixel), gather(lab, (2, 0, 0), pixel)


@loop_helper
def _is_recolored(lab: Array, pixel: Lanes, is_on: Lanes, then: Colors, now: Colors) -> Lanes:
    """Of the witnesses on a surface, those whose colour neither their pixel has now nor one beside it."""
    for n in range(5, 14):
        apart = minus(now, then)
        is_on = is_on & (dot(apart, apart) >= _OTHER_COLOR**2)
        if not bits(is_on):
            break
        now = _color(lab, is_on * (pixel + (n // 3 % 3 - 1) * lab.shape[2] + (n % 3 - 1)))
    return is_on
