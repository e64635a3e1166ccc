"""The weights file: a NumPy archive of plain arrays, with a format version. docs/training.md describes it."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple

import numpy as np

from gestalt_perception.models import version1
from gestalt_perception.models.network import Layers, layer_shapes
from gestalt_perception.types import Array, InputError

FORMAT_VERSION = 2
# In the order in which a frame meets them
MODELS = "support", "cells", "seams", "pairwise", "arms", "unary", "goodness", "linear_goodness"

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, EOFError, RuntimeError, SyntaxError, TokenError)


class Model(NamedTuple):
    """One fitted network."""

    layers: Layers
    cues: tuple[tuple[str, ...], ...]  # the names of each input's columns
    widths: tuple[int, ...]
    means: tuple[Array | None, ...]  # of each input's columns in training; version 1 did not keep them


def write_models(models: Mapping[str, Model], path: Path) -> None:
    """Write to exactly this path."""
    arrays: dict[str, Array] = {}
    for name, model in models.items():
        arrays |= {f"{name}.{k}": layer for k, layer in enumerate(model.layers)}
        arrays |= {f"{name}.means.{k}": means for k, means in enumerate(model.means) if means is not None}
    index = json.dumps({name: {"cues": model.cues, "widths": model.widths} for name, model in models.items()})
    with path.open("wb") as file:
        np.savez_compressed(file, version=FORMAT_VERSION, models=index, **arrays)  # type: ignore[arg-type]


def read_models(path: Path) -> dict[str, Model]:
    """The models in a file of any version, checked against what the file says of them."""
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        version = int(arrays.pop("version"))
        if not 1 <= version <= FORMAT_VERSION:
            raise InputError(f"it has weights format {version}, and this release reads up to {FORMAT_VERSION}")
        index: dict = version1.INDEX if version == 1 else json.loads(str(arrays.pop("models")))
        models = {name: _take_model(arrays, name, **index[name]) for name in MODELS if name in index}
        if arrays:
            raise InputError(f"{next(iter(arrays))!r} is no layer of a model that this release knows")
    except InputError as error:
        raise InputError(f"cannot use the weights {path}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read the weights {path}: {error.strerror or 'the file is damaged'}") from error
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is not a weights file from `gestalt train`") from error
    return models


def _take_model(arrays: dict[str, Array], name: str, cues: list[list[str]], widths: list[int]) -> Model:
    def take(key: str, shape: tuple[int, ...]) -> Array:
        if key not in arrays or arrays[key].shape != shape:
            raise InputError(f"the layer {key} is missing or has the wrong shape")
        array = np.ascontiguousarray(arrays.pop(key), np.float32)
        if not np.isfinite(array).all():
            raise InputError(f"the layer {key} holds values that are not finite numbers")
        return array

    layers = [take(f"{name}.{k}", shape) for k, shape in enumerate(layer_shapes([*map(len, cues)], widths))]
    keys = [f"{name}.means.{k}" for k in range(len(cues))]
    means = [take(key, (len(names),)) if key in arrays else None for key, names in zip(keys, cues, strict=True)]
    return Model(layers, tuple(map(tuple, cues)), tuple(widths), tuple(means))
