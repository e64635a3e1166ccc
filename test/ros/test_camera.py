"""Cameras as users have them, over DDS. The decoders' own tests cover each encoding to the pixel."""

import struct
import time

import cv2
import numpy as np
import pytest

from gestalt_perception import Camera, Frame, Pipeline
from gestalt_perception.io.encodings import decode_depth, stamp_ns
from gestalt_perception.io.messages import fields
from gestalt_perception.io.tables import read_table, stacked, table

qos = pytest.importorskip("rclpy.qos")

HEADER = fields.header(0, "optical")


def raw(pixels, encoding):
    return fields.image(pixels, encoding, HEADER)


def compressed(format, data):
    return {"header": HEADER, "format": format, "data": np.frombuffer(data, np.uint8)}


def millimetres(frame):
    return np.rint(frame.depth * 1000).astype(np.uint16)


def padded(message):
    rows = np.pad(message["data"].reshape(message["height"], -1), ((0, 0), (0, 7)), constant_values=255)
    return message | {"data": rows.ravel(), "step": rows.shape[1]}


def yuv422(rgb):
    luma, red, blue = np.moveaxis(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb), 2, 0)
    chroma = np.where(np.arange(rgb.shape[1]) % 2, red, blue)
    return np.dstack([16 + chroma * (224 / 255), 16 + luma * (219 / 255)]).astype(np.uint8)


def bayer_rggb(rgb):
    rows, columns = np.indices(rgb.shape[:2])
    return rgb[rows, columns, rows % 2 + columns % 2]


def with_gaps(frame):
    metres = np.where(frame.depth > 0, frame.depth, np.float32("nan"))
    metres[0, :3] = np.inf, -np.inf, np.nan
    return metres


def rvl(depth):
    """One run of no zeros, then every value as a difference."""
    nibbles = []
    for value in (
        0,
        depth.size,
        *(2 * d if d >= 0 else -2 * d - 1 for d in np.diff(depth.ravel().astype(int), prepend=0).tolist()),
    ):
        while value > 7:
            nibbles.append(value & 7 | 8)
            value >>= 3
        nibbles.append(value)
    words = np.pad(nibbles, (0, -len(nibbles) % 8)).reshape(-1, 8) @ 16 ** np.arange(7, -1, -1)
    return struct.pack("<II", *depth.shape[::-1]) + words.astype("<u4").tobytes()


def doubled_info(frame, **more):
    return fields.camera_info(frame.camera.scaled(2, 2), 640, 480, HEADER) | more


SAME_OBJECTS = {
    "bgr8": lambda f: {"color": raw(f.color[..., ::-1], "bgr8")},
    "rgba8": lambda f: {"color": raw(cv2.cvtColor(f.color, cv2.COLOR_RGB2RGBA), "rgba8")},
    "bgra8": lambda f: {"color": raw(cv2.cvtColor(f.color, cv2.COLOR_RGB2BGRA), "bgra8")},
    "mono8": lambda f: {"color": raw(cv2.cvtColor(f.color, cv2.COLOR_RGB2GRAY), "mono8")},
    "yuv422": lambda f: {"color": raw(yuv422(f.color), "yuv422")},
    "bayer": lambda f: {"color": raw(bayer_rggb(f.color), "bayer_rggb8")},
    "padded rows": lambda f: {"color": padded(raw(f.color, "rgb8")), "depth": padded(raw(millimetres(f), "16UC1"))},
    "big-endian": lambda f: {"depth": raw(millimetres(f).astype(">u2"), "16UC1") | {"is_bigendian": 1}},
    "mono16": lambda f: {"depth": raw(millimetres(f), "mono16")},
    "32FC1": lambda f: {"depth": raw(with_gaps(f), "32FC1")},
    "depth at half size": lambda f: {"color": raw(cv2.resize(f.color, (640, 480)), "rgb8"), "info": doubled_info(f)},
    "info for another size": lambda f: {"info": doubled_info(f)},
    "binning": lambda f: {"info": doubled_info(f, binning_x=2, binning_y=2)},
}
COMPRESSED_DEPTH = {
    "png": lambda depth: cv2.imencode(".png", depth)[1].tobytes(),
    "rvl": rvl,
}
REFUSED = {
    "divide millimetres by 1000": lambda f: {"depth": raw(f.depth * 1000, "32FC1")},
    "8-bit depth": lambda f: {"depth": raw((f.depth * 50).astype(np.uint8), "mono8")},
    "align_depth.enable": lambda f: {"depth": raw(millimetres(f)[:180], "16UC1")},
    "'depth_optical'": lambda f: {"depth": fields.image(millimetres(f), "16UC1", fields.header(0, "depth_optical"))},
    "not calibrated": lambda f: {"info": doubled_info(f, k=np.zeros(9))},
    "past the limit": lambda f: {"color": raw(f.color, "rgb8") | {"width": 60000, "height": 60000, "step": 180000}},
    "shorter than": lambda f: {"color": raw(f.color, "rgb8") | {"data": f.color.ravel()[:1000]}},
}


