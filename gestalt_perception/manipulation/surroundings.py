"""What a gripper may meet: the seen points in the level frame (z is up), and the places that were not seen."""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry.sight import lens_of, pixel_of
from gestalt_perception.kernels.jit import f32, i32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.vectors import UNIT, Vector, column, cross, dot, fixed, minus, norm, row, single
from gestalt_perception.manipulation.boxes import FAR, place
from gestalt_perception.types import Array, Cloud

APPROACH = 0.1  # length of the straight approach that is kept free
REACH = 0.4  # from an object, beyond which nothing is in a gripper's way
FREE, OWN_SHADOW, SHADOW, DROPOUT, HOLE, OUT_OF_VIEW = range(6)  # what the camera says about a place
TILE = 10  # pixels; a tile's points are numbered in one byte
LANES = 16  # a loop over a tile may read this many points too far
_VOXEL = 0.004
_SLOTS = 2048  # of the table that remembers the last voxels
_HALO = 3  # pixels by which sensors fatten and smear an outline
_FLYING_JUMP = 5.0  # pixel widths of depth to both neighbours
_DROPOUT = 2  # pixels from measured depth within which a missing pixel is no hole
_TOLERANCE = 0.004

Axes = tuple[Vector, Vector, Vector]  # a gripper's x, y and z


class Surroundings(NamedTuple):
    """One point for each voxel, in the order of the image's tiles, and the images that say what was seen."""

    points: Array  # (3, n)
    owners: Array  # (n,) labels
    tiles: Array  # (m, 6) centre and radius of a ball around each tile's points, and where they start and stop
    depth: Array  # 0 where none was measured
    labels: Array
    level: Array
    lens: Array


def survey(cloud: Cloud, labels: Array, level: Array, floor: float, farthest: float) -> Surroundings:
    """All that rises over the height `floor`, up to a depth of `farthest`. What is excluded is in the way too."""
    lens = lens_of(cloud)
    thinned = _thin(cloud.points, labels, level, lens, floor, farthest + REACH)
    return Surroundings(*thinned, cloud.points[2] * cloud.seen, labels, level, lens)


