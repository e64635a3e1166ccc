"""The cues that tell a support from a wall, the floor below or the lid of a box."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, i32, kernel, loop_helper
from gestalt_perception.kernels.rows import put_cues
from gestalt_perception.kernels.vectors import Vector, column, dot, minus, norm, row, single, squash, times
from gestalt_perception.models.cues import Cues, Schema
from gestalt_perception.models.network import CueGraph
from gestalt_perception.support.planes import Planes
from gestalt_perception.types import Array

_BANDS = np.array([-0.3, -0.04, -0.012, 0.012, 0.04, 0.12, 0.3, 0.5], f32)  # limits of the bands of height, in metres
_STEP = 0.01  # metres above or below a plane, beside it
_BAND_COUNT = len(_BANDS) + 1
_OWN = Cues.of(
    plane="""central on_edge size normal_x normal_y normal_z offset distance spread coverage centre_x centre_y facing
        largest area"""
)
_BAND = Cues.of(bands=" ".join(f"band_{k}" for k in range(_BAND_COUNT)))  # how much lies at each height
PLANE_CUES = _OWN + _BAND.under("view") + _BAND.under("over") + _BAND.under("loose")
PLANE_CUES += Cues.of(standing="facing_down facing_sideways slanted facing_up")
_RIM = Cues.of(rim="rim_above rim_below rim_hole rim_edge rim_length", color="lightness print sharp_print")
PLANE_CUES += _RIM
PLANE_PAIR_CUES = Cues.of(plane="parallel angle square other_above own_above other_over own_over distance")
SUPPORT = Schema("support", (PLANE_CUES, PLANE_PAIR_CUES), (32, 32))


def describe_planes(found: Planes) -> CueGraph:
    """The complete graph of the planes."""
    count = len(found.planes)
    pairs = np.array([(i, j) for j in range(count) for i in range(j)], np.int32).reshape(-1, 2)
    own, counts = np.zeros((count, len(_OWN)), f32), np.empty((count, len(PLANE_CUES) - len(_OWN) - len(_RIM)), f32)
    edges = np.zeros((2 * len(pairs), len(PLANE_PAIR_CUES)), f32)
    rims = np.empty((count, len(_RIM)), f32)
    _describe_rims(found.planes, found.owner, found.points, found.lab, rims)
    scratch, kinds = np.zeros((3, found.owner.size), f32), np.empty((2, found.owner.size), i32)
    _describe(*found[:4], found.sizes, found.centres, found.spreads, pairs, scratch, kinds, own, counts, edges)
    return CueGraph(np.hstack([own, np.sqrt(counts), rims]), edges, pairs)


@kernel
def _describe_rims(planes: Array, owner: Array, points: Array, lab: Array, out: Array) -> None:
    """Around a floor things rise, and around the top of the goods they fall away. Goods are printed, too."""
    rows, columns = owner.shape
    sums = full((len(planes), 8), 1e-3, f32)  # above, below, hole, edge; then samples, lightness, change, sharp change
    for i in range(owner.size):
        y, x = divmod(i, columns)
        k = owner[y, x]
        for side in range(4 if k >= 0 else 0):
            v, u = y + (side == 0) * 2 - (side == 1) * 2, x + (side == 2) * 2 - (side == 3) * 2
            sums[k, 4], sums[k, 5] = sums[k, 4] + 1, sums[k, 5] + lab[0, i]
            if not (0 <= v < rows and 0 <= u < columns):
                sums[k, 3] += 1
            elif owner[v, u] == k:
                change = norm(minus(column(lab, i), column(lab, v * columns + u)))
                sums[k, 6], sums[k, 7] = sums[k, 6] + squash(change, 8.0), sums[k, 7] + (change > 15)
            else:
                height = dot(row(planes, k, 0), column(points, v * columns + u)) + planes[k, 3]
                kind = 2 if owner[v, u] == -2 else int(height < 0)
                sums[k, kind] += kind == 2 or abs(height) > _STEP
    for k in range(len(planes)):
        rim = sums[k, 0] + sums[k, 1] + sums[k, 2] + sums[k, 3]
        within = max(sums[k, 4] - rim, 1.0)
        look = sums[k, 5] / sums[k, 4] / 100, sums[k, 6] / within, sums[k, 7] / within
        put_cues(out, k, 0, (*times(row(sums, k, 0), 1 / rim), sums[k, 3] / rim, rim / sums[k, 4], *look))


@kernel
def _describe(
    planes: Array, owner: Array, points: Array, normals: Array, sizes: Array, centres: Array, spreads: Array,
    pairs: Array, scratch: Array, kinds: Array, own: Array, counts: Array, edges: Array,
) -> None:  # fmt: skip
    rows, columns = owner.shape
    over = empty((len(planes), len(planes)), np.float64)
    flat, centrality, is_over, loose = owner.ravel(), scratch[0], scratch[1], scratch[2]
    valid = central = 1e-6
    for y in range(rows):
        for x in range(columns):
            i, k = y * columns + x, owner[y, x]
            if k > -2:
                centrality[i] = max(0.0, 1 - 5 * (((x + 0.5) / columns - 0.5) ** 2 + ((y + 0.5) / rows - 0.5) ** 2))
                valid, central = valid + 1, central + centrality[i]
            if k >= 0:
                own[k, 0] += centrality[i]
                own[k, 1] += min(x, y, columns - 1 - x, rows - 1 - y) < 3
    for k in range(len(planes)):
        normal, offset, centre = row(planes, k, 0), planes[k, 3], row(centres, k, 0)
        cues = (
            math.sqrt(own[k, 0] / central), own[k, 1] / sizes[k], math.sqrt(sizes[k] / valid), abs(normal[0]),
            normal[1], normal[2], squash(offset, 0.5), squash(centre[2], 1.0), squash(spreads[k], 0.3),
            valid / owner.size, abs(centre[0]) / centre[2], centre[1] / centre[2], offset / norm(centre), k == 0,
            squash(sizes[k] * centre[2] ** 3 / offset / owner.size, 0.3),
        )  # fmt: skip
        put_cues(own, k, 0, cues)
        _classify(k, flat, points, normals, single(normal), single(centre), f32(spreads[k]), kinds, is_over)
        for i in range(owner.size):
            loose[i] = is_over[i] * centrality[i] * f32(flat[i] < 0)
        for band in range(_BAND_COUNT):
            counts[k, band] = _sum_of(kinds[0], band, centrality) / central
            counts[k, _BAND_COUNT + band] = _sum_of(kinds[0], band, is_over) / valid
            counts[k, 2 * _BAND_COUNT + band] = _sum_of(kinds[0], band, loose) / central
        for way in range(4):
            counts[k, 3 * _BAND_COUNT + way] = _sum_of(kinds[1], way, is_over) / valid
        for other in range(len(planes)):
            over[k, other] = _sum_of(flat, other, is_over) / sizes[other]
    for edge in range(len(edges)):
        i, j = pairs[edge // 2, edge % 2], pairs[edge // 2, 1 - edge % 2]
        away, facing = minus(row(centres, j, 0), row(centres, i, 0)), dot(row(planes, i, 0), row(planes, j, 0))
        pair = (
            facing, squash(1 - facing, 0.02), squash(abs(facing), 0.1), squash(dot(row(planes, i, 0), away), 0.1),
            squash(-dot(row(planes, j, 0), away), 0.1), over[i, j], over[j, i], squash(norm(away), 0.4),
        )  # fmt: skip
        put_cues(edges, edge, 0, pair)


@loop_helper
def _classify(
    k: int, owner: Array, points: Array, normals: Array, normal: Vector, centre: Vector, spread: float, kinds: Array,
    is_over: Array,
) -> None:  # fmt: skip
    """For each sample off plane k: its band, the way that it faces if it stands there, and whether it is over it."""
    for i in range(owner.size):
        away = minus(column(points, i), centre)
        height, facing = dot(normal, away), dot(normal, column(normals, i))
        band, is_other = 0, (owner[i] != -2) & (owner[i] != k)
        for limit in range(len(_BANDS)):
            band += height > _BANDS[limit]
        way = (facing > f32(-0.3)) + (facing > f32(0.3)) + (facing > f32(0.9))
        kinds[0, i], kinds[1, i] = band if is_other else -1, way if (height > f32(0.012)) & (height < f32(0.3)) else -1
        is_over[i] = is_other & (dot(away, away) - height * height < f32(2) * spread * spread)


@kernel
def _sum_of(kinds: Array, kind: int, weights: Array) -> float:
    """A pass for each kind vectorises, which adding to a histogram does not."""
    total = f32(0)
    for i in range(kinds.size):
        total += weights[i] * f32(kinds[i] == i32(kind))
    return total
