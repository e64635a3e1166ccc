"""Parameters that only the nodes have."""

from collections.abc import Callable
from dataclasses import dataclass

from gestalt_perception.params import Group, Params, param
from gestalt_perception.params.curves import CurveParams


@dataclass(frozen=True)
class NodeParams(Params):
    """The parameters of the RGB-D nodes: the pipeline's, and these."""

    max_skew: float = param(0.05, "Most time between the stamps of a colour and a depth image in a pair (s)", 0, 10)
    depth_unit: float = param(0.0, "Metres for each step of depth; 0 for millimetres, or metres if it is float", 0, 10)
    registered: bool = param(False, "Colour and depth share a lens, whatever their frame ids")
    depth_only: bool = param(False, "Use depth alone, and do not wait for colour")
    use_masks: bool = param(False, "Label images on the topic `masks` take the segmenter's place")
    transform_timeout: float = param(0.5, "Longest wait for TF to reach a frame's stamp (s)", 0, 10)
    track: bool = param(True, "Keep ids and the target steady; false treats each frame alone")
    on_request: bool = param(False, "Idle until a target is requested or pointed at")
    request_timeout: float = param(5.0, "Longest wait for the frame that answers a request (s)", 0.1, 600)


def owner(name: str) -> str:
    """Which of the three nodes declares this parameter."""
    group = name.partition(".")[0]
    if group in ("goodness", "gripper", "tracking", "track", "on_request", "request_timeout"):
        return "evaluator"
    return "segmenter" if group == "segmentation" else "attention"


def owned_by(node: str) -> Callable[[str], bool]:
    """Whether a parameter is one that this node declares."""
    return lambda name: owner(name) == node


def is_foreign(name: str, own: Group) -> bool:
    """Whether the parameter belongs to another node of this package, which may read the same parameter file."""
    return name not in _names(own) and any(name in _names(group) for group in (NodeParams(), CurveParams()))


def _names(group: Group) -> set[str]:
    return {name for name, _, _ in group.items()}
