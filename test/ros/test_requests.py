"""What a robot asks of the nodes: a fresh target, a skip, and the object under a click."""

import json
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from gestalt_perception.geometry.projection import project
from gestalt_perception.io.messages import fields
from gestalt_perception.io.tables import stacked

convert = pytest.importorskip("gestalt_perception.ros.convert")

SECOND = 10**9


@contextmanager
def changed(rig, name, value, default):
    assert rig.set("evaluator", name, value).successful
    try:
        yield
    finally:
        rig.set("evaluator", name, default)


@contextmanager
def on_request(rig):
    with changed(rig, "on_request", True, False), changed(rig, "request_timeout", 200, 5):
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
    with changed(nodes, "request_timeout", 200, 5):
        called = time.time_ns()
        response = nodes.call("request_target", lambda: nodes.send(shot, time.time_ns() - SECOND))  # a slow camera
    result = json.loads(response.message)
    assert response.success and stamp_of(result) > called and result["header"]["frame_id"] == "optical"
    np.testing.assert_allclose(result["objects"][0]["box"]["center"], expected.target.box.center, atol=1e-4)


def test_a_camera_on_another_clock_is_answered_too(chain, shot):
    with changed(chain, "request_timeout", 200, 5):
        assert chain.call("request_target", lambda: chain.send(shot, time.monotonic_ns() % 10**15)).success


def test_each_failure_gives_its_reason(nodes, shot, empty_shot):
    with changed(nodes, "request_timeout", 200, 5):
        no_object = nodes.call("request_target", lambda: nodes.send(empty_shot))
    with changed(nodes, "request_timeout", 0.5, 5):
        no_camera = nodes.call("request_target")

        def reason_for_old_frames():
            return nodes.call("request_target", lambda: nodes.send(shot, time.time_ns() - 30 * SECOND)).message

        nodes.until(lambda: reason_for_old_frames().startswith("time-out"))
    assert not no_object.success and no_object.message.startswith("no object")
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
        nodes.call("skip_target")
        assert "skipped" in nodes.call("request_target", lambda: nodes.send(shot)).message
        assert not nodes.call("skip_target").success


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
    with changed(chain, "request_timeout", 200, 5):
        client = chain.spawn("client", script, "--ros-args", "-r", rule)
        chain.until(lambda: client.poll() is not None, lambda: chain.send(shot))
    assert client.returncode == 0, chain.log
    assert "target 1 in optical: grasp at" in chain.log and "box 2: size [0." in chain.log
