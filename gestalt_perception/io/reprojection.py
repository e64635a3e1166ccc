"""The frame that a point cloud was made from, as nearly as the points tell."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from gestalt_perception.geometry.projection import project
from gestalt_perception.geometry.sight import pixel_of
from gestalt_perception.io.calibration import Calibration
from gestalt_perception.io.clouds import PointCloud
from gestalt_perception.kernels.jit import kernel
from gestalt_perception.types import Array, Camera, Frame, InputError, check_size

_MAX_SLOPE = np.tan(np.radians(70))  # of a ray against the optical axis
_MIN_POINTS = 100
_SAMPLES = 4000
_PADDING = 80  # a fitted image's half width and half height are multiples of this
_MAX_HALF_SIDE = 1040
_GOOD_RESIDUAL, _MAX_RESIDUAL = 0.3, 3.0  # pixels, root mean square, of an organised cloud from its camera
_SAME_DENSITY = 1.3  # a stream's grid is kept while the number of points stays within this factor
_HIDDEN_GAP = 1.015  # a ratio of depths
_MAX_HIDDEN, _MAX_HIDDEN_BY_TABLE = 0.1, 0.0005  # shares of the points; coarse thinning hides 6% of a true view
_LEVEL = 0.025  # metres
_NOT_OPTICAL = (
    "the cloud is not one camera's view in its optical frame (x right, y down, z forward): give it as the camera "
    "sent it"
)


@dataclass
class Reprojector:
    """Turns the clouds of one camera into frames. Without a `calibration` it fits one, and keeps it while it fits."""

    calibration: Calibration | None = None
    check_axes: bool = True
    _fitted: Calibration | None = field(default=None, init=False)
    _fitted_count: int = field(default=0, init=False)
    _is_lattice: bool = field(default=False, init=False)

    def reproject(self, cloud: PointCloud, unit: float = 1) -> tuple[Frame, Array]:
        """The cloud as a frame, and each point's index among the frame's pixels (-1 if it is not seen).

        An organised cloud keeps its grid.
        """
        points = cloud.points if unit == 1 else cloud.points * unit
        sample = _sample(points)
        ahead = sample[_is_ahead(points[sample])]
        if len(ahead) < 0.95 * len(sample):
            raise InputError(_NOT_OPTICAL)
        if not 1 < cloud.rows < len(points):
            return self._scattered(points, cloud.colors, ahead)
        width, height = len(points) // cloud.rows, cloud.rows
        camera = self._pinhole(points[ahead], np.column_stack([ahead % width, ahead // width]), width, height)
        color, depth = cloud.colors.reshape(height, width, 3), points[:, 2].reshape(height, width)
        frame = Frame(color, depth, camera, cropped=True)
        return frame, np.where(frame.depth.ravel() > 0, np.arange(len(points), dtype=np.int32), np.int32(-1))

    def _pinhole(self, points: Array, pixels: Array, width: int, height: int) -> Camera:
        def residual(camera: Camera) -> float:
            return float(np.sqrt(np.mean((project(camera, points) - pixels) ** 2)))

        if self.calibration:
            if residual(camera := self.calibration.for_image(width, height)) > _MAX_RESIDUAL:
                raise InputError(f"the intrinsics do not fit the cloud's grid: leave them out, or else {_NOT_OPTICAL}")
            return camera
        if self._fitted is None or residual(self._fitted.camera) > _GOOD_RESIDUAL:
            camera = _fit_lens(points, pixels, 0)
            if residual(camera) > _GOOD_RESIDUAL:
                camera = min(camera, _fit_lens(points, pixels, 2), key=residual)
            if residual(camera) > _MAX_RESIDUAL:
                raise InputError(f"{_NOT_OPTICAL} or, for a lens with strong distortion, give the intrinsics")
            if self._fitted is None or residual(self._fitted.camera) > residual(camera) + _GOOD_RESIDUAL:
                self._fitted = Calibration(camera)
        return self._fitted.camera

    def _scattered(self, points: Array, colors: Array, sample: Array) -> tuple[Frame, Array]:
        planes = np.ascontiguousarray(points.T, np.float32)
        grid = self.calibration or self._grid(points, sample, int(np.count_nonzero(planes[2] > 0)))
        camera = grid.camera
        width, height = round(grid.width or 2 * camera.cx + 1), round(grid.height or 2 * camera.cy + 1)
        check_size(width, height)
        lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy, *camera.distortion, *[0.0] * 8])
        places, source = np.empty(len(points), np.int32), np.full((height, width), -1, np.int32)
        _scatter(planes, lens, places, source)
        if not (self.calibration or self._is_lattice):
            source = _fill_pinholes(source)
        depth, color = np.zeros((height, width), np.float32), np.zeros((height, width, 3), np.uint8)
        _gather(source.ravel(), planes[2], np.array(colors, order="C"), depth.ravel(), color.reshape(-1, 3))
        if self.check_axes and not self._is_lattice and _is_seen_from_elsewhere(depth, places, planes[2]):
            raise InputError(f"points hide one another, so {_NOT_OPTICAL} (or set checks.axes to false)")
        return Frame(color, depth, camera, cropped=self.calibration is None or grid.cropped), places

    def _grid(self, points: Array, sample: Array, count: int) -> Calibration:
        if (grid := self._fitted) and self._fitted_count / _SAME_DENSITY < count < self._fitted_count * _SAME_DENSITY:
            pixels = project(grid.camera, points[sample])
            is_inside = ((pixels > -1) & (pixels < (grid.width, grid.height))).all(axis=1).mean() > 0.995
            if is_inside and (not self._is_lattice or np.median(np.abs(pixels - np.rint(pixels))) < 0.15):
                return grid
        ahead = points[_is_ahead(points)].astype(float)
        self._fitted, self._is_lattice = _fit_grid(ahead[:, :2] / ahead[:, 2:])
        self._fitted_count = count
        return self._fitted


def _is_ahead(points: Array) -> Array:
    x, y, z = points.T
    return (np.maximum(np.abs(x), np.abs(y)) < _MAX_SLOPE * z) & (z < np.inf)


def _sample(points: Array) -> Array:
    """The indices of some points that are there, from all over the cloud."""
    for step in (len(points) // _SAMPLES | 1, 1):
        some = points[::step]
        if len(found := np.flatnonzero(np.isfinite(some).all(axis=1) & (some[:, 2] != 0))) >= _MIN_POINTS:
            return found * step
    raise InputError(f"the cloud has {len(found)} points, and at least {_MIN_POINTS} are needed")


def _fit_lens(points: Array, pixels: Array, terms: int) -> Camera:
    """The camera with this many radial terms that takes the points to the pixels."""
    rays = points[:, :2].astype(float) / points[:, 2:]
    powers = (rays**2).sum(axis=1, keepdims=True) ** np.arange(terms + 1)
    (cx, fx, *along_x), (cy, fy, *_) = (
        np.linalg.lstsq(np.column_stack([np.ones(len(ray)), ray[:, None] * powers]), pixel, rcond=None)[0]
        for ray, pixel in zip(rays.T, pixels.T, strict=True)
    )
    if fx <= 0 or fy <= 0:
        raise InputError(_NOT_OPTICAL)
    return Camera(fx, fy, cx, cy, (*np.divide(along_x, fx), 0, 0) if terms else ())


def _fit_grid(rays: Array) -> tuple[Calibration, bool]:
    """A camera with about one ray a pixel, and whether they fill its grid, as rays from a depth image do."""
    from scipy.spatial import cKDTree

    sample = rays[:: max(1, len(rays) // _SAMPLES)]
    distance, nearest = cKDTree(rays, balanced_tree=False).query(sample, 5)
    steps = np.abs(rays[nearest[:, 1:]] - sample[:, None]).reshape(-1, 2)
    along = [steps[steps[:, axis] > 3 * steps[:, 1 - axis], axis] for axis in (0, 1)]
    spacing = np.array([np.median(step) if len(step) else 1.0 for step in along])
    phase = np.exp(2j * np.pi * sample / spacing).mean(axis=0)  # of length 1 if the rays lie on a lattice
    reach = np.abs(rays).max(axis=0)
    is_full = np.abs(phase).min() > 0.8 and np.median(distance[:, 2]) < 1.2 * spacing.max()
    is_lattice = bool(is_full and (reach / spacing).max() <= _MAX_HALF_SIDE)
    if not is_lattice:
        spacing = np.full(2, max(np.quantile(distance[:, 2], 0.75), reach.max() / _MAX_HALF_SIDE, 1e-5))
    half = np.maximum(np.ceil(reach / spacing / _PADDING), 1) * _PADDING
    centre = half - np.angle(phase) / (2 * np.pi) % 1 if is_lattice else half - 0.5
    return Calibration(Camera(1 / spacing[0], 1 / spacing[1], centre[0], centre[1]), *2 * half), is_lattice


@kernel
def _scatter(points: Array, lens: Array, places: Array, source: Array) -> None:
    """Note the place in the image of each of (3, n) points, or -1, and in `source` each pixel's nearest point."""
    height, width = source.shape
    for i in range(places.size):
        x, y, z = points[0, i], points[1, i], points[2, i]
        u, v = pixel_of(lens, (x, y, z))
        places[i] = -1
        if -0.5 <= u < width - 0.5 and -0.5 <= v < height - 0.5 and max(abs(x), abs(y)) < _MAX_SLOPE * z < np.inf:
            column, row = int(u + 0.5), int(v + 0.5)
            places[i] = row * width + column
            if source[row, column] < 0 or z < points[2, source[row, column]]:
                source[row, column] = i


