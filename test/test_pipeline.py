import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from gestalt_perception import Camera, Frame, InputError, Params, Pipeline, rate_masks
from gestalt_perception.evaluation.cameras import CAMERA_CHANGES
from gestalt_perception.evaluation.scores import best_overlap_f, score
from gestalt_perception.io.images import write_image
from gestalt_perception.pipeline import Stages
from gestalt_perception.simulation import SENSORS, demo_world, plain_box, random_world, render, table_world

UNSEEN = 950_000_000


@pytest.fixture(scope="module")
def shot():
    return render(demo_world(), sensor="structured_light")


def scores_of(frame, labels):
    return score(Pipeline().process(frame).labels, labels, frame.depth)


def test_touching_objects_come_apart_and_the_target_is_the_first(shot):
    result = Pipeline().process(shot.frame)
    scores = score(result.labels, shot.labels, shot.frame.depth)
    assert scores.overlap_f > 0.9
    assert scores.pick
    assert result.target is result.objects[0]
    assert [found.label for found in result.objects] == list(range(1, result.labels.max() + 1))


def test_unseen_rooms_are_segmented_well():
    shots = [render(random_world(UNSEEN + seed), seed=UNSEEN + seed) for seed in range(30)]
    overlap, _, _, pick = np.mean([scores_of(shot.frame, shot.labels) for shot in shots], axis=0)
    assert overlap > 0.8
    assert pick > 0.85


@pytest.mark.parametrize("change", CAMERA_CHANGES)
def test_another_camera_sees_the_same_objects(shot, change):
    assert scores_of(*CAMERA_CHANGES[change](shot.frame, shot.labels)).overlap_f > 0.85


def test_the_smallest_frame_works():
    boxes = [plain_box((0.06, 0.05, 0.08), (x, 0, 0), yaw=0.4) for x in (-0.15, 0, 0.15)]
    shot = render(table_world(boxes), (160, 120), sensor="clean")
    assert scores_of(shot.frame, shot.labels).well_found == 1


@pytest.mark.parametrize("sensor", SENSORS)
def test_an_empty_table_gives_no_object(sensor):
    result = Pipeline().process(render(demo_world(0), sensor=sensor).frame)
    assert (result.objects, result.target, result.labels.any()) == ((), None, False)


def test_robots_people_and_furniture_are_hardly_ever_the_target():
    shots = [render(random_world(UNSEEN + seed, count=0), (320, 240), seed=seed) for seed in range(40)]
    assert sum(Pipeline().process(shot.frame).target is not None for shot in shots) <= 2


def test_print_on_the_table_attracts_nothing():
    frame = render(demo_world(0), sensor="clean").frame
    printed = cv2.circle(frame.color.copy(), (320, 260), 40, (255, 0, 0), -1)
    assert not Pipeline().process(replace(frame, color=printed)).objects


@pytest.mark.parametrize("size", [(0.1, 0.07, 0.05), (0.13, 0.016, 0.016), (0.12, 0.06, 0.008)])
def test_a_thing_of_the_tables_colour_is_found_even_if_small_or_flat(size):
    shot = render(table_world([plain_box(size, (0, 0, 0), (0.5, 0.5, 0.5), 0.4)]), sensor="clean")
    assert scores_of(replace(shot.frame, color=np.full_like(shot.frame.color, 120)), shot.labels).pick


def test_an_object_that_an_occluder_cuts_in_two_stays_one():
    behind = plain_box((0.26, 0.04, 0.08), (0, 0.05, 0), (0.8, 0.1, 0.1), 0)
    shot = render(
        table_world([behind, plain_box((0.06, 0.04, 0.24), (0, -0.02, 0), (0.1, 0.2, 0.8), 0)]), sensor="clean"
    )
    assert cv2.connectedComponents((shot.labels == 1).view(np.uint8))[0] == 3
    assert scores_of(shot.frame, shot.labels).well_found == 1


def test_all_zero_depth_gives_an_empty_result(shot):
    frame = replace(shot.frame, depth=np.zeros((480, 640), np.uint16))
    result = Pipeline().process(frame)
    assert (result.objects, result.target, result.labels.shape, result.labels.any()) == ((), None, (480, 640), False)
    assert rate_masks(frame, [shot.labels == 1])[0] == 0


