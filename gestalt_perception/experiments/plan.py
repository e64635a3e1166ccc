"""The experiment file."""

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gestalt_perception.evaluation.labelled import SIMULATOR, has_labels, name_sets
from gestalt_perception.evaluation.predictions import check_predictions
from gestalt_perception.io.cameras import read_calibration
from gestalt_perception.io.documents import by_dotted_name, check_keys, read_settings
from gestalt_perception.io.sources import ReadOptions, find_sources
from gestalt_perception.params import Params, Spec
from gestalt_perception.types import InputError

MAX_SETTINGS = 10_000
_TOPICS = ("color_topic", "depth_topic", "info_topic")
_KEYS = ("inputs", "simulate", "params", "grid", "predictions", "camera", "registered", *_TOPICS)
_UNVARIED = "baseline"
_FILE_PARAMETERS = ("weights", "workspace.exclusion_mask")
_SIMULATE = Spec(0, "How many simulated scenes to add", 0, 100_000)
_REGISTERED = Spec(False, "Whether a bag's colour and depth share a lens")

Source = Path | int  # a frame folder, point cloud or bag, or the number of a simulated scene


@dataclass(frozen=True)
class Setting:
    """One point of the grid, or another segmenter."""

    name: str
    params: Params
    predictions: Path | None = None  # the folder of another segmenter's label images, which stand in for the pipeline


@dataclass(frozen=True)
class Plan:
    """Every setting is run on every source."""

    name: str
    sources: dict[Source, str]  # with the name of the input set of each
    settings: list[Setting]
    baseline: Setting
    varied: list[str]  # the names of the parameters in the grid
    options: ReadOptions


def read_plan(path: Path, inputs: Sequence[Path] = ()) -> Plan:
    """Read and check an experiment file, in which paths start from its folder. `inputs` replace those that it names."""
    document, folder = read_settings(path), path.absolute().parent
    check_keys(document, _KEYS, str(path))
    try:
        grids = [_mapping(grid, "grid") for grid in _listed(document.get("grid")) or [{}]]
        fixed = _mapping(document.get("params"), "params")
        settings, (unvaried,) = _settings(grids, fixed, folder), _settings([{}], fixed, folder)
        baseline = next((setting for setting in settings if setting.params == unvaried.params), settings[0])
        named = [folder / Path(str(name)).expanduser() for name in _listed(document.get("inputs"))]
        paths = name_sets(source.absolute() for name in inputs or named for source in find_sources(name))
        simulated = range(0 if inputs else _SIMULATE.checked("simulate", document.get("simulate", 0)))
        sources = dict[Source, str]([*paths.items(), *((number, SIMULATOR) for number in simulated)])
        if not sources:
            raise InputError("there are no frames: list some under `inputs`, or give a number as `simulate`")
        options = _options(document, folder)
        settings += _segmenters(document.get("predictions") or {}, baseline.params, folder, list(paths))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    varied = list(dict.fromkeys(name for grid in grids for name in grid))
    return Plan(path.stem, sources, settings, baseline, varied, options)


def _settings(grids: list[dict[str, Any]], fixed: dict[str, Any], folder: Path) -> list[Setting]:
    vectors = {name for name, value, _ in Params().items() if isinstance(value, tuple)}
    settings: dict[Params, Setting] = {}
    for grid in grids:
        axes = [_values(name, values, name in vectors) for name, values in grid.items()]
        if len(settings) + math.prod(map(len, axes)) > MAX_SETTINGS:
            raise InputError(f"the grid is past the limit of {MAX_SETTINGS} settings")
        for point in itertools.product(*axes):
            chosen = dict(zip(grid, point, strict=True))
            params = Params().override(fixed | chosen)
            files = {name: value for name, value, _ in params.items() if name in _FILE_PARAMETERS and value}
            params = params.override({name: str(folder / Path(file).expanduser()) for name, file in files.items()})
            name = ", ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in chosen.items())
            settings.setdefault(params, Setting(name or _UNVARIED, params))
    return list(settings.values())


def _segmenters(given: Any, params: Params, folder: Path, frames: list[Path]) -> list[Setting]:
    if not isinstance(given, Mapping):
        raise InputError(f"`predictions` must hold names with their folders of label images, not {given!r}")
    folders = {str(name): folder / Path(str(path)).expanduser() for name, path in given.items()}
    for name, path in folders.items():
        if name == _UNVARIED:
            raise InputError(f"`predictions` cannot take the name {name!r}")
        check_predictions(path, [frame for frame in frames if has_labels(frame)])
    return [Setting(name, params, path) for name, path in folders.items()]


def _values(name: str, given: Any, is_vector: bool) -> list[Any]:
    values = _listed(given)
    if not values:
        raise InputError(f"{name} has no values in the grid")
    return [values] if is_vector and not isinstance(values[0], list) else values


def _options(document: Mapping[str, Any], folder: Path) -> ReadOptions:
    camera = document.get("camera")
    if camera is not None:
        camera = read_calibration(",".join(map(str, camera)) if isinstance(camera, list) else folder / str(camera))
    topics: dict[str, Any] = {key: str(document[key]) for key in _TOPICS if document.get(key)}
    registered = _REGISTERED.checked("registered", document.get("registered", False))
    return ReadOptions(camera=camera, registered=registered, **topics)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _mapping(value: Any, key: str) -> dict[str, Any]:
    if not isinstance(value, Mapping | None):
        raise InputError(f"`{key}` must hold parameter names with their values, not {value!r}")
    return by_dotted_name(value or {}, f"`{key}`")
