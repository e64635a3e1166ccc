"""What a gripper may meet: the seen points in the level frame (z is up), and the places that were not seen."""

import math
from typing import NamedTuple

from gestalt_perception.geometry.sight import lens_of, pixel_of
from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.jit import helper, i32, loop_helper, signed
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    counting,
    each,
    gather,
    load,
    lowest_bit,
    most,
    total,
    where,
)
from gestalt_perception.kernels.vectors import Vector, cross
from gestalt_perception.manipulation.boxes import place, turned
from gestalt_perception.manipulation.thinning import TOLERANCE, thin
from gestalt_perception.types import Array, Cloud

APPROACH = 0.1  # length of the straight approach that is kept free
REACH = 0.4  # from an object, beyond which nothing is in a gripper's way
FREE, OWN_SHADOW, SHADOW, DROPOUT, HOLE, OUT_OF_VIEW = range(6)  # what the camera says about a place
_DROPOUT = 2  # pixels from measured depth within which a missing pixel is no hole

Axes = tuple[Vector, Vector, Vector]  # a gripper's x, y and z
Places = tuple[Lanes, Lanes, Lanes]


class Surroundings(NamedTuple):
    """One point for each voxel, in the order of the image's tiles, and the images that say what was seen."""

    points: Array  # (3, n)
    owners: Array  # (n,) labels
    balls: Array  # (4, m) centre and radius of a ball around each tile's points
    starts: Array  # of each tile's points, and the end of the last one's
    cloud: Array  # (3, h, w) in the camera's frame
    seen: Array
    labels: Array
    level: Array
    lens: Array


class Scratch(NamedTuple):
    """Room for one search to work in."""

    runs: Array  # starts and stops of points, in turn
    places: Array  # (2, n) whole numbers for each point


def survey(cloud: Cloud, labels: Array, level: Array, floor: float, farthest: float) -> Surroundings:
    """All that rises over the height `floor`, up to a depth of `farthest`. What is excluded is in the way too."""
    flat, lens = cloud.points.reshape(3, -1), lens_of(cloud)
    points, owners, balls, starts = thin(flat, cloud.seen, labels, level, lens, floor, farthest + REACH)
    used = slice(starts[-1] + LANES)  # a result keeps these
    thinned = points[:, used].copy(), owners[used].copy(), balls, starts
    return Surroundings(*thinned, cloud.points, cloud.seen, labels, level, lens)


@helper
def make_scratch(around: Surroundings) -> Scratch:
    return Scratch(empty((len(around.starts),), i32), empty((2, around.starts[-1] + LANES * len(around.starts)), i32))


@loop_helper
def find_runs(around: Surroundings, scratch: Scratch, origin: Vector, axes: Axes, reach: Vector) -> int:
    """List the runs of points whose tiles reach into a slab, and return the length of that list.

    The slab is given by its half sizes in x and y, and by where it ends in z.
    """
    balls, starts, count, before = around.balls, around.starts, 0, 0
    for tile in range(0, len(starts), LANES):
        x, y, z = within(balls, tile, origin, axes)
        beyond = max(max(abs(x) - reach[0], abs(y) - reach[1]), z - reach[2])
        meets = bits((beyond <= load(balls, (3, tile))) & (counting(tile) < len(starts) - 1))
        changes, before = (meets ^ (meets << 1 | before)) & (1 << LANES) - 1, meets >> LANES - 1
        while changes:
            scratch.runs[count], count, changes = starts[tile + lowest_bit(changes)], count + 1, changes & changes - 1
    return count


@loop_helper
def within(points: Array, i: int, origin: Vector, axes: Axes) -> Places:
    """Lanes of points, from the i-th on, in a gripper's frame."""
    x, y, z = load(points, (0, i)) - origin[0], load(points, (1, i)) - origin[1], load(points, (2, i)) - origin[2]
    a, b, c = axes
    return x * a[0] + y * a[1] + z * a[2], x * b[0] + y * b[1] + z * b[2], x * c[0] + y * c[1] + z * c[2]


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
    around: Surroundings, scratch: Scratch, tip: Vector, axes: Axes, front: Vector, rear: Vector, length: float
) -> tuple[float, int]:
    """How far a gripper of some `length` comes in past the first point that it meets, and that point's index.

    `front` and `rear` are two blocks of it: their half sizes in x and y, and how far behind the tip they begin.
    """
    runs, excess, index = scratch.runs, each(0), each(-1)
    reach = max(front[0], rear[0]), max(front[1], rear[1]), -front[2]
    for run in range(0, find_runs(around, scratch, tip, axes, reach), 2):
        for i in range(signed(runs[run]), runs[run + 1], LANES):
            x, y, z = within(around.points, i, tip, axes)
            gap = where((abs(x) < rear[0]) & (abs(y) < rear[1]), -z - rear[2], 0)
            gap = where((abs(x) < front[0]) & (abs(y) < front[1]), -z - front[2], gap)
            is_worse = (gap > excess) & (z > -length - APPROACH)
            excess, index = where(is_worse, gap, excess), where(is_worse, counting(i), index)
    return most(excess) + 0.0, int(most(where(excess == most(excess), index, -1)))


