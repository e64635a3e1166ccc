"""The large flat faces among the cells, each seen square on and turned so that its lines run along the axes."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.geometry.level import axes_across
from gestalt_perception.geometry.projection import project
from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.graph import merge
from gestalt_perception.kernels.jit import f32, helper, i32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import LANES, counting, each, gather, load_within, total, where
from gestalt_perception.kernels.rows import put
from gestalt_perception.kernels.vectors import Vector, cross, dot, minus, norm, row, times
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.summary import SUMMARY_COLUMNS, summarise_row
from gestalt_perception.types import Array, Cloud

_MIN_PIXELS = 800  # working pixels; less is no room for two cartons
_MIN_BELIEF = -2.5  # log-odds of being object, for each cell
_MIN_FACING = 0.45  # cosine between a face's normal and the line of sight
_MAX_TURN = math.radians(22)  # between neighbouring cells, whose normals are noisy
_MAX_FACE_TURN = math.radians(14)
_MAX_STEP = 1.3  # pixel widths
_ZOOM = 2  # pixels of a face's picture to a working pixel
_MARGIN = 12  # of those, around the centres of its cells
_MAX_SIDE = 1400
_SHARP = 100.0  # square of the gradient of L above which an edge counts no more
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], f32)

_axes_across = helper(axes_across)


class Face(NamedTuple):
    """A face, and how its picture is taken."""

    number: int  # of its group of cells
    size: tuple[int, int]  # columns and rows of the picture
    placing: Array  # (3, 4): from a point to its column and row in the picture, and to its height over the face
    view: Array  # (3, 3) homography from the picture to working pixels
    pitch: float  # metres between pixels of the picture
    facing: float


def find_faces(
    cloud: Cloud, cells: Array, regions: r.Regions, summary: Array, belief: Array
) -> tuple[Array, list[Face]]:
    """The group of each cell, and those groups that are flat, large and turned to the camera."""
    pairs, lengths, evidence = _coplanar_pairs(summary, belief, regions.pairs, regions.borders, cloud.camera.fx)
    normals = np.ascontiguousarray(regions.sums[:, r.NORMAL : r.NORMAL + 3])
    groups, count = merge(pairs, evidence, lengths, normals, (0.0, 0.0), math.cos(_MAX_FACE_TURN))
    sums, _ = r.join_nodes(regions.sums, regions.maxima, groups, count)
    images = cells, cloud.lab[0], cloud.points
    frames, placings, corners = _frame_faces(groups, sums, summary, *images, cloud.camera.fx)
    faces, pixels = [], project(cloud.camera, corners).astype(f32).reshape(-1, 4, 2)
    for (number, columns, rows, pitch, facing), placing, seen in zip(
        frames.tolist(), placings.reshape(-1, 3, 4), pixels, strict=True
    ):
        view = cv2.getPerspectiveTransform(_CORNERS * np.array([columns, rows], f32), seen)
        faces.append(Face(int(number), (int(columns), int(rows)), placing, view, pitch, facing))
    return groups, faces


@kernel
def _coplanar_pairs(s: Array, belief: Array, pairs: Array, borders: Array, focal: float) -> tuple[Array, Array, Array]:
    """The pairs of likely cells of objects, their borders' lengths, and a number that is positive within a plane."""
    kept, lengths, evidence, count = empty(pairs.shape, i32), empty((len(pairs),), f32), empty((len(pairs),), f32), 0
    for edge in range(len(pairs)):
        i, j = unsigned(pairs[edge, 0]), unsigned(pairs[edge, 1])
        if min(belief[i], belief[j]) > _MIN_BELIEF:
            first, second = row(s, i, r.NORMAL), row(s, j, r.NORMAL)
            across = minus(row(s, j, r.POINT), row(s, i, r.POINT))
            step = abs(dot(first, across) + dot(second, across)) / 2 * focal / s[i, r.POINT + 2]
            turn = (1 - dot(first, second)) / (1 - math.cos(_MAX_TURN))
            kept[count, 0], kept[count, 1], lengths[count] = i, j, borders[edge, r.LENGTH]
            evidence[count] = max(1 - turn - (step / _MAX_STEP) ** 2, -2.0)
            count += 1
    return kept[:count], lengths[:count], evidence[:count]


