import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from gestalt_perception import Pipeline
from gestalt_perception.cli import main
from gestalt_perception.io.frames import write_frame
from gestalt_perception.io.images import encode_image, read_array, read_image, write_image
from gestalt_perception.io.messages import fields
from gestalt_perception.io.tables import read_table
from gestalt_perception.simulation import render


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch, two_boxes):
    monkeypatch.chdir(tmp_path)
    write_frame("frames/a.1", two_boxes.frame)


@pytest.fixture(scope="module")
def expected(two_boxes):
    return Pipeline().process(two_boxes.frame)


def segment(*arguments):
    return main(["segment", *map(str, arguments), "--out", "out"])


def document(name):
    return json.loads(Path(f"out/{name}.json").read_text())


def errors(capfd):
    return [line for line in capfd.readouterr().err.splitlines() if not line.startswith("Compiling")]


def middle(labels, label):
    return np.argwhere(labels == label).mean(axis=0).round().astype(int)[::-1]


def test_the_files_hold_the_librarys_result(expected):
    assert segment("frames", "--pictures") == 0
    assert np.array_equal(read_array("out/a.1.png"), expected.labels)
    written = document("a.1")
    assert (written["version"], written["target"], len(written["objects"])) == (1, 1, 2)
    for found, true in zip(written["objects"], expected.objects, strict=True):
        assert found["measures"] == pytest.approx(true.measures, abs=1e-4)
        for part in ("box", "grasp"):
            assert len(found[part]) >= 3
            for name, value in found[part].items():
                assert value == pytest.approx(getattr(getattr(true, part), name), abs=1e-4)
    assert np.allclose(written["support"][0]["plane"], expected.support.planes[0], atol=1e-4)
    assert np.allclose([(f["u"], f["v"]) for f in written["fixations"]], expected.fixations.pixels, atol=1e-4)
    assert read_image("out/a.1.stages.jpg").shape[1] > 3 * 320


def test_a_colour_and_a_depth_file_with_four_numbers_give_the_same_labels(two_boxes, expected):
    write_image("rgb.png", two_boxes.frame.color)
    np.save("d.npy", two_boxes.frame.depth)
    camera = "{fx},{fy},{cx},{cy}".format(**vars(two_boxes.frame.camera))
    assert segment("rgb.png", "--depth", "d.npy", "--camera", camera) == 0
    assert np.array_equal(read_array("out/rgb.png"), expected.labels)


@pytest.mark.parametrize("box", [1, 2])
@pytest.mark.parametrize("mode", [[], ["--sequence"]])
def test_the_object_at_a_pixel_is_the_target_in_every_frame(two_boxes, box, mode):
    write_frame("frames/a.2", two_boxes.frame)
    u, v = middle(two_boxes.labels, box)
    assert segment("frames", "--at", f"{u},{v}", *mode) == 0
    for name in ("a.1", "a.2"):
        assert read_array(f"out/{name}.png")[v, u] == document(name)["target"]


def test_ids_last_only_in_a_sequence(two_boxes, expected):
    u, v = middle(expected.labels, 2)
    left = replace(two_boxes.world, objects=(two_boxes.world.objects[two_boxes.labels[v, u] - 1],))
    write_frame("frames/a.2", render(left, (320, 240), sensor="clean").frame)
    for mode, ids in (([], [1]), (["--sequence"], [2])):
        assert segment("frames", *mode) == 0
        assert [found["id"] for found in document("a.2")["objects"]] == ids


def test_depth_of_all_zeros_gives_an_empty_result():
    write_image("frames/a.1/depth.png", np.zeros((240, 320), np.uint16))
    assert segment("frames/a.1", "--pictures", "--video", "v.avi", "--bag", "topics") == 0
    assert (document("a.1")["objects"], document("a.1")["target"]) == ([], None)
    assert not read_array("out/a.1.png").any()