@loop_helper
def pixel_at(around: Surroundings, point: Vector) -> tuple[int, int, float]:
    """The column, row and depth at which the camera would see a point; the column is -1 if it is out of view."""
    seen = place(around.level, point)
    u, v = pixel_of(around.lens, seen)
    height, width = around.seen.shape
    if seen[2] > 0 and _DROPOUT <= u < width - 1 - _DROPOUT and _DROPOUT <= v < height - 1 - _DROPOUT:
        return int(u + 0.5), int(v + 0.5), seen[2]
    return -1, -1, seen[2]


@loop_helper
def point_at(around: Surroundings, x: int, y: int) -> Vector:
    """A pixel's point in the level frame."""
    return turned(around.level, (around.cloud[0, y, x], around.cloud[1, y, x], around.cloud[2, y, x]))


@loop_helper
def pixels_at(around: Surroundings, points: Places) -> tuple[Lanes, Lanes, Lanes]:
    """Whether each place is in view, the flat index of its pixel or else of some other, and its depth."""
    seen, (height, width) = place(around.level, points), around.seen.shape
    u, v = pixel_of(around.lens, seen)
    is_inside = (seen[2] > 0) & (min(u, v) >= _DROPOUT) & (u < width - 1 - _DROPOUT) & (v < height - 1 - _DROPOUT)
    pixel = math.floor(v + 0.5) * width + math.floor(u + 0.5)
    return is_inside, where(is_inside, pixel, _DROPOUT * (width + 1)), seen[2]


@loop_helper
def _measured(around: Surroundings, pixel: Lanes) -> Lanes:
    """The depths of pixels; 0 where it is missing or bridged."""
    return gather(around.cloud, (2, 0, 0), pixel) * gather(around.seen, (0, 0), pixel)


@loop_helper
def states_of(around: Surroundings, points: Places, label: int, ground: float) -> Lanes:
    """What the camera says about places. Missing depth is a mere dropout where depth is measured close by, or where
    the support under the place is seen bare: whatever gives no depth has to stand somewhere.
    """
    state, is_open, width = each(FREE), each(1), around.seen.shape[1]
    for outside in (OUT_OF_VIEW, HOLE):
        is_inside, pixel, z = pixels_at(around, points)
        state, is_open = where(is_open > is_inside, outside, state), is_open & is_inside
        measured = _measured(around, pixel)
        is_missing = is_open & (measured == 0)
        if bits(is_missing):
            state = max(state, is_missing * DROPOUT)
            for step in (-1, 1, -width, width):
                measured = max(measured, is_missing * _measured(around, pixel + _DROPOUT * step))
        is_free = measured > z - TOLERANCE - 2 * around.lens[12] * z * z
        state, is_open = where(is_open & is_free, min(state, DROPOUT), state), is_open > is_free
        if not bits(is_open):
            break
        shadow = where(gather(around.labels, (0, 0), pixel) == label, OWN_SHADOW, SHADOW)
        state = where(is_open, where((measured > 0) & (state != HOLE), shadow, HOLE), state)
        points, is_open = (points[0], points[1], max(points[2] - 1, ground + 2 * TOLERANCE)), is_open & (measured == 0)
        if not bits(is_open):
            break
    return state


@loop_helper
def last_of(points: Places, is_meant: Lanes) -> Vector:
    """Of some places, the one in the last lane."""
    is_last = counting(0) == most(is_meant * counting(0))
    return total(is_last * points[0]) + 0.0, total(is_last * points[1]) + 0.0, total(is_last * points[2]) + 0.0
