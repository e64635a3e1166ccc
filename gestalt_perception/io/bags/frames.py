"""The RGB-D frames in a bag."""

import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gestalt_perception.io.bags import realsense, tf
from gestalt_perception.io.bags.recording import Recording
from gestalt_perception.io.bags.topics import CAMERA_TYPES, Topics, choose_topics
from gestalt_perception.io.cameras import is_rectified
from gestalt_perception.io.encodings import not_registered, stamp_ns
from gestalt_perception.io.frames import CameraSource, as_calibration
from gestalt_perception.io.messages.decoder import Decoder, optical_frame_id
from gestalt_perception.io.messages.pairing import COLOR, DEPTH, MAX_SKEW, Pairer
from gestalt_perception.io.transforms import Transforms, check_optical, links_of
from gestalt_perception.types import Array, Frame, InputError

_BACKLOG = 60  # messages by which one stream may be recorded ahead of another
_TF_WAIT_NS = 2 * 10**9


class FrameMessages(NamedTuple):
    """The messages of one frame."""

    color: Any  # None for a cloud, or for depth alone
    depth: Any  # an image or a cloud
    info: Any  # the latest CameraInfo, or the Calibration that was given in its place
    time_ns: int  # the stamp, or the time of recording where the camera set no stamps
    depth_info: Any = None
    poses: Mapping[tuple[str, str], Array | str] = {}  # by target and source: each transform needed, or why it is lost

    @property
    def frame_id(self) -> str:
        """The optical frame."""
        return optical_frame_id(self.color, self.depth)

    @property
    def lost_pose(self) -> str:
        """Why a transform that the frame needs is missing; empty if none is."""
        return next((pose for pose in self.poses.values() if isinstance(pose, str)), "")

    def look_up(self, target: str, source: str, _: int) -> Array:
        """A transform at the frame's stamp."""
        if isinstance(pose := self.poses[target, source], str):
            raise InputError(pose)
        return pose