def test_pointing_at_an_object_puts_it_first_and_pointing_at_the_table_gives_no_target(shot):
    plain = Pipeline().process(shot.frame)
    wanted = plain.labels == 3
    v, u = np.unravel_index(cv2.distanceTransform(wanted.view(np.uint8), cv2.DIST_L2, 3).argmax(), wanted.shape)
    assert best_overlap_f([Pipeline().process(shot.frame, at=(u, v)).labels == 1], wanted * 1, shot.frame.depth) > 0.9
    assert Pipeline().process(shot.frame, at=(320, 470)).target is None
    with pytest.raises(InputError, match="outside"):
        Pipeline().process(shot.frame, at=(640, 0))


def test_pointing_finds_an_object_that_the_threshold_would_drop(two_boxes):
    strict = Pipeline(Params().override({"goodness.min_goodness": 1}))
    v, u = np.mean(np.nonzero(two_boxes.labels == 2), axis=1)
    assert not strict.process(two_boxes.frame).objects
    assert [found.requested for found in strict.process(two_boxes.frame, at=(u, v)).objects] == [True]


def test_nothing_is_found_outside_the_workspace_or_under_the_exclusion_mask(shot, tmp_path):
    write_image(tmp_path / "mask.png", np.repeat(np.uint8([[255] * 80 + [0] * 80]), 120, axis=0))
    for values in ({"workspace.low": [0, -9, 0]}, {"workspace.exclusion_mask": str(tmp_path / "mask.png")}):
        result = Pipeline(Params().override(values)).process(shot.frame)
        assert result.objects
        assert not result.labels[:, :318].any()


def test_each_stage_runs_once_and_one_that_is_given_does_not_run(two_boxes):
    pipeline, ran = Pipeline(), []
    first = Stages(pipeline, two_boxes.frame)
    second = Stages(pipeline, two_boxes.frame, clock=lambda name: nullcontext(ran.append(name)))
    second.support, second.superpixels, second.candidates = first.support, first.superpixels, first.candidates
    assert second.result is second.result
    assert sorted(ran) == ["attend", "check", "plan", "prepare", "rank"]
    np.testing.assert_array_equal(second.result.labels, pipeline.process(two_boxes.frame).labels)


def test_the_result_is_the_same_on_one_thread_as_on_two(shot):
    before, results = cv2.getNumThreads(), []
    try:
        for threads in (1, 2):
            cv2.setNumThreads(threads)
            results.append(Pipeline().process(shot.frame))
    finally:
        cv2.setNumThreads(before)
    np.testing.assert_array_equal(*(result.labels for result in results))
    np.testing.assert_array_equal(*(result.fixations.pixels for result in results))


def test_two_frames_can_be_in_the_same_stage_at_once(two_boxes):
    meeting = threading.Barrier(2, timeout=20)

    def prepare(_):
        return Stages(Pipeline(), two_boxes.frame, clock=lambda _: nullcontext(meeting.wait())).cloud

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(prepare, range(2))
    np.testing.assert_array_equal(first.points, second.points)


def test_a_base_frame_without_a_pose_is_refused(two_boxes):
    with pytest.raises(InputError, match="base_link"):
        Pipeline(Params(base_frame="base_link")).process(two_boxes.frame)


def test_the_saliency_of_a_result_in_the_base_frame_is_that_of_its_stages(two_boxes):
    stages = Stages(Pipeline(), replace(two_boxes.frame, pose=two_boxes.world.pose))
    for support in (stages.result.support, stages.support):
        np.testing.assert_array_equal(stages.pipeline.saliency(stages.cloud, support), stages.saliency)


