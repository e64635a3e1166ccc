"""The RGB-D frames in a bag."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from gestalt_perception.io.bags.recording import Recording
from gestalt_perception.io.bags.topics import CAMERA_TYPES, Topics, choose_topics
from gestalt_perception.io.cameras import is_rectified
from gestalt_perception.io.encodings import decode_frame, stamp_ns
from gestalt_perception.io.frames import CameraSource, as_calibration
from gestalt_perception.io.messages.pairing import COLOR, DEPTH, MAX_SKEW, Pairer
from gestalt_perception.types import Frame, InputError

_BACKLOG = 60  # messages by which one stream may be recorded ahead of the other


class FrameMessages(NamedTuple):
    """The messages of one frame."""

    color: Any
    depth: Any
    info: Any  # the latest CameraInfo, or the Calibration that was given in its place
    time_ns: int  # the colour's stamp, or its time of recording where the camera set no stamps


class Bag:
    """The camera in an MCAP, sqlite3 or ROS 1 bag. Topics that are not named are found. Use it in a `with`.

    `camera` replaces the bag's camera info, and `depth_unit` is as for `read_frame`.
    """

    def __init__(
        self,
        path: str | Path,
        color: str | None = None,
        depth: str | None = None,
        info: str | None = None,
        *,
        camera: CameraSource | None = None,
        depth_unit: float | None = None,
        max_skew: float = MAX_SKEW,
    ) -> None:
        self.path, self._depth_unit, self._max_skew = Path(path), depth_unit, max_skew
        self._info: Any = as_calibration(camera) if camera else None
        self._recording = recording = Recording(self.path)
        try:
            first = {topic: self._first(topic) for topic, kind in recording.types.items() if kind in CAMERA_TYPES}
            self.topics = self._choose(first, Topics(color or "", depth or "", info or ""))
        except BaseException:
            recording.close()
            raise
        self._info = self._info or first[self.topics.info]
        self._is_stamped = all(stamp_ns(first[topic]) for topic in self.topics[:2])
        self.count = min(recording.counts[topic] for topic in self.topics[:2])  # of frames, if all find a partner

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._recording.close()

    def frames(self) -> Iterator[Frame]:
        """Each frame in turn."""
        return map(self.decode, self.messages())

    def decode(self, shot: FrameMessages) -> Frame:
        """The frame in these messages."""
        rectified, unit = is_rectified(self.topics.color), self._depth_unit or getattr(shot.depth, "depth_units", 0)
        return decode_frame(*shot[:3], rectified=rectified, depth_unit=unit or None, stamp=shot.time_ns / 1e9)

    def messages(self) -> Iterator[FrameMessages]:
        """The messages of each frame in turn. A damaged bag raises InputError after its last whole frame."""
        shot = None
        for (color, time), (depth, _), info in self._pairs():
            yield (shot := FrameMessages(color, depth, info, time))
        if shot is None:
            raise InputError(
                f"{self.path}: the stamps of {self.topics.color} and {self.topics.depth} never come within "
                f"{self._max_skew:g} s: synchronise them in the driver or, for a still scene, raise --max-skew"
            )

    def _pairs(self) -> Iterator[tuple[Any, Any, Any]]:
        pairer, info = Pairer(self._max_skew, _BACKLOG), self._info
        for topic, time, message in self._recording.read(self.topics):
            if topic == self.topics.info:
                info = message
                continue
            time = stamp_ns(message) if self._is_stamped else time
            for pair in pairer.add(COLOR if topic == self.topics.color else DEPTH, time, (message, time)):
                yield (*pair, info)
        yield from ((*pair, info) for pair in pairer.flush())  # not after damage, which may have taken a nearer partner

    def _first(self, topic: str) -> Any:
        messages: Any = self._recording.read([topic])
        with closing(messages):
            for _, _, message in messages:
                return message
        raise InputError(f"{self.path} is damaged: it lists messages on {topic} that it does not hold")

    def _choose(self, first: dict[str, Any], given: Topics) -> Topics:
        try:
            return choose_topics(first, given, needs_info=self._info is None)
        except InputError as error:
            state = " is truncated or damaged, and before the damage" if self._recording.is_damaged else ""
            raise InputError(f"{self.path}{state}: {error}") from None
