"""The launch files name real executables, arguments, parameters and topics.

`launch` is in no package index, so the files run here against stand-ins that record what they ask for.
"""

import argparse
import importlib
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from gestalt_perception.io.documents import read_document
from gestalt_perception.io.messages.results import RESULT_TOPICS
from gestalt_perception.io.messages.stages import LINKS
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.ros.drivers import DEFAULT, DEPTH_INFO, DRIVERS

ROOT = Path(__file__).parents[2]
NAMES = {
    "launch": ("LaunchContext", "LaunchDescription"),
    "launch.actions": (
        "DeclareLaunchArgument",
        "IncludeLaunchDescription",
        "LogInfo",
        "OpaqueFunction",
        "Shutdown",
        "TimerAction",
    ),
    "launch.launch_description_sources": ("PythonLaunchDescriptionSource",),
    "launch_ros": (),
    "launch_ros.actions": ("Node",),
}
OUTPUTS = {*RESULT_TOPICS, *(topic for link in LINKS for topic in link.topics)}
PARAMETERS = {"use_sim_time", *(name for name, _, _ in NodeParams().items())}
REMAPPED = {*DEFAULT, DEPTH_INFO, "masks", "planning_scene", "/tf", "/tf_static", "/clock"}


class Recorded:
    def __init__(self, *args, **options):
        self.args, self.options = args, options


def launch(name, **given):
    """The options of each node that the file starts, and the arguments that it declares."""
    modules = {
        module: SimpleNamespace(**{n: type(n, (Recorded,), {}) for n in names}) for module, names in NAMES.items()
    }
    nodes, declared = [], set()

    def visit(action):
        kind, args, options = type(action).__name__, action.args, action.options
        if kind == "PythonLaunchDescriptionSource":
            visit(runpy.run_path(args[0])["generate_launch_description"]())
        elif kind == "IncludeLaunchDescription":
            given.update(options.get("launch_arguments", ()))
            visit(args[0])
        elif kind == "DeclareLaunchArgument":
            declared.add(args[0])
            value = given.setdefault(args[0], options["default_value"])
            assert options["description"] and value in (options.get("choices") or [value])
        elif kind == "Node":
            nodes.append(options)
        elif kind != "LogInfo":
            context = SimpleNamespace(launch_configurations=given)
            for child in options["function"](context) if kind == "OpaqueFunction" else args[0]:
                visit(child)

    with pytest.MonkeyPatch.context() as monkeypatch:
        for module, stand_in in modules.items():
            monkeypatch.setitem(sys.modules, module, stand_in)
        visit(modules["launch.launch_description_sources"].PythonLaunchDescriptionSource(str(ROOT / "launch" / name)))
    assert set(given) == declared
    return nodes, declared


@pytest.fixture
def scripts(monkeypatch):
    """The module of each executable that setup.py installs."""
    monkeypatch.chdir(ROOT)
    setuptools = SimpleNamespace(find_packages=lambda **_: [], setup=lambda **options: found.update(options))
    found = {}
    with patch.dict(sys.modules, setuptools=setuptools):
        runpy.run_path("setup.py")
    entries = (re.split(r" = |:", entry) for entry in found["entry_points"]["console_scripts"])
    programs = {name: getattr(importlib.import_module(module), function) for name, module, function in entries}
    return {name: importlib.util.find_spec(f"gestalt_perception.{run.args[0]}") for name, run in programs.items()}


def parsed(command, *arguments):
    parser = argparse.ArgumentParser()
    importlib.import_module(f"gestalt_perception.cli.{command}").add_arguments(parser)
    return parser.parse_args(arguments)


CASES = [
    *((path.name, {}) for path in sorted((ROOT / "launch").glob("*.launch.py"))),
    *(("gestalt.launch.py", {"camera": camera}) for camera in DRIVERS),
    ("gestalt.launch.py", {"single_process": "true", "curves": "true", "rviz": "true", "use_sim_time": "True"}),
    (
        "replay.launch.py",
        {"input": "a.mcap", "rate": "5", "use_sim_time": "true", "color_topic": "/c", "loop": "false"},
    ),
    ("replay.launch.py", {"namespace": "left", "masks_topic": "/m", "base_frame": "base", "scene_topic": "/scene"}),
    ("experiment.launch.py", {"out": "o", "inputs": "i", "jobs": "2", "dask": "tcp://127.0.0.1:8786"}),
]


