from dataclasses import replace

import cv2
import numpy as np
import pytest

from gestalt_perception.evaluation.picking import box_errors, from_true_labels, measure
from gestalt_perception.geometry.cloud import make_cloud
from gestalt_perception.geometry.heights import lay_support
from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.manipulation import HELD, choose_target, covering_box, preference
from gestalt_perception.manipulation.boxes import fit_boxes, write_pose
from gestalt_perception.params import GripperParams, Params
from gestalt_perception.simulation import look_at, plain_box, random_world, render, table_world
from gestalt_perception.simulation.world import turn
from gestalt_perception.types import Camera, Frame, Segments

SMALL = (0.05, 0.08, 0.06)


@pytest.mark.parametrize("sensor", ["structured_light", "stereo", "time_of_flight"])
@pytest.mark.parametrize("yaw", [0.0, 0.5, 2.2])
def test_a_standing_box_is_measured_and_gripped_across_its_narrow_side(find, judge, sensor, yaw):
    world = table_world([plain_box((0.16, 0.06, 0.2), yaw=yaw)])
    (found,), _ = find(world, sensor, opening=0.085)
    center, _, angle = box_errors(found.box, world.objects[0], world)
    assert found.box.size == pytest.approx((0.16, 0.06, 0.2), abs=0.008)
    assert center < 0.005
    assert angle < 3
    assert rotation_matrix(found.box.orientation)[:, 2] == pytest.approx(world.pose[2, :3], abs=1e-5)
    assert found.grasp.width + found.grasp.clearance <= 0.085
    assert judge(found.grasp, 0, world) == "good"


def test_a_doubtful_segment_is_picked_only_on_request(find):
    world = table_world([plain_box(SMALL)])
    assert find(world, min_goodness=0.95)[0][0].passed_over == "doubtful segment"
    assert find(world, min_goodness=0.95, requested=1)[0][0].grasp


@pytest.mark.parametrize(
    ("size", "x", "goodness", "reason"),
    [
        (SMALL, 0.15, 0.8, "doubtful segment"),  # the other can be picked
        ((0.15, 0.15, 0.06), 0.15, 0.8, ""),
        ((0.15, 0.15, 0.06), 0.15, 0.74, "doubtful segment"),
        ((0.15, 0.15, 0.06), 0.1, 0.8, "doubtful segment"),  # they touch
    ],
)
def test_an_unsure_segment_is_picked_only_if_it_lies_apart_and_no_other_can_be(stages, size, x, goodness, reason):
    world = replace(table_world([plain_box(size, (x, 0, 0)), plain_box((0.05, 0.05, 0.06))]), pose=look_at((0, 0, 0.7)))
    cloud, support, segments = stages(world, "clean")
    objects = choose_target(cloud, support, replace(segments, goodness=np.array([0.95, goodness])), GripperParams())[1]
    assert [found.passed_over for found in objects if found.goodness == goodness] == [reason]


@pytest.mark.parametrize(
    ("x", "held", "reason"),
    [(0, 0.01, ""), (0, 0.05, HELD), (0.45, 0.05, "cut off by the image border"), (0.45, 0.3, HELD)],
)
def test_a_slight_sign_of_an_arm_bars_a_grasp_but_does_not_hide_a_plainer_reason(stages, x, held, reason):
    cloud, support, segments = stages(table_world([plain_box(SMALL, (x, 0, 0))]), requested=1)
    (found,) = choose_target(cloud, support, replace(segments, held=np.array([held])), GripperParams())[1]
    assert (found.passed_over, bool(found.grasps)) == (reason, not reason)


def test_a_label_that_spills_over_the_outline_does_not_stretch_the_box(find):
    (found,), _ = find(table_world([plain_box((0.1, 0.06, 0.15), yaw=0.5)]), "time_of_flight", spill=2)
    assert found.box.size == pytest.approx((0.1, 0.06, 0.15), abs=0.008)


def test_background_within_a_label_stretches_neither_the_box_nor_the_one_for_a_planner(stages):
    tumbler, wall = plain_box((0.06, 0.06, 0.15)), plain_box((1.5, 0.02, 0.6), (0, 0.38, 0))
    world = replace(table_world([tumbler, wall]), pose=look_at((0, -0.6, 0.2)))
    cloud, support, segments = stages(world, "clean")
    labels = (segments.labels == 1).astype(np.uint16)
    top = labels.any(axis=1).argmax()
    labels[top - 8 : top + 1] = labels[top + 3]  # a clear lid, with the depth of the wall behind it
    assert (segments.labels[labels > 0] == 2).sum() > 150
    found = choose_target(cloud, support, replace(segments, labels=labels), GripperParams())[1][0]
    assert found.box.size[:2].max() < 0.07
    assert covering_box(found, np.zeros(3)).size.max() < 0.2
    assert found.grasp


