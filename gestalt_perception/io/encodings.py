"""Frames from sensor_msgs Image, CompressedImage and CameraInfo messages, whether rclpy's or a bag reader's."""

import struct
from typing import Any

import cv2
import numpy as np

from gestalt_perception.io.images import decode_image
from gestalt_perception.io.messages.rvl import decode_rvl
from gestalt_perception.types import ALIGN_DEPTH, Array, Frame, InputError, check_size
from gestalt_perception.types.rgb import BitDepth, as_rgb

SAY_REGISTERED = "if the two share one lens, say so with --registered (registered:=true for the nodes)"

# OpenCV names a Bayer pattern from its second row and column, ROS from its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2RGB,
    "bggr": cv2.COLOR_BayerRG2RGB,
    "gbrg": cv2.COLOR_BayerGR2RGB,
    "grbg": cv2.COLOR_BayerGB2RGB,
}
_ORDERS = {"rgb": (3, None), "bgr": (3, cv2.COLOR_BGR2RGB), "rgba": (4, None), "bgra": (4, cv2.COLOR_BGRA2RGB)}
_ORDERS |= {"mono": (1, None)} | {f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()}

# Encoding: sample type, channels, and OpenCV's conversion to RGB.
_COLOR = {f"{order}{bits}": (f"u{bits // 8}", *layout) for order, layout in _ORDERS.items() for bits in (8, 16)}
_COLOR |= {"8uc1": _COLOR["mono8"], "8uc3": _COLOR["bgr8"], "8uc4": _COLOR["bgra8"]}
_COLOR |= dict.fromkeys(("uyvy", "yuv422"), ("u1", 2, cv2.COLOR_YUV2RGB_UYVY))
_COLOR |= dict.fromkeys(("yuyv", "yuv422_yuy2"), ("u1", 2, cv2.COLOR_YUV2RGB_YUY2))
_PLANAR = {"nv12": cv2.COLOR_YUV2RGB_NV12, "nv21": cv2.COLOR_YUV2RGB_NV21}
_LABELS = {"mono8": "u1", "8uc1": "u1", "mono16": "u2", "16uc1": "u2", "32sc1": "i4"}
_DEPTH = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}

_DEPTH_HEADER = struct.Struct("<iff")  # compressedDepth: an unused format, then A and B of depth = A / (value - B)
_PNG = b"\x89PNG"


def stamp_ns(message: Any) -> int:
    """A message's header stamp in nanoseconds."""
    return int(message.header.stamp.sec) * 1_000_000_000 + int(message.header.stamp.nanosec)


def encoding_of(message: Any) -> str:
    """The encoding of an Image, or that of a CompressedImage before it was compressed, in lower case."""
    return (message.encoding if hasattr(message, "encoding") else message.format).split(";")[0].strip().lower()


def is_depth(message: Any) -> bool:
    """Whether an Image or CompressedImage has an encoding that depth comes in."""
    return encoding_of(message) in _DEPTH or "compresseddepth" in getattr(message, "format", "").lower()


def same_frame_id(first: Any, second: Any) -> bool:
    """Whether two messages name the same frame, or one names none."""
    ids = [message.header.frame_id.lstrip("/") for message in (first, second)]
    return not all(ids) or ids[0] == ids[1]


def not_registered(color: Any, depth: Any, lack: str) -> InputError:
    """The error for depth from another optical frame than colour, where `lack` keeps it from being registered."""
    return InputError(
        f"depth (frame {depth.header.frame_id!r}) is not registered to colour (frame {color.header.frame_id!r}), and "
        f"{lack}: supply that, or {ALIGN_DEPTH} or, {SAY_REGISTERED}"
    )


def decode_frame(
    color: Any,
    depth: Any,
    info: Any,
    *,
    rectified: bool = False,
    depth_unit: float | None = None,
    stamp: float | None = None,
) -> Frame:
    """The frame in a colour message, a depth message and the colour's CameraInfo. A stream has its `Decoder`.

    `rectified` says that the images are free of lens distortion. `stamp` replaces the colour's own.
    """
    from gestalt_perception.io.messages.decoder import Decoder

    return Decoder(rectified, rectified, depth_unit).decode(color, depth, info, stamp_ns=round((stamp or 0) * 1e9))


