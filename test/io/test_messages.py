"""Tables, and the stages and results that travel in them."""

import itertools
import re
from dataclasses import fields as dataclass_fields
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rosbags.typesys import Stores, get_typestore

from gestalt_perception import Frame, Params, Pipeline
from gestalt_perception.geometry.rotation import rotated, rotation_matrix
from gestalt_perception.io.bags.writer import to_rosbags
from gestalt_perception.io.messages import fields, stages
from gestalt_perception.io.messages.obstacles import PlanningScene, obstacles
from gestalt_perception.io.messages.results import DETECTIONS, RESULT_TOPICS
from gestalt_perception.io.tables import read_table, stacked, table
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.pipeline import Stages

STORE = get_typestore(Stores.ROS2_HUMBLE)
HEADER = fields.header(1_500_000_000, "optical")


def sent(kind, values):
    return STORE.deserialize_cdr(STORE.serialize_cdr(to_rosbags(STORE, kind, values), kind), kind)


def carried(links, source):
    written = {topic: values for link in links for topic, values in link.write(source, HEADER).items()}
    return {topic: sent(kind, written[topic]) for link in links for topic, kind in link.topics.items()}


def message(topic, result):
    return sent(RESULT_TOPICS[topic].type, RESULT_TOPICS[topic].build(result, HEADER))


@pytest.fixture(scope="module")
def result(two_boxes):
    return Pipeline().process(two_boxes.frame)


@pytest.fixture(scope="module")
def placed(two_boxes):
    return Pipeline(Params(base_frame="base_link")).process(replace(two_boxes.frame, pose=two_boxes.world.pose))


@pytest.fixture(scope="module")
def nothing(two_boxes):
    frame = two_boxes.frame
    return Pipeline().process(Frame(frame.color, np.zeros_like(frame.depth), frame.camera))


@given(st.integers(0, 20).flatmap(lambda n: st.tuples(arrays("f4", (n, 3)), arrays("i4", n), arrays("f4", n))))
def test_a_table_round_trips(columns):
    points, counts, weights = columns
    rows = read_table(sent(stages.TABLE, table(HEADER, points, count=counts, weight=weights)))
    assert rows.dtype.names == ("x", "y", "z", "count", "weight")
    for found, wanted in zip((stacked(rows, *"xyz"), rows["count"], rows["weight"]), columns, strict=True):
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("scene", ["result", "nothing"])
def test_every_field_of_every_stage_round_trips_in_its_own_type(request, scene):
    found, copies = (Stages(Pipeline(), request.getfixturevalue(scene).cloud.frame) for _ in range(2))
    for link in (stages.SUPPORT, stages.FIXATIONS, stages.SEGMENTS):
        link.read(carried([link], found), copies)
    for name in ("support", "fixations", "superpixels", "candidates"):
        stage, copy = getattr(found, name), vars(copies)[name]
        for field in dataclass_fields(stage):
            pair = getattr(stage, field.name), getattr(copy, field.name)
            for old, new in zip(*pair, strict=True) if isinstance(pair[0], tuple) else [pair]:
                if isinstance(old, float):
                    assert new == pytest.approx(old) or not len(found.support.planes)
                    continue
                np.testing.assert_array_equal(new, old)
                assert (field.name, new.dtype, new.flags.c_contiguous) == (field.name, old.dtype, True)


def test_a_frame_round_trips_with_its_pose_and_masks(two_boxes):
    params = NodeParams(base_frame="base_link", use_masks=True)
    frame = replace(two_boxes.frame, stamp=1.5, pose=two_boxes.world.pose, cropped=True)
    messages = carried(stages.frame_links(params), Stages(Pipeline(params), frame, masks=two_boxes.labels))
    copy, masks = stages.read_frame(messages)
    assert (copy.camera, copy.stamp, copy.cropped) == (frame.camera, 1.5, True)
    for new, old in (
        (copy.color, frame.color),
        (copy.depth, frame.depth),
        (copy.pose, frame.pose),
        (masks, two_boxes.labels),
    ):
        np.testing.assert_allclose(new, old, atol=1e-7)


def test_the_objects_table_holds_each_object(result):
    rows, first = read_table(message("objects", result)), result.objects[0]
    assert rows["label"].tolist() == [1, 2] and rows["target"].tolist() == [1, 0]
    np.testing.assert_allclose(stacked(rows, "box_size_x", "box_size_y", "box_size_z")[0], first.box.size, rtol=1e-6)
    np.testing.assert_allclose([rows[name][0] for name in first.measures], list(first.measures.values()), rtol=1e-6)
    assert rows["grasp_width"][0] == pytest.approx(first.grasp.width)


def test_an_empty_result_has_the_same_columns_and_no_pose(result, nothing):
    rows = read_table(message("objects", nothing))
    assert len(rows) == 0 and rows.dtype == read_table(message("objects", result)).dtype
    absent = [name for name, topic in RESULT_TOPICS.items() if topic.build(nothing, HEADER) is None]
    assert absent == ["target/pose", "target/grasp"]


def test_objects_that_cannot_be_picked_are_listed_with_the_reason(result):
    objects = tuple(replace(found, grasps=(), passed_over="too wide") for found in result.objects)
    rows = read_table(message("objects", replace(result, objects=objects, target=None)))
    assert rows["passed_over"].tolist() == [3, 3] and not rows["target"].any() and np.isnan(rows["grasp_x"]).all()


