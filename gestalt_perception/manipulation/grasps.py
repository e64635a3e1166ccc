"""Parallel-gripper grasps along the axes of each box, checked against everything else that the camera sees.

In a grasp's own coordinates the gripper travels along `deep`, closes along `side`, and `across` is the third axis.
"""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry.sight import look
from gestalt_perception.kernels.jit import f32, helper, i32, kernel
from gestalt_perception.kernels.vectors import UNIT, Vector, column, cross, dot, fixed, minus, norm, row, times
from gestalt_perception.manipulation.boxes import FAR, HIGH, LOW, middle, place, write_pose
from gestalt_perception.types import Array

NO_HOLD, TOO_WIDE, BLOCKED, FOUND = range(4)  # how far the search for a grasp got
APPROACH = 0.1  # length of the straight approach that is kept free
MAX_CLEARANCE = 0.04
_STRIDE = 3  # pixels between the obstacle points
_HALO = 3  # pixels
_MARGIN = 0.005  # kept around obstacle points, for the gaps between them and for noise
_PALM_GAP = 0.01  # between the palm and the object
_TIP_GAP = 0.005  # between the fingertips and what the object stands on
_LEAST_BITE, _SHALLOW_BITE = 0.003, 0.018
_OFFSETS = (0.0, -0.25, 0.25)  # of the grasp from the middle, as shares of the box's side
_HIDDEN = 0.12  # share of its width that a round object may hide behind itself
_BLIND, _VERY_BLIND = 0.4, 0.7  # cosines between the closing axis and the line of sight
_GRAZING = 0.4  # the same for the approach, below which the top of an object is hardly seen
_WHOLE, _PART = 0.65, 0.2  # shares of the box's side; a narrower hold may be a mere sliver of what is hidden
_LID, _FLAT = 0.007, 0.8  # a top is flat if the points this close to it span this share of the width


class Gripper(NamedTuple):
    """`GripperParams` in the form that kernels take; `opening` is infinite where there is no limit."""

    opening: float
    finger_length: float
    finger_width: float
    finger_thickness: float
    palm_width: float
    min_clearance: float


class Scene(NamedTuple):
    """What grasps are checked against."""

    obstacles: Array
    level: Array
    depth: Array
    lens: Array


class _Site(NamedTuple):
    """One object and the obstacles near it, in the coordinates of its box."""

    box: Array
    own: Array
    near: Array
    obstacle_count: int
    sight: Vector  # the line of sight, in the level frame
    ground: float


