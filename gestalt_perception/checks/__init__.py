"""Input that is well formed but wrong, and that would otherwise give a confident pose in the wrong place."""

from gestalt_perception.checks.camera import axes_problem, intrinsics_problem
from gestalt_perception.checks.depth import range_problem, ray_length_problem
from gestalt_perception.checks.registration import registration_problem, warm_up
from gestalt_perception.params.checks import CheckParams
from gestalt_perception.params.perception import WorkspaceParams
from gestalt_perception.types import Cloud


def find_problem(cloud: Cloud, params: CheckParams, workspace: WorkspaceParams) -> str:
    """Why no target may be taken from this frame, as one line with the cause and the remedy; empty if it is sound."""
    checks = {
        "intrinsics": lambda: intrinsics_problem(cloud.frame),
        "depth_range": lambda: range_problem(cloud, workspace),
        "ray_length": lambda: ray_length_problem(cloud),
        "registration": lambda: registration_problem(cloud),
        "axes": lambda: axes_problem(cloud),
    }
    for name, check in checks.items():
        if getattr(params, name) and (problem := check()):
            return f"{problem} (if it is right as it is, set checks.{name} to false)"
    return ""


__all__ = ["find_problem", "warm_up"]
