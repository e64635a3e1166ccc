import cv2
import numpy as np
import pytest

from gestalt_perception.cli import main
from gestalt_perception.evaluation.scores import score, target_faults
from gestalt_perception.io.frames import write_frame
from gestalt_perception.io.images import write_image
from gestalt_perception.simulation import demo_world, render

TRUTH = np.zeros((100, 100), np.uint16)
TRUTH[10:30, 10:50], TRUTH[60:80, 60:80] = 7, 3
DEPTH = np.ones((100, 100))


def test_scores_do_not_depend_on_the_numbers_of_the_labels():
    assert score(np.where(TRUTH == 7, 1, TRUTH), TRUTH, DEPTH) == (1, 1, 1, 1)


def test_half_an_object_scores_by_hand():
    found = np.where(TRUTH == 3, 2, 0)
    found[10:30, 10:30] = 1
    scores = score(found, TRUTH, DEPTH)
    assert scores.overlap_f == pytest.approx(2 * 800 / (800 + 1200))
    assert (scores.well_found, scores.pick) == (0.5, 0)
    assert 0.5 < scores.boundary_f < 0.9


def test_pixels_without_depth_do_not_count():
    assert score((TRUTH == 7) * 1, TRUTH, TRUTH != 3) == (1, 1, 1, 1)
    assert score(TRUTH * 0, TRUTH * 0, DEPTH) == (1, 1, 1, 1)
    assert score(TRUTH, TRUTH * 0, DEPTH) == (0, 0, 0, 0)


def test_a_target_is_sound_a_merge_or_no_object():
    def faults(target):
        return [name for name, found in target_faults(target, TRUTH, DEPTH).items() if found]

    sliver = TRUTH == 7
    sliver[60:62, 60:80] = True
    assert faults(TRUTH == 7) == faults(sliver) == []
    assert faults(TRUTH > 0) == ["merge"]
    assert faults(DEPTH > 0) == faults(DEPTH == 0) == ["not_object"]


def test_the_command_scores_each_set_and_its_targets(tmp_path, capsys, two_boxes):
    write_frame(tmp_path / "boxes/a", two_boxes.frame, two_boxes.labels)
    write_frame(tmp_path / "print/a", two_boxes.frame, two_boxes.labels * 0)
    arguments = ["evaluate", str(tmp_path / "boxes"), str(tmp_path / "print")]
    assert main(arguments) == 0
    printed = capsys.readouterr()
    *_, boxes, marks, pooled = printed.out.splitlines()
    assert boxes.startswith("boxes (1)") and boxes.split()[-4:] == ["100.0", "100.0", "0.0", "0.0"]
    assert marks.startswith("print (1)") and marks.split()[-4:] == ["0.0", "100.0", "0.0", "100.0"]
    assert pooled.endswith("pick 50.0  has a target 100.0  merge 0.0  not an object 50.0")
    assert "not grasp success" in printed.err

    write_image(tmp_path / "a.png", two_boxes.labels)
    assert main([*arguments, "--predictions", str(tmp_path)]) == 1
    assert "would serve both" in capsys.readouterr().err
    write_image(tmp_path / "print/a.png", two_boxes.labels * 0)
    assert main([*arguments, "--predictions", str(tmp_path), "--min-overlap-f", "99"]) == 0


def test_the_command_scores_given_predictions_and_holds_a_floor(tmp_path, capsys):
    shot = render(demo_world(), (320, 240))
    write_frame(tmp_path / "a", shot.frame, shot.labels)
    arguments = ["evaluate", str(tmp_path / "a"), "--predictions", str(tmp_path), "--min-overlap-f", "99"]
    write_image(tmp_path / "a.png", shot.labels)
    assert main(arguments) == 0
    assert "frames 1  overlap F 100.0  boundary F 100.0  F>0.75 100.0  pick 100.0" in capsys.readouterr().out
    write_image(tmp_path / "a.png", shot.labels * (shot.labels > 3))
    assert main(arguments) == 1
    assert "below 99" in capsys.readouterr().err


def test_the_studies_show_what_the_parts_are_worth(capsys):
    assert main(["evaluate", "--simulated", "4", "--study", "all"]) == 0
    rows = {line.split("  ")[0]: line.split() for line in capsys.readouterr().out.splitlines()}
    assert float(rows["neural network"][-1]) > float(rows["linear combination"][-1])
    assert float(rows["10 symmetry fixations"][-4]) > float(rows["10 random fixations"][-4])
    assert float(rows["upside down"][-4]) == pytest.approx(float(rows["as recorded"][-4]), abs=10)
    assert float(rows["symmetry with depth"][-3]) >= 75


def test_saliency_predicts_gaze_on_a_lone_disc(tmp_path, capsys):
    for name, centre in (("a", (60, 60)), ("b", (240, 170))):
        write_image(
            tmp_path / f"{name}.jpg", cv2.circle(np.zeros((240, 320, 3), np.uint8), centre, 14, (250, 0, 0), -1)
        )
        write_image(tmp_path / f"{name}.png", cv2.circle(np.zeros((240, 320), np.uint8), centre, 2, 255, -1))
    assert main(["evaluate", "--gaze", str(tmp_path)]) == 0
    assert capsys.readouterr().out.split()[3:5] == ["symmetry", "1.000"]