@kernel
def find_obstacles(labels: Array, points: Array, level: Array, lowest: float, noise: float) -> Array:
    """(n, 4) points in the level frame with their labels, less those on the lowest support."""
    height, width = labels.shape
    obstacles, n = np.empty(((height // _STRIDE + 1) * (width // _STRIDE + 1), 4), f32), 0
    right, ahead, upward = row(level, 0, 0), row(level, 1, 0), row(level, 2, 0)
    for y in range(1, height, _STRIDE):
        for x in range(1, width, _STRIDE):
            point = column(points, y * width + x)
            up = dot(upward, point)
            if point[2] > 0 and (labels[y, x] > 0 or up - lowest > _TIP_GAP + 3 * noise * point[2] ** 2):
                obstacles[n, 0], obstacles[n, 1] = dot(right, point), dot(ahead, point)
                obstacles[n, 2], obstacles[n, 3] = up, labels[y, x] or _label_near(labels, x, y)
                n += 1
    return obstacles[:n]


@helper
def _label_near(labels: Array, x: int, y: int) -> int:
    """Sensors fatten and smear outlines, so what lies just outside a segment is no obstacle to it."""
    left, right = max(x - _HALO, 0), min(x + _HALO, labels.shape[1] - 1)
    top, bottom = max(y - _HALO, 0), min(y + _HALO, labels.shape[0] - 1)
    straight = max(labels[y, left], labels[y, right], labels[top, x], labels[bottom, x])
    return straight or max(labels[top, left], labels[top, right], labels[bottom, left], labels[bottom, right])


@kernel
def find_grasps(
    samples: Array, boxes: Array, ground: Array, wanted: Array, scene: Scene, gripper: Gripper
) -> tuple[Array, Array]:
    """(k, 9) position, quaternion, width and clearance of each wanted object's best grasp, and how its search ended."""
    grasps, outcomes = np.zeros((len(boxes), 9)), np.zeros(len(boxes), np.int64)
    own, near = np.empty((3, samples.shape[2]), f32), np.empty((3, len(scene.obstacles)), f32)
    for k in range(len(boxes)):
        if not wanted[k]:
            continue
        box, sample, best = boxes[k], samples[k], -np.inf
        center = place(box, (middle(box, 0), middle(box, 1), middle(box, 2)))
        for axis in range(3):
            direction = row(box, axis, 0)
            for j in range(own.shape[1]):
                own[axis, j] = dot(direction, column(sample, j))
        count = _collect(scene.obstacles, k + 1, box, center, ground[k], gripper, near)
        site = _Site(box, own, near, count, times(center, 1 / norm(center)), ground[k])
        for choice in range(6):
            deep = 2 - choice // 2
            side = (deep + 1 + choice % 2) % 3
            sign = math.copysign(1.0, -box[deep, 2] if abs(box[deep, 2]) > 0.3 else dot(row(box, deep, 0), site.sight))
            from_above, from_camera = sign * box[deep, 2] < -0.6, sign * dot(row(box, deep, 0), site.sight) > 0.7
            if (from_above or from_camera) and abs(box[side, 2]) < 0.7:
                for offset in _OFFSETS:
                    for bite in (gripper.finger_length - _PALM_GAP, min(_SHALLOW_BITE, gripper.finger_length / 2)):
                        axes = deep, side, 3 - deep - side
                        outcome, best = _try(site, axes, sign, offset, bite, scene, gripper, best, grasps[k])
                        outcomes[k] = max(outcomes[k], outcome)
    return grasps, outcomes


@helper
def _try(
    site: _Site,
    axes: tuple[int, int, int],
    sign: float,
    offset: float,
    bite: float,
    scene: Scene,
    gripper: Gripper,
    best: float,
    grasp: Array,
) -> tuple[int, float]:
    """Write this grasp if it is safe and scores more than the best so far. Return the outcome and the best score."""
    box, (deep, side, across) = site.box, axes
    approach, closing = times(row(box, deep, 0), sign), row(box, side, 0)
    at = middle(box, across) + offset * (box[across, HIGH] - box[across, LOW])
    front = _front(site.own, axes, at, sign, gripper)
    back = max(sign * box[deep, HIGH if sign > 0 else LOW], front + _SHALLOW_BITE * (deep < 2))
    tip = min(front + bite, back - _TIP_GAP)
    low, high = _held(site.own, axes, at, sign, tip, gripper, 2 * _MARGIN)
    width, blind = high - low, abs(dot(closing, site.sight))
    if width + gripper.min_clearance > gripper.opening:
        return TOO_WIDE, best

    # Scores are in metres of clearance: from above, central, in plain view, narrow and deep is best.
    score = -0.03 * (1 + approach[2]) - 0.06 * abs(offset) - 0.02 * blind - 0.15 * width + 0.2 * (tip - front)
    score -= 0.2 * max(_GRAZING - dot(approach, site.sight), 0.0)
    is_sliver = width < (_WHOLE if blind > _BLIND else _PART) * (box[side, HIGH] - box[side, LOW])
    if is_sliver or tip < front + _LEAST_BITE or score + MAX_CLEARANCE <= best:
        return NO_HOLD, best
    lid_low, lid_high = _held(site.own, axes, at, sign, front + _LID, gripper, 0.0)
    if lid_high - lid_low > _FLAT * width and dot(approach, site.sight) > _GRAZING:
        blind = min(blind, _BLIND)  # a flat top shows where its far side is
    reach = _reach(site.near, site.obstacle_count, axes, (at, (low + high) / 2, tip), sign, gripper)
    clearance = min(2 * reach - width, gripper.opening - width, MAX_CLEARANCE)
    position = minus(times(closing, (low + high) / 2), times(approach, -tip))
    position = minus(position, times(row(box, across, 0), -at))
    is_tight = clearance < min(gripper.min_clearance + 2 * _HIDDEN * blind * width, MAX_CLEARANCE)
    if is_tight or position[2] - _drop(approach, closing, width + clearance, gripper) < site.ground + _TIP_GAP / 2:
        return BLOCKED, best

    seen = _seen_depth(scene, position, approach, times(closing, (width + clearance) / 2), tip - front, blind > _BLIND)
    score += clearance + 0.03 * (seen - 1)
    if seen < (1 if blind > _VERY_BLIND else 0.5 if blind > _BLIND else 0.25) or score <= best:
        return BLOCKED, best
    write_pose(position, cross(times(closing, math.copysign(1.0, closing[0])), approach), approach, scene.level, grasp)
    grasp[7], grasp[8] = width, clearance
    return FOUND, score


@helper
def _collect(
    obstacles: Array, label: int, box: Array, center: Vector, ground: float, gripper: Gripper, near: Array
) -> int:
    """Write the obstacles within the gripper's reach in the box's coordinates, and count them."""
    diagonal = norm((box[0, HIGH] - box[0, LOW], box[1, HIGH] - box[1, LOW], box[2, HIGH] - box[2, LOW]))
    radius, count = diagonal / 2 + gripper.finger_length + APPROACH, 0
    x, y, z = row(box, 0, 0), row(box, 1, 0), row(box, 2, 0)
    for j in range(len(obstacles)):
        point = row(obstacles, j, 0)
        away = minus(point, center)
        if dot(away, away) < radius * radius and obstacles[j, 3] != label and point[2] > ground + _TIP_GAP:
            near[0, count], near[1, count], near[2, count] = dot(x, point), dot(y, point), dot(z, point)
            count += 1
    return count


@helper
def _fixed(length: float, counts: bool) -> int:
    return fixed(length if counts else f32(FAR * UNIT))


@helper
def _front(own: Array, axes: tuple[int, int, int], at: float, sign: float, gripper: Gripper) -> float:
    """Where the object begins under the palm."""
    front, palm = i32(FAR), f32(gripper.palm_width / 2 + _MARGIN)
    for j in range(own.shape[1]):
        front = min(front, _fixed(f32(sign) * own[axes[0], j], abs(own[axes[2], j] - f32(at)) < palm))
    return front * UNIT


@helper
def _held(
    own: Array, axes: tuple[int, int, int], at: float, sign: float, tip: float, gripper: Gripper, beyond: float
) -> tuple[float, float]:
    """The range, along the closing axis, of what would lie between the fingers; empty if they would miss."""
    low, high, touched = i32(FAR), i32(FAR), 0
    for j in range(own.shape[1]):
        off = abs(own[axes[2], j] - f32(at)) - f32(gripper.finger_width / 2)
        short = f32(sign) * own[axes[0], j] - f32(tip)
        between = (off < f32(2 * _MARGIN)) & (short < f32(beyond))
        low, high = min(low, _fixed(own[axes[1], j], between)), min(high, _fixed(-own[axes[1], j], between))
        touched += (off < 0) & (short < f32(-_LEAST_BITE / 2))
    return low * UNIT, (-high if touched >= 3 else low) * UNIT


@helper
def _reach(near: Array, count: int, axes: tuple[int, int, int], tip: Vector, sign: float, gripper: Gripper) -> float:
    """How far from the middle each finger can open, with fingers and palm free all along the approach."""
    nearest, wrist = i32(FAR), f32(gripper.finger_length - _MARGIN)
    finger, palm = f32(gripper.finger_width / 2 + _MARGIN), f32(gripper.palm_width / 2 + _MARGIN)
    for j in range(count):
        behind = f32(tip[2]) - f32(sign) * near[axes[0], j]
        in_line = (abs(near[axes[2], j] - f32(tip[0])) < (palm if behind > wrist else finger)) & (
            behind > f32(-_MARGIN)
        )
        nearest = min(nearest, _fixed(abs(near[axes[1], j] - f32(tip[1])), in_line))
    return nearest * UNIT - gripper.finger_thickness - _MARGIN / 2


@helper
def _drop(approach: Vector, closing: Vector, opened: float, gripper: Gripper) -> float:
    """How far the gripper's lowest corner lies below the point between its fingertips."""
    across = abs(cross(closing, approach)[2])
    palm = across * gripper.palm_width / 2 + approach[2] * gripper.finger_length
    return abs(closing[2]) * (opened / 2 + gripper.finger_thickness) + max(across * gripper.finger_width / 2, palm)


@helper
def _seen_depth(
    scene: Scene, position: Vector, approach: Vector, half_opening: Vector, bite: float, is_blind: bool
) -> float:
    """The share of the bite down to which the camera sees both fingers' places; what is hidden may be solid."""
    for step in range(1, 4):
        point = place(scene.level, minus(position, times(approach, bite + step * APPROACH / 2)))
        _, x, y = look(scene.depth, scene.lens, point)
        if x > 0 and 0 < scene.depth[y, x] < point[2] - _MARGIN:
            return 0.0  # the way in is hidden, as under a shelf
    for step in range(4):
        between = minus(position, times(approach, bite * (1 - step / 3)))
        for way in (-1.0, 1.0):
            point = place(scene.level, minus(between, times(half_opening, way)))
            _, x, y = look(scene.depth, scene.lens, point)
            if scene.depth[y, x] < point[2] - _MARGIN and (scene.depth[y, x] > 0 or is_blind):
                return step / 4
    return 1.0
