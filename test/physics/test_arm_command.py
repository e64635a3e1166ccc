import subprocess
import sys

import cv2
import pytest

pytest.importorskip("pybullet")
pytest.importorskip("rclpy")


def arm(*arguments):
    command = [sys.executable, "-m", "gestalt_perception", "arm", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def test_the_arm_clears_a_tote_through_the_nodes_and_saves_a_video(tmp_path):
    done = arm("--floor", "60", "--video", str(tmp_path / "arm.avi"))
    assert done.returncode == 0, done.stdout + done.stderr
    assert cv2.VideoCapture(str(tmp_path / "arm.avi")).get(cv2.CAP_PROP_FRAME_COUNT) > 100


def test_a_round_ends_by_itself_when_every_grasp_fails():
    # A grasp for a cup leaves the fingers shut, so they never hold anything.
    done = arm("--floor", "1", "--ros-args", "-p", "gripper.model:=suction", "-p", "gripper.cup_diameter:=0.004")
    assert done.stdout.endswith("0 of 5 objects cleared\n"), done.stdout + done.stderr
    assert done.returncode == 1
    assert "skipped" in done.stdout
