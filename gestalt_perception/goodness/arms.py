"""Which segments an arm holds or touches."""

import cv2
import numpy as np

from gestalt_perception.types import Array, Cloud, Superpixels

_ARM = 0.0  # log-odds above which a superpixel is part of an arm
_MIN_ARM_PIXELS = 60
_BESIDE = 0.04  # metres across the line of sight
_BEFORE, _BEHIND = 0.05, 0.12  # metres along it: a hand hides what it holds from above
_MIN_TOUCH = 4  # pixels


def find_held(cloud: Cloud, superpixels: Superpixels, labels: Array, count: int, armness: Array) -> Array:
    """`Segments.held` for the labels from 1 of a working image: 1 near an arm, and else the network's own `armness`."""
    if not count or superpixels.arm.max(initial=_ARM) <= _ARM:
        return armness
    is_arm, depth = np.append(False, superpixels.arm > _ARM)[superpixels.labels], cloud.points[2]
    if np.count_nonzero(is_arm) < _MIN_ARM_PIXELS:
        return armness
    brush = np.ones((2 * min(round(_BESIDE * cloud.camera.fx / depth[is_arm].mean()), 40) + 1,) * 2, np.uint8)
    nearest, farthest = cv2.erode(np.where(is_arm, depth, np.float32(1e3)), brush), cv2.dilate(depth * is_arm, brush)
    touching = labels[(depth > nearest - _BEFORE) & (depth < farthest + _BEHIND)]
    return np.maximum(armness, np.bincount(touching, minlength=count + 1)[1 : count + 1] >= _MIN_TOUCH)
