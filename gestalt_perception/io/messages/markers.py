"""A result as RViz markers."""

from collections.abc import Iterator
from typing import Any

from gestalt_perception.drawing import gripper_lines, id_colors
from gestalt_perception.io.messages.fields import Message, pose, vector
from gestalt_perception.types import Result, SceneObject

_CUBE, _LINE_STRIP, _LINE_LIST, _SPHERE_LIST, _TEXT = 1, 4, 5, 7, 9  # Marker's types
_DELETE_ALL = 3
_ORIGIN = {"position": vector((0, 0, 0)), "orientation": vector((0, 0, 0, 1))}
_WHITE, _YELLOW, _GREY = (1, 1, 1, 1), (1, 0.85, 0, 1), (0.7, 0.7, 0.7, 1)
_FIXATIONS_SHOWN = 20
_LINE_WIDTH, _DOT_SIZE, _TEXT_HEIGHT = 0.004, 0.01, 0.02


def markers(result: Result, header: Message) -> Message:
    """A visualization_msgs/MarkerArray. Its first marker removes those of earlier frames."""
    return {"markers": [{"header": header, **marker} for marker in ({"action": _DELETE_ALL}, *_markers(result))]}


def _markers(result: Result) -> Iterator[Message]:
    for i, outline in enumerate(result.support.outlines):
        yield _marker("support", i, _LINE_STRIP, _LINE_WIDTH, _GREY, points=_points([*outline, outline[0]]))
    if len(dots := result.fixations.points[:_FIXATIONS_SHOWN]):
        yield _marker("fixations", 0, _SPHERE_LIST, _DOT_SIZE, _YELLOW, points=_points(dots))
    for found in result.objects:
        color = (*id_colors([found.id])[0] / 255, 0.8 if found is result.target else 0.35)
        yield _marker("boxes", found.id, _CUBE, 0, color, pose=pose(found.box), scale=vector(found.box.size))
        yield _marker("scores", found.id, _TEXT, _TEXT_HEIGHT, _WHITE, pose=_in_front(found), text=_caption(found))
    if result.target and result.target.grasp:
        ends = gripper_lines(result.target.grasp).reshape(-1, 3)
        yield _marker("grasp", 0, _LINE_LIST, _LINE_WIDTH, _WHITE, points=_points(ends))


def _marker(group: str, id: int, kind: int, size: float, color: tuple, **fields: Any) -> Message:
    # RViz warns about a scale on an axis that the type does not use.
    scale = {_LINE_STRIP: (size, 0, 0), _LINE_LIST: (size, 0, 0), _TEXT: (0, 0, size)}.get(kind, (size,) * 3)
    rgba = dict(zip("rgba", map(float, color), strict=True))
    return {"ns": group, "id": id, "type": kind, "pose": _ORIGIN, "scale": vector(scale), "color": rgba, **fields}


def _points(points: Any) -> list[Message]:
    return [vector(point) for point in points]


def _in_front(found: SceneObject) -> Message:
    return {**_ORIGIN, "position": vector(found.box.center - (0, 0, found.box.size.max() / 2))}


def _caption(found: SceneObject) -> str:
    return f"#{found.id} {found.goodness:.2f}\n{found.passed_over}".strip()