@kernel
def _thin(
    cloud: Array, labels: Array, level: Array, lens: Array, floor: float, farthest: float
) -> tuple[Array, Array, Array]:
    height, width = labels.shape
    points, owners = np.empty((3, labels.size + LANES), f32), np.empty(labels.size + LANES, i32)
    tiles, voxels = np.empty(((height // TILE + 1) * (width // TILE + 1), 6), f32), np.zeros(_SLOTS, np.int64)
    right, ahead, upward = single(row(level, 0, 0)), single(row(level, 1, 0)), single(row(level, 2, 0))
    xs, ys, zs, raised = cloud[0], cloud[1], cloud[2], np.empty(labels.shape, np.uint8)
    for y in range(height):
        for x in range(width):
            z = zs[y, x]
            over = dot(upward, (xs[y, x], ys[y, x], z)) - f32(floor) - f32(2.5 * lens[12]) * z * z
            raised[y, x] = (z > 0) & (z < f32(farthest)) & (over > f32(0 if labels[y, x] else _TOLERANCE))
    n = m = 0
    for top in range(1, height - 1, TILE):
        for left in range(1, width - 1, TILE):
            first = n
            for y in range(unsigned(top), unsigned(min(top + TILE, height - 1))):
                for x in range(unsigned(left), unsigned(min(left + TILE, width - 1))):
                    if not raised[y, x]:
                        continue
                    seen = xs[y, x], ys[y, x], zs[y, x]
                    point = dot(right, seen), dot(ahead, seen), dot(upward, seen)
                    key = (_cell(point[0]) * 73856093 ^ _cell(point[1]) * 19349663 ^ _cell(point[2]) * 83492791) + 1
                    is_within = labels[y, x] == labels[y, x + unsigned(1)] == labels[y + unsigned(1), x]
                    if voxels[key & (_SLOTS - 1)] == key and is_within:  # a voxel's first point hides no outline
                        continue
                    owner = _owner(labels, zs, int(x), int(y), lens[0])
                    if owner >= 0:
                        voxels[key & (_SLOTS - 1)], owners[n] = key, owner
                        points[0, n], points[1, n], points[2, n] = point
                        n += 1
            if n > first:
                _enclose(points, first, n, tiles, m)
                m += 1
    return points, owners, tiles[:m]


@loop_helper
def _cell(coordinate: float) -> int:
    return int(coordinate * f32(1 / _VOXEL) + f32(4096))


@loop_helper
def _owner(labels: Array, depth: Array, x: int, y: int, focal: float) -> int:
    """The segment that a pixel is in, or in whose smeared outline it lies; -1 if it flies between that and the rest."""
    z, owner = depth[y, x], int(labels[y, x])
    jump = _FLYING_JUMP * z / focal
    for k in range(0 if owner else 18):  # nine pixels far around it, then nine close around it, which win
        step = _HALO if k < 9 else 1
        v = min(max(y + step * (k % 3 - 1), 0), labels.shape[0] - 1)
        u = min(max(x + step * (k // 3 % 3 - 1), 0), labels.shape[1] - 1)
        if labels[v, u] and -jump < z - depth[v, u] < _HALO * jump:
            owner = int(labels[v, u])
    flies = _between(depth[y, x - 1], z, depth[y, x + 1], jump) | _between(depth[y - 1, x], z, depth[y + 1, x], jump)
    joined = 0
    for other in (depth[y, x - 1], depth[y, x + 1], depth[y - 1, x], depth[y + 1, x]):
        joined += abs(other - z) < jump
    return -1 if owner and (flies or not joined) else owner


@loop_helper
def _between(one: float, z: float, other: float, jump: float) -> bool:
    """Whether a depth lies far behind one neighbour's and far before the other's. A hole counts as far away."""
    one, other = one if one > 0 else f32(np.inf), other if other > 0 else f32(np.inf)
    return (min(one, other) < z - jump) & (max(one, other) > z + jump)


@loop_helper
def _enclose(points: Array, first: int, last: int, tiles: Array, tile: int) -> None:
    squares = 0.0
    for axis in range(3):
        low, high = i32(FAR), i32(-FAR)
        for j in range(unsigned(first), unsigned(last)):
            low, high = min(low, fixed(points[axis, j])), max(high, fixed(points[axis, j]))
        tiles[tile, axis] = (low + high) * UNIT / 2
        squares += ((high - low) * UNIT / 2) ** 2
    tiles[tile, 3], tiles[tile, 4], tiles[tile, 5] = math.sqrt(squares), first, last


@loop_helper
def tiles_near(tiles: Array, center: Vector, radius: float, near: Array) -> int:
    """Copy the tiles that reach into a ball, and count them."""
    count = 0
    for tile in range(len(tiles)):
        if norm(minus(row(tiles, tile, 0), center)) < radius + tiles[tile, 3]:
            for i in range(6):
                near[count, i] = tiles[tile, i]
            count += 1
    return count


@loop_helper
def axes_of(closing: Vector, approach: Vector) -> Axes:
    return cross(closing, approach), closing, approach


@loop_helper
def offset(origin: Vector, axes: Axes, x: float, y: float, z: float) -> Vector:
    """The point that has these coordinates in a gripper's frame."""
    a, b, c = axes
    return (
        origin[0] + x * a[0] + y * b[0] + z * c[0],
        origin[1] + x * a[1] + y * b[1] + z * c[1],
        origin[2] + x * a[2] + y * b[2] + z * c[2],
    )


@loop_helper
def overshoot(
    points: Array, tiles: Array, tip: Vector, axes: Axes, front: Vector, rear: Vector, length: float
) -> tuple[float, int]:
    """How far a gripper of some `length` comes in past the first point that it meets, and that point's index.

    `front` and `rear` are two blocks of it: their half sizes in x and y, and how far behind the tip they begin.
    """
    x, y, z, origin = single(axes[0]), single(axes[1]), single(axes[2]), single(tip)
    one, two, back = single(front), single(rear), f32(-length - APPROACH)
    least, index = i32(0), -1
    for tile in range(len(tiles)):
        center, radius = minus(row(tiles, tile, 0), origin), tiles[tile, 3]
        if (
            (dot(z, center) - radius > -one[2])
            | (abs(dot(x, center)) - radius > max(one[0], two[0]))
            | (abs(dot(y, center)) - radius > max(one[1], two[1]))
        ):
            continue
        first, nearest = unsigned(tiles[tile, 4]), i32(0)
        for j in range(unsigned(tiles[tile, 5]) - first):
            point = minus(column(points, first + j), origin)
            u, v, w = abs(dot(x, point)), abs(dot(y, point)), dot(z, point)
            gap = w + one[2] if (u < one[0]) & (v < one[1]) else w + two[2] if (u < two[0]) & (v < two[1]) else f32(0)
            nearest = min(nearest, i32(fixed(gap if w > back else f32(0)) * i32(256) + i32(j)))
        if nearest < least:
            least, index = nearest, int(first) + (nearest & 255)
    return -(least >> 8) * UNIT, index


@loop_helper
def pixel_at(around: Surroundings, point: Vector) -> tuple[int, int, float]:
    """The column, row and depth at which the camera would see a point; the column is -1 if it is out of view."""
    seen = place(around.level, point)
    u, v = pixel_of(around.lens, seen)
    height, width = around.depth.shape
    if seen[2] > 0 and _DROPOUT <= u < width - 1 - _DROPOUT and _DROPOUT <= v < height - 1 - _DROPOUT:
        return int(u + 0.5), int(v + 0.5), seen[2]
    return -1, -1, seen[2]


@loop_helper
def state_of(around: Surroundings, point: Vector, label: int, ground: float) -> int:
    """What the camera says about a place. Missing depth is a mere dropout where depth is measured close by, or where
    the support under the place is seen bare: whatever gives no depth has to stand somewhere.
    """
    depth, state = around.depth, FREE
    for _ in range(2):
        x, y, z = pixel_at(around, point)
        if x < 0:
            return HOLE if state else OUT_OF_VIEW
        measured = depth[y, x]
        if measured == 0:
            sideways = max(depth[y, x - _DROPOUT], depth[y, x + _DROPOUT])
            measured, state = max(sideways, max(depth[y - _DROPOUT, x], depth[y + _DROPOUT, x])), max(state, DROPOUT)
        if measured > z - _TOLERANCE - 2 * around.lens[12] * z * z:
            return min(state, DROPOUT)
        if measured > 0:
            return HOLE if state == HOLE else OWN_SHADOW if around.labels[y, x] == label else SHADOW
        point, state = (point[0], point[1], max(ground + 2 * _TOLERANCE, point[2] - 1)), HOLE
    return HOLE