def decode_color(message: Any, bits: BitDepth | None = None) -> Array:
    """(h, w, 3) uint8 RGB from an Image or CompressedImage. It may share the message's memory."""
    encoding = encoding_of(message)
    if hasattr(message, "format"):
        image = decode_image(_bytes(message), "the compressed colour image", palette=True)
        code = _COLOR[encoding][2] if encoding.startswith("bayer") and encoding in _COLOR and image.ndim == 2 else None
        if "compressed rgb" in message.format and image.ndim == 3:  # RGB went to an encoder that expects BGR
            code = cv2.COLOR_BGR2RGB
    elif encoding in _COLOR:
        sample, channels, code = _COLOR[encoding]
        image = _raw_pixels(message, sample, channels)
        if channels == 2 and message.width % 2:
            raise InputError(f"a YUV 4:2:2 image cannot have the odd width {message.width}")
    elif encoding in _PLANAR:
        image, code = _raw_pixels(message, "u1", 1, planar=True), _PLANAR[encoding]
    else:
        raise InputError(
            f"{message.encoding!r} is not a colour encoding that can be read: check the topic, or have the driver "
            "send rgb8, bgr8, rgba8, bgra8, mono8, YUV 4:2:2, nv12, nv21 or Bayer"
        )
    try:
        return as_rgb(image if code is None else cv2.cvtColor(image, code), bits)
    except cv2.error as error:
        raise InputError(f"OpenCV cannot convert a {image.shape[1]}x{image.shape[0]} {encoding} image") from error


def decode_depth(message: Any) -> Array:
    """(h, w) uint16 millimetres or float metres from an Image or CompressedImage. It may share the message's memory."""
    encoding = encoding_of(message)
    if hasattr(message, "format"):
        return _compressed_depth(_bytes(message), encoding, message.format.lower())
    if encoding not in _DEPTH:
        cause = "8-bit depth holds no distances" if encoding in ("mono8", "8uc1") else "that is not depth"
        raise InputError(f"the depth image is {message.encoding!r}, and {cause}: use the raw 16UC1 or 32FC1 topic")
    return _raw_pixels(message, _DEPTH[encoding], 1)


def decode_labels(message: Any) -> Array:
    """The (h, w) integers of a raw label Image. They may share the message's memory."""
    if hasattr(message, "format") or (encoding := encoding_of(message)) not in _LABELS:
        raise InputError(f"a label image must be a raw mono8, mono16, 8UC1, 16UC1 or 32SC1, not {encoding_of(message)}")
    return _raw_pixels(message, _LABELS[encoding], 1)


def _bytes(message: Any) -> Array:
    if getattr(message, "format", "") == "zstd":
        raise InputError("the zstd image transport cannot be read: use the raw, compressed or compressedDepth topic")
    return np.frombuffer(message.data, np.uint8)


def _raw_pixels(message: Any, sample: str, channels: int, planar: bool = False) -> Array:
    width, height, step = int(message.width), int(message.height), int(message.step)
    check_size(width, height)
    if planar:  # half as many rows of chroma follow, which some drivers count into the step
        if width % 2 or height % 2:
            raise InputError(f"an {message.encoding} image cannot have the odd size {width}x{height}")
        step, height = step * 2 // 3 if len(message.data) == step * height else step, height * 3 // 2
    dtype, data = np.dtype((">" if message.is_bigendian else "<") + sample), _bytes(message)
    row = width * channels * dtype.itemsize
    if width == 0 or height == 0:
        raise InputError(f"the {message.encoding} image is empty ({width}x{height})")
    if step < row:
        raise InputError(f"a {message.encoding} row of {width} pixels needs {row} bytes, but the step is {step}")
    if len(data) < step * height:
        raise InputError(f"the image's data is {len(data)} bytes, shorter than step × height = {step * height}")
    rows = data[: step * height].reshape(height, step)[:, :row]
    pixels = np.require(rows.ravel().view(dtype), sample, "A")
    return pixels.reshape((height, width, channels) if channels > 1 else (height, width))


def _compressed_depth(data: Array, encoding: str, format: str) -> Array:
    name = "the compressed depth image"
    if "compresseddepth" not in format:
        if data[:4].tobytes() != _PNG or encoding == "32fc1":
            raise InputError(f"depth compressed as {format!r} has lost its distances: use the compressedDepth topic")
        return decode_image(data, name)
    payload = data[_DEPTH_HEADER.size :]
    values = decode_rvl(payload) if "rvl" in format else decode_image(payload, name)
    if encoding != "32fc1" or values.dtype != np.uint16:
        return values
    _, a, b = _DEPTH_HEADER.unpack(data[: _DEPTH_HEADER.size].tobytes())
    with np.errstate(all="ignore"):
        return np.where(values > 0, np.float32(a) / (values.astype(np.float32) - np.float32(b)), np.float32("nan"))
