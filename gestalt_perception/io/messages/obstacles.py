"""What a motion planner should avoid, as boxes and as MoveIt's planning scene."""

import cv2
import numpy as np

from gestalt_perception.geometry.rotation import quaternion_of
from gestalt_perception.io.messages.fields import ORIGIN, Message, pose, spatial_header
from gestalt_perception.manipulation import covering_box
from gestalt_perception.types import Array, Box, Result

_SLAB, _WALL = 0.02, 0.01  # metres of thickness, away from the objects
_BOX, _ADD, _REMOVE = 1, b"\x00", b"\x01"  # the codes of SolidPrimitive and CollisionObject


def obstacles(result: Result) -> dict[str, Box]:
    """Boxes by name: `object_<id>` with its hidden side, `support_<i>` under each outline, and `wall_<i>`."""
    support, camera_pose = result.support, result.cloud.frame.pose
    eye = np.zeros(3) if camera_pose is None else camera_pose[:3, 3]
    boxes = {f"object_{found.id}": covering_box(found, eye) for found in result.objects}
    for i, (plane, outline) in enumerate(zip(support.planes, support.outlines, strict=True)):
        boxes[f"support_{i}"] = _slab(outline, plane[:3], _SLAB)
    for i, corners in enumerate(support.walls):
        normal = np.linalg.svd(corners - corners.mean(axis=0))[2][2]
        inward = normal * np.copysign(1, normal @ (support.outlines[0].mean(axis=0) - corners.mean(axis=0)))
        boxes[f"wall_{i}"] = _slab(corners, inward, _WALL)
    return boxes


def _slab(corners: Array, normal: Array, thickness: float) -> Box:
    """The smallest box around the corners of a face, which reaches this far behind it."""
    first = np.linalg.svd([normal])[2][1]
    axes = np.column_stack([first, np.cross(normal, first), normal]).astype(float)
    local = corners @ axes
    middle, sides, degrees = cv2.minAreaRect(np.ascontiguousarray(local[:, :2], np.float32))
    front, back = local[:, 2].max(), local[:, 2].min() - thickness
    turn = cv2.Rodrigues(np.array([0, 0, np.radians(degrees)]))[0]
    return Box(axes @ (*middle, (front + back) / 2), np.array([*sides, front - back]), quaternion_of(axes @ turn))


class PlanningScene:
    """Makes diffs of MoveIt's scene that add the obstacles of a result, and remove those of the last that are gone."""

    type = "moveit_msgs/msg/PlanningScene"

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._names: set[str] = set()

    def build(self, result: Result, header: Message) -> Message | None:
        """The next diff. A frame that cannot be trusted changes nothing."""
        if result.problem:
            return None
        boxes, header = obstacles(result), spatial_header(result, header)
        changes: dict[str, Message] = {name: {"operation": _REMOVE} for name in sorted(self._names - boxes.keys())}
        for name, box in boxes.items():
            shape = {"type": _BOX, "dimensions": box.size}
            changes[name] = {"operation": _ADD, "pose": pose(box), "primitives": [shape], "primitive_poses": [ORIGIN]}
        self._names = set(boxes)
        objects = [{"header": header, "id": f"{self._prefix}/{name}", **change} for name, change in changes.items()]
        return {"is_diff": True, "robot_state": {"is_diff": True}, "world": {"collision_objects": objects}}
