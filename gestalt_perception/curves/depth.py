"""Depth continuity: a relation for frames with depth, built from the public names alone, as a user's would be."""

import cv2
import numpy as np

from gestalt_perception.curves.edgels import Edgels
from gestalt_perception.curves.votes import Relation
from gestalt_perception.types import Array, Frame

_WINDOW = 5  # pixels; depth edges lie a little beside colour edges
_FULL_SCALE = 0.25  # a step of this share of the depth, or more, reads 1


def depth_continuity(frame: Frame, sigma: float = 0.08, weight: float = 2.0) -> Relation:
    """Edgels of one contour lie at one depth. A contour belongs to the nearer surface; without depth, it abstains."""
    nearest = cv2.erode(np.where(frame.depth > 0, frame.depth, np.float32(np.inf)), np.ones((_WINDOW, _WINDOW), "u1"))
    nearest[nearest > frame.depth.max()] = np.nan

    def depth_step(edgels: Edgels, a: Array, b: Array) -> Array:
        u, v = np.rint(edgels.endpoints.mean(axis=1)).astype(int).T
        depth = nearest[v.clip(0, nearest.shape[0] - 1), u.clip(0, nearest.shape[1] - 1)]
        one, other = depth[a // 2], depth[b // 2]
        return np.abs(one - other) / np.minimum(one, other)

    return Relation("depth_continuity", depth_step, lambda step: step / _FULL_SCALE, 0.0, sigma, weight)
