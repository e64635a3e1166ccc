"""What bags and nodes share, tried through bags."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from gestalt_perception import Camera, Frame, InputError
from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.io.bags import Bag, read_transforms
from gestalt_perception.io.bags.writer import to_rosbags, write_camera_bag
from gestalt_perception.io.messages import fields
from gestalt_perception.io.transforms import matrix_of

S = 10**9
KINDS = {
    "k": "sensor_msgs/msg/CameraInfo",
    "format": "sensor_msgs/msg/CompressedImage",
    "step": "sensor_msgs/msg/Image",
    "fields": "sensor_msgs/msg/PointCloud2",
    "transforms": "tf2_msgs/msg/TFMessage",
    "rotation": "geometry_msgs/msg/Transform",
    "data": "std_msgs/msg/Float32",
}


@pytest.fixture
def save(tmp_path):
    def write(messages, ros1=False):
        store, path = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY), tmp_path / "bag"
        if ros1:
            store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", KINDS["transforms"]))
        with rosbag1.Writer(path := path.with_suffix(".bag")) if ros1 else rosbag2.Writer(path, version=8) as writer:
            connections = {}
            for topic, time, values in messages:
                kind = next(kind for key, kind in KINDS.items() if key in values)
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                message = to_rosbags(store, kind, values | {key.upper(): values.get(key) for key in "kdrp"})
                writer.write(
                    connections[topic], time, (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, kind)
                )
        return path

    return write


def frames(path, *topics, **options):
    with Bag(path, *topics, **options) as bag:
        return list(bag.frames())


def transform(x, rotation=(0, 0, 0, 1)):
    return {"translation": fields.vector((x, 0, 0)), "rotation": fields.vector(rotation)}


def tf(topic, time, parent, child, *pose, delay=0):
    link = {"header": fields.header(time, parent), "child_frame_id": child, "transform": transform(*pose)}
    return topic, time + delay, {"transforms": [link]}


@pytest.fixture
def two_lenses(camera_messages):
    """Colour, and a wider depth image from 0.1 m to its right, of a wall at 1 m with a mark at 0.5 m."""
    color, depth = np.zeros((48, 64, 3), np.uint8), np.ones((48, 64), np.float32)
    depth[22:26, 30:34] = 0.5
    first = camera_messages([Frame(color, depth, Camera(60, 60, 31.5, 23.5))], frame_id="color")
    second = camera_messages([Frame(color, depth, Camera(40, 40, 31.5, 23.5))], frame_id="depth")
    return [*first[:2], ("/camera/depth/camera_info", *second[0][1:]), second[2]]


def mark(frame):
    return np.argwhere(np.abs(frame.depth - 0.5) < 0.01).mean(axis=0)


@pytest.mark.parametrize("ros1", [False, True])
@pytest.mark.parametrize("topic", ["/tf_static", "/tf"])
def test_depth_is_registered_with_the_bags_tf(save, two_lenses, topic, ros1):
    links = [tf(topic, time, "color", "depth", 0.1) for time in (S - 9, S + 9)]
    (frame,) = frames(save([*two_lenses, *links], ros1))
    assert mark(frame) == pytest.approx((23.5, 31.5 + 12), abs=0.6)


def test_a_realsense_recording_is_registered_with_its_own_extrinsics_and_unit(save, two_lenses):
    color, depth = "/device_0/sensor_1/Color_0", "/device_0/sensor_0/Depth_0"
    topics = f"{color}/info/camera_info", f"{color}/image/data", f"{depth}/info/camera_info", f"{depth}/image/data"
    messages = [
        (topic, S, m | {"header": fields.header(S, "0")}) for topic, (*_, m) in zip(topics, two_lenses, strict=True)
    ]
    messages[3][2]["data"] = (messages[3][2]["data"].view(np.uint16) * 4).view(np.uint8)
    messages += [(f"{color}/tf/0", 1, transform(0.1)), (f"{depth}/tf/0", 1, transform(0))]
    (frame,) = frames(save([*messages, ("/device_0/sensor_0/option/Depth Units/value", 1, {"data": 0.00025})], True))
    assert mark(frame) == pytest.approx((23.5, 31.5 + 12), abs=0.6)


def test_without_extrinsics_the_user_may_vouch_for_depth_or_use_it_alone(save, two_lenses):
    path = save(two_lenses)
    with pytest.raises(InputError, match=r"no TF.*--registered"):
        frames(path)
    assert mark(frames(path, registered=True)[0]) == pytest.approx((23.5, 31.5))
    assert frames(path, "none")[0].camera.fx == 40


def test_depth_needs_no_colour(save, two_lenses):
    (frame,) = frames(save(two_lenses[2:]))
    assert frame.camera.fx == 40 and not frame.color.any() and mark(frame) == pytest.approx((23.5, 31.5))


def test_the_depths_camera_info_is_refused_as_the_colours(save, two_lenses):
    path = save([*two_lenses, tf("/tf_static", S, "color", "depth", 0.1)])
    with pytest.raises(InputError, match="colour's own intrinsics"):
        frames(path, None, None, "/camera/depth/camera_info")


def test_the_twins_that_recording_all_topics_adds_are_passed_over(save, camera_messages, noise_frame):
    messages, twin = camera_messages([noise_frame]), {"header": fields.header(S, "optical"), "data": np.ones(9, "u1")}
    twins = [(f"{topic}/zstd", S, twin | {"format": "zstd"}) for topic, _, _ in messages[1:]]
    assert np.array_equal(frames(save(messages + twins))[0].color, noise_frame.color)


def test_sixteen_bit_colour_keeps_its_brightness_in_a_dark_frame(save, camera_messages, noise_frame):
    messages = camera_messages([noise_frame] * 2)
    for index, brightest in ((1, 4095), (4, 800)):
        image = np.full((48, 64, 3), 800, np.uint16)
        image[0, 0] = brightest
        messages[index][2].update(fields.image(image, "rgb16", messages[index][2]["header"]))
    assert [frame.color[9, 9, 0] for frame in frames(save(messages))] == [50, 50]


def cloud(frame, organised=True, kind="<f4", padding=0, axes=(1, 1, 1)):
    points = np.dstack([*pixel_rays(frame.camera, 320, 240) * frame.depth, frame.depth]) * axes
    rows = np.zeros((240, 320), [("rgb", kind[0] + "u4"), ("xyz", kind, 3), ("gap", "u2")])
    rows["xyz"], rows["rgb"] = np.where(frame.depth[..., None] > 0, points, np.nan), frame.color @ (65536, 256, 1)
    rows = rows if organised else rows[frame.depth > 0][None]
    data, size = np.pad(rows.view(np.uint8), ((0, 0), (0, padding))), int(kind[2])
    layout = [("rgb", 0, 7), *((name, 4 + i * size, 6 + size // 4) for i, name in enumerate("xyz"))]
    message = {"header": fields.header(S, "optical"), "height": len(rows), "width": rows.shape[1], "data": data.ravel()}
    message["fields"] = [dict(zip(("name", "offset", "datatype"), field, strict=True)) for field in layout]
    return (
        "/points",
        S,
        message | {"point_step": rows.itemsize, "row_step": data.shape[1], "is_bigendian": kind[0] == ">"},
    )


@pytest.mark.parametrize(("kind", "padding"), [("<f4", 0), (">f4", 6), ("<f8", 0)])
def test_an_organised_cloud_gives_back_its_frame(save, two_boxes, kind, padding):
    true, (frame,) = two_boxes.frame, frames(save([cloud(two_boxes.frame, True, kind, padding)]))
    assert np.array_equal(frame.color, true.color) and np.array_equal(frame.depth, true.depth) and frame.stamp == 1
    assert astuple(frame.camera)[:4] == pytest.approx(astuple(true.camera)[:4], abs=0.01)


@pytest.mark.parametrize("organised", [True, False])
def test_a_stream_of_clouds_keeps_its_camera(save, two_boxes, organised):
    holed = replace(two_boxes.frame, depth=two_boxes.frame.depth * (two_boxes.labels == 0))
    first, second = frames(save([cloud(frame, organised) for frame in (two_boxes.frame, holed)]))
    assert first.camera == second.camera and np.count_nonzero(second.depth) == np.count_nonzero(holed.depth)


def test_a_cloud_that_looks_backwards_is_not_turned_under_its_frame_id(save, two_boxes):
    with pytest.raises(InputError, match="optical frame"):
        frames(save([cloud(two_boxes.frame, axes=(1, -1, -1))]))


def test_a_body_frames_id_is_refused_unless_that_check_is_off(save, camera_messages, noise_frame):
    link = tf("/tf_static", 2 * S, "camera_link", "camera_optical_frame", 0, (-0.5, 0.5, -0.5, 0.5))
    path = save([*camera_messages([noise_frame], frame_id="camera_link"), link])
    with pytest.raises(InputError, match="camera_optical_frame"):
        frames(path)
    assert len(frames(path, check_axes=False)) == 1


def test_frames_get_the_pose_at_their_stamp_or_none(save, camera_messages, noise_frame):
    moving = [tf("/tf", S + i * S // 10, "base", "hand", i / 10, delay=S // 4) for i in (0, 1)]
    path = save([*camera_messages([noise_frame] * 5), *moving, tf("/tf_static", 9 * S, "hand", "optical", 1)])
    with pytest.warns(UserWarning, match="from 'optical' to 'base'.*ends before"):
        assert [frame.pose[0, 3] for frame in frames(path, base_frame="base")] == pytest.approx(1 + np.arange(4) / 30)
    with pytest.warns(UserWarning), pytest.raises(InputError, match="from 'optical' to 'bsae'"):
        frames(path, base_frame="bsae")
    assert [(static, link.child) for _, static, (link,) in read_transforms(path)][1:] == [
        (False, "hand"),
        (True, "optical"),
    ]


def test_poses_go_through_a_camera_bag(tmp_path, noise_frame):
    poses = [matrix_of((i, 2, 3), (0.1, i, 0.3, 1)) for i in range(3)]
    write_camera_bag(tmp_path / "bag", [replace(noise_frame, pose=pose) for pose in poses])
    assert np.allclose([frame.pose for frame in frames(tmp_path / "bag", base_frame="base_link")], poses)
