"""Which of a bag's topics are the camera's colour, depth and camera info."""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from gestalt_perception.io.cameras import decode_calibration
from gestalt_perception.io.encodings import check_registered, encoding_of, is_depth, same_frame_id
from gestalt_perception.types import ALIGN_DEPTH, InputError

CAMERA_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage", "sensor_msgs/msg/CameraInfo")

_NOT_DEPTH = re.compile(r"(^|[/_])(ir|infra\w*|confidence|disparity|amplitude|thermal)($|[/_])", re.IGNORECASE)
_SAME_LENS = 0.02  # how far two calibrations of one view may differ, as a share of the focal length


class Topics(NamedTuple):
    """A camera's topics. An empty name is one that is still to be found, or not needed."""

    color: str = ""
    depth: str = ""
    info: str = ""


def choose_topics(first: Mapping[str, Any], given: Topics, *, needs_info: bool = True) -> Topics:
    """Complete `given` from the first message of each image and camera-info topic, or say why that cannot be done."""
    infos = [topic for topic, message in first.items() if hasattr(message, "distortion_model")]
    images = [topic for topic in first if topic not in infos]
    cameras = [topic for topic in images if "/gestalt/" not in topic and not _has_raw_twin(topic, images)]
    depths = [topic for topic in cameras if is_depth(first[topic]) and not _NOT_DEPTH.search(topic)]
    colors = [topic for topic in cameras if not is_depth(first[topic])]
    colors = _preferring(colors, lambda topic: not encoding_of(first[topic]).startswith(("mono", "8uc1")))
    colors = _preferring(colors, lambda topic: "depth" not in topic.lower())  # not a picture of the depth
    depths = _given(given.depth, "depth", images) or depths or _named_depth(cameras)
    colors = _given(given.color, "color", images) or [topic for topic in colors if topic not in depths]
    for role, found in (("color", colors), ("depth", depths)):
        if not found:
            raise InputError(f"no {role} topic among the images ({_listed(images)}): name it with --{role}-topic")

    pairs = [(color, depth) for color in colors for depth in depths if same_frame_id(first[color], first[depth])]
    if not pairs:
        check_registered(first[colors[0]], first[depths[0]])
    color = _only(sorted({color for color, _ in pairs}), "color")
    depth = _only(sorted({depth for _, depth in pairs}), "depth")
    _check_same_lens(first, _nearest(infos, color), _nearest(infos, depth))
    if not needs_info:
        return Topics(color, depth)
    matching = _nearest([topic for topic in infos if same_frame_id(first[topic], first[color])], color)
    if not (matching := _given(given.info, "info", infos) or matching):
        raise InputError(
            f"no camera info for {color} (there is {_listed(infos)}): give the intrinsics with --camera, or name "
            "the topic with --info-topic"
        )
    return Topics(color, depth, _only(matching, "info"))


def _has_raw_twin(topic: str, images: list[str]) -> bool:
    base, _, transport = topic.rpartition("/")
    better = [base, f"{base}/compressedDepth"] if transport == "compressed" else [base]
    return transport in ("compressed", "compressedDepth") and any(twin in images for twin in better)


def _named_depth(topics: list[str]) -> list[str]:
    """Topics that are depth by name alone, so that decoding them says what is wrong with their encoding."""
    return [topic for topic in topics if "depth" in topic.lower()]


def _preferring(topics: list[str], test: Callable[[str], bool]) -> list[str]:
    return list(filter(test, topics)) or topics


def _given(name: str, role: str, topics: list[str]) -> list[str]:
    found = [topic for topic in topics if topic.strip("/") == name.strip("/")]
    if name and not found:
        raise InputError(f"--{role}-topic {name} is not among the topics of its type ({_listed(topics)})")
    return found


def _only(topics: list[str], role: str) -> str:
    if len(topics) > 1:
        raise InputError(f"several topics could be the {role} ({_listed(topics)}): choose one with --{role}-topic")
    return topics[0]


def _nearest(infos: list[str], image: str) -> list[str]:
    """The topics that share the most of the image's namespace and then have the least of their own."""
    spaces = {PurePosixPath(image), *PurePosixPath(image).parents}
    ranks = {info: (-len(spaces.intersection(PurePosixPath(info).parents)), info.count("/")) for info in infos}
    return [info for info in infos if ranks[info] == min(ranks.values())]


def _check_same_lens(first: Mapping[str, Any], color_infos: list[str], depth_infos: list[str]) -> None:
    """The RealSense SDK's recordings name no optical frames, so only the intrinsics show unregistered depth."""
    infos = [first[topics[0]] for topics in (color_infos, depth_infos) if len(topics) == 1]
    if len(infos) < 2 or any(info.header.frame_id or not info.width for info in infos):
        return
    views = [(decode_calibration(info).camera, info.width) for info in infos]
    color, depth = (np.array([camera.fx, camera.cx, camera.cy]) / width for camera, width in views)
    if np.abs(color - depth).max() > _SAME_LENS * color[0]:
        raise InputError(f"depth is not registered to colour (their intrinsics differ): {ALIGN_DEPTH}")


def _listed(topics: list[str]) -> str:
    return ", ".join(sorted(topics)) or "none"
