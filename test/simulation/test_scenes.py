from dataclasses import replace

import cv2
import numpy as np
import pytest

from gestalt_perception import InputError
from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.simulation import KINDS, demo_world, look_at, plain_box, render, simulate, table_world
from gestalt_perception.simulation.materials import paint
from gestalt_perception.simulation.staging import close_up
from gestalt_perception.simulation.world import BLIND

SMALL = (160, 120)


def heights_of(shot):
    points = np.dstack([*pixel_rays(shot.frame.camera, *SMALL), np.ones(SMALL[::-1])]) * shot.true_depth[..., None]
    return points @ shot.supports[:, :3].T + shot.supports[:, 3]


def made_of(body, material):
    return replace(body, parts=[replace(part, material=material) for part in body.parts])


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_shows_objects_that_stand_on_its_supports(kind):
    shots = [simulate(seed, SMALL, kind, arm=False) for seed in range(5)]
    assert any(shot.labels.any() for shot in shots)
    for shot in shots:
        assert shot.kind == kind
        assert not shot.arms.any()
        assert not shot.held
        assert not shot.labels[shot.containers].any()
        assert (heights_of(shot).max(axis=2)[shot.labels > 0] > -0.012).all()


def test_a_close_up_brings_things_over_the_border():
    world = demo_world()
    shots = [render(close_up(np.random.default_rng(seed), world, 4 / 3), SMALL, sensor="clean") for seed in range(6)]
    far, *near = (
        np.count_nonzero(s.labels) - np.count_nonzero(s.labels[1:-1, 1:-1]) for s in [render(world, SMALL), *shots]
    )
    assert far == 0
    assert np.count_nonzero(near) >= 4
    assert all(0.14 < shot.frame.depth[shot.labels > 0].min() < 0.5 for shot in shots)


def test_the_shares_of_the_kinds_add_up():
    assert sum(KINDS.values()) == pytest.approx(1)


def test_a_totes_walls_are_marked_and_its_floor_is_the_support():
    walls, floors = [], []
    for shot in (simulate(seed, SMALL, "tote", arm=False) for seed in range(6)):
        heights, tote = heights_of(shot)[..., 0], shot.parts == len(shot.world.objects) + 1
        walls += list(heights[tote & shot.containers])
        floors += list(heights[tote & ~shot.containers])
    assert np.median(walls) > 0.05
    assert np.median(np.abs(floors)) < 0.003


@pytest.mark.parametrize("arm", ["hand", "robot"])
def test_a_forced_arm_is_one_part_that_crosses_the_border_and_touches_what_it_holds(arm):
    shots = [simulate(seed, SMALL, arm=arm) for seed in range(12)]
    assert any(shot.held for shot in shots)
    for shot in shots:
        assert len(np.unique(shot.parts[shot.arms])) == 1
        assert shot.arms[2:-2, 2:-2].sum() < shot.arms.sum()
        assert not shot.labels[shot.arms].any()
        for label in shot.held:
            thing, limb = shot.world.objects[label - 1].surface(300), shot.world.background[-1].mesh[0]
            assert np.linalg.norm(thing[:, None] - limb, axis=2).min() < 0.04


def test_flush_boxes_show_a_seam_in_colour_and_none_in_depth():
    boxes = [plain_box((0.1, 0.2, 0.05), (side * 0.0502, 0, 0), (0.5, 0.5, 0.5)) for side in (-1, 1)]
    world = replace(table_world(boxes), pose=look_at((0.03, 0, 0.5), (0.03, 0, 0)), flawed=True)
    darker, grooves = [], []
    for lighting in range(1, 7):
        shot = render(replace(world, lighting=lighting), sensor="clean")
        column = np.flatnonzero(shot.labels[240] == 2)[0]
        across = shot.frame.color[200:280, column - 6 : column + 7].mean(axis=(0, 2))
        darker.append(1 - across.min() / across[[0, -1]].mean())
        grooves.append(np.ptp(np.median(shot.frame.depth[200:280, column - 6 : column + 7], axis=0)))
    assert 0.03 < np.median(darker) < 0.4
    assert np.median(grooves) < 0.002


def test_an_object_without_depth_keeps_its_label():
    box = made_of(plain_box((0.15, 0.15, 0.1)), replace(paint((0.05, 0.05, 0.05)), dropout=BLIND))
    shot = render(table_world([box]), SMALL)
    assert (shot.frame.depth[shot.labels == 1] > 0).mean() < 0.1


def test_a_sensor_sees_the_table_through_glass():
    box = made_of(plain_box((0.15, 0.15, 0.1)), replace(paint((1, 1, 1)), clear=0.9))
    shot, bare = (render(table_world(objects), SMALL, sensor="rendered") for objects in ([box], []))
    inside = cv2.erode(shot.labels, np.ones((3, 3), np.uint8)) == 1
    assert np.abs(shot.frame.depth - bare.true_depth)[inside].mean() < 0.004


def test_unknown_kinds_and_arms_are_refused():
    with pytest.raises(InputError, match="choose from tote"):
        simulate(0, kind="moon")
    with pytest.raises(InputError, match="choose from hand"):
        simulate(0, arm="tentacle")
