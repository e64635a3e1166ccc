"""Whether the intrinsics and the pose can be those of the image."""

import math

import numpy as np

from gestalt_perception.types import Cloud, Frame
from gestalt_perception.types.frame import OPTICAL_IN_BODY

_MAX_OFF_CENTRE = 0.16  # of the image's size; the intrinsics of an image of half the size are off by 0.25
_MAX_STRETCH = 1.15  # between fx and fy
_MIN_FOCAL = 0.15  # of the image's longer side, which is a view of 147°
_STRIDE = 12
_LEVEL = math.cos(math.radians(15))
_MUCH, _HARDLY_ANY = 0.3, 0.02  # shares of the view


def intrinsics_problem(frame: Frame) -> str:
    """Real lenses look through the middle of the sensor, and real pixels are square."""
    camera, (height, width) = frame.camera, frame.depth.shape
    if frame.cropped:
        return ""
    if max(abs((camera.cx + 0.5) / width - 0.5), abs((camera.cy + 0.5) / height - 0.5)) > _MAX_OFF_CENTRE:
        cause = f"the principal point ({camera.cx:.0f}, {camera.cy:.0f}) is far from its middle"
    elif max(camera.fx, camera.fy) > _MAX_STRETCH * min(camera.fx, camera.fy):
        cause = f"fx is {camera.fx:.4g} but fy is {camera.fy:.4g}"
    elif camera.fx < _MIN_FOCAL * max(width, height):
        cause = f"a focal length of {camera.fx:.4g} cannot be in pixels"
    else:
        return ""
    return f"the intrinsics do not fit the {width}x{height} image, as {cause}: give those of this very image"


def axes_problem(cloud: Cloud) -> str:
    """With the pose of the camera's body in place of its optical frame's, tables stand on edge."""
    if cloud.frame.pose is None:
        return ""
    up, grid = cloud.frame.pose[2, :3], np.s_[::_STRIDE, ::_STRIDE]
    normals = cloud.normals[:, ::_STRIDE, ::_STRIDE][:, cloud.seen[grid]]
    level, level_if_body = (np.array([up, up @ OPTICAL_IN_BODY]) @ normals > _LEVEL).sum(axis=1)
    if level_if_body > _MUCH * normals.shape[1] and level < _HARDLY_ANY * normals.shape[1]:
        return (
            "nothing in view is level, but much would be if the camera's pose had x forward: give the images the id, "
            "or the pose, of the optical frame (z forward, y down)"
        )
    return ""
