"""Gradient descent for the two kinds of network."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gestalt_perception.kernels.jit import f32, kernel
from gestalt_perception.models.cues import Schema
from gestalt_perception.models.files import Model
from gestalt_perception.models.network import INPUT_LAYERS, CueGraph, Layers, layer_shapes
from gestalt_perception.training.descent import Descent
from gestalt_perception.training.gradients import graph_gradients, perceptron_gradients
from gestalt_perception.types import Array

Progress = Callable[[Sequence, str], Iterable]

_WARM_UP = 100  # steps, or a tenth of a short run
_PACKING = 2048.0  # steps of a packed cue in 1
_SHIFT = 0.15  # standard deviations by which all cues of a batch are off, as those of a real camera will be
_REPORTS = 5  # of the loss, in one run


class Course(NamedTuple):
    """One run of fitting."""

    schema: Schema
    start: Layers | None  # None for random weights
    steps: int
    batch: int
    noise: float  # added to each cue, in its standard deviations
    rate: float
    progress: Progress
    report: Callable[[str], None]


class Rows(NamedTuple):
    """Examples for a perceptron."""

    cues: Array
    targets: Array
    weights: Array


class GraphExample(NamedTuple):
    """A graph with cues from `pack_cues`, and a probability and a weight for each node and each pair."""

    graph: CueGraph
    node_targets: Array
    node_weights: Array
    pair_targets: Array
    pair_weights: Array


def pack_cues(cues: Array) -> Array:
    """Cues as int16, so that thousands of graphs fit in memory."""
    return np.clip(np.rint(cues * f32(_PACKING)), -32767, 32767).astype(np.int16)


def fit_perceptron(examples: Sequence[Rows], course: Course) -> Model:
    """A perceptron whose output is the log-odds of the targets, which may lie anywhere in [0, 1]."""
    rng, (cues, targets, weights) = np.random.default_rng(0), concatenate(examples)
    cues = pack_cues(cues)
    scaling = _Scaling.of(cues)
    cues, weights = scaling.apply(cues), weights / weights.mean()

    def gradients(layers: Layers) -> tuple[float, float, Layers]:
        rows = rng.integers(len(cues), size=course.batch)
        noise = rng.standard_normal((course.batch, cues.shape[1]), f32) * f32(course.noise) if course.noise else 0
        return course.batch, *perceptron_gradients(layers, cues[rows] + noise, targets[rows], weights[rows])

    return _descend(course, (scaling,), gradients)


def fit_graph_network(examples: Sequence[GraphExample], course: Course) -> Model:
    """A graph network, from a batch of graphs a step."""
    rng = np.random.default_rng(0)
    some = [examples[i].graph for i in rng.integers(len(examples), size=300)]
    nodes, edges = (_Scaling.of(np.concatenate([graph[part] for graph in some])) for part in range(2))

    def gradients(layers: Layers) -> tuple[float, float, Layers]:
        graph, *truth = _stack([examples[i] for i in rng.integers(len(examples), size=course.batch)])
        cues = nodes.shifted(rng).apply(graph.nodes), edges.shifted(rng).apply(graph.edges)
        for table in cues if course.noise else ():
            table += rng.standard_normal(table.shape, f32) * f32(course.noise)
        graph = CueGraph(*cues, graph.pairs)
        return truth[1].sum() + truth[3].sum(), *graph_gradients(layers, graph, *truth)

    return _descend(course, (nodes, edges), gradients)


def fit_line(examples: Sequence[Rows], course: Course) -> Model:
    """The linear combination of least squares."""
    cues, targets, _ = concatenate(examples)
    layer = np.linalg.lstsq(np.column_stack([cues, np.ones(len(cues))]), targets, rcond=None)[0]
    return Model([layer.astype(f32)[:, None]], (course.schema.inputs[0].names,), (), (cues.mean(axis=0),))


def concatenate(rows: Sequence[Rows]) -> Rows:
    """Several sets of rows as one."""
    return Rows(*(np.concatenate(column) for column in zip(*rows, strict=True)))


def _first_layers(course: Course, scalings: Sequence["_Scaling"]) -> list[Array]:
    if course.start is not None:
        layers = [layer.copy() for layer in course.start]
        for k, scaling in zip(INPUT_LAYERS, scalings, strict=False):
            layers[k] = scaling.unfold(layers[k])
        return layers
    rng, layers = np.random.default_rng(0), []
    for rows, columns in layer_shapes([*map(len, course.schema.inputs)], course.schema.widths):
        size = math.sqrt(2 / (rows - 1)) / (2 if layers and len(scalings) > 1 else 1)  # a graph's layers add up
        layers.append(np.vstack([rng.standard_normal((rows - 1, columns), f32) * f32(size), np.zeros(columns, f32)]))
    return layers


def _stack(examples: Sequence[GraphExample]) -> GraphExample:
    """Several graphs as one."""
    if len(examples) == 1:
        return examples[0]
    starts = np.cumsum([0] + [len(example.node_targets) for example in examples[:-1]], dtype=np.int32)
    parts = [(*e.graph[:2], e.graph.pairs + start, *e[1:]) for e, start in zip(examples, starts, strict=True)]
    nodes, edges, pairs, *truth = (np.concatenate(column) for column in zip(*parts, strict=True))
    return GraphExample(CueGraph(nodes, edges, pairs), *truth)


def _descend(
    course: Course, scalings: Sequence["_Scaling"], gradients: Callable[[Layers], tuple[float, float, Layers]]
) -> Model:
    """Descend at a falling rate. A gradient far above the usual size is cut down to it.

    `gradients` gives the weight of a batch, its loss, and the gradient of that.
    """
    layers, losses, usual = _first_layers(course, scalings), np.zeros((course.steps, 2)), 0.0
    descents = [Descent(layer) for layer in layers]
    warm_up = min(_WARM_UP, course.steps / 10)
    for step in course.progress(range(course.steps), course.schema.name):
        losses[step, 0], losses[step, 1], parts = gradients(layers)
        if not np.isfinite(losses[step, 1]):
            raise FloatingPointError(f"the loss of {course.schema.name} is not finite: look at its cues and targets")
        size = math.sqrt(sum(float(np.vdot(part, part)) for part in parts)) + 1e-12
        kept = min(size, 2 * usual) if step > warm_up else size
        usual += (kept - usual) / min(step + 1, _WARM_UP)
        rate = course.rate * min((step + 1) / warm_up, 1) * (1 - step / course.steps)
        for descent, part in zip(descents, parts, strict=True):
            descent.step(part * f32(kept / size), rate)
    sums = [part.sum(axis=0) for part in np.array_split(losses, _REPORTS) if len(part)]
    course.report(f"{course.schema.name}: loss " + " → ".join(f"{loss / weight:.4f}" for weight, loss in sums))
    for k, scaling in zip(INPUT_LAYERS, scalings, strict=False):
        layers[k] = scaling.fold(layers[k])
    cues = tuple(cues.names for cues in course.schema.inputs)
    return Model(layers, cues, course.schema.widths, tuple(scaling.mean for scaling in scalings))


class _Scaling(NamedTuple):
    """Packed cues are standardised while fitting, and the first layer takes that over afterwards."""

    mean: Array
    gain: Array

    @classmethod
    def of(cls, cues: Array) -> "_Scaling":
        mean, deviation = cues.mean(axis=0) / _PACKING, cues.std(axis=0) / _PACKING
        return cls(mean.astype(f32), (1 / (deviation + 0.05)).astype(f32))

    def shifted(self, rng: np.random.Generator) -> "_Scaling":
        return self._replace(mean=self.mean + rng.standard_normal(self.mean.size, f32) * f32(_SHIFT) / self.gain)

    def apply(self, cues: Array) -> Array:
        return _standardised(cues, self.mean, self.gain)

    def fold(self, layer: Array) -> Array:
        matrix = layer[:-1] * self.gain[:, None]
        return np.vstack([matrix, layer[-1] - self.mean @ matrix])

    def unfold(self, layer: Array) -> Array:
        return np.vstack([layer[:-1] / self.gain[:, None], layer[-1] + self.mean @ layer[:-1]])


@kernel
def _standardised(packed: Array, mean: Array, gain: Array) -> Array:
    out = np.empty(packed.shape, f32)
    for i in range(len(out)):
        for k in range(mean.size):
            out[i, k] = (f32(packed[i, k]) * f32(1 / _PACKING) - mean[k]) * gain[k]
    return out
