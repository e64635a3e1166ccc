"""Parallel-gripper grasps along the axes of each box, checked against everything else that the camera sees.

In a grasp's own coordinates the gripper travels along `deep`, closes along `side`, and `across` is the third axis.
"""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry.vectors import Vector, column, cross, dot, minus, norm, row, times
from gestalt_perception.jit import helper, kernel
from gestalt_perception.manipulation.boxes import HIGH, LOW, middle, place, write_pose
from gestalt_perception.types import Array

FOUND, TOO_WIDE, BLOCKED = 0, 1, 2
APPROACH = 0.1  # length of the straight approach that is kept free
MAX_CLEARANCE = 0.04
_STRIDE = 3  # pixels between the obstacle points
_MARGIN = 0.005  # kept around obstacle points, for the gaps between them and for noise
_PALM_GAP = 0.01  # between the palm and the object
_TIP_GAP = 0.004  # between the fingertips and what the object stands on
_LEAST_BITE, _SHALLOW_BITE = 0.003, 0.018
_OFFSETS = (0.0, -0.25, 0.25)  # of the grasp from the middle, as shares of the box's side
_HIDDEN = 0.12  # share of its width that a round object may hide behind itself


class Gripper(NamedTuple):
    """`GripperParams` in the form that kernels take; `opening` is infinite where there is no limit."""

    opening: float
    finger_length: float
    finger_width: float
    finger_thickness: float
    palm_width: float
    min_clearance: float


