"""Putting a label image in another order."""

from collections.abc import Sequence

import numpy as np

from gestalt_perception.kernels.jit import kernel
from gestalt_perception.types import Array

_BLOCK = 128  # pixels; most blocks are all background, which vector code finds quickly


def relabel(labels: Array, order: Sequence[int], count: int) -> Array:
    """Of `count` segments, give the label i + 1 to the one that had `order[i] + 1`, and 0 to those left out."""
    if list(order) == list(range(count)):
        return labels
    table = np.zeros(count + 1, np.uint16)
    table[1:][list(order)] = range(1, len(order) + 1)
    return look_up(table, labels.ravel()).reshape(labels.shape)


@kernel
def look_up(table: Array, labels: Array) -> Array:
    """`table[labels]` for a flat image, several times faster."""
    out = np.empty_like(labels)
    for start in range(0, labels.size, _BLOCK):
        source, target, used = labels[start : start + _BLOCK], out[start : start + _BLOCK], labels.dtype.type(0)
        for i in range(source.size):
            used = max(used, source[i])
        target[:] = table[0]
        for i in range(source.size if used else 0):
            target[i] = table[source[i]]
    return out
