"""The examples on the pages about files, experiments, parameters and the Python API run as they stand."""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from gestalt_perception.cli import main
from gestalt_perception.io.frames import write_frame

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    found = re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    assert found
    return found


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_commands(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line)
        assert (program, main(arguments)) == ("gestalt", 0), line


@pytest.fixture(autouse=True)
def example_files(tmp_path, monkeypatch, two_boxes, camera_messages, write_bag):
    monkeypatch.chdir(tmp_path)
    write_frame("frames/scene", two_boxes.frame, two_boxes.labels)
    write_bag(tmp_path / "bag", camera_messages([two_boxes.frame] * 2))
    Path("bag/bag.mcap").rename("recording.mcap")


def test_the_commands_run_and_their_json_has_the_documented_keys():
    shutil.rmtree("frames")  # the page makes its own
    run_commands("files.md")
    document = json.loads(Path("results/recording_000001.json").read_text())
    first, text = document["objects"][0], (ROOT / "docs/files.md").read_text("utf-8")
    parts = (
        document,
        document["camera"],
        document["support"][0],
        document["fixations"][0],
        first,
        first["box"],
        first["grasp"],
    )
    assert [key for part in parts for key in part if f"`{key}`" not in text] == []


def test_the_experiment_runs():
    Path("thresholds.yaml").write_text(blocks("experiments.md", "yaml")[0])
    run_commands("experiments.md")
    assert len(Path("thresholds/results.csv").read_text().splitlines()) == 1 + 4 * 3


def test_the_python_examples_run():
    names = {}
    exec("".join(blocks("python.md", "python")), names)
    assert len(names["result"].objects) == 2


@pytest.mark.parametrize("page", ["../README.md", "training.md"])
def test_the_short_examples_run(page, capsys):
    exec("".join(blocks(page, "python")), {})
    assert capsys.readouterr().out.startswith(("(240, 320) [", "Scores("))


def test_every_link_between_pages_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [
        (page, *link) for page in pages for link in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert [path for page, path, _ in links if not (page.parent / path).exists()] == []
    assert [
        (path, at) for page, path, at in links if at and at not in anchors(page.parent / path if path else page)
    ] == []


def test_the_parameter_file_is_read():
    Path("params.yaml").write_text(blocks("parameters.md", "yaml")[0])
    assert main(["segment", "frames", "--params", "params.yaml", "--out", "results"]) == 0


def test_the_parameter_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts/document_parameters.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run: python -m scripts.document_parameters"
