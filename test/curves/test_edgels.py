import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree

from gestalt_perception import InputError, group_curves
from gestalt_perception.curves import PRESETS, CurveParams, Edgels
from gestalt_perception.curves.chains import straight_pieces
from gestalt_perception.curves.edges import STRONG, WEAK, canny, smooth
from gestalt_perception.curves.gradient import color_gradient
from gestalt_perception.params.curves import EdgelParams

INSIDE, OUTSIDE = (200, 120, 40), (40, 60, 90)


def disc(inside=INSIDE, outside=OUTSIDE, center=(50.3, 40.6), radius=25.2):
    v, u = np.indices((80, 100))
    share = np.clip(radius + 0.5 - np.hypot(u - center[0], v - center[1]), 0, 1)[..., None]
    return np.rint(share * inside + (1 - share) * outside).astype(np.uint8)


def test_canny_matches_its_naive_twin():
    params = EdgelParams(low=10, high=16)
    image = smooth(np.random.default_rng(0).integers(0, 256, (30, 41, 3), np.uint8), 1.5, 1)
    gradient = color_gradient(image, params.chroma)
    edges = canny(gradient, params)
    c = params.chroma
    opponent = image @ np.array([[0.299, 0.587, 0.114], [c, -c, 0], [c / 2, c / 2, -c]]).T
    jacobian = np.stack(np.gradient(opponent, axis=(1, 0)), axis=-1)
    _, values, axes = np.linalg.svd(jacobian)
    rate = values[..., 0] * np.where(np.abs(axes[..., 0, 0]) > np.abs(axes[..., 0, 1]), 1, -1)
    np.testing.assert_allclose(gradient[1:-1, 1:-1], rate[1:-1, 1:-1], rtol=1e-3)
    size, expected = np.abs(gradient), np.zeros_like(edges)
    for v in range(2, 28):
        for u in range(2, 39):
            line = size[v, u - 1 : u + 2] if gradient[v, u] > 0 else size[v - 1 : v + 2, u]
            rival = max(size[v + a, u + b] for a in (-2, -1, 1, 2) for b in (-2, -1, 1, 2) if abs(a) != abs(b))
            if line.argmax() == 1 and size[v, u] >= max(params.low, params.inhibition * rival):
                expected[v, u] = STRONG if size[v, u] >= params.high else WEAK
    assert set(expected.ravel()) == {0, WEAK, STRONG}
    np.testing.assert_array_equal(edges, expected)


def test_weak_pixels_count_only_on_a_chain_with_a_strong_one():
    edges = np.zeros((9, 20), np.uint8)
    edges[2, 3:15] = edges[6, 3:15] = WEAK
    edges[2, 8] = STRONG
    assert straight_pieces(edges, 20.0, 1.0).tolist() == [[[3, 2], [14, 2]]]


@given(st.integers(0, 2**32 - 1), st.floats(0.02, 1), st.floats(2, 20))
def test_pieces_of_any_map_are_short_and_end_on_its_pixels(seed, density, longest):
    edges = (np.random.default_rng(seed).random((17, 23)) < density) * np.uint8(STRONG)
    pieces = straight_pieces(edges, longest, 1.0)
    lengths = np.linalg.norm(pieces[:, 0] - pieces[:, 1], axis=1)
    assert ((lengths > 0) & (lengths <= longest + 1e-4)).all()
    assert edges[pieces[..., 1].astype(int), pieces[..., 0].astype(int)].all()


def test_pieces_follow_a_long_spiral_within_the_tolerance():
    t, edges = np.linspace(3, 40, 4000), np.zeros((200, 200), np.uint8)
    cv2.polylines(edges, [np.rint(100 + 2 * t * [np.cos(t), np.sin(t)]).T.astype(np.int32)], False, STRONG)
    pieces = straight_pieces(edges, 12.0, 1.0)
    dense = np.linspace(pieces[:, 0], pieces[:, 1], 100).reshape(-1, 2)
    assert cKDTree(dense).query(np.argwhere(edges)[:, ::-1])[0].max() < 1.1


def test_edgels_of_a_disc_have_its_position_tangents_and_colours():
    edgels = group_curves(disc(), CurveParams(EdgelParams(gamma=1, side_offset=4))).edgels
    radial = edgels.points - (50.3, 40.6)
    assert np.abs(np.linalg.norm(radial, axis=1) - 25.2).max() < 0.15
    middle = (radial[::2] + radial[1::2]) / 2
    assert np.abs((middle * edgels.tangents[1::2]).sum(axis=1) / 25).max() < 0.06
    centre_is_left = middle[:, 1] * edgels.tangents[1::2, 0] > middle[:, 0] * edgels.tangents[1::2, 1]
    expected = np.where(centre_is_left[:, None, None], [INSIDE, OUTSIDE], [OUTSIDE, INSIDE])
    np.testing.assert_allclose(edgels.colors, expected, atol=2)


