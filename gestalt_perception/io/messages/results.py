"""A result as ROS messages, topic by topic. The nodes publish them, and the bag writer stores them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gestalt_perception.drawing import draw_overlay
from gestalt_perception.goodness.measures import MEASURES
from gestalt_perception.io.messages.fields import Message, image, pose, spatial_header, vector
from gestalt_perception.io.messages.markers import markers
from gestalt_perception.io.tables import table
from gestalt_perception.types import PASSED_OVER, Grasp, Result, SceneObject

_POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")
_BOX = [f"box_{name}" for name in (*_POSE, "size_x", "size_y", "size_z")]
_GRIP = (*_POSE, "width", "clearance", "score")
_GRASP = [f"grasp_{name}" for name in _GRIP]
_MEASURES = [measure.__name__ for measure in MEASURES]


class Topic(NamedTuple):
    """A topic's message type, and the function of a result and a header that gives its message, if it has one.

    The header is the image's. Points and poses get the result's base frame in its place, if there is one.
    """

    type: str
    build: Callable[[Result, Message], Message | None]


def _target_pose(result: Result, header: Message) -> Message | None:
    return {"header": header, "pose": pose(result.target.box)} if result.target else None


def _target_grasp(result: Result, header: Message) -> Message | None:
    return {"header": header, "pose": pose(result.target.grasp)} if result.target and result.target.grasp else None


def _target_points(result: Result, header: Message) -> Message:
    return table(header, result.target.points if result.target else ())


def _objects(result: Result, header: Message) -> Message:
    objects = result.objects
    names = ["goodness", *_BOX, *_GRASP, *_MEASURES]
    values = np.array([_numbers(found) for found in objects], float).reshape(-1, len(names))
    return table(
        header,
        [found.centroid for found in objects],
        label=np.array([found.label for found in objects], int),
        id=np.array([found.id for found in objects], int),
        target=np.array([found is result.target for found in objects], int),
        requested=np.array([found.requested for found in objects], int),
        passed_over=np.array([PASSED_OVER.index(found.passed_over) for found in objects], int),
        **dict(zip(names, values.T, strict=True)),
    )


def _numbers(found: SceneObject) -> list[float]:
    box, grasp = found.box, found.grasp
    grip = _grip(grasp) if grasp else [np.nan] * len(_GRASP)
    solid = box.center.tolist() + box.orientation.tolist() + box.size.tolist()
    return [found.goodness, *solid, *grip, *map(found.measures.__getitem__, _MEASURES)]


def _grip(grasp: Grasp) -> list[float]:
    return [*grasp.position.tolist(), *grasp.orientation.tolist(), grasp.width, grasp.clearance, grasp.score]


def _target_grasps(result: Result, header: Message) -> Message:
    return {"header": header, "poses": [pose(grasp) for grasp in (result.target.grasps if result.target else ())]}


def _grasps(result: Result, header: Message) -> Message:
    owners = [(found.id, found is result.target, rank) for found in result.objects for rank in range(len(found.grasps))]
    grips = np.array([_grip(grasp) for found in result.objects for grasp in found.grasps], float).reshape(
        -1, len(_GRIP)
    )
    columns = dict(zip(("id", "target", "rank"), np.array(owners, int).reshape(-1, 3).T, strict=True))
    columns |= dict(zip(_GRIP[3:], grips.T[3:], strict=True))
    return table(header, grips[:, :3], **columns, opening=columns["width"] + columns["clearance"])


def _support_outline(result: Result, header: Message) -> Message:
    corners = result.support.outlines[0] if result.support.outlines else ()
    return {"header": header, "polygon": {"points": [vector(corner) for corner in corners]}}


def _detections(result: Result, header: Message) -> Message:
    """A vision_msgs/Detection3DArray, best first. Each class is `target` or `object`, and each score the goodness."""

    def detection(found: SceneObject) -> Message:
        hypothesis = {"class_id": "target" if found is result.target else "object", "score": found.goodness}
        return {
            "header": header,
            "results": [{"hypothesis": hypothesis, "pose": {"pose": pose(found.box)}}],
            "bbox": {"center": pose(found.box), "size": vector(found.box.size)},
            "id": str(found.id),
        }

    return {"header": header, "detections": [detection(found) for found in result.objects]}


def _spatial(kind: str, build: Callable[[Result, Message], Message | None]) -> Topic:
    return Topic(kind, lambda result, header: build(result, spatial_header(result, header)))


# In the order of publishing: what a robot waits for comes first.
RESULT_TOPICS = {
    "target/pose": _spatial("geometry_msgs/msg/PoseStamped", _target_pose),
    "target/grasp": _spatial("geometry_msgs/msg/PoseStamped", _target_grasp),
    "target/grasps": _spatial("geometry_msgs/msg/PoseArray", _target_grasps),
    "grasps": _spatial("sensor_msgs/msg/PointCloud2", _grasps),
    "objects": _spatial("sensor_msgs/msg/PointCloud2", _objects),
    "labels": Topic("sensor_msgs/msg/Image", lambda result, header: image(result.labels, "16UC1", header)),
    "target/points": _spatial("sensor_msgs/msg/PointCloud2", _target_points),
    "support/outline": _spatial("geometry_msgs/msg/PolygonStamped", _support_outline),
    "markers": _spatial("visualization_msgs/msg/MarkerArray", markers),
    "overlay": Topic("sensor_msgs/msg/Image", lambda result, header: image(draw_overlay(result), "rgb8", header)),
}
DETECTIONS = _spatial("vision_msgs/msg/Detection3DArray", _detections)
