import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception import InputError
from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.manipulation import choose_target, revise_grasps
from gestalt_perception.manipulation.boxes import LOW
from gestalt_perception.manipulation.grasps import try_again, unlike
from gestalt_perception.params import GripperParams, Params
from gestalt_perception.simulation import look_at, plain_box, table_world

SMALL = (0.05, 0.08, 0.06)
ABOVE = look_at((0, -0.05, 0.7))


def from_above(objects, background=()):
    world = table_world(objects)
    return replace(world, pose=ABOVE, background=(*world.background, *background))


def in_world(grasp, world):
    """The grasp's position and its axes as rows."""
    turned = world.pose[:3, :3]
    return turned @ grasp.position + world.pose[:3, 3], (turned @ rotation_matrix(grasp.orientation)).T


def test_sizes_that_are_set_win_over_the_model_in_any_order():
    assert GripperParams().shape.opening == 0.085
    first, second = {"gripper.finger_length": 0.1}, {"gripper.model": "panda"}
    for params in (Params().override(first).override(second), Params().override(second).override(first)):
        shape = params.gripper.shape
        assert (shape.opening, shape.finger_length, shape.palm_length) == (0.08, 0.1, 0.204)
    assert GripperParams(cup_diameter=0.02).shape.cup_diameter == 0


@pytest.mark.parametrize("values", [{"opening": 0.005}, {"opening": -0.5}, {"finger_length": 0}, {"model": "claw"}])
def test_an_impossible_gripper_is_refused(values):
    with pytest.raises(InputError, match=next(iter(values))):
        GripperParams(**values)


@pytest.mark.parametrize("model", ["robotiq_2f85", "robotiq_2f140", "panda"])
def test_an_object_has_several_distinct_ranked_grasps_and_the_first_is_deep_and_central(find, judge, model):
    world = table_world([plain_box((0.16, 0.04, 0.1), yaw=1.2)])
    (found,), _ = find(world, model=model)
    scores = [grasp.score for grasp in found.grasps]
    assert len(scores) >= 3
    assert scores == sorted(scores, reverse=True)
    assert 0.7 <= scores[-1] < scores[0] <= 1
    assert all(unlike([one], [other]) for one, other in itertools.combinations(found.grasps, 2))
    assert {judge(grasp, 0, world) for grasp in found.grasps} == {"good"}
    position, _ = in_world(found.grasp, world)
    assert position[2] < 0.075
    assert math.hypot(*position[:2]) < 0.025


@pytest.mark.parametrize("sensor", ["clean", "structured_light", "stereo"])
@pytest.mark.parametrize(("yaw", "height"), [(0.0, 0.6), (0.4, 0.6), (0.8, 0.6), (0.0, 0.2), (1.0, 0.3), (0.2, 0.9)])
def test_a_solid_that_is_too_wide_is_not_pinched_at_a_corner_or_an_edge(find, sensor, yaw, height):
    world = replace(table_world([plain_box((0.12, 0.13, 0.12), yaw=yaw)]), pose=look_at((0, -0.6, height)))
    assert find(world, sensor)[0][0].grasps == ()


def test_too_wide_gives_the_width_and_an_opening_of_zero_sets_no_limit(find, judge):
    world = from_above([plain_box((0.2, 0.26, 0.06))])
    (refused,), _ = find(world)
    assert (refused.passed_over, refused.refusal.attempt.width) == ("too wide", pytest.approx(0.2, abs=0.008))
    (found,), _ = find(world, opening=0)
    assert judge(found.grasp, 0, world) == "good"


def test_a_wide_open_box_is_held_by_its_wall(stages):
    walls = [plain_box((0.006, 0.15, 0.06), (x, 0, 0)) for x in (-0.072, 0.072)]
    walls += [plain_box((0.15, 0.006, 0.06), (0, y, 0)) for y in (-0.072, 0.072)]
    world = from_above([*walls, plain_box((0.15, 0.15, 0.006))])
    cloud, support, segments = stages(world, "clean")
    whole = replace(segments, labels=np.minimum(segments.labels, 1), goodness=np.ones(1), held=np.zeros(1, bool))
    _, (found,), _ = choose_target(cloud, support, whole, GripperParams())
    position, _ = in_world(found.grasp, world)
    assert found.grasp.width < 0.025
    assert found.grasp.score > 0.88
    assert abs(position[:2]).max() == pytest.approx(0.072, abs=0.008)


