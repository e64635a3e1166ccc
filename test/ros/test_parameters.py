"""ROS parameters: from files, and while the nodes run."""

import re
from pathlib import Path

import pytest

from gestalt_perception.io.documents import read_parameters
from gestalt_perception.io.tables import read_table
from gestalt_perception.params.nodes import NodeParams, owned_by, owner

services = pytest.importorskip("rcl_interfaces.srv")

SHIPPED = Path(__file__).parents[2] / "config" / "params.yaml"


def test_each_parameter_is_declared_by_one_node_with_its_help_and_range(chain):
    specs = {name: spec for name, _, spec in NodeParams().items()}
    for node in ("attention", "segmenter", "evaluator"):
        listed = chain.call(f"{node}/list_parameters", kind=services.ListParameters).result.names
        names = [name for name in listed if name in specs]
        assert sorted(names) == sorted(name for name in specs if owner(name) == node) != []
        for found in chain.call(
            f"{node}/describe_parameters", kind=services.DescribeParameters, names=names
        ).descriptors:
            spec, ranges = specs[found.name], [*found.integer_range, *found.floating_point_range]
            assert found.description == spec.help
            assert [(r.from_value, r.to_value) for r in ranges] == [(spec.low, spec.high)] * (spec.high < 1e300)


def test_a_change_takes_effect_and_an_integer_serves_as_a_float(nodes, shot):
    assert nodes.set("evaluator", "gripper.opening", 1).successful
    assert nodes.set("evaluator", "gripper.opening", 0.03).successful
    try:
        assert nodes.objects(shot)["target"].tolist() == [0, 0]
    finally:
        nodes.set("evaluator", "gripper.opening", NodeParams().gripper.opening)
    nodes.answer(shot, "target/pose")


def test_a_change_at_one_node_reaches_the_others(chain, shot):
    """The later nodes would find the second box by themselves if they kept the old workspace."""
    assert chain.set("attention", "workspace.high", [0.0, 10.0, 4.0]).successful
    try:
        chain.until(lambda: (chain.objects(shot)["x"] < 0).tolist() == [True])
    finally:
        chain.set("attention", "workspace.high", list(NodeParams().workspace.high))
    chain.until(lambda: len(chain.objects(shot)) == 2)


@pytest.mark.parametrize(
    ("node", "name", "value", "reason"),
    [
        ("evaluator", "goodness.min_goodness", 7, "between 0 and 1"),
        ("evaluator", "goodness.min_goodness", 7.0, "range"),
        ("evaluator", "goodness.min_goodness", "high", "must be a number"),
        ("evaluator", "goodness.model", "magic", "one of network, linear"),
        ("attention", "workspace.low", [2000.0, 0.0, 0.0], "must be below"),
        ("attention", "weights", "/no/such.npz", "/no/such.npz"),
        ("attention", "workspace.exclusion_mask", "/no/such.png", "/no/such.png"),
    ],
)
def test_a_bad_value_is_rejected_with_the_reason(chain, shot, node, name, value, reason):
    result = chain.set(node, name, value)
    assert not result.successful and reason in result.reason
    assert len(chain.objects(shot)) == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("/**:\n  ros__parameters:\n    goodness: {min_godness: 0.5}\n", "did you mean 'goodness.min_goodness'"),
        ("/**:\n  ros__parameters:\n    support: {up: [0, -0.7, -0.7]}\n", "same type"),
        (None, "params.yaml"),
    ],
)
def test_a_bad_parameter_file_ends_the_node_with_the_cause(rig, tmp_path, text, words):
    if text:
        (tmp_path / "params.yaml").write_text(text)
    node = rig.start("segmenter_node", "--params-file", tmp_path / "params.yaml")
    assert node.wait(240) == 1
    assert words in rig.log and "Traceback" not in rig.log


def start_with(rig, path, sections):
    path.write_text("".join(f"{node}:\n  ros__parameters:\n    {values}\n" for node, values in sections.items()))
    return rig.gestalt("up", ros_args=["--params-file", path])


def test_a_value_under_another_nodes_section_applies_from_the_first_frame(rig, tmp_path, shot):
    sections = {"/**/evaluator": "workspace: {high: [0.0, 10.0, 4.0]}", "/**/segmenter": "max_skew: '0.2'"}
    start_with(rig, tmp_path / "params.yaml", sections)
    rig.answer(shot)
    assert {tuple(read_table(rows)["x"] < 0) for rows in rig.heard["objects"].values()} == {(True,)}

    def values():
        names = ["workspace.high", "max_skew"]
        high, skew = rig.call("attention/get_parameters", kind=services.GetParameters, names=names).values
        return high.double_array_value[0], skew.double_value

    rig.until(lambda: values() == (0, 0.2))


def test_two_values_for_one_parameter_end_the_nodes(rig, tmp_path):
    up = start_with(rig, tmp_path / "params.yaml", {"/**": "max_skew: 0.1", "/**/evaluator": "max_skew: 0.2"})
    assert up.wait(240) == 1
    assert "max_skew is 0.2 for evaluator, but 0.1 for attention" in rig.log and "Traceback" not in rig.log


def test_the_shipped_file_changes_no_default_and_its_examples_are_valid(tmp_path):
    assert NodeParams().override(read_parameters(SHIPPED)) == NodeParams()
    (tmp_path / "examples.yaml").write_text(re.sub(r"(?m)^(    )# ", r"\1", SHIPPED.read_text()))
    assert NodeParams().override(read_parameters(tmp_path / "examples.yaml")).gripper.model == "panda"


def test_stages_that_were_made_with_other_parameters_are_not_resumed(ros_context, two_boxes):
    from gestalt_perception.ros.node import BaseNode
    from gestalt_perception.ros.stages import LivePipeline

    nodes = [BaseNode(role, NodeParams(), owned_by(role), context=ros_context) for role in ("attention", "evaluator")]
    try:
        first, last = (LivePipeline(node, lambda: None) for node in nodes)

        def parcel():
            return first.parcel(first.start(two_boxes.frame), {}, ["frame", "cloud"])

        wide, narrow = parcel(), NodeParams().override({"workspace.high": [0.0, 10.0, 4.0]})
        nodes[1].configure(NodeParams().override({"gripper.opening": 0.1}))
        assert last.resume(wide).cloud is wide.stages["cloud"]
        nodes[1].configure(narrow)
        assert last.resume(wide) is None
        nodes[0].configure(narrow)
        assert len(last.resume(parcel()).result.objects) == 1
    finally:
        for node in nodes:
            node.destroy_node()
