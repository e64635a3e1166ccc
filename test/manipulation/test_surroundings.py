from dataclasses import replace

import numba
import numpy as np
import pytest

from gestalt_perception.geometry.level import level_frame
from gestalt_perception.kernels.lanes import load, store
from gestalt_perception.manipulation import choose_target
from gestalt_perception.manipulation import surroundings as sr
from gestalt_perception.manipulation.glance import glance
from gestalt_perception.manipulation.profile import Pose
from gestalt_perception.manipulation.trials import site_of
from gestalt_perception.params import GripperParams
from gestalt_perception.simulation import look_at, plain_box, table_world
from gestalt_perception.simulation.world import turn

WORLD = table_world([plain_box((0.05, 0.08, 0.06)), plain_box((0.1, 0.1, 0.15), (0.12, 0, 0))])


def surveyed(cloud, support, segments):
    floor = -float(support.planes[0, 3])
    return sr.survey(cloud, segments.labels, level_frame(support.planes), floor, 2.0), floor


def test_each_raised_pixel_flies_or_has_a_point_within_a_voxel_and_each_point_is_in_its_ball(stages):
    cloud, support, segments = stages(WORLD, "clean")
    around, floor = surveyed(cloud, support, segments)
    points, every = around.points[:, : around.starts[-1]].T, cloud.points.reshape(3, -1).T @ around.level.T
    z = cloud.points[2]
    steps = np.array([np.roll(z, shift, axis) - z for axis in (0, 1) for shift in (1, -1)]) * cloud.camera.fx
    flies = ((np.abs(steps) > 5 * z)[::2] & (np.abs(steps) > 5 * z)[1::2]).any(axis=0)
    raised = every[((segments.labels > 0) & ~flies).ravel() & (every[:, 2] > floor + 0.005)]
    assert max(np.abs(points - point).max(axis=1).min() for point in raised) < 0.004
    assert len(points) < len(raised)
    assert points[:, 2].min() > floor
    assert set(around.owners[: len(points)]) == {1, 2}
    balls = around.balls[:, np.repeat(np.arange(len(around.starts) - 1), np.diff(around.starts))]
    assert (np.linalg.norm(points - balls[:3].T, axis=1) <= balls[3] + 1e-6).all()


def test_the_search_by_tiles_meets_the_point_that_a_plain_search_meets(stages):
    cloud, _, segments = stages(WORLD)
    around = sr.survey(cloud, segments.labels, np.eye(3), -1e3, 2.0)
    points, rng, met = around.points[:, : around.starts[-1]].T, np.random.default_rng(0), 0
    front, rear = (0.03, 0.1, 0.04), (0.045, 0.045, 0.1)
    kernel = numba.njit(lambda around, *given: sr.overshoot(around, sr.make_scratch(around), *given))
    for tip in points[rng.choice(len(points), 30)].astype(float):
        axes = turn(*rng.normal(0, 0.5, 3))
        x, y, z = ((points - tip) @ axes.T).T
        is_passed = z > -0.15 - sr.APPROACH
        gaps = np.max([np.where((abs(x) < a) & (abs(y) < b) & is_passed, -z - c, 0) for a, b, c in (front, rear)], 0)
        excess, index = kernel(around, tuple(tip), tuple(map(tuple, axes)), front, rear, 0.15)
        assert excess == pytest.approx(max(gaps.max(), 0), abs=1e-4)
        assert gaps[index] == pytest.approx(excess, abs=1e-4) if excess > 0 else index == -1
        met += excess > 0
    assert met > 3


def test_what_the_camera_says_about_places(stages):
    rows, columns = np.indices((240, 320))
    speck, hole = (rows == 200) & (columns == 100), (abs(rows - 190) < 30) & (abs(columns - 240) < 30)
    cloud, support, segments = stages(WORLD, "clean", blind=lambda _: speck | hole)
    around, floor = surveyed(cloud, support, segments)
    own, other = (np.argwhere(segments.labels == label).mean(axis=0).astype(int) for label in (1, 2))
    cases = [  # a pixel, how far behind the table or the object the place is, and its state
        (own, -0.02, sr.FREE),
        (own, 0.02, sr.OWN_SHADOW),
        (other, 0.02, sr.SHADOW),
        ((200, 100), -0.02, sr.DROPOUT),
        ((190, 240), -0.02, sr.HOLE),
        ((165, 240), -0.3, sr.DROPOUT),  # the table beneath it is seen bare
        ((200, 0), -0.02, sr.OUT_OF_VIEW),
    ]
    whole, places = stages(WORLD, "clean")[0].points, np.zeros((4, 16), np.float32)
    for k, ((y, x), behind, _) in enumerate(cases):
        places[:3, k] = around.level @ whole[:, y, x] * (1 + behind / whole[2, y, x])

    @numba.njit
    def look(around, places, floor):
        lanes = load(places, (0, 0)), load(places, (1, 0)), load(places, (2, 0))
        store(places, (3, 0), sr.states_of(around, lanes, 1, floor))

    look(around, places, floor)
    assert places[3, : len(cases)].tolist() == [state for _, _, state in cases]


def test_a_glance_finds_no_room_across_what_is_too_wide_or_has_a_flush_neighbour(stages):
    boxes = [plain_box((0.05, 0.2, 0.06), (x, 0, 0)) for x in (-0.1, 0.05, 0.1)]
    cloud, support, segments = stages(replace(table_world(boxes), pose=look_at((0, -0.02, 0.7))), "clean")
    around, subjects, _ = choose_target(cloud, support, segments, GripperParams())[2]

    @numba.njit
    def has_room(around, subjects, i, closing, gripper):
        site, sample = site_of(subjects, i, around.level), subjects.samples[i]
        origin = site.mass[0], site.mass[1], site.ground + 0.06
        pose = Pose(origin, sr.axes_of(closing, (0.0, 0.0, -1.0)), 0.01, 0.0)
        return glance(around, sample, site, pose, gripper, 0.006)[0]

    across, along, wide = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), GripperParams(opening=0.3).shape
    assert has_room(around, subjects, 0, across, GripperParams().shape)
    assert not has_room(around, subjects, 0, along, GripperParams().shape)
    assert has_room(around, subjects, 0, along, wide)
    assert not has_room(around, subjects, 1, across, wide)
