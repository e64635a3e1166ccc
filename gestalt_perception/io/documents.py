"""YAML and JSON files that people write: parameters, experiments and intrinsics."""

import difflib
import json
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from gestalt_perception.params.base import leaves
from gestalt_perception.types import InputError

VERSION = 1
_MAX_BYTES = 1 << 20
_ROS_SECTION = "ros__parameters."


def parse_yaml(text: str | bytes, name: str) -> Any:
    """The value of YAML 1.2 text, in which 1e-3 is a number and a repeated key is an error."""
    from ruamel.yaml import YAML, YAMLError

    try:
        documents = [document for document in YAML(typ="safe", pure=True).load_all(text) if document is not None]
    except (YAMLError, ValueError, TypeError, AssertionError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        raise InputError(f"{place} is not valid YAML: {getattr(error, 'problem', None) or error}") from None
    if len(documents) > 1:
        raise InputError(f"{name} holds several YAML documents: keep one (`ros2 topic echo --once` writes just one)")
    return documents[0] if documents else None


def read_small(path: Path) -> bytes:
    """The bytes of a settings file."""
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is past the limit of {_MAX_BYTES} bytes for a settings file")
    return path.read_bytes()


def read_document(path: str | Path) -> Any:
    """The contents of a small JSON (by its suffix) or YAML file."""
    data = read_small(Path(path))
    if Path(path).suffix.lower() != ".json":
        return parse_yaml(data, str(path))
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None


def read_settings(path: str | Path) -> dict[str, Any]:
    """The mapping in a file of ours, less its optional `version`."""
    document = read_document(path)
    if not isinstance(document, Mapping | None):
        raise InputError(f"{path} must hold `name: value` lines, not {str(document)[:40]!r}")
    settings = dict(document or {})
    if (version := settings.pop("version", VERSION)) not in (VERSION, str(VERSION)):
        raise InputError(f"{path} has version {version!r}, and this release reads version {VERSION}")
    return settings


def read_parameters(path: str | Path) -> dict[str, Any]:
    """Values by dotted name, for `Params.override`, from a plain or a ROS parameter file."""
    values = by_dotted_name(read_settings(path), str(path))
    values.pop("use_sim_time", None)
    return values


def by_dotted_name(nested: Mapping[Any, Any], source: str) -> dict[str, Any]:
    """The values in nested mappings, less ROS's node sections. A name with two different values is refused."""
    values: dict[str, Any] = {}
    for key, value in leaves(nested):
        name = key.rpartition(_ROS_SECTION)[2]
        if values.setdefault(name, value) is not value and values[name] != value:
            raise InputError(f"{source} gives {name} two values, {values[name]!r} and {value!r}")
    return values


def check_keys(keys: Iterable[Any], known: Collection[str], name: str) -> None:
    """Refuse a key that is not known, by name."""
    for key in keys:
        if key not in known:
            close = difflib.get_close_matches(str(key), known, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(known)}"
            raise InputError(f"{name}: unknown key {key!r}: {hint}")