def assert_same_objects(rows, expected, tolerance=0.01):
    found = sorted(stacked(rows, "box_x", "box_y", "box_z").tolist())
    np.testing.assert_allclose(found, sorted(o.box.center.tolist() for o in expected.objects), atol=tolerance)


@pytest.fixture
def replugged(chain):
    """The chain, for a test that brings a camera of its own."""
    chain.unplug()
    yield chain
    chain.unplug()


@pytest.mark.parametrize("variant", SAME_OBJECTS)
def test_the_same_objects_come_from(chain, shot, two_boxes, expected, variant):
    assert_same_objects(chain.objects(shot | SAME_OBJECTS[variant](two_boxes.frame)), expected)


@pytest.mark.parametrize("codec", COMPRESSED_DEPTH)
def test_compressed_topics_give_the_same_objects(replugged, shot, two_boxes, expected, codec):
    frame = two_boxes.frame
    color = compressed("rgb8; jpeg compressed bgr8", cv2.imencode(".jpg", frame.color[..., ::-1])[1].tobytes())
    depth = compressed(f"16UC1; compressedDepth {codec}", bytes(12) + COMPRESSED_DEPTH[codec](millimetres(frame)))
    assert_same_objects(replugged.objects(shot | {"color": color, "depth": depth}), expected)


def test_lens_distortion_reaches_every_node(chain, shot_of, two_boxes, expected):
    frame, terms = two_boxes.frame, (0.9, 0.0, 0.0, 0.0, 0.0)
    lens = Camera(frame.camera.fx, frame.camera.fy, frame.camera.cx, frame.camera.cy, terms)
    matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    pixels = np.indices((320, 240), np.float32).T.reshape(-1, 1, 2)
    source = cv2.undistortPoints(pixels, matrix, np.array(terms), P=matrix).reshape(240, 320, 2)
    bent = [cv2.remap(image, source, None, cv2.INTER_NEAREST) for image in (frame.color, frame.depth)]
    answer = chain.answer(shot_of(Frame(*bent, lens)))
    same = Pipeline().process(Frame(bent[0], np.rint(bent[1] * 1000).astype(np.uint16), lens))
    assert_same_objects(read_table(answer["objects"]), same, 1e-5)
    assert_same_objects(read_table(answer["objects"]), expected)


@pytest.mark.parametrize("words", REFUSED)
def test_a_bad_frame_gives_its_cause_and_no_pose(chain, shot, two_boxes, words):
    bad = shot | REFUSED[words](two_boxes.frame)
    status = chain.problem(words, bad)
    stamp = chain.send(bad)
    chain.problem(words)
    chain.answer(shot, "target/pose")
    assert status.level == status.ERROR and words in chain.log
    assert stamp not in chain.heard["target/pose"] and stamp not in chain.heard["objects"]


def test_frame_ids_that_differ_are_accepted_once_they_are_said_to_be_registered(chain, shot, two_boxes, expected):
    with chain.changed("registered", True):
        assert_same_objects(chain.objects(shot | REFUSED["'depth_optical'"](two_boxes.frame)), expected)


def test_a_point_cloud_takes_the_place_of_the_images(replugged, two_boxes, expected):
    frame = two_boxes.frame
    (v, u), z, lens = np.indices(frame.depth.shape), np.where(frame.depth > 0, frame.depth, np.nan), frame.camera
    points = np.dstack([(u - lens.cx) / lens.fx * z, (v - lens.cy) / lens.fy * z, z])
    packed = (frame.color.reshape(-1, 3) @ (1 << 16, 1 << 8, 1)).astype(np.uint32).view(np.float32)
    cloud = table(HEADER, points, rgb=packed) | {"height": 240, "width": 320, "row_step": 320 * 16}
    assert_same_objects(replugged.objects({"depth": cloud}), expected)


def test_depth_alone_is_used_with_a_warning_unless_it_is_meant(replugged, shot, expected):
    alone = {"depth": shot["depth"], "depth_info": shot["info"]}
    assert_same_objects(replugged.objects(alone), expected)
    status = replugged.problem("so depth is used alone", alone)
    assert status.level == status.WARN and replugged.topics["color"] in status.message
    with replugged.changed("depth_only", True):
        replugged.until(lambda: replugged.status["attention"].message == "ok", lambda: replugged.send(alone))


