"""From a frame to the organised cloud at working resolution that every stage reads."""

import math

import cv2
import numpy as np

from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.kernels.jit import f32, helper, kernel, unsigned
from gestalt_perception.params import WorkspaceParams
from gestalt_perception.types import Array, Cloud, Frame

_FOCAL = 262.5  # pixels; the working resolution aims at this, so that a cell covers one angle on any camera
_PIXELS = (320 * 240, 480 * 270)  # but it stays within these bounds
_MAX_HOLE = 16  # pixels of missing depth that are bridged between ends at nearly one depth
_MAX_FLAT_HOLE = 48  # and those within a plane, where a glass or a black thing may stand
_FLAT_PROBE = 6  # pixels beyond each end at which that plane must go on
_MIN_NOISE = 0.0003
_THIRD_OF_HALF_NORMAL = 0.431
_JUMP_SLOPE = 8.0  # a step in depth of this many pixel widths is an occlusion, not a slanted surface


def shrink(frame: Frame) -> tuple[Array, Array]:
    """The frame's colour and depth at working resolution. Depth is never averaged across an edge."""
    height, width = frame.depth.shape
    low, high = (math.sqrt(pixels / (width * height)) for pixels in _PIXELS)
    scale = min(max(_FOCAL / math.sqrt(frame.camera.fx * frame.camera.fy), low), high)
    if scale > 0.95:
        return frame.color, frame.depth.copy()
    size = max(round(width * scale), 8), max(round(height * scale), 8)
    depth = np.empty(size[::-1], f32)
    double = 2 * size[0], 2 * size[1]
    is_double = double == (width, height)
    _sample_depth(
        frame.depth if is_double else cv2.resize(frame.depth, double, interpolation=cv2.INTER_NEAREST_EXACT), depth
    )
    return cv2.resize(frame.color, size, interpolation=cv2.INTER_LINEAR), depth


def make_cloud(frame: Frame, params: WorkspaceParams, excluded: Array | None = None) -> Cloud:
    """Resample a frame, bridge the holes within surfaces, and add Lab colour, points and normals.

    `excluded` is a uint8 image of any size that is non-zero where nothing may be found.
    """
    color, depth = shrink(frame)
    height, width = depth.shape
    camera = frame.camera.scaled(width / frame.depth.shape[1], height / frame.depth.shape[0])
    rays = pixel_rays(camera, width, height).reshape(2, -1)
    seen = depth > 0
    _bridge_holes(depth.ravel(), height, width, width, 1, f32(camera.fx))
    _bridge_holes(depth.ravel(), width, height, 1, width, f32(camera.fy))

    lab, points, normals = np.empty((3, 3, height, width), f32)
    ruled_out = np.empty((height, width), np.bool_)
    _split_lab(cv2.cvtColor(color, cv2.COLOR_RGB2Lab).ravel(), lab.reshape(3, -1))
    _lift(depth.ravel(), rays, _workspace_limits(frame, params), points.reshape(3, -1), ruled_out.ravel())
    for slope, step, focal in ((normals[0], 1, camera.fx), (normals[1], width, camera.fy)):
        _inverse_depth_slope(depth.ravel(), step, f32(focal), slope.ravel())
        cv2.GaussianBlur(slope, (5, 5), 0, dst=slope)
    _slopes_to_normals(depth.ravel(), rays, normals.reshape(3, -1))
    if excluded is not None:
        ruled_out |= cv2.resize(excluded, (width, height), interpolation=cv2.INTER_NEAREST_EXACT) > 0
    return Cloud(frame, camera, lab, points, normals, seen, ruled_out, (depth > 0) & ~ruled_out, _estimate_noise(depth))


def _workspace_limits(frame: Frame, params: WorkspaceParams) -> Array:
    """(4, 5): a direction in the optical frame, and the least and the most that a point may have along it."""
    pose = np.eye(4) if frame.pose is None else frame.pose
    ends_box = frame.pose is None and params.high[2] < WorkspaceParams().high[2]
    box = np.column_stack([pose[:3, :3], params.low - pose[:3, 3], params.high - pose[:3, 3]])
    return np.vstack([box, (0, 0, 1, 0, np.inf if ends_box else params.max_depth)]).astype(f32)


@kernel
def _sample_depth(double: Array, out: Array) -> None:
    """Halve a depth image: the mean of those of each 2×2 block that lie on the surface of its first valid pixel."""
    for y in range(out.shape[0]):
        upper, lower, row = double[2 * y], double[2 * y + 1], out[y]
        for x in range(row.size):
            a, b, c, d = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            first = a if a > 0 else (d if d > 0 else max(b, c))
            reach = f32(0.015) * first
            wa, wb = f32(abs(a - first) <= reach), f32(abs(b - first) <= reach)
            wc, wd = f32(abs(c - first) <= reach), f32(abs(d - first) <= reach)
            row[x] = (a * wa + b * wb + c * wc + d * wd) / (wa + wb + wc + wd)


