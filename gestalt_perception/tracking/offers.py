"""What the robot was told, which is what a later skip refers to."""

from typing import NamedTuple

from gestalt_perception.tracking.identities import Track
from gestalt_perception.types import Array, SceneObject


class Offer(NamedTuple):
    """An object as a result listed it."""

    track: Track
    found: SceneObject  # in the optical frame
    pose: Array  # of the camera in the world


class Offers:
    """The objects of the last result, and of the last one that was handed out."""

    def __init__(self) -> None:
        self._latest: dict[int, Offer] = {}
        self._handed: dict[int, Offer] = {}
        self._target: Offer | None = None  # of the last result that had one
        self._handed_target: Offer | None = None

    @property
    def tracks(self) -> set[Track]:
        """Those that the robot may yet refer to, however long they stay out of view."""
        return {offer.track for offer in (*self._handed.values(), self._handed_target, self._target) if offer}

    def note(self, offers: list[Offer], has_target: bool) -> None:
        """Take a result's objects, the target first."""
        self._latest = {offer.track.id: offer for offer in offers}
        if has_target:
            self._target = offers[0]

    def hand_out(self) -> None:
        """Hold on to the last result, whatever results follow."""
        self._handed = self._latest
        if self._target and self._latest.get(self._target.track.id) is self._target:
            self._handed_target = self._target

    def find(self, id: int | None) -> Offer | None:
        """What the robot knows by this id, or else as the target."""
        targets = [offer for offer in (self._handed_target, self._target) if offer and id in (None, offer.track.id)]
        if id is None:
            return targets[0] if targets else None
        return self._handed.get(id) or (targets[0] if targets else self._latest.get(id))

    def withdraw(self, track: Track | None = None) -> None:
        """This object, or any, no longer counts as the target that was handed out."""
        if self._target and track in (None, self._target.track):
            self._target = None
        if self._handed_target and track in (None, self._handed_target.track):
            self._handed_target = None
