"""From an edge map to short straight pieces: follow each chain of pixels, and cut it where it bends."""

import cv2
import numpy as np

from gestalt_perception.curves.edges import STRONG, WEAK
from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.types import Array

_STEPS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])


def _next_steps() -> Array:
    """By heading and set of neighbours, the step to take: along an axis if one is open, and turning least."""
    turn = np.abs((np.arange(8) - np.arange(8)[:, None] + 4) % 8 - 4)
    cost = turn + 8 * (np.arange(8) % 2)  # a diagonal step past a staircase's corner would strand that pixel
    is_open = np.arange(256)[:, None] >> np.arange(8) & 1
    return np.where(is_open, cost[:, None], 99).argmin(axis=2).astype(np.uint8)


_NEXT_STEP = _next_steps()


def straight_pieces(edges: Array, longest: float, tolerance: float) -> Array:
    """The (n, 2, 2) float32 endpoints of pieces that stay within `tolerance` of the chains in a uint8 map.

    A chain starts on a STRONG pixel and goes on over WEAK ones, which is Canny's hysteresis.
    """
    padded = cv2.copyMakeBorder(edges, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    seeds, size = np.flatnonzero(padded == STRONG), cv2.countNonZero(padded)
    chain = np.empty((2 * size + 2, 2), np.int32)
    pieces = np.empty((size, 2, 2), np.float32)
    stack = np.empty(size + 1, np.int32)
    count = _trace(padded.ravel(), padded.shape[1], seeds, longest, tolerance, chain, stack, pieces)
    return pieces[:count].copy()


@kernel
def _trace(
    edges: Array, width: int, seeds: Array, longest: float, tolerance: float, chain: Array, stack: Array, out: Array
) -> int:
    count, middle = 0, len(out)
    for pixel in seeds:
        if edges[pixel]:
            edges[pixel] = 0
            chain[middle, 0], chain[middle, 1] = pixel % width - 1, pixel // width - 1
            last = _follow(edges, width, pixel, 0, chain, middle, 1)
            first = _follow(edges, width, pixel, 4, chain, middle, -1)
            apart = max(abs(chain[first, 0] - chain[last, 0]), abs(chain[first, 1] - chain[last, 1]))
            if apart == 1 and last - first > 3:  # a loop ends where it began
                last += 1
                chain[last, 0], chain[last, 1] = chain[first, 0], chain[first, 1]
            count = _cut(chain, first, last, longest, tolerance, stack, out, count)
    return count


@helper
def _follow(edges: Array, width: int, pixel: int, heading: int, chain: Array, at: int, direction: int) -> int:
    """Walk from `pixel`, erasing the way and writing it into `chain` from `at` on; return the last index."""
    while True:
        neighbours = 0
        for step in range(8):
            neighbours |= (edges[np.uint64(pixel + _STEPS[step, 0] + _STEPS[step, 1] * width)] & WEAK) << step
        if neighbours == 0:
            return at
        heading = _NEXT_STEP[heading, neighbours]
        du, dv = _STEPS[heading, 0], _STEPS[heading, 1]
        pixel += du + dv * width
        edges[pixel] = 0
        chain[at + direction, 0], chain[at + direction, 1] = chain[at, 0] + du, chain[at, 1] + dv
        at += direction


@helper
def _cut(
    chain: Array, first: int, last: int, longest: float, tolerance: float, stack: Array, out: Array, n: int
) -> int:
    """Douglas and Peucker's splitting, a window at a time so that a long spiral costs linear time."""
    window = int(8 * longest)
    while first < last:
        stack[0], depth = min(first + window, last), 1
        while depth:
            end = stack[depth - 1]
            du, dv = chain[end, 0] - chain[first, 0], chain[end, 1] - chain[first, 1]
            farthest = 0  # the distance from the chord in the high bits, the index in the low ones
            for i in range(first + 1, end):
                off = abs((chain[i, 0] - chain[first, 0]) * dv - (chain[i, 1] - chain[first, 1]) * du)
                farthest = max(farthest, off << 32 | i)
            chord = np.sqrt(du * du + dv * dv)
            if chord == 0:  # a whole loop
                stack[depth] = (first + end) // 2
                depth += 1
            elif farthest >> 32 > tolerance * chord:
                stack[depth] = farthest & 0xFFFFFFFF
                depth += 1
            elif chord > longest:
                stack[depth] = first + max((end - first) // int(np.ceil(chord / longest)), 1)
                depth += 1
            else:
                out[n, 0, 0], out[n, 0, 1] = chain[first, 0], chain[first, 1]
                out[n, 1, 0], out[n, 1, 1] = chain[end, 0], chain[end, 1]
                n, first, depth = n + 1, end, depth - 1
                if depth == 1 and stack[0] < last:  # the window's end is no corner: start the next window here
                    break
    return n
