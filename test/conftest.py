import os

import numpy as np
import pytest
from hypothesis import settings

from gestalt_perception import Camera, Frame
from gestalt_perception.io.messages import fields

# Keep DDS on this machine and apart from other runs, before any test can start ROS.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def two_boxes():
    """A simulated 320×240 shot that any sound weights get right: two boxes apart, depth in whole millimetres."""
    from dataclasses import replace

    from gestalt_perception.simulation import plain_box, render, table_world

    red = plain_box((0.08, 0.06, 0.10), (-0.11, 0, 0), (0.8, 0.1, 0.1), 0.4)
    blue = plain_box((0.10, 0.06, 0.07), (0.11, 0, 0), (0.1, 0.2, 0.8), -0.5)
    shot = render(table_world([red, blue]), (320, 240), sensor="clean")
    millimetres = np.rint(shot.frame.depth * 1000).astype(np.uint16)
    return replace(shot, frame=Frame(shot.frame.color, millimetres, shot.frame.camera))


@pytest.fixture
def noise_frame():
    """A 64×48 frame of random values, for what only stores and reads frames."""
    rng = np.random.default_rng(0)
    depth = rng.integers(400, 2000, (48, 64), np.uint16) * (rng.random((48, 64)) > 0.2)
    return Frame(rng.integers(0, 256, (48, 64, 3), np.uint8), depth, Camera(60, 61, 31.5, 23.5))


@pytest.fixture(scope="session")
def camera_messages():
    """A function that gives the (topic, time, fields) of a camera that sends these frames at 30 Hz."""

    def messages(frames, prefix="/camera", frame_id="optical", start=10**9):
        for i, frame in enumerate(frames):
            time = start + i * 33_333_333
            header, (height, width) = fields.header(time, frame_id), frame.depth.shape
            depth = np.rint(frame.depth * 1000).astype(np.uint16)
            yield f"{prefix}/color/camera_info", time, fields.camera_info(frame.camera, width, height, header)
            yield f"{prefix}/color/image_raw", time, fields.image(frame.color, "rgb8", header)
            yield f"{prefix}/depth/image_raw", time, fields.image(depth, "16UC1", header)

    return lambda *args, **options: list(messages(*args, **options))


@pytest.fixture(scope="session")
def write_bag():
    """A function that saves such messages as "mcap", "sqlite3" or "ros1", compressed as in "-lz4" or "-zstd-file"."""
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    from gestalt_perception.io.bags.writer import to_rosbags

    def write(path, messages, format="mcap"):
        storage, compression, mode = f"{format.upper()}--".split("-")[:3]
        is_ros1 = storage == "ROS1"
        store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
        if is_ros1:
            writer = rosbag1.Writer(path := path.with_suffix(".bag"))
            if compression:
                writer.set_compression(writer.CompressionFormat[compression])
        else:
            writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
            if compression:
                mode = rosbag2.CompressionMode[mode or ("STORAGE" if storage == "MCAP" else "FILE")]
                writer.set_compression(mode, rosbag2.CompressionFormat[compression])
        with writer:
            connections = {}
            for topic, time, values in messages:
                name = "CameraInfo" if "k" in values else "CompressedImage" if "format" in values else "Image"
                kind = f"sensor_msgs/msg/{name}"
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                message = to_rosbags(store, kind, values | {key.upper(): values.get(key) for key in "kdrp"})
                data = (store.serialize_ros1 if is_ros1 else store.serialize_cdr)(message, kind)
                writer.write(connections[topic], time, bytes(data) + values.get("tail", b""))
        return path

    return write
