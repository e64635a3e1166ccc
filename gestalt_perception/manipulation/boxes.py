"""Oriented boxes around sampled points, in the level frame (z is up).

A box is a (3, 5) table: each row holds an axis, then the least and the greatest coordinate along it.
"""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, helper, kernel, loop_helper
from gestalt_perception.kernels.lanes import LANES, bits, each, load, lowest_bit, most, total, where
from gestalt_perception.kernels.vectors import Vector, column, cross, dot, norm, row, times
from gestalt_perception.manipulation.faces import FACE, LEAST_FACE, NORMALS, POINTS, lanes_at, trim_to_faces
from gestalt_perception.types import Array

LOW, HIGH = 3, 4
_TURNS = np.outer([1, 2 / LANES], np.arange(LANES) / LANES - 0.5) * math.pi / 2  # the yaws tried in two rounds
_COSINES, _SINES = np.cos(_TURNS).astype(f32), np.sin(_TURNS).astype(f32)
_YAW_SAMPLES, _NORMAL_SAMPLES = 160, 64
_TRUST_IN_NORMALS = 0.8
_LEAST_TILT = math.radians(7)
_PADDING = 0.008  # added to each side before volumes are compared, so that noise decides nothing
_LEAST_SIDE = 0.002
_OUTLIERS, _TAIL = 3, 0.005
_SHORTFALL = 0.005  # per metre of range
_DEPTH_OF_FACE = 0.012  # how far beyond a face noise may put the outermost points


