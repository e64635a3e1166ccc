"""Attention with depth: the symmetry of what stands on the support."""

import cv2
import numpy as np

from gestalt_perception.attention.inhibition import pick_peaks
from gestalt_perception.attention.standing import CELL, make_map
from gestalt_perception.kernels.jit import f32
from gestalt_perception.params import AttentionParams
from gestalt_perception.types import Array, Cloud, Fixations, InputError, Support

_SPREAD_FIXATIONS, _WIDE_INHIBITION = 12, 2.0  # the first ones keep this many times their scale apart
_INHIBITION = (1.5, 2.0)  # cells; small enough that a thing beside a larger one gets a fixation of its own
_REQUEST_REACH = 3  # working pixels within which a request on a hole moves to the nearest depth


def saliency_map(cloud: Cloud, support: Support) -> Array:
    """The saliency in [0, 1] at working resolution."""
    return cv2.resize(make_map(cloud, support).saliency, cloud.allowed.shape[::-1])


def find_fixations(
    cloud: Cloud, support: Support, params: AttentionParams, at: tuple[float, float] | None = None
) -> Fixations:
    """Ranked fixations, with one or more on everything that stands on the support. `at` goes first."""
    saliency, scale, pixel, depth = make_map(cloud, support)
    if params.source == "random":
        saliency = np.random.default_rng(0).random(saliency.shape, f32) * cloud.allowed.ravel()[pixel]
        depth = cloud.points[2].ravel()[pixel]
    wide, narrow = scale * f32(_WIDE_INHIBITION), (scale * f32(0.6)).clip(*_INHIBITION)
    passes = (wide, _SPREAD_FIXATIONS), (narrow, params.max_fixations)
    cells = pick_peaks(saliency, depth, *passes, focal=cloud.camera.fx / CELL)[: params.max_fixations]
    pixels, strength, radius = pixel.ravel()[cells], saliency.ravel()[cells], scale.ravel()[cells] * CELL
    if at is not None:
        pixels, strength, radius = np.r_[_requested_pixel(cloud, at), pixels], np.r_[1, strength], np.r_[CELL, radius]
    height, width = cloud.allowed.shape
    zoom = np.array((cloud.frame.depth.shape[1] / width, cloud.frame.depth.shape[0] / height), f32)
    return Fixations(
        pixels=(np.array(np.divmod(pixels, width)[::-1], f32).T.copy() + f32(0.5)) * zoom - f32(0.5),
        points=cloud.points.reshape(3, -1).take(pixels, axis=1).T.copy(),
        strength=strength.astype(f32),
        scale=radius.astype(f32) * zoom[0],
        requested=np.arange(len(pixels)) < (at is not None),
    )


def _requested_pixel(cloud: Cloud, at: tuple[float, float]) -> int:
    rows, columns = cloud.frame.depth.shape
    if not (-0.5 <= at[0] < columns - 0.5 and -0.5 <= at[1] < rows - 0.5):
        raise InputError(f"the pixel ({at[0]:g}, {at[1]:g}) lies outside the {columns}x{rows} image")
    height, width = cloud.allowed.shape
    x, y = int((at[0] + 0.5) * width / columns), int((at[1] + 0.5) * height / rows)
    left, top = max(x - _REQUEST_REACH, 0), max(y - _REQUEST_REACH, 0)
    v, u = np.nonzero(cloud.points[2, top : y + _REQUEST_REACH + 1, left : x + _REQUEST_REACH + 1])
    if len(v):
        nearest = np.argmin((u + left - x) ** 2 + (v + top - y) ** 2)
        x, y = u[nearest] + left, v[nearest] + top
    return y * width + x
