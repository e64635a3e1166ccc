"""What a robot asks of the nodes: a fresh target, a skip, and the object under a click."""

import itertools
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pytest

from gestalt_perception.geometry.projection import project
from gestalt_perception.io.messages import fields
from gestalt_perception.io.tables import read_table, stacked
from gestalt_perception.types import PASSED_OVER

convert = pytest.importorskip("gestalt_perception.ros.transport.convert")

SECOND = 10**9


@contextmanager
def on_request(rig):
    with rig.changed("on_request", True), rig.changed("request_timeout", 200):
        rig.until(lambda: is_idle(rig))
        yield


def is_idle(rig):
    return rig.publishers["color"].get_subscription_count() == 0


def request(rig, shot, **options):
    response = rig.call("request_target", lambda: rig.send(shot, **options))
    assert response.success, response.message
    return json.loads(response.message)


def stamp_of(result):
    return result["header"]["stamp"]["sec"] * SECOND + result["header"]["stamp"]["nanosec"]


def click(rig, topic, kind, message):
    publisher = rig.node.create_publisher(convert.message_class(kind), topic, 1)
    rig.until(publisher.get_subscription_count)
    return lambda: publisher.publish(convert.to_ros(publisher.msg_type, message))


def is_target(rows, found):
    return np.allclose(stacked(rows, *"xyz")[0], found.centroid, atol=0.01) and rows["target"][0]


def test_a_request_is_answered_from_a_frame_captured_after_it(nodes, shot, expected):
    with nodes.changed("request_timeout", 200):
        called = time.time_ns()
        response = nodes.call("request_target", lambda: nodes.send(shot, time.time_ns() - SECOND))  # a slow camera
    result = json.loads(response.message)
    assert response.success and stamp_of(result) > called and result["header"]["frame_id"] == "optical"
    np.testing.assert_allclose(result["objects"][0]["box"]["center"], expected.target.box.center, atol=1e-4)


def test_a_camera_on_another_clock_is_answered_too(chain, shot):
    with chain.changed("request_timeout", 200):
        assert chain.call("request_target", lambda: chain.send(shot, time.monotonic_ns() % 10**15)).success


def test_each_failure_gives_its_reason(nodes, shot, empty_shot):
    with nodes.changed("request_timeout", 200):
        no_object = nodes.call("request_target", lambda: nodes.send(empty_shot))
    with nodes.changed("request_timeout", 0.5):
        no_camera = nodes.call("request_target")

        def reason_for_old_frames():
            return nodes.call("request_target", lambda: nodes.send(shot, time.time_ns() - 30 * SECOND)).message

        nodes.until(lambda: reason_for_old_frames().startswith("time-out"))
    line, document = no_object.message.split("\n", 1)
    assert not no_object.success and line == "no object in view" and json.loads(document)["objects"] == []
    assert (
        not no_camera.success and no_camera.message.startswith("no camera") and "never match" not in no_camera.message
    )


def test_on_request_it_idles_and_publishes_only_the_answers(nodes, shot):
    with on_request(nodes):
        start = time.time_ns()
        stamps = [stamp_of(request(nodes, shot)) for _ in range(2)]
        nodes.until(lambda: is_idle(nodes) and stamps[-1] in nodes.heard["target/pose"], lambda: nodes.send(shot))
        assert [stamp for stamp in nodes.heard["target/pose"] if stamp > start] == stamps


def test_a_skipped_target_gives_way_to_the_next(nodes, shot, expected):
    with on_request(nodes):
        first = request(nodes, shot)["objects"][0]
        assert nodes.call("skip_target").message == f"skipped object {first['id']}"
        second, skipped = request(nodes, shot)["objects"]
        assert (skipped["id"], skipped["passed_over"]) == (first["id"], "skipped")
        np.testing.assert_allclose(second["centroid"], expected.objects[1].centroid, atol=1e-3)


def test_a_cycle_of_failures_ends_with_the_objects_and_their_reasons(nodes, shot):
    with on_request(nodes):
        for _ in range(7):  # each of the two comes back at most twice
            if not (response := nodes.call("request_target", lambda: nodes.send(shot))).success:
                break
            assert nodes.call("skip_target").success
        assert not response.success and not nodes.call("skip_target").success
    line, document = response.message.split("\n", 1)
    assert line.startswith("no object can be picked (") and line.count("skipped") == 2
    assert [found["passed_over"] for found in json.loads(document)["objects"]] == ["skipped"] * 2


