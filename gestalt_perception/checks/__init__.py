"""Input that is well formed but wrong, and that would otherwise give a confident pose in the wrong place."""

from gestalt_perception.checks.camera import axes_fault, intrinsics_fault
from gestalt_perception.checks.depth import range_fault, ray_length_fault
from gestalt_perception.params.checks import CheckParams
from gestalt_perception.params.perception import WorkspaceParams
from gestalt_perception.types import Cloud


def find_fault(cloud: Cloud, params: CheckParams, workspace: WorkspaceParams) -> str:
    """Why no target may be taken from this frame, as one line with the cause and the remedy; empty if it is sound."""
    checks = {
        "intrinsics": lambda: intrinsics_fault(cloud.frame),
        "depth_range": lambda: range_fault(cloud, workspace),
        "ray_length": lambda: ray_length_fault(cloud),
        "axes": lambda: axes_fault(cloud),
    }
    for name, check in checks.items():
        if getattr(params, name) and (fault := check()):
            return f"{fault} (if it is right as it is, set checks.{name} to false)"
    return ""


__all__ = ["find_fault"]