@pytest.mark.parametrize("yaw", [0.0, 0.9, 2.0])
def test_a_flask_that_is_too_wide_is_held_by_its_short_neck(stages, judge, yaw):
    neck = plain_box((0.03, 0.03, 0.04), (0.095 * math.cos(yaw), 0.095 * math.sin(yaw), 0), yaw=yaw)
    world = from_above([plain_box((0.16, 0.1, 0.045), yaw=yaw), neck])
    cloud, support, segments = stages(world, "clean")
    whole = replace(segments, labels=np.minimum(segments.labels, 1), goodness=np.ones(1), held=np.zeros(1, bool))
    _, (found,), _ = choose_target(cloud, support, whole, GripperParams(model="panda"))
    assert judge(found.grasp, 1, world) == "good"


@pytest.mark.parametrize("x", [0.095, 0.1])
def test_the_hand_leans_away_from_a_wall_that_a_straight_approach_would_hit(find, judge, x):
    world = from_above([plain_box((0.035, 0.14, 0.05))], [plain_box((0.008, 0.4, 0.14), (x, 0, 0))])
    (found,), _ = find(world, "clean", model="panda")
    assert judge(found.grasp, 0, world) == "good"
    assert in_world(found.grasp, world)[1][2, 0] > 0.1


def test_the_same_flawed_hold_scores_less_on_a_bulkier_object(stages):
    cloud, support, segments = stages(from_above([plain_box((0.04, 0.1, 0.04))]), "clean")
    params = GripperParams(min_score=0.1)
    _, (found,), (around, small, _) = choose_target(cloud, support, segments, params)
    axes, bulky = rotation_matrix(found.grasp.orientation), small._replace(boxes=small.boxes.copy())
    bulky.boxes[0, 2, LOW] -= 0.15
    shallow = replace(found.grasp, position=found.grasp.position - 0.03 * axes[:, 2])
    scores = [try_again(cloud, around, subjects, params, shallow, ()).score for subjects in (small, bulky)]
    assert scores[0] > scores[1] + 0.05


def test_fingers_keep_clear_of_things_that_are_not_objects(find, judge):
    beside = [plain_box((0.04, 0.3, 0.06), (x, 0, 0)) for x in (-0.05, 0.05)]
    ahead = [plain_box((0.3, 0.04, 0.06), (0, y, 0)) for y in (-0.065, 0.065)]
    worlds = [from_above([plain_box(SMALL)], others) for others in ([], beside, beside + ahead)]
    free, hemmed, boxed = (find(world, model="robotiq_2f140")[0][0] for world in worlds)
    across = min(free.grasps[:2], key=lambda grasp: grasp.width)  # it is as good as the one along the box
    assert (across.width, hemmed.grasp.width) == pytest.approx(SMALL[:2], abs=0.008)
    assert (judge(across, 0, worlds[1]), judge(hemmed.grasp, 0, worlds[1])) == ("hits another", "good")
    assert (boxed.passed_over, boxed.refusal.cause) == ("no free grasp", "something is in the way")
    assert abs((worlds[2].pose @ (*boxed.refusal.obstacle, 1))[0]) == pytest.approx(0.035, abs=0.01)


def test_the_judge_notices_a_grasp_that_is_off(find, judge):
    world = table_world([plain_box(SMALL)])
    grasp = find(world)[0][0].grasp
    axes = rotation_matrix(grasp.orientation).T
    for shift, verdict in ((0.03 * axes[1], "hits the target"), (-0.08 * axes[2], "misses")):
        assert judge(replace(grasp, position=grasp.position + shift), 0, world) == verdict


def test_a_long_palm_keeps_clear_of_a_wall_that_the_fingers_would_clear(find, judge):
    world = from_above([plain_box((0.04, 0.12, 0.03))], [plain_box((0.008, 0.4, 0.14), (0.085, 0, 0))])
    short = find(world, model="panda", palm_length=0.1, min_score=0.9)[0][0].grasp
    assert judge(replace(short, gripper=GripperParams(model="panda").shape), 0, world) == "hits another"
    assert {judge(grasp, 0, world) for grasp in find(world, model="panda")[0][0].grasps} <= {"good"}


@pytest.mark.parametrize("sensor", ["structured_light", "stereo", "time_of_flight"])
@pytest.mark.parametrize("eye", [(0.08, -0.05, 0.7), (0.12, -0.05, 0.7), (0.09, -0.4, 0.7)])
def test_the_hand_does_not_go_under_the_rim_of_a_wall_that_is_seen_edge_on(find, judge, sensor, eye):
    world = from_above([plain_box((0.04, 0.12, 0.05))], [plain_box((0.008, 0.4, 0.14), (0.075, 0, 0))])
    world = replace(world, pose=look_at(eye))
    assert "hits another" not in {judge(grasp, 0, world) for grasp in find(world, sensor, model="panda")[0][0].grasps}


def test_fingers_do_not_go_where_neighbours_give_no_depth(find):
    row = [plain_box((0.12, 0.04, 0.06)), *(plain_box((0.16, 0.05, 0.09), (0, y, 0)) for y in (-0.05, 0.05))]
    objects, order = find(from_above(row), blind=lambda labels: labels > 1)
    assert objects[order.index(0)].grasps == ()