def test_a_skip_means_the_requested_target_however_long_the_camera_has_looked_away(nodes, shot):
    close_up = shot | {"depth": fields.image(np.full((240, 320), 200, np.uint16), "16UC1", shot["depth"]["header"])}
    with nodes.changed("request_timeout", 200):
        first = request(nodes, shot)["objects"][0]
        stamps = itertools.count(time.time_ns(), SECOND // 2)
        for _ in range(8):
            stamp = nodes.send(close_up, next(stamps))
            nodes.until(lambda stamp=stamp: stamp in nodes.heard["objects"])
        assert nodes.call("skip_target").message == f"skipped object {first['id']}"
        stamp = nodes.send(shot, next(stamps))
        rows = read_table(nodes.until(lambda: nodes.heard["objects"].get(stamp)))
    assert rows["id"][1] == first["id"] and rows["target"].tolist() == [1, 0]
    assert PASSED_OVER[rows["passed_over"][1]] == "skipped"


def test_an_object_is_chosen_and_skipped_by_its_id(nodes, shot):
    def after(topic, kind, data, wanted):
        send = click(nodes, topic, f"std_msgs/{kind}", {"data": data})
        nodes.until(lambda: nodes.objects(shot)["id"][0] == wanted, send, period=100)

    first, second = nodes.objects(shot)["id"].tolist()
    after("choose_id", "Int32", second, second)
    after("skip_id", "Int32", second, first)
    after("choose_id", "Int32", second, second)
    after("skip_grasp", "Int32MultiArray", [second, 1], first)
    nodes.until(lambda: "the id 99 is ignored" in nodes.log, click(nodes, "choose_id", "std_msgs/Int32", {"data": 99}))


@pytest.mark.parametrize("idle", [False, True])
def test_a_hung_driver_gives_no_pose_and_no_answer(nodes, shot, idle):
    stamp = time.time_ns() - 100 * SECOND
    with on_request(nodes), nodes.changed("on_request", idle), nodes.changed("request_timeout", 3):
        response = nodes.call("request_target", lambda: nodes.send(shot, stamp))
        if not idle:
            status = nodes.problem("repeats the stamp", shot, stamp=stamp)
            assert status.level == status.ERROR
    assert not response.success and response.message.startswith("no camera: the camera repeats the stamp")
    nodes.answer(shot, "target/pose")
    assert stamp not in nodes.heard["target/pose"]


def test_a_frame_that_cannot_be_trusted_gives_its_cause_in_the_answer_and_the_diagnostics(nodes, shot, two_boxes):
    steps = np.rint(two_boxes.frame.depth * 10000).clip(0, 65535).astype(np.uint16)
    tenths = shot | {"depth": fields.image(steps, "16UC1", shot["depth"]["header"])}
    with nodes.changed("request_timeout", 200):
        response = nodes.call("request_target", lambda: nodes.send(tenths))
    line, document = response.message.split("\n", 1)
    assert not response.success and line == f"no camera: {json.loads(document)['problem']}" and "unit" in line
    status = nodes.problem("unit", tenths, node="evaluator")
    assert status.level == status.ERROR
    with nodes.changed("depth_unit", 0.0001):
        assert nodes.objects(tenths)["target"].tolist() == [1, 0]


@pytest.mark.parametrize("topic", ["pixel", "clicked_point"])
def test_a_click_makes_its_object_the_target_for_good(nodes, shot, expected, topic):
    other = expected.objects[1]
    if topic == "pixel":
        pixel = project(expected.cloud.frame.camera, other.centroid)[0]
        send = click(nodes, topic, "geometry_msgs/Point", fields.vector(pixel))
    else:
        point = {"header": fields.header(0, "optical"), "point": fields.vector(other.centroid)}
        send = click(nodes, topic, "geometry_msgs/PointStamped", point)
    nodes.until(lambda: is_target(nodes.objects(shot), other), send, period=10)
    for _ in range(3):
        assert is_target(nodes.objects(shot), other)


def test_on_request_a_click_wakes_the_nodes(chain, shot, expected):
    other = expected.objects[1]
    pixel = project(expected.cloud.frame.camera, other.centroid)[0]
    with on_request(chain):
        chain.heard.clear()
        chain.until(lambda: not is_idle(chain), click(chain, "pixel", "geometry_msgs/Point", fields.vector(pixel)), 10)
        (pose,) = chain.until(lambda: chain.heard["target/pose"], lambda: chain.send(shot)).values()
        chain.until(lambda: is_idle(chain))
    assert pose.pose.position.x == pytest.approx(other.box.center[0], abs=0.01)


@pytest.mark.parametrize("pixel", [(5000, 10), (float("nan"), 0)])
def test_a_click_outside_the_image_is_ignored(chain, shot, expected, pixel):
    warnings = chain.log.count("outside the image")
    send = click(chain, "pixel", "geometry_msgs/Point", fields.vector(pixel))
    chain.until(lambda: chain.log.count("outside the image") > warnings, send, period=10)
    assert is_target(chain.objects(shot), expected.target)


def test_the_example_client_gets_the_boxes(chain, shot):
    script = Path(__file__).parents[2] / "examples" / "request_target.py"
    rule = f"/gestalt/request_target:={chain.namespace}/request_target"
    with chain.changed("request_timeout", 200):
        client = chain.spawn("client", script, "--ros-args", "-r", rule)
        chain.until(lambda: client.poll() is not None, lambda: chain.send(shot))
    assert client.returncode == 0, chain.log
    assert "target 1 in optical: grasp at" in chain.log and "box 2: size [0." in chain.log
    assert "avoid: object_1 object_2 support_0" in chain.log


def test_the_live_view_streams_the_overlay(chain, shot):
    script = Path(__file__).parents[2] / "examples" / "live_view.py"
    viewer = chain.spawn("viewer", script, 0, "--ros-args", "-r", f"/gestalt/overlay:={chain.namespace}/overlay")
    port = chain.until(lambda: re.search(r"http://127.0.0.1:(\d+)", chain.log))[1]
    chain.until(lambda: chain.node.count_subscribers(f"{chain.namespace}/overlay"))
    with closing(HTTPConnection("127.0.0.1", int(port), timeout=240)) as browser, ThreadPoolExecutor(1) as reader:
        browser.request("GET", "/")
        start = reader.submit(browser.getresponse().read, 100)
        chain.until(start.done, lambda: chain.send(shot))
    viewer.terminate()
    assert b"image/jpeg\r\n\r\n\xff\xd8" in start.result() and viewer.wait(240) == 0
