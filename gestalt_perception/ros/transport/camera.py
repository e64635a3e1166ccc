"""A live camera, as frames."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gestalt_perception.io.cameras import is_rectified
from gestalt_perception.io.encodings import decode_labels, stamp_ns
from gestalt_perception.io.messages import fields
from gestalt_perception.io.messages.decoder import Decoder, optical_frame_id
from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.messages.stages import IMAGE
from gestalt_perception.io.transforms import check_optical
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.ros.node import BaseNode
from gestalt_perception.ros.transport.camera_topic import CameraTopic
from gestalt_perception.ros.transport.stamps import StampWatch
from gestalt_perception.ros.transport.streams import Streams
from gestalt_perception.ros.transport.tf import Tf
from gestalt_perception.types import Array, Frame, InputError

_HELD_BYTES = 128 << 20  # of frames that wait for their masks or transforms
_HELD_MASKS = 8
_TF_POLL = 0.005  # seconds
_TF_DISCOVERY = 1.0  # seconds until the static transforms are taken to have come
_AXES_PERIOD = 2.0  # seconds


class Capture(NamedTuple):
    """A frame, the header of its outputs, and the masks that came with it."""

    frame: Frame
    header: Message
    masks: Array | None
    unchanged: dict[str, Any]  # by topic of the `FRAME` link: the camera's messages that can go on as they came


@dataclass(eq=False)
class _Pair:
    color: Any
    depth: Any
    arrived: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self.stamp_ns = stamp_ns(self.color or self.depth)
        self.frame_id = optical_frame_id(self.color, self.depth)
        self.size = sum(len(message.data) for message in (self.color, self.depth) if message)


class LiveCamera:
    """Calls `on_capture` with each frame, once its transforms and masks have come. The newest such frame wins."""

    def __init__(self, node: BaseNode[NodeParams], on_capture: Callable[[Capture], None]) -> None:
        self._node, self._on_capture = node, on_capture
        self._streams, self._stamps, self._tf = Streams(node, self._wake), StampWatch(), Tf(node)
        self._decoder = Decoder(is_rectified(self._streams.color.name), is_rectified(self._streams.depth.name))
        self._mask_topic = CameraTopic(node, "masks", self._wake, (IMAGE,))
        self._masks: dict[int, Any] = {}  # by stamp
        self._waiting: list[_Pair] = []
        self._newest_ns = 0
        self._axes_checked = ("", 0.0)  # the frame id that last passed, and when
        self._enabled = True
        self._poll = node.every(_TF_POLL, self._on_poll)
        self._poll.cancel()
        self._configure(node.params)
        node.on_params.append(self._configure)
        node.on_tick.append(self._wake)

    def enable(self, enabled: bool) -> None:
        """Listen to the images, or idle."""
        if enabled != self._enabled:
            self._enabled, self._waiting, self._masks = enabled, [], {}
            self._stamps.resume()
            self._streams.enable(enabled)
            self._configure(self._node.params)

    def explain_silence(self) -> str:
        """Why no frames come."""
        if self._node.params.use_masks and self._waiting and self._has_info(self._waiting[-1]):
            if not self._masks:
                return self._mask_topic.explain_silence()
            held = (self._waiting[-1].stamp_ns - self._waiting[0].stamp_ns) / 1e9
            return (
                f"no image on {self._mask_topic.name} has the stamp of a frame of the last {held:.1f} s: give each "
                "the header of its colour image and, for a slow model, lower the camera's rate"
            )
        return self._streams.explain_silence()

    def _configure(self, params: NodeParams) -> None:
        decoder = self._decoder
        decoder.depth_unit, decoder.registered = params.depth_unit or None, params.registered
        decoder.base_frame, decoder.check_axes = params.base_frame, params.checks.axes
        self._mask_topic.enable(self._enabled and params.use_masks)
        if params.base_frame:
            self._tf.listen()

    def _on_poll(self) -> None:
        self._poll.cancel()
        with self._node.health.guard():
            self._wake()

    def _wake(self) -> None:
        health = self._node.health
        for color, depth in self._streams.take():
            with health.guard():
                self._admit(_Pair(color, depth))
        self._masks |= {stamp_ns(message): message for message in self._mask_topic.take()}
        self._masks = dict(list(self._masks.items())[-_HELD_MASKS:])
        if self._waiting:
            self._tf.update()
        for pair in self._node.backlog.choose([pair for pair in self._waiting if self._is_ready(pair)]):
            if pair in self._waiting:  # or else the last one has sent the node to sleep
                place = self._waiting.index(pair)
                health.dropped += place
                del self._waiting[: place + 1]
                with health.guard(), self._node.backlog.working():
                    self._on_capture(self._capture(pair))
        while len(self._waiting) > 1 and (self._is_full() or not self._has_info(self._waiting[0])):
            health.dropped += 1
            del self._waiting[0]

    def _is_full(self) -> bool:
        return sum(pair.size for pair in self._waiting) > _HELD_BYTES

    def _admit(self, pair: _Pair) -> None:
        if self._stamps.is_repeat(pair.stamp_ns, self._node.now_ns()):
            self._waiting = [old for old in self._waiting if old.stamp_ns != pair.stamp_ns or self._is_live(old, 0)]
            raise InputError(
                f"the camera repeats the stamp {pair.stamp_ns / 1e9:.3f}, so its frames are not new: restart the "
                "driver, which may have hung"
            )
        if pair.stamp_ns < self._newest_ns:
            self._tf.forget()
        self._newest_ns = pair.stamp_ns
        self._waiting.append(pair)

    def _has_info(self, pair: _Pair) -> bool:
        return self._streams.has_info(pair.color, pair.depth)

    def _is_live(self, pair: _Pair, waited: float) -> bool:
        return self._stamps.vouches_for(pair.stamp_ns, self._node.now_ns(), waited)

    def _is_ready(self, pair: _Pair) -> bool:
        """Whether all that the frame needs has come, or its transforms are so late that it is to be refused."""
        params, waited = self._node.params, time.monotonic() - pair.arrived
        has_masks = not params.use_masks or pair.stamp_ns in self._masks
        if not (has_masks and self._has_info(pair) and self._is_live(pair, waited)):
            return False
        if self._must_check_axes(pair) and self._tf.listen() < _TF_DISCOVERY:
            return False
        is_overdue = waited > params.transform_timeout or (pair is self._waiting[0] and self._is_full())
        if is_overdue or not self._tf.is_installed:
            return True
        try:
            for target, source in self._decoder.links(pair.color, pair.depth):
                self._tf.look_up(target, source, pair.stamp_ns)
        except InputError:
            self._poll.reset()
            return False
        return True

    def _must_check_axes(self, pair: _Pair) -> bool:
        return self._node.params.checks.axes and self._tf.is_installed and "optical" not in pair.frame_id

    def _capture(self, pair: _Pair) -> Capture:
        color, depth, (passed, when) = pair.color, pair.depth, self._axes_checked
        if self._must_check_axes(pair) and (passed != pair.frame_id or time.monotonic() - when > _AXES_PERIOD):
            check_optical(pair.frame_id, self._tf.frames(), self._tf.look_up)
            self._axes_checked = pair.frame_id, time.monotonic()
        with self._node.health.stage("decode"):
            frame = self._decoder.decode(color, depth, *self._streams.infos(color, depth), self._tf.look_up)
            masks = decode_labels(self._masks[pair.stamp_ns]) if self._node.params.use_masks else None
        unchanged = {"frame/color": color} if getattr(color, "encoding", "") == "rgb8" else {}
        is_plain = not (self._decoder.depth_unit or self._decoder.must_register(color, depth))
        if is_plain and hasattr(depth, "encoding") and (depth.height, depth.width) == frame.depth.shape:
            depth.header = (color or depth).header
            unchanged["frame/depth"] = depth
        return Capture(frame, fields.header(pair.stamp_ns, pair.frame_id), masks, unchanged)
