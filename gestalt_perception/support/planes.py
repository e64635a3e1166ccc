"""The large planes of a cloud, by sequential RANSAC on a sparse grid of its points."""

import math
from typing import NamedTuple

import numpy as np

from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.jit import f32, helper, kernel, unsigned
from gestalt_perception.kernels.vectors import Vector, column, cross, dot, minus, norm, times
from gestalt_perception.types import Array, Cloud

_SAMPLES = 2200
_MAX_PLANES = 12
_HYPOTHESES = 28
# Each refit takes the samples between these multiples of the tolerance behind and before the plane. The first let it
# grow, and the last let it settle on the rearmost surface, not between that and the flat things on it.
_REFITS = np.array([(1, 1), (1.5, 1.5), (1.5, 1), (1.5, 0.5), (1.2, 0.4), (1, 0.4), (0.8, 0.6)], f32)
_EVEN = np.ones(2, f32)
_MIN_SHARE = 0.01  # of the samples with depth
_MIN_ALIGNMENT = 0.7  # cosine between a sample's normal and its plane's
_FLATNESS = 0.004  # metres by which a real table, as a real sensor sees it, departs from a plane


class Planes(NamedTuple):
    """Planes by falling size, and the grid of samples that they were fitted to."""

    planes: Array  # (k, 4), normals facing the camera
    owner: Array  # (rows, columns): the plane of each sample; -1 for none, -2 for no depth
    points: Array  # (3, rows × columns)
    normals: Array  # (3, rows × columns)
    lab: Array  # (3, rows × columns)
    sizes: Array  # (k,) samples on each plane
    centres: Array  # (k, 3) of those
    spreads: Array  # (k,) their root mean square distance from the centre


