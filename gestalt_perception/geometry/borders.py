"""Labels from the working resolution back to the frame's, with borders placed to the pixel."""

import cv2
import numpy as np

from gestalt_perception.jit import kernel
from gestalt_perception.types import Array, Cloud

f32 = np.float32

_DEPTH_WEIGHT = 3.0  # per pixel width, against a distance of one working pixel in the image


def refine_labels(cloud: Cloud, labels: Array) -> Array:
    """uint16 labels of the frame's size. Near a border, a pixel takes the label of the nearest point in space."""
    depth = cloud.frame.depth
    if labels.shape == depth.shape:
        return labels.copy()
    full = cv2.resize(labels, depth.shape[::-1], interpolation=cv2.INTER_NEAREST)
    border = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    _refine(labels, border, cloud.points[2], depth, f32(cloud.camera.fx), full)
    return full


@kernel
def _refine(labels: Array, border: Array, small: Array, depth: Array, focal: float, full: Array) -> None:
    height, width = labels.shape
    rows, columns = full.shape
    for y in range(height):
        for x in range(width):
            if border[y, x] == 0:
                continue
            for v in range(-(-y * rows // height), -(-(y + 1) * rows // height)):
                for u in range(-(-x * columns // width), -(-(x + 1) * columns // width)):
                    z = depth[v, u]
                    if z == 0:
                        continue
                    at_x, at_y = f32((u + 0.5) * width / columns - 0.5), f32((v + 0.5) * height / rows - 0.5)
                    least, label, scale = f32(np.inf), labels[y, x], f32(focal / z)
                    for j in range(max(y - 1, 0), min(y + 2, height)):
                        for i in range(max(x - 1, 0), min(x + 2, width)):
                            step = max(abs(small[j, i] - z) * scale - f32(1), f32(0))
                            cost = (f32(i) - at_x) ** 2 + (f32(j) - at_y) ** 2 + f32(_DEPTH_WEIGHT) * step
                            if cost < least:
                                least, label = cost, labels[j, i]
                    full[v, u] = label
