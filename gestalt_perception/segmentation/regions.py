"""Statistics of regions and of their borders. All are sums or maxima, so merging needs no second look at the pixels."""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry import heights
from gestalt_perception.geometry.color import COLOR_BINS, color_bin
from gestalt_perception.kernels.graph import contract, find_edge, new_edges
from gestalt_perception.kernels.jit import f32, helper, kernel, signed, unsigned
from gestalt_perception.kernels.rows import add_to
from gestalt_perception.kernels.vectors import column, dot, minus, norm, squash
from gestalt_perception.segmentation.beneath import look_beneath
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
LENGTH, GAP, STEP, STEP_SIZE, TOUCH, BEND, CONVEX, LIGHT_STEP, HUE_STEP, WIDE_STEP, LIGHT, LEVEL, AFFINITY = range(13)
SEAM, ONE_PIECE, BORDER_COLUMNS = 13, 14, 15  # along a seam, by its probability; within one piece of a face with seams

_MAX_GAP = 14  # pixels of missing depth across which two regions are still neighbours


class Regions(NamedTuple):
    """A region adjacency graph."""

    sums: Array  # (n, COLUMNS) float64
    maxima: Array  # (n, 5) over its cells: ± height, ± distance outside the support, nearness to the image's edge
    pairs: Array  # (m, 2) int32, the lower number first
    borders: Array  # (m, BORDER_COLUMNS) float32


def measure_cells(cloud: Cloud, support: Support, cells: Array, count: int) -> Regions:
    """Gather the statistics of an image of cells."""
    (rows, columns), height = cells.shape, support.height
    points, normals, lab = (planes.reshape(3, -1) for planes in (cloud.points, cloud.normals, cloud.lab))
    sums = np.zeros((count, COLUMNS))
    images = height.ravel(), support.standing.ravel(), cloud.allowed.ravel(), cloud.seen.ravel()
    bounds = _sum_pixels(cells, points, normals, lab, *images, sums)
    pairs, borders = _sum_borders(cells, bounds, points, normals, lab, height.ravel(), f32(cloud.camera.fx), sums)
    means = (sums[:, : HEIGHT + 1] / sums[:, :1]).T.astype(f32, order="C")
    outside = heights.distance_outside(support, means[POINT : POINT + 3])
    if support.outlines:
        sums[:, BENEATH : BENEATH + 3] = (
            look_beneath(cloud, support, height, means[POINT : POINT + 3], means[HEIGHT]) * sums[:, :1]
        )
    y, x = support.color.shape[:2]
    ground = support.color[(means[V] * (y / rows)).astype(int), (means[U] * (x / columns)).astype(int)]
    sums[:, GROUND : GROUND + 3] = ground * sums[:, :1] if support.outlines else sums[:, LAB : LAB + 3]
    nearness = np.maximum(np.abs(means[U] / columns - 0.5), np.abs(means[V] / rows - 0.5))
    return Regions(sums, np.stack([means[HEIGHT], -means[HEIGHT], outside, -outside, nearness], 1), pairs, borders)


def join_regions(regions: Regions, groups: Array, count: int) -> Regions:
    """The graph in which each group of regions has become one."""
    pairs, rows = contract(regions.pairs, groups)
    joined = Regions(
        np.zeros((count, COLUMNS)),
        np.full((count, regions.maxima.shape[1]), -np.inf, f32),
        pairs,
        np.zeros((len(pairs), BORDER_COLUMNS), f32),
    )
    _join(*regions, groups, rows, joined.sums, joined.maxima, joined.borders)
    return joined


@kernel
def _join(
    sums: Array, maxima: Array, pairs: Array, borders: Array, groups: Array, rows: Array,
    new_sums: Array, new_maxima: Array, new_borders: Array,
) -> None:  # fmt: skip
    for i in range(len(sums)):
        for k in range(COLUMNS):
            new_sums[groups[i], k] += sums[i, k]
        for k in range(maxima.shape[1]):
            new_maxima[groups[i], k] = max(new_maxima[groups[i], k], maxima[i, k])
    for i in range(len(pairs)):
        if rows[i] >= 0:
            flipped = groups[pairs[i, 0]] > groups[pairs[i, 1]]
            for k in range(BORDER_COLUMNS):
                new_borders[rows[i], k] += -borders[i, k] if flipped and k == STEP else borders[i, k]