@kernel
def _frame_faces(
    groups: Array, sums: Array, s: Array, cells: Array, light: Array, points: Array, focal: float
) -> tuple[Array, Array, Array]:
    """For each face: its number, columns, rows, pitch and facing; its placing; and its picture's corners in space."""
    most, found = cells.size // _MIN_PIXELS, 0
    frames, placings = empty((most, 5), np.float64), empty((3 * most, 4), np.float64)
    corners, wholes = empty((4 * most, 3), np.float64), empty((len(sums), SUMMARY_COLUMNS), np.float64)
    for number in range(len(sums)):
        if sums[number, r.COUNT] < _MIN_PIXELS:
            continue
        summarise_row(sums, number, wholes)
        centre, normal = _fit_plane(wholes, number)
        facing, pitch = -dot(normal, centre) / norm(centre), centre[2] / (focal * _ZOOM)
        if not facing > _MIN_FACING:
            continue
        x, y = _axes(normal, groups, number, s, cells, light, points)
        (left, right), (top, bottom) = _span(groups, number, s, r.POINT, x), _span(groups, number, s, r.POINT, y)
        columns, rows = int((right - left) / pitch + 2 * _MARGIN), int((bottom - top) / pitch + 2 * _MARGIN)
        left, top, nearest = left / pitch - _MARGIN, top / pitch - _MARGIN, centre[2]
        for k in range(4):
            a, b = (left + columns * _CORNERS[k, 0]) * pitch, (top + rows * _CORNERS[k, 1]) * pitch
            corner = minus(times(normal, dot(normal, centre)), minus(times(x, -a), times(y, b)))
            put(corners, 4 * found + k, 0, corner)
            nearest = min(nearest, corner[2])
        put(frames, found, 0, (number, columns, rows, pitch, facing))
        put(placings, 3 * found, 0, (*times(x, 1 / pitch), -left))
        put(placings, 3 * found + 1, 0, (*times(y, 1 / pitch), -top))
        put(placings, 3 * found + 2, 0, (*normal, -dot(normal, centre)))
        found += max(columns, rows) <= _MAX_SIDE and nearest >= 0.3 * centre[2]
    return frames[:found], placings[: 3 * found], corners[: 4 * found]


@loop_helper
def _fit_plane(s: Array, i: int) -> tuple[Vector, Vector]:
    """The mean point, and the direction of least variance towards the camera, by inverse iteration."""
    centre, normal, a = row(s, i, r.POINT), row(s, i, r.NORMAL), row(s, i, r.SQUARES)
    yy, yz, zz = row(s, i, r.SQUARES + 3)
    b, c = (a[1], yy, yz), (a[2], yz, zz)
    for _ in range(12):
        normal = dot(cross(b, c), normal), dot(cross(c, a), normal), dot(cross(a, b), normal)
        normal = times(normal, 1 / norm(normal))
    return centre, times(normal, -1.0 if dot(normal, centre) > 0 else 1.0)


@loop_helper
def _span(groups: Array, number: int, s: Array, column: int, direction: Vector) -> tuple[float, float]:
    """The least and the most that a group's cells have along a direction, in three columns of their summary."""
    low, high = np.inf, -np.inf
    for i in range(len(groups)):
        if groups[i] == number:
            along = dot(row(s, i, column), direction)
            low, high = min(low, along), max(high, along)
    return low, high


@loop_helper
def _axes(
    normal: Vector, groups: Array, number: int, s: Array, cells: Array, light: Array, points: Array
) -> tuple[Vector, Vector]:
    """Two directions on the face, from the mean direction of its gradients, where a quarter turn is no difference."""
    (x, y), real, imaginary = _axes_across(*normal), each(0), each(0)
    left, right = _span(groups, number, s, r.U, (1.0, 0.0, 0.0))
    top, bottom = _span(groups, number, s, r.U, (0.0, 1.0, 0.0))
    stop = min(int(right) + 5, cells.shape[1] - 1)
    for v in range(max(int(top) - 4, 1), min(int(bottom) + 5, cells.shape[0] - 1)):
        for u in range(max(int(left) - 4, 1), stop, LANES):
            cell = load_within(cells, (v, u))
            is_member = (gather(groups, (0,), max(cell, 0)) == number) & (cell >= 0) & (counting(u) < stop)
            falling = load_within(light, (v + 1, u + 1)) - load_within(light, (v - 1, u - 1))
            rising = load_within(light, (v - 1, u + 1)) - load_within(light, (v + 1, u - 1))
            du = (load_within(light, (v, u + 1)) - load_within(light, (v, u - 1))) * 0.625 + (falling + rising) * 0.1875
            dv = (load_within(light, (v + 1, u)) - load_within(light, (v - 1, u))) * 0.625 + (falling - rising) * 0.1875
            outward = du * load_within(points, (0, v, u)) + dv * load_within(points, (1, v, u))
            gradient = du, dv, -outward / load_within(points, (2, v, u))  # with Scharr's even weights
            a, b = dot(gradient, x), dot(gradient, y)
            square = a * a + b * b + 1e-6
            weight = 1 / (square * (square + _SHARP))
            real += where(is_member, (square * square - 8 * a * a * b * b) * weight, 0)
            imaginary += where(is_member, 4 * a * b * (a * a - b * b) * weight, 0)
    angle = math.atan2(total(imaginary), total(real)) / 4
    turned = minus(times(x, math.cos(angle)), times(y, -math.sin(angle)))
    return turned, cross(normal, turned)
