"""Tables, and the stages and results that travel in them."""

from dataclasses import fields as dataclass_fields
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rosbags.typesys import Stores, get_typestore

from gestalt_perception import Frame, Pipeline
from gestalt_perception.io.bags.writer import to_rosbags
from gestalt_perception.io.messages import fields, stages
from gestalt_perception.io.messages.results import RESULT_TOPICS, detections
from gestalt_perception.io.tables import read_table, stacked, table
from gestalt_perception.ros import topics

STORE = get_typestore(Stores.ROS2_HUMBLE)
HEADER = fields.header(1_500_000_000, "optical")


def sent(kind, values):
    return STORE.deserialize_cdr(STORE.serialize_cdr(to_rosbags(STORE, kind, values), kind), kind)


def message(topic, result):
    return sent(RESULT_TOPICS[topic].type, RESULT_TOPICS[topic].build(result, HEADER))


@pytest.fixture(scope="module")
def result(two_boxes):
    return Pipeline().process(two_boxes.frame)


@pytest.fixture(scope="module")
def nothing(two_boxes):
    frame = two_boxes.frame
    return Pipeline().process(Frame(frame.color, np.zeros_like(frame.depth), frame.camera))


@given(st.integers(0, 20).flatmap(lambda n: st.tuples(arrays("f4", (n, 3)), arrays("i4", n), arrays("f4", n))))
def test_a_table_round_trips(columns):
    points, counts, weights = columns
    rows = read_table(sent(topics.TABLE, table(HEADER, points, count=counts, weight=weights)))
    assert rows.dtype.names == ("x", "y", "z", "count", "weight")
    for found, wanted in zip((stacked(rows, *"xyz"), rows["count"], rows["weight"]), columns, strict=True):
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("scene", ["result", "nothing"])
def test_every_field_of_every_stage_round_trips_in_its_own_type(request, scene):
    found = request.getfixturevalue(scene)
    values = stages.support_messages(found.support, HEADER)
    values["fixations"] = stages.fixations_table(found.fixations, HEADER)
    values |= stages.segmenter_messages(Pipeline().describe(found.cloud, found.support), found.candidates, HEADER)
    messages = {topic: sent(kind, values[topic]) for topic, kind in (topics.ATTENTION | topics.SEGMENTER).items()}
    attention = stages.read_support(messages), stages.read_fixations(messages["fixations"])
    copies = (*attention, *stages.read_segmenter(messages))
    for stage, copy in zip((found.support, found.fixations, found.superpixels, found.candidates), copies, strict=True):
        for field in dataclass_fields(stage):
            pair = getattr(stage, field.name), getattr(copy, field.name)
            for old, new in zip(*pair, strict=True) if isinstance(pair[0], tuple) else [pair]:
                np.testing.assert_array_equal(new, old)
                assert (field.name, new.dtype, new.flags.c_contiguous) == (field.name, old.dtype, True)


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
    assert {marker.ns for marker in markers} == {"support", "fixations", "boxes", "scores", "grasp"}
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    assert [first.action, *(marker.action for marker in message("markers", nothing).markers)] == [first.DELETEALL] * 2


def test_the_outline_lies_in_the_support(result):
    corners = np.array([(p.x, p.y, p.z, 1) for p in message("support/outline", result).polygon.points])
    assert len(corners) >= 3 and np.abs(corners @ result.support.planes[0]).max() < 1e-3


def test_detections_mark_the_target(result):
    found = detections(result, HEADER)["detections"]
    assert [(each["id"], each["results"][0]["hypothesis"]["class_id"]) for each in found] == [
        ("1", "target"),
        ("2", "object"),
    ]
