import array
import struct
import tracemalloc
import zlib
from contextlib import suppress
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gestalt_perception import Camera, InputError
from gestalt_perception.io.calibration import Calibration
from gestalt_perception.io.encodings import decode_color, decode_depth, decode_frame, decode_labels
from gestalt_perception.io.messages.rvl import decode_rvl

RAMP = np.dstack([*np.meshgrid(np.arange(64) * 2 + 100, np.arange(48) * 2 + 40), np.full((48, 64), 30)]).astype("u1")
DEPTH = (np.arange(48 * 64).reshape(48, 64) * 7 % 1500 + 300).astype(np.uint16) * (RAMP[..., 0] % 8 > 0)
CALIBRATION = Calibration(Camera(60, 60, 31.5, 23.5), 64, 48)


def header(frame_id="optical"):
    return SimpleNamespace(frame_id=frame_id, stamp=SimpleNamespace(sec=3, nanosec=500_000_000))


def raw(pixels, encoding, padding=0, big_endian=False, frame_id="optical"):
    stored = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = np.pad(stored.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=77)
    layout = {"height": len(pixels), "width": pixels.shape[1], "step": rows.shape[1], "is_bigendian": int(big_endian)}
    return SimpleNamespace(header=header(frame_id), encoding=encoding, data=array.array("B", rows.tobytes()), **layout)


def compressed(format, data):
    return SimpleNamespace(header=header(), format=format, data=np.frombuffer(data, np.uint8))


