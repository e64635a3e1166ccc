"""A region's colour, place and fitted plane, from its sums."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry.color import COLOR_BINS
from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.jit import helper, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import LANES, Lanes, counting, load, store, total, transpose, where
from gestalt_perception.kernels.rows import add_to
from gestalt_perception.kernels.vectors import Vector, dot, norm, row, times
from gestalt_perception.segmentation.regions import (
    CHROMA_SQUARE,
    COLUMNS,
    COUNT,
    HEIGHT,
    HEIGHT_SQUARE,
    HISTOGRAM,
    LAB,
    LIGHTNESS_SQUARE,
    NORMAL,
    POINT,
    SQUARES,
)
from gestalt_perception.types import Array, Superpixels

MAX_NODES = 800  # superpixels that get dense tables; 40 objects have about 200, and only noise has more

# Further columns of a summary
FLATNESS, RADIUS = COLUMNS, COLUMNS + 1
SUMMARY_COLUMNS = COLUMNS + 2


class Scene(NamedTuple):
    """The superpixels of one frame, with all that the MRF reads."""

    labels: Array  # (h, w) uint16; node i has the label i + 1
    sums: Array  # (n, COLUMNS)
    summary: Array  # (n, SUMMARY_COLUMNS)
    objectness: Array  # (n,) log-odds
    arm: Callable[[], Array]  # (n,) log-odds, worked out at the first call: the cuts do not wait for them
    pairs: Array  # (m, 2)
    lengths: Array  # (m,) of the shared border; 0 across an occluder
    affinity: Array  # (m,) log-odds

    def centres(self) -> Array:
        """(n, 3) mean point of each superpixel."""
        return self.summary[:, POINT : POINT + 3]

    def superpixels(self) -> Superpixels:
        """The part that later stages read."""
        return Superpixels(self.labels, self.objectness, self.arm(), self.pairs, self.affinity)


@kernel
def summarise(sums: Array) -> Array:
    """Turn each row of sums into means, in the same columns.

    COUNT stays, NORMAL is the unit normal of the plane through the mean point, SQUARES is the covariance, the other
    squares become standard deviations, and HISTOGRAM sums to 1.
    """
    out = empty((len(sums), SUMMARY_COLUMNS), np.float64)
    for i in range(len(sums)):
        summarise_row(sums, i, out)
    return out


@loop_helper
def summarise_row(sums: Array, i: int, out: Array) -> None:
    """Make `out[i]` the summary of `sums[i]`."""
    share = 1 / sums[i, COUNT]
    for k in range(COLUMNS):
        out[i, k] = sums[i, k] * share
    out[i, COUNT] = sums[i, COUNT]
    out[i, FLATNESS] = flatness = norm(row(out, i, NORMAL)) + 1e-9
    out[i, NORMAL], out[i, NORMAL + 1], out[i, NORMAL + 2] = times(row(out, i, NORMAL), 1 / flatness)
    x, y, z = row(out, i, POINT)
    add_to(out, i, SQUARES, (-x * x, -x * y, -x * z, -y * y, -y * z, -z * z))
    out[i, RADIUS] = math.sqrt(max(out[i, SQUARES] + out[i, SQUARES + 3] + out[i, SQUARES + 5], 1e-8))
    light, a, b = row(out, i, LAB)
    out[i, LIGHTNESS_SQUARE] = math.sqrt(max(out[i, LIGHTNESS_SQUARE] - light * light, 0.0))
    out[i, CHROMA_SQUARE] = math.sqrt(max(out[i, CHROMA_SQUARE] - a * a - b * b, 0.0))
    out[i, HEIGHT_SQUARE] = math.sqrt(max(out[i, HEIGHT_SQUARE] - out[i, HEIGHT] ** 2, 0.0))


@loop_helper
def turn_rows(table: Array, rows: Array, first: int, step: int, block: Array) -> None:
    """Make `block[k]` column k of a table's 16 rows `rows[first::step]`, of which the last may serve many times."""
    for column in range(0, len(block), LANES):
        for lane in range(LANES):
            i = rows[unsigned(min(first + lane * step, rows.size - step + first % step))]
            store(block, (column + lane, 0), load(table, (i, column)))
        transpose(block, (column, 0))


@loop_helper
def vectors(block: Array, column: int) -> tuple[Lanes, Lanes, Lanes]:
    """Three neighbouring columns of the rows that `turn_rows` has taken."""
    return load(block, (column, 0)), load(block, (column + 1, 0)), load(block, (column + 2, 0))


@helper
def spread(upper: Vector, lower: Vector, direction: Vector) -> float:
    """The standard deviation of a region's points along a unit direction, from the two halves of its SQUARES."""
    (xx, xy, xz), (yy, yz, zz) = upper, lower
    turned = dot((xx, xy, xz), direction), dot((xy, yy, yz), direction), dot((xz, yz, zz), direction)
    return math.sqrt(max(dot(turned, direction), 1e-10))


@loop_helper
def shared_color(first: Array, i: int, second: Array, j: int) -> float:
    """The intersection of two regions' colour histograms, in [0, 1]."""
    low, high = HISTOGRAM, HISTOGRAM + COLOR_BINS - LANES  # these lanes overlap
    rest = where(counting(high) >= low + LANES, min(load(first, (i, high)), load(second, (j, high))), 0)
    return total(min(load(first, (i, low)), load(second, (j, low))) + rest)
