"""Keeping the target until it is gone, cannot be picked or is clearly beaten."""

from collections.abc import Mapping

from gestalt_perception.params import TrackingParams
from gestalt_perception.tracking.identities import Track
from gestalt_perception.types import Array, Grasp


class SteadyTarget:
    """Which object the robot is being offered."""

    def __init__(self) -> None:
        self.track: Track | None = None
        self.is_requested = False  # without a track: what was asked for is no object
        self.grasp: tuple[Grasp, Array] | None = None  # the last one offered on it, and the camera's pose then
        self._was_good = False  # it has had a good grasp
        self._doubts = 0  # frames in a row in which it was hidden or beaten

    def release(self) -> None:
        """Let the next frame choose afresh."""
        self.track, self.is_requested, self.grasp, self._was_good, self._doubts = None, False, None, False, 0

    def request(self, track: Track | None) -> None:
        """Offer this object and no other; or none at all."""
        if track is not self.track:
            self.release()
        self.track, self.is_requested = track, True

    def choose(self, pickable: Mapping[Track, tuple[float, float]], in_view: bool, params: TrackingParams) -> None:
        """Keep or replace the target, given the preference and the goodness of each object that can be picked."""
        if self.is_requested:
            return
        best = max(pickable, key=pickable.__getitem__, default=None)
        if best and self.track and self.track in pickable:
            preference, goodness = pickable[self.track]
            merit = goodness if self._was_good else preference  # or a grasp's score would decide, which noise sways
            self._doubts = self._doubts + 1 if pickable[best][0] > merit + params.switch_margin else 0
        elif self.track is None or (in_view and best):
            self._doubts = params.patience
        else:
            self._doubts += 1
        if self._doubts >= params.patience:
            self.release()
            self.track = best
        if self.track and self.track in pickable:
            self._was_good |= pickable[self.track][0] >= pickable[self.track][1]
