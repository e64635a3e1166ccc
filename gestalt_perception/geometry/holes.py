"""Bridging the holes within surfaces."""

from gestalt_perception.geometry.places import true_places
from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.types import Array

_MAX_HOLE = 16  # pixels of missing depth that are bridged between ends at nearly one depth
_MAX_FLAT_HOLE = 48  # and those within a plane, where a glass or a black thing may stand
_FLAT_PROBE = 6  # pixels beyond each end at which that plane must go on


def bridge_holes(depth: Array, has_depth: Array, step: int, focal: float) -> None:
    """Interpolate across holes whose two ends lie on one surface: along rows for a `step` of 1, or along columns."""
    flat = has_depth.ravel()
    _bridge(depth.ravel(), true_places(flat[step:] > flat[:-step]), depth.shape[1], step, f32(focal))


@kernel
def _bridge(depth: Array, holes: Array, width: int, step: int, focal: float) -> None:
    """`holes` has the last pixel of each."""
    length = width if step == 1 else depth.size // width
    for hole in holes:
        place, span = hole + step, 2
        i = place % width if step == 1 else place // width
        longest = min(i, _MAX_FLAT_HOLE + 1)
        while span <= longest and depth[unsigned(place - span * step)] <= 0:
            span += 1
        if span > longest:
            continue
        start = place - span * step
        begin, end = depth[start], depth[place]
        is_bridged = abs(end - begin) < (span + 1) * end / focal
        slope = (1 / end - 1 / begin) / span  # inverse depth is linear on a plane
        for k in (-_FLAT_PROBE, span + _FLAT_PROBE):
            if span > _MAX_HOLE + 1:
                seen = depth[start + k * step] if 0 <= i - span + k < length else 0
                is_bridged &= abs(seen - 1 / (1 / begin + slope * k)) < 2 * end / focal
        for k in range(1, span if is_bridged else 0):
            depth[unsigned(start + k * step)] = 1 / (1 / begin + slope * k)
