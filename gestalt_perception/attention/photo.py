"""Attention without depth: the symmetry of a photograph's lightness and colour."""

import math

import cv2
import numpy as np

from gestalt_perception.attention.inhibition import pick_peaks
from gestalt_perception.attention.symmetry import multiscale_symmetry, ring_offsets
from gestalt_perception.types import Array, Fixations

f32 = np.float32

_PIXELS = 160 * 120  # of the finest level
_OFFSETS = ring_offsets((2, 6))
_GAINS = (1.0, 1.0, 0.5)
_CHANNEL_GAINS = (1.0, 3.0, 3.0)  # L, a, b
_MIN_STRENGTH = 0.25
_MAX_FIXATIONS = 30


def image_saliency(color: Array) -> tuple[Array, Fixations]:
    """The float32 saliency map in [0, 1] of a uint8 RGB image, at its size, and the fixations on it."""
    height, width = color.shape[:2]
    shrink = min(math.sqrt(_PIXELS / (width * height)), 1)
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    lab = cv2.cvtColor(cv2.resize(color, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2Lab)
    lab = lab - lab[0, 0].astype(f32)  # so that a blank image is exactly 0, and rounding gives it no gradient
    channels = [lab[..., k] * f32(gain / 255) for k, gain in enumerate(_CHANNEL_GAINS)]
    votes, scale = multiscale_symmetry(channels, _OFFSETS, _GAINS)
    saliency = votes / max(votes.max(), f32(1e-6))
    is_peak = (saliency >= cv2.dilate(saliency, np.ones((3, 3), np.uint8))) & (saliency >= _MIN_STRENGTH)
    cells = pick_peaks(saliency * is_peak, scale * f32(1.5), np.zeros_like(scale), _MAX_FIXATIONS)
    zoom = np.array((width / size[0], height / size[1]))
    fixations = Fixations(
        pixels=((np.stack(np.divmod(cells, size[0])[::-1], axis=1) + 0.5) * zoom - 0.5).astype(f32),
        points=np.zeros((len(cells), 3), f32),
        strength=saliency.ravel()[cells],
        scale=scale.ravel()[cells] * f32(zoom[0]),
        requested=np.zeros(len(cells), np.bool_),
    )
    return cv2.resize(saliency, (width, height)), fixations
