"""A result as ROS messages, topic by topic. The nodes publish them, and the bag writer stores them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gestalt_perception.drawing import draw_overlay
from gestalt_perception.goodness.measures import MEASURES
from gestalt_perception.io.messages.fields import Message, image, pose, vector
from gestalt_perception.io.messages.markers import markers
from gestalt_perception.io.tables import table
from gestalt_perception.types import PASSED_OVER, Result, SceneObject

_POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")
_BOX = [f"box_{name}" for name in (*_POSE, "size_x", "size_y", "size_z")]
_GRASP = [f"grasp_{name}" for name in (*_POSE, "width", "clearance")]
_MEASURES = [measure.__name__ for measure in MEASURES]


class Topic(NamedTuple):
    """A topic's message type, and the function of a result and a header that gives its message, if it has one."""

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
    grip = [*grasp.position, *grasp.orientation, grasp.width, grasp.clearance] if grasp else [np.nan] * len(_GRASP)
    return [
        found.goodness,
        *box.center,
        *box.orientation,
        *box.size,
        *grip,
        *map(found.measures.__getitem__, _MEASURES),
    ]


def _support_outline(result: Result, header: Message) -> Message:
    corners = result.support.outlines[0] if result.support.outlines else ()
    return {"header": header, "polygon": {"points": [vector(corner) for corner in corners]}}


def detections(result: Result, header: Message) -> Message:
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


# In the order of publishing: what a robot waits for comes first.
RESULT_TOPICS = {
    "target/pose": Topic("geometry_msgs/msg/PoseStamped", _target_pose),
    "target/grasp": Topic("geometry_msgs/msg/PoseStamped", _target_grasp),
    "objects": Topic("sensor_msgs/msg/PointCloud2", _objects),
    "labels": Topic("sensor_msgs/msg/Image", lambda result, header: image(result.labels, "16UC1", header)),
    "target/points": Topic("sensor_msgs/msg/PointCloud2", _target_points),
    "support/outline": Topic("geometry_msgs/msg/PolygonStamped", _support_outline),
    "markers": Topic("visualization_msgs/msg/MarkerArray", markers),
    "overlay": Topic("sensor_msgs/msg/Image", lambda result, header: image(draw_overlay(result), "rgb8", header)),
}