class Bag:
    """The camera in an MCAP, sqlite3 or ROS 1 bag. Topics that are not named are found. Use it in a `with`.

    `camera` replaces the bag's camera info, and `depth_unit` is as for `read_frame`. `registered`, `base_frame` and
    `check_axes` are as for a `Decoder`, with the bag's own TF.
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
        max_skew: float | None = None,
        registered: bool = False,
        base_frame: str = "",
        check_axes: bool = True,
    ) -> None:
        self.path, self._max_skew = Path(path), max_skew or MAX_SKEW
        self._calibration = as_calibration(camera) if camera else None
        self._decoder = Decoder(False, False, depth_unit, registered, base_frame, check_axes)
        self._recording = Recording(self.path)
        try:
            self._prepare(Topics(color or "", depth or "", info or ""))
            if (
                not max_skew
                and self._recording.types.get(realsense.rate_topic(self.topics.depth)) in realsense.STREAM_INFO
            ):
                rate = self._recording.first(realsense.rate_topic(self.topics.depth)).fps
                self._max_skew = max(MAX_SKEW, 1 / max(rate, 1))  # its two sensors run freely
        except BaseException as error:
            self._recording.close()
            if not isinstance(error, InputError) or str(error).startswith(str(self.path)):
                raise
            state = " is truncated or damaged, and before the damage" if self._recording.is_damaged else ""
            raise InputError(f"{self.path}{state}: {error}") from None

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._recording.close()

    def frames(self) -> Iterator[Frame]:
        """Each frame in turn. One that TF does not reach is left out with a warning; if all are, that is an error."""
        lost, count = "", 0
        for shot in self.messages():
            if shot.lost_pose:
                warnings.warn(f"{self.path}: a frame is left out, as {(lost := shot.lost_pose)}", stacklevel=2)
            else:
                count += 1
                yield self.decode(shot)
        if not count:
            raise InputError(f"{self.path}: {lost}")

    def decode(self, shot: FrameMessages) -> Frame:
        """The frame in these messages."""
        return self._decoder.decode(shot.color, shot.depth, shot.info, shot.depth_info, shot.look_up, shot.time_ns)

    def messages(self) -> Iterator[FrameMessages]:
        """The messages of each frame in turn. A damaged bag raises InputError after its last whole frame."""
        transforms, count, damage = tf.tree_of(self._static), 0, None
        waiting: deque[tuple[int, FrameMessages]] = deque()  # for their transforms, since that time of recording
        try:
            for now, shots in self._shots(transforms):
                waiting += [(now, shot) for shot in shots]
                count += len(shots)
                while waiting:
                    shot = self._posed(waiting[0][1], transforms)
                    if shot.lost_pose and now - waiting[0][0] < _TF_WAIT_NS and len(waiting) <= _BACKLOG:
                        break
                    waiting.popleft()
                    yield shot
        except InputError as error:
            damage = error
        yield from (self._posed(shot, transforms) for _, shot in waiting)
        if damage:
            raise damage
        if not count:
            raise InputError(
                f"{self.path}: the stamps of {self.topics.color} and {self.topics.depth} never come within "
                f"{self._max_skew:g} s: synchronise them in the driver or, for a still scene, raise --max-skew"
            )

    def _prepare(self, given: Topics) -> None:
        recording, decoder = self._recording, self._decoder
        cameras = (topic for topic, kind in recording.types.items() if kind in CAMERA_TYPES)
        self._first = first = {topic: _named(topic, recording.first(topic)) for topic in cameras}
        self.topics = topics = choose_topics(
            first, given, needs_info=not self._calibration, registered=decoder.registered
        )
        decoder.rectified, decoder.depth_rectified = is_rectified(topics.color), is_rectified(topics.depth)
        if not decoder.depth_unit and (unit := realsense.unit_topic(topics.depth)) in recording.types:
            decoder.depth_unit = recording.first(unit).data
        images = [topic for topic in topics[:2] if topic]
        self._is_stamped = all(stamp_ns(first[topic]) for topic in images)
        self.count = min(recording.counts[topic] for topic in images)  # of frames, if all find a partner

        color, depth = first.get(topics.color), first[topics.depth]
        self._static = tf.static_links(recording)
        self._tf_topics = tf.tf_topics(recording) if decoder.links(color, depth) else []
        if decoder.must_register(color, depth) and not (topics.depth_info and (self._static or self._tf_topics)):
            lack = "TF between them" if topics.depth_info else "camera info of the depth"
            raise not_registered(color, depth, f"the bag has no {lack}")
        if decoder.check_axes:
            static = tf.tree_of(self._static)
            check_optical(optical_frame_id(color, depth), static.frames, static.look_up)

    def _shots(self, transforms: Transforms) -> Iterator[tuple[int, list[FrameMessages]]]:
        """For each message, its time of recording and the frames that it completes. TF goes to `transforms`."""
        topics, pairer = self.topics, Pairer(self._max_skew, _BACKLOG)
        infos = {topic: self._first[topic] for topic in topics[2:] if topic}

        def shots(pairs: list[tuple[Any, Any]]) -> list[FrameMessages]:
            info, depth_info = self._calibration or infos.get(topics.info), infos.get(topics.depth_info)
            return [FrameMessages(color, depth, info, time, depth_info) for (color, time), (depth, _) in pairs]

        for topic, recorded, message in self._recording.read([*filter(None, topics), *self._tf_topics]):
            if topic in self._tf_topics:
                for link in links_of(message):
                    transforms.add(link, tf.is_static(topic))
                yield recorded, []
            elif topic in infos:
                infos[topic] = _named(topic, message)
            else:
                time = stamp_ns(message) if self._is_stamped else recorded
                stream, item = COLOR if topic == topics.color else DEPTH, (_named(topic, message), time)
                yield recorded, shots(pairer.add(stream, time, item) if topics.color else [((None, time), item)])
        yield recorded, shots(pairer.flush())  # not after damage, which may have taken a nearer partner

    def _posed(self, shot: FrameMessages, transforms: Transforms) -> FrameMessages:
        poses: dict[tuple[str, str], Array | str] = {}
        for link in self._decoder.links(shot.color, shot.depth):
            try:
                poses[link] = transforms.look_up(*link, shot.time_ns)
            except InputError as error:
                poses[link] = str(error)
        return shot._replace(poses=poses)


def _named(topic: str, message: Any) -> Any:
    message.header.frame_id = realsense.frame_id(topic) or message.header.frame_id
    return message
