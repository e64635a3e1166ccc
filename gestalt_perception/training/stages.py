"""The models are fitted in the pipeline's order, each on what the ones before it really produce."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from gestalt_perception.goodness.measures import SLIDE_MEASURES
from gestalt_perception.models.weights import Weights
from gestalt_perception.training import examples
from gestalt_perception.training.learning import Progress, fit_graph_network, fit_perceptron
from gestalt_perception.training.samples import Sample

T = TypeVar("T")


def fit_weights(
    samples: Sequence[Sample], progress: Progress, effort: float = 1.0, start: Weights | None = None
) -> Weights:
    """Fit every model that `start` lacks. `effort` scales the number of steps."""
    weights = start or Weights(*[()] * len(Weights._fields))

    def gather(make: Callable[[Sample, Weights, np.random.Generator], T | None], name: str) -> list[T]:
        rng = np.random.default_rng(list(name.encode()))
        made = (make(sample, weights, rng) for sample in progress(samples, f"cues for {name}"))
        return [example for example in made if example is not None]

    for name, make, width, rounds, batch, steps in (
        ("support", examples.support_example, 32, 2, 32, 5000),
        ("cells", examples.cell_example, 32, 3, 1, 28000),
        ("pairwise", examples.pairwise_example, 64, 3, 4, 24000),
    ):
        if not getattr(weights, name):
            layers = fit_graph_network(gather(make, name), width, rounds, batch, round(steps * effort), progress, name)
            weights = weights._replace(**{name: layers})
    if not weights.unary:
        rows = examples.concatenate(gather(examples.unary_example, "unary"))
        weights = weights._replace(unary=fit_perceptron(*rows, (32,), round(15000 * effort), progress, "unary"))
    rows = examples.concatenate(gather(examples.goodness_example, "goodness"))
    measures = np.column_stack([rows.cues[:, : len(SLIDE_MEASURES)], np.ones(len(rows.cues))])
    return weights._replace(
        goodness=fit_perceptron(*rows, (64, 32), round(30000 * effort), progress, "goodness"),
        linear_goodness=[np.linalg.lstsq(measures, rows.targets, rcond=None)[0].astype(np.float32)[:, None]],
    )
