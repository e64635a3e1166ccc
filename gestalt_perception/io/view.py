"""A result in Open3D's 3D window."""

import os
import sys
from typing import Any

import numpy as np

from gestalt_perception.drawing import box_edges, draw_labels
from gestalt_perception.io.clouds import colored_points, complaints_as, load_open3d
from gestalt_perception.types import InputError, Result

_NO_WINDOW = "cannot open a window for the 3D view: it needs a display with OpenGL"


def view_geometries(result: Result) -> list[Any]:
    """Open3D geometries of a result: the scene's points with the objects tinted, and their boxes."""
    open3d, result = load_open3d(), result.optical
    tinted = draw_labels(result.cloud.frame.color, result.labels, [found.id for found in result.objects])
    geometries = [colored_points(result, tinted, np.ones(result.labels.shape, bool))]
    for found in result.objects:
        ends = box_edges(found.box).reshape(-1, 3)
        pairs = np.arange(len(ends), dtype=np.int32).reshape(-1, 2)
        box = open3d.geometry.LineSet(open3d.utility.Vector3dVector(ends), open3d.utility.Vector2iVector(pairs))
        geometries.append(box.paint_uniform_color((1, 0, 0) if found is result.target else (0, 0, 0)))
    return geometries


def view(result: Result, title: str) -> None:
    """Show a result in a window, from the camera's side, until the user closes it."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError(_NO_WINDOW)  # Open3D would wait for ever on a window that nobody sees
    geometries = view_geometries(result)
    depth = result.cloud.frame.depth
    centre = (0, 0, float(np.median(depth[depth > 0])) if depth.any() else 1)
    with complaints_as(_NO_WINDOW):
        load_open3d().visualization.draw_geometries(
            geometries, title, 1024, 768, lookat=centre, up=(0, -1, 0), front=(0, 0, -1), zoom=0.5
        )
