"""The nodes as separate processes give what the library gives, and carry on through trouble."""

import signal
import time

import numpy as np
import pytest

from gestalt_perception import Frame, Pipeline
from gestalt_perception.io.encodings import decode_depth, stamp_ns
from gestalt_perception.io.messages.results import RESULT_TOPICS
from gestalt_perception.io.messages.stages import FIXATIONS, LINKS
from gestalt_perception.io.tables import read_table, stacked
from gestalt_perception.simulation import demo_world, render


def as_array(part):
    return [getattr(part, axis) for axis in "xyzw" if hasattr(part, axis)]


def test_the_labels_and_the_pose_are_the_librarys(nodes, shot, expected):
    answer = nodes.answer(shot, "target/pose", "target/grasp")
    assert answer["labels"].encoding == "16UC1"
    np.testing.assert_array_equal(decode_depth(answer["labels"]), expected.labels)
    box, grasp = answer["target/pose"].pose, answer["target/grasp"].pose
    np.testing.assert_allclose(as_array(box.position), expected.target.box.center, atol=1e-6)
    np.testing.assert_allclose(as_array(box.orientation), expected.target.box.orientation, atol=1e-6)
    np.testing.assert_allclose(as_array(grasp.position), expected.target.grasp.position, atol=1e-6)
    assert read_table(answer["objects"])["target"].tolist() == [1, 0]


def test_the_pose_is_at_the_centre_of_a_true_box(chain, shot, two_boxes):
    position = as_array(chain.answer(shot, "target/pose")["target/pose"].pose.position)
    in_world = (two_boxes.world.pose @ [*position, 1])[:3]
    assert np.linalg.norm(in_world - [(-0.11, 0, 0.05), (0.11, 0, 0.035)], axis=1).min() < 0.015


def test_a_cluttered_vga_frame_gives_the_librarys_labels(chain, shot_of):
    rendered = render(demo_world()).frame
    frame = Frame(rendered.color, np.rint(rendered.depth * 1000).astype(np.uint16), rendered.camera)
    labels = decode_depth(chain.answer(shot_of(frame))["labels"])
    assert labels.max() > 2
    np.testing.assert_array_equal(labels, Pipeline().process(frame).labels)


def test_every_output_has_the_frames_stamp_and_frame_id(nodes, shot, expected):
    kinds = {topic: kind for link in LINKS for topic, kind in link.topics.items()}
    del kinds["frame/pose"], kinds["frame/masks"]  # only with a base frame, and with masks
    kinds |= {name: topic.type for name, topic in RESULT_TOPICS.items() if name not in nodes.subscriptions}
    for name, kind in kinds.items():
        nodes.listen(name, kind)
    answer = nodes.answer(shot, *kinds)
    for name in kinds:
        nodes.ignore(name)
    stamped = [*answer.pop("markers").markers, *answer.values()]
    assert {message.header.frame_id for message in stamped} == {"optical"}
    assert len(set(map(stamp_ns, stamped))) == 1
    np.testing.assert_array_equal(stacked(read_table(answer["fixations"]), *"uv"), expected.fixations.pixels)


def test_without_objects_the_table_is_empty_and_no_pose_comes(nodes, shot, empty_shot):
    objects = nodes.answer(empty_shot)["objects"]
    nodes.answer(shot, "target/pose")  # a pose for the empty frame would have come before this one
    assert objects.width == 0
    assert stamp_ns(objects) not in nodes.heard["target/pose"]


def test_diagnostics_give_rate_delay_drops_and_stage_times(chain, shot):
    stages = {"attention": "attend_ms", "segmenter": "segment_ms", "evaluator": "evaluate_ms"}
    for node, stage in stages.items():

        def figures(node=node, stage=stage):
            values = {value.key: float(value.value) for value in getattr(chain.status.get(node), "values", [])}
            return stage in values and "delay_ms" in values and values

        values = chain.until(figures, lambda: chain.send(shot))
        assert values["rate_hz"] > 0 and values["delay_ms"] > 0 and values[stage] > 0 and values["dropped"] >= 0


@pytest.mark.parametrize("stalled", ["attention_node", "segmenter_node", "evaluator_node"])
def test_after_a_stall_the_newest_frame_wins(chain, shot, stalled):
    chain.processes[stalled].send_signal(signal.SIGSTOP)
    sent = []
    chain.until(lambda: len(sent) >= 40, lambda: sent.append(chain.send(shot)), period=0.01)
    chain.processes[stalled].send_signal(signal.SIGCONT)
    chain.until(lambda: sent[-1] in chain.heard["objects"])
    assert sum(stamp in chain.heard["objects"] for stamp in sent) < len(sent) / 2


