"""The fitted models, and how they serve code whose cues have changed since."""

import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from gestalt_perception.models.cues import Schema
from gestalt_perception.models.files import Model, read_models
from gestalt_perception.models.network import INPUT_LAYERS, Layers
from gestalt_perception.types import Array

SHIPPED = Path(__file__).with_name("default.npz")

_MAX_FOLDED = 0.2  # share of a layer's weight that may rest on cues which the code no longer has


class Weights:
    """The models of one file. `weights[schema]` gives that model's layers, for the cues that the code has now."""

    def __init__(self, models: Mapping[str, Model], source: str = "") -> None:
        self.models, self._source = dict(models), source
        self._layers: dict[str, Layers] = {}

    def __getitem__(self, schema: Schema) -> Layers:
        if schema.name not in self._layers:
            self._layers[schema.name] = self.own(schema) or self._stand_in(schema)
        return self._layers[schema.name]

    def own(self, schema: Schema) -> Layers | None:
        """The layers from this file, if it has such a model and that can serve."""
        model = self.models.get(schema.name)
        if model is None or len(model.cues) != len(schema.inputs):
            return None
        layers = list(model.layers)
        for k, stored, means, wanted in zip(INPUT_LAYERS, model.cues, model.means, schema.inputs, strict=False):
            if (layer := _for_cues(layers[k], stored, means, wanted.names)) is None:
                return None
            layers[k] = layer
        return layers

    def _stand_in(self, schema: Schema) -> Layers:
        layers = load_weights().own(schema)
        if layers is None:
            raise LookupError(f"no {schema.name} model fits this code's cues: run `gestalt train --only {schema.name}`")
        if schema.name in self.models:
            warnings.warn(
                f"the {schema.name} model in {self._source} rests on cues that this release does not have, so the "
                f"shipped one is used: fit it again with `gestalt train --only {schema.name}`",
                stacklevel=1,
            )
        return layers


def load_weights(path: str | Path = "") -> Weights:
    """Read a file from `gestalt train` of any release, or the shipped one."""
    return Weights(read_models(Path(path)), str(path)) if path else _shipped()


@cache
def _shipped() -> Weights:
    return Weights(read_models(SHIPPED), str(SHIPPED))


def _for_cues(layer: Array, stored: Sequence[str], means: Array | None, wanted: Sequence[str]) -> Array | None:
    """A new cue has no weight, and one that is gone stays at its mean. None if too much is gone."""
    rows, bias = dict(zip(stored, layer, strict=False)), layer[-1]
    if (gone := np.isin(stored, wanted, invert=True)).any():
        sizes = np.linalg.norm(layer[:-1], axis=1)
        if means is None or sizes[gone].sum() > _MAX_FOLDED * sizes.sum():
            return None
        bias = bias + means[gone] @ layer[:-1][gone]
    return np.array([*(rows.get(name, np.zeros_like(bias)) for name in wanted), bias])
