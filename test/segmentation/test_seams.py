import cv2
import numba
import numpy as np
import pytest

from gestalt_perception import Camera, Frame, Params, Pipeline
from gestalt_perception.segmentation import seams, strips
from gestalt_perception.segmentation.faces import find_faces
from gestalt_perception.segmentation.lines import LINE_CUES, _autocorrelation, find_lines
from gestalt_perception.segmentation.scene import cell_level

TURN = np.radians(20)


@pytest.fixture(scope="module")
def seen():
    """A turned plate of 200×120 pixels, 75 cm away, with a dark line 30 pixels from its middle."""
    y, x = np.indices((480, 640)) - np.array([239.5, 319.5])[:, None, None]
    along, across = x * np.cos(TURN) + y * np.sin(TURN), y * np.cos(TURN) - x * np.sin(TURN)
    plate = (abs(along) < 100) & (abs(across) < 60)
    grey = np.where(plate, 170 - 90 * np.exp(-((along - 30) ** 2) / 2), 90) + np.random.default_rng(0).normal(
        size=x.shape
    )
    frame = Frame(grey.astype(np.uint8), np.where(plate, 750, 800).astype(np.uint16), Camera(525, 525, 319.5, 239.5))
    cloud = Pipeline().prepare(frame)
    support = Pipeline().find_support(cloud)
    level = cell_level(cloud, support, Params().segmentation)
    belief = np.where(level.summary[:, 5] < 0.77, 5, -5).astype(np.float32)
    groups, (face,) = find_faces(cloud, level.cells, level.regions, level.summary, belief)
    both = strips.measure_strips(frame.color, cloud.points, level.cells, groups, *face[:4])
    return cloud, support, level, belief, face, both


def test_a_face_is_framed_along_its_edges(seen):
    *_, face, _ = seen
    np.testing.assert_allclose(face.placing[2], (0, 0, -1, 0.75), atol=2e-3)
    np.testing.assert_allclose(face.placing[0, :2] * face.pitch, (np.cos(TURN), np.sin(TURN)), atol=0.02)
    np.testing.assert_allclose(face.size, (215, 135), atol=10)


def test_valleys_are_those_of_opencvs_warped_picture(seen):
    cloud, *_, face, both = seen
    to_frame, flags = (
        np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]) @ face.view,
        cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    picture = cv2.warpPerspective(cloud.frame.color[..., 0].astype(np.float32), to_frame, face.size, flags=flags)
    for image, found in zip((picture, picture.T), both, strict=True):
        bright = image[: 8 * len(found)].reshape(len(found), 8, -1).mean(axis=1) + 8
        a, b, c, d = (np.roll(bright, shift, axis=1) for shift in (3, 2, -2, -3))
        valley = np.maximum(np.minimum(np.maximum(a, b), np.maximum(c, d)) / bright - 1, 0)
        within, valleys = (found[:, k, : image.shape[1]] for k in (strips.WITHIN, strips.VALLEY))
        assert within.mean() > 0.5
        np.testing.assert_allclose(valleys, within * valley / (valley + 0.05), atol=0.05)


def test_the_best_line_is_the_dark_one_and_knows_its_two_sides(seen):
    *_, face, both = seen
    lines, cues = find_lines(both, face.size, (0, 0, *face.size), face.pitch, face.facing, 0)
    best = dict(zip(LINE_CUES.names, cues[cues[:, 0].argmax()], strict=True))
    axis, start, *_ = lines[cues[:, 0].argmax()]
    assert (axis, start) == (0, pytest.approx(face.size[0] / 2 + 30, abs=4))
    assert best["balance"] == pytest.approx(70 / 130, abs=0.04)
    assert min(best["coverage"], best["weakest_valley"], best["ends"]) > 0.8


def test_print_matches_itself_as_in_a_naive_twin():
    table = np.zeros((9, 10, 176), np.float32)
    table[:, strips.PATTERN, 20:140] = np.sin(np.arange(120) / 5) + np.random.default_rng(0).normal(0, 0.3, (9, 120))
    pattern, expected = table[1:8, strips.PATTERN, 5:149:2], np.zeros(48)
    for shift in range(8, 48):
        a, b = pattern[:, :-shift], pattern[:, shift:]
        expected[shift] = 2 * np.sum(a * b) / (np.sum((a * a + b * b)[a * b != 0]) + 0.05 + 0.002 * pattern.size)
    found = numba.njit(lambda table: _autocorrelation(table, 1, 8, 5, 150))(table)
    np.testing.assert_allclose(found, expected, atol=0.03)


def test_cells_are_parted_along_the_seam(seen):
    cloud, support, level, belief, *_ = seen
    cells, pairs = level.cells.copy(), level.regions.pairs
    found = seams.find_seams(cloud, support, cells, level.regions, level.summary, belief, lambda q, _: 10 * q[:, 0] - 7)
    beyond = np.tensordot((np.cos(TURN), np.sin(TURN), 0), cloud.points, 1) * 700 - 30
    is_second = level.summary[:, 3:5] @ (np.cos(TURN), np.sin(TURN)) * 700 > 30
    assert np.isfinite(found).sum() > 8
    assert np.mean(np.not_equal(*is_second[pairs[np.isfinite(found)]].T)) > 0.8
    clear = (cloud.points[2] < 0.77) & (cells >= 0) & (abs(beyond) > 3)
    assert np.mean(is_second[cells[clear]] == (beyond[clear] > 0)) > 0.995