def test_an_idle_node_answers_both_of_two_frames_that_come_together(nodes, shot):
    pairs = []

    def send_two():
        for process in (running := [each for each in nodes.processes.values() if each.poll() is None]):
            process.send_signal(signal.SIGSTOP)
        pairs.append([nodes.send(shot), nodes.send(shot)])
        for process in running:
            process.send_signal(signal.SIGCONT)

    answered = nodes.heard["objects"]
    first, second = nodes.until(lambda: next((p for p in pairs if set(p) <= set(answered)), None), send_two, 1)
    assert list(answered).index(first) < list(answered).index(second)


def test_a_frozen_subscriber_stalls_nothing(chain, shot):
    program = (
        "import rclpy, sensor_msgs.msg as m; rclpy.init(); node = rclpy.create_node('frozen');"
        f"node.create_subscription(m.Image, '{chain.namespace}/frame/color', lambda _: print('heard', flush=True), 1);"
        "rclpy.spin(node)"
    )
    frozen = chain.spawn("frozen", "-c", program)
    chain.until(lambda: "heard" in chain.log, lambda: chain.send(shot))
    frozen.send_signal(signal.SIGSTOP)
    start = time.time_ns()
    chain.until(lambda: sum(stamp > start for stamp in chain.heard["objects"]) > 30, lambda: chain.send(shot), 0.03)
    chain.kill("frozen")


@pytest.mark.parametrize("executable", ["attention_node", "segmenter_node", "evaluator_node"])
def test_the_chain_resumes_when_a_killed_node_is_restarted(chain, shot, expected, executable):
    chain.kill(executable)
    chain.start(executable)
    np.testing.assert_array_equal(decode_depth(chain.answer(shot)["labels"]), expected.labels)


def test_nodes_on_one_machine_leave_the_stage_topics_idle(chain, shot):
    chain.until(lambda: not chain.node.count_subscribers(f"{chain.namespace}/frame/depth"), lambda: chain.send(shot))
    assert len(chain.objects(shot)) == 2


def test_a_stage_that_is_remapped_for_one_node_goes_by_its_topic(rig, shot, expected):
    """This also takes the way of nodes on different machines."""
    from gestalt_perception.ros.transport.convert import message_class

    rig.start("attention_node", "-r", "fixations:=unfiltered")
    rig.start("segmenter_node")
    rig.start("evaluator_node")
    kind = message_class(FIXATIONS.topics["fixations"])
    relay = rig.node.create_publisher(kind, "fixations", 5)
    rig.node.create_subscription(kind, "unfiltered", relay.publish, 5)
    np.testing.assert_array_equal(decode_depth(rig.answer(shot)["labels"]), expected.labels)
    assert rig.node.count_subscribers(f"{rig.namespace}/candidates") == 1


def test_the_three_nodes_run_in_one_of_rclpys_executors(rig, shot, expected):
    program = """
import contextlib, rclpy
from gestalt_perception.ros import attention_node, segmenter_node, evaluator_node
rclpy.init()
executor = rclpy.executors.SingleThreadedExecutor()
for kind in (attention_node.AttentionNode, segmenter_node.SegmenterNode, evaluator_node.EvaluatorNode):
    executor.add_node(kind())
with contextlib.suppress(BaseException):
    executor.spin()
"""
    rig.spawn("own", "-c", program, *rig.ros_args())
    np.testing.assert_array_equal(decode_depth(rig.answer(shot)["labels"]), expected.labels)


def test_fast_dds_accepts_the_nodes_profile(chain):
    assert "XMLPARSER" not in chain.log


def test_a_missing_node_is_named(rig):
    rig.start("segmenter_node")
    rig.until(lambda: f"nothing publishes {rig.namespace}/fixations" in rig.log)


def test_two_cameras_run_side_by_side(running, shot, empty_shot):
    left, right, sent = running(False), running(True), set()  # the rigs have heard other tests' stamps too

    def play():
        sent.add(right.send(empty_shot, left.send(shot)))
        right.executor.spin_once(0)

    stamp = max(left.until(lambda: sent & left.heard["objects"].keys() & right.heard["objects"].keys(), play))
    assert (left.heard["objects"][stamp].width, right.heard["objects"][stamp].width) == (2, 0)
