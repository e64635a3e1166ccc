"""Any image as 8-bit RGB."""

import cv2
import numpy as np

from gestalt_perception.types import Array, InputError, check_size

_SENSOR_BITS = (8, 10, 12, 16)


class BitDepth:
    """How many bits of its 16 a stream fills, which neither files nor messages say: 12-bit cameras leave four empty.

    The number never falls, so a dark frame stays dark.
    """

    def __init__(self) -> None:
        self._brightest = 0

    def white(self, color: Array) -> int:
        """The value of white in the stream's next image."""
        self._brightest = max(self._brightest, int(color.max()))
        return next(2**bits - 1 for bits in _SENSOR_BITS if self._brightest < 2**bits)


def as_rgb(color: Array, bits: BitDepth | None = None) -> Array:
    """Any grey, RGB or RGBA image of bools, uint8, uint16, or floats in [0, 1], as (h, w, 3) uint8."""
    color = np.asarray(color)
    channels = color.shape[2] if color.ndim == 3 else 1
    if color.ndim not in (2, 3) or channels not in (1, 3, 4) or color.size == 0:
        raise InputError(f"colour must be a grey, RGB or RGBA image, not an array of shape {color.shape}")
    check_size(color.shape[1], color.shape[0])
    color = np.atleast_3d(color)[..., :3]
    if color.dtype != np.uint8:
        color = np.rint(color * np.float32(255 / _white(color, bits or BitDepth()))).astype(np.uint8)
    color = np.ascontiguousarray(color)
    return cv2.cvtColor(color, cv2.COLOR_GRAY2RGB) if channels == 1 else color


def _white(color: Array, bits: BitDepth) -> int:
    if color.dtype.kind == "u" and color.dtype.itemsize == 2:
        return bits.white(color)
    if color.dtype.kind in "fb" and color.min() >= 0 and color.max() <= 1:
        return 1
    raise InputError(f"colour must be uint8, uint16 or floats between 0 and 1, which this {color.dtype} image is not")