def test_fingers_do_not_go_into_a_lid_that_gives_no_depth(find):
    can = [plain_box((0.11, 0.11, 0.1)), plain_box((0.11, 0.11, 0.001), (0, 0, 0.1))]
    objects, order = find(table_world(can), blind=lambda labels: labels == 2)
    assert objects[order.index(0)].grasps == ()


def test_small_dropouts_block_nothing(find, judge):
    world, rng = table_world([plain_box(SMALL)]), np.random.default_rng(0)
    (found,), _ = find(world, blind=lambda labels: rng.random(labels.shape) < 0.1)
    assert judge(found.grasp, 0, world) == "good"


def test_a_finger_does_not_go_outside_the_image(find):
    for y in np.linspace(0.2, 0.27, 8):
        world = replace(table_world([plain_box((0.16, 0.04, 0.04), (0, y, 0))]), pose=look_at((0, 0, 0.7)))
        (found,), _ = find(world, "clean")
        for grasp in found.grasps:
            tips = grasp.gripper.parts(grasp.width + grasp.clearance)[:2, 4:].mean(axis=1)
            _, down, ahead = (grasp.position + tips @ rotation_matrix(grasp.orientation).T).T
            assert (abs(down / ahead) < 120 / 262.5).all()
    assert found.grasps == ()


def test_a_cup_lands_square_on_the_middle_of_one_of_two_flush_cartons(find):
    world = from_above([plain_box((0.06, 0.14, 0.05), (x, 0, 0)) for x in (-0.03, 0.03)])
    objects, order = find(world, model="suction")
    for found, index in zip(objects, order, strict=True):
        position, axes = in_world(found.grasp, world)
        assert position == pytest.approx((0.06 * index - 0.03, 0, 0.05), abs=0.008)
        assert axes[2, 2] < -0.98
        assert (found.grasp.width, found.grasp.clearance) == (0, 0)


def test_a_cup_needs_room_to_seal_and_a_free_way_in(find):
    narrow = from_above([plain_box((0.02, 0.14, 0.05))])
    assert find(narrow, model="suction")[0][0].grasps == ()
    assert find(narrow, model="suction", cup_diameter=0.008)[0][0].grasps
    shaft = from_above([plain_box((0.05, 0.05, 0.02))], [plain_box((0.01, 0.2, 0.2), (0.035, 0, 0))])
    assert find(shaft, model="suction")[0][0].refusal.cause == "something is in the way"
    assert find(shaft, model="suction", finger_length=0.25)[0][0].grasps


def test_a_cup_does_not_seal_over_a_step(stages):
    world = from_above([plain_box((0.022, 0.08, 0.05 + 0.008 * (i % 2)), (0.022 * i, 0, 0)) for i in range(4)])
    cloud, support, segments = stages(world, "clean")
    whole = replace(segments, labels=np.minimum(segments.labels, 1), goodness=np.ones(1), held=np.zeros(1, bool))
    assert choose_target(cloud, support, whole, GripperParams(model="suction"))[1][0].grasps == ()


@pytest.mark.parametrize("is_surveyed", [True, False])
@pytest.mark.parametrize("model", ["robotiq_2f85", "suction"])
def test_an_earlier_grasp_is_kept_while_it_is_safe_and_one_that_failed_never_returns(stages, model, is_surveyed):
    params, box = GripperParams(model=model), plain_box((0.05, 0.12, 0.06))

    def revised(world, seed, **advice):
        cloud, support, segments = stages(world, seed=seed)
        labels, (found,), known = choose_target(cloud, support, segments, params)
        return revise_grasps(cloud, support, labels, found, params, **advice, known=known if is_surveyed else None)

    first = revised(from_above([box]), 0).grasp
    assert all(revised(from_above([box]), seed, kept=first).grasp.position is first.position for seed in (1, 2, 3))
    moved = revised(from_above([plain_box((0.05, 0.12, 0.06), (0.07, 0, 0))]), 1, kept=first).grasp
    assert moved.position[0] == pytest.approx(first.position[0] + 0.07, abs=0.01)
    others = revised(from_above([box]), 1, kept=first, failed=[first]).grasps
    assert others and unlike(others, [first]) == others


def test_earlier_plans_stand_only_if_one_has_a_good_grasp(stages):
    seen = *stages(from_above([plain_box(SMALL, (x, 0, 0)) for x in (-0.1, 0.1)])), GripperParams()
    first = choose_target(*seen)[1][0]
    again = choose_target(*seen, {0: first})[1]
    assert again[0].grasps is first.grasps
    assert again[1].grasps
    refused = replace(first, grasps=(), passed_over="no free grasp")
    assert all(found.grasps for found in choose_target(*seen, {0: refused})[1])
