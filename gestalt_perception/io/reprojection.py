"""The frame that a point cloud was made from, as nearly as the points tell."""

import cv2
import numpy as np

from gestalt_perception.geometry.projection import project
from gestalt_perception.io.cameras import Calibration
from gestalt_perception.io.clouds import PointCloud
from gestalt_perception.types import Array, Camera, Frame, InputError, check_size

_MAX_SLOPE = np.tan(np.radians(70))  # of a ray against the optical axis
_MIN_POINTS = 100
_SAMPLES = 4000
_PADDING = 80  # a fitted image's half width and half height are multiples of this
_MAX_HALF_SIDE = 1040
_MAX_RESIDUAL = 3.0  # pixels, root mean square, of an organised cloud from its fitted pinhole
_NOT_OPTICAL = "the cloud is not one camera's view in its optical frame (x right, y down, z forward): transform it"


def reproject(cloud: PointCloud, calibration: Calibration | None = None, unit: float = 1) -> tuple[Frame, Array]:
    """The cloud as a frame, and each point's index among the frame's pixels (-1 if it is not seen).

    An organised cloud keeps its grid. Without a calibration, the camera is fitted to the points.
    """
    points = cloud.points * unit
    valid = np.isfinite(points).all(axis=1) & (points[:, 2] != 0)
    if 2 * np.count_nonzero(points[valid, 2] < 0) > valid.sum():  # OpenGL's axes, as the RealSense Viewer exports
        points = points * (1, -1, -1)
    if valid.sum() < _MIN_POINTS:
        raise InputError(f"the cloud has {valid.sum()} points, and at least {_MIN_POINTS} are needed")
    ahead = np.flatnonzero(valid & (np.abs(points[:, :2]).max(axis=1) < _MAX_SLOPE * points[:, 2]))
    if len(ahead) < 0.95 * valid.sum():
        raise InputError(_NOT_OPTICAL)
    rays = points[ahead, :2] / points[ahead, 2:]

    if cloud.rows > 1:
        width, height = len(points) // cloud.rows, cloud.rows
        pixels = np.column_stack([ahead % width, ahead // width])
        camera = calibration.for_image(width, height) if calibration else _fit_pinhole(rays, pixels)
        is_sparse = False
    else:
        fitted, is_sparse = (calibration, False) if calibration else _fit_grid(rays)
        camera = fitted.camera
        width, height = round(fitted.width or 2 * camera.cx + 1), round(fitted.height or 2 * camera.cy + 1)
        pixels = np.rint(project(camera, points[ahead])).astype(np.int64)
    check_size(width, height)

    inside = ((pixels >= 0) & (pixels < (width, height))).all(axis=1)
    index = np.full(len(points), -1)
    index[ahead[inside]] = pixels[inside] @ (1, width)
    far_to_near = ahead[inside][np.argsort(-points[ahead[inside], 2], kind="stable")]
    source: Array = np.full((height, width), -1)  # the nearest point in each pixel
    source.put(index[far_to_near], far_to_near)
    if is_sparse:
        source = _fill_pinholes(source)
    depth = np.where(source >= 0, points[source, 2], 0)
    color = (
        cloud.colors.reshape(height, width, 3) if cloud.rows > 1 else cloud.colors[source] * (source >= 0)[..., None]
    )
    return Frame(color, depth, camera), index


def _fit_pinhole(rays: Array, pixels: Array) -> Camera:
    (fx, cx), (fy, cy) = (
        np.linalg.lstsq(np.column_stack([ray, np.ones(len(ray))]), pixel, rcond=None)[0]
        for ray, pixel in zip(rays.T, pixels.T, strict=True)
    )
    if fx <= 0 or fy <= 0 or np.std(rays * (fx, fy) + (cx, cy) - pixels) > _MAX_RESIDUAL:
        raise InputError(f"{_NOT_OPTICAL} or, for a lens with distortion, give the intrinsics with --camera")
    return Camera(fx, fy, cx, cy)


def _fit_grid(rays: Array) -> tuple[Calibration, bool]:
    """A camera with about one ray a pixel, and whether it leaves gaps. Rays from a depth image give back its grid."""
    from scipy.spatial import cKDTree

    sample = rays[:: max(1, len(rays) // _SAMPLES)]
    distance, nearest = cKDTree(rays, balanced_tree=False).query(sample, 5)
    steps = np.abs(rays[nearest[:, 1:]] - sample[:, None]).reshape(-1, 2)
    along = [steps[steps[:, axis] > 3 * steps[:, 1 - axis], axis] for axis in (0, 1)]
    spacing = np.array([np.median(step) if len(step) else 1.0 for step in along])
    phase = np.exp(2j * np.pi * sample / spacing).mean(axis=0)  # of length 1 if the rays lie on a lattice
    reach = np.abs(rays).max(axis=0)
    is_full_lattice = np.abs(phase).min() > 0.8 and np.median(distance[:, 2]) < 1.2 * spacing.max()
    is_sparse = bool(not is_full_lattice or (reach / spacing).max() > _MAX_HALF_SIDE)
    if is_sparse:
        spacing = np.full(2, max(np.quantile(distance[:, 2], 0.75), reach.max() / _MAX_HALF_SIDE, 1e-5))
    half = np.maximum(np.ceil(reach / spacing / _PADDING), 1) * _PADDING
    centre = half - 0.5 if is_sparse else half - np.angle(phase) / (2 * np.pi) % 1
    return Calibration(Camera(1 / spacing[0], 1 / spacing[1], centre[0], centre[1]), *2 * half), is_sparse


def _fill_pinholes(source: Array) -> Array:
    """Give each pixel in a gap of one or two the point of its nearest neighbour."""
    from scipy.ndimage import distance_transform_edt

    closed = cv2.morphologyEx((source >= 0).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    nearest = distance_transform_edt(source < 0, return_distances=False, return_indices=True)
    return np.where(closed > 0, source[tuple(nearest)], -1)
