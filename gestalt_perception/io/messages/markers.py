"""A result as RViz markers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gestalt_perception.drawing import caption, gripper_lines, id_colors
from gestalt_perception.geometry.rotation import rotated
from gestalt_perception.io.messages.fields import ORIGIN, Message, pose, vector
from gestalt_perception.types import Array, Grasp, Result, SceneObject

_CUBE, _LINE_STRIP, _LINE_LIST, _SPHERE_LIST, _TEXT = 1, 4, 5, 7, 9  # Marker's types
_DELETE_ALL = 3
_WHITE, _YELLOW, _GREY = (1, 1, 1, 1), (1, 0.85, 0, 1), (0.7, 0.7, 0.7, 1)
_GREEN, _RED = (0.1, 1, 0.3, 1), (1, 0.15, 0.1, 1)
_FIXATIONS_SHOWN = 20
_LINE_WIDTH, _DOT_SIZE, _TEXT_HEIGHT = 0.002, 0.01, 0.02
_SPACE_WIDTH = 0.4  # of the height. With 0, RViz makes each space about a metre wide
_APPROACH, _CAPTION_DISTANCE = 0.04, 0.5  # metres


def markers(result: Result, header: Message) -> Message:
    """A visualization_msgs/MarkerArray. Its first marker removes those of earlier frames."""
    return {"markers": [{"header": header, **marker} for marker in ({"action": _DELETE_ALL}, *_markers(result))]}


def _markers(result: Result) -> Iterator[Message]:
    camera = np.eye(4) if result.cloud.frame.pose is None else result.cloud.frame.pose
    for i, outline in enumerate(result.support.outlines):
        yield _marker("support", i, _LINE_STRIP, _LINE_WIDTH, _GREY, points=_points([*outline, outline[0]]))
    for i, wall in enumerate(result.support.walls):
        yield _marker("walls", i, _LINE_STRIP, _LINE_WIDTH, _GREY, points=_points([*wall, wall[0]]))
    if len(dots := result.fixations.points[:_FIXATIONS_SHOWN]):
        yield _marker("fixations", 0, _SPHERE_LIST, _DOT_SIZE, _YELLOW, points=_points(dots))
    for found in result.objects:
        yield from _object(found, found is result.target, camera[:3, 3])
    if ends := [end for found in result.objects for grasp in found.grasps for end in _sketch(grasp)]:
        yield _marker("ranked grasps", 0, _LINE_LIST, _LINE_WIDTH / 2, _GREEN, points=_points(ends))
    if result.target and result.target.grasp:
        yield _gripper("grasp", 0, result.target.grasp, _GREEN)
    elif not result.target:
        place = {**ORIGIN, "position": vector(camera[:3] @ (0, 0, _CAPTION_DISTANCE, 1))}
        yield _marker("status", 0, _TEXT, _TEXT_HEIGHT, _RED, pose=place, text=f"no target: {result.why_no_target}")


def _object(found: SceneObject, is_target: bool, eye: Array) -> Iterator[Message]:
    """An object that can be picked has its own colour. One that is passed over is grey, with the reason."""
    box, own = found.box, id_colors([found.id])[0] / 255
    color = (*_GREY[:3], 0.25) if found.passed_over else (*own, 0.8 if is_target else 0.45)
    yield _marker("boxes", found.id, _CUBE, 0, color, pose=pose(box), scale=vector(box.size))
    in_front = box.center + (eye - box.center) * box.size.max() / 2 / np.linalg.norm(eye - box.center)
    place = {**ORIGIN, "position": vector(in_front)}
    yield _marker("scores", found.id, _TEXT, _TEXT_HEIGHT, _WHITE, pose=place, text=caption(found))
    if refusal := found.refusal:
        yield _gripper("refused grasps", found.id, refusal.attempt, _RED)
        if refusal.obstacle is not None:
            yield _marker("obstacles", found.id, _SPHERE_LIST, _DOT_SIZE, _RED, points=_points([refusal.obstacle]))


def _gripper(group: str, id: int, grasp: Grasp, color: tuple) -> Message:
    return _marker(group, id, _LINE_LIST, _LINE_WIDTH, color, points=_points(gripper_lines(grasp).reshape(-1, 3)))


def _sketch(grasp: Grasp) -> Array:
    """The ends of two lines: the approach, and the span of the fingers or the cup."""
    half = (grasp.gripper.cup_diameter or grasp.width + grasp.clearance) / 2
    return (
        rotated(np.array([(0, 0, -_APPROACH), (0, 0, 0), (0, -half, 0), (0, half, 0)]), grasp.orientation)
        + grasp.position
    )


def _marker(group: str, id: int, kind: int, size: float, color: tuple, **fields: Any) -> Message:
    # RViz warns about a scale on an axis that the type does not use.
    scales = {_LINE_STRIP: (size, 0, 0), _LINE_LIST: (size, 0, 0), _TEXT: (_SPACE_WIDTH * size, 0, size)}
    scale, rgba = vector(scales.get(kind, (size,) * 3)), dict(zip("rgba", map(float, color), strict=True))
    return {"ns": group, "id": id, "type": kind, "pose": ORIGIN, "scale": scale, "color": rgba, **fields}


def _points(points: Any) -> list[Message]:
    return [vector(point) for point in points]