def test_seen_from_above_boxes_reach_down_to_what_they_stand_on(find):
    stack = [plain_box((0.2, 0.15, 0.05)), plain_box((0.08, 0.05, 0.04), (0, 0, 0.05), yaw=0.4)]
    (upper, lower), order = find(replace(table_world(stack), pose=look_at((0, 0, 0.8))))
    assert order == [1, 0]
    assert (upper.box.size[2], lower.box.size[2]) == pytest.approx((0.04, 0.05), abs=0.004)
    assert (upper.passed_over, lower.passed_over, lower.grasp) == ("", "under another object", None)
    assert (upper.goodness, upper.measures) == (0.9, {"symmetry": 0.45})


def test_a_lower_neighbour_in_front_is_not_under_anything(find):
    objects, _ = find(table_world([plain_box((0.06, 0.05, 0.15)), plain_box((0.06, 0.05, 0.06), (0, -0.05, 0))]))
    assert "under another object" not in [found.passed_over for found in objects]
    assert objects[0].box.size[2] == pytest.approx(0.15, abs=0.005)


def test_a_tilted_box_is_followed(find):
    body = replace(plain_box((0.16, 0.1, 0.04), (0, 0, 0.04)), rotation=turn(z=0.5) @ turn(y=0.5))
    world = table_world([body])
    (found,), _ = find(world)
    _, sides, angle = box_errors(found.box, body, world)
    assert sides.max() < 0.01
    assert angle < 4


def test_objects_that_cannot_be_picked_say_why_and_rank_last(find):
    world = table_world([plain_box(SMALL, (0.45, 0, 0)), plain_box((0.15, 0.15, 0.12), (-0.2, 0, 0)), plain_box(SMALL)])
    objects, order = find(world, opening=0.08)
    assert order == [2, 0, 1]
    assert [found.passed_over for found in objects] == ["", "cut off by the image border", "too wide"]


def test_a_requested_object_is_first_even_if_it_cannot_be_picked(find):
    objects, order = find(table_world([plain_box(SMALL), plain_box(SMALL, (0.45, 0, 0))]), requested=2)
    assert order == [1, 0]
    assert [(found.requested, bool(found.passed_over)) for found in objects] == [(True, True), (False, False)]


def test_no_objects_no_support_and_no_depth_are_no_trouble(find):
    assert find(table_world()) == ((), [])
    assert find(table_world([plain_box(SMALL, (0, 0, 9)), plain_box(SMALL)]))[1] == [1]
    (found,), _ = find(table_world([plain_box(SMALL, yaw=0.6)]), planes=0)
    assert sorted(found.box.size) == pytest.approx(sorted(SMALL), abs=0.01)


def test_the_yaw_search_finds_the_smallest_rectangle_as_opencv_does():
    rng = np.random.default_rng(0)
    for yaw in rng.uniform(0, 3, 10):
        samples = np.zeros((1, 6, 160), np.float32)
        samples[0, :3] = turn(z=yaw) @ (rng.uniform(0, 1, (3, 160)) * [[0.2], [0.07], [0]])
        samples[0, 5] = 1
        box = fit_boxes(samples, True)[0][0]
        sides = cv2.minAreaRect(np.ascontiguousarray(samples[0, :2].T))[1]
        assert sorted(box[:2, 4] - box[:2, 3]) == pytest.approx(sorted(sides), abs=0.006)


def test_quaternions_give_back_their_rotation():
    pose = np.empty(7)
    for vector in (*np.random.default_rng(0).normal(0, 2, (20, 3)), *np.pi * np.eye(3)):
        rotation = turn(*vector)
        write_pose((0.0, 0.0, 0.0), tuple(rotation[:, 0]), tuple(rotation[:, 2]), np.eye(3), pose)
        assert rotation_matrix(pose[3:]) == pytest.approx(rotation, abs=1e-6)


