import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from gestalt_perception import InputError, Pipeline
from gestalt_perception.cli import main
from gestalt_perception.evaluation.scores import score
from gestalt_perception.experiments import report, runner
from gestalt_perception.experiments.plan import read_plan
from gestalt_perception.io.frames import write_frame
from gestalt_perception.io.images import write_image

FILE = "inputs: frames\ngrid:\n  goodness.min_goodness: [0.3, 1]\n"


@pytest.fixture(autouse=True)
def frames(tmp_path, monkeypatch, two_boxes):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        write_frame(f"study/frames/{name}", two_boxes.frame, two_boxes.labels)
    Path("study/grid.yaml").write_text(FILE)


def experiment(*options, out="out"):
    return main(["experiment", "study/grid.yaml", "--out", out, *(options or ["--jobs", "1"])])


def rows(out="out", leave_out="ms"):
    with Path(out, "results.csv").open(newline="", encoding="utf-8") as file:
        return [{key: value for key, value in row.items() if key != leave_out} for row in csv.DictReader(file)]


def plan(text):
    Path("study/grid.yaml").write_text(text)
    return read_plan(Path("study/grid.yaml"))


def test_each_setting_is_scored_on_each_frame(two_boxes):
    assert experiment() == 0
    table = rows()
    assert [(row["goodness.min_goodness"], row["frame"]) for row in table] == [
        (value, name) for value in ("0.3", "1.0") for name in "ab"
    ]
    true = score(Pipeline().process(two_boxes.frame).labels, two_boxes.labels, two_boxes.frame.depth)
    assert float(table[0]["overlap_f"]) == pytest.approx(true.overlap_f, abs=1e-3)
    assert float(table[-1]["overlap_f"]) < true.overlap_f
    report = Path("out/report.html").read_text()
    assert f"<td>{100 * float(table[0]['overlap_f']):.1f}</td>" in report
    assert set(re.findall(r'(?:src|href)="([^,]*)', report)) == {"data:image/svg+xml;base64", "data:image/jpeg;base64"}


def test_processes_and_a_dask_cluster_give_the_same_table():
    distributed = pytest.importorskip("distributed")
    assert experiment() == 0
    assert experiment("--jobs", "2", out="processes") == 0
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        assert experiment("--dask", cluster.scheduler_address, out="dask") == 0
        assert cluster.scheduler.transition_counter > 0
    assert rows("dask") == rows("processes") == rows()


def test_only_missing_or_changed_work_is_run_again(monkeypatch, two_boxes):
    calls, run_trials = [], runner.run_trials

    def watched(source, settings, options):
        calls.append((source.name, len(settings)))
        if calls == [("a", 2), ("b", 2)]:
            raise KeyboardInterrupt
        return run_trials(source, settings, options)

    monkeypatch.setattr(runner, "run_trials", watched)
    assert experiment() == 130
    with Path("out/journal.jsonl").open("a") as journal:
        journal.write('\n{"cut short')
    assert experiment() == experiment() == 0
    assert calls[2:] == [("b", 2)] and len(rows()) == 4

    Path("study/grid.yaml").write_text(FILE.replace("[0.3,", "[0.2, 0.3,"))
    write_frame("study/frames/b", two_boxes.frame, two_boxes.labels * 2)
    assert experiment() == 0
    assert calls[3:] == [("a", 1), ("b", 3)] and len(rows()) == 6


def test_markup_and_formulas_in_names_stay_text():
    Path("study/frames/a").rename('study/frames/=1+1,<b>"x"')
    Path("study/frames/b").rename("study/frames/<script>").joinpath("depth.png").unlink()
    assert experiment() == 1
    assert {row["frame"] for row in rows()} == {'\'=1+1,<b>"x"', ""}
    assert sum("depth.png is missing" in row["error"] for row in rows()) == 2
    report = Path("out/report.html").read_text()
    assert "<b>" not in report and "<script>" not in report
    assert "&lt;b&gt;" in report and "&lt;script&gt;" in report


def test_the_report_tells_each_set_apart_and_ranks_another_segmenter(two_boxes, capsys, monkeypatch):
    Path("study/peer").mkdir()
    for number in range(5):  # here the truth has one box, which the other segmenter knows
        write_frame(f"study/$^$/{number}", two_boxes.frame, two_boxes.labels == 1)
        write_image(Path(f"study/peer/{number}.png"), (two_boxes.labels == 1).astype(np.uint16))
    for name in "ab":
        write_image(Path(f"study/peer/{name}.png"), two_boxes.labels * 0)
    plan("inputs: [frames, $^$]\npredictions: {peer: peer}\ngrid: [goodness.min_goodness: [0.3, 1], {}]")
    sweeps, plot_sweep = [], report.plot_sweep
    monkeypatch.setattr(report, "plot_sweep", lambda *args: sweeps.append(args[0]) or plot_sweep(*args))
    assert experiment() == 0
    printed = capsys.readouterr()
    assert re.findall(r"against baseline: (.).*, (.*)", printed.out)[-3:] == [
        ("-", "too few frames"),
        ("+", "better"),
        ("-", "undecided"),
    ]
    peer = [(row["set"], float(row["overlap_f"]), row["has_target"]) for row in rows() if row["setting"] == "peer"]
    assert peer == [("frames", 0, "")] * 2 + [("$^$", 1, "")] * 5
    (curves,) = sweeps
    assert list(curves) == ["frames", "$^$", "(all sets)"]
    assert len(curve := curves["frames"][""]) == 3 and curve[0.3] > 90 > curve[1]
    page = Path("out/report.html").read_text("utf-8")
    assert re.search(r"a in frames: overlap_f [\d.]+ → 0.0", page)
    assert "not grasp success" in page and "not grasp success" in printed.err

    write_image(Path("study/peer/a.png"), two_boxes.labels)
    assert experiment() == 0
    assert [float(row["overlap_f"]) for row in rows() if row["setting"] == "peer"][:2] == [1, 0]


