"""Steady masks: an object that lies still keeps its mask when a frame merges it, breaks it up or misses it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gestalt_perception.geometry.sight import EMPTY, ON_SURFACE, look
from gestalt_perception.kernels.jit import kernel
from gestalt_perception.kernels.vectors import row
from gestalt_perception.tracking.views import STILL, Range, View, carried, carry, probe
from gestalt_perception.types import Array, SceneObject

_IN_PLACE, _LEFT = 0.6, 0.06  # shares of an object's points that must be on a surface, and may be in empty space
_WHOLE = 0.7  # share of its visible points that one segment must hold
_SPLINTER = 0.04  # share of its points on a segment of their own, from which it counts as broken up
_WITNESSES = 64
TRUSTED = 0.6  # goodness from which a mask is worth keeping
_REMNANT = 0.25  # a segment that keeps less of its pixels than this is dropped


@dataclass(eq=False)
class _Mask:
    found: SceneObject  # as a frame last found it unaided
    pose: Array  # of the camera in that frame
    samples: Array  # in the frame of the first view
    doubts: int  # frames that disagreed with it, less those that agreed


class SteadyMasks:
    """The masks of the last frame's objects, by id."""

    def __init__(self) -> None:
        self._masks: dict[int, _Mask] = {}
        self._held: set[int] = set()

    def restore(self, view: View, pose: Array, most_doubts: int) -> tuple[Array, list[SceneObject]] | None:
        """Labels with the doubted masks put back, and the object behind each label; None if all agree."""
        if not self._masks:
            return None
        to_view, count, choices = np.linalg.inv(pose), len(self._masks), len(view.objects) + 1
        states, labels = probe(view.range, to_view, np.concatenate([mask.samples for mask in self._masks.values()]))
        owners, seen = np.arange(len(states)) * count // len(states), states == ON_SURFACE
        votes = np.bincount((owners * choices + labels)[seen], minlength=count * choices).reshape(count, choices)
        visible, main, size = votes.sum(axis=1), votes.argmax(axis=1), len(states) / count
        at_rest = (visible > _IN_PLACE * size) & (np.bincount(owners, states == EMPTY) < _LEFT * size)
        is_merged = np.bincount(main, visible > _IN_PLACE * size)[main] > 1
        is_new = np.bincount(np.append(main, 0), minlength=choices) == 0
        is_broken = (votes.max(axis=1) < _WHOLE * visible) | (votes[:, is_new] >= _SPLINTER * size).any(axis=1)
        doubted = at_rest & (is_merged | is_broken | (main == 0))
        for (id, mask), is_doubted in zip(self._masks.items(), doubted.tolist(), strict=True):
            is_doubted &= mask.found.goodness >= TRUSTED
            mask.doubts = mask.doubts + 1 if is_doubted else max(mask.doubts - 1, 0)
            if mask.doubts > most_doubts:
                mask.doubts = 0
            elif is_doubted:
                self._held.add(id)
        if not self._held:
            return None
        held = [self._masks[id] for id in self._held]
        return _overlay(view, held, to_view), [*view.objects, *(mask.found for mask in held)]

    def remember(self, view: View, ids: Sequence[int], pose: Array) -> None:
        """Take the masks of a frame's final objects, but for those that were themselves put back."""
        earlier, self._masks = self._masks, {}
        for id, found, samples in zip(ids, view.objects, carry(pose, view.samples[:, :_WITNESSES]), strict=True):
            doubts = earlier[id].doubts if id in earlier else 0
            self._masks[id] = earlier[id] if id in self._held else _Mask(found, pose, samples, doubts)
        self._held = set()


def warm_up_masks(view: View) -> None:
    """Compile or load the kernels that run only once a mask is put back."""
    _paint(view.range, STILL, np.ones((1, 3), np.float32), 1, _overlay(view, [], STILL))


def _overlay(view: View, masks: Sequence[_Mask], to_view: Array) -> Array:
    labels = view.range.working_labels()
    painted = np.zeros_like(labels)
    for label, mask in enumerate(masks, len(view.objects) + 1):
        _paint(view.range, to_view @ mask.pose, mask.found.points, label, painted)
    _merge(labels.ravel(), painted.ravel(), cv2.dilate(painted, np.ones((5, 5), np.uint8)).ravel(), len(view.objects))
    return labels


@kernel
def _paint(seen: Range, motion: Array, points: Array, label: int, image: Array) -> None:
    """Label the pixels at which these points, after a motion, lie on a surface."""
    depth, _, lens = seen
    for i in range(len(points)):
        state, x, y = look(depth, lens, carried(motion, row(points, i, 0)))
        if state == ON_SURFACE:
            image[y, x] = label


@kernel
def _merge(labels: Array, painted: Array, around: Array, count: int) -> None:
    """Lay the painted masks over the labels. A segment that they mostly cover gives them its rim, and is dropped."""
    total, kept = np.zeros(count + 1), np.zeros(count + 1)
    for i in range(labels.size):
        if labels[i] > 0:
            total[labels[i]] += 1
            kept[labels[i]] += painted[i] == 0
    for i in range(labels.size):
        label = labels[i]
        if painted[i] > 0:
            labels[i] = painted[i]
        elif label > 0 and kept[label] < _WHOLE * total[label] and (around[i] or kept[label] < _REMNANT * total[label]):
            labels[i] = around[i]
