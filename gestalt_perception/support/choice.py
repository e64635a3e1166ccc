"""The support: which planes things stand on, and where they end."""

import math

import cv2
import numpy as np

from gestalt_perception.geometry.heights import DOUBTED, MIN_STEP, RAISED, SUNKEN, is_doubted, lay_support
from gestalt_perception.geometry.level import level_frame
from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, kernel
from gestalt_perception.kernels.vectors import column, dot, row
from gestalt_perception.models.network import run_graph_network
from gestalt_perception.models.weights import Weights
from gestalt_perception.params import SupportParams
from gestalt_perception.support.containers import find_walls
from gestalt_perception.support.cues import SUPPORT, describe_planes
from gestalt_perception.support.planes import Planes, find_planes
from gestalt_perception.support.surface import follow_surface, without_support
from gestalt_perception.types import Array, Cloud, Support

_MIN_LOG_ODDS = -2.5  # below this even the likeliest plane is no support, as on top of a deep pile
_FURTHER_LOG_ODDS = 0.5
_PARALLEL = math.cos(math.radians(8))
_MIN_PIECE = 0.1  # of a plane's largest piece; smaller ones are other things that the plane happens to cut
_SCATTERED = 0.12  # of that larger plane, for the largest piece of the other
_GOODS = 0.6  # share of a plane that objects take up if it is their top
_OUTLINE_TOLERANCE = 0.005


def find_support(cloud: Cloud, params: SupportParams, weights: Weights) -> Support:
    """Choose the supports among the cloud's planes, by what stands on them and how they lie to one another."""
    found = find_planes(cloud)
    return choose_support(cloud, found, rate_planes(found, weights), params)


def rate_planes(found: Planes, weights: Weights) -> Array:
    """The log-odds of each plane's being a support."""
    return run_graph_network(weights[SUPPORT], describe_planes(found))[0]


def choose_support(cloud: Cloud, found: Planes, log_odds: Array, params: SupportParams) -> Support:
    """The best plane, and those parallel to it that rate well too."""
    planes = found.planes
    least = _MIN_LOG_ODDS
    if (up := _known_up(cloud, params)).any():
        upward = planes[:, :3] @ up / np.linalg.norm(up)
        log_odds[upward < math.cos(math.radians(params.up_tolerance_deg))] = least = -math.inf
    chosen: list[int] = []
    outlines = []
    for index in (-log_odds).argsort(kind="stable").tolist():
        if log_odds[index] <= (_FURTHER_LOG_ODDS if chosen else least):
            break
        if chosen and planes[index, :3] @ planes[chosen[0], :3] < _PARALLEL:
            continue
        if (index := _beneath(found, index)) in chosen:
            continue
        outline = _outline(found, index)
        if all(abs(outline.mean(axis=0) @ planes[k, :3] + planes[k, 3]) > MIN_STEP for k in chosen):
            chosen.append(index)
            outlines.append(outline)
    if not chosen:
        return without_support(cloud)
    walls, belief = find_walls(found, planes[chosen[0]]), float(log_odds.max())
    return follow_surface(cloud, planes[chosen], tuple(outlines), walls, belief, params.use_color)


def _beneath(found: Planes, index: int) -> int:
    """This plane, or a far larger one just under it: it is then the tops of flat things, or a stray piece."""
    planes, sizes = found.planes, found.sizes.tolist()
    cosines, heights = planes[:, :3] @ planes[index, :3], planes[:, :3] @ found.centres[index] + planes[:, 3]
    for k, (cosine, height) in enumerate(zip(cosines.tolist(), heights.tolist(), strict=True)):
        if k != index and sizes[k] > sizes[index] / 2 and cosine > _PARALLEL and -MIN_STEP / 3 < height < MIN_STEP:
            pieces = cv2.connectedComponentsWithStats((found.owner == index).view(np.uint8), connectivity=4)[2]
            if pieces[1:, cv2.CC_STAT_AREA].max() < _SCATTERED * sizes[k]:
                return k
    return index


def _known_up(cloud: Cloud, params: SupportParams) -> Array:
    """Up in the optical frame; zeros if nothing tells it."""
    pose = cloud.frame.pose
    return np.array(params.up) if pose is None else (params.up if any(params.up) else (0, 0, 1)) @ pose[:3, :3]


def _outline(found: Planes, index: int) -> Array:
    count, pieces = cv2.connectedComponents((found.owner == index).view(np.uint8))
    axes, offset = level_frame(found.planes[index : index + 1])[:2].astype(f32), found.planes[index, 3]
    corners = cv2.convexHull(_rim(pieces, count, found.points, axes), clockwise=False)
    simpler = cv2.approxPolyDP(corners, _OUTLINE_TOLERANCE, closed=True)
    return (simpler if len(simpler) > 2 else corners).reshape(-1, 2) @ axes - offset * found.planes[index, :3]


@kernel
def _rim(pieces: Array, count: int, points: Array, axes: Array) -> Array:
    """(n, 2) along the axes: the samples on the rims of the larger pieces of a plane."""
    (rows, columns), sizes, largest = pieces.shape, full((count,), 0, np.int64), 0
    for piece in pieces.flat:
        sizes[piece] += piece > 0
        largest = max(largest, sizes[piece])
    rim, found = empty((pieces.size, 2), f32), 0
    for y in range(rows):
        for x in range(columns):
            is_inner = 0 < y < rows - 1 and 0 < x < columns - 1
            is_inner = is_inner and min(pieces[y - 1, x], pieces[y + 1, x], pieces[y, x - 1], pieces[y, x + 1]) > 0
            if not is_inner and sizes[pieces[y, x]] >= _MIN_PIECE * largest:
                point = column(points, y * columns + x)
                rim[found, 0], rim[found, 1] = dot(row(axes, 0, 0), point), dot(row(axes, 1, 0), point)
                found += 1
    return rim[:found]


def settle_support(cloud: Cloud, support: Support, labels: Array) -> Support:
    """No support, if the segments of a working image have shown a doubted one to be the top of the goods."""
    if not is_doubted(support):
        return support
    on_plane = labels[(support.standing & (DOUBTED | RAISED | SUNKEN)) == DOUBTED]
    return lay_support(cloud, support.planes[:0]) if np.count_nonzero(on_plane) > _GOODS * on_plane.size else support
