import numpy as np

from gestalt_perception import Pipeline
from gestalt_perception.drawing import box_edges, draw_labels, draw_overlay, id_colors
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
