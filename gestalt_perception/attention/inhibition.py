"""Inhibition of return: fixate the most salient place, put it out of the running, and go on."""

import numpy as np

from gestalt_perception.kernels.jit import kernel
from gestalt_perception.types import Array

_DEPTH_REACH = 1.5  # times the radius; what lies farther before or behind a fixation is another thing


def pick_peaks(saliency: Array, depth: Array, *passes: tuple[Array, int]) -> Array:
    """Flat indices of fixations, in order, among the places with positive saliency.

    Each pass has a map of the inhibition's reach and a limit, and adds fixations until every place is near one of its
    own. The reach and `depth` are in cells of the map.
    """
    places = np.flatnonzero(saliency > 0)
    order = places[np.argsort(-saliency.ravel()[places], kind="stable")]
    picked = np.concatenate([order[_uninhibited(order, radius, depth, limit)] for radius, limit in passes])
    return np.array(list(dict.fromkeys(picked.tolist())), int)


@kernel
def _uninhibited(order: Array, radius: Array, depth: Array, limit: int) -> Array:
    height, width = radius.shape
    inhibited, chosen = np.zeros((height, width), np.bool_), np.zeros(order.size, np.bool_)
    for rank in range(order.size):
        y, x = divmod(order[rank], width)
        if inhibited[y, x]:
            continue
        chosen[rank] = True
        limit -= 1
        if limit == 0:
            break
        reach = radius[y, x]
        for v in range(max(y - int(reach), 0), min(y + int(reach) + 1, height)):
            for u in range(max(x - int(reach), 0), min(x + int(reach) + 1, width)):
                behind = (depth[v, u] - depth[y, x]) / _DEPTH_REACH
                inhibited[v, u] |= (v - y) ** 2 + (u - x) ** 2 + behind**2 <= reach**2
    return chosen
