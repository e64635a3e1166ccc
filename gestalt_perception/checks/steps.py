"""Steps in depth: where they are, which way they face, and whether the colour changes there."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import full
from gestalt_perception.kernels.jit import f32, helper, i32, kernel, loop_helper, unsigned
from gestalt_perception.types import Array, Cloud

_MIN_STEP, _NOISES = 0.012, 5  # a share of the depth, and standard deviations
_MAX_GAP = 12  # pixels that a step and the shadow beside it may take up
_RADIUS = 4  # of the disc that gives a step's direction
_ACROSS = 3  # pixels to each side of a step at which colours are compared
_STANDS_OUT, _MIN_CONTRAST = 1.3, 1.0


def find_steps(cloud: Cloud, stride: int) -> Array:
    """(n, 2) x and y of the near side of steps, along one in `stride` of the rows and of the columns."""
    found = np.empty((2 * cloud.seen.size // stride + sum(cloud.seen.shape), 2), f32)
    at = np.empty(max(cloud.seen.shape), i32)
    return found[: _scan(cloud.points[2], cloud.seen, stride, f32(cloud.noise), at, np.empty(at.size, f32), found)]


def with_directions(cloud: Cloud, steps: Array) -> Array:
    """(n, 4): x, y and the unit vector to the far side, which is 0 at the image's border."""
    return _directions(cloud.points[2], np.ascontiguousarray(steps))


def share_on_edges(cloud: Cloud, steps: Array) -> float:
    """The share of steps across which the colour changes more than on either side of them."""
    return _count_on_edges(cloud.lab, with_directions(cloud, steps)) / len(steps)


@kernel
def _scan(depth: Array, seen: Array, stride: int, noise: float, at: Array, w: Array, found: Array) -> int:
    """`at` and `w` take a line's pixels that have depth, and their 1/z, which planes keep linear."""
    count = 0
    for axis in range(2):
        for line in range(stride // 2, depth.shape[axis], stride):
            n, (first, step) = 0, (line, depth.shape[1]) if axis else (line * depth.shape[1], 1)
            for i in range(depth.shape[1 - axis]):
                at[unsigned(n)], w[unsigned(n)] = i, depth.flat[first + i * step]
                n += seen.flat[first + i * step]
            for k in range(n):
                w[k] = f32(1) / w[k]
            for j in range(n - 9):
                k = j + 4
                if _is_step(at, w, k, noise):
                    found[count, axis] = at[k] + 0.5 if w[k] > w[k + 1] else at[k + 1] - 0.5
                    found[count, 1 - axis], count = line, count + 1
    return count


@loop_helper
def _is_step(at: Array, w: Array, k: int, noise: float) -> bool:
    rise, least = abs(w[k + 2] - w[k - 1]), f32(_MIN_STEP) * w[k] + f32(_NOISES) * noise
    if rise <= least:
        return False
    gap = at[k + 2] - at[k - 1]
    before = abs(w[k - 1] - w[k - 4]) / (at[k - 1] - at[k - 4])
    after = abs(w[k + 5] - w[k + 2]) / (at[k + 5] - at[k + 2])
    is_steepest = abs(w[k] - w[k - 1]) < abs(w[k + 1] - w[k]) >= abs(w[k + 2] - w[k + 1])
    return is_steepest and gap <= _MAX_GAP and rise - max(before, after) * gap > least


@kernel
def _directions(depth: Array, steps: Array) -> Array:
    out = full((len(steps), 4), 0, f32)
    for i in range(len(steps)):
        out[i, 0], out[i, 1] = steps[i, 0], steps[i, 1]
        x, y = int(steps[i, 0] + 0.5), int(steps[i, 1] + 0.5)
        if _RADIUS <= x < depth.shape[1] - _RADIUS and _RADIUS <= y < depth.shape[0] - _RADIUS:
            near, far, gx, gy = np.inf, 0.0, 0.0, 0.0
            for v in range(y - 2, y + 3):
                for u in range(x - 2, x + 3):
                    near, far = min(near, depth[v, u] if depth[v, u] > 0 else near), max(far, depth[v, u])
            for v in range(-_RADIUS, _RADIUS + 1):
                for u in range(-_RADIUS, _RADIUS + 1):
                    z = depth[unsigned(y + v), unsigned(x + u)]
                    z = min(max(z, near), far) if z > 0 else far + 1e-4  # a hole is a shadow on the far side
                    weight = z * (u * u + v * v <= _RADIUS**2 + 2)
                    gx, gy = gx + u * weight, gy + v * weight
            size = math.sqrt(gx * gx + gy * gy) + 1e-9
            out[i, 2], out[i, 3] = gx / size, gy / size
    return out


@helper
def _contrast(lab: Array, steps: Array, i: int, start: int) -> float:
    """Between two pixels on a step's normal, from `start` on."""
    total = 0.0
    for channel in range(3):
        difference = 0.0
        for along in (start, start + 2 * _ACROSS):
            x = min(max(int(steps[i, 0] + along * steps[i, 2] + 0.5), 0), lab.shape[2] - 1)
            y = min(max(int(steps[i, 1] + along * steps[i, 3] + 0.5), 0), lab.shape[1] - 1)
            difference = lab[channel, y, x] - difference
        total += abs(difference)
    return total


@kernel
def _count_on_edges(lab: Array, steps: Array) -> int:
    count = 0
    for i in range(len(steps)):
        beside = max(_contrast(lab, steps, i, -3 * _ACROSS), _contrast(lab, steps, i, _ACROSS))
        count += _contrast(lab, steps, i, -_ACROSS) > _STANDS_OUT * beside + _MIN_CONTRAST
    return count
