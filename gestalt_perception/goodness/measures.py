"""The Gestalt measures of a segment. Each takes c figures and gives (c,) values in [0, 1], higher for a better one.

To add a measure, write its function, put it in `MEASURES`, and run `gestalt train`.
"""

import math
from collections.abc import Callable

import numpy as np

from gestalt_perception.geometry.color import COLOR_BINS, color_bin
from gestalt_perception.goodness.figures import ELEMENTS, MEAN, Figures
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, kernel
from gestalt_perception.kernels.lanes import LANES, counting, each, load_within, total, where
from gestalt_perception.types import Array

_PAIR_DISTANCES = (0.2, 3.0)  # r1 and r2 of the slides, in units of the square root of the area
_EDGE_MARGIN = 2  # pixels


def _dot(first: Array, second: Array) -> Array:
    return (first * second).sum(axis=0)


def good_continuation(figures: Figures) -> Array:
    """True borders are smooth: 1 less the mean curvature, where a right angle counts as 1."""
    return 1 - np.minimum(figures.curvature * f32(2 / math.pi), 1) @ MEAN


def color_contrast(figures: Figures) -> Array:
    """The colour differs on the two sides of a true border."""
    return (figures.contrast / (figures.contrast + 15)) @ MEAN


def plane_contrast(figures: Figures) -> Array:
    """The two sides of a true border lie in different planes, by depth or by orientation."""
    inside, outside = figures.inside, figures.outside
    offset = np.abs(_dot(inside.normals, outside.points - inside.points))
    difference = offset * 100 + np.abs(1 - _dot(inside.normals, outside.normals)) * 3
    known = (inside.points[2] > 0) & (outside.points[2] > 0)
    return (known * difference / (difference + 1)) @ MEAN / (known @ MEAN + f32(0.01))


def symmetry(figures: Figures) -> Array:
    """Pairs of contour elements that mirror each other."""
    return _pair_sum(figures.positions, figures.tangents, np.log1p(figures.contrast), figures.area, True)


def parallelism(figures: Figures) -> Array:
    """Pairs of contour elements that run side by side."""
    return _pair_sum(figures.positions, figures.tangents, np.log1p(figures.contrast), figures.area, False)


@kernel
def _pair_sum(positions: Array, tangents: Array, strength: Array, area: Array, mirrored: bool) -> Array:
    """The mean of ξ·λ, with ξ = cos²(γi ± γj) sin²γi sin²γj for the tangents' angles γ to the line between them."""
    out, sign = empty(area.shape, f32), f32(-1) if mirrored else f32(1)
    for k in range(area.size):
        near, far, sums = _PAIR_DISTANCES[0] ** 2 * area[k], _PAIR_DISTANCES[1] ** 2 * area[k], each(0)
        for j in range(0, ELEMENTS, LANES):
            x, y = load_within(positions, (0, k, j)), load_within(positions, (1, k, j))
            tx, ty = load_within(tangents, (0, k, j)), load_within(tangents, (1, k, j))
            weight = load_within(strength, (k, j))
            for i in range(min(j + LANES, ELEMENTS)):  # each pair once
                dx, dy, ux, uy = x - positions[0, k, i], y - positions[1, k, i], tangents[0, k, i], tangents[1, k, i]
                cos_i, sin_i, cos_j, sin_j = dx * ux + dy * uy, dx * uy - dy * ux, tx * dx + ty * dy, ty * dx - tx * dy
                square = dx * dx + dy * dy
                root = (cos_i * cos_j + sin_i * sin_j * sign) * sin_i * sin_j / (square * square + 1e-6)
                counts = (square > near) & (square < far) & (counting(j) > i)
                sums += where(counts, root * root * weight * strength[k, i], 0)
        out[k] = total(sums) / (total(sums) + ELEMENTS**2)
    return out


def color_uniqueness(figures: Figures) -> Array:
    """An object's colours are rare in the whole image: 1 less the intersection of the two Lab histograms."""
    return 1 - np.minimum(figures.histogram, _image_histogram(figures.cloud.lab)).sum(axis=1)


@kernel
def _image_histogram(lab: Array) -> Array:
    counts, samples = full((COLOR_BINS,), 0, f32), 0
    for y in range(0, lab.shape[1], 6):
        for x in range(0, lab.shape[2], 6):
            counts[color_bin(lab[0, y, x], lab[1, y, x], lab[2, y, x])] += 1
            samples += 1
    for k in range(COLOR_BINS):
        counts[k] /= samples
    return counts


def out_of_planeness(figures: Figures) -> Array:
    """An object stands out of the support plane, by height and by orientation."""
    difference = np.maximum(figures.heights[:, 1], 0) * 30 + figures.tilt
    return difference / (difference + 1)


def convexity(figures: Figures) -> Array:
    """The share of its convex hull that the segment fills."""
    return np.minimum(figures.area / figures.hull_area, 1)


def surroundedness(figures: Figures) -> Array:
    """The share of the contour that is clear of the image's edge."""
    height, width = figures.cloud.allowed.shape
    x, y = figures.positions
    return (np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y)) > _EDGE_MARGIN) @ MEAN


def enclosure(figures: Figures) -> Array:
    """The figure owns its border: what lies outside the contour is behind it."""
    inside, outside = figures.inside.points[2], figures.outside.points[2]
    step = (outside - inside) * ((inside > 0) & (outside > 0))
    return (step / (np.abs(step) + f32(0.015))) @ MEAN / 2 + f32(0.5)


def smallness(figures: Figures) -> Array:
    """The smaller region is the figure."""
    return 0.08 / (figures.radius + f32(0.08))


SLIDE_MEASURES = (
    good_continuation,
    color_contrast,
    plane_contrast,
    symmetry,
    parallelism,
    color_uniqueness,
    out_of_planeness,
)
MEASURES: tuple[Callable[[Figures], Array], ...] = (*SLIDE_MEASURES, convexity, surroundedness, enclosure, smallness)