@kernel
def find_obstacles(labels: Array, points: Array, level: Array, levels: Array, noise: float) -> Array:
    """(n, 4) points in the level frame with their labels, less those on the lowest support."""
    height, width = labels.shape
    obstacles, n = np.empty(((height // _STRIDE + 1) * (width // _STRIDE + 1), 4), np.float32), 0
    lowest = np.inf
    for height_of_support in levels:
        lowest = min(lowest, height_of_support)
    for y in range(1, height, _STRIDE):
        for x in range(1, width, _STRIDE):
            point = column(points, y * width + x)
            up = dot(row(level, 2, 0), point)
            if point[2] > 0 and (labels[y, x] > 0 or abs(up - lowest) > _TIP_GAP + 3 * noise * point[2] ** 2):
                obstacles[n, 0], obstacles[n, 1] = dot(row(level, 0, 0), point), dot(row(level, 1, 0), point)
                obstacles[n, 2], obstacles[n, 3] = up, labels[y, x]
                n += 1
    return obstacles[:n]


@kernel
def find_grasps(
    samples: Array, boxes: Array, ground: Array, wanted: Array, obstacles: Array, level: Array, gripper: Gripper
) -> tuple[Array, Array]:
    """(k, 9) position, quaternion, width and clearance of each wanted object's best grasp, and how its search ended."""
    grasps, outcomes = np.zeros((len(boxes), 9)), np.full(len(boxes), TOO_WIDE)
    own, near = np.empty((3, samples.shape[2]), np.float32), np.empty((3, len(obstacles)), np.float32)
    for k in range(len(boxes)):
        if not wanted[k]:
            continue
        box = boxes[k]
        center = place(box, (middle(box, 0), middle(box, 1), middle(box, 2)))
        view, best = times(center, 1 / norm(center)), -np.inf
        for j in range(own.shape[1]):
            for axis in range(3):
                own[axis, j] = dot(row(box, axis, 0), column(samples[k], j))
        count = _collect(obstacles, k + 1, box, center, ground[k], gripper, near)
        for choice in range(6):
            deep = 2 - choice // 2
            side = (deep + 1 + choice % 2) % 3
            across = 3 - deep - side
            sign = -math.copysign(1.0, box[deep, 2] if abs(box[deep, 2]) > 0.3 else -dot(row(box, deep, 0), view))
            approach, closing = times(row(box, deep, 0), sign), row(box, side, 0)
            if (approach[2] > -0.6 and dot(approach, view) < 0.5) or abs(closing[2]) > 0.7:
                continue
            blind = abs(dot(closing, view))
            for offset in _OFFSETS:
                merit = -0.03 * (1 + approach[2]) - 0.06 * abs(offset) - 0.02 * blind
                at = middle(box, across) + offset * (box[across, HIGH] - box[across, LOW])
                if merit + MAX_CLEARANCE < best:
                    continue
                front, back = _slab(own, deep, across, at, sign, gripper)
                back = max(back, sign * box[deep, HIGH if sign > 0 else LOW], front + _SHALLOW_BITE * (deep < 2))
                for bite in (gripper.finger_length - _PALM_GAP, min(_SHALLOW_BITE, gripper.finger_length / 2)):
                    tip = min(front + bite, back - _TIP_GAP)
                    low, high = _held(own, deep, side, across, at, sign, tip, gripper)
                    width = high - low
                    if tip < front + _LEAST_BITE or not width > 0:
                        outcomes[k] = max(outcomes[k], BLOCKED) if outcomes[k] != FOUND else FOUND
                        break
                    if width + gripper.min_clearance > gripper.opening:
                        continue
                    outcomes[k] = BLOCKED if outcomes[k] != FOUND else FOUND
                    reach = _reach(near, count, deep, side, across, (at, (low + high) / 2, tip), sign, gripper)
                    clearance = min(2 * reach - width, gripper.opening - width, MAX_CLEARANCE)
                    position = minus(times(closing, (low + high) / 2), times(approach, -tip))
                    position = minus(position, times(row(box, across, 0), -at))
                    lowest = position[2] - _drop(approach, closing, width + clearance, gripper)
                    score = merit + clearance - 0.15 * width + 0.2 * (tip - front)
                    enough = clearance >= min(gripper.min_clearance + 2 * _HIDDEN * blind * width, MAX_CLEARANCE)
                    if enough and lowest > ground[k] + _TIP_GAP / 2 and score > best:
                        best, outcomes[k] = score, FOUND
                        closing = times(closing, math.copysign(1.0, closing[0]))
                        write_pose(position, cross(closing, approach), approach, level, grasps[k])
                        closing = row(box, side, 0)
                        grasps[k, 7], grasps[k, 8] = width, clearance
                        break
    return grasps, outcomes


@helper
def _collect(
    obstacles: Array, label: int, box: Array, center: Vector, ground: float, gripper: Gripper, near: Array
) -> int:
    """Write the obstacles within the gripper's reach in the box's coordinates, and count them."""
    diagonal = norm((box[0, HIGH] - box[0, LOW], box[1, HIGH] - box[1, LOW], box[2, HIGH] - box[2, LOW]))
    radius, count = diagonal / 2 + gripper.finger_length + APPROACH, 0
    for j in range(len(obstacles)):
        point = row(obstacles, j, 0)
        away = minus(point, center)
        if dot(away, away) < radius * radius and obstacles[j, 3] != label and point[2] > ground + _TIP_GAP:
            for axis in range(3):
                near[axis, count] = dot(row(box, axis, 0), point)
            count += 1
    return count


@helper
def _slab(own: Array, deep: int, across: int, at: float, sign: float, gripper: Gripper) -> tuple[float, float]:
    """Where the object begins under the palm, and where it ends."""
    front, back = np.inf, -np.inf
    for j in range(own.shape[1]):
        if abs(own[across, j] - at) < gripper.palm_width / 2 + _MARGIN:
            front, back = min(front, sign * own[deep, j]), max(back, sign * own[deep, j])
    return front, back


@helper
def _held(
    own: Array, deep: int, side: int, across: int, at: float, sign: float, tip: float, gripper: Gripper
) -> tuple[float, float]:
    """The range, along the closing axis, of what would lie between the fingers; empty if they would miss."""
    low, high, touched = np.inf, -np.inf, 0
    for j in range(own.shape[1]):
        off, short = abs(own[across, j] - at) - gripper.finger_width / 2, sign * own[deep, j] - tip
        if off < 2 * _MARGIN and short < 2 * _MARGIN:
            low, high = min(low, own[side, j]), max(high, own[side, j])
            touched += off < 0 and short < -_LEAST_BITE / 2
    return low, high if touched >= 3 else low


@helper
def _reach(
    near: Array, count: int, deep: int, side: int, across: int, tip: Vector, sign: float, gripper: Gripper
) -> float:
    """How far from the middle each finger can open, with fingers and palm free all along the approach."""
    nearest = np.float32(np.inf)
    at, mid, end = np.float32(tip[0]), np.float32(tip[1]), np.float32(tip[2])
    finger, palm = np.float32(gripper.finger_width / 2 + _MARGIN), np.float32(gripper.palm_width / 2 + _MARGIN)
    wrist = np.float32(gripper.finger_length - _MARGIN)
    for j in range(count):
        behind = end - np.float32(sign) * near[deep, j]
        if abs(near[across, j] - at) < (palm if behind > wrist else finger) and behind > -_MARGIN:
            nearest = min(nearest, abs(near[side, j] - mid))
    return nearest - gripper.finger_thickness - _MARGIN / 2


@helper
def _drop(approach: Vector, closing: Vector, opened: float, gripper: Gripper) -> float:
    """How far the gripper's lowest corner lies below the point between its fingertips."""
    across = abs(cross(closing, approach)[2])
    palm = across * gripper.palm_width / 2 + approach[2] * gripper.finger_length
    return abs(closing[2]) * (opened / 2 + gripper.finger_thickness) + max(across * gripper.finger_width / 2, palm)