def find_planes(cloud: Cloud) -> Planes:
    """Find up to twelve planes, the same ones on every call."""
    stride = max(round(math.sqrt(cloud.allowed.size / _SAMPLES)), 1)
    owner: Array = np.empty(cloud.allowed[stride // 2 :: stride, stride // 2 :: stride].shape, np.int32)
    points, normals, lab = samples = np.empty((3, 3, owner.size), f32)
    _sample(cloud.allowed, cloud.seen, cloud.points, cloud.normals, cloud.lab, stride, owner, samples)
    tolerance = f32(_FLATNESS) + f32(2 * cloud.noise) * points[2] ** 2
    planes = np.zeros((_MAX_PLANES, 4), f32)
    count = _extract(points, normals, tolerance, owner.ravel(), owner.shape[1], planes)
    sizes, centres, spreads = np.zeros(count), np.zeros((count, 3)), np.zeros(count)
    _sum_planes(owner.ravel(), points, sizes, centres, spreads)
    return Planes(planes[:count], owner, points, normals, lab, sizes, centres, spreads)


@kernel
def _sample(
    allowed: Array, seen: Array, points: Array, normals: Array, lab: Array, stride: int, owner: Array, samples: Array
) -> None:
    for y in range(owner.shape[0]):
        for x in range(owner.shape[1]):
            v, u = unsigned(y * stride + stride // 2), unsigned(x * stride + stride // 2)
            i = unsigned(y * owner.shape[1] + x)
            owner[y, x] = (allowed[v, u] & seen[v, u]) - 2
            for k in range(3):
                samples[0, k, i], samples[1, k, i], samples[2, k, i] = points[k, v, u], normals[k, v, u], lab[k, v, u]


@kernel
def _extract(points: Array, normals: Array, tolerance: Array, owner: Array, columns: int, planes: Array) -> int:
    free, inlier = empty((owner.size,), np.int64), empty((owner.size,), np.bool_)
    left = empty((7, owner.size), f32)  # the point, normal and tolerance of each free sample
    smallest, state = 12.0, 1
    for index in range(len(planes)):
        count = 0
        for i in range(owner.size):
            if owner[i] == -1:
                for axis in range(3):
                    left[axis, count], left[3 + axis, count] = points[axis, i], normals[axis, i]
                free[count], left[6, count] = i, tolerance[i]
                count += 1
        smallest = max(smallest, _MIN_SHARE * count)
        if count < smallest:
            return index
        most, best, marks = 0, (0.0, 0.0, 0.0), inlier[:count]
        for trial in range(_HYPOTHESES):
            state = (state * 48271) % 2147483647
            reach = 2 + trial % 4
            a = free[state % count]
            b, c = a + reach, a + reach * columns
            origin, (x, y, z) = column(points, a), column(normals, a)
            if trial % 4 and c < owner.size and b < owner.size and owner[b] == -1 and owner[c] == -1:
                x, y, z = cross(minus(column(points, b), origin), minus(column(points, c), origin))
            # Otherwise the sample's own normal serves, which also finds a shelf that is only a strip in the image.
            plane = times((x, y, z), 1.0 / (dot((x, y, z), origin) + 1e-20))
            size = _mark(plane, left, _EVEN, marks)
            if size > most:
                most, best = size, plane
        for refit in range(len(_REFITS)):
            if _mark(best, left, _REFITS[refit], marks) > 3:
                best = _fit(left, marks)
        if _mark(best, left, _EVEN, marks) < smallest:
            return index
        for k in range(count):
            owner[free[k]] = index if marks[k] else -1
        offset = 1 / norm(best)
        planes[index, 0], planes[index, 1], planes[index, 2] = times(best, -offset)
        planes[index, 3] = offset
    return len(planes)


@kernel
def _sum_planes(owner: Array, points: Array, sizes: Array, centres: Array, spreads: Array) -> None:
    for k in range(sizes.size):
        size = x = y = z = square = 0.0
        for i in range(owner.size):
            point = times(column(points, i), np.float64(owner[i] == k))
            size, square = size + (owner[i] == k), square + dot(point, point)
            x, y, z = x + point[0], y + point[1], z + point[2]
        centres[k, 0], centres[k, 1], centres[k, 2] = centre = times((x, y, z), 1 / size)
        sizes[k], spreads[k] = size, math.sqrt(max(square / size - dot(centre, centre), 1e-6))


@kernel
def _mark(plane: Vector, samples: Array, band: Array, inlier: Array) -> int:
    """Mark and count the samples on the plane of all p with plane·p = 1."""
    offset = 1 / (norm(plane) + 1e-20)
    normal, d = (f32(-plane[0] * offset), f32(-plane[1] * offset), f32(-plane[2] * offset)), f32(offset)
    count, behind, before = 0, -band[0], band[1]
    for i in range(inlier.size):
        height = dot(normal, column(samples, i)) + d
        near = (height > behind * samples[6, i]) & (height < before * samples[6, i])
        on = near & (dot(normal, (samples[3, i], samples[4, i], samples[5, i])) > f32(_MIN_ALIGNMENT))
        inlier[i] = on
        count += on
    return count


@helper
def _fit(points: Array, inlier: Array) -> Vector:
    """Least squares in inverse depth, where a plane is linear and the noise is even."""
    xx = xy = yy = sx = sy = n = xw = yw = sw = 0.0
    for i in range(inlier.size):
        w = np.float64(inlier[i]) / points[2, i]
        x, y = points[0, i] * w, points[1, i] * w
        xx, xy, yy, sx, sy, n = xx + x * x, xy + x * y, yy + y * y, sx + x, sy + y, n + inlier[i]
        xw, yw, sw = xw + x * w, yw + y * w, sw + w
    a, b, c, target = (xx + 1e-9, xy, sx), (xy, yy + 1e-9, sy), (sx, sy, n), (xw, yw, sw)
    solution = dot(target, cross(b, c)), dot(target, cross(c, a)), dot(target, cross(a, b))
    return times(solution, 1 / dot(a, cross(b, c)))
