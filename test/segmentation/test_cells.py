"""Cells and their borders on small random images, against naive twins."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from skimage.measure import label

from gestalt_perception.geometry.heights import LOW
from gestalt_perception.segmentation import cells as c
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.borders import measure_borders
from gestalt_perception.segmentation.pieces import KINDS, connect

SHAPES = [(8, 8), (25, 48), (37, 53)]


def planes(rng, shape):
    return rng.random((3, *shape), np.float32)


def naive_busy(standing, tile):
    (rows, columns), padded = standing.shape, np.pad(standing > 0, 3)
    tops, lefts = range(0, rows, tile), range(0, columns, tile)
    idle = np.array([[padded[y : y + tile + 6, x : x + tile + 6].sum() < 6 for x in lefts] for y in tops])
    places = label(idle, connectivity=1)
    return ~idle | (np.bincount(places.ravel())[places] <= 50)


@pytest.mark.parametrize("tile", [4, 6])
@pytest.mark.parametrize("density", [0.0, 0.03, 0.05])
def test_only_tiles_near_what_stands_out_and_small_places_between_them_are_clustered(tile, density):
    (y, x), rng = np.indices((101, 150)), np.random.default_rng(0)
    standing = ((rng.random(y.shape) < density * x / 60) | (abs(np.hypot(x - 30, y - 50) - 20) < 1)).astype(np.uint8)
    flat, busy = np.ones((3, *y.shape), np.float32), naive_busy(standing, tile)
    assert busy[50 // tile, 30 // tile] > busy[0, 0]
    found = c._cluster((flat, flat, flat[0], flat[0], standing), (0.2, 0.3, 180.0), tile)
    np.testing.assert_array_equal(found[:, 16:166] >= 0, busy[y // tile, x // tile])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("tile", [4, 6])
def test_clustering_equals_its_naive_twin(shape, tile):
    rng = np.random.default_rng(0)
    lab, normals, (depth, height, chance) = planes(rng, shape) * 30, planes(rng, shape) / 3, planes(rng, shape)
    depth, height, (y, x) = (0.8 + depth / 30) * (chance > 0.1), height / 50, np.indices(shape)
    standing = (rng.random(shape) < 0.1).astype(np.uint8)
    busy = naive_busy(standing, tile)
    found = c._cluster((lab, normals, depth, height, standing), (0.2, 0.3, 180.0), tile)

    on, step = (depth > 0) & busy[y // tile, x // tile], busy.shape[1] + 1
    features = (
        x,
        y,
        lab[0] * 0.2,
        *lab[1:] * 0.3,
        *normals * 10,
        np.log(depth + 1e-9) * 180,
        height.clip(0, LOW) / LOW * 10,
    )
    features, corners = np.dstack(features)[on], (y // tile * step + x // tile)[on, None] + [0, 1, step, step + 1]
    centre = ((y + tile // 2) // tile * step + (x + tile // 2) // tile)[on]
    for _ in range(c._ITERATIONS):
        means = np.full((corners.max() + 1, 10), 1e6)
        means[np.unique(centre)] = [features[centre == k].mean(axis=0) for k in np.unique(centre)]
        centre = corners[np.arange(len(centre)), ((features[:, None] - means[corners]) ** 2).sum(axis=2).argmin(axis=1)]
    found = found[:, 16 : 16 + shape[1]]
    assert (found[~on] == -1).all()
    assert np.mean(found[on] == centre * KINDS + (height[on] > LOW)) > 0.995


@pytest.mark.parametrize("shape", SHAPES)
def test_cells_are_the_connected_pieces_and_crumbs_join_a_neighbour(shape):
    rng = np.random.default_rng(0)
    clusters = rng.choice([-1, 0, 3], shape, p=(0.15, 0.55, 0.3))
    clusters[:, 11::12] = -1  # no cluster is wider
    depth = np.where(np.indices(shape)[0] < 5, 1, 2).astype(np.float32)
    pieces = label((clusters + 1) * depth.astype(int), connectivity=1)
    is_large = (np.bincount(pieces.ravel())[pieces] >= 5) & (pieces > 0)
    wide = np.pad(clusters, ((0, 0), (16, 32)), constant_values=-1).astype(np.float32)
    cells, count = connect(wide, depth, np.float32(260))
    np.testing.assert_array_equal(cells[is_large], np.unique(pieces[is_large], return_inverse=True)[1])
    assert count == cells.max() + 1
    assert (cells[pieces == 0] == -1).all()
    for y, x in np.argwhere(~is_large & (pieces > 0)):
        near = np.s_[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        assert cells[y, x] in (set(cells[near][is_large[near] & (depth[near] == depth[y, x])]) or {-1})


@pytest.mark.parametrize("shape", SHAPES)
def test_borders_and_outlines_equal_a_walk_along_each_line(shape):
    rng = np.random.default_rng(0)
    cells, points, lab = rng.integers(-1, 5, shape, np.int32), planes(rng, shape) + 1, planes(rng, shape) * 100
    holes = rng.random(shape) < 0.2
    holes[5:22, 10:30] = True
    cells[holes], points[:, holes] = -1, 0
    cloud = SimpleNamespace(points=points, normals=planes(rng, shape), lab=lab, camera=SimpleNamespace(fx=260))
    pairs, borders, outlines = measure_borders(cloud, lab[1], cells, 5)

    sums, expected = np.zeros((5, 5, 4)), np.zeros((6, 4))  # the last row takes the cell -1
    for images in ((cells, points[2], lab[0]), (cells.T, points[2].T, lab[0].T)):
        for line, depth, light in zip(*images, strict=True):
            seen, six = np.flatnonzero(depth), np.pad(light, 2, "edge") + 8
            for end, gap in ((seen[0], seen[0]), (seen[-1], len(line) - 1 - seen[-1])) if len(seen) else ():
                is_first, is_edge = end == seen[0] and gap == seen[0], gap < len(line) // 10
                expected[line[end], 2 if is_edge else int(gap > 0 or not is_first)] += 1
                expected[line[end], 3] += not is_edge and (gap > 14 or not is_first)
            for a, b in pairwise(seen):
                gap, (low, high) = b - a - 1, sorted(line[[a, b]])
                for cell in (low, high) if gap or low < 0 else ():
                    expected[cell] += not gap, gap > 0, 0, gap > 14
                if 0 <= low < high and gap <= 14:
                    step = (depth[b] - depth[a]) * 260 / depth[a] * (1 if line[a] == low else -1)
                    dark = min(six[a : a + 2].max(), six[b + 3 : b + 5].max()) / min(six[a + 2], six[b + 2]) - 1
                    sums[low, high] += 1, gap, step / (abs(step) + 3), dark / (abs(dark) + 0.08)
    np.testing.assert_array_equal(outlines, expected[:5])
    assert len(pairs) == np.count_nonzero(sums[..., 0])
    np.testing.assert_allclose(borders[:, [r.LENGTH, r.GAP, r.STEP, r.DARK_LINE]], sums[tuple(pairs.T)], atol=1e-3)
