"""Statistics of regions and of their borders. All are sums or maxima, so merging needs no second look at the pixels."""

from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry import heights
from gestalt_perception.geometry.color import COLOR_BINS, color_bin
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.graph import contract
from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.kernels.lanes import LANES, counting, load, store, where
from gestalt_perception.kernels.rows import add_to, put
from gestalt_perception.kernels.threads import beside
from gestalt_perception.kernels.vectors import row, times
from gestalt_perception.segmentation.beneath import look_beneath
from gestalt_perception.segmentation.borders import BORDER_COLUMNS, OUTLINE_COLUMNS, measure_borders
from gestalt_perception.types import Array, Cloud, Support

# Columns of `Regions.sums`. POINT, NORMAL and LAB take three, SQUARES six (xx xy xz yy yz zz).
COUNT, U, V, POINT, NORMAL, LAB, HEIGHT, RAISED, ALLOWED, BELIEF = 0, 1, 2, 3, 6, 9, 12, 13, 14, 15
SQUARES, LIGHTNESS_SQUARE, CHROMA_SQUARE, HEIGHT_SQUARE = 16, 22, 23, 24
UNLIKE, UNSEEN = 25, 26  # pixels of another colour than the support, and pixels whose depth is only bridged
ON_OPEN, ON_HOLE, ON_EDGE = 27, 28, 29  # pixels of outline against unclustered pixels, missing depth, the image's edge
ON_VOID = 30  # and against missing depth that is more than a shadow
BENEATH = 31  # three: the support is seen beneath, is seen not to be there, or that place is out of the image
GROUND = 34  # three: the colour of the open support there
HISTOGRAM = 37
COLUMNS = HISTOGRAM + COLOR_BINS

# Columns of `Regions.borders`. STEP is the only one with a direction: positive where the second region is behind.
LENGTH, GAP, STEP, STEP_SIZE, TOUCH, BEND, CONVEX, LIGHT_STEP, HUE_STEP, WIDE_STEP, LIGHT, LEVEL = range(12)
DARK_LINE, LIGHT_LINE, PROMINENCE = 12, 13, 14
AFFINITY, SEAM, ONE_PIECE = 16, 17, 18  # along a seam, by its probability; within one piece of a face with seams

_MAXIMA = 5
_MANY_CELLS = 600  # from which a second thread pays


class Regions(NamedTuple):
    """A region adjacency graph."""

    sums: Array  # (n, COLUMNS) float64
    maxima: Array  # (n, 5) over its cells: ± height, ± distance outside the support, nearness to the image's edge
    pairs: Array  # (m, 2) int32, the lower number first
    borders: Array  # (m, BORDER_COLUMNS) float32


def measure_cells(cloud: Cloud, support: Support, cells: Array, count: int) -> Regions:
    """Gather the statistics of an image of cells."""
    images = cloud.points, cloud.normals, cloud.lab, support.height, support.standing, cloud.allowed, cloud.seen
    summed = beside(_sum_pixels, cells, count, *images, when=count >= _MANY_CELLS)
    pairs, borders, outlines = measure_borders(cloud, support.height, cells, count)
    sums = summed()
    means, maxima = _locate(sums, outlines, support.color, bool(support.outlines), cells.shape)
    if support.outlines:
        maxima[:, 2] = outside = heights.distance_outside(support, means[:3])
        maxima[:, 3] = -outside
        sums[:, BENEATH : BENEATH + 3] = look_beneath(cloud, support, means)
    return Regions(sums, maxima, pairs, borders)


def join_regions(regions: Regions, groups: Array, count: int) -> Regions:
    """The graph in which each group of regions has become one."""
    pairs, rows = contract(regions.pairs, groups)
    borders = _join_borders(regions.pairs, regions.borders, groups, rows, len(pairs))
    return Regions(*join_nodes(regions.sums, regions.maxima, groups, count), pairs, borders)


