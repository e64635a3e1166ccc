"""A recording, published as a camera would."""

import itertools
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from gestalt_perception.io.messages import fields
from gestalt_perception.io.transforms import Link
from gestalt_perception.ros.drivers import DEFAULT
from gestalt_perception.ros.replay.recordings import RATE, Recording, Still, still
from gestalt_perception.ros.transport.convert import to_ros
from gestalt_perception.ros.transport.endpoints import Output
from gestalt_perception.types import Frame

_DEPTH = 5
_TF = "tf2_msgs/msg/TFMessage"
_POLL = 0.1  # seconds
_DISCOVERY = 1.0  # seconds for subscribers to learn of us, once we know of them
_LONGEST_GAP = 5.0  # seconds; longer pauses in a bag are cut short


class Player(Node):
    """Stamps frames with the present time or, with `clock`, keeps their time and publishes it on /clock."""

    def __init__(self, clock: bool = False, sleep: Callable[[float], None] = time.sleep, **options: Any) -> None:
        super().__init__("player", start_parameter_services=False, **options)
        self._sleep = sleep
        self._info = self.create_publisher(CameraInfo, DEFAULT.info, _DEPTH)
        self._images = [self.create_publisher(Image, topic, _DEPTH) for topic in (DEFAULT.color, DEFAULT.depth)]
        self._time = self.create_publisher(Clock, "/clock", _DEPTH) if clock else None
        self._tf: list[Output] = []
        self._static: tuple[Link, ...] = ()
        if find_spec("tf2_msgs"):
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self._tf = [Output(self, "/tf", _TF, 100), Output(self, "/tf_static", _TF, latched)]

    def wait_for(self, topics: Sequence[str], subscribers: bool) -> None:
        """Wait until these topics are published and, if asked, until the images have subscribers."""

        def missing() -> list[str]:
            unheard = [out.topic_name for out in self._images if subscribers and not out.get_subscription_count()]
            unsent = [topic for topic in topics if not self.count_publishers(topic)]
            return [f"a subscriber to {name}" for name in unheard] + [f"a publisher of {name}" for name in unsent]

        if absent := missing():
            self.get_logger().info(f"waiting for {absent[0]}")
        while missing():
            self._sleep(_POLL)
        self._sleep(_DISCOVERY if topics or subscribers else 0)

    def show(self, frame: Frame) -> None:
        """Publish one frame now."""
        self._publish(still(frame), time.time_ns(), time.monotonic())

    def play(self, recording: Recording, rate: float | None = None, loop: bool = False) -> None:
        """Publish at `rate` or else at the recorded pace."""
        period = 1 / (rate or RATE)
        passes = itertools.repeat(recording) if loop else [recording]
        due, last_ns = time.monotonic(), None
        for count, shot in enumerate(itertools.chain.from_iterable(start() for start in passes), 1):
            stamp_ns = round(count * period * 1e9) if shot.stamp_ns is None else shot.stamp_ns
            is_paced = not rate and last_ns is not None and stamp_ns > last_ns
            gap = min((stamp_ns - (last_ns or 0)) / 1e9, _LONGEST_GAP) if is_paced else period
            due, last_ns = max(due + gap, time.monotonic()), stamp_ns  # after a hold-up, no burst follows
            self._publish(shot, stamp_ns, due)
        for out in self._images:
            out.wait_for_all_acked(Duration(seconds=2))

    def _publish(self, shot: Still, stamp_ns: int, due: float) -> None:
        outputs = (self._info, *self._images)
        messages = [to_ros(CameraInfo, shot.info), to_ros(Image, shot.color), to_ros(Image, shot.depth)]
        self._sleep(max(due - time.monotonic(), 0))
        stamp_ns = stamp_ns if self._time else time.time_ns()
        stamp = Time(nanoseconds=stamp_ns).to_msg()
        if self._time:
            self._time.publish(Clock(clock=stamp))
        if self._tf and shot.static != self._static:
            self._static = shot.static
            self._tf[1].publish(_transforms(shot.static, stamp_ns))
        if self._tf and shot.moving:
            self._tf[0].publish(_transforms(shot.moving, stamp_ns))
        for out, message in zip(outputs, messages, strict=True):
            message.header.stamp = stamp
            out.publish(message)


def _transforms(links: Sequence[Link], stamp_ns: int) -> fields.Message:
    return {
        "transforms": [
            {
                "header": fields.header(stamp_ns, link.parent),
                "child_frame_id": link.child,
                "transform": {"translation": fields.vector(link.translation), "rotation": fields.vector(link.rotation)},
            }
            for link in links
        ]
    }
