"""ROS messages as plain nested dicts, so that the nodes and the bag writer share them.

Keys are the ROS field names, a field that is left out has its default, and `uint8[]` is a flat uint8 array.
"""

from typing import Any

import numpy as np

from gestalt_perception.types import Array, Box, Camera, Grasp, Result

Message = dict[str, Any]

ORIGIN = {"position": dict.fromkeys("xyz", 0.0), "orientation": {**dict.fromkeys("xyz", 0.0), "w": 1.0}}

_PLUMB_BOB_TERMS = 5


def header(stamp_ns: int, frame_id: str) -> Message:
    """A std_msgs/Header."""
    seconds, nanoseconds = divmod(stamp_ns, 1_000_000_000)
    return {"stamp": {"sec": seconds, "nanosec": nanoseconds}, "frame_id": frame_id}


def stamp_of(header: Message) -> int:
    """A header's stamp in nanoseconds."""
    return header["stamp"]["sec"] * 1_000_000_000 + header["stamp"]["nanosec"]


def spatial_header(result: Result, header: Message) -> Message:
    """The header of a result's points and poses, given that of its image."""
    return {**header, "frame_id": result.frame_id} if result.frame_id else header


def image(pixels: Array, encoding: str, header: Message) -> Message:
    """A sensor_msgs/Image of an array that is already in this encoding."""
    data = np.ascontiguousarray(pixels).reshape(-1).view(np.uint8)
    height, width = pixels.shape[:2]
    layout = {"height": height, "width": width, "step": len(data) // height}
    return {"header": header, **layout, "encoding": encoding, "data": data}


def depth_image(metres: Array, header: Message) -> Message:
    """A frame's depth as a 32FC1 sensor_msgs/Image, with NaN for none (REP 118)."""
    return image(np.where(metres > 0, metres, np.float32("nan")), "32FC1", header)


def camera_info(camera: Camera, width: int, height: int, header: Message, cropped: bool = False) -> Message:
    """A sensor_msgs/CameraInfo. A `cropped` image is stated as a region of a sensor of twice its size."""
    return {
        "header": header,
        "width": width * (1 + cropped),
        "height": height * (1 + cropped),
        "roi": {"width": width * cropped, "height": height * cropped},
        "distortion_model": "rational_polynomial" if len(camera.distortion) > _PLUMB_BOB_TERMS else "plumb_bob",
        "d": np.array([*camera.distortion, *[0.0] * (_PLUMB_BOB_TERMS - len(camera.distortion))]),
        "k": camera.matrix.ravel(),
        "r": np.eye(3).ravel(),
        "p": (camera.matrix @ np.eye(3, 4)).ravel(),
    }


def vector(values: Any) -> Message:
    """A geometry_msgs Point or Vector3 of three values, or a Quaternion of four."""
    return dict(zip("xyzw", map(float, values), strict=False))


def pose(thing: Box | Grasp) -> Message:
    """A geometry_msgs/Pose."""
    position = thing.center if isinstance(thing, Box) else thing.position
    return {"position": vector(position), "orientation": vector(thing.orientation)}
