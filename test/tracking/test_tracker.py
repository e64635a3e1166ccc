from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception import Tracker
from gestalt_perception.geometry import labels
from gestalt_perception.manipulation import trials
from gestalt_perception.simulation import look_at, plain_box, render, table_world
from gestalt_perception.tracking import identities, motion, odometry, sightings, views

SIZE = (0.05, 0.07, 0.08)
TRIPLETS = table_world([plain_box(SIZE, (x, 0, 0)) for x in (-0.13, 0, 0.13)])
BACKWARDS = [[2], [1], [0]]


def without(world, index):
    return world.moved(index, (0, 0, 10))


def hidden(world):
    """The first object behind a board."""
    board = plain_box((0.13, 0.01, 0.25), (-0.11, -0.1, 0))
    return replace(world, background=(*world.background, board))


def test_identical_objects_keep_their_ids_while_the_camera_circles_and_rolls(film):
    film = film()
    for step in range(25):
        angle = 0.03 * step
        pose = look_at((0.58 * np.sin(angle), -0.58 * np.cos(angle), 0.58), (0.004 * step, 0, 0), 0.02 * step)
        film.show(replace(TRIPLETS, pose=pose), BACKWARDS if step % 2 else None)
        assert film.ids() == [1, 2, 3]


def test_an_id_follows_a_moving_object_and_labels_follow_the_order(film):
    film, world = film(), TRIPLETS
    film.show(world)
    for _ in range(6):
        world = world.moved(1, (0, 0.03, 0), 0.1)
        result = film.show(world, BACKWARDS)
        assert film.ids() == [1, 2, 3]
        assert [found.label for found in result.objects] == [1, 2, 3]
        assert result.target is result.objects[0]


@pytest.mark.parametrize(("frames", "expected"), [(3, 1), (8, 4)])
def test_an_id_survives_only_a_short_occlusion(film, frames, expected):
    film = film(memory=0.2)
    film.show(TRIPLETS)
    for _ in range(frames):
        film.show(hidden(TRIPLETS))
    film.show(TRIPLETS)
    assert film.ids() == [expected, 2, 3]


def test_another_object_in_the_same_place_gets_a_new_id(film):
    film = film()
    film.show(table_world([plain_box(SIZE)]))
    film.show(table_world([plain_box(SIZE, rgb=(0.1, 0.3, 0.8))]))
    assert film.ids() == [2]


def test_the_target_changes_only_when_clearly_and_lastingly_beaten(film):
    film = film(patience=3)
    film.show(TRIPLETS)
    targets = []
    for goodness in [0.9] * 4 + [1, 1, 0.9] + [1] * 3:
        film.show(TRIPLETS, BACKWARDS, [goodness, 0.86, 0.86])
        targets.append(film.target())
    assert targets == [0] * 9 + [2]


def test_a_target_that_is_taken_away_is_replaced_at_once(film):
    film = film()
    film.show(TRIPLETS)
    film.show(without(TRIPLETS, 0))
    assert film.target() == 1


def test_a_hidden_target_is_waited_for_a_little(film):
    film = film(patience=3)
    film.show(TRIPLETS)
    for _ in range(2):
        result = film.show(hidden(TRIPLETS), [[2], [1]])
        assert result.target is None
        assert result.objects[0].passed_over == "waiting for the target"
    film.show(hidden(TRIPLETS), [[2], [1]])
    assert film.target() == 2


def test_skipped_objects_are_passed_over_across_gaps_until_their_time_is_up(film):
    film = film(skip_time=30.0)
    assert film.tracker.skip_target() is None
    for index in range(2):
        film.show(TRIPLETS, wait=5)
        assert film.target() == index
        assert film.tracker.skip_target() == film.result.target.id
    result = film.show(TRIPLETS)
    assert film.target() == 2
    assert {(found.passed_over, found.grasp) for found in result.objects[1:]} == {("skipped", None)}
    film.show(TRIPLETS, wait=27)
    assert film.target() == 0


def test_a_requested_object_stays_the_target_until_it_is_gone(film):
    film = film(patience=1)
    film.show(TRIPLETS, at=2)
    for wait in (0.03, 0.03, 100):
        assert film.show(TRIPLETS, goodness=[0.95, 0.9, 0.4], wait=wait).target.requested
        assert film.target() == 2
    assert not film.show(without(TRIPLETS, 2)).target.requested


def test_a_request_that_hits_nothing_gives_no_target(film):
    film = film()
    film.show(TRIPLETS)
    assert film.show(TRIPLETS, at=-1).target is None


