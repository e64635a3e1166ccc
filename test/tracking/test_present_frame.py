"""Memory never outranks what the present frame plainly shows."""

from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception import Pipeline, Tracker
from gestalt_perception.io.images import write_image
from gestalt_perception.simulation import plain_box, render, table_world

RED, BLUE, YELLOW, GREY = (0.8, 0.1, 0.1), (0.1, 0.2, 0.8), (0.8, 0.7, 0.1), (0.5, 0.5, 0.5)
PAIR = table_world([plain_box((0.05, 0.07, 0.08), (x, 0, 0)) for x in (-0.13, 0.13)])


def watched(film, world, frames=4, groups=None):
    for _ in range(frames):
        film.show(world, groups)
    return film


@pytest.mark.parametrize("sensor", ["clean", "structured_light", "stereo"])
@pytest.mark.parametrize(("thickness", "rgb"), [(0.006, RED), (0.006, GREY), (0.001, BLUE)])
def test_a_thin_thing_that_is_taken_away_is_gone_at_once(film, monkeypatch, sensor, thickness, rgb):
    if rgb == GREY:  # depth alone has to tell

        def colorless(*args, **options):
            shot = render(*args, **options)
            return replace(shot, frame=replace(shot.frame, color=np.full_like(shot.frame.color, 120)))

        monkeypatch.setitem(film.show.__globals__, "render", colorless)
    film = watched(film(sensor), table_world([plain_box((0.06, 0.1, thickness), rgb=rgb)]))
    assert film.result.objects
    assert film.show(table_world()).objects == ()


def test_a_plate_that_is_taken_off_a_box_of_its_colour_is_gone_at_once(film):
    box, plate = plain_box((0.12, 0.12, 0.05)), plain_box((0.06, 0.06, 0.006), (0, 0, 0.05))
    film = watched(film(), table_world([box, plate]))
    assert len(film.show(table_world([box])).objects) == 1


@pytest.mark.parametrize("colors", [(BLUE, YELLOW), (RED, RED)])
def test_a_box_that_is_swapped_for_two_is_two_at_once(film, colors):
    film = watched(film(), table_world([plain_box((0.11, 0.06, 0.06), rgb=RED)]))
    two = [plain_box((0.05, 0.06, 0.06), (x, 0, 0), rgb) for x, rgb in zip((-0.03, 0.03), colors, strict=True)]
    assert len(film.show(table_world(two)).objects) == 2
    assert min(film.overlap(0), film.overlap(1)) > 0.9


@pytest.mark.parametrize("at", [None, 0])
@pytest.mark.parametrize("means", ["workspace", "mask"])
def test_a_target_that_is_excluded_is_gone_at_once(film, tmp_path, means, at):
    film = watched(film(), PAIR)
    film.show(PAIR, at=at)
    assert film.target() == 0
    write_image(tmp_path / "mask.png", np.repeat(np.uint8([[255] * 80 + [0] * 80]), 120, axis=0))
    values = {"low": [0, -9, 0]} if means == "workspace" else {"exclusion_mask": str(tmp_path / "mask.png")}
    film.tracker.pipeline = Pipeline(film.tracker.pipeline.params.override({"workspace": values}))
    assert len(film.show(PAIR).objects) == 1
    assert film.target() == 1


@pytest.mark.parametrize("release", ["click", "choose", "skip", "reset"])
def test_a_click_on_bare_table_leaves_no_target_until_the_user_acts(film, release):
    film = watched(film(), PAIR, 1)
    film.show(PAIR, at=-1)
    for wait in [0.03] * 6 + [100]:
        assert film.show(PAIR, wait=wait).target is None
    assert film.result.why_no_target == "the requested object is not in view"
    if release == "choose":
        film.tracker.choose(film.ids()[1])
    elif release != "click":
        assert getattr(film.tracker, "reset" if release == "reset" else "skip_target")() is None
    film.show(PAIR, at=1 if release == "click" else None)
    assert film.target() == (release in ("click", "choose"))


def test_a_wrong_split_in_the_first_frame_lasts_for_one_more(film):
    world = table_world([plain_box((0.05, 0.07, 0.08), (x, 0, 0)) for x in (-0.025, 0.025)])
    film = watched(film(), world, 1)
    assert [len(film.show(world, [[0, 1]]).objects) for _ in range(4)] == [2, 1, 1, 1]


def test_objects_that_are_pushed_together_and_joined_are_rated_as_one(film):
    boxes = [plain_box((0.06, 0.06, 0.05), (-0.03, 0, 0), RED), plain_box((0.06, 0.1, 0.1), (0.03, 0.02, 0), BLUE)]
    world = table_world(boxes)
    world = replace(world, background=(*world.background, plain_box((0.15, 0.15, 0.1), (-0.3, 0.2, 0), yaw=0.7)))
    film = film()
    for step in range(9):
        result = film.show(world.moved(0, (0.005 * step, 0, 0)).moved(1, (0.005 * step, 0, 0)), goodness=[0.99, 0.98])
    (joined,) = result.objects
    rated, _ = film.tracker.pipeline.rate(result.cloud, result.support, result.superpixels, result.working_labels, 1)
    assert joined.goodness == pytest.approx(rated.goodness[0], abs=0.02)
    assert joined.goodness < 0.9


def test_a_frame_with_a_problem_gives_nothing_and_costs_no_id(two_boxes):
    tracker, frame = Tracker(), two_boxes.frame
    frames = frame, replace(frame, depth=frame.depth * 10), frame
    first, faulty, last = (tracker.update(each, tracker.pipeline.process(each)) for each in frames)
    assert faulty.problem and (faulty.objects, faulty.target) == ((), None)
    assert [found.id for found in last.objects] == [found.id for found in first.objects]


def test_an_object_that_the_callers_masks_leave_out_is_gone_at_once(two_boxes):
    tracker, frame, labels = Tracker(), two_boxes.frame, two_boxes.labels
    shown = [labels] * 3 + [labels * (labels == 1), labels]
    results = [tracker.update(frame, tracker.pipeline.process(frame, masks=masks)) for masks in shown]
    assert [len(result.objects) for result in results[2:]] == [2, 1, 2]
    assert results[3].target and {found.id for found in results[4].objects} == {1, 2}
