"""Inhibition of return: fixate the most salient place, put it out of the running, and go on."""

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, kernel, unsigned
from gestalt_perception.kernels.lanes import LANES, counting, load_within, store_within
from gestalt_perception.types import Array

_DEPTH_REACH = 1.5  # times the radius; what lies farther before or behind a fixation is another thing


def pick_peaks(saliency: Array, depth: Array, *passes: tuple[Array, int], focal: float = 0) -> Array:
    """Flat indices of fixations, in order, among the places with positive saliency.

    Each pass has a map of the inhibition's reach and a limit, and adds fixations until every place is near one of its
    own. The reach and `focal` are in cells of the map.
    """
    keys = _keys(saliency.astype(f32, copy=False).ravel().view(np.int32))
    keys.sort()
    picked, is_picked, count = np.empty(len(keys) + 1, np.int64), np.zeros(saliency.size, np.bool_), 0
    for radius, limit in passes:
        count += _pick(keys, radius, depth, f32(focal), limit, is_picked, picked[count:])
    return picked[:count]


@kernel
def _keys(saliency_bits: Array) -> Array:
    """Numbers that sort by falling saliency, and end in the place. Positive floats are in the order of their bits."""
    keys, count = empty(saliency_bits.shape, np.int64), 0
    for place in range(keys.size):
        keys[unsigned(count)] = place - (saliency_bits[place] << 32)
        count += saliency_bits[place] > 0
    return keys[:count]


@kernel
def _pick(keys: Array, radius: Array, depth: Array, focal: float, limit: int, is_picked: Array, picked: Array) -> int:
    """Write and count the places that no earlier pass has picked."""
    (height, width), inhibited, count = radius.shape, full(radius.shape, 0, f32), 0
    for key in keys:
        place = key & 0xFFFFFFFF
        if inhibited.flat[place]:
            continue
        picked[count], count, limit = place, count + (not is_picked[place]), limit - 1
        is_picked[place] = True
        if limit == 0:
            break
        y, x = divmod(place, width)
        reach, own = radius[y, x], depth[y, x]
        for v in range(max(y - int(reach), 0), min(y + int(reach) + 1, height)):
            for u in range(max(x - int(reach), 0), min(x + int(reach) + 1, width), LANES):
                across, z = counting(u - x), load_within(depth, (v, u))
                behind = (z - own) / (z + own + 1e-9) * (2 * focal / _DEPTH_REACH)
                is_near = across * across + behind * behind <= reach * reach - (v - y) * (v - y)
                store_within(inhibited, (v, u), load_within(inhibited, (v, u)) | is_near)
    return count
