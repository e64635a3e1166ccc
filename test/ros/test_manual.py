"""The pages on the nodes agree with the nodes."""

import json
import re
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

from gestalt_perception import Pipeline
from gestalt_perception.io.documents import read_parameters
from gestalt_perception.io.messages import fields, stages
from gestalt_perception.io.messages.results import RESULT_TOPICS
from gestalt_perception.params.nodes import NodeParams, owner
from gestalt_perception.pipeline import Stages
from gestalt_perception.types import PASSED_OVER

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "nodes.md").read_text("utf-8")


def test_every_topic_and_service_is_listed_with_its_type(chain):
    node, prefix = chain.node, f"{chain.namespace}/"
    found = node.get_topic_names_and_types() + node.get_service_names_and_types()
    ours = {name.removeprefix(prefix): kinds[0] for name, kinds in found if name.startswith(prefix)}
    ours = {name: kind.rpartition("/")[2] for name, kind in ours.items() if "interfaces/" not in kind}
    assert {"objects", "state", "request_target"} <= set(ours)
    for name, kind in ours.items():
        rows = re.findall(rf"(?m)^\|[^|]*`/?{name}`[^|]*\|([^|]*)", PAGE)
        assert any(kind == "Trigger" or kind.replace("PointCloud2", "table") in row for row in rows), name


def test_every_column_and_reason_is_listed(expected):
    header = fields.header(0, "")
    source = Stages(Pipeline(), expected.cloud.frame)
    tables = {topic: values for link in stages.LINKS for topic, values in link.write(source, header).items()}
    tables |= {name: RESULT_TOPICS[name].build(expected, header) for name in ("objects", "grasps")}
    columns = {field["name"] for table in tables.values() for field in table.get("fields", ())}
    assert [name for name in columns - set(expected.target.measures) if f"`{name}`" not in PAGE] == []
    assert ", ".join(f"{i} {reason}" for i, reason in enumerate(PASSED_OVER) if i) in PAGE


def test_each_parameter_stands_under_its_node():
    rows = dict(re.findall(r"(?m)^\| `(segmenter|evaluator)` \| (.*) \|$", PAGE))
    for name, _, _ in NodeParams().items():
        listed = [node for node, row in rows.items() if f"`{name.partition('.')[0]}`" in row]
        assert (listed or ["attention"]) == [owner(name)]


def test_the_quoted_messages_and_parameters_exist():
    page = (ROOT / "docs" / "troubleshooting.md").read_text("utf-8")
    source = re.sub(
        r'"\s+f?"', "", "".join(path.read_text("utf-8") for path in ROOT.glob("gestalt_perception/**/*.py"))
    )
    assert [words for words in re.findall(r"(?m)^\| `([^`]+)` \|", page) if words not in source] == []
    names = {name for name, _, _ in NodeParams().items()}
    text = page + PAGE + (ROOT / "docs" / "robot.md").read_text("utf-8")
    assert set(re.findall(r"`((?:workspace|support|gripper|tracking)\.\w+)`", text)) <= names


def test_the_code_and_the_parameters_of_the_pick_cycle_work(chain, shot, monkeypatch, tmp_path):
    """moveit_msgs is in no package index, so it may be a stand-in; the rest is the example client's."""

    def scene(**values):
        return SimpleNamespace(robot_state=SimpleNamespace(), world=SimpleNamespace(collision_objects=[]), **values)

    if not find_spec("moveit_msgs"):
        moveit = SimpleNamespace(CollisionObject=SimpleNamespace, PlanningScene=scene)
        monkeypatch.setitem(sys.modules, "moveit_msgs.msg", moveit)
    with chain.changed("request_timeout", 200):
        result = json.loads(chain.call("request_target", lambda: chain.send(shot)).message)
    names = runpy.run_path(str(ROOT / "examples" / "request_target.py")) | {"request": lambda _: result, "node": None}
    page = (ROOT / "docs" / "robot.md").read_text("utf-8")
    exec("".join(re.findall(r"(?ms)^```python\n(.*?)^```", page)), names)
    assert names["grasps"][0].pose.position.z == result["objects"][0]["grasp"]["position"][2]
    assert [each.id for each in names["scene"].world.collision_objects] == ["object_1", "object_2", "support_0"]
    (tmp_path / "cell.yaml").write_text(re.search(r"(?ms)^```yaml\n(.*?)^```", page)[1])
    assert NodeParams().override(read_parameters(tmp_path / "cell.yaml")).base_frame == "base_link"
