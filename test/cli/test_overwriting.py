import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gestalt_perception.cli import main
from gestalt_perception.io.frames import write_frame
from gestalt_perception.io.images import write_image


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch, two_boxes):
    monkeypatch.chdir(tmp_path)
    write_frame("a", two_boxes.frame, two_boxes.labels)
    Path("out").mkdir()
    write_image("cat.jpg", two_boxes.frame.color)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(line, capsys):
    before = files()
    return main(line.split()) == 1 and "overwrit" in capsys.readouterr().err and files() == before


@pytest.mark.parametrize("name", ["depth", "color", "camera", "labels"])
def test_a_frames_own_files_are_safe(name, capsys):
    Path("a").rename(name)
    assert refused(f"segment {name} --out {name}", capsys)


@pytest.mark.parametrize(
    ("line", "theirs"),
    [
        ("curves cat.jpg --out .", "cat.json"),
        ("curves cat.jpg --out .", "cat.svg"),
        ("saliency cat.jpg --out .", "cat.png"),
        ("saliency cat.jpg --out . --pictures", "cat.overlay.jpg"),
        ("segment a --out out", "out/a.json"),
        ("segment a --out out --params out/a.json", "out/a.json"),
        ("segment a --out out --clouds", "out/a.object7.ply"),
        ("segment a --out out --params v.mp4 --video v.mp4", "v.mp4"),
        ("demo", "demo.png"),
        ("demo --save-frame out", "out/camera.json"),
    ],
)
def test_a_file_that_only_shares_a_name_is_safe(line, theirs, capsys):
    Path(theirs).write_text('{"version": 1}')
    assert refused(line, capsys)


def test_the_later_frames_of_a_bag_are_checked_too(two_boxes, camera_messages, write_bag, capsys):
    write_bag(Path("run"), camera_messages([two_boxes.frame] * 2))
    shutil.copy("a/depth.png", "out/run_000001.png")
    assert refused("segment run --out out", capsys)


@pytest.mark.parametrize("use", ["--masks out", "--set workspace.exclusion_mask=link.png"])
def test_an_earlier_result_that_is_an_input_is_safe(use, capsys):
    assert main(["segment", "a", "--out", "out"]) == 0
    os.link("out/a.png", "link.png")
    assert refused(f"segment a --out out {use}", capsys)


def test_a_recorded_frame_is_safe_from_the_demo(capsys):
    assert refused("demo --save-frame a", capsys)


@pytest.mark.parametrize(
    "line",
    [
        "segment a --out out --pictures --video v.avi",
        "curves cat.jpg --out .",
        "saliency cat.jpg --out .",
        "demo --save-frame b",
    ],
)
def test_a_command_may_run_again_into_its_own_results(line):
    assert main(line.split()) == main(line.split()) == 0


def test_results_of_release_0_2_are_replaced():
    keys = "stamp", "camera", "target", "objects", "support", "fixations", "frame_id", "stamp_ns"
    Path("out/a.json").write_text(json.dumps({"version": 1} | dict.fromkeys(keys)))
    write_image("out/a.png", np.zeros((240, 320), np.uint16))
    assert main(["segment", "a", "--out", "out"]) == 0


FULL_DISK = """
import resource, sys, numpy as np, pathlib
from gestalt_perception.io.video import VideoWriter
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
video = VideoWriter(pathlib.Path(sys.argv[1]))
for i in range(20):
    video.write(np.random.default_rng(i).integers(0, 255, (240, 320, 3), np.uint8), i * 10**8)
video.close()
"""


@pytest.mark.parametrize("name", ["v.mp4", "v.avi"])
def test_a_video_that_does_not_fit_on_the_disk_is_an_error(name):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", FULL_DISK, name], capture_output=True, text=True, env=environment)
    assert "of its 20 frames: is the disk full?" in done.stderr
