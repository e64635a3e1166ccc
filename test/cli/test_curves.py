import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from gestalt_perception import group_curves
from gestalt_perception.cli import main
from gestalt_perception.curves import PRESETS, CurveParams
from gestalt_perception.io.documents import read_parameters
from gestalt_perception.io.frames import write_frame
from gestalt_perception.io.images import read_image, write_image

ROOT = Path(__file__).parents[2]
DISC = cv2.circle(np.full((80, 100, 3), 50, np.uint8), (50, 40), 25, (220, 160, 90), -1, cv2.LINE_AA)


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    write_image("photos/disc.png", DISC)


def written(name):
    return json.loads(Path(f"out/{name}.json").read_text())["curves"]


def test_json_svg_and_picture_show_the_curves_of_the_library():
    assert main(["curves", "photos/disc.png", "--out", "out"]) == 0
    (expected,), (curve,) = group_curves(DISC), written("disc")
    np.testing.assert_allclose(curve["points"], expected.points, atol=0.006)
    assert curve["closed"] is True
    assert curve["votes"] == pytest.approx(expected.votes, abs=1e-3)
    assert (curve["length"], curve["energy"]) == pytest.approx((expected.length, expected.energy), abs=0.006)
    (path,) = ElementTree.parse("out/disc.svg").getroot()
    assert path.get("d") == "M" + " ".join(f"{x},{y}" for x, y in curve["points"]) + "Z"
    v, u = np.nonzero((read_image("out/disc.png") != DISC // 3).any(axis=2))
    assert len(v) > 150
    assert np.abs(np.hypot(u - 50, v - 40) - 25).max() < 3.5


def test_masks_in_a_folder_are_applied_and_not_taken_for_images():
    write_image("photos/disc.mask.png", np.where(np.arange(100)[:, None] < 50, np.uint8(255), 0 * DISC))
    assert main(["curves", "photos", "--out", "out", "--preset", "paper", "--mask-suffix", ".mask.png"]) == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["disc.json", "disc.png", "disc.svg"]
    assert 45 < max(x for curve in written("disc") for x, _ in curve["points"]) < 50


@pytest.mark.parametrize(
    ("image", "count"),
    [
        (DISC[:1, :1], 0),
        (DISC * 0, 0),
        (DISC[..., 0], 1),
        (DISC.astype(np.uint16) * 257, 1),
        (DISC[..., 0].astype(np.uint16) * 16, 1),
        (cv2.cvtColor(DISC, cv2.COLOR_RGB2RGBA), 1),
    ],
)
def test_any_kind_of_image_file_works(image, count):
    cv2.imwrite("other.png", image)
    assert main(["curves", "other.png", "--out", "out"]) == 0
    assert [curve["closed"] for curve in written("other")] == [True] * count


def test_a_bad_image_or_mask_is_named_and_the_rest_is_written(capsys):
    for name in ("lacking.png", "small.png", "disc.m.png"):
        write_image(f"photos/{name}", DISC)
    write_image("photos/small.m.png", DISC[:9, :9])
    assert main(["curves", "photos", "--out", "out", "--mask-suffix", ".m.png"]) == 1
    error = capsys.readouterr().err
    assert "lacking.m.png: No such file" in error
    assert "small.png: the mask is 9x9" in error
    assert len(written("disc")) == 1


def test_the_picture_never_overwrites_its_image():
    assert main(["curves", "photos", "--out", "photos"]) != 0
    np.testing.assert_array_equal(read_image("photos/disc.png"), DISC)


def test_the_parameter_file_for_the_node_is_the_paper_preset():
    assert CurveParams().override(read_parameters(ROOT / "config/curves_paper.yaml")) == PRESETS["paper"]


def test_the_examples_in_the_manual_run(two_boxes):
    write_frame("frames/scene", two_boxes.frame)
    write_image("photos/disc.mask.png", DISC)
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/curves.md").read_text("utf-8"), re.DOTALL | re.MULTILINE)
    names = {}
    exec("".join(code for language, code in blocks if language == "python" and "rclpy" not in code), names)
    assert {"depth_continuity", "upright"} <= set(names["curves"][0].votes)
    commands = [line for _, code in blocks for line in code.splitlines() if line.startswith("gestalt ")]
    assert {main(shlex.split(line)[1:]) for line in commands} == {0}
