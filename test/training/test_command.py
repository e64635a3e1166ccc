import csv
import shutil
import subprocess
import sys

import numpy as np
import pytest

from gestalt_perception import Params, Pipeline
from gestalt_perception.cli import main
from gestalt_perception.evaluation.scores import score
from gestalt_perception.io.frames import write_frame
from gestalt_perception.models.weights import load_weights
from gestalt_perception.simulation import demo_world, render


@pytest.fixture(autouse=True)
def frames(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for count in (3, 4):
        shot = render(demo_world(count), (320, 240), sensor="clean")
        write_frame(tmp_path / f"frames/{count}", shot.frame, shot.labels)


def test_weights_from_scratch_find_objects(capsys):
    arguments = ["train", "frames", "--out", "w.npz", "--effort", "0.02", "--from-scratch"]
    assert main(arguments) == 0
    unseen = render(demo_world(5), sensor="clean")
    result = Pipeline(Params(weights="w.npz")).process(unseen.frame)
    assert score(result.labels, unseen.labels, unseen.frame.depth).overlap_f > 0.7
    assert main(arguments) == 1
    assert "exists" in capsys.readouterr().err


def test_only_the_named_model_changes_and_the_scenes_are_kept(tmp_path, capsys):
    arguments = ["train", "frames", "--effort", "0.002", "--scenes", "kept"]
    assert main([*arguments, "--only", "unary", "--out", "first.npz"]) == 0
    out, err = capsys.readouterr()
    assert "1 held-out frames" in out
    assert "unary: loss" in err
    assert "simulating" in err
    assert main([*arguments, "--only", "support", "--from", "first.npz", "--out", "second.npz"]) == 0
    assert "simulating" not in capsys.readouterr().err
    shipped, mine = load_weights().models, load_weights("second.npz").models
    changed = [name for name in shipped if not np.array_equal(shipped[name].layers[0], mine[name].layers[0])]
    assert changed == ["support", "unary"]


def test_more_frames_than_there_are_cannot_be_held_out(capsys):
    assert main(["train", "frames", "--out", "w.npz", "--hold-out", "3"]) == 1
    assert "between 0 and the 2 frames" in capsys.readouterr().err


def test_a_measure_is_added_as_the_manual_says_trained_and_compared(tmp_path, pytestconfig):
    def gestalt(*arguments):
        subprocess.run([sys.executable, "-m", "gestalt_perception", *arguments], check=True)  # the copy, which is here

    shutil.copytree(pytestconfig.rootpath / "gestalt_perception", "gestalt_perception")
    measures = tmp_path / "gestalt_perception/goodness/measures.py"
    added = "def tallness(figures):\n    return np.clip(figures.heights[:, 2] * 5, 0, 1)\n\n\nSLIDE_MEASURES = ("
    source = (
        measures.read_text("utf-8")
        .replace("SLIDE_MEASURES = (", added)
        .replace(", smallness)", ", smallness, tallness)")
    )
    measures.write_text(source, "utf-8")
    gestalt("train", "frames", "--only", "goodness", "--effort", "0.004", "--out", "new.npz")
    model = load_weights("new.npz").models["goodness"]
    assert np.abs(model.layers[0][model.cues[0].index("tallness")]).max() > 0
    (tmp_path / "compare.yaml").write_text("inputs: [frames]\ngrid:\n  weights: ['', new.npz]\n")
    gestalt("experiment", "compare.yaml", "--out", "out", "--jobs", "1")
    rows = list(csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines()))
    assert [float(row["overlap_f"]) > 0.85 for row in rows] == [True] * 4
    assert len({row["best_goodness"] for row in rows}) > 2
