"""Cues on the larger whole that a superpixel is part of: an arm, a wall, a pile. Messages alone do not reach so far."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty
from gestalt_perception.kernels.graph import merge
from gestalt_perception.kernels.jit import f32, kernel
from gestalt_perception.kernels.rows import put_cues
from gestalt_perception.kernels.vectors import minus, norm, row, squash
from gestalt_perception.models.cues import Cues
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.summary import RADIUS, summarise
from gestalt_perception.types import Array

_WHOLE_CUES = Cues.of(
    surroundings="""size share radius off_centre belief on_edge near_edge height top bottom outside inside
        support_beneath drop_beneath unseen_beneath on_void unlike unseen fine_height sprawl
        centre_own centre_belief centre_rise"""
)
SURROUNDING_CUES = _WHOLE_CUES.under("thing") + _WHOLE_CUES.under("touching")
_MIN_TOUCH = 0.15  # share of a border along which two regions meet in space


def describe_surroundings(regions: r.Regions, summary: Array, image: Array, focal: float) -> Array:
    """Two sets of cues for each region: of the thing that the cells' edges suggest, and of all that touches it."""
    lengths, evidences = _evidence(summary, regions.pairs, regions.borders)
    cues, unbent = np.empty((2, len(summary), len(_WHOLE_CUES)), np.float32), np.zeros((len(summary), 3))
    for out, evidence in zip(cues, evidences, strict=True):
        groups, count = merge(regions.pairs, evidence, lengths, unbent, (0.0, 0.0), -1.0)
        sums, maxima = r.join_nodes(regions.sums, regions.maxima, groups, count)
        _describe(summarise(sums), maxima, groups, summary, image, focal, out)
    return np.concatenate(cues, axis=1)


@kernel
def _evidence(summary: Array, pairs: Array, borders: Array) -> tuple[Array, Array]:
    """Each border's length, and two numbers that are positive within a thing, and between raised things that touch."""
    out = empty((3, len(pairs)), f32)
    for k in range(len(pairs)):
        length = borders[k, r.LENGTH]
        is_raised = min(summary[pairs[k, 0], r.RAISED], summary[pairs[k, 1], r.RAISED]) > 0.5
        touch = is_raised and borders[k, r.TOUCH] > _MIN_TOUCH * length
        out[0, k], out[1, k], out[2, k] = length, borders[k, r.AFFINITY] / length, touch / length
    return out[0], out[1:]


@kernel
def _describe(
    wholes: Array, maxima: Array, groups: Array, summary: Array, image: Array, focal: float, out: Array
) -> None:
    for i in range(len(groups)):
        k = groups[i]
        size, off_centre = wholes[k, r.COUNT], norm(minus(row(summary, i, r.POINT), row(wholes, k, r.POINT)))
        # What lies at the centre of a container is something else.
        middle = image[int(wholes[k, r.V] + 0.5), int(wholes[k, r.U] + 0.5)]
        is_own, is_other = middle >= 0 and groups[middle] == k, middle >= 0 and groups[middle] != k
        cues = (
            math.log(size) / 4 - 1, summary[i, r.COUNT] / size, squash(wholes[k, RADIUS], 0.1), squash(off_centre, 0.1),
            squash(wholes[k, r.BELIEF], 3.0), squash(wholes[k, r.ON_EDGE] * math.sqrt(size), 0.3), maxima[k, 4] * 2.0,
            squash(wholes[k, r.HEIGHT], 0.1), squash(maxima[k, 0], 0.25), squash(-maxima[k, 1], 0.03),
            squash(maxima[k, 2], 0.1), squash(-maxima[k, 3], 0.05),
            wholes[k, r.BENEATH], wholes[k, r.BENEATH + 1], wholes[k, r.BENEATH + 2],
            squash(wholes[k, r.ON_VOID] * math.sqrt(size), 0.3), wholes[k, r.UNLIKE], wholes[k, r.UNSEEN],
            squash(wholes[k, r.HEIGHT], 0.002),
            squash(wholes[k, RADIUS] * focal / wholes[k, r.POINT + 2], math.sqrt(size)), is_own,
            squash(summary[middle, r.BELIEF], 3.0) * is_other,
            squash(summary[middle, r.HEIGHT] * (middle >= 0) - wholes[k, r.HEIGHT], 0.02),
        )  # fmt: skip
        put_cues(out, i, 0, cues)