@kernel
def fit_boxes(samples: Array, has_support: bool) -> tuple[Array, Array, Array]:
    """For each object its upright box, its best box, and whether that is a tilted one."""
    count = len(samples)
    upright, best = empty((count, 3, 5), np.float64), empty((count, 3, 5), np.float64)
    tilted = full((count,), 0, np.bool_)
    sample = empty(samples.shape[1:], f32)
    for k in range(count):
        face = trim_to_faces(samples[k], sample)
        volume, flatness = _fit_about(sample, (0.0, 0.0, 1.0), upright[k])
        if not has_support or math.sin(_LEAST_TILT) < abs(face[2]) < math.cos(_LEAST_TILT) or flatness < 0.5:
            tilted_volume, tilted_flatness = _fit_about(sample, face, best[k])
            has_faces = tilted_flatness > flatness + 0.25 and tilted_volume < volume
            tilted[k] = has_faces or tilted_volume < 0.5 * volume or not has_support
        if not tilted[k]:
            for i in range(15):
                best[k, i // 5, i % 5] = upright[k, i // 5, i % 5]
    return upright, best, tilted


@kernel
def _fit_about(sample: Array, axis: Vector, box: Array) -> tuple[float, float]:
    """Fill in the box that has this axis. Return its padded volume, and the share of normals that fit its faces."""
    first = cross(axis, (1.0, 0.0, 0.0) if abs(axis[0]) < 0.7 else (0.0, 1.0, 0.0))
    first = times(first, 1 / norm(first))
    second = cross(axis, first)
    yaw = _best_yaw(sample, first, second)
    for i in range(3):
        box[0, i] = math.cos(yaw) * first[i] + math.sin(yaw) * second[i]
        box[1, i] = math.cos(yaw) * second[i] - math.sin(yaw) * first[i]
        box[2, i] = axis[i]
    volume, fitting = 1.0, 0.0
    for i in range(3):
        direction = row(box, i, 0)
        low, high = -_side(sample, times(direction, -1.0)), _side(sample, direction)
        box[i, LOW], box[i, HIGH] = low, max(high, low + _LEAST_SIDE)
        volume *= box[i, HIGH] - box[i, LOW] + _PADDING
        for j in range(0, _NORMAL_SAMPLES, LANES):
            fitting += total(abs(dot(direction, lanes_at(sample, NORMALS, j))) > FACE)
    return volume, fitting / _NORMAL_SAMPLES


@loop_helper
def _best_yaw(sample: Array, first: Vector, second: Vector) -> float:
    """The yaw of the smallest rectangle. The sides' normals settle it when only an L of the outline is seen."""
    real = imaginary = 0.0  # of the mean of exp(4iθ), which is the same for all four sides
    for j in range(0, _YAW_SAMPLES, LANES):
        normal = lanes_at(sample, NORMALS, j)
        x, y = _quadrupled(dot(first, normal), dot(second, normal))
        real, imaginary = real + total(x) / _YAW_SAMPLES, imaginary + total(y) / _YAW_SAMPLES
    best = 0.0
    for turn in range(len(_TURNS)):  # a yaw in each lane
        cosine = math.cos(best) * load(_COSINES, (turn, 0)) - math.sin(best) * load(_SINES, (turn, 0))
        sine = math.sin(best) * load(_COSINES, (turn, 0)) + math.cos(best) * load(_SINES, (turn, 0))
        left = near = each(np.inf)
        right = far = each(-np.inf)
        for j in range(_YAW_SAMPLES):
            u, v = dot(first, column(sample, j)), dot(second, column(sample, j))
            x, y = cosine * u + sine * v, cosine * v - sine * u
            left, right, near, far = min(left, x), max(right, x), min(near, y), max(far, y)
        x, y = _quadrupled(cosine, sine)
        merit = (
            (right - left + _PADDING) * (far - near + _PADDING) * (_TRUST_IN_NORMALS * (real * x + imaginary * y) - 1)
        )
        best += _TURNS[turn, lowest_bit(bits(merit == most(merit)) | 1 << LANES - 1)]
    return best


@helper
def _quadrupled(x: float, y: float) -> tuple[float, float]:
    """(x + iy)⁴, which has four times the angle."""
    real, imaginary = x * x - y * y, 2 * x * y
    return real * real - imaginary * imaginary, 2 * real * imaginary


@loop_helper
def _extreme(sample: Array, outward: Vector) -> float:
    """How far the points reach along a direction. The three outermost count only up to `_TAIL`."""
    outermost = inner = np.inf
    for _ in range(_OUTLIERS + 1):
        further, beyond = each(-np.inf), each(0)
        for j in range(0, sample.shape[1], LANES):
            at = dot(outward, lanes_at(sample, POINTS, j))
            further, beyond = max(further, where(at < inner, at, -np.inf)), beyond + (at >= inner)
        if total(beyond) > _OUTLIERS:
            break
        inner = most(further) + 0.0
        outermost = inner if outermost == np.inf else outermost
    return min(outermost, inner + _TAIL)


@loop_helper
def _side(sample: Array, outward: Vector) -> float:
    """Where a side of the box lies. If a face is seen there, at its mean place: noise pushes points beyond it.

    A side that faces away is moved out: the last points before an outline are sparse, and sensors drop them.
    """
    extreme, places, count = _extreme(sample, outward), each(0), each(0)
    for j in range(0, sample.shape[1], LANES):
        at = dot(outward, lanes_at(sample, POINTS, j))
        on_face = (dot(outward, lanes_at(sample, NORMALS, j)) > FACE) & (at > extreme - _DEPTH_OF_FACE)
        places, count = places + on_face * at, count + on_face
    if total(count) >= LEAST_FACE * sample.shape[1]:
        return min(total(places) / total(count), extreme)
    return extreme + _SHORTFALL * max(dot(outward, column(sample, 0)), 0.0)


@kernel
def to_poses(boxes: Array, level: Array) -> Array:
    """(k, 10) centre, quaternion and size in the camera's frame, with z nearest to up and x the longer other axis."""
    poses = empty((len(boxes), 10), np.float64)
    for k in range(len(boxes)):
        box, z = boxes[k], 0
        for i in range(3):
            z = i if abs(box[i, 2]) > abs(box[z, 2]) else z
        x, y = (z + 1) % 3, (z + 2) % 3
        if box[y, HIGH] - box[y, LOW] > box[x, HIGH] - box[x, LOW]:
            x, y = y, x
        up = times(row(box, z, 0), math.copysign(1.0, box[z, 2]))
        along = times(row(box, x, 0), math.copysign(1.0, box[x, 0]))
        write_pose(center_of(box), along, up, level, poses[k])
        for i, axis in enumerate((x, y, z)):
            poses[k, 7 + i] = box[axis, HIGH] - box[axis, LOW]
    return poses


@helper
def middle(box: Array, axis: int) -> float:
    return (box[axis, LOW] + box[axis, HIGH]) / 2


@helper
def sides_of(box: Array) -> Vector:
    return box[0, HIGH] - box[0, LOW], box[1, HIGH] - box[1, LOW], box[2, HIGH] - box[2, LOW]


@helper
def center_of(box: Array) -> Vector:
    return place(box, (middle(box, 0), middle(box, 1), middle(box, 2)))


@helper
def place(axes: Array, at: Vector) -> Vector:
    """The point that has these coordinates along the axes in the rows."""
    return dot(column(axes, 0), at), dot(column(axes, 1), at), dot(column(axes, 2), at)


@helper
def turned(axes: Array, point: Vector) -> Vector:
    """A point's coordinates along the axes in the rows."""
    return dot(row(axes, 0, 0), point), dot(row(axes, 1, 0), point), dot(row(axes, 2, 0), point)


@kernel
def write_pose(position: Vector, x: Vector, z: Vector, level: Array, pose: Array) -> None:
    """Write a frame, given in the level frame, as a position and an x y z w quaternion in the camera's."""
    pose[0], pose[1], pose[2] = place(level, position)
    x, z = place(level, x), place(level, z)
    y = cross(z, x)
    multiples = (  # each row is the quaternion times one of its own terms; the largest is the most exact
        (1 + x[0] - y[1] - z[2], x[1] + y[0], x[2] + z[0], y[2] - z[1]),
        (x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]),
        (x[2] + z[0], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]),
        (y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]),
    )
    best = 0
    for i in range(4):
        best = i if multiples[i][i] > multiples[best][best] else best
    for i in range(4):
        pose[3 + i] = multiples[best][i] / math.copysign(2 * math.sqrt(multiples[best][best]), multiples[best][3])