@pytest.mark.parametrize(("name", "given"), CASES)
def test_all_that_is_named_exists(scripts, name, given):
    nodes, _ = launch(name, **given)
    assert nodes
    for node in nodes:
        words = [*node.get("arguments", ()), *node.get("ros_arguments", ())]
        assert all(Path(word).is_file() for word in words if word.endswith((".yaml", ".rviz")))
        assert {key for values in node.get("parameters", ()) for key in values} <= PARAMETERS
        assert {old for old, _ in node.get("remappings", ())} <= REMAPPED
        if node["package"] != "rviz2":
            assert (
                node["package"] == "gestalt_perception"
                and "def main(" in Path(scripts[node["executable"]].origin).read_text()
            )
        if node["executable"] == "gestalt":
            assert set(getattr(parsed(*node["arguments"]), "wait_for", ())) <= OUTPUTS


def test_the_arguments_reach_the_nodes():
    given = {"camera": "realsense", "color_topic": "/mine", "namespace": "left", "use_sim_time": "true"}
    nodes, _ = launch("gestalt.launch.py", params_file="mine.yaml", **given)
    assert [node["executable"] for node in nodes] == ["attention_node", "segmenter_node", "evaluator_node"]
    for node in nodes:
        assert (node["namespace"], node["parameters"]) == ("left", [{"use_sim_time": True}])
        assert node["ros_arguments"] == ["--params-file", "mine.yaml"]
        assert [new for _, new in node["remappings"]] == ["/mine", *DRIVERS["realsense"][1:3]]


def bare_python(program):
    """Run it with the standard library and this package alone, as the system's interpreter would."""
    return subprocess.run([sys.executable, "-S", "-E", "-c", program], cwd=ROOT, capture_output=True, text=True)


def test_the_launch_files_load_without_the_packages_libraries():
    program = f"""
import glob, runpy, sys
from unittest.mock import MagicMock
sys.modules.update({{name: MagicMock() for name in {list(NAMES)}}})
for path in glob.glob("launch/*.launch.py"):
    runpy.run_path(path)["generate_launch_description"]()
    print(path)
import numpy
"""
    done = bare_python(program)
    assert len(done.stdout.split()) == len(list(ROOT.glob("launch/*.launch.py"))), done.stderr
    assert done.stderr.endswith("No module named 'numpy'\n")


def test_a_program_in_the_wrong_interpreter_says_so_in_one_line():
    done = bare_python("from gestalt_perception.executables import attention_node; attention_node()")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "lacks numba" in line and "python -m colcon build" in line


@pytest.mark.parametrize("found", [None, "/bin/rviz2"])
def test_rviz_is_started_only_where_it_is_installed(monkeypatch, found):
    monkeypatch.setattr("shutil.which", lambda _: found)
    nodes, _ = launch("gestalt.launch.py", rviz="true", base_frame="base_link")
    assert len(nodes) == 3 + bool(found)
    assert not found or nodes[-1]["arguments"][-2:] == ["-f", "base_link"]


def test_two_replays_under_two_namespaces_share_no_input():
    def inputs(namespace):
        nodes, _ = launch("replay.launch.py", namespace=namespace, camera="realsense")
        rules = [dict(reversed(node["remappings"])) for node in nodes]  # the first rule wins
        (topics,) = {tuple(rule.get(topic, topic) for topic in (*DEFAULT[:3], "/tf", "/clock")) for rule in rules}
        return set(topics)

    assert len(inputs("left") | inputs("right") | inputs("gestalt")) == 15


def test_masks_take_the_segmenters_place():
    nodes, _ = launch("gestalt.launch.py", masks_topic="/sam/labels")
    assert [node["executable"] for node in nodes] == ["attention_node", "evaluator_node"]
    assert nodes[0]["parameters"][0]["use_masks"] and ("masks", "/sam/labels") in nodes[0]["remappings"]


def test_the_rviz_displays_show_real_topics():
    displays = read_document(ROOT / "config" / "gestalt.rviz")["Visualization Manager"]["Displays"]
    assert {display["Topic"]["Value"] for display in displays} <= OUTPUTS


def test_the_manual_lists_the_arguments_and_its_launch_lines_are_valid():
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("robot.md", "experiments.md"))
    for name in ("gestalt.launch.py", "replay.launch.py", "experiment.launch.py"):
        assert [argument for argument in launch(name)[1] if f"`{argument}`" not in manual] == []
    assert [topic for driver in DRIVERS.values() for topic in driver[:2] if f"`{topic}`" not in manual] == []
    pages = "".join(path.read_text("utf-8") for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")))
    lines = re.findall(r"ros2 launch gestalt_perception (\S+\.py)((?: \w+:=[^\s`]+)*)", pages)
    assert lines
    for name, words in lines:
        launch(name, **dict(word.split(":=") for word in words.split()))
