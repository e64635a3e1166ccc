"""The Gestalt cues on regions, in four groups: layout, colour, depth and plane. None changes when the camera rolls."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.jit import kernel, unsigned
from gestalt_perception.kernels.rows import put_cues
from gestalt_perception.kernels.vectors import Vector, dot, minus, norm, row, squash
from gestalt_perception.models.cues import Cues
from gestalt_perception.models.network import CueGraph
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.pairs import describe_pairs, tint_change
from gestalt_perception.segmentation.summary import FLATNESS, RADIUS, spread
from gestalt_perception.types import Array, Cloud, Support

NODE_CUES = Cues.of(
    layout="size compactness radius on_open on_hole on_edge off_centre near_edge belief pixel noise",
    color="lightness_spread chroma_spread chroma",
    depth="""low_height height height_spread raised top bottom just_outside far_outside inside distance wide_radius area
        support_beneath drop_beneath unseen_beneath""",
    plane="upright bend facing roughness elevation",
)
NODE_CUES += Cues.of(  # against the open support around it
    layout="support_belief on_void thickness",
    color="lightness unlike ground_lightness ground_hue ground_tint",
    depth="unseen fine_height pooled_height",
)


def describe_regions(cloud: Cloud, support: Support, regions: r.Regions, summary: Array) -> CueGraph:
    """The cues of a region graph."""
    up = tuple(support.planes[0, :3].tolist()) if support.outlines else (0.0, 0.0, 0.0)
    depth, focal, (_, maxima, pairs, borders) = cloud.points[2], cloud.camera.fx, regions
    nodes, perimeters = np.empty((len(summary), len(NODE_CUES)), np.float32), _perimeters(summary, pairs, borders)
    _describe_nodes(summary, maxima, perimeters, up, support.belief, cloud.noise, focal, depth.shape, nodes)
    return CueGraph(nodes, describe_pairs(summary, pairs, borders, perimeters, up, focal, depth), pairs)


@kernel
def _perimeters(s: Array, pairs: Array, borders: Array) -> Array:
    out = empty((len(s),), np.float64)
    for i in range(len(s)):
        out[i] = 1 + (s[i, r.ON_OPEN] + s[i, r.ON_HOLE] + s[i, r.ON_EDGE]) * s[i, r.COUNT]
    for edge in range(len(pairs)):
        for side in range(2):
            out[unsigned(pairs[edge, side])] += borders[edge, r.LENGTH]
    return out


@kernel
def _describe_nodes(
    s: Array, maxima: Array, perimeters: Array, up: Vector, belief: float, noise: float, focal: float,
    shape: tuple[int, int], out: Array,
) -> None:  # fmt: skip
    for i in range(len(s)):
        point, normal, count = row(s, i, r.POINT), row(s, i, r.NORMAL), s[i, r.COUNT]
        outline, pixel = count / perimeters[i], point[2] / focal
        off_centre = math.sqrt((s[i, r.U] / shape[1] - 0.5) ** 2 + (s[i, r.V] / shape[0] - 0.5) ** 2)
        layout = (
            math.log(count) / 4 - 1, math.sqrt(count) / perimeters[i] * 4, squash(s[i, RADIUS], 0.05),
            s[i, r.ON_OPEN] * outline, s[i, r.ON_HOLE] * outline, squash(s[i, r.ON_EDGE] * outline, 0.1),
            off_centre, maxima[i, 4] * 2.0, squash(s[i, r.BELIEF], 3.0),
            squash(pixel, 0.003), squash(noise * point[2] ** 2, 0.001),
        )  # fmt: skip
        color = (
            squash(s[i, r.LIGHTNESS_SQUARE], 8.0), squash(s[i, r.CHROMA_SQUARE], 6.0),
            squash(math.sqrt(s[i, r.LAB + 1] ** 2 + s[i, r.LAB + 2] ** 2), 20.0),
        )  # fmt: skip
        depth = (
            squash(s[i, r.HEIGHT], 0.008), squash(s[i, r.HEIGHT], 0.15), squash(s[i, r.HEIGHT_SQUARE], 0.01),
            s[i, r.RAISED], squash(maxima[i, 0], 0.2), squash(-maxima[i, 1], 0.03),
            squash(maxima[i, 2], 0.03), squash(maxima[i, 2], 0.2), squash(-maxima[i, 3], 0.06),
            squash(point[2], 1.0), squash(s[i, RADIUS], 0.2), squash(count * pixel**2, 0.02),
            s[i, r.BENEATH], s[i, r.BENEATH + 1], s[i, r.BENEATH + 2],
        )  # fmt: skip
        plane = (
            dot(normal, up), squash(1 - s[i, FLATNESS], 0.04), -dot(normal, point) / norm(point),
            squash(spread(row(s, i, r.SQUARES), row(s, i, r.SQUARES + 3), normal), 0.002),
            -dot(up, point) / norm(point),
        )  # fmt: skip
        own, ground = row(s, i, r.LAB), row(s, i, r.GROUND)
        change, tint = minus(own, ground), tint_change(own, ground)
        standing = (
            squash(belief, 3.0), squash(s[i, r.ON_VOID] * outline, 0.1), squash(outline * pixel, 0.004),
            own[0] / 100, s[i, r.UNLIKE], squash(change[0] / (ground[0] + 16), 0.25),
            squash(math.sqrt(change[1] ** 2 + change[2] ** 2), 10.0), squash(tint, 0.1),
            s[i, r.UNSEEN], squash(s[i, r.HEIGHT], 0.0015),
            squash(s[i, r.HEIGHT] * math.sqrt(math.sqrt(count)), 6 * noise * point[2] ** 2),
        )  # fmt: skip
        put_cues(out, i, 0, layout + color + depth + plane + standing)
