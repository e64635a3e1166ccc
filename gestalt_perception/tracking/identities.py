"""Giving each object the id that it had before."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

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
            costs, taken = _costs(sightings, self.tracks, evidence), set()
            pairs, latest = np.flatnonzero(costs < 1), max(track.seen for track in self.tracks)
            costs += [_STALE * (track.seen < latest) for track in self.tracks]
            for pair in pairs[costs.ravel()[pairs].argsort()].tolist():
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


def _costs(sightings: Sequence[Sighting], tracks: Sequence[Track], evidence: Evidence) -> Array:
    """(sightings, tracks): under 1 where they may be one object."""
    new, old = np.array([each.features for each in sightings]), np.array([each.sighting.features for each in tracks])
    reach = np.where(evidence.has_stirred, _REACH, _TOUCHING * (new[:, 7:] + old[:, 7]) + _SLACK)
    near, color = (_squares(new[:, part], old[:, part]) for part in (slice(0, 3), slice(3, 6)))
    looks = color / _COLOR**2 + (np.log(new[:, 7:] / old[:, 7]) / _LOG_SIZE) ** 2
    costs = np.sqrt(near / _REACH**2 + looks)
    overlaps = np.maximum(evidence.visible / 2, _LEAST_OVERLAP) < evidence.votes[:, 1:].T
    return np.where(overlaps, costs / (1 + costs), np.where(near < reach**2, costs, 1))


def _squares(new: Array, old: Array) -> Array:
    """The squared distances between the rows of two arrays."""
    return np.abs((new * new).sum(axis=1)[:, None] + (old * old).sum(axis=1) - 2 * new @ old.T)
