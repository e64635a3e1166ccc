"""What motion has shown about two parts of the scene. A verdict is tied to places, so it outlasts any segmentation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gestalt_perception.tracking.views import STILL, Range, View, carry, emptied, labels_at, spread
from gestalt_perception.types import Array

_WITNESSES = 32
_PRESENT, _GONE = 0.25, 0.6  # shares of a part's witnesses
_LEAST_PIXELS = 20


class Regrouping(NamedTuple):
    """Other labels for a view. Its own keep their numbers, though some may be left without a pixel."""

    labels: Array
    floors: list[float]  # least goodness of each, from what earlier frames showed and this one cannot


@dataclass(frozen=True, eq=False)
class Verdict:
    """Two parts that are one object or, with a seam between them, two."""

    parts: Array  # (2, n, 3) points on each
    seam: Array | None  # (4,) plane with the first part on its positive side

    @staticmethod
    def between(first: Array, second: Array, seam: Array | None) -> "Verdict":
        """The verdict on the parts that have these points."""
        return Verdict(np.array([spread(first, _WITNESSES), spread(second, _WITNESSES)], np.float64), seam)

    def after(self, motion: Array) -> "Verdict":
        """The verdict carried along by a 4×4 motion."""
        if self.seam is None:
            return Verdict(carry(motion, self.parts), None)
        normal = motion[:3, :3] @ self.seam[:3]
        return Verdict(carry(motion, self.parts), np.append(normal, self.seam[3] - normal @ motion[:3, 3]))

    def labels(self, seen: Range) -> list[int]:
        """The label that each part has in a view, or 0."""
        votes = [np.bincount(labels_at(seen, STILL, part), minlength=2)[1:] for part in self.parts]
        return [int(each.argmax()) + 1 if each.max() >= _PRESENT * _WITNESSES else 0 for each in votes]

    def is_void(self, view: View) -> bool:
        """Whether a part is seen to be gone."""
        return bool(emptied(view.range, STILL, self.parts).max() > _GONE)


def enforce(verdicts: Sequence[Verdict], view: View) -> Regrouping | None:
    """The view's labels as the verdicts have them.

    None if the view already agrees.
    """
    seen, floors = view.range, [0.0] * len(view.objects)
    goodness = [found.goodness for found in view.objects]
    for verdict in sorted(verdicts, key=lambda verdict: verdict.seam is not None):
        first, second = verdict.labels(seen)
        if not (first and second) or (first == second) == (verdict.seam is None):
            continue
        labels = seen.labels.copy()
        seen = seen._replace(labels=labels)
        if verdict.seam is None:
            labels[labels == max(first, second)] = min(first, second)
            goodness[min(first, second) - 1] = 0.0
            continue
        pixels = np.flatnonzero(labels == first)
        beyond = pixels[verdict.seam[:3] @ view.points.reshape(3, -1).take(pixels, axis=1) > -verdict.seam[3]]
        if _LEAST_PIXELS <= len(beyond) <= len(pixels) - _LEAST_PIXELS:
            floors[first - 1] = goodness[first - 1]
            floors.append(goodness[first - 1])
            goodness.append(goodness[first - 1])
            labels.ravel()[beyond] = len(floors)
    return None if seen is view.range else Regrouping(seen.labels, floors)
