"""What depth barely shows, drawn here from straight above, and so by another renderer than the training scenes."""

import cv2
import numpy as np
import pytest

from gestalt_perception import Camera, Frame, Params, Pipeline
from gestalt_perception.evaluation.scores import score
from gestalt_perception.simulation import simulate

UNSEEN = 960_000_000


class Table:
    def __init__(self, distance, size=(640, 480), focal=600):
        self.distance, self.camera = distance, Camera(focal, focal, size[0] / 2 - 0.5, size[1] / 2 - 0.5)
        self.color, self.depth = np.full((*size[::-1], 3), (200.0, 175.0, 150.0)), np.full(size[::-1], distance)
        self.labels = np.zeros(size[::-1], np.uint16)

    def add(self, at, size, rgb, height=0.0, turn=0.0, is_object=True):
        """A block, or with no height a print. Returns its mask."""
        z = self.distance - height
        corners = cv2.boxPoints((at, size, turn)) * self.camera.fx / z + (self.camera.cx, self.camera.cy)
        mask = cv2.fillPoly(np.zeros(self.depth.shape, np.uint8), [np.rint(corners).astype(np.int32)], 1) > 0
        self.color[mask], self.depth[mask] = rgb, z
        if is_object:
            self.labels[mask] = self.labels.max() + 1
        return mask

    def look(self, noise=0.0004, **params):
        rng = np.random.default_rng(0)
        color = np.clip(cv2.GaussianBlur(self.color, (0, 0), 0.6) + rng.normal(0, 2, self.color.shape), 0, 255)
        depth = np.rint(1000 * (self.depth + rng.normal(0, noise, self.depth.shape))) * (self.depth > 0)
        frame = Frame(color.astype(np.uint8), depth.astype(np.uint16), self.camera)
        result = Pipeline(Params().override(params)).process(frame)
        return result, score(result.labels, self.labels, frame.depth)


