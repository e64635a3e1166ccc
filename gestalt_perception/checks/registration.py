"""Whether the depth fits the colour.

Many steps in depth show no edge in colour, so a poor fit proves nothing. A frame is refused only if another lens, an
offset or a flip would put the steps on edges of their own direction far better than they lie now.
"""

import math

import cv2
import numpy as np

from gestalt_perception.checks.steps import find_steps, share_on_edges, with_directions
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.types import Array, Cloud

_QUICK_STRIDE, _STRIDE = 8, 3
_MIN_STEPS, _QUICK_STEPS, _MAX_STEPS = 30, 48, 300
_PLAINLY_FITS = 0.36  # share of the steps that lie on an edge; frames above it are spared the search
_DOUBT = 0.08  # more of that share, at the first look
_MIN_GAIN = 1.2  # of `_score`; no sound frame that was tried gains more than 1.1

_CHANNEL_WEIGHTS = 1, 1.5, 1.5
_FAINT = 4.0  # Lab contrast at which an edge counts half
_SURROUND = 15, 15  # cells, whose mean is taken off, so that stripes fit nothing
_CELL = 2  # working pixels
_ZOOMS = 1.02 ** np.arange(-27, 28)
_MAPPINGS = np.array([*zip(_ZOOMS, _ZOOMS, strict=True), (1, -1), (-1, 1), (-1, -1)], f32)
_REACH_X, _REACH_Y = 10, 2  # cells; lenses stand side by side
_COLUMNS, _ROWS = 2 * _REACH_X + 1, 2 * _REACH_Y + 1
_NEAR = 2  # cells and steps of zoom by which drivers' own registration is off, and at times twice that
_SAME_LINE, _SAME_DIRECTION = 5.0, 0.7  # working pixels, and the cosine of twice the angle


