"""Switches of the checks that withhold the target when the input is wrong."""

from dataclasses import dataclass

from gestalt_perception.params.base import Group, param


@dataclass(frozen=True)
class CheckParams(Group):
    """Turn a check off only for a camera that really is as its message says."""

    intrinsics: bool = param(True, "No target if the intrinsics do not fit the image")
    registration: bool = param(True, "No target if the edges in depth lie elsewhere than those in colour")
    depth_range: bool = param(True, "No target if the depth is missing, outside the workspace, or in a wrong unit")
    ray_length: bool = param(True, "No target if the depth is the length of the ray, not z")
    axes: bool = param(True, "No target if the frame id, the pose or a point cloud does not have optical axes")
