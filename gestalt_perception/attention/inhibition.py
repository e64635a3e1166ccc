"""Inhibition of return: fixate the most salient place, put it out of the running, and go on."""

import numpy as np

from gestalt_perception.geometry.places import true_places
from gestalt_perception.kernels.jit import f32, kernel
from gestalt_perception.kernels.lanes import LANES, counting, load_within, store_within
from gestalt_perception.types import Array

_DEPTH_REACH = 1.5  # times the radius; what lies farther before or behind a fixation is another thing


def pick_peaks(saliency: Array, depth: Array, *passes: tuple[Array, int]) -> Array:
    """Flat indices of fixations, in order, among the places with positive saliency.

    Each pass has a map of the inhibition's reach and a limit, and adds fixations until every place is near one of its
    own. The reach and `depth` are in cells of the map.
    """
    values = saliency.astype(f32, copy=False).ravel()
    places = true_places(values > 0)
    keys = places - (
        values[places].view(np.int32).astype(np.int64) << 32
    )  # positive floats are in the order of their bits
    keys.sort()  # which is several times faster than a stable `argsort`
    order, picked = keys & 0xFFFFFFFF, np.empty(len(keys), np.int64)
    found: list[int] = []
    for radius, limit in passes:
        found += picked[: _pick(order, radius, depth, limit, np.zeros(radius.shape, np.uint8), picked)].tolist()
    return np.array(list(dict.fromkeys(found)), int)


@kernel
def _pick(order: Array, radius: Array, depth: Array, limit: int, inhibited: Array, picked: Array) -> int:
    (height, width), count = radius.shape, 0
    for place in order:
        if inhibited.flat[place]:
            continue
        picked[count], count = place, count + 1
        if count == limit:
            break
        y, x = divmod(place, width)
        reach = radius[y, x]
        for v in range(max(y - int(reach), 0), min(y + int(reach) + 1, height)):
            for u in range(max(x - int(reach), 0), min(x + int(reach) + 1, width), LANES):
                across, behind = counting(u - x), (load_within(depth, (v, u)) - depth[y, x]) * (1 / _DEPTH_REACH)
                is_near = across * across + behind * behind <= reach * reach - (v - y) * (v - y)
                store_within(inhibited, (v, u), load_within(inhibited, (v, u)) | is_near)
    return count
