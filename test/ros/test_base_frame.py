"""Results in the robot's frame, and unregistered depth. Tests with tf2_ros or moveit_msgs run where those are."""

import json
import time
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from gestalt_perception import Camera, Params, Pipeline
from gestalt_perception.geometry.rotation import quaternion_of
from gestalt_perception.io.bags.writer import write_camera_bag
from gestalt_perception.io.encodings import stamp_ns
from gestalt_perception.io.messages import fields
from gestalt_perception.io.tables import read_table, stacked
from gestalt_perception.io.transforms import matrix_of
from gestalt_perception.ros.replay.recordings import recorded

pytest.importorskip("rclpy")
needs_tf2 = pytest.mark.skipif(not find_spec("tf2_ros"), reason="tf2_ros is in no package index")

# The attention node, with fixed transforms in place of the one function that asks tf2_ros.
WITH_FIXED_TF = """
import json, sys, numpy as np
from gestalt_perception.ros import attention_node
from gestalt_perception.ros.transport.tf import Tf
poses = json.loads(sys.argv[1])
Tf.look_up = lambda self, target, source, stamp: np.array(poses[f"{source} in {target}"])
sys.exit(attention_node.main())
"""
BOXES = [(-0.11, 0, 0.05), (0.11, 0, 0.035)]


def centres(objects):
    return sorted(stacked(read_table(objects), "box_x", "box_y", "box_z").tolist())


def transform(parent, child, pose, stamp):
    parts = {"translation": fields.vector(pose[:3, 3]), "rotation": fields.vector(quaternion_of(pose[:3, :3]))}
    return {"transforms": [{"header": fields.header(stamp, parent), "child_frame_id": child, "transform": parts}]}


def broadcaster(rig, topic):
    from rclpy.qos import DurabilityPolicy, QoSProfile

    from gestalt_perception.ros.transport.endpoints import Output

    output = Output(
        rig.node, topic, "tf2_msgs/TFMessage", QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    )
    return lambda *link: output.publish(transform(*link))


def click(rig, shot, frame_id, point, centroid):
    """Click on a point, and wait until the object with this centroid is the target."""
    from gestalt_perception.ros.transport.endpoints import Output

    def is_target():
        first = rig.objects(shot)[:1]
        return first["requested"].all() and np.allclose(stacked(first, *"xyz"), centroid, atol=0.01)

    output = Output(rig.node, "clicked_point", "geometry_msgs/PointStamped")
    rig.until(lambda: output.wanted)
    rig.until(
        is_target, lambda: output.publish({"header": fields.header(0, frame_id), "point": fields.vector(point)}), 10
    )


def shifted(shot, two_boxes):
    """The same depth from a lens of another name, whose image starts 20 columns later."""
    lens, header = two_boxes.frame.camera, fields.header(0, "depth_optical")
    depth = np.rint(two_boxes.frame.depth[:, 20:] * 1000).astype(np.uint16)
    info = fields.camera_info(Camera(lens.fx, lens.fy, lens.cx - 20, lens.cy), 300, 240, header)
    return shot | {"depth": fields.image(depth, "16UC1", header), "depth_info": info}


def test_three_nodes_register_depth_and_give_the_librarys_result_in_the_base_frame(rig, shot, two_boxes):
    poses = {"optical in base_link": two_boxes.world.pose.tolist(), "depth_optical in optical": np.eye(4).tolist()}
    rig.spawn("attention", "-c", WITH_FIXED_TF, json.dumps(poses), *rig.ros_args("-p", "base_frame:=base_link"))
    rig.start("segmenter_node")
    rig.start("evaluator_node", "-p", "request_timeout:=200", "-p", "track:=false")
    answer = rig.answer(shot, "target/pose")
    wanted = Pipeline(Params(base_frame="base_link")).process(replace(two_boxes.frame, pose=two_boxes.world.pose))
    np.testing.assert_allclose(
        centres(answer["objects"]), sorted(o.box.center.tolist() for o in wanted.objects), atol=1e-4
    )
    assert [answer[topic].header.frame_id for topic in ("target/pose", "labels")] == ["base_link", "optical"]
    result = json.loads(rig.call("request_target", lambda: rig.send(shot)).message)
    assert result["frame_id"] == result["header"]["frame_id"] == "base_link"
    assert result["obstacles"]["support_0"]["center"][2] == pytest.approx(-0.01, abs=0.003)
    np.testing.assert_allclose(centres(rig.answer(shifted(shot, two_boxes))["objects"]), BOXES, atol=0.015)
    click(rig, shot, "base_link", wanted.objects[1].centroid, wanted.objects[1].centroid)


