"""Attention without depth: the symmetry of a photograph's lightness and colour."""

import math

import cv2
import numpy as np

from gestalt_perception.attention.inhibition import pick_peaks
from gestalt_perception.attention.symmetry import Symmetry, multiscale_symmetry, ring_offsets, symmetry
from gestalt_perception.kernels.jit import f32
from gestalt_perception.types import Array, Fixations
from gestalt_perception.types.rgb import as_rgb

_PIXELS = 160 * 120  # of the finest level
_OFFSETS = ring_offsets((2, 6))
_GAINS: tuple[float, ...] = (1.0, 1.0, 0.5)
_CHANNEL_GAINS = (1.0, 3.0, 3.0)  # L, a, b
_ROUNDING = 1e-6  # the votes of a blank image stay below this
_MIN_STRENGTH = 0.25
_MAX_FIXATIONS = 30


def image_saliency(color: Array, *, dense: bool = False, gpu: bool = False) -> tuple[Array, Fixations]:
    """The float32 saliency map in [0, 1] of an image, at its size, and the fixations on it.

    With `dense` the pyramid starts at the full resolution, and finds patterns of a few pixels. `gpu` pays for that.
    """
    one_level: Symmetry = symmetry
    if gpu:
        from gestalt_perception.attention.gpu import gpu_symmetry

        one_level = gpu_symmetry
    color = as_rgb(color)
    height, width = color.shape[:2]
    shrink, gains = min(math.sqrt(_PIXELS / (width * height)), 1), _GAINS
    if dense:
        shrink, gains = 1, (1.0,) * round(-math.log2(shrink)) + _GAINS
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    lab = cv2.cvtColor(cv2.resize(color, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2Lab)
    lab = lab - lab[0, 0].astype(f32)  # so that a blank image is exactly 0, and rounding gives it no gradient
    channels = [lab[..., k] * f32(gain / 255) for k, gain in enumerate(_CHANNEL_GAINS)]
    votes, scale = multiscale_symmetry(channels, _OFFSETS, gains, one_level)
    saliency = votes / votes.max() if votes.max() > _ROUNDING else np.zeros_like(votes)
    is_peak = (saliency >= cv2.dilate(saliency, np.ones((3, 3), np.uint8))) & (saliency >= _MIN_STRENGTH)
    cells = pick_peaks(saliency * is_peak, np.zeros_like(scale), (scale * f32(1.5), _MAX_FIXATIONS))
    zoom = np.array((width / size[0], height / size[1]))
    fixations = Fixations(
        pixels=((np.stack(np.divmod(cells, size[0])[::-1], axis=1) + 0.5) * zoom - 0.5).astype(f32),
        points=np.zeros((len(cells), 3), f32),
        strength=saliency.ravel()[cells],
        scale=scale.ravel()[cells] * f32(zoom[0]),
        requested=np.zeros(len(cells), np.bool_),
    )
    return cv2.resize(saliency, (width, height)), fixations
