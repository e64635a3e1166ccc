"""The outline and the convex hull of a mask, from its runs."""

import math

import numpy as np

from gestalt_perception.kernels.jit import loop_helper, unsigned
from gestalt_perception.kernels.lanes import LANES, store
from gestalt_perception.kernels.rows import put
from gestalt_perception.types import Array

_FILLED, _TRACED, _LAST = 1, 2, 4  # bits of the canvas; the last marks a pixel with the outside to its right
_STEP_X, _STEP_Y = np.array([[1, 1, 0, -1, -1, -1, 0, 1], [0, -1, -1, -1, 0, 1, 1, 1]])  # anticlockwise from the right


def new_canvas(height: int, width: int) -> Array:
    """Room to trace the masks of an image, with a margin."""
    return np.zeros((height + 2, width + 1 + LANES), np.uint8)


@loop_helper
def trace_outline(runs: Array, canvas: Array, chain: Array, ends: Array) -> int:
    """Follow the outer border of each piece that lies in no other (Suzuki and Abe, 1985), and count those pieces.

    Piece k gets the x and y in `chain[ends[k] : ends[k + 1]]`. `canvas` is from `new_canvas`, and is left blank.
    """
    for run in range(len(runs)):  # in reading order, so that what is painted too far is wiped or painted again
        for x in range(runs[run, 1] + 1, runs[run, 2] + 1, LANES):
            store(canvas, (runs[run, 0] + 1, x), _FILLED)
        store(canvas, (runs[run, 0] + 1, runs[run, 2] + 1), 0)
    pieces, is_within = 0, False
    for run in range(len(runs)):
        y, left = runs[run, 0] + 1, runs[run, 1] + 1
        if not is_within and canvas[y, left] == _FILLED:
            ends[pieces + 1] = _follow(canvas, left, y, chain, ends[pieces])
            pieces += 1
        is_within = not canvas[y, runs[run, 2]] & _LAST
    for run in range(len(runs)):
        for x in range(runs[run, 1] + 1, runs[run, 2] + 1, LANES):
            store(canvas, (runs[run, 0] + 1, x), 0)
    return pieces


@loop_helper
def _follow(canvas: Array, left: int, top: int, chain: Array, count: int) -> int:
    """Go anticlockwise around the piece whose first pixel this is, add it to the `count` in `chain`, and count anew."""
    last = 3  # the direction of the pixel that closes the outline
    while last > -4 and not canvas[top + _STEP_Y[last & 7], left + _STEP_X[last & 7]]:
        last -= 1
    x, y, back = left, top, last & 7
    while True:
        put(chain, count, 0, (x - 1, y - 1))
        count += 1
        if last == -4:  # a pixel on its own
            canvas[y, x] |= _TRACED | _LAST
            return count
        turn = back + 1
        while not canvas[unsigned(y + _STEP_Y[turn & 7]), unsigned(x + _STEP_X[turn & 7])]:
            turn += 1
        canvas[unsigned(y), unsigned(x)] |= _TRACED | _LAST * (turn > 8)
        x, y, back = x + _STEP_X[turn & 7], y + _STEP_Y[turn & 7], (turn + 4) & 7
        if (x == left) & (y == top) & (back == last & 7):
            return count


@loop_helper
def hull_area(runs: Array, corners: Array) -> float:
    """The pixels within the convex hull. `corners` has room for the x and y of one point in each row."""
    area = 1.0
    for side in range(2):  # the left flank is mirrored, so that both bulge to the right
        count = 0
        for run in range(len(runs)):
            y, neighbour = runs[run, 0], run + 2 * side - 1
            if 0 <= neighbour < len(runs) and runs[neighbour, 0] == y:
                continue
            x = runs[run, 2] - 1 if side else -runs[run, 1]
            while count > 1 and _is_dent(corners, unsigned(count - 2), unsigned(count - 1), x, y):
                count -= 1
            put(corners, count, 0, (x, y))
            count += 1
        area += (corners[0, 0] + corners[count - 1, 0]) / 2  # half of the outline counts too: here, its top and bottom
        for k in range(1, count):
            dx, dy = corners[k, 0] - corners[k - 1, 0], corners[k, 1] - corners[k - 1, 1]
            area += (corners[k, 0] - dx / 2) * dy + math.sqrt(dx * dx + dy * dy) / 2
    return area


@loop_helper
def _is_dent(corners: Array, before: int, corner: int, x: int, y: int) -> bool:
    left, top = corners[before, 0], corners[before, 1]
    return (corners[corner, 0] - left) * (y - top) <= (x - left) * (corners[corner, 1] - top)