@kernel
def _sum_pixels(
    cells: Array, points: Array, normals: Array, lab: Array, height: Array, standing: Array, allowed: Array,
    seen: Array, sums: Array,
) -> tuple[int, int, int, int]:  # fmt: skip
    """Fill `sums`, and return the left, top, right and bottom of all cells."""
    left, top, right, bottom = cells.shape[1], cells.shape[0], 0, 0
    for v in range(cells.shape[0]):
        for u in range(cells.shape[1]):
            if cells[v, u] < 0:
                continue
            left, top, right, bottom = min(left, u), min(top, v), max(right, u + 1), v + 1
            cell, i = unsigned(cells[v, u]), unsigned(v * cells.shape[1] + u)
            x, y, z = np.float64(points[0, i]), np.float64(points[1, i]), np.float64(points[2, i])
            light, a, b = np.float64(lab[0, i]), np.float64(lab[1, i]), np.float64(lab[2, i])
            h, raised = np.float64(height[i]), standing[i] & heights.RAISED > 0
            add_to(sums, cell, COUNT, (1, u, v, x, y, z, *column(normals, i), light, a, b, h, raised, allowed[i], 0))
            add_to(sums, cell, SQUARES, (x * x, x * y, x * z, y * y, y * z, z * z, light * light, a * a + b * b))
            add_to(sums, cell, HEIGHT_SQUARE, (h * h, standing[i] & heights.COLORED > 0, not seen[i]))
            sums[cell, unsigned(HISTOGRAM + color_bin(light, a, b))] += 1
    return left, top, right, bottom


@kernel
def _sum_borders(
    cells: Array, bounds: tuple[int, int, int, int], points: Array, normals: Array, lab: Array, height: Array,
    focal: float, sums: Array,
) -> tuple[Array, Array]:  # fmt: skip
    """Walk each row, then each column within `bounds`, and add every change of cell to that pair's border."""
    flat, depth, capacity = cells.ravel(), points[2], 8 * len(sums)
    edges, borders, total = new_edges(len(sums), capacity), np.zeros((capacity, BORDER_COLUMNS), f32), 0
    rows, columns = cells.shape
    left, top, right, bottom = bounds
    for start, stop, length, line_step, step in ((top, bottom, columns, columns, 1), (left, right, rows, 1, columns)):
        for line in range(start, stop):
            last, before = -1, -1  # the place and the cell of the last pixel with depth
            for place in range(length):
                b = line * line_step + place * step
                if depth[unsigned(b)] == 0:
                    continue
                cell, gap = signed(flat[unsigned(b)]), place - last - 1
                if cell != before or (gap > 0 and cell >= 0):
                    kind = ON_EDGE if last < 0 and gap < length // 10 else (ON_HOLE if gap > 0 else ON_OPEN)
                    if gap > 0 or min(cell, before) < 0:
                        for side in (cell, before):
                            if side >= 0:
                                sums[side, kind] += 1
                                sums[side, ON_VOID] += gap > _MAX_GAP and kind == ON_HOLE
                    low, high = min(cell, before), max(cell, before)
                    if 0 <= low < high and gap <= _MAX_GAP:
                        edge, total = find_edge(edges, total, low, high)
                        if edge >= 0:
                            a = b - (gap + 1) * step
                            ends = a - step * (last > 0), a, b, b + step * (place < length - 1)
                            _add_crossing(borders, edge, ends, gap, before == low, points, normals, lab, height, focal)
                last, before = place, cell
            if before >= 0:
                sums[before, ON_EDGE if length - 1 - last < length // 10 else ON_HOLE] += 1
                sums[before, ON_VOID] += length - 1 - last >= length // 10
    return edges[0][:total], borders[:total]


@helper
def _add_crossing(
    borders: Array, edge: int, ends: tuple[int, int, int, int], gap: int, forward: bool,
    points: Array, normals: Array, lab: Array, height: Array, focal: float,
) -> None:  # fmt: skip
    """`ends` are the pixels a and b on either side of a border, between their outer neighbours."""
    outer_a, a, b, outer_b = unsigned(ends[0]), unsigned(ends[1]), unsigned(ends[2]), unsigned(ends[3])
    across, turn = (
        minus(column(points, b), column(points, a)),
        minus(column(normals, outer_b), column(normals, outer_a)),
    )
    step = across[2] * focal / points[2, a]
    change, wide = minus(column(lab, b), column(lab, a)), minus(column(lab, outer_b), column(lab, outer_a))
    shape = (
        1, gap, squash(step if forward else -step, f32(3)), squash(abs(step), f32(3)), abs(step) < 2 + gap,
        norm(turn), dot(turn, across) / norm(across),
    )  # fmt: skip
    color = (
        squash(abs(change[0]), f32(6)), squash(math.sqrt(change[1] ** 2 + change[2] ** 2), f32(5)),
        squash(norm(wide), f32(15)), min(lab[0, a], lab[0, b]),
    )  # fmt: skip
    add_to(borders, edge, LENGTH, (*shape, *color, min(height[a], height[b])))
