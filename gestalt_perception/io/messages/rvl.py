"""RVL, the lossless depth code of `compressedDepth` (Wilson, "Fast Lossless Depth Image Compression", 2017).

After the width and height come runs: a count of zeros, a count of other pixels, and each of those as a zigzag
difference from the last. A number is 3 bits a nibble, lowest first, with the fourth bit set while more follow.
Nibbles fill little-endian 32-bit words from the top.
"""

import struct

import numpy as np

from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.types import Array, InputError, check_size

_SIZE = struct.Struct("<II")


def decode_rvl(data: Array) -> Array:
    """(h, w) uint16 from the uint8 bytes of an RVL image."""
    if len(data) >= _SIZE.size:
        width, height = _SIZE.unpack(data[: _SIZE.size].tobytes())
        check_size(width, height)
        words = np.frombuffer(data, "<u4", len(data) // 4)[2:].astype(np.uint32)
        depth = np.zeros(width * height, np.uint16)
        if depth.size and _unpack_runs(words, depth):
            return depth.reshape(height, width)
    raise InputError("the RVL depth image is damaged")


def warm_up() -> None:
    """Compile or load this module's kernel."""
    decode_rvl(np.array([1, 1, 0x10000000], "<u4").view(np.uint8))


@helper
def _number(words: Array, nibble: int) -> tuple[int, int]:
    """The number that starts at this nibble, or -1 if it is broken, and the nibble after it."""
    value = 0
    for shift in range(0, 33, 3):
        if nibble >= 8 * words.size:
            break
        bits = np.int64(words[nibble >> 3]) >> (28 - 4 * (nibble & 7))
        nibble += 1
        value |= int(bits & 7) << shift
        if not bits & 8:
            return value, nibble
    return -1, nibble


@kernel
def _unpack_runs(words: Array, depth: Array) -> bool:
    pixel = nibble = last = 0
    while pixel < depth.size:
        zeros, nibble = _number(words, nibble)
        others, nibble = _number(words, nibble)
        if zeros < 0 or others < 0 or pixel + zeros + others > depth.size:
            return False
        pixel += zeros
        for _ in range(others):
            zigzag, nibble = _number(words, nibble)
            if zigzag < 0:
                return False
            last = (last + ((zigzag >> 1) ^ -(zigzag & 1))) & 0xFFFF
            depth[pixel] = last
            pixel += 1
    return True
