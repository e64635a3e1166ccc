"""ROS parameters, derived from a parameter group."""

import math
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from gestalt_perception.params import Group, Spec

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def take_given(node: Node) -> dict[str, Any]:
    """The values that a new node was given, but for ROS's own. They are undeclared, to be checked and declared anew."""
    declared: dict[str, Any] = node.get_parameters_by_prefix("")
    given = {name: parameter.value for name, parameter in declared.items() if not name.startswith(_ROS_OWN)}
    for name in given:
        node.undeclare_parameter(name)
    return given


def declare(node: Node, params: Group, names: frozenset[str]) -> None:
    """Declare these parameters with the group's values, help texts and ranges."""
    for name, value, spec in params.items():
        if name in names:
            value = list(value) if isinstance(value, tuple) else value
            node.declare_parameter(name, value, _descriptor(spec), ignore_override=True)


def _descriptor(spec: Spec) -> ParameterDescriptor:
    # Dynamic typing lets `gain:=2` set a float; the group checks the type and gives a better reason.
    descriptor = ParameterDescriptor(description=spec.help, dynamic_typing=True)
    if spec.choices:
        descriptor.additional_constraints = f"one of {', '.join(spec.choices)}"
    elif type(spec.default) in (int, float) and math.isfinite(spec.low) and math.isfinite(spec.high):
        if type(spec.default) is int:
            descriptor.integer_range = [IntegerRange(from_value=int(spec.low), to_value=int(spec.high))]
        else:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(spec.low), to_value=float(spec.high))
            ]
    return descriptor