@kernel
def _gather(source: Array, z: Array, colors: Array, depth: Array, color: Array) -> None:
    for i in range(source.size):
        if source[i] >= 0:
            depth[i] = z[source[i]]
            for channel in range(3):
                color[i, channel] = colors[source[i], channel]


def _fill_pinholes(source: Array) -> Array:
    """Give each pixel in a gap of one or two the point of its nearest neighbour."""
    from scipy.ndimage import distance_transform_edt

    closed = cv2.morphologyEx((source >= 0).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    nearest = distance_transform_edt(source < 0, return_distances=False, return_indices=True)
    return np.where(closed > 0, source[tuple(nearest)], -1)


def _is_seen_from_elsewhere(depth: Array, places: Array, z: Array) -> bool:
    """In a robot's frame, z is up: from the origin, a level table comes first and hides what stands on it."""
    places, z = places[places >= 0], z[places >= 0]
    if not len(z):
        return False
    nearest, fifth = np.quantile(z[:: len(z) // _SAMPLES + 1], (0.01, 0.2))
    return _hidden_share(depth, places, z) > (_MAX_HIDDEN_BY_TABLE if fifth - nearest < _LEVEL else _MAX_HIDDEN)


def _hidden_share(depth: Array, places: Array, z: Array) -> float:
    """How many points lie well within the outline of something nearer, where no camera at the origin saw them."""
    front = cv2.erode(np.where(depth > 0, depth, np.float32(1e9)), np.ones((3, 3), np.uint8))
    farthest_front = cv2.dilate(front, np.ones((9, 9), np.uint8))
    return float(np.mean(z > _HIDDEN_GAP * farthest_front.take(places)))
