import cv2
import numpy as np
import pytest

from gestalt_perception import Camera, Frame, InputError, Pipeline, rate_masks
from gestalt_perception.goodness.measures import MEASURES
from gestalt_perception.goodness.rating import goodness_to_list
from gestalt_perception.params import GoodnessParams
from gestalt_perception.simulation import demo_world, render

V, U = np.mgrid[:240, :320]
DISC = np.hypot(U - 160, V - 120) < 30
BAR = (abs(U - 160) < 50) & (abs(V - 120) < 12)
STAR = np.hypot(U - 160, V - 120) < 28 + 14 * np.sin(9 * np.arctan2(V - 120, U - 160))
WEDGE = cv2.fillPoly(np.zeros((240, 320), np.uint8), [np.array([[110, 150], [200, 150], [125, 85]])], 1) > 0


def measures(mask, height=0.05, color=(220, 30, 30)):
    image = np.where(mask[..., None], color, (150, 150, 150)).astype(np.uint8)
    frame = Frame(image, 0.8 - height * mask, Camera(262, 262, 159.5, 119.5))
    return dict(zip((m.__name__ for m in MEASURES), Pipeline().describe_masks(frame, [mask])[1][0], strict=False))


@pytest.mark.parametrize(
    ("name", "better", "worse"),
    [
        ("good_continuation", (DISC,), (STAR,)),
        ("color_contrast", (DISC,), (DISC, 0.05, (155, 150, 150))),
        ("plane_contrast", (DISC,), (DISC, 0.0)),
        ("symmetry", (DISC,), (STAR,)),
        ("parallelism", (BAR,), (WEDGE,)),
        ("color_uniqueness", (DISC,), (DISC, 0.05, (150, 150, 150))),
        ("out_of_planeness", (DISC,), (DISC, 0.002)),
        ("convexity", (DISC,), (STAR,)),
        ("surroundedness", (DISC,), ((U < 40) & (V < 40),)),
        ("enclosure", (DISC,), (DISC, -0.05)),
        ("smallness", (DISC,), (np.hypot(U - 160, V - 120) < 70,)),
    ],
)
def test_each_measure_prefers_what_its_law_says(name, better, worse):
    assert 1 >= measures(*better)[name] > measures(*worse)[name] + 0.05 >= 0.05 - 1e-6


def test_a_whole_object_beats_its_part_a_leak_a_union_and_the_table():
    shot = render(demo_world(), sensor="structured_light")
    first, second = np.argsort(-np.bincount(shot.labels.ravel())[1:])[:2] + 1
    whole = shot.labels == first
    part = whole & (np.arange(640) < np.median(np.nonzero(whole)[1]))
    leak = cv2.dilate(whole.view(np.uint8), np.ones((51, 51), np.uint8)) > 0
    table = np.zeros_like(whole)
    table[420:470, 280:360] = True
    masks = [whole, part, leak, whole | (shot.labels == second), table & (shot.labels == 0), np.zeros_like(whole)]
    goodness = rate_masks(shot.frame, masks)
    assert goodness[0] > 0.85
    assert goodness[1:4].max() < goodness[0] - 0.1
    assert goodness[4] < 0.2
    assert goodness[5] == 0


def test_masks_of_another_size_or_with_scores_are_refused():
    frame = render(demo_world(), (320, 240)).frame
    assert rate_masks(frame, []).shape == (0,)
    with pytest.raises(InputError, match=r"shape \(n, 240, 320\)"):
        rate_masks(frame, DISC)
    with pytest.raises(InputError, match="threshold"):
        rate_masks(frame, [DISC * 0.7])


@pytest.mark.parametrize(("setting", "needed"), [(0.49, [0.49, 0.49, 0.7, 0.7]), (0, [0] * 4), (1, [1] * 4)])
def test_a_large_segment_needs_more_goodness_to_be_listed(setting, needed):
    assert goodness_to_list(np.array([30, 300, 3000, 50000]), GoodnessParams(min_goodness=setting)) == pytest.approx(
        needed
    )
