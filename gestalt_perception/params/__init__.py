"""Every parameter's default, range and help text. ROS parameters, options and docs derive from these."""

from dataclasses import dataclass, field

from gestalt_perception.params.base import Group, Spec, param
from gestalt_perception.params.checks import CheckParams
from gestalt_perception.params.manipulation import GripperParams
from gestalt_perception.params.perception import (
    AttentionParams,
    GoodnessParams,
    SegmentationParams,
    SupportParams,
    WorkspaceParams,
)
from gestalt_perception.params.tracking import TrackingParams


@dataclass(frozen=True)
class Params(Group):
    """All parameters of the RGB-D pipeline."""

    weights: str = param("", "Weights file from `gestalt train`; empty for the shipped one")
    base_frame: str = param("", "TF frame, with z up, of all 3D outputs and the workspace; empty for the optical frame")
    workspace: WorkspaceParams = field(default_factory=WorkspaceParams)
    checks: CheckParams = field(default_factory=CheckParams)
    support: SupportParams = field(default_factory=SupportParams)
    attention: AttentionParams = field(default_factory=AttentionParams)
    segmentation: SegmentationParams = field(default_factory=SegmentationParams)
    goodness: GoodnessParams = field(default_factory=GoodnessParams)
    gripper: GripperParams = field(default_factory=GripperParams)
    tracking: TrackingParams = field(default_factory=TrackingParams)


__all__ = [
    "AttentionParams",
    "CheckParams",
    "GoodnessParams",
    "GripperParams",
    "Group",
    "Params",
    "SegmentationParams",
    "Spec",
    "SupportParams",
    "TrackingParams",
    "WorkspaceParams",
    "param",
]