def test_side_colours_are_plain_rgb_under_any_gamma():
    colors = group_curves(disc(), CurveParams(EdgelParams(gamma=0.6, side_offset=4))).edgels.colors
    np.testing.assert_allclose(np.sort(colors[..., 0]), np.tile([40, 200], (len(colors), 1)), atol=3)


def test_only_the_default_sees_an_edge_between_colours_of_one_brightness():
    image = disc((200, 100, 100), (100, 151, 100))
    assert [curve.closed for curve in group_curves(image)] == [True]
    assert len(group_curves(image, "paper")) == 0


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (1, 50, 4), (50, 1), (4, 4, 3), (60, 80, 3)])
def test_blank_and_tiny_images_have_no_curves(shape, preset):
    curves = group_curves(np.full(shape, 77, np.uint8), preset)
    assert (list(curves), curves.points.shape, len(curves.cut(50))) == ([], (0, 2), 0)


def _read_only(image):
    return np.broadcast_to(image, image.shape)


@pytest.mark.parametrize(
    "convert",
    [
        lambda rgb: rgb[..., 0],
        lambda rgb: rgb[..., :1],
        lambda rgb: np.dstack([rgb, np.zeros_like(rgb[..., 0])]),
        lambda rgb: rgb.astype(np.uint16) * 257,
        lambda rgb: (rgb.astype(np.uint16) * 257).astype(">u2"),
        lambda rgb: np.rint(rgb * (4095 / 255)).astype(np.uint16),
        lambda rgb: rgb / 255,
        np.asfortranarray,
        _read_only,
    ],
)
def test_each_form_of_an_image_gives_the_same_curves(convert):
    rgb = disc((200,) * 3, (50,) * 3)
    assert len(group_curves(rgb)) == 1
    np.testing.assert_array_equal(group_curves(convert(rgb)).points, group_curves(rgb).points)


def test_a_mask_limits_canny_edge_maps_and_edgels():
    image, mask = disc(), np.zeros((80, 100), bool)
    mask[:, :50] = True
    edges = cv2.circle(np.zeros((80, 100), np.uint8), (50, 40), 25, 255)
    for source in ({}, {"edges": edges}, {"edgels": group_curves(image).edgels}):
        (half,) = group_curves(image, mask=mask, **source)
        assert not half.closed
        assert half.length == pytest.approx(np.pi * 25, abs=12)
        assert half.points[:, 0].max() < (57 if "edgels" in source else 50)


def test_edgels_may_come_as_rows_of_four_as_line_detectors_give_them():
    (curve,) = group_curves(edgels=np.array([[[0, 5, 10, 5]], [[22, 5, 12, 5]]]))
    assert sorted(curve.points[:, 0]) == [0, 10, 12, 22]
    assert len(group_curves(edgels=[])) == 0


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({}, "nothing to group"),
        ({"color": np.zeros((0, 5), np.uint8)}, "shape"),
        ({"color": np.zeros((3, 50, 50), np.uint8)}, "shape"),
        ({"color": np.full((5, 5), 200.0)}, "between 0 and 1"),
        ({"color": np.full((5, 5), np.nan)}, "between 0 and 1"),
        ({"color": np.broadcast_to(np.uint8(0), (9000, 9000))}, "limit"),
        ({"color": disc(), "mask": np.ones((8, 10))}, "mask is 10x8, but the image is 100x80"),
        ({"color": disc(), "params": "papre"}, "default, paper"),
        ({"edges": np.linspace(0, 1, 25).reshape(5, 5)}, "threshold"),
        ({"edges": np.eye(5), "edgels": []}, "not both"),
        ({"edgels": np.zeros((4, 3))}, "shape"),
        ({"edgels": [[0, 0, np.nan, 1]]}, "finite"),
        ({"edgels": np.zeros((30_000, 4))}, "too dense"),
    ],
)
def test_bad_input_is_refused_with_the_reason(arguments, reason):
    with pytest.raises(InputError, match=reason):
        group_curves(**arguments)


def test_colours_must_match_the_edgels():
    with pytest.raises(InputError, match=r"\(1, 2, 3\)"):
        Edgels(np.zeros((1, 2, 2)), np.zeros((2, 2, 3)))
