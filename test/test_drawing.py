from dataclasses import replace

import numpy as np

from gestalt_perception import Params, Pipeline
from gestalt_perception.drawing import box_edges, caption, draw_labels, draw_overlay, id_colors
from gestalt_perception.simulation import look_at, plain_box, render, table_world
from gestalt_perception.types import Box


def test_labels_are_tinted_by_id_and_the_background_is_left():
    color, labels = np.full((20, 20, 3), 100, np.uint8), np.zeros((20, 20), np.uint16)
    labels[5:15, 5:15] = 1
    picture, tint = draw_labels(color, labels, [7]), id_colors([7])[0]
    assert (picture[labels == 0] == 100).all() and (color == 100).all()
    assert np.array_equal(picture[5, 10], tint) and np.allclose(picture[10, 10], 55 + 0.45 * tint, atol=1)


def test_box_edges_turn_with_the_box():
    quarter_turn = np.array([0, 0, 1, 1]) / np.sqrt(2)
    edges = box_edges(Box(np.array([0, 0, 5.0]), np.array([4, 2, 1.0]), quarter_turn))
    assert np.allclose(edges.max(axis=(0, 1)), (1, 2, 5.5))
    assert np.allclose(np.sort(np.linalg.norm(edges[:, 0] - edges[:, 1], axis=1)), np.repeat([1, 2, 4], 4))


def test_the_overlay_marks_the_objects_and_leaves_the_frame_alone(two_boxes):
    before = two_boxes.frame.color.copy()
    result = Pipeline().process(two_boxes.frame)
    changed = (draw_overlay(result) != before).any(axis=2)
    assert changed[result.labels > 0].mean() > 0.99 and changed[result.labels == 0].mean() < 0.1
    assert np.array_equal(two_boxes.frame.color, before)


def count(picture, color):
    return int((picture == color).all(axis=2).sum())


def test_the_overlay_says_why_there_is_no_target():
    world = table_world([plain_box((0.12, 0.13, 0.05), rgb=(0.1, 0.2, 0.8))])
    shot = render(replace(world, pose=look_at((0, -0.01, 0.6), (0, 0, 0))), sensor="clean")
    wide, narrow = (
        Pipeline(Params().override({"gripper.opening": opening})).process(shot.frame, masks=shot.labels)
        for opening in (0.2, 0.085)
    )
    assert caption(wide.objects[0]) == f"#1 {wide.objects[0].goodness:.2f}"
    reason, width = caption(narrow.objects[0]).split("\n")[1].split(": ")
    assert reason == "too wide" and 110 <= int(width.removesuffix(" mm")) <= 135
    green, red = (0, 110, 50), (170, 0, 0)
    offered, refused = draw_overlay(wide), draw_overlay(narrow)
    assert count(offered[:13], green) > 500 and count(refused[:13], red) > 500
    assert count(offered, (255, 255, 0)) > 100 and count(refused, (255, 70, 70)) > 50
    is_grey = [(np.ptp(picture[shot.labels == 1], axis=1) == 0).mean() for picture in (offered, refused)]
    assert is_grey[0] < 0.3 and is_grey[1] > 0.7


def test_a_pose_changes_nothing_in_the_picture(two_boxes):
    pose = look_at((0, -0.58, 0.58), (0, 0, 0.03))
    result = Pipeline().process(replace(two_boxes.frame, pose=pose))
    assert result.target.centroid[2] < 0.1 < result.optical.target.centroid[2]
    assert np.array_equal(draw_overlay(result), draw_overlay(result.optical))
