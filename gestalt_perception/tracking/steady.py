"""Keeping the target until it is gone or clearly beaten."""

from collections.abc import Sequence

from gestalt_perception.params import TrackingParams
from gestalt_perception.tracking.identities import Track
from gestalt_perception.tracking.masks import TRUSTED
from gestalt_perception.types import SceneObject


class SteadyTarget:
    """Which object the robot is being offered."""

    def __init__(self) -> None:
        self.track: Track | None = None
        self.is_requested = False
        self._doubts = 0  # frames in a row in which it was hidden, beaten or could not be picked

    def release(self) -> None:
        """Let the next frame choose afresh."""
        self.track, self.is_requested, self._doubts = None, False, 0

    def choose(
        self, objects: Sequence[SceneObject], tracks: Sequence[Track], now: float, params: TrackingParams
    ) -> tuple[list[int], list[str]]:
        """The order of the objects, less doubtful newcomers, and why each is passed over."""
        for found, track in zip(objects, tracks, strict=True):
            if found.requested:
                self.track, self.is_requested, track.skipped_until = track, True, now
        reasons = ["skipped" if t.skipped_until > now else o.passed_over for o, t in zip(objects, tracks, strict=True)]
        listed = [
            i
            for i, track in enumerate(tracks)
            if objects[i].goodness >= TRUSTED or track.sightings >= params.patience or track is self.track
        ]
        best = max((i for i in listed if not reasons[i]), key=lambda i: objects[i].goodness, default=None)
        held = tracks.index(self.track) if self.track in tracks else None
        if not self.is_requested:
            is_doubted = held is None or bool(reasons[held])
            if held is not None and best is not None:
                is_doubted |= objects[best].goodness > objects[held].goodness + params.switch_margin
            self._doubts = self._doubts + 1 if is_doubted else 0
            if self.track is None or self._doubts >= params.patience:
                self.track, held, self._doubts = None if best is None else tracks[best], best, 0
        order = sorted(listed, key=lambda i: (i != held, bool(reasons[i]), -objects[i].goodness))
        if self.track is not None and held is None:
            reasons = [why or "waiting for the target" for why in reasons]
        return order, reasons
