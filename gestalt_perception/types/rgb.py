"""Any image as 8-bit RGB."""

import cv2
import numpy as np

from gestalt_perception.types import Array, InputError, check_size

_SENSOR_BITS = (8, 10, 12, 16)


def as_rgb(color: Array) -> Array:
    """Any grey, RGB or RGBA image of bools, uint8, uint16, or floats in [0, 1], as (h, w, 3) uint8."""
    color = np.asarray(color)
    channels = color.shape[2] if color.ndim == 3 else 1
    if color.ndim not in (2, 3) or channels not in (1, 3, 4) or color.size == 0:
        raise InputError(f"colour must be a grey, RGB or RGBA image, not an array of shape {color.shape}")
    check_size(color.shape[1], color.shape[0])
    color = np.atleast_3d(color)[..., :3]
    if color.dtype != np.uint8:
        color = np.rint(color * np.float32(255 / _white(color))).astype(np.uint8)
    color = np.ascontiguousarray(color)
    return cv2.cvtColor(color, cv2.COLOR_GRAY2RGB) if channels == 1 else color


def _white(color: Array) -> int:
    if color.dtype.kind == "u" and color.dtype.itemsize == 2:
        top = int(color.max())
        return next(2**bits - 1 for bits in _SENSOR_BITS if top < 2**bits)  # 12-bit cameras fill 16-bit images
    if color.dtype.kind in "fb" and color.min() >= 0 and color.max() <= 1:
        return 1
    raise InputError(f"colour must be uint8, uint16 or floats between 0 and 1, which this {color.dtype} image is not")