def test_markers_show_everything_and_remove_what_is_stale(result, nothing):
    first, *markers = message("markers", result).markers
    assert {marker.ns for marker in markers} == {"support", "fixations", "boxes", "scores", "grasp", "ranked grasps"}
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    assert first.action == first.DELETEALL
    assert all(marker.scale.x > 0 for marker in markers)
    _, status = message("markers", nothing).markers
    assert status.text == f"no target: {nothing.why_no_target}"


def test_markers_say_why_an_object_is_passed_over(two_boxes):
    narrow = Pipeline(Params().override({"gripper.opening": 0.03})).process(two_boxes.frame)
    markers = message("markers", narrow).markers
    captions = [marker.text for marker in markers if marker.ns == "scores"]
    assert all(found.passed_over in text for found, text in zip(narrow.objects, captions, strict=True))
    assert min(map(int, re.findall(r"too wide\D+(\d+) mm", "".join(captions)))) > 30
    assert {"refused grasps", "status"} <= {marker.ns for marker in markers}
    assert all(marker.color.r == marker.color.b for marker in markers if marker.ns == "boxes")


def test_the_ranked_grasps_come_as_a_table_and_as_poses(result, nothing):
    rows, grasps = read_table(message("grasps", result)), result.target.grasps
    assert len(rows) == sum(len(found.grasps) for found in result.objects) > 2
    rows = rows[rows["target"] == 1]
    assert rows["rank"].tolist() == list(range(len(grasps))) and set(rows["id"]) == {result.target.id}
    wanted = [(*g.position, *g.orientation, g.width + g.clearance, g.score) for g in grasps]
    np.testing.assert_allclose(stacked(rows, *"xyz", "qx", "qy", "qz", "qw", "opening", "score"), wanted, atol=1e-6)
    assert [pose.position.z for pose in message("target/grasps", result).poses] == [g.position[2] for g in grasps]
    assert len(read_table(message("grasps", nothing))) == len(message("target/grasps", nothing).poses) == 0


def test_a_suction_grasp_has_no_opening(two_boxes):
    sucked = Pipeline(Params().override({"gripper.model": "suction"})).process(two_boxes.frame)
    assert set(read_table(message("grasps", sucked))["opening"]) == {0}
    assert "grasp" in {marker.ns for marker in message("markers", sucked).markers}


def test_with_a_base_frame_only_images_keep_the_optical_frame(placed):
    for name, topic in RESULT_TOPICS.items():
        built = topic.build(placed, HEADER)
        frame_id = built.get("markers", [built])[-1]["header"]["frame_id"]
        assert frame_id == ("optical" if topic.type == stages.IMAGE else "base_link"), name


def inside(box, points):
    return (np.abs((points - box.center) @ rotation_matrix(box.orientation)) <= box.size / 2 + 1e-4).all(axis=-1)


def test_obstacles_cover_the_hidden_corners_and_the_table(placed):
    boxes = obstacles(placed)
    signs = np.array(list(itertools.product((-0.5, 0.5), (-0.5, 0.5), (0.05, 1))))
    for size, x, yaw in (((0.08, 0.06, 0.10), -0.11, 0.4), ((0.10, 0.06, 0.07), 0.11, -0.5)):
        corners = rotated(signs * size, np.array([0, 0, np.sin(yaw / 2), np.cos(yaw / 2)])) + np.array([x, 0, 0])
        assert sum(inside(boxes[name], corners).all() for name in ("object_1", "object_2")) == 1
    assert inside(boxes["support_0"], placed.support.outlines[0]).all()
    assert inside(boxes["support_0"], np.array([(0, 0, -0.01), (0, 0, 0.005)])).tolist() == [True, False]


def test_a_wall_is_an_obstacle_on_its_outer_side(placed):
    wall = np.array([[(0.3, -0.2, 0), (0.3, 0.2, 0), (0.3, 0.2, 0.15), (0.3, -0.2, 0.15)]], np.float32)
    box = obstacles(replace(placed, support=replace(placed.support, walls=wall)))["wall_0"]
    assert inside(box, np.array([*wall[0], (0.305, 0, 0.1), (0.295, 0, 0.1)])).tolist() == [True] * 5 + [False]


def test_the_planning_scene_removes_what_has_gone_and_ignores_an_untrusted_frame(placed):
    scene = PlanningScene("left")

    def changes(result):
        return {each["id"]: each["operation"][0] for each in scene.build(result, HEADER)["world"]["collision_objects"]}

    assert changes(placed) == {"left/object_1": 0, "left/object_2": 0, "left/support_0": 0}
    assert scene.build(replace(placed, objects=(), problem="no depth"), HEADER) is None
    fewer = replace(placed, objects=placed.objects[:1])
    assert changes(fewer) == {"left/object_1": 0, "left/object_2": 1, "left/support_0": 0}
    assert "left/object_2" not in changes(fewer)


def test_the_outline_lies_in_the_support(result):
    corners = np.array([(p.x, p.y, p.z, 1) for p in message("support/outline", result).polygon.points])
    assert len(corners) >= 3 and np.abs(corners @ result.support.planes[0]).max() < 1e-3


def test_detections_mark_the_target(result):
    found = DETECTIONS.build(result, HEADER)["detections"]
    assert [(each["id"], each["results"][0]["hypothesis"]["class_id"]) for each in found] == [
        ("1", "target"),
        ("2", "object"),
    ]
