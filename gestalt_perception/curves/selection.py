"""Which curves are worth reporting."""

from dataclasses import dataclass

import cv2
import numpy as np

from gestalt_perception.kernels.jit import kernel
from gestalt_perception.types import Array

_SHADOW_SHARE = 0.75  # a curve with this much of itself in the shadow is an echo of the curve that casts it
_SHADOW_RATIO = 1.7  # how much longer that curve must be: the two sides of a thin line both stay
_LEVELS_PER_PIXEL = 4


@dataclass(frozen=True)
class Selection:
    """Leave out curves below `min_length`, and those that run within `shadow` of a much longer one.

    Shadows are drawn on an image of `size` (h, w), which must hold every point.
    """

    min_length: float = 0.0
    shadow: float = 0.0
    size: tuple[int, ...] = (0, 0)

    def keeps(self, points: Array, starts: Array, lengths: Array) -> Array:
        """For each curve, whether it stays."""
        keep = lengths >= self.min_length
        if self.shadow and len(lengths):
            levels = np.minimum(lengths * _LEVELS_PER_PIXEL, np.iinfo(np.uint16).max).astype(np.uint16)
            canvas, counts = np.zeros(self.size, np.uint16), np.zeros(len(lengths), np.int64)
            pixels = np.empty(int(lengths.sum(dtype=float)) + 2 * len(points), np.int64)
            drawn = _draw(points, starts, levels, canvas.ravel(), self.size[1], pixels, counts)
            y, x = np.ogrid[-int(self.shadow) : int(self.shadow) + 1, -int(self.shadow) : int(self.shadow) + 1]
            longest = cv2.dilate(canvas, (np.hypot(x, y) <= self.shadow).view(np.uint8)).take(pixels[:drawn])
            _drop_echoes(longest, levels, counts, keep)
        return keep


@kernel
def _draw(points: Array, starts: Array, levels: Array, canvas: Array, width: int, pixels: Array, counts: Array) -> int:
    """Raise the canvas to each curve's level along it; list the pixels, and count them by curve."""
    drawn = 0
    for curve in range(len(levels)):
        for i in range(starts[curve], starts[curve + 1] - 1):
            dx, dy = points[i + 1, 0] - points[i, 0], points[i + 1, 1] - points[i, 1]
            steps = int(max(abs(dx), abs(dy))) + 1
            for step in range(steps):
                along = (step + 0.5) / steps
                pixel = np.uint64(int(points[i, 1] + along * dy + 0.5) * width + int(points[i, 0] + along * dx + 0.5))
                canvas[pixel] = max(canvas[pixel], levels[curve])
                pixels[drawn + step] = pixel
            drawn += steps
            counts[curve] += steps
    return drawn


@kernel
def _drop_echoes(longest: Array, levels: Array, counts: Array, keep: Array) -> None:
    """`longest` is the highest level near each listed pixel."""
    at = np.uint64(0)
    for curve in range(len(levels)):
        shaded, limit = 0, np.float32(levels[curve]) * np.float32(_SHADOW_RATIO)
        for _ in range(counts[curve]):
            shaded += longest[at] > limit
            at += np.uint64(1)
        keep[curve] &= shaded < _SHADOW_SHARE * counts[curve]
