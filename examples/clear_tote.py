"""Clear a tote: request a target, take its first grasp that the arm can reach, pick, and skip it if that fails.

`gestalt arm` runs this file with a simulated arm. For a real one, copy it, write a class with the three methods of
`Robot`, start the nodes with `on_request:=true`, and call `clear(Node("picker"), YourRobot())`.
"""

import json
from typing import Any, Protocol

import numpy as np
import rclpy
from rclpy.node import Node
from scipy.spatial.transform import Rotation
from std_msgs.msg import Int32MultiArray
from std_srvs.srv import Trigger

TIMEOUT = 30.0  # seconds
LOOKS = 3  # answers without a target, in a row, after which the work is over


class Robot(Protocol):
    """Poses are 4×4 matrices in the robot's base frame. Between picks, the camera is at rest above the tote."""

    def camera_pose(self, header: dict) -> np.ndarray:
        """The pose of the header's frame at its stamp, as from tf2. With `base_frame` set, it is the identity."""

    def plan(self, grasp: np.ndarray) -> Any:
        """A motion that comes straight in along the grasp's z axis, or None if inverse kinematics finds none."""

    def pick(self, motion: Any, opening: float) -> bool:
        """Open this far, move in, close, put the object away, and return to the view. Say whether it was held."""


def call(node: Node, service: str) -> Trigger.Response:
    """Call a service of the nodes, and wait for its answer."""
    client = node.create_client(Trigger, service)
    try:
        if not client.wait_for_service(TIMEOUT):
            raise RuntimeError(f"nothing offers {client.srv_name}: are the nodes running?")
        future = client.call_async(Trigger.Request())
        rclpy.spin_until_future_complete(node, future, timeout_sec=TIMEOUT)
        if not future.done():
            raise RuntimeError(f"{client.srv_name} did not answer")
        return future.result()
    finally:
        node.destroy_client(client)


def matrix(grasp: dict) -> np.ndarray:
    """A grasp's pose in the result's frame."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(grasp["orientation"]).as_matrix(), grasp["position"]
    return pose


def pick_target(robot: Robot, result: dict) -> tuple[str, int]:
    """Try the target's best grasp that is within reach. Say how it went, and which rank the grasp has."""
    to_base = robot.camera_pose(result["header"])
    for rank, grasp in enumerate(result["objects"][0]["grasps"]):  # the target comes first, and so does its best grasp
        if (motion := robot.plan(to_base @ matrix(grasp))) is not None:
            return "picked" if robot.pick(motion, grasp["width"] + grasp["clearance"]) else "dropped", rank
    return "out of reach", 0


def clear(node: Node, robot: Robot, namespace: str = "/gestalt") -> str:
    """Pick until there is no target, and return why there is none. The nodes give up on what fails again and again."""
    looks, failures = 0, node.create_publisher(Int32MultiArray, f"{namespace}/skip_grasp", 1)
    while looks < LOOKS:
        answer = call(node, f"{namespace}/request_target")
        if not answer.success:
            reason, _, objects = answer.message.partition("\n")
            if not objects:  # no frame was looked at, so nothing is known about the tote
                raise RuntimeError(reason)
            looks += 1
            continue
        result, looks = json.loads(answer.message), 0
        (outcome, rank), id = pick_target(robot, result), result["objects"][0]["id"]
        node.get_logger().info(f"object {id}: {outcome}")
        if outcome != "picked" and rank == 0:
            call(node, f"{namespace}/skip_target")
        elif outcome != "picked":  # the nodes must know which grasp not to offer again
            failures.publish(Int32MultiArray(data=[id, rank]))
    node.destroy_publisher(failures)
    return reason
