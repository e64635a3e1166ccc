import numpy as np
import pytest

from gestalt_perception.models.weights import load_weights
from gestalt_perception.training.examples import for_superpixels
from gestalt_perception.training.samples import simulated_samples


def test_the_arms_model_learns_what_is_held_as_less_than_an_arm(tmp_path):
    samples = [load() for load in simulated_samples(15, tmp_path, lambda jobs, _: jobs)]
    sample = max(samples, key=lambda each: np.count_nonzero(each.arms == 2))
    assert (sample.labels[sample.arms == 2] > 0).all()
    things, arms = for_superpixels(sample, load_weights(), np.random.default_rng(0))
    assert arms.node_targets[things.node_targets == 1].max() == pytest.approx(0.3)
    assert arms.node_targets[things.node_targets == 0].max() == 1
