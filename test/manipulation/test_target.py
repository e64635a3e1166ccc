from dataclasses import replace

import cv2
import numpy as np
import pytest

from gestalt_perception import InputError
from gestalt_perception.evaluation.picking import box_errors, from_true_labels, judge_grasp, measure
from gestalt_perception.geometry.cloud import make_cloud
from gestalt_perception.geometry.heights import lay_support
from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.manipulation import choose_target
from gestalt_perception.manipulation.boxes import fit_boxes, write_pose
from gestalt_perception.params import GripperParams, Params
from gestalt_perception.simulation import look_at, plain_box, render, simulate, table_world
from gestalt_perception.simulation.world import turn
from gestalt_perception.types import Segments

SMALL = (0.05, 0.08, 0.06)


def find(world, sensor="structured_light", requested=0, spill=0, planes=1, **gripper):
    """The objects in the order of picking, and their indices in the world, whose first has the best goodness."""
    shot = render(world, (320, 240), sensor=sensor)
    cloud = make_cloud(shot.frame, Params().workspace)
    truth = cv2.dilate(shot.labels, np.ones((2 * spill + 1, 2 * spill + 1), np.uint8)) * cloud.allowed
    goodness = np.linspace(0.9, 0.8, len(world.objects))
    segments = Segments(truth, goodness, {"symmetry": goodness / 2}, requested, goodness < 0)
    labels, objects = choose_target(
        cloud, lay_support(cloud, shot.supports[:planes]), segments, GripperParams(**gripper)
    )
    return objects, [int(truth[labels == found.label][0]) - 1 for found in objects]


@pytest.mark.parametrize("sensor", ["structured_light", "stereo", "time_of_flight"])
@pytest.mark.parametrize("yaw", [0.0, 0.5, 2.2])
def test_a_standing_box_is_measured_and_gripped_across_its_narrow_side(sensor, yaw):
    world = table_world([plain_box((0.16, 0.06, 0.2), yaw=yaw)])
    (found,), _ = find(world, sensor, opening=0.085)
    center, _, angle = box_errors(found.box, world.objects[0], world)
    assert found.box.size == pytest.approx((0.16, 0.06, 0.2), abs=0.008)
    assert center < 0.005
    assert angle < 3
    assert rotation_matrix(found.box.orientation)[:, 2] == pytest.approx(world.pose[2, :3], abs=1e-5)
    assert found.grasp.width + found.grasp.clearance <= 0.085
    assert judge_grasp(found.grasp, 0, world, GripperParams()) == "good"


def test_a_doubtful_segment_is_picked_only_on_request():
    world = table_world([plain_box(SMALL)])
    assert find(world, min_goodness=0.95)[0][0].passed_over == "doubtful segment"
    assert find(world, min_goodness=0.95, requested=1)[0][0].grasp


def test_a_label_that_spills_over_the_outline_does_not_stretch_the_box():
    (found,), _ = find(table_world([plain_box((0.1, 0.06, 0.15), yaw=0.5)]), "time_of_flight", spill=2)
    assert found.box.size == pytest.approx((0.1, 0.06, 0.15), abs=0.008)


def test_seen_from_above_boxes_reach_down_to_what_they_stand_on():
    stack = [plain_box((0.2, 0.15, 0.05)), plain_box((0.08, 0.05, 0.04), (0, 0, 0.05), yaw=0.4)]
    (upper, lower), order = find(replace(table_world(stack), pose=look_at((0, 0, 0.8))))
    assert order == [1, 0]
    assert (upper.box.size[2], lower.box.size[2]) == pytest.approx((0.04, 0.05), abs=0.004)
    assert (upper.passed_over, lower.passed_over, lower.grasp) == ("", "under another object", None)
    assert (upper.goodness, upper.measures) == (0.8, {"symmetry": 0.4})


