"""The commands that make pictures: demo and saliency."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from gestalt_perception import read_frame
from gestalt_perception.cli import main
from gestalt_perception.io.images import read_array, read_image, write_image


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_demo_prints_ranked_objects_and_saves_a_picture(capsys):
    assert main(["demo", "--save-frame", "scene"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if line[:5].strip().isdigit()]
    assert len(rows) >= 5 and [row[0] for row in rows] == [str(i + 1) for i in range(len(rows))]
    assert rows[0][-1] == "target"
    assert read_image("demo.png").std() > 20 and read_frame("scene").depth.any()


def test_saliency_peaks_on_a_disc_and_goes_on_after_a_bad_image():
    Path("photos").mkdir()
    Path("photos/broken.png").write_text("not an image")
    write_image("photos/disc.jpg", cv2.circle(np.full((240, 320), 40, np.uint8), (200, 90), 25, 220, cv2.FILLED))
    assert main(["saliency", "photos", "--out", "out"]) == 1
    saliency, first = read_array("out/disc.png"), json.loads(Path("out/disc.json").read_text())["fixations"][0]
    assert (saliency.dtype, saliency.shape) == (np.uint16, (240, 320))
    assert saliency[90, 200] > 0.8 * saliency.max() > 30000
    assert np.hypot(first["u"] - 200, first["v"] - 90) < 12 and first["point"] is None
