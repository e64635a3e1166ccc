"""One level of symmetry on an NVIDIA GPU, through Numba's CUDA target: a thread for each pixel."""

import math
from importlib import import_module
from typing import Any

import numpy as np

from gestalt_perception.attention.symmetry import Channels, pair_term
from gestalt_perception.kernels.jit import f32
from gestalt_perception.types import Array, InputError

cuda: Any = import_module("numba.cuda")  # its annotations describe the compiler, not what a kernel calls

_BLOCK = (32, 8)

_pair_term = cuda.jit(device=True)(pair_term)


def gpu_symmetry(channels: Channels, offsets: Array) -> tuple[Array, Array]:
    """The same as `symmetry`."""
    if not cuda.is_available():
        raise InputError("no CUDA GPU can be used: it needs an NVIDIA driver and the extra [gpu]; or leave the GPU out")
    height, width = channels[0].shape
    margin = int(offsets[-1, 5])
    grid = -(-width // _BLOCK[0]), -(-height // _BLOCK[1])
    padded = -(-(width + 2 * margin) // _BLOCK[0]), -(-(height + 2 * margin) // _BLOCK[1])
    fields = cuda.device_array((len(channels), 3, height + 2 * margin, width + 2 * margin), f32)
    out = cuda.device_array((2, height, width), f32)
    _gradient_fields[padded, _BLOCK](cuda.to_device(np.array(channels)), margin, fields)
    _vote[grid, _BLOCK](fields, cuda.to_device(offsets), margin, out)
    total, radius = out.copy_to_host()
    return total, radius


@cuda.jit
def _gradient_fields(channels: Array, margin: int, fields: Array) -> None:
    u, v = cuda.grid(2)
    count, height, width = channels.shape
    if v >= height + 2 * margin or u >= width + 2 * margin:
        return
    x, y = u - margin, v - margin
    left, right = min(abs(x - 1), width - 1), abs(width - 1 - abs(width - 2 - x))  # mirrored, as in OpenCV's Sobel
    up, down = min(abs(y - 1), height - 1), abs(height - 1 - abs(height - 2 - y))
    for c in range(count):
        dx = dy = f32(0)
        if 0 <= x < width and 0 <= y < height:
            image, right, down = channels[c], min(right, width - 1), min(down, height - 1)
            falling, rising = image[down, right] - image[up, left], image[up, right] - image[down, left]
            dx = falling + rising + f32(2) * (image[y, right] - image[y, left])
            dy = falling - rising + f32(2) * (image[down, x] - image[up, x])
        magnitude = math.sqrt(dx * dx + dy * dy)
        scale = f32(1) / (magnitude + f32(1e-9))
        fields[c, 0, v, u], fields[c, 1, v, u], fields[c, 2, v, u] = dx * scale, dy * scale, math.log1p(magnitude)


@cuda.jit
def _vote(fields: Array, offsets: Array, margin: int, out: Array) -> None:
    x, y = cuda.grid(2)
    if y >= out.shape[1] or x >= out.shape[2]:
        return
    total, best, ring, radius = f32(0), f32(0), f32(0), f32(1)
    for k in range(len(offsets)):
        ax, ay = x + margin + int(offsets[k, 0]), y + margin + int(offsets[k, 1])
        bx, by = 2 * (x + margin) - ax, 2 * (y + margin) - ay
        for c in range(len(fields)):
            f = fields[c]
            term = _pair_term(f[0, ay, ax], f[1, ay, ax], f[0, by, bx], f[1, by, bx], offsets[k, 2], offsets[k, 3])
            ring += offsets[k, 4] * f[2, ay, ax] * f[2, by, bx] * term
        if k + 1 == len(offsets) or offsets[k + 1, 5] != offsets[k, 5]:
            radius = offsets[k, 5] if ring > best else radius
            total, best, ring = total + ring, max(best, ring), f32(0)
    out[0, y, x], out[1, y, x] = total, radius
