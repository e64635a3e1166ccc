import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import maximum_flow

from gestalt_perception.segmentation.cut import graph_cut


@pytest.mark.parametrize("seed", range(40))
def test_the_cut_costs_what_scipys_maximum_flow_carries(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(1, 40))
    gains = rng.integers(-20, 21, count)
    weights = np.triu(rng.integers(1, 12, (count, count)) * (rng.random((count, count)) < 0.15), 1)
    weights += weights.T
    capacity = np.pad(weights, (0, 2))
    capacity[count, :count], capacity[:count, count + 1] = np.maximum(gains, 0), np.maximum(-gains, 0)
    figure = graph_cut(gains.astype(float), weights.astype(float))
    source_side = np.r_[figure, True, False]
    flow = maximum_flow(csr_matrix(capacity.astype(np.int32)), count, count + 1).flow_value
    assert capacity[source_side][:, ~source_side].sum() == flow
