from dataclasses import replace

import numpy as np
import pytest
from skimage.measure import label

from gestalt_perception import Params, Pipeline
from gestalt_perception.evaluation.scores import overlap_table
from gestalt_perception.models.network import run_perceptron
from gestalt_perception.models.weights import load_weights
from gestalt_perception.segmentation import growth
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.cut import graph_cut
from gestalt_perception.segmentation.likeness import UNARY, describe_likeness, make_field
from gestalt_perception.segmentation.scene import cell_level
from gestalt_perception.simulation import demo_world, render

PARAMS = Params().segmentation


@pytest.fixture(scope="module")
def seen():
    shot = render(demo_world(), (320, 240), sensor="perfect")
    cloud = Pipeline().prepare(shot.frame)
    support = Pipeline().find_support(cloud)
    fixations = Pipeline().attend(cloud, support)
    return shot, cloud, support, fixations, cell_level(cloud, support, PARAMS)


def test_cells_cover_the_objects_and_keep_to_their_borders(seen):
    shot, *_, level = seen
    table = overlap_table(level.labels(), shot.labels)
    assert table[0, 1:].sum() < 0.01 * table[:, 1:].sum()
    assert table[1:].max(axis=1).sum() > 0.98 * table[1:].sum()
    assert label(level.labels(), connectivity=2).max() < 1.02 * len(level.summary)


def test_a_cells_summary_is_the_mean_and_covariance_of_its_pixels(seen):
    _, cloud, _, _, level = seen
    for cell in range(0, len(level.summary), 37):
        points, summary = cloud.points[:, level.cells == cell], level.summary[cell]
        np.testing.assert_allclose(summary[r.POINT : r.POINT + 3], points.mean(axis=1), atol=1e-5)
        np.testing.assert_allclose(
            summary[r.LAB : r.LAB + 3], cloud.lab[:, level.cells == cell].mean(axis=1), atol=1e-3
        )
        covariance = np.cov(points, bias=True)[np.triu_indices(3)]
        np.testing.assert_allclose(summary[r.SQUARES : r.SQUARES + 6], covariance, atol=1e-7)


def test_borders_count_the_pixel_pairs_between_cells(seen):
    *_, level = seen
    cells, expected = level.labels(), 0
    for image in (cells, cells.T):
        expected += overlap_table(image[:, :-1], image[:, 1:], (int(cells.max()) + 1,) * 2)[1:, 1:]
    expected = np.triu(expected + expected.T, 1)
    found = np.zeros_like(expected)
    found[tuple(level.regions.pairs.T)] = level.regions.borders[:, r.LENGTH]
    np.testing.assert_array_equal(found, expected)


def test_joining_regions_equals_measuring_the_joined_image(seen):
    _, cloud, support, _, level = seen
    groups = np.random.default_rng(0).permutation(len(level.summary)).astype(np.int32) // 5
    count, cells = groups.max() + 1, np.append(groups, np.int32(-1))[level.cells]
    fine = r.measure_cells(cloud, support, level.cells, len(groups))
    joined, direct = r.join_regions(fine, groups, count), r.measure_cells(cloud, support, cells, count)
    of_pixels = np.r_[: r.BENEATH, r.HISTOGRAM : r.COLUMNS]  # what lies beneath is looked up once for each cell
    np.testing.assert_allclose(joined.sums[:, of_pixels], direct.sums[:, of_pixels], rtol=1e-5, atol=1e-3)
    by_pair = dict(zip(map(tuple, joined.pairs), joined.borders, strict=True))
    for pair, border in zip(direct.pairs[:200], direct.borders[:200], strict=True):
        np.testing.assert_allclose(by_pair[tuple(pair)][[r.STEP, r.BEND]], border[[r.STEP, r.BEND]], atol=1e-3)


def naive_growth(field, seed, bias):
    figure = before = np.arange(len(field.nodes)) == seed
    for _ in range(PARAMS.max_iterations):
        near, cues = describe_likeness(field, figure)
        gains = np.where(near == seed, 1e6, run_perceptron(load_weights()[UNARY], cues).astype(float) + bias)
        grown = np.arange(len(figure)) == seed
        grown[near] |= graph_cut(gains, growth._PAIRWISE * field.affinity[np.ix_(near, near)].clip(0).astype(float))
        if (grown == figure).all() or (grown == before).all():
            break
        before, figure = figure, grown
    return tuple(field.nodes[figure])


def test_growth_equals_its_naive_twin(seen):
    _, cloud, support, fixations, _ = seen
    scene, sizes = Pipeline().describe(cloud, support), []
    field = make_field(scene)
    for pixel in fixations.pixels[:12, None]:
        members = Pipeline().segment(cloud, scene, replace(fixations, pixels=pixel)).members
        for seed in np.flatnonzero(field.nodes == cloud.sample(scene.labels, pixel) - 1) if len(members) else ():
            assert {tuple(np.flatnonzero(row)) for row in members} == {
                naive_growth(field, seed, bias) for bias in growth._BIASES
            }
            sizes.append(members.sum(axis=1).max())
    assert max(sizes) > 2


def test_a_segment_grows_only_from_a_fixation_and_holds_it(seen):
    shot, cloud, support, fixations, _ = seen
    first = replace(fixations, pixels=fixations.pixels[:1])
    scene = Pipeline().describe(cloud, support)
    candidates = Pipeline().segment(cloud, scene, first)
    (seed,), (thing,) = cloud.sample(scene.labels, first.pixels), cloud.sample(shot.labels, first.pixels)
    assert 1 <= len(candidates.members) <= 3
    assert candidates.members[:, seed - 1].all()
    grown = np.append(False, candidates.members[0])[scene.labels]
    assert np.sum(grown & (shot.labels == thing)) > 0.85 * np.sum(grown | (shot.labels == thing))
    assert not len(Pipeline().segment(cloud, scene, replace(fixations, pixels=fixations.pixels[:0])).members)
