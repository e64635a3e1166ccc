"""Rays from a pinhole against triangles. Each triangle meets only the rays of the pixels that it covers."""

import math
from collections.abc import Sequence

import numpy as np

from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.kernels.vectors import Vector, cross, dot, row, times
from gestalt_perception.simulation.world import Body, join_meshes
from gestalt_perception.types import Array, Camera

_SEAM = 1e-6  # pixels by which neighbouring triangles overlap, so that no ray slips between them


def merge(bodies: Sequence[Body]) -> tuple[Array, Array]:
    """The vertices and faces of all these bodies as one mesh."""
    return join_meshes([body.mesh for body in bodies])


def cast(mesh: tuple[Array, Array], pose: Array, camera: Camera, size: tuple[int, int]) -> tuple[Array, Array]:
    """The float32 depth (0 for none) and the index (-1 for none) of the first face that each pixel's ray hits."""
    inverse_depth, hit = np.zeros(size[::-1], np.float32), np.full(size[::-1], -1, np.int32)
    _cast(homogeneous(mesh[0], pose, camera), mesh[1], inverse_depth, hit)
    return np.divide(1, inverse_depth, out=inverse_depth, where=hit >= 0), hit


def homogeneous(points: Array, pose: Array, camera: Camera) -> Array:
    """Points of the world as (u z, v z, z), in which the ray of a pixel is (u, v, 1)."""
    return (points - pose[:3, 3]) @ (pose[:3, :3] @ camera.matrix.T)


@helper
def corner_weights(a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, Vector]:
    """Three vectors whose dot products with a ray are the hit's barycentric weights over its depth."""
    factor = 1 / dot(a, cross(b, c))
    return times(cross(b, c), factor), times(cross(c, a), factor), times(cross(a, b), factor)


@kernel
def _cast(vertices: Array, faces: Array, inverse_depth: Array, hit: Array) -> None:
    height, width = hit.shape
    for face in range(len(faces)):
        a, b, c = row(vertices, faces[face, 0], 0), row(vertices, faces[face, 1], 0), row(vertices, faces[face, 2], 0)
        if max(a[2], b[2], c[2]) <= 0 or abs(dot(a, cross(b, c))) < 1e-7:
            continue
        top, bottom = 0.0, height - 1.0
        if min(a[2], b[2], c[2]) > 0:
            rows = a[1] / a[2], b[1] / b[2], c[1] / c[2]
            columns = a[0] / a[2], b[0] / b[2], c[0] / c[2]
            top, bottom = max(top, min(rows)), min(bottom, max(rows))
            if top > bottom or max(columns) < 0 or min(columns) > width:
                continue
        weights = corner_weights(a, b, c)
        slope = weights[0][0] + weights[1][0] + weights[2][0]
        for v in range(math.ceil(top), int(bottom) + 1):
            left, right, start = 0.0, width - 1.0, 0.0
            for weight in weights:
                offset = weight[1] * v + weight[2]
                start += offset
                if weight[0] > 0:
                    left = max(left, -offset / weight[0] - _SEAM)
                elif weight[0] < 0:
                    right = min(right, -offset / weight[0] + _SEAM)
                elif offset < 0:
                    right = -1.0
            if left <= right:
                for u in range(np.uint32(math.ceil(left)), np.uint32(right + 1)):
                    nearness = np.float32(start + slope * u)
                    if nearness > inverse_depth[v, u]:
                        inverse_depth[v, u] = nearness
                        hit[v, u] = face
