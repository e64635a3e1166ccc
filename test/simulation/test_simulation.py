from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception import InputError
from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.simulation import (
    SENSORS,
    SETTINGS,
    demo_world,
    look_at,
    plain_box,
    random_world,
    render,
    simulate,
    table_world,
)
from gestalt_perception.simulation.objects import SHAPES, make_object
from gestalt_perception.simulation.piling import Pile
from gestalt_perception.simulation.raycast import cast
from gestalt_perception.types import Camera

SMALL = (160, 120)


def points_of(shot):
    return np.dstack([*pixel_rays(shot.frame.camera, *SMALL), np.ones(SMALL[::-1])]) * shot.true_depth[..., None]


def test_rays_hit_what_a_naive_intersection_test_finds():
    rng, camera = np.random.default_rng(0), Camera(30, 32, 19.3, 15.1)
    vertices = rng.uniform((-1, -1, -0.5), (1, 1, 3), (60, 3))  # some lie behind the camera
    faces = np.arange(60, dtype=np.int32).reshape(-1, 3)
    rays = np.dstack([*pixel_rays(camera, 40, 30), np.ones((30, 40))])
    depths = []
    for corners in vertices[faces]:
        weights = rays @ np.linalg.inv(corners)
        depths.append(np.where((weights >= 0).all(axis=2), 1 / weights.sum(axis=2), np.inf))
    depth, hit = cast((vertices, faces), np.eye(4), camera, (40, 30))
    nearest = np.min(depths, axis=0)
    assert np.array_equal(hit, np.where(nearest < np.inf, np.argmin(depths, axis=0), -1))
    assert depth == pytest.approx(np.where(hit >= 0, nearest, 0), rel=1e-3)


def test_a_seed_fixes_the_shot():
    first, again, other = simulate(3, SMALL), simulate(3, SMALL), simulate(4, SMALL)
    assert np.array_equal(first.frame.color, again.frame.color)
    assert np.array_equal(first.frame.depth, again.frame.depth)
    assert not np.array_equal(first.labels, other.labels)


@pytest.mark.parametrize("setting", SETTINGS)
def test_objects_are_in_view_and_above_the_main_support(setting):
    for seed in range(4):
        shot = render(random_world(seed, setting, count=6), SMALL)
        heights = points_of(shot) @ shot.supports[0, :3] + shot.supports[0, 3]
        assert (shot.labels > 0).mean() > 0.01
        assert heights[shot.labels > 0].min() > -0.005
        assert np.array_equal(shot.parts > 0, shot.true_depth > 0)
        assert np.array_equal(shot.parts[shot.labels > 0], shot.labels[shot.labels > 0])


def test_a_box_has_its_true_size_in_the_depth_image():
    shot = render(table_world([plain_box((0.2, 0.1, 0.15))]), SMALL, sensor="perfect")
    points = points_of(shot)[shot.labels == 1] @ shot.world.pose[:3, :3].T
    assert np.ptp(points, axis=0) == pytest.approx((0.2, 0.1, 0.15), abs=0.012)


@pytest.mark.parametrize("sensor", [name for name in SENSORS if name != "perfect"])
def test_sensors_add_millimetres_of_noise_that_differ_from_frame_to_frame(sensor):
    first, second = (render(demo_world(), (320, 240), seed, sensor) for seed in (0, 1))
    seen = (first.frame.depth > 0) & (first.true_depth < 1)
    assert seen.mean() > 0.6
    assert 0.0001 < np.median(np.abs(first.frame.depth - first.true_depth)[seen]) < 0.005
    assert not np.array_equal(first.frame.depth, second.frame.depth)


def test_an_object_casts_a_shadow():
    bare, lit = (render(table_world(objects), SMALL) for objects in ([], [plain_box((0.1, 0.1, 0.2))]))
    darker = lit.frame.color.mean(axis=2) < 0.85 * bare.frame.color.mean(axis=2)
    assert np.count_nonzero(darker & (lit.labels == 0)) > 300


def test_a_world_can_be_edited():
    world = table_world([plain_box((0.1, 0.1, 0.1))])
    edits = world, world.moved(0, (0.1, 0, 0)), replace(world, pose=look_at((0, -0.58, 0.58), (0.1, 0, 0)))
    middle, pushed, panned = (np.nonzero(render(each, SMALL).labels)[1].mean() for each in edits)
    assert panned + 10 < middle < pushed - 10


@pytest.mark.parametrize("count", [0, 40])
def test_the_demo_table_holds_the_objects_asked_for(count):
    world = demo_world(count)
    assert len(world.objects) == count
    assert len(np.unique(render(world, (320, 240)).labels)) > 0.9 * count


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_comes_to_rest_on_the_table(name):
    rng = np.random.default_rng(1)
    body = Pile(table_world().background[:1]).dropped(make_object(rng, name), (0, 0), rng)
    assert body.mesh[0][:, 2].min() == pytest.approx(0, abs=0.003)
    assert 0.02 < np.ptp(body.mesh[0], axis=0).max() < 0.4


def test_objects_stack_touch_and_topple():
    pile, plank = Pile(table_world().background[:1]), plain_box((0.2, 0.05, 0.01))
    pile.add(plain_box((0.1, 0.1, 0.04)))
    assert pile.dropped(plank, (0, 0), np.random.default_rng(0)).position[2] == pytest.approx(0.045, abs=0.001)
    assert pile.pushed(plank, (0, 0), 0).position == pytest.approx((-0.15, 0, 0.005), abs=0.004)
    assert pile.dropped(plank, (0.09, 0), np.random.default_rng(0)).mesh[0][:, 2].min() < 0.003


def test_unknown_names_are_refused():
    with pytest.raises(InputError, match="choose from table"):
        random_world(0, "moon")
    with pytest.raises(InputError, match="choose from structured_light"):
        render(table_world(), sensor="sonar")
