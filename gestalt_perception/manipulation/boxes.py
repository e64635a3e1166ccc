"""Oriented boxes around sampled points, in the level frame (z is up).

A box is a (3, 5) table: each row holds an axis, then the least and the greatest coordinate along it.
"""

import math

import numpy as np

from gestalt_perception.kernels.jit import f32, helper, i32, kernel
from gestalt_perception.kernels.vectors import UNIT, Vector, column, cross, dot, norm, row, single, times
from gestalt_perception.manipulation.faces import FACE, LEAST_FACE, trim_to_faces
from gestalt_perception.types import Array

LOW, HIGH = 3, 4
FAR = 10**8  # in `UNIT`
_TURNS = 16  # yaws tried in each of two rounds
_YAW_SAMPLES, _NORMAL_SAMPLES = 160, 64
_TRUST_IN_NORMALS = 0.8
_LEAST_TILT = math.radians(7)
_PADDING = 0.008  # added to each side before volumes are compared, so that noise decides nothing
_LEAST_SIDE = 0.002
_TAIL = 0.005
_SHORTFALL = 0.005  # per metre of range
_DEPTH_OF_FACE = 0.012  # how far beyond a face noise may put the outermost points


@kernel
def fit_boxes(samples: Array, has_support: bool) -> tuple[Array, Array, Array]:
    """For each object its upright box, its best box, and whether that is a tilted one."""
    count = len(samples)
    upright, best, tilted = np.empty((count, 3, 5)), np.empty((count, 3, 5)), np.zeros(count, np.bool_)
    sample = np.empty(samples.shape[1:], f32)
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
    volume, fitting = 1.0, 0
    for i in range(3):
        direction = row(box, i, 0)
        low, high = _extent(sample, direction)
        low, high = -_onto_face(sample, times(direction, -1.0), -low), _onto_face(sample, direction, high)
        box[i, LOW], box[i, HIGH] = low, max(high, low + _LEAST_SIDE)
        volume *= box[i, HIGH] - box[i, LOW] + _PADDING
        for j in range(_NORMAL_SAMPLES):
            fitting += abs(dot(direction, (sample[3, j], sample[4, j], sample[5, j]))) > FACE
    return volume, fitting / _NORMAL_SAMPLES


@helper
def _best_yaw(sample: Array, first: Vector, second: Vector) -> float:
    """The yaw of the smallest rectangle. The sides' normals settle it when only an L of the outline is seen."""
    real = imaginary = 0.0  # of the mean of exp(4iθ), which is the same for all four sides
    for j in range(_YAW_SAMPLES):
        normal = sample[3, j], sample[4, j], sample[5, j]
        x, y = _quadrupled(dot(first, normal), dot(second, normal))
        real, imaginary = real + x / _YAW_SAMPLES, imaginary + y / _YAW_SAMPLES
    flat = np.empty((2, _YAW_SAMPLES), f32)
    for j in range(_YAW_SAMPLES):
        flat[0, j], flat[1, j] = dot(first, column(sample, j)) / UNIT, dot(second, column(sample, j)) / UNIT
    best, step = 0.0, math.pi / 2 / _TURNS
    for _ in range(2):
        start, least = best - step * (_TURNS // 2), np.inf
        for t in range(_TURNS):
            cosine, sine = math.cos(start + t * step), math.sin(start + t * step)
            x, y = _quadrupled(cosine, sine)
            area = (_span(flat, f32(cosine), f32(sine)) + _PADDING) * (_span(flat, f32(-sine), f32(cosine)) + _PADDING)
            cost = area * (1 - _TRUST_IN_NORMALS * (real * x + imaginary * y))
            if cost < least:
                least, best = cost, start + t * step
        step /= _TURNS / 2
    return best


@helper
def _span(flat: Array, x: float, y: float) -> float:
    low, high = i32(FAR), i32(-FAR)
    for j in range(_YAW_SAMPLES):
        along = i32(x * flat[0, j] + y * flat[1, j])
        low, high = min(low, along), max(high, along)
    return (high - low) * UNIT


@helper
def _quadrupled(x: float, y: float) -> tuple[float, float]:
    """(x + iy)⁴, which has four times the angle."""
    return (x * x - y * y) ** 2 - 4 * x * x * y * y, 4 * x * y * (x * x - y * y)


@helper
def _extent(sample: Array, direction: Vector) -> tuple[float, float]:
    """The range of the points along a direction, in which the three outermost at each end count only up to `_TAIL`."""
    l0 = l1 = l2 = l3 = np.inf
    h0 = h1 = h2 = h3 = -np.inf
    for j in range(sample.shape[1]):
        at = dot(direction, column(sample, j))
        if at < l3:
            l0, l1, l2, l3 = min(l0, at), min(l1, max(l0, at)), min(l2, max(l1, at)), max(l2, at)
        if at > h3:
            h0, h1, h2, h3 = max(h0, at), max(h1, min(h0, at)), max(h2, min(h1, at)), min(h2, at)
    return max(l0, l3 - _TAIL), min(h0, h3 + _TAIL)


@helper
def _onto_face(sample: Array, outward: Vector, extreme: float) -> float:
    """Where a face is seen on this side, its mean place: noise pushes the outermost points beyond it.

    A side that faces away is moved out: the last points before an outline are sparse, and sensors drop them.
    """
    way, total, count = single(outward), f32(0), f32(0)
    for j in range(sample.shape[1]):
        at = dot(way, column(sample, j))
        faces = dot(way, (sample[3, j], sample[4, j], sample[5, j])) > f32(FACE)
        on_face = f32(faces & (at > f32(extreme - _DEPTH_OF_FACE)))
        total, count = total + on_face * at, count + on_face
    if count >= LEAST_FACE * sample.shape[1]:
        return min(total / count, extreme)
    return extreme + _SHORTFALL * max(dot(outward, column(sample, 0)), 0.0)


@kernel
def to_poses(boxes: Array, level: Array) -> Array:
    """(k, 10) centre, quaternion and size in the camera's frame, with z nearest to up and x the longer other axis."""
    poses = np.empty((len(boxes), 10))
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