@pytest.mark.parametrize(("wait", "ids"), [(-5, [3, 2, 1]), (5, [1, 5, 4]), (0, [1, 2, 3])])
def test_a_jump_back_resets_and_a_gap_leaves_only_the_target_its_id(film, wait, ids):
    film = film()
    film.show(TRIPLETS)
    film.show(TRIPLETS, BACKWARDS, wait=wait)
    assert film.ids() == ids
    assert film.target() == (2 if wait else 0)


def test_empty_frames_and_a_new_resolution_are_no_trouble(film):
    film = film()
    for world in (table_world(), TRIPLETS, table_world(), TRIPLETS):
        assert len(film.show(world).objects) == len(world.objects)
    film.size = (424, 240)
    assert len(film.show(TRIPLETS).objects) == 3


@pytest.mark.parametrize("groups", [[[0, 1], [2]], [[1], [2]]], ids=["merged", "missed"])
def test_a_still_object_keeps_its_mask_until_frames_have_long_disagreed(film, groups):
    film = film(mask_frames=3)
    for _ in range(5):
        film.show(TRIPLETS)
    for _ in range(3):
        assert len(film.show(TRIPLETS, groups).objects) == 3
        assert (film.ids(), film.target()) == ([1, 2, 3], 0)
        assert min(map(film.overlap, range(3))) > 0.85
    assert len(film.show(TRIPLETS, groups).objects) == 2


def test_a_still_target_outlasts_as_many_doubting_frames_as_trusted_it(film):
    film, targets = film(), []
    for goodness in [0.95] * 2 + [0.65] * 3:
        assert film.show(TRIPLETS, goodness=[goodness, 0.9, 0.86]).target.goodness > 0.85
        targets.append(film.target())
    assert targets == [0, 0, 0, 0, 1]


def test_a_still_object_that_one_frame_breaks_up_stays_whole(film):
    film, world = film(), table_world([plain_box(SIZE, (x, 0, 0)) for x in (-0.025, 0.025)])
    film.show(world, [[0, 1]])
    assert [found.id for found in film.show(world).objects] == [1]


def test_a_small_part_that_some_frames_split_off_is_never_an_object(film):
    film, world = film(), table_world([plain_box((0.1, 0.07, 0.08)), plain_box((0.02, 0.07, 0.08), (0.06, 0, 0))])
    for step in range(12):
        assert [found.id for found in film.show(world, None if step % 4 == 1 else [[0, 1]]).objects] == [1]


def test_after_warming_up_no_kernel_compiles(film):
    modules = identities, motion, odometry, sightings, views, labels, trials
    kernels = [each for module in modules for each in vars(module).values() if hasattr(each, "signatures")]
    film = film()
    film.tracker.warm_up()
    before = [len(each.signatures) for each in kernels]
    film.show(TRIPLETS)
    film.show(TRIPLETS, [[2], [0, 1]])
    film.show(TRIPLETS.moved(1, (0, 0.04, 0)), BACKWARDS)
    assert [len(each.signatures) for each in kernels] == before
    assert all(
        len(each.signatures) == 1 for each in (sightings._witness, sightings._testify, motion._search, views.probe)
    )


def test_the_whole_pipeline_tells_flush_boxes_apart_once_one_is_pushed():
    world = table_world([plain_box((0.07, 0.11, 0.06), (x, 0, 0)) for x in (-0.035, 0.035)])
    tracker, counts = Tracker(), []
    for step, shift in enumerate([0, 0.01, 0.02, 0.03, 0.04, 0.04, 0.04]):
        frame = render(world.moved(1, (0, shift, 0)), seed=step).frame
        counts.append(len(tracker.update(frame, tracker.pipeline.process(frame)).objects))
    assert (counts[0], counts[-3:]) == (1, [2, 2, 2])


def test_a_doubtful_newcomer_is_listed_only_once_it_has_lasted(film):
    film = film(patience=3)
    film.show(TRIPLETS, [[0]])
    results = [film.show(TRIPLETS, goodness=[0.95, 0.9, 0.4]) for _ in range(3)]
    assert [(len(result.objects), result.labels.max()) for result in results] == [(2, 2), (2, 2), (3, 3)]


def test_what_a_skipped_object_overlaps_is_searched_before_that_one_comes_back(film):
    bar = plain_box((0.2, 0.03, 0.03), (-0.09, 0.06, 0.04))
    world, movie = replace(table_world([bar, plain_box((0.04, 0.2, 0.04))]), pose=look_at((0, -0.02, 0.7))), film()
    assert [found.passed_over for found in movie.show(world).objects] == ["", "under another object"]
    movie.tracker.skip_target()
    for _ in range(2):
        movie.show(world)
        assert movie.target() == 1
