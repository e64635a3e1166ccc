import json
import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

from gestalt_perception import Camera, InputError
from gestalt_perception.io.bags import Bag
from gestalt_perception.io.bags.writer import to_rosbags
from gestalt_perception.io.images import encode_image
from gestalt_perception.io.messages import fields

FORMATS = ["mcap", "mcap-zstd", "sqlite3", "ros1", "ros1-lz4", "ros1-bz2"]


@pytest.fixture
def numbered(noise_frame):
    """A function that gives frames whose colour and depth both tell their number."""

    def frames(count):
        for i in range(count):
            color, depth = np.random.default_rng(i).integers(0, 256, (48, 64, 3), np.uint8), noise_frame.depth.copy()
            color[0, 0], depth[0, 0] = i % 256, (1 + i % 256) / 1000
            yield replace(noise_frame, color=color, depth=depth)

    return frames


def number(frame):
    assert frame.color[0, 0, 0] == round(frame.depth[0, 0] * 1000) - 1
    return int(frame.color[0, 0, 0])


def numbers(path, *topics, **options):
    with Bag(path, *topics, **options) as bag:
        return [number(frame) for frame in bag.frames()]


def storage(path):
    return path if path.is_file() else next(file for file in path.iterdir() if file.suffix != ".yaml")


def changed(messages, part, **values):
    return [(topic, time, message | values if part in topic else message) for topic, time, message in messages]


def renamed(messages, old, new):
    return [(topic.replace(old, new), time, message) for topic, time, message in messages if old in topic]


@pytest.mark.parametrize("format", [*FORMATS, "sqlite3-zstd", "mcap-zstd-file", "sqlite3-zstd-message"])
def test_every_format_gives_every_frame(tmp_path, write_bag, camera_messages, numbered, format):
    frames = list(numbered(4))
    with Bag(write_bag(tmp_path / "bag", camera_messages(frames), format)) as bag:
        assert bag.count == 4
        for i, (frame, true) in enumerate(zip(bag.frames(), frames, strict=True)):
            assert np.array_equal(frame.color, true.color) and np.allclose(frame.depth, true.depth)
            assert (frame.camera, frame.stamp) == (true.camera, pytest.approx(1 + i / 30))


@pytest.mark.parametrize("format", ["mcap", "sqlite3", "mcap-zstd-message"])
def test_a_bag_without_metadata_is_read_from_its_folder_or_file(tmp_path, write_bag, camera_messages, numbered, format):
    path = write_bag(tmp_path / "bag", camera_messages(numbered(3)), format).rename(tmp_path / "run #1?")
    (path / "metadata.yaml").unlink()
    assert numbers(path) == numbers(storage(path)) == [0, 1, 2]


def test_compressed_files_without_metadata_are_read(tmp_path, write_bag, camera_messages, numbered):
    path, messages = tmp_path / "bag", camera_messages(numbered(4))
    (write_bag(path, messages[:6], "sqlite3-zstd") / "metadata.yaml").unlink()
    storage(write_bag(tmp_path / "last", messages[6:], "sqlite3")).rename(path / "bag_1.db3")
    assert numbers(path) == [0, 1, 2, 3]