@pytest.mark.parametrize(
    ("harm", "arguments", "words"),
    [
        (lambda: None, ["nowhere"], "nowhere: No such file"),
        (Path("frames/a.1/depth.png").unlink, ["frames"], "depth.png is missing"),
        (Path("frames/a.1/camera.json").unlink, ["frames"], "--camera"),
        (lambda: write_image("frames/a.1/depth.png", np.ones((180, 320), np.uint16)), ["frames"], "not registered"),
        (lambda: os.truncate("frames/a.1/color.png", 999), ["frames"], "color.png is damaged"),
        (lambda: Path("x.mcap").write_text("text"), ["x.mcap"], "not a bag"),
        (lambda: None, ["frames/a.1/color.png"], "--depth"),
        (lambda: None, ["frames", "--set", "goodnes.model=linear"], "did you mean 'goodness.model'"),
        (lambda: None, ["frames", "--at", "900,10"], "outside"),
        (lambda: None, ["frames", "frames/a.1"], "both be written"),
        (lambda: None, ["frames", "--bag", "frames"], "exists already"),
        (lambda: None, ["frames", "--video", "v.gif"], ".mp4"),
        (lambda: Path("out/a.1.png").mkdir(parents=True), ["frames"], "a.1.png: Is a directory"),
    ],
)
def test_bad_input_gives_one_line_and_a_failure(capfd, harm, arguments, words):
    harm()
    assert segment(*arguments) == 1
    (line,) = errors(capfd)
    assert line.startswith("gestalt: ") and words in line


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_the_3d_view_without_a_display_is_refused(capfd, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert segment("frames", "--view") == 1
    assert "needs a display" in errors(capfd)[0]


def test_an_input_is_never_overwritten(capfd):
    before = Path("frames/a.1/color.png").read_bytes()
    assert main(["segment", "frames/a.1/color.png", "--depth", "frames/a.1/depth.png", "--out", "frames/a.1"]) == 1
    assert main(["saliency", "frames/a.1/color.png", "--out", "frames/a.1"]) == 1
    assert ["overwrite" in line for line in errors(capfd)] == [True, True]
    assert Path("frames/a.1/color.png").read_bytes() == before


@pytest.mark.parametrize("colours", [False, True])
def test_label_images_take_the_segmenters_place(two_boxes, capfd, colours):
    write_frame("frames/a.0", two_boxes.frame)
    Path("masks").mkdir()
    mask = (two_boxes.labels == 2).astype(np.uint8)
    write_image("masks/a.1.png", mask[..., None] * np.uint8([0, 90, 200]) if colours else mask * 255)
    assert segment("frames", "--masks", "masks") == 1
    assert errors(capfd) == ["gestalt: masks/a.0.png: No such file or directory"]
    assert len(document("a.1")["objects"]) == 1 and np.mean(read_array("out/a.1.png") == mask) > 0.995


def test_a_base_frame_needs_each_frames_pose(two_boxes, capfd):
    write_frame("frames/a.2", replace(two_boxes.frame, pose=two_boxes.world.pose))
    assert segment("frames", "--set", "base_frame=table") == 1
    assert "a.1/pose.txt is missing" in errors(capfd)[0] and document("a.2")["frame_id"] == "table"
    centres = sorted(found["box"]["center"] for found in document("a.2")["objects"])
    assert np.allclose(centres, [(-0.11, 0, 0.05), (0.11, 0, 0.035)], atol=0.005)


def test_a_faulty_frame_is_a_failure_with_its_cause(capfd):
    assert segment("frames", "--depth-unit", "0.01") == 1
    (line,) = errors(capfd)
    assert "outside the workspace" in line and document("a.1")["problem"] in line


def test_a_blank_frame_and_one_that_looks_away_are_reported_but_no_failure(two_boxes, capfd):
    frame, away = two_boxes.frame, two_boxes.world.pose + np.diag([9.0], 3)
    write_frame("usual/blank", replace(frame, depth=0 * frame.depth, pose=two_boxes.world.pose))
    write_frame("usual/away", replace(frame, pose=away))
    assert segment("usual", "--set", "base_frame=table", "--set", "workspace.high=[1,1,1]") == 0
    assert len(errors(capfd)) == 2


def test_one_bad_frame_does_not_stop_the_rest(two_boxes, capfd):
    write_frame("frames/a.0", two_boxes.frame)
    Path("frames/a.0/depth.png").unlink()
    assert segment("frames") == 1
    assert len(errors(capfd)) == 1 and len(document("a.1")["objects"]) == 2


def test_the_module_runs_as_a_program_without_ros():
    blocked = (
        "import runpy, sys; sys.modules['rclpy'] = None; runpy.run_module('gestalt_perception', run_name='__main__')"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", blocked, "segment", "frames", "nowhere.bag", "--out", "out"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stderr) == (1, "gestalt: nowhere.bag: No such file or directory\n")


def test_a_bag_gives_the_same_files_every_time_in_time_order(two_boxes, expected, camera_messages, write_bag):
    write_bag(Path("run"), camera_messages([two_boxes.frame] * 11))
    runs = []
    for _ in range(2):
        assert segment("run") == 0
        runs.append({file.name: file.read_bytes() for file in sorted(Path("out").iterdir())})
    assert runs[0] == runs[1]
    stamps = [json.loads(data)["stamp_ns"] for name, data in runs[0].items() if name.endswith(".json")]
    assert stamps == [10**9 + i * 33_333_333 for i in range(11)]
    assert np.array_equal(read_array("out/run_000000.png"), expected.labels)


@pytest.mark.parametrize("encoding", ["mono8", "bayer_rggb8", "jpeg"])
def test_lossy_encodings_give_the_same_objects(two_boxes, expected, camera_messages, write_bag, encoding):
    color, (info, (topic, time, image), depth) = two_boxes.frame.color, camera_messages([two_boxes.frame])
    pixels = {
        "mono8": cv2.cvtColor(color, cv2.COLOR_RGB2GRAY),
        "bayer_rggb8": np.take_along_axis(color, np.tile([[0, 1], [1, 2]], (120, 160))[..., None], 2),
        "jpeg": np.frombuffer(encode_image(color, ".jpg"), np.uint8)[None],
    }[encoding]
    image = fields.image(pixels, encoding, image["header"]) | ({"format": "jpeg"} if encoding == "jpeg" else {})
    assert segment(write_bag(Path("run"), [info, (topic, time, image), depth])) == 0
    centres = sorted(found["box"]["center"] for found in document("run_000000")["objects"])
    assert np.allclose(centres, sorted(found.box.center.tolist() for found in expected.objects), atol=0.01)


def test_a_truncated_bag_keeps_its_results_and_then_fails(two_boxes, camera_messages, write_bag, capfd):
    file = write_bag(Path("run"), camera_messages([two_boxes.frame] * 4), "ros1")
    os.truncate(file, file.stat().st_size * 7 // 8)
    assert segment(file, "--video", "v.avi") == 1
    assert len(list(Path("out").glob("*.json"))) == cv2.VideoCapture("v.avi").get(cv2.CAP_PROP_FRAME_COUNT) == 3
    (line,) = errors(capfd)
    assert "truncated" in line


def test_results_are_saved_as_a_bag_and_a_video(two_boxes, expected, camera_messages, write_bag):
    write_bag(Path("run"), camera_messages([two_boxes.frame] * 10))
    assert segment("run", "--bag", "topics", "--video", "movies/overlay.mp4") == 0
    video = cv2.VideoCapture("movies/overlay.mp4")
    assert (video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)) == (10, pytest.approx(30))
    assert video.read()[1].shape == (240, 320, 3)
    with AnyReader([Path("topics")]) as reader:
        assert {topic.msgcount for topic in reader.topics.values()} == {10}
        first = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages(stop=10**9 + 1)}
    assert first["/gestalt/labels"].data.tobytes() == expected.labels.tobytes()
    assert read_table(first["/gestalt/objects"])["target"].tolist() == [1, 0]
    pose = first["/gestalt/target/pose"]
    assert (pose.header.frame_id, pose.pose.position.z) == ("optical", pytest.approx(expected.target.box.center[2]))
    assert any(marker.ns == "boxes" for marker in first["/gestalt/markers"].markers)
