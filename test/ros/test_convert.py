"""Our messages in rclpy's classes, and through cv_bridge."""

import numpy as np
import pytest

from gestalt_perception.io.encodings import decode_color, decode_depth
from gestalt_perception.io.messages import fields
from gestalt_perception.io.tables import table

serialization = pytest.importorskip("rclpy.serialization")
convert = pytest.importorskip("gestalt_perception.ros.transport.convert")


@pytest.fixture
def bridge():
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    if bridge.encoding_to_dtype_with_channels("rgb8") != ("uint8", 3):  # PyPI's build misreads OpenCV 5's type codes
        samples, names = bridge.numpy_type_to_cvtype, bridge.cvtype_to_name
        bridge.cvtype2_to_dtype_with_channels = lambda code: (samples[names[code][:-2]], int(names[code][-1]))
    return bridge


def sent(kind, values):
    kind = convert.message_class(kind)
    return serialization.deserialize_message(serialization.serialize_message(convert.to_ros(kind, values)), kind)


def test_integers_and_numpy_scalars_survive_in_float_fields():
    point = sent("geometry_msgs/Point", {"x": np.float32(1.5), "y": 2, "z": np.int64(3)})
    assert (point.x, point.y, point.z) == (1.5, 2.0, 3.0)


@pytest.mark.parametrize(
    ("encoding", "channels"),
    [("rgb8", 3), ("bgr8", 3), ("rgba8", 4), ("bgra8", 4), ("mono8", 1), ("bayer_rggb8", 1), ("bayer_gbrg8", 1)],
)
def test_cv_bridge_reads_the_same_colour(bridge, encoding, channels):
    pixels = np.random.default_rng(0).integers(0, 256, (48, 64, channels), np.uint8)
    message = sent("sensor_msgs/Image", fields.image(pixels, encoding, fields.header(1, "optical")))
    np.testing.assert_array_equal(bridge.imgmsg_to_cv2(message, "rgb8"), decode_color(message))


def test_cv_bridge_reads_the_same_depth(bridge, noise_frame):
    message = sent("sensor_msgs/Image", fields.depth_image(noise_frame.depth, fields.header(1, "optical")))
    assert np.isnan(decode_depth(message)).any()
    np.testing.assert_array_equal(bridge.imgmsg_to_cv2(message, "32FC1"), decode_depth(message))


def test_a_refilled_message_equals_a_new_one():
    kind = convert.message_class("sensor_msgs/PointCloud2")
    refill = convert.Refiller(kind)
    for rows, column in ((3, "a"), (0, "a"), (2, "b"), (2, "b")):
        values = table(fields.header(rows, "optical"), np.ones((rows, 3)), **{column: np.arange(rows)})
        assert refill(values) == convert.to_ros(kind, values)
