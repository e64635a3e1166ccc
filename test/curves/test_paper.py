"""The experiments of Ommer and Buhmann."""

import cv2
import numpy as np
import pytest
from scipy.spatial import cKDTree

from gestalt_perception import group_curves
from gestalt_perception.curves import PRESETS
from gestalt_perception.simulation import demo_world, render

PAPER = PRESETS["paper"]


def smooth_curves(preset, *edgels):
    curves = group_curves(None, preset, edgels=np.vstack(edgels))
    return curves.cut(1.6) if preset == "paper" else curves  # at its own stop, `paper` joins the clutter too


def heading(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def dashes(path, count):
    """Dashes that cover 60% of a path, which is a function of [0, 1]."""
    return np.stack(path((np.arange(count)[:, None] + [0, 0.6]) / count), axis=-1)


def clutter(seed, count):
    rng = np.random.default_rng(seed)
    return rng.uniform(0, 300, (count, 1, 2)) + heading(rng.uniform(0, 180, count)).T[:, None] * [[-5], [5]]


def test_the_vote_field_of_figure_1_has_a_lobe_at_each_end_and_a_weaker_one_at_the_bend():
    off = {f"{name}_weight": 0 for name in ("closure", "propagation")}
    params = PAPER.override({**off, "stop_energy": 100, "max_spacing": 4})
    straight_end, bent_end = np.array([-10, 0]), 10 * heading(18)

    def field(tip, side):
        """exp(-H) for a level segment that points from `tip` to `side`."""
        edgels = [[straight_end, (0, 0)], [(0, 0), bent_end], [tip, tip + np.array([10 * side, 0])]]
        joins = group_curves(None, params, edgels=np.array(edgels, float)).graph.joins
        return np.exp(-joins["energy"][np.maximum(joins["a"], joins["b"]) >= 4][0])

    ahead = [field(straight_end - (gap, 0), -1) for gap in (1, 4, 8, 16)]
    assert ahead == sorted(ahead, reverse=True)
    assert ahead[0] > 5 * ahead[-1]
    around = [field(straight_end - 6 * heading(angle), -1) for angle in (-80, -40, 0, 40, 80)]
    assert around[0] < around[1] < around[2] > around[3] > around[4]
    assert around == pytest.approx(around[::-1], rel=1e-3)
    assert 0.6 * ahead[0] < field(bent_end + heading(18), 1) < 0.98 * ahead[0]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_dashed_outline_stands_out_of_five_times_as_much_clutter(preset):
    outline = dashes(lambda t: (150 + 100 * np.cos(2 * np.pi * t), 150 + 75 * np.sin(2 * np.pi * t)), 36)
    longest = [smooth_curves(preset, outline, clutter(seed, 180))[0] for seed in range(50)]
    assert np.mean([curve.closed for curve in longest]) >= 0.9
    assert np.mean([(curve.edgels < 36).sum() / 36 for curve in longest]) > 0.95
    assert np.mean([(curve.edgels < 36).mean() for curve in longest]) > 0.95


@pytest.mark.parametrize("preset", PRESETS)
def test_a_dashed_outline_in_an_edge_map_closes(preset):
    edges = np.zeros((200, 200), np.uint8)
    for angle in range(0, 360, 12):
        cv2.ellipse(edges, (100, 100), (70, 70), 0, angle, angle + 8, 255)
    assert [curve.closed for curve in group_curves(None, preset, edges=edges)] == [True]


@pytest.mark.parametrize("preset", PRESETS)
def test_crossing_curves_in_clutter_keep_to_their_own_way(preset):
    waves = [dashes(lambda t, s=s: (300 * t, 150 + s * 70 * np.cos(np.pi * t)), 24) for s in (1, -1)]
    longest = [curve for seed in range(50) for curve in smooth_curves(preset, *waves, clutter(seed, 150))[:2]]
    dashes_by_wave = np.array([np.bincount(curve.edgels // 24, minlength=2)[:2] for curve in longest])
    assert not dashes_by_wave.min(axis=1).any()
    assert dashes_by_wave.max(axis=1).mean() > 0.95 * 24


@pytest.mark.parametrize("preset", PRESETS)
def test_the_long_curves_stay_at_17_db_of_noise(preset):
    clean = render(demo_world(), (480, 360), seed=0).frame.color
    noise = np.random.default_rng(0).normal(0, clean.std() / 10 ** (17 / 20), clean.shape)
    noisy = np.rint(clean + noise).clip(0, 255).astype(np.uint8)

    def pixels(curves):
        canvas = np.zeros(clean.shape[:2], np.uint8)
        return np.argwhere(cv2.polylines(canvas, [np.rint(c.points).astype(np.int32) for c in curves], False, 1))

    # The default also follows the grain of the table, which is fainter than the noise and cannot be found again.
    for one, other in ((noisy, clean), (clean, noisy))[: 2 if preset == "paper" else 1]:
        longest, long = pixels(group_curves(one, preset)[:15]), pixels(group_curves(other, preset)[:45])
        assert (cKDTree(long).query(longest)[0] <= 2).mean() > 0.8