def test_an_experiment_of_release_0_2_0_opens_and_resumes(monkeypatch):
    """The folder is as that release wrote it, less the report's pictures."""
    shutil.copytree(Path(__file__).parents[1] / "stored/experiment_1", "old")
    journal, before = Path("old/results/journal.jsonl").read_bytes(), rows("old/results")
    command = ["experiment", "old/study.yaml", "--out", "old/results", "--jobs", "1"]
    assert main(command) == 0
    after = rows("old/results")
    assert Path("old/results/journal.jsonl").read_bytes().startswith(journal)
    assert [list(row.items())[:4] for row in after] == [list(row.items())[:4] for row in before]
    assert list(after[0])[: len(before[0])] == list(before[0])
    monkeypatch.delattr(runner, "run_trials")
    assert main(command) == 0
    assert rows("old/results") == after


@pytest.mark.parametrize(
    ("name", "text"),
    [("results.csv", "setting,mass\n"), ("report.html", "<!doctype html>mine"), ("journal.jsonl", '{"day": 1}\n')],
)
def test_a_foreign_file_in_the_way_is_kept(name, text, capsys):
    Path("out").mkdir()
    Path("out", name).write_text(text)
    assert experiment() == 1
    assert f"{name} is not an earlier result" in capsys.readouterr().err
    assert [(file.name, file.read_text()) for file in Path("out").iterdir()] == [(name, text)]


def test_each_setting_reads_the_frames_with_its_own_base_frame():
    plan("inputs: frames\ngrid: {base_frame: ['', base]}")
    assert experiment() == 1
    assert ["pose.txt is missing" in row["error"] for row in rows()] == [False, False, True, True]


def test_the_baseline_is_the_unvaried_setting_or_else_the_first():
    assert plan("simulate: 1\ngrid: {goodness.model: [linear, network]}").baseline.params.goodness.model == "network"
    assert plan("simulate: 1\ngrid: {goodness.min_goodness: [1, 0]}").baseline.params.goodness.min_goodness == 1


def test_a_bag_gives_counts_and_times_without_scores(two_boxes, camera_messages, write_bag):
    write_bag(Path("run"), camera_messages([two_boxes.frame] * 3))
    assert experiment("--jobs", "1", "--inputs", "run") == 0
    table = rows(leave_out="")[:3]
    assert [(row["frame"], float(row["objects"]), row["overlap_f"]) for row in table] == [
        (f"run_00000{i}", 2, "") for i in range(3)
    ]
    assert all(float(row["ms"]) > 0 for row in table)


def test_grids_multiply_and_lists_of_them_add_up():
    grid = "{support.up: [0, -1, 0], goodness: {model: [network, linear], min_goodness: [0, 1]}}"
    settings = plan(f"simulate: 2\ngrid:\n- {{}}\n- {grid}").settings
    assert len(settings) == 5 and settings[0].name == "baseline" and settings[-1].params.support.up == (0, -1, 0)


def test_the_shipped_ablation_turns_off_one_cue_at_a_time():
    shipped = read_plan(Path(__file__).parents[2] / "config/cue_ablation.yaml")
    baseline, *others = (set(setting.params.items()) for setting in shipped.settings)
    assert [len(other - baseline) for other in others] == [1] * 4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FILE.replace("grid", "gird"), "'gird'.*'grid'"),
        (FILE.replace("min_goodness", "min_godness"), "min_godness"),
        (FILE.replace("1]", "7]"), "between 0 and 1"),
        (FILE.replace("0.3, 1", ""), "no values"),
        ("grid: {}", "no frames"),
        ("inputs: frames\npredictions: [peer]", "`predictions` must hold"),
        ("inputs: frames\npredictions: {peer: nowhere}", "a.png is missing"),
        ("simulate: 1\nparams: [1]", "`params` must hold"),
        (f"simulate: 1\ngrid: {{weights: {[*range(101)]}, gripper.opening: {[0] * 101}}}", "past the limit"),
    ],
)
def test_a_faulty_file_names_the_fault(text, words):
    with pytest.raises(InputError, match=words):
        plan(text)
