"""Labels from the working resolution back to the frame's, with borders placed to the pixel."""

import cv2
import numpy as np

from gestalt_perception.kernels.jit import f32, helper, kernel, unsigned
from gestalt_perception.types import Array, Cloud

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_DEPTH_WEIGHT = 3.0  # per pixel width, against a distance of one working pixel in the image


def refine_labels(cloud: Cloud, labels: Array) -> Array:
    """uint16 labels of the frame's size. Near a border, a pixel takes the label of the nearest point in space."""
    depth = cloud.frame.depth
    if labels.shape == depth.shape:
        return labels.copy()
    border = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, _NEIGHBOURS)
    full = np.zeros(depth.shape, np.uint16)
    _refine(labels, border, cloud.points[2], depth, f32(cloud.camera.fx), full)
    return full


@kernel
def _refine(labels: Array, border: Array, small: Array, depth: Array, focal: float, full: Array) -> None:
    height, width = labels.shape
    step_y, step_x = height / full.shape[0], width / full.shape[1]
    edges = np.empty(width + 1, np.uint64)
    for x in range(width + 1):
        edges[x] = x / step_x + 0.5
    for y in range(height):
        top, bottom = unsigned(y / step_y + 0.5), unsigned((y + 1) / step_y + 0.5)
        for x in range(width):
            for u in range(edges[x], edges[x + 1] if labels[y, x] else edges[x]):
                full[top, u] = labels[y, x]
        for v in range(top + unsigned(1), bottom):
            for u in range(full.shape[1]):
                full[v, u] = full[top, u]
        for x in range(width):
            if not border[y, x]:
                continue
            for v in range(top, bottom):
                for u in range(edges[x], edges[x + 1]):
                    z = depth[v, u]
                    if z > 0 and abs(small[y, x] - z) * focal > z:  # else its own is the nearest
                        at = f32((u + 0.5) * step_x - 0.5), f32((v + 0.5) * step_y - 0.5)
                        full[v, u] = _nearest(labels, small, x, y, at, z, focal / z)


@helper
def _nearest(labels: Array, small: Array, x: int, y: int, at: tuple[float, float], z: float, scale: float) -> int:
    least, label = f32(np.inf), labels[y, x]
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            j, i = min(max(y + dy, 0), labels.shape[0] - 1), min(max(x + dx, 0), labels.shape[1] - 1)
            step = max(abs(small[unsigned(j), unsigned(i)] - z) * scale - f32(1), f32(0))
            cost = (f32(i) - at[0]) ** 2 + (f32(j) - at[1]) ** 2 + f32(_DEPTH_WEIGHT) * step
            least, label = min(least, cost), labels[unsigned(j), unsigned(i)] if cost < least else label
    return label
