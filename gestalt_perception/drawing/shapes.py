"""Boxes and grippers as line segments in space, for pictures and markers."""

from itertools import pairwise

import numpy as np

from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.types import Array, Box, Grasp
from gestalt_perception.types.gripper import EDGES

_CORNERS = np.array([[x, y, z] for z in (-0.5, 0.5) for y in (-0.5, 0.5) for x in (-0.5, 0.5)])
_STEM = 0.04  # metres of the wrist or the cup's shaft that are shown
_RING = np.linspace(0, 2 * np.pi, 13)


def box_edges(box: Box) -> Array:
    """(12, 2, 3): the two ends of each edge of a box."""
    return (box.center + (_CORNERS * box.size) @ rotation_matrix(box.orientation).T)[EDGES]


def gripper_lines(grasp: Grasp) -> Array:
    """(n, 2, 3) line segments: the open fingers, the palm and the wrist; or a suction cup's lip and shaft."""
    if radius := grasp.gripper.cup_diameter / 2:
        ring = radius * np.column_stack([np.cos(_RING), np.sin(_RING), 0 * _RING])
        return _placed(grasp, np.array([*pairwise(ring), [(0, 0, 0), (0, 0, -_STEM)]]))
    y, z = (grasp.width + grasp.clearance) / 2, grasp.gripper.finger_length
    joints = np.array([[0, -y, 0], [0, -y, -z], [0, y, -z], [0, y, 0], [0, 0, -z], [0, 0, -z - _STEM]])
    return _placed(grasp, joints[np.array([[0, 1], [1, 2], [2, 3], [4, 5]])])


def width_lines(grasp: Grasp) -> Array:
    """(3, 2, 3): a dimension line across the object at a grasp, with a tick at each end."""
    y, tick = grasp.width / 2, 0.006
    return _placed(grasp, np.array([[(0, -y, 0), (0, y, 0)], *([(-tick, end, 0), (tick, end, 0)] for end in (-y, y))]))


def _placed(grasp: Grasp, points: Array) -> Array:
    return grasp.position + points @ rotation_matrix(grasp.orientation).T
