"""The flat faces of an object, from its (6, n) sampled points and normals."""

import math

import numpy as np

from gestalt_perception.kernels.jit import f32, helper, kernel
from gestalt_perception.kernels.vectors import Vector, column, dot, norm, single, times
from gestalt_perception.types import Array

FACE = math.cos(math.radians(14))  # normals this close belong to one face
LEAST_FACE = 0.06  # share of the points
_SEEDS = 8
_THICKNESS = 0.007  # how far noise scatters points from their face
_SQUARE = 0.25  # greatest cosine between the faces of a box
_BOXY = 0.85  # share of the points on such faces from which the rest are taken for a leak of the mask


@kernel
def trim_to_faces(sample: Array, trimmed: Array) -> Vector:
    """Copy the samples and return the largest face's normal. Of a box, points off its faces are replaced by others."""
    size = sample.shape[1]
    free, faces, taken = np.ones(size, f32), np.zeros((3, 3)), 0
    for k in range(3):
        normal, offset, votes = _largest_face(sample, free)
        slant = max(abs(dot(normal, column(faces, 0))), abs(dot(normal, column(faces, 1))))
        if k > 0 and (votes < LEAST_FACE * size or slant > _SQUARE):
            break
        faces[0, k], faces[1, k], faces[2, k] = normal
        for j in range(size):
            is_on = abs(dot(normal, column(sample, j)) - offset) < _THICKNESS
            taken += is_on & (free[j] > 0)
            free[j] = 0 if is_on else free[j]
    source = 0
    while taken > _BOXY * size and free[source]:
        source += 1
    for j in range(size):
        source = j if taken <= _BOXY * size or not free[j] else source
        for i in range(6):
            trimmed[i, j] = sample[i, source]
    return column(faces, 0)


@helper
def _largest_face(sample: Array, free: Array) -> tuple[Vector, float, float]:
    """The plane that holds the most free points, and their number: the best of some seeds, then refined."""
    best, place, most, seed = (0.0, 0.0, 1.0), 0.0, 0.0, 0
    for trial in range(_SEEDS + 2):
        guess, offset = best, place
        if trial < _SEEDS:
            while seed < sample.shape[1] - 1 and not free[seed]:
                seed += 1
            guess = float(sample[3, seed]), float(sample[4, seed]), float(sample[5, seed])
            offset, seed = dot(guess, column(sample, seed)), min(seed + 1, sample.shape[1] - 1)
        toward = single(guess)
        nx = ny = nz = x = y = z = votes = f32(0)
        for j in range(sample.shape[1]):
            is_near = abs(dot(toward, column(sample, j)) - f32(offset)) < f32(2 * _THICKNESS)
            vote = free[j] * f32(is_near & (dot(toward, (sample[3, j], sample[4, j], sample[5, j])) > f32(FACE)))
            x, y, z = x + vote * sample[0, j], y + vote * sample[1, j], z + vote * sample[2, j]
            nx, ny, nz, votes = (
                nx + vote * sample[3, j],
                ny + vote * sample[4, j],
                nz + vote * sample[5, j],
                votes + vote,
            )
        if votes > most or (votes > 0 and trial >= _SEEDS):
            best = times((float(nx), float(ny), float(nz)), 1 / norm((nx, ny, nz)))
            place, most = dot(best, (x, y, z)) / votes, votes
    return best, place, most