def test_boxes_and_grasps_hold_up_in_random_scenes(judge):
    shots = [render(random_world(seed), seed=seed) for seed in range(9_100_000, 9_100_030)]
    figures = measure(shots, from_true_labels, Params())
    assert np.median(figures.center) < 0.007
    assert np.median(figures.sides, axis=0).max() < 0.008
    assert np.median(figures.yaw_deg) < 5

    def verdicts(params):
        for shot in shots:
            labels, objects = from_true_labels(shot, params)
            truth = cv2.resize(shot.parts, labels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            if objects and objects[0].grasp:
                yield judge(objects[0].grasp, np.bincount(truth[labels == 1]).argmax() - 1, shot.world)

    assert list(verdicts(Params(gripper=GripperParams(opening=0)))).count("good") >= 0.8 * len(shots)
    offered = list(verdicts(Params()))  # in some scenes, nothing fits into the default gripper
    assert offered.count("good") >= 0.8 * len(offered) >= 0.6 * len(shots)


def test_what_carries_another_is_not_pulled_out_even_if_nothing_else_can_be_picked(find):
    objects, order = find(table_world([plain_box((0.03, 0.06, 0.12)), plain_box((0.16, 0.14, 0.1), (0, 0, 0.12))]))
    assert {i: found.passed_over for i, found in zip(order, objects, strict=True)} == {
        0: "under another object",
        1: "too wide",
    }


def test_a_good_grasp_ranks_before_a_better_figure_with_a_poor_one(find):
    objects, order = find(table_world([plain_box((0.05, 0.1, 0.009), (-0.1, 0, 0)), plain_box(SMALL, (0.1, 0, 0))]))
    assert order == [1, 0]
    assert objects[0].goodness < objects[1].goodness
    assert preference(objects[0]) == objects[0].goodness > 0 > preference(objects[1])
    assert objects[1].grasp


@pytest.mark.parametrize("model", ["robotiq_2f85", "suction"])
def test_what_is_as_flat_as_print_has_a_box_and_no_grasp(find, model):
    (found,), _ = find(table_world([plain_box((0.1, 0.06, 0.001))]), "clean", model=model)
    assert found.box.size == pytest.approx((0.1, 0.06, 0.001), abs=0.008)
    assert found.passed_over == "no free grasp"


def test_an_object_whose_depth_is_only_assumed_has_a_box_and_no_grasp(stages):
    cloud, support, segments = stages(table_world([plain_box(SMALL)]))
    cloud = replace(cloud, seen=cloud.seen & (segments.labels == 0))
    _, (found,), _ = choose_target(cloud, support, segments, GripperParams())
    assert sorted(found.box.size) == pytest.approx(sorted(SMALL), abs=0.008)
    assert found.passed_over == "no free grasp"


def test_a_plane_that_may_be_the_top_of_the_goods_is_no_floor(stages):
    world = replace(table_world([plain_box((0.1, 0.08, 0.06))]), pose=look_at((0, 0, 0.7)), levels=(0.06,))
    cloud, support, segments = stages(world)
    for belief, reason in ((2.0, "no free grasp"), (-2.0, "")):
        _, (found,), _ = choose_target(cloud, replace(support, belief=belief), segments, GripperParams(model="suction"))
        assert found.passed_over == reason


@pytest.mark.parametrize("height", [0.12, 0.3, 0.7])
@pytest.mark.parametrize("yaw", [0.0, 0.6])
def test_the_covering_box_holds_the_hidden_side(find, height, yaw):
    world = replace(table_world([plain_box((0.1, 0.09, 0.14), yaw=yaw)]), pose=look_at((0, -0.7, height)))
    (found,), _ = find(world)
    box = covering_box(found, np.zeros(3))
    corners = (world.to_camera(world.objects[0].mesh[0]) - box.center) @ rotation_matrix(box.orientation)
    assert (abs(corners) < box.size / 2).all()
    assert box.size.max() < 0.18


@pytest.mark.parametrize(("x", "height"), [(0.3, 0.06), (0.0, 0.03)])
def test_a_higher_support_counts_only_within_its_outline(x, height):
    world = replace(table_world([plain_box(SMALL)]), pose=look_at((0, 0, 0.7)), levels=(0.0, 0.03))
    shot = render(world, (320, 240), sensor="perfect")
    square = np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])
    outlines = world.to_camera(square), world.to_camera(0.1 * square + (x, 0, 0.03))
    cloud, segments = (
        make_cloud(shot.frame, Params().workspace),
        Segments(shot.labels, np.ones(1), {}, 0, np.zeros(1, bool)),
    )
    _, (found,), _ = choose_target(cloud, lay_support(cloud, shot.supports, outlines), segments, GripperParams())
    assert found.box.size[2] == pytest.approx(height, abs=0.003)


@pytest.mark.parametrize("size", [(32, 32), (61, 83)])
@pytest.mark.parametrize("gripper", [{}, {"opening": 0, "finger_width": 0.2}, {"model": "suction"}])
def test_any_labels_on_any_depth_give_finite_numbers(size, gripper):
    rng, params = np.random.default_rng(0), GripperParams(min_score=0.01, **gripper)

    def blocks(values):
        return cv2.resize(rng.choice(values, (5, 6)), size[::-1], interpolation=cv2.INTER_NEAREST)

    for planes in (0, 1, 0, 1):
        depth = blocks(np.uint16([0, 30, 700, 750, 800, 800, 9000]))
        frame = Frame(np.zeros((*size, 3), np.uint8), depth, Camera(90, 90, size[1] / 2, size[0] / 2))
        cloud = make_cloud(frame, Params().workspace, blocks(np.uint8([0] * 9 + [1])))
        support = lay_support(cloud, np.float32([[0, 0, -1, 0.8]])[:planes])
        segments = Segments(blocks(np.arange(20, dtype=np.uint16)), np.ones(20), {}, 0, np.zeros(20, bool))
        for found in choose_target(cloud, support, segments, params)[1]:
            grasps = [*found.grasps, *([found.refusal.attempt] if found.refusal else [])]
            numbers = [(*g.position, *g.orientation, g.width, g.clearance, g.score) for g in grasps]
            assert np.isfinite(numbers).all() and np.isfinite(found.box.size).all()
            assert bool(found.grasps) != bool(found.passed_over)
