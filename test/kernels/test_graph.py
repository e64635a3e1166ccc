import numpy as np
import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from gestalt_perception.kernels.graph import contract, merge


def random_pairs(rng, nodes, count):
    return rng.permutation(np.transpose(np.triu_indices(nodes, 1)))[:count].astype(np.int32, order="C")


def naive_merge(pairs, log_odds, lengths, directions, thresholds, min_cosine):
    groups = np.arange(len(directions))
    while True:
        member = np.eye(groups.max() + 1)[groups]
        first, second = member[pairs[:, 0]], member[pairs[:, 1]]
        evidence, length = (first.T * part @ second + second.T * part @ first for part in (log_odds * lengths, lengths))
        sizes = np.linalg.norm(member.T @ directions, axis=1, keepdims=True)
        units, smaller = member.T @ directions / sizes, np.minimum(sizes, sizes.T)
        is_sure = evidence > length * np.interp(smaller / (smaller + 20 * length), (0, 1), thresholds)
        is_fit = is_sure & (units @ units.T >= min_cosine) & ~np.eye(len(units), dtype=bool)
        means = np.where(is_fit, evidence / (length + 1e-12), -np.inf)
        joining = np.flatnonzero(is_fit.any(axis=1))
        if not len(joining):
            return groups
        links = coo_matrix((np.ones(len(joining)), (joining, means[joining].argmax(axis=1))), means.shape)
        groups = connected_components(links, directed=False)[1][groups]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("thresholds", [(0.2, 0.2), (0.0, 9.0)])
def test_merging_equals_its_naive_twin(seed, thresholds):
    rng = np.random.default_rng(seed)
    pairs, directions = random_pairs(rng, 80, 200), rng.normal(1, 0.5, (80, 3))
    given = pairs, rng.standard_normal(200, np.float32), rng.integers(1, 9, 200).astype(np.float32), directions
    (groups, count), expected = merge(*given, thresholds, 0.8), naive_merge(*given, thresholds, 0.8)
    assert 1 < count == groups.max() + 1 < 60
    np.testing.assert_array_equal(groups[:, None] == groups, expected[:, None] == expected)


@pytest.mark.parametrize(("size", "border", "count"), [(36, 6, 1), (1000, 8, 2), (1000, 120, 1)])
def test_a_neck_between_large_groups_must_be_surer_than_a_long_border_or_a_crumb(size, border, count):
    given = np.array([[0, 1]], np.int32), np.float32([2.5]), np.float32([border]), np.array([[0, 0, size], [0, 0, 1e3]])
    assert merge(*given, (1.0, 5.0), 0.8)[1] == count


@pytest.mark.parametrize("count", [0, 1, 8, 700])
def test_contracting_names_each_pair_of_groups_once(count):
    rng = np.random.default_rng(0)
    pairs, groups = random_pairs(rng, 60, count), rng.integers(25, size=60, dtype=np.int32)
    (joined, rows), ends = contract(pairs, groups), np.sort(groups[pairs], axis=1)
    apart = ends[:, 0] != ends[:, 1]
    assert (rows[~apart] == -1).all()
    np.testing.assert_array_equal(joined[rows[apart]], ends[apart])
    assert len(joined) == len({tuple(pair) for pair in ends[apart]})