def encoded(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def rvl(depth):
    """The encoder of Wilson's paper, a pixel at a time."""
    numbers, values, last = [], depth.ravel().tolist(), 0
    while values:
        zeros = next((i for i, value in enumerate(values) if value), len(values))
        end = next((i for i in range(zeros, len(values)) if not values[i]), len(values))
        numbers += [zeros, end - zeros]
        for value in values[zeros:end]:
            numbers.append(2 * (value - last) if value >= last else 2 * (last - value) - 1)
            last = value
        values = values[end:]
    digits = "".join(
        f"{int(digit) + 8 * (i < len(f'{n:o}') - 1):x}" for n in numbers for i, digit in enumerate(f"{n:o}"[::-1])
    )
    words = [int(digits[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(digits), 8)]
    return struct.pack(f"<{2 + len(words)}I", depth.shape[1], depth.shape[0], *words)


def yuv422(rgb, order):
    r, g, b = np.moveaxis(rgb / 255, 2, 0)
    y = 16 + 65.481 * r + 128.553 * g + 24.966 * b
    u, v = 128 - 37.797 * r - 74.203 * g + 112 * b, 128 + 112 * r - 93.786 * g - 18.214 * b
    chroma = np.where(np.arange(rgb.shape[1]) % 2, v, u)
    return np.rint(np.dstack([chroma, y] if order == "uyvy" else [y, chroma])).astype(np.uint8)


def mosaic(rgb, pattern):
    channels = np.tile(np.reshape(["rgb".index(letter) for letter in pattern], (2, 2)), (24, 32))
    return np.take_along_axis(rgb, channels[..., None], 2)[..., 0]


ALPHA = np.full((48, 64), 200, np.uint8)
COLORS = {
    "rgb8": RAMP,
    "bgr8": RAMP[..., ::-1],
    "8UC3": RAMP[..., ::-1],
    "rgba8": np.dstack([RAMP, ALPHA]),
    "bgra8": np.dstack([RAMP[..., ::-1], ALPHA]),
    "rgb16": RAMP.astype(np.uint16) * 257 + 9,
    "bgr16": RAMP[..., ::-1].astype(np.uint16) * 257 + 9,
    "yuv422": yuv422(RAMP, "uyvy"),
    "uyvy": yuv422(RAMP, "uyvy"),
    "yuv422_yuy2": yuv422(RAMP, "yuyv"),
    "yuyv": yuv422(RAMP, "yuyv"),
    "bayer_rggb16": mosaic(RAMP, "rggb").astype(np.uint16) * 256,
    **{f"bayer_{pattern}8": mosaic(RAMP, pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")},
}


@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (5, True)])
@pytest.mark.parametrize("encoding", COLORS)
def test_every_colour_encoding_gives_the_same_picture(encoding, padding, big_endian):
    color = decode_color(raw(COLORS[encoding], encoding, padding, big_endian))
    is_exact = encoding.startswith(("rgb", "bgr", "8U"))
    assert color.dtype == np.uint8
    assert np.abs(color.astype(int) - RAMP).max() <= (0 if is_exact else 3)


def test_twelve_bits_in_sixteen_are_not_left_black():
    assert np.abs(decode_color(raw(RAMP.astype(np.uint16) * 16, "rgb16")).astype(int) - RAMP).max() <= 1


@pytest.mark.parametrize("encoding", ["nv12", "nv21"])
@pytest.mark.parametrize(("padding", "step"), [(0, 64), (8, 72), (0, 96)])
def test_planar_yuv_becomes_rgb(encoding, padding, step):
    luma, u, v = np.split(cv2.cvtColor(RAMP, cv2.COLOR_RGB2YUV_I420).ravel(), (48 * 64, 60 * 64))
    chroma = np.column_stack((u, v) if encoding == "nv12" else (v, u))
    message = raw(np.append(luma, chroma).reshape(72, 64), encoding, padding)
    message.height, message.step = 48, step
    assert np.abs(decode_color(message).astype(int) - RAMP).max() <= 4


def test_labels_are_read_as_they_are():
    assert np.array_equal(decode_labels(raw(DEPTH.astype(np.int32), "32SC1", 4)), DEPTH)
    with pytest.raises(InputError, match="mono8"):
        decode_labels(raw(RAMP, "rgb8"))


def test_grey_becomes_three_equal_channels():
    grey = RAMP[..., 0]
    for message in (raw(grey, "mono8", 3), compressed("mono8; png compressed ", encoded(".png", grey))):
        assert np.array_equal(decode_color(message), np.dstack([grey] * 3))


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("jpeg", encoded(".jpg", RAMP[..., ::-1])),
        ("rgb8; jpeg compressed bgr8", encoded(".jpg", RAMP[..., ::-1])),
        ("bgra8; png compressed bgr8", encoded(".png", RAMP[..., ::-1])),
        ("rgb8; jpeg compressed rgb8", encoded(".jpg", RAMP)),
        ("bayer_grbg8; png compressed ", encoded(".png", mosaic(RAMP, "grbg"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_compressed_colour_keeps_its_channel_order(format, data):
    assert np.abs(decode_color(compressed(format, data)).astype(int) - RAMP).mean() < 2


METRES = np.where(DEPTH > 0, DEPTH / 1000, np.resize([np.nan, np.inf, -np.inf], DEPTH.shape)).astype(np.float32)
INVERSE = np.where(DEPTH > 0, np.rint(10100 / np.maximum(DEPTH / 1000, 0.1) - 1009), 0).astype(np.uint16)
DEPTHS = {
    "16UC1": raw(DEPTH, "16UC1"),
    "padded and big-endian": raw(DEPTH, "16UC1", 3, True),
    "mono16": raw(DEPTH, "mono16"),
    "32FC1": raw(METRES, "32FC1"),
    "32FC1, padded and big-endian": raw(METRES, "32FC1", 2, True),
    "plain PNG": compressed("16UC1; png compressed ", encoded(".png", DEPTH)),
    "PNG": compressed("16UC1; compressedDepth", b"\xff" * 12 + encoded(".png", DEPTH)),
    "RVL": compressed("16UC1; compressedDepth rvl", bytes(12) + rvl(DEPTH)),
    "float PNG": compressed(
        "32FC1; compressedDepth png", struct.pack("<iff", 0, 10100, -1009) + encoded(".png", INVERSE)
    ),
    "float RVL": compressed("32FC1; compressedDepth rvl", struct.pack("<iff", 0, 10100, -1009) + rvl(INVERSE)),
}


@pytest.mark.parametrize("name", DEPTHS)
def test_every_depth_encoding_gives_the_same_metres(name):
    frame = decode_frame(raw(RAMP, "rgb8"), DEPTHS[name], CALIBRATION)
    assert np.abs(frame.depth - DEPTH / 1000).max() < 2e-4
    assert frame.stamp == 3.5


def test_registered_depth_may_have_a_lower_resolution():
    frame = decode_frame(raw(RAMP, "rgb8"), raw(DEPTH[::2, ::2], "16UC1", frame_id="/optical"), CALIBRATION)
    assert np.allclose(frame.depth[::2, ::2], DEPTH[::2, ::2] / 1000)


@pytest.mark.parametrize(
    ("depth", "words"),
    [
        (raw(np.full((48, 64), 543, np.float32), "32FC1"), "divide millimetres by 1000"),
        (raw(RAMP[..., 0], "mono8"), "8-bit depth.*16UC1"),
        (raw(RAMP, "rgb8"), "not depth"),
        (compressed("16UC1; png compressed", encoded(".png", RAMP[..., 0])), "8-bit depth"),
        (compressed("16UC1; jpeg compressed mono8", encoded(".jpg", RAMP[..., 0])), "compressedDepth"),
        (raw(DEPTH, "16UC1", frame_id="depth_optical"), "not registered.*align_depth.enable"),
        (raw(DEPTH[:36], "16UC1"), "not registered.*align_depth.enable"),
    ],
)
def test_unusable_depth_names_the_cause_and_the_remedy(depth, words):
    with pytest.raises(InputError, match=words):
        decode_frame(raw(RAMP, "rgb8"), depth, CALIBRATION)


def test_depth_on_the_colour_topic_is_refused():
    with pytest.raises(InputError, match="not a colour encoding"):
        decode_color(raw(DEPTH, "16UC1"))


def png_that_claims(width, height):
    data, fields = encoded(".png", DEPTH), b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, 0, 0, 0, 0)
    return data[:12] + fields + struct.pack(">I", zlib.crc32(fields)) + data[33:]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (SimpleNamespace(**vars(DEPTHS["16UC1"]) | {"width": 60000, "height": 60000}), "past the limit"),
        (SimpleNamespace(**vars(DEPTHS["16UC1"]) | {"height": 4000}), "shorter than step × height"),
        (SimpleNamespace(**vars(DEPTHS["16UC1"]) | {"step": 100}), "step is 100"),
        (compressed("16UC1; compressedDepth rvl", bytes(12) + struct.pack("<3I", 60000, 60000, 0)), "past the limit"),
        *((compressed("16UC1; png", png_that_claims(side, side)), "past the limit") for side in (7000, 11000, 60000)),
    ],
)
@pytest.mark.filterwarnings("ignore:Image size")
def test_huge_and_short_images_are_refused_in_little_memory(message, words):
    decode_depth(DEPTHS["PNG"])  # so that the imports are not counted
    tracemalloc.start()
    with pytest.raises(InputError, match=words):
        decode_depth(message)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


def test_a_truncated_jpeg_is_refused_and_not_padded():
    with pytest.raises(InputError, match="damaged"):
        decode_color(compressed("jpeg", encoded(".jpg", RAMP)[:-150]))


def test_rvl_reads_a_word_worked_out_by_hand():
    # One zero, two others: +9 is 18 = 0o22, in the nibbles a 2; then -1 is 1.
    assert decode_rvl(np.array([3, 1, 0x12A21000], "<u4").view(np.uint8)).tolist() == [[0, 9, 8]]


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2), elements=st.just(0) | st.integers(0, 65535)))
def test_rvl_round_trips(depth):
    assert np.array_equal(decode_rvl(np.frombuffer(rvl(depth), np.uint8)), depth)


@given(
    st.sampled_from([message for message in DEPTHS.values() if hasattr(message, "format")]),
    st.dictionaries(st.integers(0, 300), st.integers(0, 255), max_size=4),
    st.none() | st.integers(0, 2000),
)
def test_damaged_compressed_depth_gives_a_frame_or_an_input_error(message, changes, length):
    data = bytearray(message.data)
    for place, value in changes.items():
        data[place] = value
    with suppress(InputError):
        frame = decode_frame(raw(RAMP, "rgb8"), compressed(message.format, bytes(data[:length])), CALIBRATION)
        assert np.isfinite(frame.depth).all()


@given(st.sampled_from([*COLORS, "mono8", "nv12", ""]), *[st.integers(0, 9)] * 2, st.integers(0, 40), st.binary())
def test_any_layout_gives_an_image_or_an_input_error(encoding, width, height, step, data):
    message = SimpleNamespace(encoding=encoding, width=width, height=height, step=step, is_bigendian=1, data=data * 40)
    with suppress(InputError):
        assert decode_color(message).shape == (height, width, 3)