def test_masks_from_outside_become_the_objects(shot):
    masks = np.array([shot.labels == label for label in (1, 2, 3)])
    result = Pipeline().process(shot.frame, masks=masks)
    assert len(result.objects) == 3 and result.target
    assert score(result.labels, shot.labels * (shot.labels <= 3), shot.frame.depth).overlap_f > 0.97
    expected = sorted(rate_masks(shot.frame, masks))
    assert sorted(found.goodness for found in result.objects) == pytest.approx(expected, abs=0.03)
    image = np.where(shot.labels <= 3, shot.labels.astype(np.int64) * 100_000, -1)
    np.testing.assert_array_equal(Pipeline().process(shot.frame, masks=image).labels, result.labels)


def test_of_overlapping_masks_the_better_figures_win_and_one_can_be_pointed_at(two_boxes):
    labels, at = two_boxes.labels, np.argwhere(two_boxes.labels == 2).mean(axis=0)[::-1]
    result = Pipeline().process(two_boxes.frame, at, [labels > 0, labels == 1, labels < 0, labels == 2])
    assert len(result.objects) == 2 and result.target.requested
    assert (result.labels[labels == 2] == 1).mean() > 0.95


@pytest.mark.parametrize("masks", [[], np.zeros((0, 240, 320), bool), np.zeros((240, 320), np.uint8)])
def test_no_masks_give_no_objects(two_boxes, masks):
    assert Pipeline().process(two_boxes.frame, masks=masks).why_no_target == "no object in view"


@pytest.mark.parametrize(
    ("masks", "cause"),
    [
        (np.zeros((1, 24, 32), bool), "shape"),
        (np.zeros((24, 32), int), "32x24"),
        (np.full((1, 240, 320), 0.3), "scores"),
        (np.full((240, 320), 0.3), "scores"),
        (np.arange(240 * 320).reshape(240, 320), "limit"),
        ([np.zeros((240, 320), bool), np.zeros((24, 32), bool)], "shape"),
    ],
)
def test_unusable_masks_are_refused_with_the_cause(two_boxes, masks, cause):
    with pytest.raises(InputError, match=cause):
        Pipeline().process(two_boxes.frame, masks=masks)


def test_the_result_is_the_same_on_any_number_of_threads_and_the_input_is_untouched(shot):
    color, depth, results, before = shot.frame.color.copy(), shot.frame.depth.copy(), [], cv2.getNumThreads()
    for threads in (1, 4):
        cv2.setNumThreads(threads)
        with threadpool_limits(threads):
            results.append(Pipeline().process(shot.frame))
    cv2.setNumThreads(before)
    np.testing.assert_array_equal(results[0].labels, results[1].labels)
    assert [found.goodness for found in results[0].objects] == [found.goodness for found in results[1].objects]
    np.testing.assert_array_equal(shot.frame.color, color)
    np.testing.assert_array_equal(shot.frame.depth, depth)


@settings(max_examples=80)
@given(
    width=st.integers(32, 700),
    height=st.integers(32, 500),
    focal=st.floats(30, 3000),
    blob=st.sampled_from([1, 3, 20, 90, 1000]),
    relief=st.sampled_from([0, 0.01, 0.2, 3, 90]),
    holes=st.sampled_from([0, 0.3, 0.98]),
)
def test_any_valid_frame_gives_a_sound_result(width, height, focal, blob, relief, holes):
    rng = np.random.default_rng([width, height])
    coarse = rng.random((height // blob + 2, width // blob + 2, 4), np.float32)
    field = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_NEAREST)
    depth = (0.4 + relief * field[..., 3]) * (rng.random((height, width)) >= holes)
    frame = Frame((field[..., :3] * 255).astype(np.uint8), depth, Camera(focal, focal, width / 2, height / 2))
    result = Pipeline().process(frame)
    assert (result.labels.shape, result.labels.dtype) == ((height, width), np.uint16)
    assert np.unique(result.labels[result.labels > 0]).tolist() == [found.label for found in result.objects]
    for found in result.objects:
        assert 0 <= found.goodness <= 1
        assert np.isfinite([*found.centroid, *found.box.center, *found.box.size, *found.measures.values()]).all()
        assert np.linalg.norm(found.box.orientation) == pytest.approx(1, abs=1e-4)
    goodness = rate_masks(frame, [field[..., 0] > 0.5, field[..., 1] > 0.99, depth >= 0])
    assert np.all((goodness >= 0) & (goodness <= 1))
