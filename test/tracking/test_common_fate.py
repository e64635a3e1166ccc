from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception.simulation import look_at, plain_box, table_world

ONE, TWO = [[0, 1]], [[0], [1]]
SIZE = (0.07, 0.11, 0.06)
FLUSH = table_world([plain_box(SIZE, (-0.035, 0, 0)), plain_box(SIZE, (0.035, 0, 0))])
LANDMARK = plain_box((0.15, 0.15, 0.1), (-0.3, 0.2, 0), yaw=0.7)  # shows that it is not the camera that moves
FURNISHED = replace(FLUSH, background=(*FLUSH.background, LANDMARK))


def pushed(film, world, indices, shift, groups, steps=8, yaw=0.0):
    for _ in range(steps):
        for index in indices:
            world = world.moved(index, np.divide(shift, steps), yaw / steps)
        film.show(world, groups)
    return world


@pytest.mark.parametrize("sensor", ["structured_light", "stereo", "time_of_flight"])
@pytest.mark.parametrize("steps", [1, 8])
@pytest.mark.parametrize("shift", [(0, 0.04, 0), (0, -0.04, 0), (0.03, 0, 0)])
def test_flush_boxes_of_one_colour_split_when_one_is_pushed_and_stay_split(film, sensor, steps, shift):
    film = film(sensor)
    assert len(film.show(FLUSH, ONE).objects) == 1
    world = pushed(film, FLUSH, [1], shift, ONE, steps)
    ids = film.ids()
    for _ in range(3):
        assert len(film.show(world, ONE).objects) == 2
        assert film.ids() == ids
    assert min(film.overlap(0), film.overlap(1)) > 0.8


def test_a_split_outlasts_pushing_back_new_key_frames_and_camera_motion(film):
    film = film()
    film.show(FLUSH, ONE)
    world = pushed(film, pushed(film, FLUSH, [1], (0, 0.04, 0), ONE), [1], (0, -0.04, 0), ONE)
    for step in range(20):
        film.show(replace(world, pose=look_at((0.008 * step, -0.58, 0.58), (0, 0, 0.03))), ONE)
    assert min(film.overlap(0), film.overlap(1)) > 0.8


def test_a_split_travels_with_the_pair(film):
    film = film()
    film.show(FLUSH, ONE)
    pushed(film, pushed(film, FLUSH, [1], (0, 0.04, 0), ONE), [0, 1], (0.07, 0, 0), ONE)
    assert min(film.overlap(0), film.overlap(1)) > 0.75


@pytest.mark.parametrize(
    ("shift", "yaw"), [((0.06, 0, 0), 0), ((0, 0.06, 0), 0), ((0, 0, 0), 0.7), ((0.04, 0.04, 0), 0.5)]
)
@pytest.mark.parametrize("steps", [1, 8])
def test_one_object_that_slides_or_turns_is_not_split(film, shift, yaw, steps):
    film, world = film(), table_world([plain_box((0.16, 0.09, 0.06))])
    film.show(world)
    pushed(film, world, [0], shift, None, steps, yaw)
    assert [found.id for found in film.result.objects] == [1]


@pytest.mark.parametrize("shift", [(0, 0.04, 0), (0.04, 0, 0)])
def test_parts_that_move_together_join_until_they_move_apart(film, shift):
    film = film()
    assert len(film.show(FURNISHED, TWO).objects) == 2
    world = pushed(film, FURNISHED, [0, 1], shift, TWO)
    assert len(film.show(world, TWO).objects) == 1
    assert film.result.objects[0].box.size == pytest.approx((0.14, 0.11, 0.06), abs=0.01)
    pushed(film, world, [1], (0, -0.04, 0), TWO)
    assert len(film.result.objects) == 2


def test_a_moving_camera_joins_nothing(film):
    film = film()
    for step in range(12):
        shift = np.array([0.008 * step, 0, 0])
        assert len(film.show(replace(FLUSH, pose=look_at(shift + np.array([0, -0.58, 0.58]), shift)), TWO).objects) == 2


def test_things_on_a_belt_do_not_join(film):
    film, world = film(), replace(FURNISHED, objects=(*FLUSH.objects, plain_box(SIZE, (-0.2, 0, 0))))
    film.show(world)
    pushed(film, world, [0, 1, 2], (0, 0.06, 0), None)
    assert len(film.result.objects) == 3


def test_an_object_pushed_against_another_stays_apart(film):
    film, world = film(), FLUSH.moved(1, (0.05, 0, 0))
    film.show(world, TWO)
    ids = film.ids()
    film.show(pushed(film, world, [1], (-0.045, 0, 0), TWO).moved(1, (-0.005, 0, 0)), ONE)
    assert film.ids() == ids
    assert min(film.overlap(0), film.overlap(1)) > 0.8


def test_common_fate_can_be_turned_off(film):
    film = film(common_fate=False)
    film.show(FLUSH, ONE)
    assert len(film.show(FLUSH.moved(1, (0, 0.04, 0)), ONE).objects) == 1


def test_a_request_picks_the_part_that_it_points_at(film):
    film, world = film(), FLUSH.moved(1, (0, 0.06, 0))
    film.show(FLUSH, ONE)
    film.show(world, ONE)
    for index in (0, 1):
        first = film.show(world, ONE, at=index).objects[0]
        assert first.requested
        assert first.id == film.ids()[index]
