"""The box that a motion planner should avoid: an object with its hidden side."""

import numpy as np

from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.types import Array, Box, SceneObject

_PADDING = 0.005
_PLAIN_VIEW = 0.4  # cosine between the line of sight and a face's normal under which the face does not show its extent
_BULGE = 0.25  # share of its width by which a round object may reach beyond its outline


def covering_box(found: SceneObject, eye: Array) -> Box:
    """A box around all of the object's points, grown on the sides that face away from a camera at `eye`.

    `eye` is in the frame of the object's box. Where no face shows how deep the object is, it is taken to be as deep
    as it is wide or tall, whichever is more.
    """
    box, axes = found.box, rotation_matrix(found.box.orientation)
    points = (found.points - box.center) @ axes
    low = np.minimum(-box.size / 2, points.min(axis=0, initial=0))
    high = np.maximum(box.size / 2, points.max(axis=0, initial=0))
    sight = (box.center - eye) @ axes
    sight /= np.linalg.norm(sight)
    size, aside = high - low, np.sqrt(np.maximum(1 - sight**2, 0))
    blind = np.clip(2 - aside / _PLAIN_VIEW, 0, 1)
    growth = np.maximum(_BULGE * np.abs(sight) * np.maximum(size, np.median(size)), blind * (size.max() - size))
    growth[2] = 0 if sight[2] < 0 else growth[2]  # the box reaches down to what the object stands on
    low, high = low - growth * (sight < 0) - _PADDING, high + growth * (sight > 0) + _PADDING
    return Box(box.center + axes @ (low + high) / 2, high - low, box.orientation)