def test_a_lower_neighbour_in_front_is_not_under_anything():
    objects, _ = find(table_world([plain_box((0.06, 0.05, 0.15)), plain_box((0.06, 0.05, 0.06), (0, -0.05, 0))]))
    assert "under another object" not in [found.passed_over for found in objects]
    assert objects[0].box.size[2] == pytest.approx(0.15, abs=0.005)


def test_a_tilted_box_is_followed():
    body = replace(plain_box((0.16, 0.1, 0.04), (0, 0, 0.04)), rotation=turn(z=0.5) @ turn(y=0.5))
    world = table_world([body])
    (found,), _ = find(world)
    _, sides, angle = box_errors(found.box, body, world)
    assert sides.max() < 0.01
    assert angle < 4


def test_objects_that_cannot_be_picked_say_why_and_rank_last():
    world = table_world([plain_box(SMALL, (0.45, 0, 0)), plain_box((0.15, 0.15, 0.12), (-0.2, 0, 0)), plain_box(SMALL)])
    objects, order = find(world, opening=0.08)
    assert order == [2, 0, 1]
    assert [found.passed_over for found in objects] == ["", "cut off by the image border", "too wide"]


def test_a_requested_object_is_first_even_if_it_cannot_be_picked():
    objects, order = find(table_world([plain_box(SMALL), plain_box(SMALL, (0.45, 0, 0))]), requested=2)
    assert order == [1, 0]
    assert [(found.requested, bool(found.passed_over)) for found in objects] == [(True, True), (False, False)]


def test_fingers_keep_clear_of_things_that_are_not_objects():
    world = replace(table_world([plain_box(SMALL)]), pose=look_at((0, -0.1, 0.7)))
    beside = [plain_box((0.04, 0.3, 0.06), (x, 0, 0)) for x in (-0.05, 0.05)]
    ahead = [plain_box((0.3, 0.04, 0.06), (0, y, 0)) for y in (-0.065, 0.065)]
    (free,), _ = find(world)
    (hemmed,), _ = find(replace(world, background=(*world.background, *beside)))
    (boxed,), _ = find(replace(world, background=(*world.background, *beside, *ahead)))
    assert (free.grasp.width, hemmed.grasp.width) == pytest.approx(SMALL[:2], abs=0.008)
    assert boxed.passed_over == "no free grasp"
    assert (
        judge_grasp(free.grasp, 0, replace(world, background=tuple(beside)), GripperParams()) == "hits something else"
    )


def test_the_judge_notices_a_grasp_that_is_off():
    world = table_world([plain_box(SMALL)])
    (found,), _ = find(world)
    axes = rotation_matrix(found.grasp.orientation).T
    for shift, verdict in ((0.03 * axes[1], "hits the target"), (-0.08 * axes[2], "misses")):
        assert (
            judge_grasp(replace(found.grasp, position=found.grasp.position + shift), 0, world, GripperParams())
            == verdict
        )


def test_no_objects_no_support_and_no_depth_are_no_trouble():
    assert find(table_world()) == ((), [])
    assert find(table_world([plain_box(SMALL, (0, 0, 9)), plain_box(SMALL)]))[1] == [1]
    (found,), _ = find(table_world([plain_box(SMALL, yaw=0.6)]), planes=0)
    assert sorted(found.box.size) == pytest.approx(sorted(SMALL), abs=0.01)


def test_an_opening_that_leaves_no_play_is_refused():
    with pytest.raises(InputError, match="min_clearance"):
        GripperParams(opening=0.005)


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


def test_boxes_and_grasps_hold_up_in_random_scenes():
    figures = measure((simulate(9_100_000 + seed) for seed in range(30)), from_true_labels, Params())
    assert np.median(figures.center) < 0.01
    assert np.median(figures.sides, axis=0).max() < 0.008
    assert np.median(figures.yaw_deg) < 5
    assert figures.verdicts.count("good") >= 0.75 * len(figures.verdicts)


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
    _, (found,) = choose_target(cloud, lay_support(cloud, shot.supports, outlines), segments, GripperParams())
    assert found.box.size[2] == pytest.approx(height, abs=0.003)
