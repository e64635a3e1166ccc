"""Masks from another segmenter, checked and brought to working resolution."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from gestalt_perception.goodness.patches import Patch, crop
from gestalt_perception.types import Array, Cloud, InputError

MAX_MASKS = 2000
_MAX_TAKEN = 0.5  # share of a mask that better ones may have taken; beyond it, it is another guess at the same thing


def mask_patches(cloud: Cloud, masks: Array) -> tuple[Array, list[Patch]]:
    """Which of (n, h, w) masks cover any depth, and the patches of those."""
    masks, shape = _as_array(masks), cloud.frame.depth.shape
    if masks.shape != (0,) and masks.shape[1:] != shape:
        raise InputError(f"masks must have the shape (n, {shape[0]}, {shape[1]}), not {masks.shape}")
    if masks.dtype.kind == "f" and not np.isin(masks, (0, 1)).all():
        raise InputError("the masks hold scores, not true and false: apply a threshold first")
    has_depth = (cloud.points[2] > 0).view(np.uint8)
    small = (_shrunk(cloud, mask.astype(np.bool_, copy=False).view(np.uint8)) for mask in masks)
    patches = [crop(mask) if cv2.countNonZero(mask & has_depth) else None for mask in small]
    return np.array([patch is not None for patch in patches], np.bool_), [patch for patch in patches if patch]


def working_labels(cloud: Cloud, masks: Array, rate: Callable[[Sequence[Patch]], Array]) -> tuple[Array, int]:
    """A uint16 image with the labels 1 to n, and n, from (n, h, w) masks or from an (h, w) image of any labels.

    Where masks overlap, the one that `rate` gives the higher goodness wins.
    """
    masks = _as_array(masks)
    if masks.ndim == 2:
        labels, count = _renumbered(cloud, masks)
    else:
        patches = mask_patches(cloud, masks)[1]
        count = _counted(len(patches))
        labels = _painted(cloud, patches)
        if np.count_nonzero(labels) < sum(cv2.countNonZero(patch.mask) for patch in patches):
            labels = _painted(cloud, [patches[i] for i in np.argsort(-rate(patches), kind="stable")])
    return labels * cloud.allowed, count


def _as_array(masks: Array) -> Array:
    if isinstance(masks, list | tuple) and len({np.shape(mask) for mask in masks}) > 1:
        raise InputError("the masks differ in shape: give each at the frame's size")
    return np.asarray(masks)


def _renumbered(cloud: Cloud, image: Array) -> tuple[Array, int]:
    height, width = cloud.frame.depth.shape
    if image.shape != (height, width):
        raise InputError(f"the label image is {image.shape[1]}x{image.shape[0]}, but the frame is {width}x{height}")
    if image.dtype.kind == "f" and (image != np.rint(image)).any():
        raise InputError("the label image holds scores, not whole numbers: apply a threshold first")
    small = _shrunk(cloud, image.astype(np.int32)).clip(0)
    values = np.union1d(0, small[np.diff(small, prepend=0) != 0])  # from the start of each run, which is quicker
    return np.searchsorted(values, small).astype(np.uint16), _counted(len(values) - 1)


def _painted(cloud: Cloud, patches: Sequence[Patch]) -> Array:
    labels = np.zeros(cloud.allowed.shape, np.uint16)
    for label, (mask, left, top) in enumerate(patches, 1):
        window = labels[top : top + mask.shape[0], left : left + mask.shape[1]]
        free = (mask > 0) & (window == 0)
        if np.count_nonzero(free) >= (1 - _MAX_TAKEN) * np.count_nonzero(mask):
            window[free] = label
    return labels


def _shrunk(cloud: Cloud, image: Array) -> Array:
    return cv2.resize(image, cloud.allowed.shape[::-1], interpolation=cv2.INTER_NEAREST)


def _counted(count: int) -> int:
    if count > MAX_MASKS:
        raise InputError(f"{count} masks are past the limit of {MAX_MASKS}: give one for each object")
    return count
