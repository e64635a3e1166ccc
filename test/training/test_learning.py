import numpy as np
import pytest

from gestalt_perception import Params, Pipeline
from gestalt_perception.cli import main
from gestalt_perception.evaluation.scores import score
from gestalt_perception.io.frames import write_frame
from gestalt_perception.models.network import CueGraph, run_graph_network, run_perceptron
from gestalt_perception.simulation import demo_world, render
from gestalt_perception.training.learning import fit_perceptron, graph_gradients
from gestalt_perception.training.samples import varied_sample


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

    for k, gradient in enumerate(graph_gradients(layers, graph, *truth)):
        step = rng.standard_normal(gradient.shape, np.float32) * np.float32(3e-4)
        ahead, behind = (loss([*layers[:k], layers[k] + sign * step, *layers[k + 1 :]]) for sign in (1, -1))
        assert (ahead - behind) / 2 == pytest.approx(np.sum(gradient * step), rel=0.03, abs=2e-6)


def test_a_perceptron_learns_what_no_line_separates():
    cues = np.random.default_rng(0).uniform(2, 4, (2000, 2)).astype(np.float32)
    targets = (cues[:, 0] > 3) ^ (cues[:, 1] > 3)
    layers = fit_perceptron(cues, targets.astype(np.float32), np.ones(2000), (16,), 1500, lambda x, _: x, "")
    assert np.mean((run_perceptron(layers, cues) > 0) == targets) > 0.95


def test_a_varied_frame_keeps_its_objects_on_its_support():
    shot = render(demo_world(), sensor="clean")
    for seed in range(4):
        sample = varied_sample(shot.frame, shot.labels, seed)
        (plane,), points = sample.supports, sample.cloud().points
        heights = points[:, (sample.labels > 0) & (points[2] > 0)].T @ plane[:3] + plane[3]
        assert np.quantile(heights, 0.01) == pytest.approx(0, abs=0.01)
        assert np.median(heights) > 0.02


def test_the_command_fits_weights_that_find_objects(tmp_path, capsys):
    shot = render(demo_world(4), sensor="clean")
    write_frame(tmp_path / "frame", shot.frame, shot.labels)
    arguments = ["train", str(tmp_path / "frame"), "--out", str(tmp_path / "w.npz"), "--effort", "0.02"]
    assert main(arguments) == 0
    unseen = render(demo_world(5), sensor="clean")
    result = Pipeline(Params(weights=str(tmp_path / "w.npz"))).process(unseen.frame)
    assert score(result.labels, unseen.labels, unseen.frame.depth).overlap_f > 0.7
    assert main(arguments) == 1
    assert "exists" in capsys.readouterr().err
