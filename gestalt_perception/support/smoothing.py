"""Carrying what is known of the support, on a coarse grid, under the things that hide it."""

from functools import lru_cache

import numpy as np

from gestalt_perception.kernels.dense import NO_FLOOR, multiply
from gestalt_perception.kernels.jit import f32, kernel, signed
from gestalt_perception.kernels.lanes import LANES, load_within, store_within
from gestalt_perception.types import Array

_REACH, _WIDE_REACH = 2.2, 8.0  # cells over which values are smoothed, and carried under what hides them
_WIDE_SHARE = 0.02


def smoothed(channels: Array, weights: Array) -> Array:
    """Weighted local means of (k, rows, columns) channels. Where weights are lacking, those from farther away count."""
    (count, rows, columns), (down, across) = channels.shape, _blurs(*weights.shape)
    sums, along_rows = np.empty((count + 1, rows, columns), f32), np.zeros((rows + 1, across.shape[1]), f32)
    _smooth(channels, weights, down, across, along_rows, along_rows.reshape(2 * rows + 2, -1)[:-1], sums)
    return sums[1:]


@lru_cache(maxsize=8)
def _blurs(rows: int, columns: int) -> tuple[Array, Array]:
    """The near and the wide Gaussian side by side, so that two products give the sum of both blurs."""

    def gaussians(size: int) -> list[Array]:
        distance = np.subtract.outer(np.arange(size), np.arange(size))
        return [(np.exp(-((distance / reach) ** 2) / 2) + 1e-6) / reach for reach in (_REACH, _WIDE_REACH)]

    down = np.dstack(gaussians(rows)) * (1, _WIDE_SHARE)
    across = [np.pad(blur, ((0, 1), (0, -columns % LANES))) for blur in gaussians(columns)]  # as a layer without bias
    return down.reshape(rows, -1).astype(f32), np.hstack(across).astype(f32)


@kernel
def _smooth(
    channels: Array, weights: Array, down: Array, across: Array, along_rows: Array, in_turn: Array, sums: Array
) -> None:
    """The first of `sums` is that of the weights. `in_turn` is `along_rows` with the two blurs in alternate rows."""
    rows, columns = weights.shape
    for k in range(len(sums)):
        out = sums[k]
        for y in range(rows):
            for x in range(0, columns, LANES):
                weight = load_within(weights, (y, x))
                store_within(out, (y, x), weight * load_within(channels, (k - 1, y, x)) if k else weight)
        for values, layer, target in ((out, across, along_rows), (down, in_turn, out)):
            multiply(values, signed(0), rows, layer, NO_FLOOR, target)
        for y in range(rows if k else 0):
            for x in range(0, columns, LANES):
                store_within(out, (y, x), load_within(out, (y, x)) / (load_within(sums, (0, y, x)) + 1e-12))
