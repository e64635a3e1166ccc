import numpy as np
import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from gestalt_perception.kernels.graph import contract, merge


def random_pairs(rng, nodes, count):
    return rng.permutation(np.transpose(np.triu_indices(nodes, 1)))[:count].astype(np.int32, order="C")


def naive_merge(pairs, log_odds, lengths, directions, threshold, min_cosine):
    groups = np.arange(len(directions))
    while True:
        member = np.eye(groups.max() + 1)[groups]
        first, second = member[pairs[:, 0]], member[pairs[:, 1]]
        evidence, length = (first.T * part @ second + second.T * part @ first for part in (log_odds * lengths, lengths))
        units = member.T @ directions / np.linalg.norm(member.T @ directions, axis=1, keepdims=True)
        is_fit = (length > 0) & (units @ units.T >= min_cosine) & ~np.eye(len(units), dtype=bool)
        means = np.where(is_fit, evidence / (length + 1e-12), -np.inf)
        joining = np.flatnonzero(means.max(axis=1) > threshold)
        if not len(joining):
            return groups
        links = coo_matrix((np.ones(len(joining)), (joining, means[joining].argmax(axis=1))), means.shape)
        groups = connected_components(links, directed=False)[1][groups]


@pytest.mark.parametrize("seed", range(5))
def test_merging_equals_its_naive_twin(seed):
    rng = np.random.default_rng(seed)
    pairs, directions = random_pairs(rng, 80, 200), rng.normal(1, 0.5, (80, 3))
    given = pairs, rng.standard_normal(200, np.float32), rng.integers(1, 9, 200).astype(np.float32), directions
    (groups, count), expected = merge(*given, 0.2, 0.8), naive_merge(*given, 0.2, 0.8)
    assert 1 < count == groups.max() + 1 < 60
    np.testing.assert_array_equal(groups[:, None] == groups, expected[:, None] == expected)


@pytest.mark.parametrize("count", [0, 1, 8, 700])
def test_contracting_names_each_pair_of_groups_once(count):
    rng = np.random.default_rng(0)
    pairs, groups = random_pairs(rng, 60, count), rng.integers(25, size=60, dtype=np.int32)
    (joined, rows), ends = contract(pairs, groups), np.sort(groups[pairs], axis=1)
    apart = ends[:, 0] != ends[:, 1]
    assert (rows[~apart] == -1).all()
    np.testing.assert_array_equal(joined[rows[apart]], ends[apart])
    assert len(joined) == len({tuple(pair) for pair in ends[apart]})
