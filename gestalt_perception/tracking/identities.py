"""Giving each object the id that it had before."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from gestalt_perception.kernels.jit import kernel
from gestalt_perception.kernels.vectors import minus, norm, row
from gestalt_perception.tracking.sightings import Evidence, Sighting
from gestalt_perception.types import Array, Grasp

# The differences at which two sightings stop being the same object; they add as a vector.
_REACH, _COLOR, _LOG_SIZE = 0.15, 45.0, 1.6
_TOUCHING, _SLACK = 1.2, 0.02  # the reach, in radii and metres, for an object that is not seen to have left its place
_STALE = 0.25  # by this much an object that the last frame saw is preferred
_LEAST_OVERLAP = 0.02  # share of an object's witnesses that must be in sight for them to name its segment
_MOST_UNSEEN = 200  # tracks


@dataclass(eq=False)
class Track:
    """An object through time."""

    id: int
    sighting: Sighting  # the last that a frame made unaided
    seen: float
    sightings: float = 1  # infinite for those of a first frame, which has nothing to be compared with
    credit: int = 0  # frames that agreed with its mask, less those that did not
    missed: float = 0.0  # for how long frames have shown its place without it
    skips: int = 0
    skipped_until: float = -math.inf
    failures: list[tuple[Grasp, Array]] = field(default_factory=list)  # each with the centroid then, in the world


class Identities:
    """The objects that are remembered."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._last_id = 0

    def assign(
        self, sightings: Sequence[Sighting], evidence: Evidence, now: float, lapsed: Collection[Track], is_first: bool
    ) -> list[Track]:
        """The track of each sighting: the best matches first, then new ones.

        A lapsed track keeps others from its object, which then gets a new id all the same.
        """
        matches: dict[int, Track] = {}
        if sightings and self.tracks:
            new = np.array([sighting.features for sighting in sightings])
            old = np.array([track.sighting.features for track in self.tracks])
            latest, taken = max(track.seen for track in self.tracks), set()
            is_stale = np.array([track.seen < latest for track in self.tracks])
            costs = _costs(new, old, evidence.has_stirred.copy(), evidence.visible.copy(), evidence.votes, is_stale)
            pairs = np.flatnonzero(costs < np.inf)
            for pair in pairs[costs[pairs].argsort()].tolist():
                i, j = divmod(pair, len(self.tracks))
                if i not in matches and j not in taken:
                    matches[i] = self.tracks[j]
                    taken.add(j)
        for i, sighting in enumerate(sightings):
            if i in matches and matches[i] not in lapsed:
                matches[i].seen, matches[i].missed, matches[i].sightings = now, 0.0, matches[i].sightings + 1
            else:
                self._last_id += 1
                matches[i] = Track(self._last_id, sighting, now, math.inf if is_first else 1)
                self.tracks.append(matches[i])
        return [matches[i] for i in range(len(sightings))]

    def forget(self, gone: Collection[Track], dear: Collection[Track]) -> None:
        """Drop these tracks. Of those that are not dear, only the latest stay, since each costs time in every frame."""
        self.tracks = [track for track in self.tracks if track not in gone]
        if len(self.tracks) > (most := len(dear) + _MOST_UNSEEN):
            self.tracks = sorted(self.tracks, key=lambda track: (track in dear, track.seen))[-most:]

    def rewind(self, sightings: Mapping[Track, Sighting], kept: Collection[Track]) -> None:
        """Go back to what was known at an earlier viewpoint. Of the other tracks, only the kept ones stay."""
        self.tracks = [*sightings, *(track for track in self.tracks if track in kept and track not in sightings)]
        for track, sighting in sightings.items():
            track.sighting, track.credit = sighting, 0


@kernel
def _costs(new: Array, old: Array, has_stirred: Array, visible: Array, votes: Array, is_stale: Array) -> Array:
    """The flat (sightings, tracks) table of costs, from their features; infinite where they cannot be one object."""
    costs = np.empty(len(new) * len(old))
    for i in range(len(new)):
        for j in range(len(old)):
            near, color = (norm(minus(row(new, i, 0), row(old, j, 0))), norm(minus(row(new, i, 3), row(old, j, 3))))
            overlaps = max(visible[j] / 2, _LEAST_OVERLAP) < votes[j, i + 1]
            cost = np.inf
            if overlaps or near < (_REACH if has_stirred[j] else _TOUCHING * (new[i, 7] + old[j, 7]) + _SLACK):
                cost = norm((near / _REACH, color / _COLOR, math.log(new[i, 7] / old[j, 7]) / _LOG_SIZE))
                cost = cost / (1 + cost) if overlaps else cost
            costs[i * len(old) + j] = cost + _STALE * is_stale[j] if cost < 1 else np.inf
    return costs