@pytest.mark.parametrize(
    ("distance", "height", "size"), [(0.3, 0.01, (640, 480)), (0.55, 0.008, (640, 480)), (0.5, 0.008, (1920, 1080))]
)
def test_twelve_low_parts_stand_on_the_table_and_are_all_found(distance, height, size):
    table = Table(distance, size, focal=600 if size[0] == 640 else 1400)
    for k in range(12):
        table.add((0.06 * (k % 4 - 1.5), 0.06 * (k // 4 - 1)), (0.035, 0.022), (30 + 15 * k, 60, 160), height, 20 * k)
    result, scores = table.look()
    assert result.support.planes[0, 3] == pytest.approx(distance, abs=0.001)
    assert (len(result.objects), scores.well_found) == (12, 1)


@pytest.mark.parametrize("distance", [0.8, 0.9, 1.05])
def test_hundreds_of_parts_that_fill_the_view_are_not_taken_for_noise(distance):
    table = Table(distance, (1280, 720), focal=1100)
    for k in range(400):
        at = 0.04 * (k % 25 - 12), 0.037 * (k // 25 - 7.5)
        table.add(at, (0.022, 0.016), (25 * (k % 7), 60, 160), 0.012, 57 * k)
    result, scores = table.look(noise=0.0002)
    assert result.cloud.noise < 0.002
    assert scores.well_found > 0.9


def test_a_pen_within_the_depth_noise_is_found_by_its_colour():
    table = Table(1.2)
    for k in range(3):
        pen = table.add((0.25 * k - 0.25, 0.1 * k - 0.1), (0.14, 0.012), (30, 40, 130), 0.006, 40 * k + 10)
        table.depth[pen] += 0.002
    assert table.look(noise=0.002)[1].well_found == 1
    assert table.look(noise=0.002, **{"support.use_color": False})[1].well_found < 1


def test_a_marker_sheet_and_a_shadow_stay_background():
    table = Table(0.7)
    table.add((0.15, 0), (0.21, 0.29), (240, 240, 240), turn=8, is_object=False)
    for k in range(6):
        table.add((0.11 + 0.08 * (k % 2), 0.08 * (k // 2 - 1)), (0.05, 0.05), (20, 20, 20), turn=8, is_object=False)
    table.add((-0.17, 0.03), (0.09, 0.09), (140, 122, 105), is_object=False)
    table.add((-0.2, 0), (0.06, 0.08), (200, 30, 30), 0.05)
    result, scores = table.look()
    assert (len(result.objects), scores.well_found) == (1, 1)


def test_heights_follow_a_table_that_the_lens_bends():
    table = Table(1.2)
    v, u = np.indices(table.depth.shape)
    table.depth += 0.012 * ((u - 320) ** 2 + (v - 240) ** 2) / 400**2
    result, _ = table.look()
    assert np.quantile(np.abs(result.support.height), 0.95) < 0.002
    assert not result.objects


def test_a_black_thing_without_depth_is_listed_with_no_grasp():
    table = Table(0.8)
    table.depth[table.add((0.05, 0), (0.07, 0.09), (15, 15, 18), 0.03, 15)] = 0
    result, _ = table.look()
    assert [(found.grasp, result.labels[240, 358]) for found in result.objects] == [(None, 1)]


def cartons(seams):
    table = Table(0.7)
    for k in range(6):
        at = np.array([0.062 * (k % 3 - 1), 0.11 * (k // 3 - 0.5)])
        table.add(tuple(at), (0.062, 0.11), (215, 215, 220), 0.05)
        table.add((at[0] + 0.005, at[1] + 0.02), (0.03, 0.018), (30, 50, 140), 0.05, is_object=False)
    if seams:
        beside = (table.labels != np.roll(table.labels, 1, 0)) | (table.labels != np.roll(table.labels, 1, 1))
        table.color[beside & (table.labels > 0)] *= 0.7
    return table


def test_flush_cartons_are_parted_along_their_seams():
    result, scores = cartons(seams=True).look()
    assert (len(result.objects), scores.well_found) == (6, 1)
    assert scores.overlap_f > 0.93


def test_one_printed_carton_stays_whole():
    assert len(cartons(seams=False).look()[0].objects) == 1


def test_a_bins_walls_are_given_and_are_no_objects():
    table = Table(0.7)
    v, u = np.indices(table.depth.shape)
    x, y = np.abs(u - 319.5) / 600 + 1e-6, np.abs(v - 239.5) / 600 + 1e-6
    wall = np.minimum(0.22 / x, 0.15 / y)  # the depth at which a ray meets the inside of a wall
    is_rim, is_wall = (wall <= 0.55) & (np.minimum(0.23 / x, 0.16 / y) > 0.55), (wall > 0.55) & (wall < 0.7)
    table.depth[is_wall], table.depth[is_rim], table.color[is_rim | (wall > 0.55)] = wall[is_wall], 0.55, (40, 70, 160)
    table.add((0, 0), (0.06, 0.08), (200, 30, 30), 0.04)
    result, scores = table.look()
    assert (len(result.objects), scores.well_found) == (1, 1)
    corners = result.support.walls.reshape(-1, 3)
    assert np.abs(corners[:, :2]) == pytest.approx(np.tile([0.22, 0.15], (16, 1)), abs=0.015)
    assert (corners[:, 2].min(), corners[:, 2].max()) == pytest.approx((0.55, 0.7), abs=0.02)


def test_no_arm_and_nothing_that_it_holds_is_the_target_but_free_things_are():
    pipeline, targets = Pipeline(Params().override({"gripper.opening": 0.14})), 0
    for seed in range(UNSEEN, UNSEEN + 20):
        shot = simulate(seed, kind="table", arm=True)
        result = pipeline.process(shot.frame)
        if result.target:
            assert np.mean((shot.arms | np.isin(shot.labels, shot.held))[result.labels == 1]) < 0.2
            targets += 1
    assert targets >= 12
