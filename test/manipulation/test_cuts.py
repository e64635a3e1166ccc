from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception.simulation import look_at, plain_box, table_world

CUT, CUT_OFF = "cut by the workspace or the mask", "cut off by the image border"
BOX = plain_box((0.12, 0.05, 0.06))
ROWS, COLUMNS = np.indices((240, 320))


@pytest.mark.parametrize("part", [COLUMNS > 170, COLUMNS < 150, ROWS < 112, ROWS + COLUMNS > 290])
def test_an_object_that_the_mask_cuts_through_is_passed_over(find, part):
    (found,), _ = find(table_world([BOX]), excluded=lambda _: part)
    assert (found.passed_over, found.grasps) == (CUT, ())


def test_a_mask_that_only_borders_on_an_object_does_not_cut_it(find):
    world = table_world([BOX])
    assert find(world, excluded=lambda labels: labels == 0)[0][0].grasp


def test_an_excluded_wall_does_not_cut_what_leans_on_it_but_is_in_the_way(find, judge):
    world = table_world([plain_box((0.05, 0.06, 0.06)), plain_box((0.3, 0.02, 0.12), (0, 0.04, 0))])
    (found,), _ = find(world, excluded=lambda labels: labels == 2)
    assert found.grasps
    assert {judge(grasp, 0, world) for grasp in found.grasps} == {"good"}


def test_a_band_without_depth_cuts_an_object_off_but_depth_that_is_masked_to_it_does_not(find):
    world = replace(table_world([plain_box((0.05, 0.05, 0.04), (0.33, 0, 0))]), pose=look_at((0, 0, 0.7)))
    assert find(world)[0][0].passed_over != CUT_OFF
    assert find(world, blind=lambda _: COLUMNS > 295)[0][0].passed_over == CUT_OFF
    assert find(world, blind=lambda labels: labels == 0)[0][0].passed_over != CUT_OFF
