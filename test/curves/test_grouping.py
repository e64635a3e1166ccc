import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestalt_perception import InputError, group_curves
from gestalt_perception.curves import PRESETS, Edgels
from gestalt_perception.curves.agglomeration import MIN_LOOP, agglomerate
from gestalt_perception.curves.cells import pairs_within, typical_spacing
from gestalt_perception.curves.graph import Grouping
from gestalt_perception.curves.selection import Selection
from gestalt_perception.curves.votes import STEPS, add_costs

seeds, presets, stops = st.integers(0, 2**32 - 1), st.sampled_from(list(PRESETS)), st.floats(0.3, 8)


def scatter(seed, n, side):
    rng = np.random.default_rng(seed)
    return Edgels(rng.uniform(0, side, (n, 1, 2)) + rng.normal(0, 4, (n, 2, 2)), rng.uniform(80, 160, (n, 2, 3)))


def distances(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


def every_pair(grouping):
    """What `candidates` gives, without cells or pruning."""
    points = grouping.edgels.points
    a, b = np.array(np.nonzero(np.triu(distances(points) <= grouping.reach, 1)), np.uint32)
    a, b = a[a // 2 != b // 2], b[a // 2 != b // 2]
    energy = np.zeros(len(a), np.float32)
    for relation in grouping.relations:
        if relation.sensor:
            add_costs(grouping.shares[relation.name], relation.read(grouping.edgels, a, b), np.inf, a, b, energy)
    return a, b, energy


@pytest.fixture(scope="module")
def texture():
    noise = np.random.default_rng(0).normal(size=(120, 160, 3))
    return (128 + 600 * cv2.GaussianBlur(noise, (0, 0), 4)).clip(0, 255).astype(np.uint8)


@given(seeds, st.integers(2, 60), st.floats(1, 300), st.floats(0.1, 100))
def test_cells_find_exactly_the_near_pairs(seed, n, side, radius):
    points = scatter(seed, n, side).points - 50
    found, apart = sorted(zip(*pairs_within(points, radius), strict=True)), distances(points)
    pairs = [(a, b) for a, b in itertools.combinations(range(2 * n), 2) if a // 2 != b // 2]
    assert len(set(found)) == len(found)
    assert (
        {p for p in pairs if apart[p] < radius - 1e-3} <= set(found) <= {p for p in pairs if apart[p] < radius + 1e-3}
    )


def test_the_spacing_is_the_mean_distance_to_another_edgel():
    points = scatter(0, 30, 100).points
    apart = distances(points) + np.kron(np.eye(30), np.full((2, 2), 1e9))
    assert typical_spacing(points) == pytest.approx(apart.min(axis=1).mean(), rel=1e-5)


@given(seeds, st.integers(2, 150), st.floats(10, 400), presets, stops)
def test_attention_control_gives_the_grouping_of_the_brute_force_search(seed, n, side, preset, stop):
    grouping = Grouping.of(scatter(seed, n, side), PRESETS[preset])
    costs = grouping.shares["closure"], grouping.shares["propagation"]
    expected = agglomerate(grouping.edgels.points, *every_pair(grouping), costs, stop)
    assert grouping.run(stop).joins.tobytes() == expected.tobytes()


@given(seeds, st.integers(2, 14), presets, stops)
def test_each_join_is_the_best_that_a_naive_search_finds(seed, n, preset, stop):
    grouping = Grouping.of(scatter(seed, n, 30), PRESETS[preset])
    d = distances(grouping.edgels.points.astype(float))
    static = {(a, b): energy for a, b, energy in zip(*(x.tolist() for x in every_pair(grouping)), strict=True)}
    paths = {end: [end, end ^ 1] for end in range(2 * n)}  # from each free end, all ends along its curve
    support = dict.fromkeys(paths, 0.0)

    def share(name, reading):
        table = grouping.shares[name]
        return table[-1] if reading is None else np.interp(reading * STEPS, range(STEPS + 1), table[: STEPS + 1])

    def energy(a, b):
        far_a, far_b = paths[a][-1], paths[b][-1]
        length_a, length_b = (d[paths[end][:-1], paths[end][1:]].sum() for end in (a, b))
        closure = (d[a, b] + d[far_a, far_b]) / max(d[a, far_a], d[b, far_b]) / 2
        if far_a == b:
            closure, allowed = 0, length_a >= max(MIN_LOOP, 3 * d[a, b])
        else:
            allowed = d[a, b] <= d[np.ix_([a, far_a], [b, far_b])].min()
            closure = closure if length_a + length_b >= MIN_LOOP else None
        propagation = support[a] / len(paths[a]) + support[b] / len(paths[b])
        return static[a, b] + share("closure", closure) + share("propagation", propagation) if allowed else np.inf

    def least():
        return min((energy(a, b) for a, b in static if a in paths and b in paths), default=np.inf)

    for join in grouping.run(stop).joins:
        a, b = sorted((int(join["a"]), int(join["b"])))
        assert [energy(a, b), least()] == pytest.approx([join["energy"]] * 2, abs=1e-4)
        one, other = paths.pop(a), paths.pop(b)
        if one[-1] != b:
            paths[one[-1]], paths[other[-1]] = one[::-1] + other, other[::-1] + one
            support[one[-1]] = support[other[-1]] = support[a] + support[b] + np.exp(-join["energy"])
    assert least() > stop - 1e-4


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("factor", [0, 0.6, 0.8, 1, 1.5])
def test_a_cut_gives_what_stopping_there_would(texture, preset, factor):
    params = PRESETS[preset]
    whole, energy = group_curves(texture, params), factor * params.stop_energy
    cut, stopped = whole.cut(energy), group_curves(texture, params.override({"stop_energy": energy}))
    np.testing.assert_array_equal(cut.points, stopped.points)
    assert np.sign(len(cut.graph.joins) - len(whole.graph.joins)) == np.sign(factor - 1)
    assert cut.energies.max() <= energy


def test_a_cut_takes_any_energy_from_zero_up(texture):
    curves = group_curves(texture)
    assert len(curves.cut(np.inf)) < len(curves)
    with pytest.raises(InputError, match="0 or more"):
        curves.cut(np.nan)


def test_curves_share_out_the_edgels_and_are_made_of_their_parts(texture):
    curves = group_curves(cv2.circle(texture.copy(), (80, 60), 30, (0, 0, 0), -1), "paper")
    assert sorted(np.concatenate([curve.edgels for curve in curves])) == list(range(len(curves.edgels)))
    assert (np.diff(curves.lengths) <= 0).all()
    assert 0 < curves.closed.sum() < len(curves)
    waiting = curves[:]
    while waiting:
        curve = waiting.pop()
        assert curve.length == pytest.approx(np.linalg.norm(np.diff(curve.points, axis=0), axis=1).sum(), rel=1e-4)
        if curve.parts:
            assert len(curve.parts) == (1 if curve.closed else 2)
            assert sorted(np.concatenate([part.edgels for part in curve.parts])) == sorted(curve.edgels)
            assert len(curve.votes) == 7
            assert not curve.closed or (curve.points[0] == curve.points[-1]).all()
        else:
            assert (len(curve.edgels), curve.energy, curve.votes, curve.closed) == (1, 0, {}, False)
        waiting += curve.parts


def test_the_default_ends_curves_at_corners_and_a_higher_cut_closes_them():
    image = np.full((200, 200), 60, np.uint8)
    image[50:150, 40:160] = 180
    sides = group_curves(image)
    assert sides.lengths == pytest.approx([120, 120, 100, 100], abs=4)
    assert [curve.closed for curve in sides.cut(2)] == [True]


def test_only_short_curves_beside_a_much_longer_one_are_left_out():
    lines = {"long": (5, 20, 65, 20), "twin": (5, 18, 55, 18), "echo": (20, 22, 30, 22), "apart": (20, 26, 30, 26)}
    lines |= {"stem": (40, 21, 40, 35), "speck": (5, 5, 6, 5)}
    points = np.array(list(lines.values()), np.float32).reshape(-1, 2)
    keep = Selection(3, 3.2, (40, 70)).keeps(
        points, np.arange(7) * 2, np.linalg.norm(points[::2] - points[1::2], axis=1)
    )
    assert list(itertools.compress(lines, keep)) == ["long", "twin", "apart", "stem"]
