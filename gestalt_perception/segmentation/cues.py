"""The Gestalt cues on regions and on pairs of them, in four groups: layout, colour, depth and plane.

No cue changes when the camera rolls. A pair has mutual cues, and directed ones that change sign on the way back.
"""

import math

import numpy as np

from gestalt_perception.kernels.jit import f32, helper, kernel, unsigned
from gestalt_perception.kernels.rows import put, put_cues
from gestalt_perception.kernels.vectors import Vector, cross, dot, minus, norm, row, squash, times
from gestalt_perception.models.cues import Cues
from gestalt_perception.models.network import CueGraph
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.summary import FLATNESS, RADIUS, shared_color, spread
from gestalt_perception.types import Array, Cloud, Support

Values = tuple[float, ...]

_SIGHT_SAMPLES = 5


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
_MUTUAL = Cues.of(
    layout="length apart shared_outline gap cell_affinity seam one_piece",
    color="lightness_change hue_change tint_change shared_color shadow light_step hue_step wide_step",
    depth="distance gap_pixels gap_metres height_change step_size touch level seen_behind seen_before seen_nothing",
    plane="""parallel angle convexity most_over least_over far_over along_hinge hinge_offset hinge_mismatch bend
        convex_border""",
)
_DIRECTED = Cues.of(
    layout="more_outline larger",
    color="lighter more_textured",
    depth="step rise slope farther fine_rise",
    plane="over_balance over_pixels lean",
)
PAIR_CUES = _MUTUAL + _DIRECTED
_MUTUAL_COUNT = len(_MUTUAL)


def describe_regions(cloud: Cloud, support: Support, regions: r.Regions, summary: Array) -> CueGraph:
    """The cues of a region graph."""
    up = tuple(support.planes[0, :3].tolist()) if support.outlines else (0.0, 0.0, 0.0)
    perimeters = np.bincount(regions.pairs.ravel(), regions.borders[:, r.LENGTH].repeat(2), len(summary)) + 1.0
    perimeters += regions.sums[:, r.ON_OPEN : r.ON_EDGE + 1].sum(axis=1)
    graph = CueGraph(
        np.empty((len(summary), len(NODE_CUES)), np.float32),
        np.empty((2 * len(regions.pairs), len(PAIR_CUES)), np.float32),
        regions.pairs,
    )
    depth, focal = cloud.points[2], cloud.camera.fx
    _describe_nodes(
        summary, regions.maxima, perimeters, up, support.belief, cloud.noise, focal, depth.shape, graph.nodes
    )
    _describe_pairs(summary, regions.pairs, regions.borders, perimeters, up, focal, depth, graph.edges)
    return graph


@kernel
def _describe_nodes(
    s: Array,
    maxima: Array,
    perimeters: Array,
    up: Vector,
    belief: float,
    noise: float,
    focal: float,
    shape: tuple[int, int],
    out: Array,
) -> None:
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
            squash(spread(s, i, normal), 0.002), -dot(up, point) / norm(point),
        )  # fmt: skip
        own, ground = row(s, i, r.LAB), row(s, i, r.GROUND)
        change, tint = minus(own, ground), _tint_change(own, ground)
        standing = (
            squash(belief, 3.0), squash(s[i, r.ON_VOID] * outline, 0.1), squash(outline * pixel, 0.004),
            own[0] / 100, s[i, r.UNLIKE], squash(change[0] / (ground[0] + 16), 0.25),
            squash(math.sqrt(change[1] ** 2 + change[2] ** 2), 10.0), squash(tint, 0.1),
            s[i, r.UNSEEN], squash(s[i, r.HEIGHT], 0.0015),
            squash(s[i, r.HEIGHT] * count**0.25, 6 * noise * point[2] ** 2),
        )  # fmt: skip
        put_cues(out, i, 0, layout + color + depth + plane + standing)


@helper
def _tint_change(first: Vector, second: Vector) -> float:
    """Chroma over lightness changes little from a lit face to a shaded one."""
    tint = minus(times(first, 1 / (first[0] + 16)), times(second, 1 / (second[0] + 16)))
    return math.sqrt(tint[1] ** 2 + tint[2] ** 2)


@kernel
def _describe_pairs(
    s: Array, pairs: Array, borders: Array, perimeters: Array, up: Vector, focal: float, depth: Array, out: Array
) -> None:
    for edge in range(len(pairs)):
        i, j = unsigned(pairs[edge, 0]), unsigned(pairs[edge, 1])
        length = np.float64(borders[edge, r.LENGTH])
        share, pixel = 1 / max(length, 1.0), (s[i, r.POINT + 2] + s[j, r.POINT + 2]) / (2 * focal)
        own, other = length / perimeters[i], length / perimeters[j]
        layout = (
            squash(length, 8.0), np.float64(length == 0), own + other, squash(borders[edge, r.GAP] * share, 1.5),
            squash(borders[edge, r.AFFINITY] * share, 3.0), borders[edge, r.SEAM] * share,
            borders[edge, r.ONE_PIECE] * share,
        )  # fmt: skip
        sizes = (s[i, r.COUNT] - s[j, r.COUNT]) / (s[i, r.COUNT] + s[j, r.COUNT])
        color, to_color = _color_cues(s, i, j, borders, edge, share)
        space, to_space = _depth_cues(s, i, j, borders, edge, share, pixel, depth)
        plane, to_plane = _plane_cues(s, i, j, borders, edge, share, pixel, up)
        mutual, directed = layout + color + space + plane, (own - other, sizes, *to_color, *to_space, *to_plane)
        for side in range(2):
            put(out, 2 * edge + side, 0, mutual)
            put_cues(out, 2 * edge + side, _MUTUAL_COUNT, directed)
        if len(mutual) != _MUTUAL_COUNT:
            raise IndexError("the kernel's mutual cues are not those that are declared")
        for k in range(len(mutual), len(mutual) + len(directed)):
            out[2 * edge + 1, k] *= f32(-1)


