"""Where a camera without a pose is: by adding up its motion, and by knowing the views that it returns to."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from gestalt_perception.tracking.identities import Track
from gestalt_perception.tracking.odometry import align
from gestalt_perception.tracking.sightings import Evidence, Sighting
from gestalt_perception.tracking.views import STILL, Landmarks, View, inverse
from gestalt_perception.types import Array

_MOST_VIEWPOINTS = 12
_SAME_SPOT = 0.02  # metres and radians
_SAME_DEPTH, _ALIKE = 0.03, 0.6  # views are worth aligning if this share of their depths agrees so well
_LEAST_FIT, _BETTER_FIT = 0.3, 0.1  # shares of the witnesses in the image that are the same


@dataclass(eq=False)
class Viewpoint:
    """A view from which a target was offered, and the objects as they were last seen from there."""

    landmarks: Landmarks
    pose: Array
    sightings: dict[Track, Sighting] = field(default_factory=dict)
    is_lost: bool = False  # the camera's motion since then is not known without a break

    def is_at(self, pose: Array) -> bool:
        """Whether a camera at this pose is here."""
        return bool(np.abs(self.pose - pose).max() < _SAME_SPOT)

    def recognise(self, view: View, believed: Array) -> Array | None:
        """The camera's pose, if the view is this one and corrects the believed pose or ends a break."""
        old, new = (each.points[2, ::4, ::4] for each in (self.landmarks, view.landmarks))
        if np.count_nonzero(np.abs(old - new) < _SAME_DEPTH * new) <= _ALIKE * np.count_nonzero(old * new):
            return None
        if (motion := align(self.landmarks, view, STILL)) is None:
            return None
        pose = self.pose @ inverse(motion)
        fit = self._fit(view, pose)
        if self.is_lost:
            return pose if fit > _LEAST_FIT or self.is_at(believed) else None
        return pose if fit > max(_LEAST_FIT, self._fit(view, believed) + _BETTER_FIT) else None

    def _fit(self, view: View, pose: Array) -> float:
        evidence = Evidence(list(self.sightings.values()), view, inverse(pose))
        return evidence.same.sum() / max((1 - evidence.outside).sum(), 0.1)


class Whereabouts:
    """The camera's pose in the frame of its first view."""

    def __init__(self) -> None:
        self.pose = STILL
        self.here: Viewpoint | None = None
        self._viewpoints: deque[Viewpoint] = deque(maxlen=_MOST_VIEWPOINTS)  # the last visited first

    def move(self, view: View, step: Array | None) -> Viewpoint | None:
        """Follow the camera by a step, or None if that is unknown. Return the viewpoint that it is found back at."""
        if step is None:
            self._break()
        else:
            self.pose = self.pose @ step
        self.here = next((each for each in self._viewpoints if not each.is_lost and each.is_at(self.pose)), None)
        for viewpoint in () if self.here else self._viewpoints:
            if (pose := viewpoint.recognise(view, self.pose)) is not None:
                self._break()  # the others were placed by the pose that has now proved wrong
                self.pose, self.here, viewpoint.is_lost = pose, viewpoint, False
                return viewpoint
        return None

    def mark(self, view: View) -> None:
        """Make this view one to be known again."""
        if self.here:
            self._viewpoints.remove(self.here)
        elif len(self._viewpoints) == _MOST_VIEWPOINTS:  # one that holds a skipped object goes last
            self._viewpoints.remove(min(reversed(self._viewpoints), key=lambda v: any(t.skips for t in v.sightings)))
        self.here = Viewpoint(view.landmarks, self.pose, self.here.sightings if self.here else {})
        self._viewpoints.appendleft(self.here)

    def note(self, tracks: Sequence[Track], kept: Collection[Track]) -> None:
        """Take the tracks of the present frame."""
        if self.here:
            earlier = {track: sighting for track, sighting in self.here.sightings.items() if track in kept}
            self.here.sightings = earlier | {track: track.sighting for track in tracks}

    def _break(self) -> None:
        for viewpoint in self._viewpoints:
            viewpoint.is_lost = True
