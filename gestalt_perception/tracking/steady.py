"""Keeping the target until it is gone, cannot be picked or is clearly beaten."""

from collections.abc import Sequence

from gestalt_perception.params import TrackingParams
from gestalt_perception.tracking.identities import Track
from gestalt_perception.types import Grasp


class SteadyTarget:
    """Which object the robot is being offered."""

    def __init__(self) -> None:
        self.track: Track | None = None
        self.is_requested = False  # without a track: what was asked for is no object
        self.grasp: Grasp | None = None  # the last one offered on it, in the world
        self._doubts = 0  # frames in a row in which it was hidden or beaten

    def release(self) -> None:
        """Let the next frame choose afresh."""
        self.track, self.is_requested, self.grasp, self._doubts = None, False, None, 0

    def request(self, track: Track | None) -> None:
        """Offer this object and no other; or none at all."""
        if track is not self.track:
            self.release()
        self.track, self.is_requested = track, True

    def choose(self, tracks: Sequence[Track], merits: Sequence[float | None], params: TrackingParams) -> None:
        """Keep or replace the target, given the merit of each object in view that can be picked."""
        if self.is_requested:
            return
        pickable = {track: merit for track, merit in zip(tracks, merits, strict=True) if merit is not None}
        best = max(pickable, key=pickable.__getitem__, default=None)
        if best is not None and self.track in pickable:
            is_beaten = pickable[best] > pickable[self.track] + params.switch_margin
            self._doubts = self._doubts + 1 if is_beaten else 0
        elif self.track is None or (self.track in tracks and best is not None):
            self._doubts = params.patience
        else:
            self._doubts += 1
        if self._doubts >= params.patience:
            self.release()
            self.track = best
