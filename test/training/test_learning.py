import numpy as np
import pytest

from gestalt_perception.models.cues import Cues, Schema
from gestalt_perception.models.network import CueGraph, run_graph_network, run_perceptron
from gestalt_perception.simulation import demo_world, render
from gestalt_perception.training.gradients import graph_gradients
from gestalt_perception.training.learning import Course, Rows, fit_perceptron
from gestalt_perception.training.samples import varied_sample


def course(steps, said):
    return Course(Schema("xor", (Cues.of(all="x y"),), (16,)), None, steps, 256, 0, 3e-3, lambda x, _: x, said.append)


def test_the_graph_gradient_equals_finite_differences():
    rng = np.random.default_rng(1)
    shapes = [(4, 8), (9, 16), (6, 8), (25, 8), (9, 16), (9, 8), (25, 8), (9, 1), (9, 1)]
    layers = [rng.standard_normal(shape, np.float32) / 3 for shape in shapes]
    pairs = np.array([[0, 1], [1, 2], [0, 2], [2, 3]], np.int32)
    graph = CueGraph(rng.standard_normal((4, 3), np.float32), rng.standard_normal((8, 5), np.float32), pairs)
    truth = rng.random((4, 4), np.float32)

    def loss(layers):
        odds = np.array(run_graph_network(layers, graph), float)
        return np.sum((np.logaddexp(0, odds) - truth[::2] * odds) * truth[1::2])

    reported, gradients = graph_gradients(layers, graph, *truth)
    assert reported == pytest.approx(loss(layers), rel=1e-4)
    for k, gradient in enumerate(gradients):
        step = rng.standard_normal(gradient.shape, np.float32) * np.float32(3e-4)
        ahead, behind = (loss([*layers[:k], layers[k] + sign * step, *layers[k + 1 :]]) for sign in (1, -1))
        assert (ahead - behind) / 2 == pytest.approx(np.sum(gradient * step), rel=0.03, abs=2e-6)


def test_a_perceptron_learns_what_no_line_separates():
    cues = np.random.default_rng(0).uniform(2, 4, (2000, 2)).astype(np.float32)
    targets = (cues[:, 0] > 3) ^ (cues[:, 1] > 3)
    layers = fit_perceptron([Rows(cues, targets.astype(np.float32), np.ones(2000))], course(1500, said := [])).layers
    losses = [float(word) for word in said[0].split()[2::2]]
    assert losses[-1] < losses[0] / 2
    assert np.mean((run_perceptron(layers, cues) > 0) == targets) > 0.95


def test_a_varied_frame_keeps_its_objects_on_its_support():
    shot = render(demo_world(), sensor="clean")
    for seed in range(4):
        sample = varied_sample(shot.frame, shot.labels, seed)
        (plane,), points = sample.supports, sample.cloud().points
        heights = points[:, (sample.labels > 0) & (points[2] > 0)].T @ plane[:3] + plane[3]
        assert np.quantile(heights, 0.01) == pytest.approx(0, abs=0.01)
        assert np.median(heights) > 0.02


def test_a_start_without_steps_of_any_size_keeps_its_outputs():
    rng = np.random.default_rng(0)
    cues, start = (
        rng.uniform(2, 4, (50, 2)).astype(np.float32),
        [rng.standard_normal(s, np.float32) for s in ((3, 16), (17, 1))],
    )
    model = fit_perceptron(
        [Rows(cues, np.ones(50, np.float32), np.ones(50))], course(5, [])._replace(start=start, rate=0)
    )
    np.testing.assert_allclose(run_perceptron(model.layers, cues), run_perceptron(start, cues), atol=1e-4)
    np.testing.assert_allclose(model.means[0], cues.mean(axis=0), atol=1e-3)
