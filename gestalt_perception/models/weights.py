"""The fitted weights and their file: a NumPy archive of plain float arrays, with a format version."""

import zipfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gestalt_perception.models.network import Layers
from gestalt_perception.types import InputError

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("default.npz")


class Weights(NamedTuple):
    """Every fitted model of the pipeline, in the order in which a frame meets them."""

    support: Layers  # which planes are supports
    cells: Layers  # which cells lie on one surface
    pairwise: Layers  # the MRF's edges, and which superpixels belong to objects
    unary: Layers  # how well a superpixel fits the current figure
    goodness: Layers
    linear_goodness: Layers


def save_weights(weights: Weights, path: Path) -> None:
    """Write weights to exactly this path."""
    arrays = {f"{name}.{k}": layer for name, layers in weights._asdict().items() for k, layer in enumerate(layers)}
    with path.open("wb") as file:
        np.savez_compressed(file, version=FORMAT_VERSION, **arrays)


def load_weights(path: str | Path = "") -> Weights:
    """Read a file from `gestalt train`, or the shipped one."""
    if not path:
        return _shipped()
    weights = _read(Path(path))
    for name, layers, expected in zip(Weights._fields, weights, _shipped(), strict=True):
        if [layer.shape for layer in layers] != [layer.shape for layer in expected]:
            raise InputError(f"the {name} weights in {path} have the wrong shape: fit them with `gestalt train`")
    return weights


@cache
def _shipped() -> Weights:
    return _read(SHIPPED)


def _read(path: Path) -> Weights:
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        version = int(arrays["version"])
    except OSError as error:
        raise InputError(f"cannot read the weights {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a weights file from `gestalt train`") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{path} has weights format {version}, and this release reads {FORMAT_VERSION}: upgrade it")
    counts = {name: sum(key.startswith(f"{name}.") for key in arrays) for name in Weights._fields}
    return Weights(*([arrays[f"{name}.{k}"].astype(np.float32) for k in range(n)] for name, n in counts.items()))
