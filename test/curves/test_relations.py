import numpy as np
import pytest
from scipy.stats import truncnorm

from gestalt_perception import Camera, Frame, InputError, group_curves
from gestalt_perception.curves import PRESETS, Edgels, Relation, depth_continuity, relations

PAPER = PRESETS["paper"]
IN_LINE = np.array([[[0, 0], [10, 0]], [[13, 0], [23, 0]]], float)
RED, BLUE = (200, 0, 0), (0, 0, 200)


def constant(value, **options):
    settings = {"mu": 0.0, "sigma": 0.2, **options}
    return Relation("constant", lambda edgels, a, b: np.full(len(a), value), lambda x: x, **settings)


@pytest.mark.parametrize(
    ("reading", "mu", "sigma", "prior"), [(0.1, 0, 0.2, 0.5), (0.7, 0.9, 0.1, 0.2), (1, 1, 2, 0.9)]
)
def test_a_vote_is_the_posterior_under_a_truncated_gaussian(reading, mu, sigma, prior):
    params = PAPER.override({"prior": prior})
    (curve,) = group_curves(None, params, edgels=IN_LINE, relations=[constant(reading, mu=mu, sigma=sigma)])
    likelihood = truncnorm.pdf(reading, -mu / sigma, (1 - mu) / sigma, mu, sigma)
    assert curve.votes["constant"] == pytest.approx(likelihood * prior / (likelihood * prior + 1 - prior), rel=1e-4)


def test_a_reading_of_nan_abstains():
    (curve,) = group_curves(None, PAPER.override({"prior": 0.3}), edgels=IN_LINE, relations=[constant(np.nan)])
    assert curve.votes["constant"] == pytest.approx(0.3)


def test_the_energy_is_the_weighted_mean_of_the_votes_negative_logarithms():
    edgels = Edgels(np.add(IN_LINE, [[0, 0], [0, 1]]), [[RED, BLUE], [(150, 20, 0), BLUE]])
    (curve,) = group_curves(None, PAPER, edgels=edgels, relations=[constant(0.3, weight=5)])
    weights = [getattr(PAPER, f"{name}_weight", 5) for name in curve.votes]
    assert len(weights) == 8
    assert curve.energy == pytest.approx(-np.average(np.log(list(curve.votes.values())), weights=weights), rel=1e-4)


def test_the_sensors_match_their_naive_twins():
    rng = np.random.default_rng(1)
    edgels = Edgels(rng.uniform(0, 30, (12, 2, 2)), rng.uniform(0, 255, (12, 2, 3)))
    a, b = np.array([(i, j) for i in range(24) for j in range(24) if i // 2 != j // 2]).T
    p, norm = edgels.points.astype(float), lambda x: np.linalg.norm(x, axis=-1)
    out = (p - p[np.arange(24) ^ 1]) / norm(p - p[np.arange(24) ^ 1])[:, None]
    between = lambda x, y: np.arccos(np.clip((x * y).sum(axis=1) / norm(x) / norm(y), -1, 1))  # noqa: E731
    link = (p[b] - 4 * out[b]) - (p[a] - 4 * out[a])
    # Left and right on the way out of end a and into end b.
    sides_a = np.where(a[:, None, None] % 2, edgels.colors[a // 2], edgels.colors[a // 2, ::-1])
    sides_b = np.where(b[:, None, None] % 2, edgels.colors[b // 2, ::-1], edgels.colors[b // 2])
    step_a, step_b, faint = sides_a[:, 0] - sides_a[:, 1], sides_b[:, 0] - sides_b[:, 1], 3 * 8**2
    change, contrast = norm(sides_a - sides_b).max(axis=1) ** 2, norm(step_a) ** 2 + norm(step_b) ** 2
    for sensor, expected in {
        relations.gap: norm(p[a] - p[b]),
        relations.angle: between(out[a], out[b]),
        relations.deviation: np.sin(np.maximum(between(link, out[a]), between(-link, out[b])) / 2),
        relations.color_change: np.sqrt(change / (change + contrast + faint)),
        relations.contrast_change: np.sqrt((norm(step_a - step_b) ** 2 + faint) / (2 * contrast + faint)),
    }.items():
        np.testing.assert_allclose(sensor(edgels, a, b), expected, atol=1e-3, err_msg=sensor.__name__)


def test_side_colours_swap_with_the_direction_of_an_edgel():
    backwards = IN_LINE.copy()
    backwards[1] = backwards[1, ::-1]
    same, swapped, flipped = (
        group_curves(None, PAPER, edgels=Edgels(endpoints, [[RED, BLUE], second]))[0].votes
        for endpoints, second in ((IN_LINE, [RED, BLUE]), (backwards, [BLUE, RED]), (IN_LINE, [BLUE, RED]))
    )
    assert swapped == pytest.approx(same)
    assert flipped["color_contrast"] < same["color_contrast"]
    assert flipped["color_similarity"] < same["color_similarity"]


@pytest.mark.parametrize("preset", PRESETS)
def test_proximity_adapts_to_the_spacing_of_the_edgels(preset):
    def vote(scale):
        t = np.linspace(0, 2 * np.pi, 31)[:-1, None] + [0, 0.12]
        (ring,) = group_curves(None, preset, edgels=scale * np.stack([np.cos(t), np.sin(t)], axis=-1))
        return ring.votes["proximity"]

    assert vote(60) == pytest.approx(vote(300), rel=1e-3)


def test_closure_votes_for_a_loop_and_never_against_a_line():
    t = np.linspace(0, 2 * np.pi, 13)
    corners = 30 * np.stack([np.cos(t), np.sin(t)], axis=1)
    (ring,) = group_curves(None, PAPER, edgels=np.stack([corners[:-1], corners[1:]], axis=1))
    (line,) = group_curves(None, PAPER, edgels=IN_LINE)
    assert ring.closed
    assert ring.votes["closure"] > 2 * PAPER.prior
    assert line.votes["closure"] == pytest.approx(PAPER.prior)


def test_propagation_trusts_curves_more_than_lone_edgels():
    (line,) = group_curves(None, PAPER, edgels=[[10 * i, 0, 10 * i + 9, 0] for i in range(8)])
    (pair,) = group_curves(None, PAPER, edgels=[[0, 0, 9, 0], [10, 0, 19, 0]])
    assert line.votes["propagation"] > 1.2 * pair.votes["propagation"]


def test_depth_continuity_parts_an_edge_that_colour_cannot():
    color, depth = np.zeros((60, 120, 3), np.uint8), np.full((60, 120), 2.0)
    color[30:], depth[30:, :60], depth[30:, 60:] = 200, 0.8, 1.2

    def lengths(depth):
        frame = Frame(color, depth, Camera(100, 100, 60, 30))
        return group_curves(color, relations=[depth_continuity(frame)]).lengths

    assert lengths(depth) == pytest.approx([58, 58], abs=10)
    assert lengths(np.ones_like(depth)) == pytest.approx([115], abs=1)
    assert lengths(np.zeros_like(depth)) == pytest.approx([115], abs=1)


def test_faulty_relations_are_refused():
    with pytest.raises(InputError, match="sigma"):
        constant(0, sigma=0)
    for added, reason in (
        ([constant(0), constant(1)], "name of its own"),
        ([len], "must be a Relation"),
        ([Relation("short", lambda edgels, a, b: np.zeros(99), abs, 0, 0.1)], "one each"),
    ):
        with pytest.raises(InputError, match=reason):
            group_curves(edgels=IN_LINE, relations=added)
