"""Between pixels and points, through the lens model."""

from functools import lru_cache

import cv2
import numpy as np

from gestalt_perception.types import Array, Camera


@lru_cache(maxsize=4)
def pixel_rays(camera: Camera, width: int, height: int) -> Array:
    """(2, h, w) float32: x and y of each pixel's point at a depth of 1 m. The array is shared: do not change it."""
    u, v = np.arange(width), np.arange(height)
    if not camera.distortion:
        x, y = ((u - camera.cx) / camera.fx).astype(np.float32), ((v - camera.cy) / camera.fy).astype(np.float32)
        return np.array(np.broadcast_arrays(x, y[:, None]), order="C")
    pixels = np.stack(np.meshgrid(u, v), axis=-1).reshape(-1, 1, 2).astype(np.float32)
    rays = cv2.undistortPoints(pixels, camera.matrix, np.array(camera.distortion))
    return np.ascontiguousarray(rays.reshape(height, width, 2).transpose(2, 0, 1))


def project(camera: Camera, points: Array) -> Array:
    """(n, 2) pixels u, v of (n, 3) points in front of the camera."""
    points = np.asarray(points, np.float64).reshape(-1, 3)
    if camera.distortion and len(points):
        pixels, _ = cv2.projectPoints(points, np.zeros(3), np.zeros(3), camera.matrix, np.array(camera.distortion))
        return pixels.reshape(-1, 2)
    return points[:, :2] / points[:, 2:] * (camera.fx, camera.fy) + (camera.cx, camera.cy)
