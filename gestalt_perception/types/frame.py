"""An RGB-D frame. Images are checked and normalised here, once, so that kernels see one layout."""

from dataclasses import dataclass

import cv2
import numpy as np

from gestalt_perception.kernels.jit import f32, kernel
from gestalt_perception.types.base import Array, InputError
from gestalt_perception.types.camera import Camera

MAX_PIXELS = 8192 * 4320
MIN_SIDE = 32
MAX_DEPTH = 100.0  # metres; a float image that is mostly beyond this holds millimetres
ASPECT_TOLERANCE = 0.01
OPTICAL_IN_BODY = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # a camera's body has x forward and z up (REP 103)
_RIGID_TOLERANCE = 0.01
ALIGN_DEPTH = (
    "align it in the driver and use the aligned topic (RealSense: align_depth.enable:=true, Orbbec: "
    "depth_registration:=true, Azure Kinect: depth_to_rgb/image_raw)"
)


@dataclass(frozen=True, eq=False)
class Frame:
    """One registered colour and depth image.

    `color` is uint8 RGB (grey and RGBA are converted). `depth` is uint16 millimetres or float metres, at any
    size with the colour image's aspect ratio. Once built, `color` is (h, w, 3) and `depth` is (h, w) float32
    metres with 0 for none. `stamp` is in seconds, and only sequences need it. `pose` is the 4×4 pose of the
    optical frame in a base frame whose z is up. `cropped` says that the image is a region of a larger one, so that
    its principal point may lie anywhere.
    """

    color: Array
    depth: Array
    camera: Camera
    stamp: float | None = None
    pose: Array | None = None
    cropped: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.camera, Camera):
            raise InputError("the frame has no intrinsics: pass Camera(fx, fy, cx, cy)")
        color = _as_rgb(np.asarray(self.color))
        height, width = color.shape[:2]
        if not (self.cropped or (0 < self.camera.cx < width and 0 < self.camera.cy < height)):
            raise InputError(
                f"the principal point ({self.camera.cx:g}, {self.camera.cy:g}) lies outside the {width}x{height} "
                "image: give the intrinsics for this resolution"
            )
        object.__setattr__(self, "color", color)
        object.__setattr__(self, "depth", _registered(as_metres(np.asarray(self.depth)), width, height))
        if self.pose is not None:
            object.__setattr__(self, "pose", as_pose(self.pose))


def as_pose(pose: Array) -> Array:
    """A rigid motion as a 4×4 float64 matrix of its own, less what rounding did to its rotation."""
    try:
        matrix = np.array(pose, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"a pose must be a 4x4 matrix of numbers, not {type(pose).__name__}") from None
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
        raise InputError(f"a pose must be a 4x4 matrix of finite numbers, which this array of {matrix.shape} is not")
    if np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise InputError("the last row of a pose must be 0 0 0 1: is it transposed?")
    rotation = matrix[:3, :3]
    skew = rotation.T @ rotation - np.eye(3)
    if np.abs(skew).max() > _RIGID_TOLERANCE or np.linalg.det(rotation) < 0:
        raise InputError("the pose scales, shears or mirrors: its upper left 3x3 must be a rotation")
    rotation -= rotation @ skew / 2
    return matrix


def check_size(width: int, height: int) -> None:
    """Refuse an image that is past the size limit; call it before decoding one."""
    if width * height > MAX_PIXELS:
        raise InputError(f"a {width}x{height} image is past the limit of {MAX_PIXELS} pixels: scale it down")


def _as_rgb(color: Array) -> Array:
    channels = color.shape[2] if color.ndim == 3 else 1
    if color.dtype != np.uint8 or color.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise InputError(f"colour must be a uint8 grey, RGB or RGBA image, not {color.dtype} of shape {color.shape}")
    height, width = color.shape[:2]
    check_size(width, height)
    if min(width, height) < MIN_SIDE:
        raise InputError(f"a {width}x{height} image is too small: each side needs {MIN_SIDE} pixels or more")
    color = np.require(color, requirements=["C", "W"])
    return color if channels == 3 else cv2.cvtColor(color, cv2.COLOR_GRAY2RGB if channels == 1 else cv2.COLOR_RGBA2RGB)


def in_metres(depth: Array, unit: float | None) -> Array:
    """Depth in steps of `unit` metres as float metres. With no unit it is left to `Frame`, as is what that refuses."""
    if unit is None or depth.dtype.itemsize == 1 or depth.dtype.kind not in "uif":
        return depth
    return np.multiply(depth, unit, dtype=np.float32)


def as_metres(depth: Array) -> Array:
    """Integer millimetres or float metres as a new (h, w) float32 image of metres, with 0 for none."""
    if depth.ndim == 3 and depth.shape[2] == 1:
        depth = depth[..., 0]
    if depth.ndim != 2 or depth.size == 0:
        raise InputError(f"depth must have one channel, not shape {depth.shape}: use raw depth, not a picture of it")
    check_size(depth.shape[1], depth.shape[0])
    if depth.dtype.itemsize == 1:
        raise InputError("8-bit depth holds no distances: use the raw depth, in uint16 millimetres or float metres")
    if depth.dtype.kind not in "uif":
        raise InputError(f"depth must be uint16 millimetres or float metres, not {depth.dtype}")
    metres = depth.astype(np.float32, order="C")
    near, far = _scale(metres.ravel(), f32(1 if depth.dtype.kind == "f" else 0.001))
    if far > near:
        raise InputError(
            f"most depth values are beyond {MAX_DEPTH:g} m, so the unit is wrong: float depth must be in metres "
            "(divide millimetres by 1000) and integer depth in millimetres, unless --depth-unit (depth_unit) is given"
        )
    return metres


@kernel
def _scale(depth: Array, unit: float) -> tuple[int, int]:
    """Turn depth into metres, with 0 for what is NaN, infinite, negative or absurd. Count the plausible and absurd."""
    near = far = 0
    for i in range(depth.size):
        z = depth[i] * unit
        plausible = (z > 0) & (z <= np.float32(MAX_DEPTH))
        near += plausible
        far += (z > np.float32(MAX_DEPTH)) & (z < np.inf)
        depth[i] = z if plausible else np.float32(0)
    return near, far


def _registered(depth: Array, width: int, height: int) -> Array:
    if depth.shape == (height, width):
        return depth
    if abs(depth.shape[1] * height / (depth.shape[0] * width) - 1) > ASPECT_TOLERANCE:
        raise InputError(
            f"depth ({depth.shape[1]}x{depth.shape[0]}) is not registered to colour ({width}x{height}): {ALIGN_DEPTH}"
        )
    return cv2.resize(depth, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
