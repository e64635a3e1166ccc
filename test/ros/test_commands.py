"""`gestalt up`, `gestalt play` and the benchmark."""

from pathlib import Path

import numpy as np
import pytest

from gestalt_perception.io.encodings import decode_depth, decode_frame
from gestalt_perception.io.frames import write_frame
from gestalt_perception.ros.drivers import DRIVERS

SHIPPED = Path(__file__).parents[2] / "config" / "params.yaml"
KINDS = {"color": "sensor_msgs/Image", "depth": "sensor_msgs/Image", "info": "sensor_msgs/CameraInfo"}


def listen_to_camera(rig):
    for role, kind in KINDS.items():
        rig.listen(rig.topics[role], kind)
    return [rig.heard[rig.topics[role]] for role in KINDS]


@pytest.mark.parametrize(
    ("options", "names"), [([], {"attention", "segmenter", "evaluator"}), (["--single-process"], {"pipeline"})]
)
def test_up_starts_the_nodes_on_a_drivers_topics(make_rig, shot, expected, options, names):
    rig = make_rig("/gestalt")
    rig.topics = {role: getattr(DRIVERS["realsense"], role) for role in KINDS}
    arguments = ["--camera", "realsense", *options, "--ros-args", "--params-file", SHIPPED, "-p", "max_skew:=1"]
    up = rig.spawn("up", "-m", "gestalt_perception", "up", *arguments)
    np.testing.assert_array_equal(decode_depth(rig.answer(shot)["labels"]), expected.labels)
    rig.until(lambda: set(rig.status) == names)
    up.terminate()
    assert up.wait(240) == 0


def test_up_fails_on_a_misspelt_parameter(rig):
    assert rig.gestalt("up", ros_args=["-p", "on_reqest:=true"]).wait(240) == 1
    assert "'on_reqest'" in rig.log


def test_play_sends_every_frame_of_a_folder_once(rig, tmp_path, two_boxes):
    for name in "abc":
        write_frame(tmp_path / "frames" / name, two_boxes.frame)
    player = rig.gestalt("play", tmp_path / "frames", "--rate", 5)
    rig.until(lambda: "waiting for a subscriber" in rig.log)
    heard = listen_to_camera(rig)
    rig.until(lambda: player.poll() == 0 and all(len(messages) == 3 for messages in heard))
    stamps = list(heard[0])
    frame = decode_frame(*(messages[stamps[0]] for messages in heard))
    assert heard[1][stamps[0]].encoding == "16UC1" and frame.camera == two_boxes.frame.camera
    np.testing.assert_array_equal(frame.color, two_boxes.frame.color)
    np.testing.assert_array_equal(frame.depth, two_boxes.frame.depth)


def test_a_looping_bag_with_its_clock_keeps_being_answered(rig, tmp_path, two_boxes, camera_messages, write_bag):
    bag = write_bag(tmp_path / "bag", camera_messages([two_boxes.frame] * 3))
    times, clock = [], pytest.importorskip("rosgraph_msgs.msg").Clock
    rig.node.create_subscription(clock, "/clock", lambda message: times.append(message.clock.sec), 5)
    rig.start("pipeline_node", "-p", "use_sim_time:=true", "-p", "request_timeout:=200")
    rig.gestalt("play", bag, "--loop", "--clock", "--rate", 10)
    for _ in range(3):
        rig.heard.clear()
        rig.until(lambda: 10**9 in rig.heard["target/pose"])
    assert rig.call("request_target").success
    assert set(rig.until(lambda: times)) == {1}


def test_a_truncated_bag_plays_up_to_the_damage(rig, tmp_path, noise_frame, camera_messages, write_bag):
    path = write_bag(tmp_path / "bag", camera_messages([noise_frame] * 200)) / "bag.mcap"
    (cut := tmp_path / "cut.mcap").write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    colors = listen_to_camera(rig)[0]
    player = rig.gestalt("play", cut, "--rate", 200)
    rig.until(lambda: player.poll() is not None)
    assert player.returncode == 1 and "truncated" in rig.log and 0 < len(colors) < 200


@pytest.mark.parametrize("recorded", [False, True])
def test_the_benchmark_measures_a_simulated_or_recorded_camera(expected, tmp_path, recorded):
    write_frame(tmp_path, expected.cloud.frame)
    bench = pytest.importorskip("gestalt_perception.ros.bench")
    setup = bench.Setup("small", single_process=True, size=(320, 240), profile=False, rate=5)
    figures = bench.measure(setup._replace(footage=tmp_path) if recorded else setup, 2)
    assert 0 < figures.camera_hz < 7 and 0 < figures.answered <= 1
    assert 0 < figures.delay_ms <= figures.delay_p99_ms
    assert figures.cpu_to_library > 0.5
    assert figures.cpu_ms_per_frame > 0 and figures.peak_memory_mb > 50 and figures.idle_cpu < 0.1
