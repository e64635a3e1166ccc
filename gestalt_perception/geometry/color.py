"""Colour histograms over Lab."""

import numpy as np

from gestalt_perception.jit import helper

COLOR_BINS = 27


@helper
def color_bin(lightness: float, a: float, b: float) -> int:
    """Three levels on each axis: dark, middle and light; and on a and b, neutral or either hue."""
    level = np.int64(lightness > 30) + np.int64(lightness > 62)
    return 9 * level + 3 * (np.int64(a > -9) + np.int64(a > 12)) + np.int64(b > -11) + np.int64(b > 16)
