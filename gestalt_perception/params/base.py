"""How a parameter is declared, checked, listed and overridden."""

import dataclasses
import difflib
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any, TypeVar

from gestalt_perception.types import InputError

G = TypeVar("G", bound="Group")

_MAX_DEPTH = 6


@dataclasses.dataclass(frozen=True)
class Spec:
    """A parameter's default (which also gives its type), help text and allowed values."""

    default: Any
    help: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()

    def checked(self, name: str, value: Any) -> Any:
        """Return `value` in the parameter's type, or raise an InputError that gives the reason."""
        if isinstance(self.default, tuple):
            if isinstance(value, str) or not hasattr(value, "__len__") or len(value) != len(self.default):
                raise InputError(f"{name} must be a list of {len(self.default)} numbers, not {value!r}")
            return tuple(self._number(name, item, float) for item in value)
        if isinstance(self.default, bool) and isinstance(value, str):
            value = {"true": True, "false": False}.get(value.lower(), value)
        if isinstance(self.default, bool | str):
            if not isinstance(value, type(self.default)):
                kind = "true or false" if isinstance(self.default, bool) else "text"
                raise InputError(f"{name} must be {kind}, not {value!r}")
            if self.choices and value not in self.choices:
                raise InputError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
            return value
        return self._number(name, value, type(self.default))

    def _number(self, name: str, value: Any, kind: type) -> Any:
        if isinstance(value, str):  # in quotes, as launch files and templates write numbers
            with suppress(ValueError):
                value = float(value)
        if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"{name} must be a number, not {value!r}")
        if kind is int and not float(value).is_integer():
            raise InputError(f"{name} must be a whole number, not {value!r}")
        if not self.low <= float(value) <= self.high:
            raise InputError(f"{name} must be between {self.low:g} and {self.high:g}, not {value!r}")
        return kind(value)


def param(default: Any, help: str, low: float = -math.inf, high: float = math.inf, *, choices: tuple = ()) -> Any:
    """Declare a field of a `Group`: a bool, int, float, str or fixed-length tuple of floats."""
    return dataclasses.field(default=default, metadata={"spec": Spec(default, help, low, high, choices)})


@dataclasses.dataclass(frozen=True)
class Group:
    """A frozen set of parameters, and of further groups. Nested names are dotted: `attention.max_fixations`."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if "spec" in field.metadata:
                value = field.metadata["spec"].checked(field.name, getattr(self, field.name))
                object.__setattr__(self, field.name, value)

    def items(self, prefix: str = "") -> Iterator[tuple[str, Any, Spec]]:
        """The dotted name, value and spec of every parameter."""
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Group):
                yield from value.items(f"{prefix}{field.name}.")
            else:
                yield prefix + field.name, value, field.metadata["spec"]

    def override(self: G, values: Mapping[str, Any]) -> G:
        """A copy with these values, given by dotted name or as nested mappings."""
        specs = {name: spec for name, _, spec in self.items()}
        checked = {}
        for name, value in leaves(values):
            if name not in specs:
                close = difflib.get_close_matches(name, specs, n=1)
                raise InputError(f"unknown parameter {name!r}" + (f": did you mean {close[0]!r}?" if close else ""))
            checked[name] = specs[name].checked(name, value)
        return self._replaced(checked, "")

    def _replaced(self: G, values: Mapping[str, Any], prefix: str) -> G:
        changes = {}
        for field in dataclasses.fields(self):
            old, name = getattr(self, field.name), prefix + field.name
            changes[field.name] = old._replaced(values, f"{name}.") if isinstance(old, Group) else values.get(name, old)
        return dataclasses.replace(self, **changes)


def leaves(values: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted name and the value of everything in nested mappings."""
    if prefix.count(".") > _MAX_DEPTH:
        raise InputError(f"{prefix[:-1]} is nested too deeply to be a parameter")
    for key, value in values.items():
        yield from leaves(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [(f"{prefix}{key}", value)]
