"""The large flat faces among the cells, each seen square on and turned so that its lines run along the axes."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.geometry.level import level_frame
from gestalt_perception.geometry.projection import project
from gestalt_perception.kernels.graph import merge
from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.kernels.vectors import dot, minus, row
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.summary import summarise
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


class Face(NamedTuple):
    """A face, and its picture."""

    number: int  # of its group of cells
    picture: Array  # (rows, columns, 3) RGB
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
    groups, _ = merge(pairs, evidence, lengths, normals, 0.0, math.cos(_MAX_FACE_TURN))
    large = np.flatnonzero(np.bincount(groups, regions.sums[:, r.COUNT]) >= _MIN_PIXELS)
    members = groups == large[:, None]
    wholes = summarise(members @ regions.sums)
    covariances = wholes[:, r.SQUARES + np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])]
    faces = []
    for number, member, whole, normal in zip(
        large, members, wholes, np.linalg.eigh(covariances)[1][..., 0], strict=True
    ):
        centre = whole[r.POINT : r.POINT + 3]
        facing = -normal @ centre / math.sqrt(centre @ centre)
        if abs(facing) > _MIN_FACING:
            axes = _axes(cloud, cells, member, summary[member], normal * np.sign(facing))
            faces += _face(cloud, int(number), summary[member, r.POINT : r.POINT + 3], centre, axes, abs(facing))
    return groups, faces


@kernel
def _coplanar_pairs(s: Array, belief: Array, pairs: Array, borders: Array, focal: float) -> tuple[Array, Array, Array]:
    """The pairs of likely cells of objects, their borders' lengths, and a number that is positive within a plane."""
    kept, lengths, evidence, count = np.empty_like(pairs), np.empty(len(pairs), f32), np.empty(len(pairs), f32), 0
    for edge in range(len(pairs)):
        i, j = pairs[edge, 0], pairs[edge, 1]
        if min(belief[i], belief[j]) > _MIN_BELIEF:
            first, second = row(s, i, r.NORMAL), row(s, j, r.NORMAL)
            across = minus(row(s, j, r.POINT), row(s, i, r.POINT))
            step = abs(dot(first, across) + dot(second, across)) / 2 * focal / s[i, r.POINT + 2]
            turn = (1 - dot(first, second)) / (1 - math.cos(_MAX_TURN))
            kept[count, 0], kept[count, 1], lengths[count] = i, j, borders[edge, r.LENGTH]
            evidence[count] = max(1 - turn - (step / _MAX_STEP) ** 2, -2.0)
            count += 1
    return kept[:count], lengths[:count], evidence[:count]


def _axes(cloud: Cloud, cells: Array, member: Array, summary: Array, normal: Array) -> Array:
    """Rows x, y and z of a frame on the face, with most of its edges along x or y."""
    axes, pixels = level_frame(normal[None]), summary[:, r.U : r.V + 1]
    left, top = np.maximum(pixels.min(axis=0).astype(int) - 4, 1)
    right, bottom = np.minimum(pixels.max(axis=0).astype(int) + 5, np.subtract(cells.shape[::-1], 1))
    angle = _edge_angle(cloud.lab[0], cloud.points, cells, member, axes, (left, top, right, bottom))
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]]) @ axes


@kernel
def _edge_angle(light: Array, points: Array, cells: Array, member: Array, axes: Array, box: tuple[int, ...]) -> float:
    """The mean direction of the gradients within the plane, where a quarter turn makes no difference."""
    real = imaginary = 0.0
    for v in range(box[1], box[3]):
        above, here, below = light[v - 1], light[v], light[v + 1]
        for u in range(box[0], box[2]):
            before, x, after = unsigned(u - 1), unsigned(u), unsigned(u + 1)
            if cells[v, x] < 0 or not member[unsigned(cells[v, x])]:
                continue
            falling, rising = below[after] - above[before], above[after] - below[before]  # Scharr's even weights
            du = (here[after] - here[before]) * 0.625 + (falling + rising) * 0.1875
            dv = (below[x] - above[x]) * 0.625 + (falling - rising) * 0.1875
            gradient = du, dv, -(du * points[0, v, x] + dv * points[1, v, x]) / points[2, v, x]
            a, b = dot(gradient, row(axes, 0, 0)), dot(gradient, row(axes, 1, 0))
            square = a * a + b * b + 1e-6
            weight = 1 / (square * (square + _SHARP))
            real, imaginary = (
                real + (square**2 - 8 * (a * b) ** 2) * weight,
                imaginary + 4 * a * b * (a * a - b * b) * weight,
            )
    return math.atan2(imaginary, real) / 4


def _face(cloud: Cloud, number: int, points: Array, centre: Array, axes: Array, facing: float) -> list[Face]:
    pitch = centre[2] / (cloud.camera.fx * _ZOOM)
    places = (points - centre) @ axes[:2].T / pitch
    low = places.min(axis=0) - _MARGIN
    columns, rows = (places.max(axis=0) + _MARGIN - low).astype(int).tolist()
    origin, corners = centre + low * pitch @ axes[:2], np.array([[0, 0], [columns, 0], [columns, rows], [0, rows]], f32)
    in_space = origin + corners * pitch @ axes[:2]
    if max(columns, rows) > _MAX_SIDE or in_space[:, 2].min() < 0.3 * centre[2]:
        return []
    view = cv2.getPerspectiveTransform(corners, project(cloud.camera, in_space).astype(f32))
    y, x = np.divide(cloud.frame.depth.shape, cloud.allowed.shape)
    to_frame = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ view
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture = cv2.warpPerspective(cloud.frame.color, to_frame, (columns, rows), None, flags, cv2.BORDER_REPLICATE)
    placing = np.column_stack([axes, -axes @ origin]) / ((pitch,), (pitch,), (1,))
    return [Face(number, picture, placing, view, pitch, facing)]
