"""The points that a gripper may meet: about one for each voxel, in the level frame, tile by tile of the image.

A wall that is seen edge-on gives points on its rim alone. So *curtains* of points hang from the outline of whatever is
no segment, down to where the camera sees that nothing is.
"""

import math

import numpy as np

from gestalt_perception.geometry.sight import pixel_of
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, i32, kernel, loop_helper, signed, unsigned
from gestalt_perception.kernels.lanes import LANES, Lanes, bits, counting, each, load, lowest_bit, padded, store, where
from gestalt_perception.kernels.vectors import column
from gestalt_perception.manipulation.boxes import place, turned
from gestalt_perception.types import Array

TOLERANCE = 0.004  # of depths and heights, to which the noise is added
_VOXEL = 0.004
_HALO = 3  # pixels by which sensors fatten and smear an outline
TILE = LANES - 2 * _HALO  # pixels
_FLYING_JUMP = 5.0  # pixel widths of depth to both neighbours
_KEPT, _FLYING = 1, 2  # marks of a pixel
_CELLS = 256  # along an axis, after which the voxels' numbers repeat: they must be exact in float32
_MESH = 0.012  # between the points of curtains
_DROP = 0.03  # the least at an outline that has one
_OUT_OF_REACH = 0.3  # of the last depths: a hand gets there only high up
_LONGEST, _MOST_HUNG = 25, 16384  # points of one, and of all
_PAD = 1  # before a row of voxels


