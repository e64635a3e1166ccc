"""Which of a bag's topics are the camera's colour, depth and camera info."""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from gestalt_perception.io.cameras import decode_calibration
from gestalt_perception.io.encodings import SAY_REGISTERED, encoding_of, is_depth, same_frame_id
from gestalt_perception.io.messages.points import is_cloud
from gestalt_perception.types import ALIGN_DEPTH, InputError

CAMERA_TYPES = [f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "CameraInfo", "PointCloud2")]
NO_COLOR = "none"  # as the colour topic: use the depth alone

_TRANSPORTS = ("", "/compressedDepth", "/compressed", "/zstd")  # the best first
_NOT_DEPTH = re.compile(r"(^|[/_])(ir|infra\w*|confidence|disparity|amplitude|thermal)($|[/_])", re.IGNORECASE)
_SAME_LENS = 0.02  # how far two calibrations of one view may differ, as a share of the focal length


class Topics(NamedTuple):
    """A camera's topics. An empty name is one that is still to be found, or not needed."""

    color: str = ""
    depth: str = ""  # images, or point clouds
    info: str = ""  # the colour's; without colour, the depth's
    depth_info: str = ""


def choose_topics(first: Mapping[str, Any], given: Topics, *, needs_info: bool, registered: bool) -> Topics:
    """Complete `given` from the first message of each topic of `CAMERA_TYPES`, or say why that cannot be done.

    Depth that is registered is preferred to depth that is not, and images to a cloud.
    """
    infos = [topic for topic, message in first.items() if hasattr(message, "distortion_model")]
    clouds = [topic for topic, message in first.items() if is_cloud(message)]
    images = [topic for topic in first if topic not in infos + clouds]
    named = _given(given.depth, "depth", images + clouds)
    colors, depths = _images_by_role(first, [topic for topic in images if len(first[topic].data)])
    clouds = [topic for topic in named or clouds if topic in clouds and (named or "/gestalt/" not in topic)]
    if clouds and (named or not depths or (needs_info and not infos)):
        clouds = _preferring(clouds, lambda topic: any("rgb" in field.name for field in first[topic].fields))
        return Topics(depth=_only(_preferring(clouds, lambda topic: first[topic].height > 1), "depth"))

    if not (depths := named or depths or _named_depth(images)):
        raise InputError(f"no depth topic among the images ({_listed(images)}): name it with --depth-topic")
    colors = [topic for topic in colors if topic not in depths]
    colors = [] if given.color == NO_COLOR else _given(given.color, "color", images) or colors
    pairs = [(color, depth) for color in colors for depth in depths]
    pairs = [(color, depth) for color, depth in pairs if same_frame_id(first[color], first[depth])] or pairs
    color = _only(sorted({color for color, _ in pairs}), "color") if pairs else ""
    depth = _only(sorted({depth for _, depth in pairs}) or depths, "depth")
    own = {image: [info for info in infos if same_frame_id(first[info], first[image])] for image in first}
    depth_infos = _nearest(own[depth], depth) if color and not registered else []
    if depth_infos:
        _check_same_lens(first, _nearest(infos, color), depth_infos)
    topics = Topics(color, depth, depth_info=depth_infos[0] if len(depth_infos) == 1 else "")
    if not needs_info:
        return topics
    matching = _nearest(own[color or depth] or (infos if registered else []), color or depth)
    if not (matching := _given(given.info, "info", infos) or matching):
        raise InputError(
            f"no camera info for {color or depth} (there is {_listed(infos)}): give the intrinsics with --camera, or "
            "name the topic with --info-topic"
        )
    return topics._replace(info=_only(matching, "info"))


def _images_by_role(first: Mapping[str, Any], images: list[str]) -> tuple[list[str], list[str]]:
    """The topics that may be colour, and those that may be depth."""
    cameras = [topic for topic in images if "/gestalt/" not in topic and not _has_better_twin(topic, images)]
    depths = [topic for topic in cameras if is_depth(first[topic]) and not _NOT_DEPTH.search(topic)]
    colors = [topic for topic in cameras if not is_depth(first[topic])]
    colors = _preferring(colors, lambda topic: not encoding_of(first[topic]).startswith(("mono", "8uc1")))
    return _preferring(colors, lambda topic: "depth" not in topic.lower()), depths  # not a picture of the depth


def _has_better_twin(topic: str, images: list[str]) -> bool:
    base, slash, transport = topic.rpartition("/")
    rank = _TRANSPORTS.index(slash + transport) if slash + transport in _TRANSPORTS else 0
    return any(base + better in images for better in _TRANSPORTS[:rank])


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
    """Where no frames are named, only the intrinsics show unregistered depth."""
    infos = [first[topics[0]] for topics in (color_infos, depth_infos) if len(topics) == 1]
    if len(infos) < 2 or any(info.header.frame_id or not info.width for info in infos):
        return
    views = [(decode_calibration(info).camera, info.width) for info in infos]
    color, depth = (np.array([camera.fx, camera.cx, camera.cy]) / width for camera, width in views)
    if np.abs(color - depth).max() > _SAME_LENS * color[0]:
        raise InputError(
            f"depth is not registered to colour (their intrinsics differ): {ALIGN_DEPTH} or, {SAY_REGISTERED}"
        )


def _listed(topics: list[str]) -> str:
    return ", ".join(sorted(topics)) or "none"
