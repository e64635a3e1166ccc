"""Picking with a camera on the wrist: the base frame, skips, and looking away."""

from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception import InputError, Params, Pipeline, Tracker
from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.io.bags import Bag
from gestalt_perception.io.bags.writer import write_camera_bag
from gestalt_perception.simulation import look_at, plain_box, render, table_world

SIZE = (0.05, 0.07, 0.08)
TRIPLETS = table_world([plain_box(SIZE, (x, 0, 0)) for x in (-0.13, 0, 0.13)])
HOME, ABOVE_THE_FIRST = np.array([0, -0.4, 0.6]), np.array([-0.13, -0.03, 0.2])


def descended(share):
    return replace(TRIPLETS, pose=look_at(HOME + share * (ABOVE_THE_FIRST - HOME), (-0.13 * share, 0, 0)))


def is_alike(first, second):
    turn = np.abs(np.sum(rotation_matrix(first.orientation) * rotation_matrix(second.orientation), axis=0))
    return np.linalg.norm(first.position - second.position) < 0.01 and turn.min() > 0.98


@pytest.mark.parametrize("posed", [False, True])
@pytest.mark.parametrize(("down", "up"), [(1, 1), (12, 1), (12, 12), (1, 12)])
def test_a_skip_after_the_descent_applies_to_what_was_handed_out(film, posed, down, up):
    film = film(posed=posed)
    film.show(descended(0))
    ids = film.ids()
    film.tracker.hand_out()
    for step in range(down):
        film.show(descended((step + 1) / down), wait=0.1)
    for _ in range(3):
        film.show(descended(1), wait=1)
    assert film.tracker.skip_target() == ids[0]
    for step in range(up):
        film.show(descended(1 - (step + 1) / up), wait=0.1)
    assert film.ids() == ids
    assert film.target() in (1, 2)
    assert {found.id for found in film.result.objects if found.passed_over == "skipped"} == {ids[0]}


@pytest.mark.parametrize("wait", [0.5, 5])
def test_a_skip_applies_to_the_last_target_though_later_frames_had_none(film, wait):
    film = film()
    film.show(descended(0))
    for _ in range(7):
        assert film.show(descended(1), [], wait=wait).target is None
    assert film.tracker.skip_target() == 1
    assert film.tracker.skip_target() is None
    film.show(descended(0), wait=wait)
    assert film.target() == 1


def test_with_a_pose_ids_and_skips_last_while_the_camera_looks_elsewhere(film):
    film, elsewhere = film(posed=True), replace(TRIPLETS, pose=look_at(HOME, (0.9, -0.4, 0)))
    film.show(descended(0))
    film.tracker.skip_target()
    for wait in (1, 1, 1, 20):
        assert film.show(elsewhere, wait=wait).objects == ()
    film.show(replace(TRIPLETS, pose=look_at((0.2, 0.45, 0.6), (0, 0, 0))))
    assert (film.ids(), film.target()) == ([1, 2, 3], 1)


def test_a_skip_outlasts_a_close_look_in_which_the_object_has_another_colour_and_is_not_found(film):
    film, dark = film(posed=True), tuple(plain_box(SIZE, (x, 0, 0), (0.1, 0.02, 0.02)) for x in (-0.13, 0, 0.13))
    film.show(descended(0))
    film.tracker.skip_target()
    for _ in range(4):
        film.show(replace(descended(0.8), objects=dark), [], wait=1)
    film.show(descended(0))
    assert film.ids()[0] == 1 and film.target() == 1


def test_a_twin_that_comes_into_view_does_not_take_the_id_of_one_that_left_it(film):
    film, world = film(posed=True), table_world([plain_box(SIZE, (x, 0, 0)) for x in (-0.065, 0.065)])
    for index, x in enumerate((-0.3, 0.3)):
        film.show(replace(world, pose=look_at((x, -0.01, 0.55), (x, 0, 0))), [[index]])
    assert film.ids() == [None, 2]


def test_a_skip_ends_when_the_object_is_seen_to_be_gone(film):
    film, world = film(posed=True), table_world([plain_box(SIZE)])
    film.show(world)
    film.tracker.skip_target()
    for _ in range(3):
        film.show(table_world(), wait=1)
    assert film.show(world).target.id == 2


