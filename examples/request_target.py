"""Request a target, and print its pose and the boxes that a planning scene needs.

With the nodes running: python3 request_target.py
"""

import json
import sys

import rclpy
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from rclpy.node import Node
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header
from std_srvs.srv import Trigger

TIMEOUT = 30.0


def request(node: Node) -> dict:
    """The result of a frame that is captured after this call. Raises RuntimeError with the reason if there is none."""
    client = node.create_client(Trigger, "/gestalt/request_target")
    if not client.wait_for_service(TIMEOUT):
        raise RuntimeError("the gestalt nodes are not running")
    future = client.call_async(Trigger.Request())
    rclpy.spin_until_future_complete(node, future, timeout_sec=TIMEOUT)
    node.destroy_client(client)
    if not future.done() or not future.result().success:
        raise RuntimeError(future.result().message.splitlines()[0] if future.done() else "no answer came")
    return json.loads(future.result().message)


def stamped(result: dict, position: list[float], orientation: list[float]) -> PoseStamped:
    """A pose in the result's frame, at its time."""
    (x, y, z), (qx, qy, qz, qw) = position, orientation
    header = Header(stamp=Time(**result["header"]["stamp"]), frame_id=result["header"]["frame_id"])
    pose = Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=qx, y=qy, z=qz, w=qw))
    return PoseStamped(header=header, pose=pose)


def boxes(result: dict) -> dict[int, tuple[SolidPrimitive, PoseStamped]]:
    """Each object's box and its pose, by id. The target comes first."""
    return {
        found["id"]: (
            SolidPrimitive(type=SolidPrimitive.BOX, dimensions=found["box"]["size"]),
            stamped(result, found["box"]["center"], found["box"]["orientation"]),
        )
        for found in result["objects"]
    }


def obstacles(result: dict) -> dict[str, tuple[SolidPrimitive, PoseStamped]]:
    """What a planner should avoid, by name: the objects with their hidden sides, the support and any walls."""
    return {
        name: (
            SolidPrimitive(type=SolidPrimitive.BOX, dimensions=box["size"]),
            stamped(result, box["center"], box["orientation"]),
        )
        for name, box in result["obstacles"].items()
    }


def main() -> None:
    rclpy.init()
    try:
        result = request(Node("request_target"))
    except RuntimeError as reason:
        sys.exit(f"no target: {reason}")
    target = result["objects"][0]
    grasp = stamped(result, target["grasp"]["position"], target["grasp"]["orientation"])
    print(f"target {target['id']} in {grasp.header.frame_id}: grasp at {grasp.pose.position}")
    for name, (box, where) in boxes(result).items():
        print(f"box {name}: size {box.dimensions.tolist()} at {where.pose.position}")
    print("avoid:", *obstacles(result))


if __name__ == "__main__":
    main()
