"""Steady masks: an object whose place is unchanged keeps its mask when a frame merges, breaks up or misses it."""

from collections.abc import Sequence

import cv2
import numpy as np

from gestalt_perception.geometry.labels import look_up
from gestalt_perception.tracking.sightings import Evidence, Sighting
from gestalt_perception.tracking.views import View, probe
from gestalt_perception.types import Array

TRUSTED = 0.6  # goodness from which a mask is worth keeping
_PLAUSIBLE, _JOINING_MARGIN = 0.3, 0.1  # of goodness
_WHOLE = 0.7  # share of an object's visible witnesses that one segment must hold
_SPLINTER = 0.04  # share of its witnesses on a segment of their own, from which it counts as broken up
_REMNANT = 0.25  # a segment that keeps less of its pixels than this is dropped


def disputed(evidence: Evidence, is_recent: Array) -> Array:
    """Which of the last frame's objects the view merges with another, breaks up or misses."""
    votes, choices = evidence.votes, evidence.votes.shape[1]
    main = votes.argmax(axis=1)
    is_merged = np.bincount(main, is_recent & evidence.is_unchanged, choices)[main] > 1
    is_new = np.bincount(main, is_recent, choices) == 0
    is_new[0] = False
    is_broken = (votes.max(axis=1) < _WHOLE * evidence.same) | (votes[:, is_new] >= _SPLINTER).any(axis=1)
    return is_recent & (is_merged | is_broken | (main == 0))


def least_goodness(view: View, votes: Array) -> float:
    """How well the view must rate a disputed mask, whose witnesses fell so on its labels, to take it back.

    Joining what the view holds to be two things takes the most: a grasp on the gap is worse than one on a part.
    """
    parts = [view.objects[i].goodness for i in np.flatnonzero(votes[1:] >= _SPLINTER)]
    return max(_PLAUSIBLE, min(parts) - _JOINING_MARGIN if len(parts) > 1 else 0)


def restore(view: View, sightings: Sequence[Sighting], to_view: Array) -> Array:
    """The view's labels with these masks laid over them, under the labels that follow the view's own.

    A segment that they mostly cover gives them its rim, and is dropped if little else is left of it.
    """
    labels, count = view.range.labels, len(view.objects)
    painted = np.zeros_like(labels)
    for label, sighting in enumerate(sightings, count + 1):
        pixels = probe(view.range, to_view @ sighting.pose, sighting.found.points.astype(np.float64))[1]
        painted.ravel()[pixels[pixels > 0]] = label
    covered = painted > 0
    total = np.bincount(labels[labels > 0], minlength=count + 1)
    left = 1 - np.bincount(labels[covered], minlength=count + 1) / np.maximum(total, 1)
    left[0] = 1
    fate = look_up((left < _WHOLE).astype(np.uint16) + (left < _REMNANT), labels.ravel()).reshape(labels.shape)
    around = cv2.dilate(painted, np.ones((5, 5), np.uint8))
    merged = cv2.copyTo(around, ((fate > 1) | ((fate > 0) & (around > 0))).view(np.uint8), labels.copy())
    return cv2.copyTo(painted, (covered & ~view.excluded).view(np.uint8), merged) * ~view.excluded
