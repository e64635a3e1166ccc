"""The models are fitted in the pipeline's order, each on what the ones before it really produce."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from gestalt_perception.goodness.rating import GOODNESS, LINEAR_GOODNESS
from gestalt_perception.models.cues import Schema
from gestalt_perception.models.weights import Weights
from gestalt_perception.segmentation.arms import ARMS
from gestalt_perception.segmentation.likeness import UNARY
from gestalt_perception.segmentation.scene import CELLS, PAIRWISE
from gestalt_perception.segmentation.seams import SEAMS
from gestalt_perception.support.cues import SUPPORT
from gestalt_perception.training import examples
from gestalt_perception.training.flaws import flawed
from gestalt_perception.training.learning import Course, Progress, fit_graph_network, fit_line, fit_perceptron
from gestalt_perception.training.samples import Sample, Source

_RATE, _ADAPTING_RATE = 6e-3, 1.5e-3  # from random weights, and from fitted ones
_FEW = 2000  # samples


class Recipe(NamedTuple):
    """How one model is fitted."""

    schema: Schema
    fit: Callable
    steps: int = 0
    batch: int = 256
    noise: float = 0.0  # a model with few examples would learn them by heart without
    stride: int = 1  # a small model needs only some of the samples


# Each function gives one example for each of its recipes, so that models of one stage share a pass over the samples.
PASSES: tuple[tuple[Callable[[Sample, Weights, np.random.Generator], tuple], tuple[Recipe, ...]], ...] = (
    (examples.for_support, (Recipe(SUPPORT, fit_graph_network, 4000, 64, 0.3),)),
    (examples.for_cells, (Recipe(CELLS, fit_graph_network, 12000, 4),)),
    (examples.for_seams, (Recipe(SEAMS, fit_perceptron, 8000, 512, 0.15, stride=2),)),
    (
        examples.for_superpixels,
        (Recipe(PAIRWISE, fit_graph_network, 8000, 12, 0.15), Recipe(ARMS, fit_graph_network, 6000, 12, 0.15)),
    ),
    (examples.for_unary, (Recipe(UNARY, fit_perceptron, 8000, 512, stride=3),)),
    (examples.for_goodness, (Recipe(GOODNESS, fit_perceptron, 12000, 512, 0.08), Recipe(LINEAR_GOODNESS, fit_line))),
)


def fit_weights(
    samples: Sequence[Source], start: Weights, only: Collection[str], effort: float, progress: Progress,
    report: Callable[[str], None],
) -> Weights:  # fmt: skip
    """Fit these models, each from its state in `start` if it has one. `effort` scales the steps.

    A short run from fitted weights also takes smaller steps, so that it keeps what it does not see again.
    """
    weights = start
    for make, recipes in PASSES:
        wanted = [k for k, recipe in enumerate(recipes) if recipe.schema.name in only]
        if not wanted:
            continue
        rng, made = np.random.default_rng(list(make.__name__.encode())), []
        some = samples[:: recipes[0].stride if len(samples) > _FEW else 1]
        for load in progress(some, f"cues for {recipes[wanted[0]].schema.name}"):
            made.append(make(flawed(load(), rng), weights, rng))
        for k in wanted:
            schema, fit, steps, batch, noise, _ = recipes[k]
            found: list[Any] = [each[k] for each in made if each]
            if not found:
                report(f"{schema.name}: these scenes hold no example, so it stays as it is")
                continue
            layers = start.own(schema)
            widths = start.models[schema.name].widths if layers else schema.widths
            rate = _ADAPTING_RATE * min(effort, 1) ** 0.5 if layers else _RATE
            course = Course(
                schema._replace(widths=widths), layers, round(steps * effort), batch, noise, rate, progress, report
            )
            weights = Weights(weights.models | {schema.name: fit(found, course)})
    return weights