def test_masks_that_come_late_take_the_segmenters_place(nodes, shot, two_boxes):
    masks = {"masks": fields.image((two_boxes.labels == 2).astype(np.uint8), "mono8", HEADER)}
    sent = []

    def play():
        sent.append(nodes.send(shot))
        if len(sent) > 5:
            nodes.send(masks, sent[-6])

    with nodes.changed("use_masks", True):
        nodes.problem("/masks", shot)
        labels = nodes.until(
            lambda: next((nodes.heard["labels"][s] for s in sent if s in nodes.heard["labels"]), None), play
        )
    found, wanted = decode_depth(labels) > 0, two_boxes.labels == 2
    assert (found & wanted).sum() > 0.9 * (found | wanted).sum()


def test_a_best_effort_camera_on_the_default_transport_is_told_the_remedy(rig):
    rig.start("pipeline_node")
    rig.until(lambda: rig.node.count_subscribers(rig.topics["depth"]))
    program = f"""
import array, rclpy, time, sensor_msgs.msg as m
rclpy.init(); node = rclpy.create_node("lossy"); qos = rclpy.qos.qos_profile_sensor_data
outputs = [node.create_publisher(m.Image, topic, qos) for topic in {[rig.topics["color"], rig.topics["depth"]]}]
images = [m.Image(data=array.array("B", bytes(size))) for size in (8, 8 << 20)]  # too large to get through
while True:
    for image in images:
        image.header.stamp = node.get_clock().now().to_msg()
        for output in outputs:
            output.publish(image)
        time.sleep(0.1)
"""
    rig.spawn("camera", "-c", program)
    rig.until(lambda: "are lost" in rig.log)
    rig.kill("camera")
    assert "shared_memory.xml" in rig.log


def test_stamps_that_differ_a_little_are_paired(chain, shot, expected):
    assert_same_objects(chain.objects(shot, skew=4_000_000), expected)


def test_stamps_that_never_match_are_explained(chain, shot):
    chain.problem("never match", shot, skew=3600 * 10**9)
    assert "never match" in chain.log


def test_a_clock_that_jumps_back_is_followed(nodes, shot):
    for stamp in (7 * 10**9, 8 * 10**9, 7 * 10**9, 8 * 10**9, 10**9):
        nodes.heard.clear()
        later = iter(range(stamp, stamp + 10**6))
        nodes.until(
            lambda s=stamp: s // 10**6 in {heard // 10**6 for heard in nodes.heard["target/pose"]},
            lambda later=later: nodes.send(shot, next(later)),
            period=0.5,
        )


def test_frames_without_stamps_get_their_time_of_arrival(chain, shot):
    start = time.time_ns()
    chain.until(lambda: sum(stamp > start for stamp in chain.heard["target/pose"]) >= 3, lambda: chain.send(shot, 0))


def test_a_camera_may_restart_with_another_reliability(replugged, shot):
    for profile in (qos.qos_profile_sensor_data, qos.QoSProfile(depth=5)):
        replugged.unplug()
        replugged.answer(shot, qos=profile)

        def offered(profile=profile):
            readers = replugged.node.get_subscriptions_info_by_topic(replugged.topics["color"])
            return [reader.qos_profile.reliability for reader in readers] == [profile.reliability]

        replugged.until(offered)


def test_silence_names_the_topic_and_similar_ones_and_latched_info_is_found(rig, shot):
    latched = qos.QoSProfile(depth=1, durability=qos.DurabilityPolicy.TRANSIENT_LOCAL)
    rig.send({"info": shot["info"]}, qos=latched)
    rig.start("pipeline_node", "-p", "use_sim_time:=true")  # with no /clock
    depth, images = rig.topics["depth"], {role: shot[role] for role in ("color", "depth")}
    rig.topics["depth"] = f"{depth}_aligned"
    status = rig.problem(f"nothing publishes {depth} (similar topics:", images)
    assert f"{depth}_aligned" in status.message and status.message in rig.log
    rig.node.destroy_publisher(rig.publishers.pop("depth"))
    rig.topics["depth"] = depth
    assert stamp_ns(rig.answer(images)["objects"])


def test_camera_info_that_is_sent_once_is_kept(chain, shot, expected):
    assert_same_objects(chain.objects({role: shot[role] for role in ("color", "depth")}), expected)
