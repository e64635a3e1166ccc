"""Which superpixels belong to an arm that reaches into the view, a person's or a robot's.

An arm is a ridge that runs on to the image's border. A dark sleeve gives no depth, so a band without depth counts too.
"""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.jit import f32, kernel, loop_helper
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    bits,
    each,
    gather,
    load,
    lowest_bit,
    most,
    new_table,
    put_lanes,
    where,
)
from gestalt_perception.kernels.vectors import squash
from gestalt_perception.models.cues import Cues, Schema
from gestalt_perception.models.network import CueGraph
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.cues import NODE_CUES
from gestalt_perception.segmentation.pairs import PAIR_CUES
from gestalt_perception.segmentation.surroundings import SURROUNDING_CUES
from gestalt_perception.types import Array, Cloud

# Skin has a colour of its own. No other model reads one, so that none learns what colour objects are.
_ARM_CUES = Cues.of(
    color="red yellow",
    reach="ridge ridge_share ridge_length ridge_leaves ridge_void ridge_height ridge_rise ridge_lightness",
)
ARMS = Schema("arms", (NODE_CUES + SURROUNDING_CUES + _ARM_CUES, PAIR_CUES), (32, 32, 32))

_DIRECTIONS = np.array([[part(k * math.tau / 32) for k in range(32)] for part in (math.cos, math.sin)], f32)
_STEP, _STEPS = 0.025, 22  # metres, along a ridge
_SIDE = 0.075  # metres from its middle to where an arm has surely ended
_PROUD = 0.012  # by which it stands before its two sides
_MIN_PIXELS = 20


def describe_arms(cloud: Cloud, graph: CueGraph, summary: Array, unused: list[str]) -> CueGraph:
    """The superpixels' graph, with the tint of each, and the best ridge that starts at it."""
    cues = np.zeros((len(summary), len(_ARM_CUES)), f32)
    _describe(summary, cloud.points[2], cloud.seen, cloud.lab[0], cloud.camera.fx, cues)
    _ARM_CUES.blank(cues, unused)
    return graph._replace(nodes=np.concatenate([graph.nodes, cues], axis=1))


@kernel
def _describe(s: Array, depth: Array, seen: Array, light: Array, focal: float, out: Array) -> None:
    ridges, measured = new_table(out.shape[1] - 2, LANES), empty(depth.shape, f32)
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            measured[v, u] = depth[v, u] * f32(seen[v, u])
    for i in range(len(s)):
        stands_out = abs(s[i, r.HEIGHT]) > _PROUD / 3 or s[i, r.UNSEEN] > 0.3 or s[i, r.BELIEF] > 0
        scale = 3 / (s[i, r.LAB] + 16)
        out[i, 0], out[i, 1] = math.tanh(s[i, r.LAB + 1] * scale), math.tanh(s[i, r.LAB + 2] * scale)
        for first in range(0, _DIRECTIONS.shape[1] if s[i, r.COUNT] >= _MIN_PIXELS and stands_out else 0, LANES):
            way = load(_DIRECTIONS, (0, first)), load(_DIRECTIONS, (1, first))
            found = _follow(measured, light, (s[i, r.U], s[i, r.V]), way, s[i, r.POINT + 2], focal)
            if most(found[0]) > out[i, 2]:
                put_lanes(ridges, (0, 0), found)
                for k in range(len(ridges)):
                    out[i, 2 + k] = ridges[k, lowest_bit(bits(found[0] == most(found[0])))]


@loop_helper
def _follow(
    depth: Array, light: Array, at: tuple[float, float], way: tuple[Lanes, Lanes], start: float, focal: float
) -> tuple[Lanes, ...]:
    """The cues of the ridges along some rays. Each ends at the image's border, or once too much of it is no ridge."""
    u, v, z, is_going = each(at[0]), each(at[1]), each(start), each(1)
    steps = hits = voids = proud = lightness = leaves = each(0)
    while bits(is_going):
        scale = focal / z
        u, v = u + way[0] * _STEP * scale, v + way[1] * _STEP * scale
        across, down = way[1] * _SIDE * scale, -way[0] * _SIDE * scale
        here = _seen_at(depth, u, v)
        left = _seen_at(depth, u + across, v + down)
        right = _seen_at(depth, u - across, v - down)
        leaves, is_going = leaves | (is_going & (here < 0)), is_going & (here >= 0)
        sides, is_void = (left > 0) + (right > 0), here == 0
        behind = where(sides == 2, 2 * left * right / (left + right), max(left, right)) - here  # as on a plane
        hit, is_solid = (is_going & (is_void | (behind > _PROUD))) * sides * 0.5, is_going & (here > 0)
        z = where(is_solid & hit & (abs(here - z) < 0.15), here, z)
        proud = proud + is_solid * squash(max(behind, 0), 0.06)
        steps, hits, voids = steps + is_going, hits + hit, voids + (is_going & is_void)
        lightness += is_going * _seen_at(light, u, v)
        is_going = is_going & (steps < _STEPS) & (steps - hits < 1.599 + 0.3 * steps)
    n, runs_on = max(steps, 1), leaves | (steps == _STEPS)
    return (
        hits / (steps + 3) * where(runs_on, 1, 0.4), hits / n, steps / _STEPS, leaves, voids / n, proud / n,
        squash(start - z, 0.1), lightness / n / 100,
    )  # fmt: skip


@loop_helper
def _seen_at(image: Array, u: Lanes, v: Lanes) -> Lanes:
    """-1 outside the image."""
    is_inside = (u >= 0) & (u < image.shape[1]) & (v >= 0) & (v < image.shape[0])
    pixel = where(is_inside, math.floor(v) * image.shape[1] + math.floor(u), 0)
    return where(is_inside, gather(image, (0, 0), pixel), -1)
