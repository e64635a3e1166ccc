"""Colour histograms over Lab."""

from gestalt_perception.kernels.jit import helper, signed

COLOR_BINS = 27


@helper
def color_bin(lightness: float, a: float, b: float) -> int:
    """Three levels on each axis: dark, middle and light; and on a and b, neutral or either hue."""
    level = signed(lightness > 30) + signed(lightness > 62)
    return 9 * level + 3 * (signed(a > -9) + signed(a > 12)) + signed(b > -11) + signed(b > 16)