@pytest.mark.parametrize("statistics", [True, False])
@pytest.mark.parametrize("chunks", [False, True], ids=["fastwrite", "no message index"])
def test_an_mcap_without_an_index_gives_every_frame(tmp_path, camera_messages, numbered, chunks, statistics):
    mcap, store = pytest.importorskip("mcap.writer"), get_typestore(Stores.ROS2_JAZZY)
    with (tmp_path / "bag.mcap").open("wb") as file:
        writer = mcap.Writer(file, use_chunking=chunks, index_types=mcap.IndexType.CHUNK, use_statistics=statistics)
        writer.start("ros2")
        channels = {}
        for topic, time, values in camera_messages(numbered(3)):
            kind = "sensor_msgs/msg/CameraInfo" if "k" in values else "sensor_msgs/msg/Image"
            if topic not in channels:
                schema = writer.register_schema(kind, "ros2msg", store.generate_msgdef(kind)[0].encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            data = bytes(store.serialize_cdr(to_rosbags(store, kind, values), kind))
            writer.add_message(channels[topic], time - 1000 * ("depth" in topic), data, time)  # received out of turn
        writer.finish()
    assert numbers(tmp_path / "bag.mcap") == [0, 1, 2]


def test_rows_that_a_killed_recorder_left_in_the_log_are_read(tmp_path, write_bag, camera_messages, numbered):
    path = storage(write_bag(tmp_path / "bag", camera_messages(numbered(4)), "sqlite3"))
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 6").fetchall()
        database.executescript("DELETE FROM messages WHERE id > 6; PRAGMA journal_mode=WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        killed = shutil.copytree(path.parent, tmp_path / "killed", ignore=shutil.ignore_patterns("*.yaml"))
    assert numbers(killed) == [0, 1, 2, 3]


def test_a_topic_whose_qos_differs_from_the_metadatas_is_read(tmp_path, write_bag, camera_messages, numbered):
    path = write_bag(tmp_path / "bag", camera_messages(numbered(2)), "sqlite3")
    qos = {"history": 1, "depth": 5, "reliability": 1, "durability": 2, "liveliness": 1}
    qos |= {name: {"sec": 0, "nsec": 0} for name in ("deadline", "lifespan", "liveliness_lease_duration")}
    with closing(sqlite3.connect(storage(path), isolation_level=None)) as database:
        offered = json.dumps([qos | {"avoid_ros_namespace_conventions": False}])
        database.execute("UPDATE topics SET offered_qos_profiles = ?", (offered,))
    assert numbers(path) == [0, 1]


def test_the_realsense_sdks_extra_field_gives_the_depth_unit(tmp_path, write_bag, camera_messages, noise_frame):
    messages = changed(camera_messages([noise_frame], frame_id=""), "image_raw", header=fields.header(10**9, "1"))
    messages = changed(changed(messages, "color/image", tail=bytes(4)), "depth", tail=struct.pack("<f", 0.0001))
    with Bag(write_bag(tmp_path / "bag", messages, "ros1")) as bag:
        np.testing.assert_allclose(next(bag.frames()).depth, noise_frame.depth / 10, rtol=1e-5)


@pytest.mark.parametrize("format", FORMATS[:-1])  # a bz2 block is lost whole
def test_a_truncated_bag_gives_the_frames_before_the_damage(tmp_path, write_bag, camera_messages, numbered, format):
    path = write_bag(tmp_path / "bag", camera_messages(numbered(40)), format)
    data = storage(path).read_bytes()
    storage(path).write_bytes(data[: len(data) * 3 // 4])
    read = []
    with Bag(path) as bag, pytest.raises(InputError, match="truncated"):
        read.extend(number(frame) for frame in bag.frames())
    assert 20 <= len(read) < 40 and read == list(range(len(read)))


@pytest.mark.parametrize("format", FORMATS)
def test_any_damage_gives_frames_or_an_input_error(tmp_path, write_bag, camera_messages, numbered, format):
    file = storage(write_bag(tmp_path / "bag", camera_messages(numbered(2)), format))
    whole = file.read_bytes()
    places = st.integers(0, len(whole) - 1)

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(st.dictionaries(places | st.integers(-400, 400), st.integers(0, 255), max_size=8), st.none() | places)
    def check(changes, length):
        data = bytearray(whole)
        for place, value in changes.items():
            data[place] = value
        file.write_bytes(data[:length])
        with suppress(InputError), Bag(file) as bag:
            assert 1 <= len(list(bag.frames())) <= 2

    check()


@pytest.mark.parametrize("format", ["mcap", "sqlite3", "ros1"])
def test_memory_does_not_grow_with_the_bag(tmp_path, write_bag, camera_messages, numbered, format):
    path = write_bag(tmp_path / "bag", camera_messages([*numbered(1)] * 1000), format)  # 16 MB
    with Bag(path) as bag:
        tracemalloc.start()
        count = sum(1 for _ in bag.messages())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert count == 1000 and peak < 6e6


def test_the_registered_pair_is_found_among_a_drivers_topics(tmp_path, write_bag, camera_messages, numbered):
    camera = camera_messages(numbered(2), frame_id="color")
    other = camera_messages(numbered(2), frame_id="depth")
    jpeg = {"header": fields.header(1, "color"), "format": "rgb8; jpeg compressed bgr8"}
    messages = [
        *renamed(camera, "/color/", "/color/"),
        *renamed(camera, "/depth/", "/aligned_depth_to_color/"),
        *renamed(camera, "/color/camera_info", "/aligned_depth_to_color/camera_info"),
        *renamed(camera, "/depth/", "/ir/"),
        *renamed(camera, "/camera/color/image_raw", "/gestalt/overlay"),
        *renamed(other, "/depth/", "/depth/"),
        *renamed(other, "/color/camera_info", "/depth/camera_info"),
        ("/camera/color/image_raw/compressed", 1, jpeg),
    ]
    with Bag(write_bag(tmp_path / "bag", messages)) as bag:
        assert bag.topics[:2] == ("/camera/color/image_raw", "/camera/aligned_depth_to_color/image_raw")
        assert bag.topics.info == "/camera/color/camera_info"


def test_compressed_topics_are_found(tmp_path, write_bag, camera_messages, noise_frame):
    header = fields.header(10**9, "optical")
    color = encode_image(noise_frame.color, ".png")
    depth = bytes(12) + encode_image(np.rint(noise_frame.depth * 1000).astype(np.uint16), ".png")
    messages = camera_messages([noise_frame])[:1] + [
        (topic, 10**9, {"header": header, "format": format, "data": np.frombuffer(data, np.uint8)})
        for topic, format, data in [
            ("/camera/color/image_raw/compressed", "rgb8; png compressed bgr8", color),
            ("/camera/stereo/image_raw/compressedDepth", "16UC1; compressedDepth png", depth),
        ]
    ]
    with Bag(write_bag(tmp_path / "bag", messages)) as bag:
        (frame,) = bag.frames()
    assert np.array_equal(frame.color, noise_frame.color) and np.array_equal(frame.depth, noise_frame.depth)


def test_two_cameras_are_listed_with_the_option_that_chooses(tmp_path, write_bag, camera_messages, numbered):
    messages = camera_messages(numbered(1), "/left", "left") + camera_messages(numbered(2), "/right", "right")
    path = write_bag(tmp_path / "bag", messages)
    with pytest.raises(InputError, match=r"/left/color/image_raw, /right/color/image_raw.*--color-topic"):
        Bag(path)
    with pytest.raises(InputError, match=r"/rigth is not among.*/right/color/image_raw"):
        Bag(path, "/rigth")
    assert numbers(path, "/right/color/image_raw") == [0, 1]


def test_unregistered_depth_names_the_drivers_option(tmp_path, write_bag, camera_messages, noise_frame):
    messages = changed(camera_messages([noise_frame]), "depth", header=fields.header(10**9, "depth_optical"))
    with pytest.raises(InputError, match=r"not registered.*align_depth"):
        Bag(write_bag(tmp_path / "bag", messages))


def test_without_frame_ids_the_intrinsics_show_unregistered_depth(tmp_path, write_bag, camera_messages, noise_frame):
    wide = camera_messages([replace(noise_frame, camera=Camera(39, 39, 33, 24))], frame_id="")
    messages = camera_messages([noise_frame], frame_id="") + renamed(wide, "color/camera_info", "depth/camera_info")
    with pytest.raises(InputError, match=r"not registered.*align_depth"):
        Bag(write_bag(tmp_path / "bag", messages, "ros1"))


def test_camera_info_may_come_once_and_late_or_be_given(tmp_path, write_bag, camera_messages, numbered):
    messages = camera_messages(numbered(3))
    images = [message for message in messages if "info" not in message[0]]
    assert numbers(write_bag(tmp_path / "late", [*images, messages[-3]])) == [0, 1, 2]
    with pytest.raises(InputError, match=r"no camera info.*--camera"):
        Bag(write_bag(tmp_path / "none", images))
    assert numbers(tmp_path / "none", camera="60,60,32,24") == [0, 1, 2]


def test_zero_stamps_pair_by_the_time_of_recording(tmp_path, write_bag, camera_messages, numbered):
    messages = changed(camera_messages(numbered(4)), "camera", header=fields.header(0, "optical"))
    del messages[5]
    assert numbers(write_bag(tmp_path / "bag", messages)) == [0, 2, 3]


def test_stamps_that_jump_back_lose_no_frame(tmp_path, write_bag, camera_messages, numbered):
    once = camera_messages(numbered(3))
    again = [(topic, time + 10**9, message) for topic, time, message in once]
    assert numbers(write_bag(tmp_path / "bag", once + again)) == [0, 1, 2] * 2


def test_depth_that_is_recorded_late_loses_no_frame(tmp_path, write_bag, camera_messages, numbered):
    messages = [(topic, time + 10**9 * ("depth" in topic), m) for topic, time, m in camera_messages(numbered(50))]
    assert numbers(write_bag(tmp_path / "bag", messages)) == list(range(50))


def test_stamps_that_never_match_are_explained(tmp_path, write_bag, camera_messages, numbered):
    messages = changed(camera_messages(numbered(1)), "depth", header=fields.header(2 * 10**9, "optical"))
    with pytest.raises(InputError, match=r"never come within.*--max-skew"):
        numbers(write_bag(tmp_path / "bag", messages))
    assert numbers(tmp_path / "bag", max_skew=2) == [0]
