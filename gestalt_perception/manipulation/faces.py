"""The flat faces of an object, from its (6, n) sampled points and normals."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import full
from gestalt_perception.kernels.jit import f32, kernel, loop_helper, signed
from gestalt_perception.kernels.lanes import LANES, Lanes, each, load, store, total
from gestalt_perception.kernels.vectors import Vector, column, dot, norm, times
from gestalt_perception.types import Array

FACE = math.cos(math.radians(14))  # normals this close belong to one face
LEAST_FACE = 0.06  # share of the points
POINTS, NORMALS = signed(0), signed(3)  # the rows at which they start; plain numbers would compile twice
_SEEDS = 8
_THICKNESS = 0.007  # how far noise scatters points from their face
_SQUARE = 0.25  # greatest cosine between the faces of a box
_BOXY = 0.85  # share of the points on such faces from which the rest are taken for a leak of the mask


@loop_helper
def lanes_at(sample: Array, first: int, j: int) -> tuple[Lanes, Lanes, Lanes]:
    """The `POINTS` or the `NORMALS` of the samples from the j-th on."""
    return load(sample, (first, j)), load(sample, (first + 1, j)), load(sample, (first + 2, j))


@kernel
def trim_to_faces(sample: Array, trimmed: Array) -> Vector:
    """Copy the samples and return the largest face's normal. Of a box, points off its faces are replaced by others."""
    size = sample.shape[1]
    free, faces, taken = full((size,), 1, f32), full((3, 3), 0, np.float64), 0.0
    for k in range(3):
        normal, offset, votes = _largest_face(sample, free)
        slant = max(abs(dot(normal, column(faces, 0))), abs(dot(normal, column(faces, 1))))
        if k > 0 and (votes < LEAST_FACE * size or slant > _SQUARE):
            break
        faces[0, k], faces[1, k], faces[2, k] = normal
        for j in range(0, size, LANES):
            is_taken = load(free, (j,)) & (abs(dot(normal, lanes_at(sample, POINTS, j)) - offset) < _THICKNESS)
            taken += total(is_taken)
            store(free, (j,), load(free, (j,)) - is_taken)
    for j in range(0, size, LANES):
        for i in range(6):
            store(trimmed, (i, j), load(sample, (i, j)))
    source = 0
    while taken > _BOXY * size and free[source]:
        source += 1
    for j in range(size if taken > _BOXY * size else 0):
        source = source if free[j] else j
        for i in range(6 if free[j] else 0):
            trimmed[i, j] = sample[i, source]
    return column(faces, 0)


@loop_helper
def _largest_face(sample: Array, free: Array) -> tuple[Vector, float, float]:
    """The plane that holds the most free points, and their number: the best of some seeds, then refined."""
    best, place, most, seed = (0.0, 0.0, 1.0), 0.0, 0.0, 0
    for trial in range(_SEEDS + 2):
        guess, offset = best, place
        if trial < _SEEDS:
            while seed < sample.shape[1] - 1 and not free[seed]:
                seed += 1
            guess = sample[3, seed] + 0.0, sample[4, seed] + 0.0, sample[5, seed] + 0.0
            offset, seed = dot(guess, column(sample, seed)), min(seed + 1, sample.shape[1] - 1)
        nx = ny = nz = x = y = z = votes = each(0)
        for j in range(0, sample.shape[1], LANES):
            point, normal = lanes_at(sample, POINTS, j), lanes_at(sample, NORMALS, j)
            vote = load(free, (j,)) & (abs(dot(guess, point) - offset) < 2 * _THICKNESS) & (dot(guess, normal) > FACE)
            x, y, z = x + vote * point[0], y + vote * point[1], z + vote * point[2]
            nx, ny, nz, votes = nx + vote * normal[0], ny + vote * normal[1], nz + vote * normal[2], votes + vote
        count = total(votes) + 0.0
        if count > most or (count > 0 and trial >= _SEEDS):
            best = total(nx) + 0.0, total(ny) + 0.0, total(nz) + 0.0
            best = times(best, 1 / norm(best))
            place, most = total(dot(best, (x, y, z))) / count, count
    return best, place, most
