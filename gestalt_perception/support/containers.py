"""The walls of a container: upright planes that face each other around the main support."""

import cv2
import numpy as np

from gestalt_perception.geometry.level import level_frame
from gestalt_perception.kernels.jit import f32
from gestalt_perception.support.planes import Planes
from gestalt_perception.types import Array

_UPRIGHT = 0.45  # most cosine between a wall's normal and up; totes taper
_HEIGHTS = (0.02, 0.6)  # metres from the floor to the rim
_MAX_FOOT = 0.6  # of its height; goods may hide a wall's foot, but no more than this
_WIDTHS = (0.1, 1.5)  # metres between facing walls
_FACING = -0.7  # cosine
_ALIKE = 0.6  # least ratio of the heights of facing walls
_MIN_SIDE = 0.4  # share of that distance that a wall is long at least


def find_walls(found: Planes, floor: Array) -> Array:
    """(4, 4, 3) corners of the walls of a container on this plane, two at the foot and two at the rim; or none.

    Two walls must be seen facing each other. The others are taken to close a rectangle with all that are seen.
    """
    upright = np.flatnonzero(np.abs(found.planes[:, :3] @ floor[:3]) < _UPRIGHT).tolist()
    none = np.zeros((0, 4, 3), f32)
    if len(upright) < 2:
        return none
    level = level_frame(floor[None]).astype(f32)
    normals = found.planes[:, :3] @ level.T
    faces = normals[:, :2] @ normals[:, :2].T < _FACING
    if not any(faces[i, j] for i in upright for j in upright):
        return none
    walls = {
        k: (level @ found.points.compress(found.owner.ravel() == k, axis=1)).T + np.array([0, 0, floor[3]], f32)
        for k in upright
    }
    rims = {k: points[:, 2].max() for k, points in walls.items()}
    kept = [k for k in upright if _HEIGHTS[0] < rims[k] < _HEIGHTS[1] and walls[k][:, 2].min() < _MAX_FOOT * rims[k]]
    facing = [(i, j) for i in kept for j in kept if i < j and faces[i, j]]
    twins = [(i, j) for i, j in facing if min(rims[i], rims[j]) > _ALIKE * max(rims[i], rims[j])]
    pairs = [(_gap(walls[i], walls[j], normals[i]), i, j) for i, j in twins]
    gap, i, j = max(pairs, default=(0.0, 0, 0))
    if gap < _WIDTHS[0]:
        return none
    rim = max(rims[i], rims[j])
    points = np.concatenate([walls[k] for k in kept if k in (i, j) or abs(rims[k] - rim) < 0.25 * rim])
    corners = cv2.boxPoints(cv2.minAreaRect(np.ascontiguousarray(points[:, :2])))
    ends = np.stack([corners, np.roll(corners, -1, axis=0)], axis=1)[:, [0, 1, 1, 0]]
    heights = np.broadcast_to(np.array([[0], [0], [rim], [rim]]) - floor[3], (4, 4, 1))
    return (np.concatenate([ends, heights], axis=2) @ level).astype(f32)


def _gap(first: Array, second: Array, normal: Array) -> float:
    """How far apart two facing walls are, if they are long enough for that; else 0."""
    gap = float((second.mean(axis=0) - first.mean(axis=0))[:2] @ normal[:2])
    lengths = [np.ptp(wall[:, :2] @ (normal[1], -normal[0])) for wall in (first, second)]
    return gap if min(lengths) > _MIN_SIDE * gap and gap < _WIDTHS[1] else 0.0
