"""The points that a gripper may meet: about one for each voxel, in the level frame, tile by tile of the image."""

import math

import numpy as np

from gestalt_perception.kernels.jit import f32, i32, kernel, loop_helper, signed, unsigned
from gestalt_perception.kernels.lanes import LANES, bits, load, lowest_bit, padded
from gestalt_perception.kernels.vectors import Vector, column, dot, row, single
from gestalt_perception.types import Array

TILE = 10  # pixels
TOLERANCE = 0.004  # of depths and heights, to which the noise is added
_VOXEL = 0.004
_HALO = 3  # pixels by which sensors fatten and smear an outline
_FLYING_JUMP = 5.0  # pixel widths of depth to both neighbours
_KEPT, _FLYING = 1, 3  # marks of a pixel


@kernel
def thin(
    cloud: Array, labels: Array, level: Array, focal: float, noise: float, floor: float, farthest: float
) -> tuple[Array, Array, Array, Array]:
    """The points over the height `floor` and before the depth `farthest`, as the first fields of `Surroundings`."""
    height, width = labels.shape
    points, owners = np.empty((3, labels.size + LANES), f32), np.empty(labels.size + LANES, i32)
    most, chosen = (height // TILE + 1) * (width // TILE + 1), np.empty(TILE * TILE, i32)
    balls, starts = np.zeros((4, padded(most + 1)), f32), np.zeros(most + 1, i32)
    voxels, marks = np.zeros((2, width + 2), i32), np.empty((TILE, width + LANES), np.uint8)
    axes = single(row(level, 0, 0)), single(row(level, 1, 0)), single(row(level, 2, 0))
    limits, flat, n, m = single((floor, 2.5 * noise, farthest)), labels.reshape(-1), signed(0), signed(0)
    for top in range(1, height - 1, TILE):
        marks[:], start, stop = 0, width, 0
        for y in range(top, min(top + TILE, height - 1)):
            first, last = _find_raised(cloud, flat, y * width, axes[2], limits, marks[y - top, :width])
            voxels[y & 1] = 0
            _mark(cloud, flat, y, first, last, axes, f32(_FLYING_JUMP / focal), voxels, marks[y - top])
            start, stop = min(start, first), max(stop, last)
        for left in range(start, stop, TILE):
            for place in chosen[: _choose(marks, left, chosen)]:
                y, x = place >> 16, place & 0xFFFF
                seen = column(cloud, unsigned((top + y) * width + x))
                owners[n] = labels[top + y, x] or _smeared(labels, cloud, x, top + y, focal)
                points[0, n], points[1, n], points[2, n] = dot(axes[0], seen), dot(axes[1], seen), dot(axes[2], seen)
                n += (marks[y, x] == _KEPT) | (owners[n] == 0)
            if n > starts[m]:
                _enclose(points, starts[m], n, balls, m)
                m += 1
                starts[m] = n
    for j in range(n, n + LANES):  # a loop may read this far
        points[0, j], points[1, j], points[2, j], owners[j] = 0, 0, -1e6, 0
    return points, owners, balls, starts[: m + 1]


@loop_helper
def _find_raised(cloud: Array, labels: Array, start: int, up: Vector, limits: Vector, marks: Array) -> tuple[int, int]:
    """Mark the pixels of a row that rise over the floor, and return the columns that they start and stop at."""
    (floor, noise, farthest), first, last = limits, i32(marks.size), i32(0)
    for x in range(unsigned(1), unsigned(marks.size - 1)):
        i = unsigned(start) + x
        z, least = cloud[2, i], floor if labels[i] else floor + f32(TOLERANCE)
        is_raised = (z > 0) & (z < farthest) & (dot(up, column(cloud, i)) - noise * z * z > least)
        marks[x] = is_raised
        first, last = min(first, i32(x) if is_raised else i32(0xFFFF)), max(last, i32(x) if is_raised else i32(0))
    return first, last + 1


@loop_helper
def _mark(
    cloud: Array, labels: Array, y: int, first: int, last: int, axes: tuple[Vector, Vector, Vector], jump: float,
    voxels: Array, marks: Array,
) -> None:  # fmt: skip
    """Of a row's raised pixels, mark those that fly, and clear those whose voxel a pixel before or above is in."""
    width, here, above = voxels.shape[1] - 2, voxels[y & 1, first:], voxels[~y & 1, first:]
    i, out = y * width + first, marks[first:last]
    xs, ys, zs = cloud[0, i:], cloud[1, i:], cloud[2, i:]
    left, right, up, down = cloud[2, i - 1 :], cloud[2, i + 1 :], cloud[2, i - width :], cloud[2, i + width :]
    for j in range(out.size):
        z, seen = zs[j], (xs[j], ys[j], zs[j])
        is_alone = min(min(abs(left[j] - z), abs(right[j] - z)), min(abs(up[j] - z), abs(down[j] - z))) >= jump * z
        flies = _between(left[j], z, right[j], jump * z) | _between(up[j], z, down[j], jump * z) | is_alone
        voxel = i32(_cell(axes[0], seen) << 22 | _cell(axes[1], seen) << 12 | _cell(axes[2], seen) << 2 | 2)
        here[j + 2] = i32(0) if out[j] == 0 else i32(_KEPT) if flies else voxel
    label, beside, below = labels[i:], labels[i + 1 :], labels[i + width :]
    for j in range(out.size):
        voxel = here[j + 2]
        is_known = (voxel == here[j]) | (voxel == here[j + 1])
        is_known |= (voxel == above[j + 1]) | (voxel == above[j + 2]) | (voxel == above[j + 3])
        is_within = (label[j] == beside[j]) & (label[j] == below[j])  # a voxel's first point hides no outline
        out[j] = _FLYING if voxel == _KEPT else (voxel != 0) & ~(is_known & is_within)


@loop_helper
def _cell(axis: Vector, point: Vector) -> int:
    """Ten bits of a voxel's place along an axis."""
    return i32(dot(axis, point) * f32(1 / _VOXEL) + f32(4096)) & i32(1023)


@loop_helper
def _between(one: float, z: float, other: float, jump: float) -> bool:
    """Whether a depth lies far behind one neighbour's and far before the other's. A hole counts as far away."""
    one, other = one if one > 0 else f32(np.inf), other if other > 0 else f32(np.inf)
    return (min(one, other) < z - jump) & (max(one, other) > z + jump)


@loop_helper
def _choose(marks: Array, left: int, chosen: Array) -> int:
    """List the marked pixels of a tile, each as its row and column in one number, and count them."""
    count = 0
    for y in range(TILE):
        marked = bits(load(marks, (y, left))) & (1 << TILE) - 1
        while marked:
            chosen[count], count, marked = (y << 16) + left + lowest_bit(marked), count + 1, marked & marked - 1
    return count


@loop_helper
def _smeared(labels: Array, cloud: Array, x: int, y: int, focal: float) -> int:
    """The segment in whose smeared outline a pixel lies, or 0."""
    height, width = labels.shape
    z, owner = cloud[2, y * width + x], 0
    jump = _FLYING_JUMP * z / focal
    for step in (_HALO, 1):  # the pixels close around it win
        for u in (max(x - step, 0), x, min(x + step, width - 1)):
            for v in (max(y - step, 0), y, min(y + step, height - 1)):
                label = labels[unsigned(v), unsigned(u)]
                if label and -jump < z - cloud[2, unsigned(v * width + u)] < _HALO * jump:
                    owner = int(label)
    return owner


@loop_helper
def _enclose(points: Array, first: int, last: int, balls: Array, tile: int) -> None:
    low = high = column(points, first)
    for j in range(unsigned(first), unsigned(last)):
        x, y, z = column(points, j)
        low, high = (
            (min(low[0], x), min(low[1], y), min(low[2], z)),
            (max(high[0], x), max(high[1], y), max(high[2], z)),
        )
    for axis in range(3):
        balls[axis, tile] = (low[axis] + high[axis]) / 2
    balls[3, tile] = math.sqrt((high[0] - low[0]) ** 2 + (high[1] - low[1]) ** 2 + (high[2] - low[2]) ** 2) / 2