@kernel
def thin(
    cloud: Array, seen: Array, labels: Array, level: Array, lens: Array, floor: float, farthest: float
) -> tuple[Array, Array, Array, Array]:
    """The points over the height `floor` and before the depth `farthest`, as the first fields of `Surroundings`."""
    (height, width), focal, noise, room = labels.shape, lens[0], lens[12], labels.size + _MOST_HUNG + LANES
    points, owners = empty((3, room), f32), empty((room,), i32)
    most, chosen = (height // TILE + 1) * (width // TILE + 1) + _MOST_HUNG // LANES + 1, empty((TILE * TILE,), i32)
    balls, starts = full((4, padded(most + 1)), 0, f32), full((most + 1,), 0, i32)
    voxels, marks = full((2, width + 2 * LANES), 0, f32), empty((TILE, width + LANES), np.uint8)
    flat, limits, n, m = labels.reshape(-1), (floor, 2.5 * noise, farthest, _FLYING_JUMP / focal), signed(0), signed(0)
    rims, hung, rim = empty((_MOST_HUNG,), i32), signed(0), (f32(0), f32(0), f32(0))
    for top in range(1, height - 1, TILE):
        marks[:], start, stop = 0, width, 0
        for y in range(top, min(top + TILE, height - 1)):
            first, last = _find_voxels(cloud, flat, y * width, width, level, limits, voxels[y & 1])
            _mark(flat, y * width, width, first, last, voxels[y & 1], voxels[~y & 1], marks[y - top])
            start, stop = min(start, first), max(stop, last)
        for left in range(start, min(stop, width), TILE):
            count = _choose(marks, left, chosen)
            is_near = count > 0 and _is_near_segment(flat, (top - _HALO) * width + left - _HALO, width)
            for spot in chosen[:count]:
                y, x = spot >> 16, spot & 0xFFFF
                point = column(cloud, unsigned((top + y) * width + x))
                owners[n] = labels[top + y, x] or (_smeared(labels, cloud, x, top + y, focal) if is_near else 0)
                points[0, n], points[1, n], points[2, n] = turned(level, point)
                if owners[n] == 0 and points[2, n] > floor + _DROP and point[2] < farthest - _OUT_OF_REACH:
                    is_apart = abs(points[0, n] - rim[0]) + abs(points[1, n] - rim[1]) > _MESH
                    if is_apart and _farthest(cloud, seen, x, top + y) > point[2] + _DROP:
                        rims[hung], hung, rim = n, min(hung + 1, len(rims) - 1), column(points, n)
                n += (marks[y, x] == _KEPT) | (owners[n] == 0)
            if n > starts[m]:
                _enclose(points, starts[m], n, balls, m)
                m += 1
                starts[m] = n
    n, m = _hang(cloud, seen, level, lens, floor, rims[:hung], points, owners, balls, starts, m)
    for j in range(n, n + LANES):  # a loop may read this far
        points[0, j], points[1, j], points[2, j], owners[j] = 0, 0, -1e6, 0
    return points, owners, balls, starts[: m + 1]


@loop_helper
def _find_voxels(
    cloud: Array, labels: Array, start: int, width: int, level: Array, limits: tuple[float, ...], voxels: Array
) -> tuple[int, int]:
    """For a row's raised pixels, note `_FLYING` or their voxel's negative number. Return their range of columns."""
    (floor, noise, farthest, jump), first, last = limits, width, 0
    for x in range(1, min(width - 1, labels.size - start - width - LANES + 1), LANES):
        i = start + x
        z = load(cloud, (2, i))
        point = turned(level, (load(cloud, (0, i)), load(cloud, (1, i)), z))
        is_raised = point[2] - noise * z * z > where(load(labels, (i,)), floor, floor + TOLERANCE)
        is_raised = is_raised & (z > 0) & (z < farthest) & (counting(x) < width - 1)
        voxel = each(0)
        if bits(is_raised):
            left, right = load(cloud, (2, i - 1)), load(cloud, (2, i + 1))
            up, down = load(cloud, (2, i - width)), load(cloud, (2, i + width))
            is_alone = min(min(abs(left - z), abs(right - z)), min(abs(up - z), abs(down - z))) >= jump * z
            flies = _between(left, z, right, jump * z) | _between(up, z, down, jump * z) | is_alone
            voxel = -1 - _cell(point[0]) - _CELLS * (_cell(point[1]) + _CELLS * _cell(point[2]))
            voxel, first, last = is_raised * where(flies, _FLYING, voxel), min(first, x), x + LANES
        store(voxels, (x + _PAD,), voxel)
    return first, last


@loop_helper
def _mark(
    labels: Array, start: int, width: int, first: int, last: int, here: Array, above: Array, marks: Array
) -> None:
    """Mark the pixels of a row that fly, or whose voxel no pixel just before or above them is in."""
    for x in range(first, last, LANES):
        voxel, label = load(here, (x + _PAD,)), load(labels, (start + x,))
        is_known = (voxel == load(here, (x + _PAD - 1,))) | (voxel == load(here, (x + _PAD - 2,)))
        for step in range(-1, 2):
            is_known = is_known | (voxel == load(above, (x + _PAD + step,)))
        # A voxel's first point must hide no outline.
        is_within = (label == load(labels, (start + x + 1,))) & (label == load(labels, (start + x + width,)))
        store(marks, (x,), where(voxel < 0, (is_known & is_within) == 0, voxel))


@loop_helper
def _cell(coordinate: Lanes) -> Lanes:
    return math.floor(coordinate * (1 / _VOXEL)) - _CELLS * math.floor(coordinate * (1 / _VOXEL / _CELLS))


@loop_helper
def _between(one: Lanes, z: Lanes, other: Lanes, jump: Lanes) -> Lanes:
    """Whether a depth lies far behind one neighbour's and far before the other's. A hole counts as far away."""
    one, other = where(one, one, np.inf), where(other, other, np.inf)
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
def _is_near_segment(labels: Array, corner: int, width: int) -> bool:
    """Whether a label may lie in the square of `LANES` pixels from a corner on, which is a tile with its halo."""
    found = 0
    for y in range(LANES):
        found |= bits(load(labels, (min(max(corner + y * width, 0), labels.size - LANES),)))
    return found != 0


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
def _hang(
    cloud: Array, seen: Array, level: Array, lens: Array, floor: float, rims: Array, points: Array, owners: Array,
    balls: Array, starts: Array, m: int,
) -> tuple[int, int]:  # fmt: skip
    """Add the curtains of some points as tiles after the first `m`. Return the numbers of points and of tiles.

    A curtain ends where it is seen not to be, or where it is well hidden by a surface that has points of its own.
    """
    (height, width), n, end = seen.shape, signed(starts[m]), starts[m] + _MOST_HUNG
    for j in rims:
        x, y, z = column(points, j)
        for step in range(1, min(int((z - max(floor, z - 1)) / _MESH), _LONGEST, end - n) + 1):
            optical = place(level, (x, y, z - step * _MESH))
            u, v = pixel_of(lens, optical)
            if not (0 <= u < width - 1 and 0 <= v < height - 1):
                break
            across, down, depth = int(u + 0.5), int(v + 0.5), optical[2] - TOLERANCE
            is_free = seen[down, across] and cloud[2, down * width + across] > depth + 2 * TOLERANCE
            if is_free or _farthest(cloud, seen, across, down) < depth + _DROP:
                break
            points[0, n], points[1, n], points[2, n], owners[n] = x, y, z - step * _MESH, 0
            n += 1
        if n >= starts[m] + (1 if j == rims[-1] else LANES):
            _enclose(points, starts[m], n, balls, m)
            m += 1
            starts[m] = n
    return n, m


@loop_helper
def _farthest(cloud: Array, seen: Array, x: int, y: int) -> float:
    """The greatest depth at the four pixels `_HALO` away. One that was not measured is infinitely far."""
    (height, width), depth = seen.shape, f32(0)
    for u, v in ((x - _HALO, y), (x + _HALO, y), (x, y - _HALO), (x, y + _HALO)):
        if 0 <= u < width and 0 <= v < height:
            depth = max(depth, cloud[2, unsigned(v * width + u)] if seen[unsigned(v), unsigned(u)] else f32(np.inf))
    return depth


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
