"""Canny edges of a colour image, and the sub-pixel position of a point on one."""

import math
from typing import Any

import cv2
import numpy as np

from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.params.curves import EdgelParams
from gestalt_perception.types import Array

WEAK, STRONG = 1, 3  # an edge pixel that can continue a chain, and one that can also start it
SAMPLES = (1 / 6, 1 / 2, 5 / 6)  # where along an edgel the image is read


def smooth(rgb: Array, sigma: float, gamma: float) -> Array:
    """The float32 image under a Gaussian, still in [0, 255] after the power `gamma`."""
    if gamma != 1:
        rgb = cv2.LUT(rgb, np.rint(255 * (np.arange(256) / 255) ** gamma).astype(np.uint8))
    return gaussian(rgb, sigma)


def gaussian(image: Array, sigma: float) -> Array:
    """A float32 copy of the image under a Gaussian."""
    if image.shape[:2] == (1, 1):  # OpenCV 4.5 cannot filter it
        return image.astype(np.float32)
    taps = cv2.getGaussianKernel(2 * math.ceil(2.5 * sigma) + 1, sigma, cv2.CV_32F)
    return cv2.sepFilter2D(image, cv2.CV_32F, taps, taps, borderType=cv2.BORDER_REPLICATE)


def canny(gradient: Array, params: EdgelParams) -> Array:
    """A uint8 map of the WEAK and STRONG ridges of the gradient."""
    edges = np.zeros(gradient.shape, np.uint8)
    _ridges(gradient, np.float32(params.low), np.float32(params.high), np.float32(params.inhibition), edges)
    return edges


@helper
def _opponent(red: float, green: float, blue: float, chroma: np.float32) -> tuple[Any, Any, Any]:
    grey = np.float32(0.299) * red + np.float32(0.587) * green + np.float32(0.114) * blue
    return grey, chroma * (red - green), chroma * (np.float32(0.5) * (red + green) - blue)


@helper
def tensor(up: Array, row: Array, down: Array, i: int, chroma: np.float32) -> tuple[float, float, float]:
    """xx, yy and xy of the structure tensor, from rows RGBRGB..., at the pixel after the one that starts at `i`."""
    x0, x1, x2 = _opponent(row[i + 6] - row[i], row[i + 7] - row[i + 1], row[i + 8] - row[i + 2], chroma)
    y0, y1, y2 = _opponent(down[i + 3] - up[i + 3], down[i + 4] - up[i + 4], down[i + 5] - up[i + 5], chroma)
    return x0 * x0 + x1 * x1 + x2 * x2, y0 * y0 + y1 * y1 + y2 * y2, x0 * y0 + x1 * y1 + x2 * y2


@kernel
def _ridges(gradient: Array, low: np.float32, high: np.float32, inhibition: np.float32, out: Array) -> None:
    """Suppress what is no maximum along the steeper axis, or is dwarfed by a gradient a knight's move away."""
    for v in range(2, out.shape[0] - 2):
        up, row, down, marks = gradient[v - 1], gradient[v], gradient[v + 1], out[v]
        top, bottom = gradient[v - 2], gradient[v + 2]
        for u in range(out.shape[1] - 4):
            rate = abs(row[u + 2])
            along_x = (row[u + 2] > 0) & (rate > abs(row[u + 1])) & (rate >= abs(row[u + 3]))
            along_y = (row[u + 2] < 0) & (rate > abs(up[u + 2])) & (rate >= abs(down[u + 2]))
            rival = max(abs(top[u + 1]), abs(top[u + 3]), abs(up[u]), abs(up[u + 4]))
            rival = max(rival, abs(down[u]), abs(down[u + 4]), abs(bottom[u + 1]), abs(bottom[u + 3]))
            is_ridge = (along_x | along_y) & (rate >= inhibition * rival)
            marks[u + 2] = is_ridge * (WEAK * (rate >= low) | STRONG * (rate >= high))


def edge_directions(smoothed: Array, endpoints: Array, params: EdgelParams) -> Array:
    """(n, 2): each edgel's chord, pulled towards the level line of the image, which is surer for a short one."""
    directions, rows = np.empty((len(endpoints), 2), np.float32), smoothed.reshape(len(smoothed), -1)
    _directions(rows, endpoints, np.float32(params.chroma), params.gradient_weight, directions)
    return directions


@kernel
def _directions(image: Array, endpoints: Array, chroma: np.float32, weight: float, out: Array) -> None:
    for i in range(len(endpoints)):
        dx, dy = endpoints[i, 1, 0] - endpoints[i, 0, 0], endpoints[i, 1, 1] - endpoints[i, 0, 1]
        x = y = np.float32(0)
        for along in SAMPLES:
            u, v = int(endpoints[i, 0, 0] + along * dx + 0.5), int(endpoints[i, 0, 1] + along * dy + 0.5)
            xx, yy, xy = tensor(image[v - 1], image[v], image[v + 1], 3 * (u - 1), chroma)
            x, y = x + yy * dx - xy * dy, y + xx * dy - xy * dx
        pull = weight / np.sqrt(x * x + y * y + 1e-12)
        out[i, 0], out[i, 1] = dx + pull * x, dy + pull * y


@kernel
def move_to_peaks(points: Array, gradient: Array) -> None:
    """Move (n, 2) ridge pixels, in place and by under half a pixel, to the top of the gradient's parabola."""
    for i in range(len(points)):
        u, v = int(points[i, 0]), int(points[i, 1])
        dv = int(gradient[v, u] < 0)
        du = 1 - dv
        before, after = abs(gradient[v - dv, u - du]), abs(gradient[v + dv, u + du])
        points[i, dv] += 0.499 * (after - before) / max(2 * abs(gradient[v, u]) - before - after, 1e-6)