@kernel
def _bridge_holes(depth: Array, lines: int, length: int, line_step: int, step: int, focal: float) -> None:
    """Interpolate along each line across holes whose two ends lie on one surface."""
    for line in range(lines):
        start, last = line * line_step, -_MAX_FLAT_HOLE - 2
        for i in range(length):
            end = depth[unsigned(start + i * step)]
            if end > 0:
                span = i - last
                if 1 < span <= _MAX_FLAT_HOLE + 1:
                    begin = depth[start + last * step]
                    is_bridged = abs(end - begin) < (span + 1) * end / focal
                    slope = (1 / end - 1 / begin) / span  # inverse depth is linear on a plane
                    for k in (-_FLAT_PROBE, span + _FLAT_PROBE):
                        if span > _MAX_HOLE + 1:
                            seen = depth[start + (last + k) * step] if 0 <= last + k < length else 0
                            is_bridged &= abs(seen - 1 / (1 / begin + slope * k)) < 2 * end / focal
                    for k in range(1, span if is_bridged else 0):
                        depth[start + (last + k) * step] = 1 / (1 / begin + slope * k)
                last = i


@kernel
def _split_lab(packed: Array, lab: Array) -> None:
    lightness, a, b = lab[0], lab[1], lab[2]
    for i in range(lightness.size):
        lightness[i] = f32(packed[3 * i]) * f32(100 / 255)
        a[i] = f32(packed[3 * i + 1]) - f32(128)
        b[i] = f32(packed[3 * i + 2]) - f32(128)


@kernel
def _lift(depth: Array, rays: Array, limits: Array, points: Array, outside: Array) -> None:
    x, y, z = points[0], points[1], points[2]
    for i in range(depth.size):
        x[i], y[i], z[i], outside[i] = depth[i] * rays[0, i], depth[i] * rays[1, i], depth[i], False
    for k in range(len(limits)):
        a, b, c, low, high = limits[k, 0], limits[k, 1], limits[k, 2], limits[k, 3], limits[k, 4]
        for i in range(depth.size):
            along = a * x[i] + b * y[i] + c * z[i]
            outside[i] |= (z[i] > 0) & ((along < low) | (along > high))


@helper
def is_continuous(z: float, other: float, focal: float) -> bool:
    """Whether two neighbouring pixels lie on one surface; false if either has no depth."""
    return abs(z - other) * focal < f32(_JUMP_SLOPE) * min(z, other)


@kernel
def _inverse_depth_slope(depth: Array, step: int, focal: float, slope: Array) -> None:
    """The slope of 1/z per unit of ray, which is constant on a plane, from the neighbours on the same surface."""
    slope[:step] = 0
    slope[-step:] = 0
    before, here, after, out = depth[: -2 * step], depth[step:-step], depth[2 * step :], slope[step:-step]
    for i in range(out.size):
        z = here[i]
        has_before, has_after = is_continuous(z, before[i], focal), is_continuous(z, after[i], focal)
        low, high = before[i] if has_before else z, after[i] if has_after else z
        out[i] = focal * (low - high) / max(low * high * (f32(has_before) + f32(has_after)), f32(1e-9))


@kernel
def _slopes_to_normals(depth: Array, rays: Array, normals: Array) -> None:
    nx, ny, nz, ray_x, ray_y = normals[0], normals[1], normals[2], rays[0], rays[1]
    for i in range(depth.size):
        x, y = nx[i] * depth[i], ny[i] * depth[i]
        z = f32(1) - x * ray_x[i] - y * ray_y[i]
        scale = f32(-1) / math.sqrt(x * x + y * y + z * z)
        nx[i], ny[i], nz[i] = x * scale, y * scale, z * scale


def _estimate_noise(depth: Array) -> float:
    """From second differences of 1/z, which vanish on planes. The baseline is long, as stereo noise is smooth."""
    sparse = depth[::12, ::5]
    left, middle, right = sparse[:, :-2], sparse[:, 1:-1], sparse[:, 2:]
    product = left * middle * right
    bends = np.abs(middle * (left + right) - 2 * left * right)[product > 0] / product[product > 0]
    if bends.size == 0:
        return _MIN_NOISE
    third = float(np.partition(bends, bends.size // 3)[bends.size // 3])  # the rest may be curved things and edges
    return max(third / _THIRD_OF_HALF_NORMAL / math.sqrt(6), _MIN_NOISE)