@pytest.mark.parametrize("wait", [1, 10, 100])
def test_others_come_first_and_a_skipped_object_comes_back_twice_with_other_grasps(film, wait):
    film, world, tries = film(), table_world([plain_box(SIZE, (x, 0, 0)) for x in (-0.13, 0.13)]), []
    for _ in range(8):
        if film.show(world, wait=wait).target:
            tries.append((film.target(), film.result.target.grasp))
            film.tracker.skip_target()
    assert sorted(index for index, _ in tries) == [0, 0, 0, 1, 1, 1]
    assert wait > 60 or [index for index, _ in tries[:2]] == [0, 1]
    assert not any(is_alike(first, second) for i, (_, first) in enumerate(tries) for _, second in tries[:i])
    assert {found.passed_over for found in film.result.objects} == {"skipped"}


def test_an_object_that_came_back_gives_way_to_a_new_one_at_once(film):
    film = film()
    film.show(TRIPLETS, [[0]])
    film.tracker.skip_target()
    assert film.show(TRIPLETS, [[0]]).target.id == 1
    film.show(TRIPLETS, [[0], [2]])
    assert film.target() == 2


def test_an_object_is_chosen_or_skipped_by_its_id(film):
    film, tracker = (film := film()), film.tracker
    film.show(TRIPLETS)
    assert (tracker.skip_target(9), tracker.choose(9)) == (None, False)
    assert tracker.skip_target(2) == 2
    assert [found.passed_over for found in film.show(TRIPLETS).objects] == ["", "", "skipped"]
    assert film.target() == 0
    assert tracker.choose(2)
    assert film.show(TRIPLETS, goodness=[0.95, 0.5, 0.9]).target.requested
    assert film.target() == 1
    with pytest.raises(InputError, match="index 99"):
        tracker.skip_target(grasp=99)


def test_a_still_scene_gives_one_grasp(film):
    film = film("stereo")
    grasps = [film.show(TRIPLETS).target.grasp for _ in range(10)]
    assert np.ptp([grasp.position for grasp in grasps], axis=0).max() < 0.003
    assert all(is_alike(grasps[0], grasp) for grasp in grasps)


def test_the_grasp_keeps_up_with_an_object_that_creeps(film):
    film, world = film(posed=True), table_world([plain_box(SIZE)])
    start = film.show(world).target.grasp
    closing = rotation_matrix(start.orientation)[:, 1] * (1, 1, 0)
    for step in range(20):
        target = film.show(world.moved(0, 0.001 * step * closing)).target
        assert (
            abs((target.grasp.position - target.box.center) @ rotation_matrix(target.grasp.orientation)[:, 1]) < 0.006
        )


def test_in_a_bag_from_a_moving_camera_a_box_stays_put_and_the_workspace_holds(tmp_path):
    box = plain_box((0.06, 0.09, 0.07), (-0.05, 0.02, 0), yaw=0.4)
    world, frames = table_world([box, plain_box(SIZE, (0.17, 0, 0), (0.1, 0.2, 0.8))]), []
    for step in range(16):
        angle, aim = 0.12 * step - 0.9, (1.0, -0.6, 0) if 6 <= step < 10 else (0, 0, 0)
        pose = look_at((0.45 * np.sin(angle), -0.45 * np.cos(angle), 0.55), aim, 0.02 * step)
        shot = render(replace(world, pose=pose), (320, 240), seed=step, sensor="structured_light", stamp=1.0 + step)
        frames.append(replace(shot.frame, pose=pose))
    write_camera_bag(tmp_path / "bag", frames)
    workspace = {"low": [-0.2, -0.2, -0.05], "high": [0.08, 0.2, 0.3]}
    tracker = Tracker(Pipeline(Params().override({"base_frame": "base_link", "workspace": workspace})))
    with Bag(tmp_path / "bag", base_frame="base_link") as bag:
        results = [tracker.update(frame, tracker.pipeline.process(frame)) for frame in bag.frames()]
    assert [[found.id for found in result.objects] for result in results] == [[1]] * 6 + [[]] * 4 + [[1]] * 6
    centres = np.array([result.objects[0].box.center for result in results if result.objects])
    assert np.linalg.norm(centres - (-0.05, 0.02, 0.035), axis=1).max() < 0.005