def registration_problem(cloud: Cloud) -> str:
    """Compare the steps in depth with the edges in colour."""
    some = find_steps(cloud, _QUICK_STRIDE)
    few = some[:: len(some) // _QUICK_STEPS + 1]
    if 2 * len(some) >= _MIN_STEPS and share_on_edges(cloud, few) > _PLAINLY_FITS + _DOUBT:
        return ""
    if np.ptp(cloud.lab[0, ::8, ::8]) == 0:  # there is no colour image
        return ""
    found = find_steps(cloud, _STRIDE)
    if len(found) < _MIN_STEPS or share_on_edges(cloud, found[:: len(found) // _MAX_STEPS + 1]) > _PLAINLY_FITS:
        return ""
    gain, cause = best_gain(cloud, found)
    if gain < _MIN_GAIN:
        return ""
    return f"the depth is not registered to the colour, as {cause}: align it in the driver, or use the aligned topic"


def best_gain(cloud: Cloud, found: Array) -> tuple[float, str]:
    """By how much the best other mapping of depth to colour beats those near the given one, and what it is."""
    steps = _weighted(with_directions(cloud, found[:: len(found) // _MAX_STEPS + 1]))
    scores = _score(*_edge_field(cloud.lab), steps, _MAPPINGS, f32(cloud.camera.cx), f32(cloud.camera.cy))
    scores = scores.reshape(-1, _COLUMNS, _ROWS)
    zoomed, flipped = scores[: len(_ZOOMS)], scores[len(_ZOOMS) :, _around(_REACH_X, _NEAR)]
    nearby = (zoomed[_around(len(_ZOOMS) // 2, reach), _around(_REACH_X, reach)] for reach in (_NEAR, 2 * _NEAR))
    given = sum(max(scores.max(), 0) for scores in nearby) / 2
    if flipped.max() > zoomed.max():
        return flipped.max() - given, "it fits better when flipped"
    return (
        zoomed.max() - given,
        f"it fits better when shifted and scaled by {_ZOOMS[zoomed.max(axis=(1, 2)).argmax()]:.1f}",
    )


def warm_up(cloud: Cloud) -> None:
    """Call the kernels that not every frame reaches."""
    share_on_edges(cloud, steps := np.full((1, 2), 8, f32))
    best_gain(cloud, steps)


def _around(middle: int, reach: int) -> slice:
    return slice(middle - reach, middle + reach + 1)


def _edge_field(lab: Array) -> tuple[Array, Array]:
    """The cosine and the sine of twice each cell's edge direction, times the edge's clarity.

    Each row is padded and interleaved with its neighbours, so that the cells under all shifts of a step are one run.
    """
    size = lab.shape[2] // _CELL, lab.shape[1] // _CELL
    xx, yy, xy = np.zeros((3, *size[::-1]), f32)
    for channel, weight in zip(lab, _CHANNEL_WEIGHTS, strict=True):
        small = cv2.resize(channel[: _CELL * size[1], : _CELL * size[0]], size, interpolation=cv2.INTER_AREA)
        x, y = cv2.Sobel(small, -1, 1, 0, scale=weight / 4), cv2.Sobel(small, -1, 0, 1, scale=weight / 4)
        cv2.accumulateSquare(x, xx), cv2.accumulateSquare(y, yy), cv2.accumulateProduct(x, y, xy)
    total, padding = xx + yy + f32(_FAINT**2), (_REACH_Y, _REACH_Y, _REACH_X, _REACH_X)
    doubled = (xx - yy) / total, 2 * xy / total
    planes = (cv2.GaussianBlur(plane, (3, 3), 0) - cv2.blur(plane, _SURROUND) for plane in doubled)
    padded = (cv2.copyMakeBorder(plane, *padding, cv2.BORDER_CONSTANT) for plane in planes)
    cosines, sines = (cv2.merge([plane[row : row + size[1]] for row in range(_ROWS)]) for plane in padded)
    return cosines.reshape(size[1], -1), sines.reshape(size[1], -1)


@kernel
def _weighted(steps: Array) -> Array:
    """x, y and the doubled direction of each step. Those on one straight line share a weight: any line fits them."""
    out = empty((len(steps), 4), f32)
    for i in range(len(steps)):
        x, y, nx, ny, alike = steps[i, 0], steps[i, 1], steps[i, 2], steps[i, 3], 0
        for k in range(len(steps)):
            off, cosine = (steps[k, 0] - x) * nx + (steps[k, 1] - y) * ny, steps[k, 2] * nx + steps[k, 3] * ny
            alike += (abs(off) < f32(_SAME_LINE)) & (f32(2) * cosine * cosine - f32(1) > f32(_SAME_DIRECTION))
        weight = 1 / math.sqrt(max(alike, 1))
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = x, y, (nx * nx - ny * ny) * weight, 2 * nx * ny * weight
    return out


@kernel
def _score(cosines: Array, sines: Array, steps: Array, mappings: Array, cx: float, cy: float) -> Array:
    """For each scaling about the principal point and each shift, the fit over the root of the weight in view."""
    height, width = cosines.shape[0], cosines.shape[1] // _ROWS - _COLUMNS + 1
    scores = full((len(mappings), _COLUMNS * _ROWS), 0, f32)
    for m in range(len(mappings)):
        zoom_x, zoom_y, in_view, sums = mappings[m, 0], mappings[m, 1], 4.0, scores[m]
        for i in range(len(steps)):
            u, v = (cx + (steps[i, 0] - cx) * zoom_x + 0.5) / _CELL, (cy + (steps[i, 1] - cy) * zoom_y + 0.5) / _CELL
            if 0 <= u < width and 0 <= v < height:
                cosine, sine = steps[i, 2], steps[i, 3] if zoom_x * zoom_y > 0 else -steps[i, 3]
                in_view += cosine * cosine + sine * sine
                row, start = unsigned(v), unsigned(int(u) * _ROWS)
                for k in range(unsigned(sums.size)):
                    sums[k] += cosine * cosines[row, start + k] + sine * sines[row, start + k]
        for k in range(sums.size):
            sums[k] /= math.sqrt(in_view)
    return scores
