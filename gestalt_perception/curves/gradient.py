"""The colour gradient, pooled along edges so that a faint or ragged contour stands out before any threshold."""

from typing import Any

import numpy as np

from gestalt_perception.curves.edges import gaussian, tensor
from gestalt_perception.kernels.jit import f32, helper, kernel
from gestalt_perception.types import Array

_TINY = np.float32(1e-6)


def color_gradient(smoothed: Array, chroma: float, pooling: float = 0.0) -> Array:
    """The rate in grey levels per pixel: positive where it is steeper along x, negative along y.

    With `pooling`, each pixel is first averaged with the two points where its edge meets a 5x5 square. It moves
    towards that mean by the edge's coherence, so corners stay. So do the two outermost pixels.
    """
    rows, gradient = smoothed.reshape(len(smoothed), -1), np.zeros(smoothed.shape[:2], np.float32)
    pools = pooling > 0 and min(gradient.shape) >= 5
    places, coherences = _orient(rows, f32(chroma), pooling) if pools else np.empty((2, 0, 0), np.float32)
    spread, last = np.empty((2, rows.shape[1]), np.float32), np.empty((3, rows.shape[1]), np.float32)
    _gradient(rows, places, coherences, f32(chroma), spread, last, gradient)
    return gradient


def _orient(rows: Array, chroma: np.float32, sigma: float) -> Array:
    """The place and the coherence of each block of 2x2 pixels, from the structure tensor under a Gaussian."""
    width = rows.shape[1] // 3
    blocks = np.empty((3, (len(rows) - 3) // 2, (width - 3) // 2), np.float32)
    _sum_tensors(rows, chroma, np.empty((3, width), np.float32), blocks)
    cosines, sines, traces = (gaussian(part, sigma / 2).ravel() for part in blocks)
    _read_tensors(cosines, sines, traces, blocks[0].ravel(), blocks[1].ravel())
    return blocks[:2]


@kernel
def _sum_tensors(image: Array, chroma: np.float32, sums: Array, out: Array) -> None:
    """xx - yy and 2 xy, which point at twice the gradient's angle, and xx + yy. Blocks start at pixel (2, 2)."""
    cosines, sines, traces = sums[0], sums[1], sums[2]
    for block in range(out.shape[1]):
        for half in range(2):
            v, kept = 2 * block + 2 + half, half > 0
            up, row, down = image[v - 1], image[v], image[v + 1]
            for u in range(len(cosines) - 2):
                xx, yy, xy = tensor(up, row, down, 3 * u, chroma)
                cosines[u] = xx - yy + (cosines[u] if kept else f32(0))
                sines[u] = xy + xy + (sines[u] if kept else f32(0))
                traces[u] = xx + yy + (traces[u] if kept else f32(0))
        for part in range(3):
            for u in range(out.shape[2]):
                out[part, block, u] = sums[part, 2 * u + 1] + sums[part, 2 * u + 2]


@kernel
def _read_tensors(cosines: Array, sines: Array, traces: Array, places: Array, coherences: Array) -> None:
    """A place is where the edge meets the square: 0 at (2, -2), 4 at (2, 2) and 8 at (-2, 2)."""
    for i in range(len(cosines)):
        cosine, sine = cosines[i], sines[i]
        size = np.sqrt(cosine * cosine + sine * sine)
        offset = f32(2) * sine / (size + abs(cosine) + _TINY)
        places[i] = f32(2) - offset if cosine < 0 else f32(6) + offset
        coherences[i] = size / (traces[i] + _TINY)


@helper
def _near(place: np.float32, pixel: int) -> Any:
    """A pixel's weight in linear interpolation along the square."""
    return max(f32(1) - abs(place - f32(pixel)), f32(0))


@helper
def _pool_row(image: Array, v: int, places: Array, coherences: Array, out: Array) -> None:
    """Weigh all of the square's pixels, since that is vectorised and picking out four is not."""
    top, up, row, down, bottom = image[v - 2], image[v - 1], image[v], image[v + 1], image[v + 2]
    for i in range(len(row) - 12):
        place = places[i]
        total = row[i + 6] + _near(abs(place - f32(4)), 4) * (top[i + 12] + bottom[i])
        total += _near(place, 1) * (up[i + 12] + down[i])
        total += _near(place, 2) * (row[i + 12] + row[i])
        total += _near(place, 3) * (down[i + 12] + up[i])
        total += _near(place, 4) * (bottom[i + 12] + top[i])
        total += _near(place, 5) * (bottom[i + 9] + top[i + 3])
        total += _near(place, 6) * (bottom[i + 6] + top[i + 6])
        total += _near(place, 7) * (bottom[i + 3] + top[i + 9])
        out[i + 6] = row[i + 6] + coherences[i] * (total * f32(1 / 3) - row[i + 6])


@helper
def _gradient_row(up: Array, row: Array, down: Array, chroma: np.float32, out: Array) -> None:
    """Di Zenzo's gradient: the root of the structure tensor's larger eigenvalue."""
    half = np.float32(0.5)
    for u in range(len(out) - 2):
        xx, yy, xy = tensor(up, row, down, 3 * u, chroma)
        rate = half * np.sqrt(half * (xx + yy) + np.sqrt(half * half * (xx - yy) * (xx - yy) + xy * xy))
        out[u + 1] = rate if xx > yy else -rate


@kernel
def _gradient(
    image: Array, places: Array, coherences: Array, chroma: np.float32, spread: Array, last: Array, out: Array
) -> None:
    """Only the `last` three pooled rows are kept. `spread` repeats a row of blocks for each pixel and channel."""
    for v in range(len(image)):
        row, pooled = image[v], last[v % 3]
        for i in range(len(row)):
            pooled[i] = row[i]
        if len(places) and 2 <= v < len(image) - 2:
            if v % 2 == 0:
                for u in range(places.shape[1]):
                    place, coherence = places[v // 2 - 1, u], coherences[v // 2 - 1, u]
                    for i in range(6):
                        spread[0, 6 * u + i], spread[1, 6 * u + i] = place, coherence
            _pool_row(image, v, spread[0], spread[1], pooled)
        if v >= 2:
            _gradient_row(last[(v - 2) % 3], last[(v - 1) % 3], pooled, chroma, out[v - 1])
