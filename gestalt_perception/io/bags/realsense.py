"""Recordings of the RealSense SDK: ROS 1 bags that name no frames, and have topics for extrinsics and units."""

import re
import struct
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from gestalt_perception.geometry.rotation import rotated
from gestalt_perception.io.transforms import Link, link_of

STREAM_INFO = {"realsense_msgs/msg/StreamInfo": "uint32 fps\nstring encoding\nbool is_recommended"}
_STREAM = re.compile(r"/device_\d+/sensor_\d+/([A-Za-z]+)_(\d+)/")
_EXTRINSICS = re.compile(_STREAM.pattern + r"tf/(\d+)$")


def deserialize(deserialize_ros1: Callable[[bytes, str], Any], data: bytes, kind: str) -> Any:
    """A ROS 1 message. The SDK ends an image with its depth unit, which the definition leaves out."""
    try:
        return deserialize_ros1(data, kind)
    except Exception:
        if kind != "sensor_msgs/msg/Image":
            raise
    image = deserialize_ros1(data[:-4], kind)
    (image.depth_units,), image.header.frame_id = struct.unpack("<f", data[-4:]), ""  # the id holds a version
    return image


def frame_id(topic: str) -> str:
    """A name for the optical frame of the SDK's stream on this topic, as its ROS driver would say; else empty."""
    if stream := _STREAM.match(topic):
        return f"camera_{stream[1].lower()}{stream[2].lstrip('0')}_optical_frame"
    return ""


def extrinsics(topics: Iterable[str], first: Callable[[str], Any]) -> list[Link]:
    """Each stream's pose in the reference stream of its group. The SDK stores the inverse."""
    links = []
    for match in filter(None, map(_EXTRINSICS.match, topics)):
        link = link_of(first(match.string), f"reference_{match[3]}", frame_id(match.string))
        turn = np.multiply(link.rotation, (-1, -1, -1, 1))
        links.append(link._replace(translation=tuple(-rotated(np.array(link.translation), turn)), rotation=tuple(turn)))
    return links


def rate_topic(image_topic: str) -> str:
    """Where the SDK states the frame rate of these images."""
    return image_topic.replace("/image/data", "/info")


def unit_topic(depth_topic: str) -> str:
    """Where the SDK states the metres in one step of this depth."""
    return "/".join([*depth_topic.split("/")[:3], "option/Depth Units/value"])
