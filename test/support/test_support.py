from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception import Params, Pipeline
from gestalt_perception.geometry.heights import distance_outside, lay_support
from gestalt_perception.simulation import demo_world, random_world, render
from gestalt_perception.support.choice import choose_support, settle_support
from gestalt_perception.support.planes import find_planes

UNSEEN = 950_000_000


def support_of(frame, params=None):
    pipeline = Pipeline(params)
    return pipeline.find_support(pipeline.prepare(frame))


def is_true(plane, shot):
    return any(plane[:3] @ true[:3] > 0.995 and abs(plane[3] - true[3]) < 0.03 for true in shot.supports)


@pytest.mark.parametrize("setting", ["table", "floor", "bin", "shelf"])
def test_the_support_is_found_among_walls_and_floors(setting):
    shots = [render(random_world(UNSEEN + k, setting=setting, count=4), (320, 240), sensor="clean") for k in range(12)]
    assert sum(is_true(plane, shot) for shot in shots for plane in support_of(shot.frame).planes[:1]) >= 10


def test_the_up_hint_rules_out_other_planes():
    shot = render(demo_world(), sensor="clean")
    up = shot.supports[0, :3]
    assert is_true(support_of(shot.frame, Params().override({"support.up": 9.8 * up})).planes[0], shot)
    assert not len(support_of(shot.frame, Params().override({"support.up": -up})).planes)


def test_the_outline_lies_in_the_plane_and_runs_anticlockwise_around_the_objects():
    shot = render(demo_world(), sensor="clean")
    result = Pipeline().process(shot.frame)
    plane, outline = result.support.planes[0], result.support.outlines[0]
    assert outline @ plane[:3] + plane[3] == pytest.approx(0, abs=1e-4)
    assert np.cross(outline, np.roll(outline, -1, axis=0)).sum(axis=0) @ plane[:3] > 0
    assert distance_outside(result.support, result.target.centroid.astype(np.float32).reshape(3, 1))[0] < 0


def test_height_is_taken_from_the_support_beneath_each_point():
    cloud = Pipeline().prepare(render(demo_world(0), (320, 240), sensor="clean").frame)
    points = np.zeros_like(cloud.points)
    points[:, 0, :3] = np.array([[0.5, 0.5, 0.75], [-0.5, 0.5, 0.75], [0.5, 0.5, 0.95]]).T
    square = np.array([[0, 0, 0], [0, 1, 0], [1, 1, 0], [1, 0, 0]], np.float32)
    planes = np.array([[0, 0, -1, 1], [0, 0, -1, 0.8]], np.float32)
    support = lay_support(
        replace(cloud, points=points), planes, (square * 4 + np.float32([-2, -2, 1]), square + np.float32([0, 0, 0.8]))
    )
    assert support.height[0, :4] == pytest.approx([0.05, 0.25, 0.05, 0], abs=1e-6)


def test_a_doubted_support_is_given_up_if_objects_turn_out_to_fill_it():
    cloud = Pipeline().prepare(render(demo_world(0), (320, 240), sensor="clean").frame)
    found = find_planes(cloud)
    sure, doubted = (
        choose_support(cloud, found, np.r_[odds, [-9] * (len(found.planes) - 1)], Params().support) for odds in (9, 0)
    )
    nothing, all_over = np.zeros(cloud.allowed.shape, np.uint16), np.ones(cloud.allowed.shape, np.uint16)
    kept = [
        len(settle_support(cloud, *case).planes) for case in ((sure, all_over), (doubted, nothing), (doubted, all_over))
    ]
    assert kept == [1, 1, 0]
