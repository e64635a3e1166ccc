"""Giving each object the id that it had before."""

import math
from dataclasses import dataclass

import numpy as np

from gestalt_perception.geometry.sight import pixel_of
from gestalt_perception.kernels.jit import kernel
from gestalt_perception.kernels.vectors import row
from gestalt_perception.tracking.views import View, carry, emptied
from gestalt_perception.types import Array

# The differences at which two sightings stop being the same object; they add as a vector.
_REACH, _COLOR, _LOG_SIZE = 0.15, 45.0, 1.6
_STALE = 0.25  # by this much an object that the last frame saw is preferred
_LIGHTNESS = 0.5  # counts for less than hue, since shadows change it


@dataclass(eq=False)
class Track:
    """An object, as it was last seen."""

    id: int
    features: Array  # centroid in the frame of the first view, Lab colour, and the logarithm of its size
    samples: Array  # in the frame of the camera that saw it
    pose: Array  # of that camera
    seen: float
    sightings: float = 1  # infinite for those of a first frame, which has nothing to be compared with
    skipped_until: float = -math.inf

    def is_gone(self, view: View, pose: Array) -> bool:
        """Whether the view shows its place empty, and not just hidden."""
        return bool(emptied(view.range, np.linalg.inv(pose) @ self.pose, self.samples[None])[0] > 0.5)


class Identities:
    """The objects seen lately."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._last_id = 0

    def expire(self, since: float, now: float, keep: Track | None) -> None:
        """Forget the objects not seen since a time, but for those that are skipped and the one to keep."""
        self.tracks = [
            track for track in self.tracks if track.seen >= since or track.skipped_until > now or track is keep
        ]

    def assign(self, view: View, pose: Array, now: float) -> list[Track]:
        """The track of each of the view's objects: the best matches first, then new ones."""
        features = np.empty((len(view.objects), 7))
        _describe(view.samples, view.lab, view.range.lens, features)
        features[:, :3] = carry(pose, features[:, :3])
        costs = _costs(features, np.array([track.features for track in self.tracks]).reshape(-1, 7))
        matches: dict[int, Track] = {}
        pairs, taken = np.flatnonzero(costs < 1), set()
        latest = max((track.seen for track in self.tracks), default=now)
        costs += [_STALE * (track.seen < latest) for track in self.tracks]
        for pair in pairs[costs.ravel()[pairs].argsort()].tolist():
            i, j = divmod(pair, len(self.tracks))
            if i not in matches and j not in taken:
                matches[i] = track = self.tracks[j]
                track.features, track.samples, track.pose, track.seen = features[i], view.samples[i], pose, now
                track.sightings += 1
                taken.add(j)
        for i in range(len(features)):
            if i not in matches:
                self._last_id += 1
                matches[i] = Track(
                    self._last_id, features[i], view.samples[i], pose, now, 1 if costs.size else math.inf
                )
                self.tracks.append(matches[i])
        return [matches[i] for i in range(len(features))]


@kernel
def _describe(samples: Array, lab: Array, lens: Array, features: Array) -> None:
    count = samples.shape[1] // 2
    for k in range(len(samples)):
        squares = 0.0
        for i in range(6):
            features[k, i] = 0
        for j in range(count):
            u, v = pixel_of(lens, row(samples[k], j, 0))
            x, y = min(max(int(u + 0.5), 0), lab.shape[2] - 1), min(max(int(v + 0.5), 0), lab.shape[1] - 1)
            for i in range(3):
                features[k, i] += samples[k, j, i] / count
                features[k, 3 + i] += lab[i, y, x] / count
                squares += samples[k, j, i] ** 2 / count
        features[k, 6] = math.log(squares - features[k, 0] ** 2 - features[k, 1] ** 2 - features[k, 2] ** 2 + 1e-5) / 2


@kernel
def _costs(new: Array, old: Array) -> Array:
    costs = np.empty((len(new), len(old)))
    for i in range(len(new)):
        for j in range(len(old)):
            distance = color = 0.0
            for axis in range(3):
                distance += (new[i, axis] - old[j, axis]) ** 2
                color += ((new[i, 3 + axis] - old[j, 3 + axis]) * (_LIGHTNESS if axis == 0 else 1.0)) ** 2
            costs[i, j] = math.sqrt(
                distance / _REACH**2 + color / _COLOR**2 + ((new[i, 6] - old[j, 6]) / _LOG_SIZE) ** 2
            )
    return costs
