"""Which superpixels belong to an arm that reaches into the view, a person's or a robot's.

An arm is a ridge that runs on to the image's border. A dark sleeve gives no depth, so a band without depth counts too.
"""

import math

import numpy as np

from gestalt_perception.kernels.jit import f32, kernel, loop_helper, unsigned
from gestalt_perception.kernels.rows import put_cues
from gestalt_perception.kernels.vectors import squash
from gestalt_perception.models.cues import Cues, Schema
from gestalt_perception.models.network import CueGraph
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.cues import NODE_CUES, PAIR_CUES
from gestalt_perception.segmentation.surroundings import SURROUNDING_CUES
from gestalt_perception.types import Array, Cloud

# Skin has a colour of its own. No other model reads one, so that none learns what colour objects are.
_ARM_CUES = Cues.of(
    color="red yellow",
    reach="ridge ridge_share ridge_length ridge_leaves ridge_void ridge_height ridge_rise ridge_lightness",
)
ARMS = Schema("arms", (NODE_CUES + SURROUNDING_CUES + _ARM_CUES, PAIR_CUES), (32, 32, 32))

Ridge = tuple[float, float, float, float, float, float, float, float]

_DIRECTIONS = np.array([(math.cos(k * math.tau / 32), math.sin(k * math.tau / 32)) for k in range(32)], f32)
_STEP, _STEPS = 0.025, 22  # metres, along a ridge
_SIDE = 0.075  # metres from its middle to where an arm has surely ended
_PROUD = 0.012  # by which it stands before its two sides
_MIN_PIXELS = 20


def describe_arms(cloud: Cloud, graph: CueGraph, summary: Array, unused: list[str]) -> CueGraph:
    """The superpixels' graph, with the tint of each, and the best ridge that starts at it."""
    cues = np.zeros((len(summary), len(_ARM_CUES)), f32)
    _describe(summary, cloud.points[2], cloud.seen, cloud.lab[0], cloud.camera.fx, cues)
    _ARM_CUES.blank(cues, unused)
    return graph._replace(nodes=np.hstack([graph.nodes, cues]))


@kernel
def _describe(s: Array, depth: Array, seen: Array, light: Array, focal: float, out: Array) -> None:
    for i in range(len(s)):
        stands_out = abs(s[i, r.HEIGHT]) > _PROUD / 3 or s[i, r.UNSEEN] > 0.3 or s[i, r.BELIEF] > 0
        best = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        for k in range(len(_DIRECTIONS) if s[i, r.COUNT] >= _MIN_PIXELS and stands_out else 0):
            way = _DIRECTIONS[k, 0], _DIRECTIONS[k, 1]
            ridge = _follow(depth, seen, light, (s[i, r.U], s[i, r.V]), way, s[i, r.POINT + 2], focal)
            best = ridge if ridge[0] > best[0] else best
        scale = 3 / (s[i, r.LAB] + 16)
        put_cues(out, i, 0, (math.tanh(s[i, r.LAB + 1] * scale), math.tanh(s[i, r.LAB + 2] * scale), *best))


@loop_helper
def _follow(
    depth: Array,
    seen: Array,
    light: Array,
    at: tuple[float, float],
    way: tuple[float, float],
    start: float,
    focal: float,
) -> Ridge:
    """The cues of the ridge along one ray. It ends at the image's border, or once too much of it is no ridge."""
    (u, v), z = at, start
    steps = hits = voids = proud = lightness = leaves = 0.0
    while steps < _STEPS and steps - hits < 1.6 + 0.3 * steps:
        scale = focal / z
        u, v = u + way[0] * _STEP * scale, v + way[1] * _STEP * scale
        here = _depth_at(depth, seen, u, v)
        if here < 0:
            leaves = 1.0
            break
        across, down = way[1] * _SIDE * scale, -way[0] * _SIDE * scale
        left, right = _depth_at(depth, seen, u + across, v + down), _depth_at(depth, seen, u - across, v - down)
        sides = (left > 0) + (right > 0)
        if here == 0:
            hit, voids = sides / 2, voids + 1
        else:
            behind = (2 * left * right / (left + right) if sides == 2 else max(left, right)) - here  # as on a plane
            hit, proud = (behind > _PROUD) * sides / 2, proud + squash(max(behind, 0.0), 0.06)
            z = here if hit and abs(here - z) < 0.15 else z
        steps, hits, lightness = steps + 1, hits + hit, lightness + light[unsigned(v), unsigned(u)]
    n, runs_on = max(steps, 1.0), leaves or steps == _STEPS
    return (
        hits / (steps + 3) * (1.0 if runs_on else 0.4), hits / n, steps / _STEPS, leaves, voids / n, proud / n,
        squash(start - z, 0.1), lightness / n / 100,
    )  # fmt: skip


@loop_helper
def _depth_at(depth: Array, seen: Array, u: float, v: float) -> float:
    """0 where none was measured, and -1 outside the image."""
    if not (0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]):
        return -1.0
    return depth[unsigned(v), unsigned(u)] * np.float64(seen[unsigned(v), unsigned(u)])