@helper
def _color_cues(s: Array, i: int, j: int, borders: Array, edge: int, share: float) -> tuple[Values, Values]:
    first, second = row(s, i, r.LAB), row(s, j, r.LAB)
    change = minus(second, first)
    shadow = (borders[edge, r.LIGHT] * share + 5) / (min(first[0], second[0]) + 5) - 1
    mutual = (
        squash(abs(change[0]), 10.0), squash(math.sqrt(change[1] ** 2 + change[2] ** 2), 8.0),
        squash(_tint_change(first, second), 0.1), shared_color(s, i, s, j),
        squash(shadow, 0.1) if borders[edge, r.LENGTH] else 0.0,
        borders[edge, r.LIGHT_STEP] * share, borders[edge, r.HUE_STEP] * share, borders[edge, r.WIDE_STEP] * share,
    )  # fmt: skip
    return mutual, (squash(change[0], 15.0), squash(s[j, r.LIGHTNESS_SQUARE] - s[i, r.LIGHTNESS_SQUARE], 5.0))


@helper
def _depth_cues(
    s: Array, i: int, j: int, borders: Array, edge: int, share: float, pixel: float, depth: Array
) -> tuple[Values, Values]:
    across = minus(row(s, j, r.POINT), row(s, i, r.POINT))
    distance, rise = norm(across) + 1e-9, s[j, r.HEIGHT] - s[i, r.HEIGHT]
    line = times(across, 1 / distance)
    gap = distance - math.sqrt(3.0) * (spread(s, i, line) + spread(s, j, line))
    behind, before, missing = _look_between(s, i, j, depth)
    mutual = (
        squash(distance, 0.05), squash(gap / pixel, 3.0), squash(gap, 0.04), squash(abs(rise), 0.01),
        borders[edge, r.STEP_SIZE] * share, borders[edge, r.TOUCH] * share,
        squash(borders[edge, r.LEVEL] * share, 0.01), squash(behind / pixel, 1.5), squash(before / pixel, 2.0), missing,
    )  # fmt: skip
    return mutual, (
        borders[edge, r.STEP] * share,
        squash(rise, 0.02),
        rise / distance,
        squash(across[2], 0.02),
        squash(rise, 0.0015),
    )


@helper
def _look_between(s: Array, i: int, j: int, depth: Array) -> tuple[float, float, float]:
    """Along the line between two regions: how far the seen surface goes behind it and before it, and the holes."""
    behind = before = missing = 0.0
    first, second = 1 / s[i, r.POINT + 2], 1 / s[j, r.POINT + 2]
    for sample in range(_SIGHT_SAMPLES):
        t = (sample + 1) / (_SIGHT_SAMPLES + 1)
        u, v = s[i, r.U] + t * (s[j, r.U] - s[i, r.U]), s[i, r.V] + t * (s[j, r.V] - s[i, r.V])
        seen = depth[unsigned(v + 0.5), unsigned(u + 0.5)]
        if seen > 0:
            beyond = seen - 1 / (first + t * (second - first))
            behind, before = max(behind, beyond), max(before, -beyond)
        else:
            missing += 1 / _SIGHT_SAMPLES
    return behind, before, missing


@helper
def _plane_cues(
    s: Array, i: int, j: int, borders: Array, edge: int, share: float, pixel: float, up: Vector
) -> tuple[Values, Values]:
    across = minus(row(s, j, r.POINT), row(s, i, r.POINT))
    first, second, distance = row(s, i, r.NORMAL), row(s, j, r.NORMAL), norm(across) + 1e-9
    over_first, over_second = dot(first, across), -dot(second, across)  # both negative at a convex edge
    facing, hinge = dot(first, second), cross(first, second)
    sine = norm(hinge) + 1e-6
    axis = times(hinge, 1 / sine)
    along_first, along_second = spread(s, i, axis), spread(s, j, axis)  # faces of one box match along their edge
    mutual = (
        facing, squash(sine, 0.2), (over_first + over_second) / distance,
        squash(max(over_first, over_second) / pixel, 1.0), squash(min(over_first, over_second) / pixel, 2.0),
        squash(max(over_first, over_second), 0.02), abs(dot(axis, across)) / distance,
        squash(abs(dot(axis, across)), 0.015), abs(along_first - along_second) / (along_first + along_second),
        borders[edge, r.BEND] * share, borders[edge, r.CONVEX] * share,
    )  # fmt: skip
    lean = dot(minus(second, first), up)
    return mutual, ((over_first - over_second) / distance, squash((over_first - over_second) / pixel, 2.0), lean)
