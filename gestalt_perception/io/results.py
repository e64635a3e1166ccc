"""A result as JSON. The layout is a stored format: add keys freely, but raise the version to change one."""

from typing import Any

import numpy as np

from gestalt_perception.types import Array, Fixations, Grasp, Result, SceneObject

VERSION = 1
_DECIMALS = 5


def result_to_json(result: Result, optical_frame: str | None = None) -> dict[str, Any]:
    """The objects, target, support and fixations as plain values for `json.dumps`.

    `optical_frame` is the name of the camera's frame, if known; it is the `frame_id` where there is no base frame.
    """
    frame = result.cloud.frame
    height, width = frame.depth.shape
    support = zip(result.support.planes, result.support.outlines, strict=True)
    return {
        "version": VERSION,
        "stamp": frame.stamp,
        "frame_id": result.frame_id or optical_frame,
        "camera_pose": None if frame.pose is None else _rounded(frame.pose),
        "camera": {**vars(frame.camera), "width": width, "height": height},
        "target": None if result.target is None else int(result.target.label),
        "why_no_target": result.why_no_target or None,
        "problem": result.problem or None,
        "objects": [_object(found) for found in result.objects],
        "support": [{"plane": _rounded(plane), "outline": _rounded(outline)} for plane, outline in support],
        "fixations": fixations_to_json(result.fixations),
    }


def fixations_to_json(fixations: Fixations) -> list[dict[str, Any]]:
    """The fixations in order. `point` is None where there is no depth."""
    columns = [_rounded(column) for column in (fixations.pixels, fixations.points, fixations.strength, fixations.scale)]
    return [
        {
            "u": u,
            "v": v,
            "point": point if any(point) else None,
            "strength": strength,
            "scale": scale,
            "requested": asked,
        }
        for (u, v), point, strength, scale, asked in zip(*columns, fixations.requested.tolist(), strict=True)
    ]


def _object(found: SceneObject) -> dict[str, Any]:
    return {
        "label": int(found.label),
        "id": int(found.id),
        "goodness": round(float(found.goodness), _DECIMALS),
        "measures": dict(zip(found.measures, _rounded(list(found.measures.values())), strict=True)),
        "centroid": _rounded(found.centroid),
        "box": {name: _rounded(getattr(found.box, name)) for name in ("center", "size", "orientation")},
        "grasp": None if found.grasp is None else _grasp(found.grasp),
        "grasps": [_grasp(grasp) for grasp in found.grasps],
        "passed_over": found.passed_over or None,
        "requested": bool(found.requested),
    }


def _grasp(grasp: Grasp) -> dict[str, Any]:
    names = "position", "orientation", "width", "clearance", "score"
    return {name: _rounded(getattr(grasp, name)) for name in names}


def _rounded(values: Array | list[float] | float) -> Any:
    return np.asarray(values, np.float64).round(_DECIMALS).tolist()