@kernel
def join_nodes(sums: Array, maxima: Array, groups: Array, count: int) -> tuple[Array, Array]:
    """The sums and the maxima of each group."""
    new_sums, new_maxima = full((count, COLUMNS), 0, np.float64), full((count, _MAXIMA), -np.inf, f32)
    for i in range(len(sums)):
        group = unsigned(groups[i])
        for k in range(COLUMNS):
            new_sums[group, k] += sums[i, k]
        for k in range(_MAXIMA):
            new_maxima[group, k] = max(new_maxima[group, k], maxima[i, k])
    return new_sums, new_maxima


@kernel
def _join_borders(pairs: Array, borders: Array, groups: Array, rows: Array, count: int) -> Array:
    joined = full((count + 1, BORDER_COLUMNS), 0, f32)  # the first takes the borders within groups
    for i in range(len(pairs)):
        is_flipped = groups[unsigned(pairs[i, 0])] > groups[unsigned(pairs[i, 1])]
        for k in range(0, BORDER_COLUMNS, LANES):
            part, place = load(borders, (i, k)), (rows[i] + 1, k)
            store(joined, place, load(joined, place) + where((counting(k) == STEP) & is_flipped, -part, part))
    return joined[1:]


@kernel
def _sum_pixels(
    cells: Array, count: int, points: Array, normals: Array, lab: Array, height: Array, standing: Array,
    allowed: Array, seen: Array,
) -> Array:  # fmt: skip
    sums = full((count, COLUMNS), 0, np.float64)
    for v in range(cells.shape[0]):
        for u in range(cells.shape[1]):
            if cells[v, u] < 0:
                continue
            cell, flags = unsigned(cells[v, u]), standing[v, u]
            x, y, z = np.float64(points[0, v, u]), np.float64(points[1, v, u]), np.float64(points[2, v, u])
            light, a, b = np.float64(lab[0, v, u]), np.float64(lab[1, v, u]), np.float64(lab[2, v, u])
            h, normal = np.float64(height[v, u]), (normals[0, v, u], normals[1, v, u], normals[2, v, u])
            raised, unlike = flags & heights.RAISED > 0, flags & heights.COLORED > 0
            add_to(sums, cell, COUNT, (1, u, v, x, y, z, *normal, light, a, b, h, raised, allowed[v, u], 0))
            add_to(sums, cell, SQUARES, (x * x, x * y, x * z, y * y, y * z, z * z, light * light, a * a + b * b))
            add_to(sums, cell, HEIGHT_SQUARE, (h * h, unlike, not seen[v, u], 0))
            sums[cell, unsigned(HISTOGRAM + color_bin(light, a, b))] += 1
    return sums


@kernel
def _locate(
    sums: Array, outlines: Array, ground: Array, has_support: bool, shape: tuple[int, int]
) -> tuple[Array, Array]:
    """Add the outlines and the ground to `sums`. Returns (5, n) points, heights and counts, and the maxima."""
    means, maxima = empty((5, len(sums)), f32), empty((len(sums), _MAXIMA), f32)
    for i in range(len(sums)):
        count = sums[i, COUNT]
        u, v, height = sums[i, U] / (count * shape[1]), sums[i, V] / (count * shape[0]), sums[i, HEIGHT] / count
        means[0, i], means[1, i], means[2, i] = times(row(sums, i, POINT), 1 / count)
        means[3, i], means[4, i] = height, count
        put(maxima, i, 0, (height, -height, 0, 0, max(abs(u - 0.5), abs(v - 0.5))))
        for k in range(OUTLINE_COLUMNS):
            sums[i, ON_OPEN + k] = outlines[i, k]
        y, x = unsigned(v * ground.shape[0] + 1e-9), unsigned(u * ground.shape[1] + 1e-9)
        for k in range(3):
            sums[i, GROUND + k] = ground[y, x, k] * count if has_support else sums[i, LAB + k]
    return means, maxima