def test_a_missing_transform_gives_no_pose_and_names_both_frames(nodes, shot):
    with nodes.changed("base_frame", "nowhere"):
        status = nodes.problem("no transform from 'optical' to 'nowhere'", shot)
        start = time.time_ns()
        message = nodes.call("request_target", lambda: nodes.send(shot)).message
        assert max(nodes.heard["target/pose"]) < start
    assert status.level == status.ERROR and message.startswith("no camera: there is no transform from 'optical'")


def test_a_bag_is_played_with_its_tf_at_each_frame(tmp_path, noise_frame):
    poses = [matrix_of((0.1 * i, 0, 1), (1, 0, 0, 0.1 * i)) for i in range(3)]
    write_camera_bag(tmp_path / "bag", [replace(noise_frame, pose=pose) for pose in poses])
    played = [matrix_of(*link[3:]) for still in recorded(tmp_path / "bag")() for link in still.moving]
    np.testing.assert_allclose(played, poses, atol=1e-6)


@needs_tf2
def test_a_frame_waits_for_late_tf_and_is_posed_at_its_stamp(nodes, shot, two_boxes):
    send, start = broadcaster(nodes, "/tf"), time.time_ns()

    def pose_at(stamp):
        return matrix_of(((stamp - start) / 1e10, 0, 0), (0, 0, 0, 1)) @ two_boxes.world.pose

    def play():
        late = nodes.send(shot) - 150_000_000
        send("base_link", "optical", pose_at(late), late)

    def in_base():
        return [
            each
            for stamp, each in nodes.heard["objects"].items()
            if stamp > start and each.header.frame_id == "base_link"
        ]

    with nodes.changed("base_frame", "base_link"):
        nodes.until(lambda: len(in_base()) > 5, play)
    for objects in in_base():
        np.testing.assert_allclose(
            centres(objects), np.add(BOXES, ((stamp_ns(objects) - start) / 1e10, 0, 0)), atol=0.01
        )


@needs_tf2
def test_static_tf_registers_depth_and_gives_a_body_frame_away(rig, shot, two_boxes):
    send = broadcaster(rig, "/tf_static")
    send("optical", "depth_optical", np.eye(4), 0)
    send("camera_link", "optical", matrix_of((0, 0, 0), (-0.5, 0.5, -0.5, 0.5)), 0)
    rig.start("pipeline_node")
    assert rig.answer(shifted(shot, two_boxes), "target/pose")["objects"].width == 2
    body = {role: values | {"header": fields.header(0, "camera_link")} for role, values in shot.items()}
    rig.problem("the id of the camera's body", body)
    assert "camera_link" not in {pose.header.frame_id for pose in rig.heard["target/pose"].values()}


@needs_tf2
def test_a_click_in_another_frame_goes_through_tf(chain, shot, expected):
    broadcaster(chain, "/tf_static")("marker", "optical", matrix_of((1, 0, 0), (0, 0, 0, 1)), 0)
    click(chain, shot, "marker", expected.objects[1].centroid + np.array([1, 0, 0]), expected.objects[1].centroid)


@needs_tf2
def test_play_passes_a_bags_tf_on(rig, tmp_path, two_boxes):
    write_camera_bag(tmp_path / "bag", [replace(two_boxes.frame, pose=two_boxes.world.pose)] * 3)
    (link,) = next(iter(recorded(tmp_path / "bag")())).moving
    rig.start("pipeline_node", "-p", f"base_frame:={link.parent}")
    rig.gestalt("play", tmp_path / "bag", "--loop", "--rate", 10)
    np.testing.assert_allclose(centres(rig.until(lambda: list(rig.heard["objects"].values()))[0]), BOXES, atol=0.01)


@pytest.mark.skipif(not find_spec("moveit_msgs"), reason="moveit_msgs is in no package index")
def test_the_planning_scene_adds_and_removes(chain, shot, empty_shot):
    from moveit_msgs.msg import CollisionObject, PlanningScene

    changes, name = [], f"{chain.namespace[1:]}/object_1"
    chain.node.create_subscription(
        PlanningScene, "planning_scene", lambda scene: changes.extend(scene.world.collision_objects), 100
    )
    added = chain.until(lambda: [each for each in changes if each.id == name], lambda: chain.send(shot))[0]
    assert added.operation == CollisionObject.ADD and added.header.frame_id == "optical"
    assert added.primitives[0].type == added.primitives[0].BOX and min(added.primitives[0].dimensions) > 0.06
    chain.until(
        lambda: (name, CollisionObject.REMOVE) in [(c.id, c.operation) for c in changes], lambda: chain.send(empty_shot)
    )
