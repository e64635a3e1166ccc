"""Masks as other segmenters make them: whole objects, parts, leaks, unions, shifted outlines and bare background."""

import cv2
import numpy as np

from gestalt_perception.types import Array

_KINDS = ("whole", "grown", "shrunk", "shifted", "part", "part", "leak", "leak", "union", "box", "blob", "background")


def flawed_masks(labels: Array, parts: Array, count: int, rng: np.random.Generator) -> list[Array]:
    """Up to `count` boolean masks made from the true labels. None is empty."""
    objects = np.flatnonzero(np.bincount(labels.ravel())[1:] > labels.size // 2000) + 1
    masks = []
    for kind in rng.choice(_KINDS if len(objects) else _KINDS[-2:], count):
        whole = labels == (rng.choice(objects) if len(objects) else 0)
        masks.append(_flawed(kind, whole.view(np.uint8), labels, parts, rng) > 0)
    return [mask for mask in masks if mask.any()]


def _flawed(kind: str, whole: Array, labels: Array, parts: Array, rng: np.random.Generator) -> Array:
    height, width = whole.shape
    v, u = np.nonzero(whole)
    size, pick = np.sqrt(len(u)), rng.integers(len(u))
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * int(min(rng.uniform(0, 0.2) * size, 15)) + 3,) * 2)
    if kind == "grown":
        return cv2.dilate(whole, brush)
    if kind == "shrunk":
        return cv2.erode(whole, brush)
    if kind == "shifted":
        return cv2.warpAffine(
            whole, np.column_stack([np.eye(2), rng.normal(0, 0.2 * size, 2).round()]), (width, height)
        )
    if kind == "part":
        across = rng.normal(size=2)
        return whole * (
            np.add.outer((np.arange(height) - v[pick]) * across[1], (np.arange(width) - u[pick]) * across[0]) > 0
        )
    if kind == "leak":
        return whole | _blob(whole, (u[pick], v[pick]), size, rng)
    if kind == "union":
        near = labels[(cv2.dilate(whole, brush, iterations=2) > whole) & (labels > 0)]
        return whole | (labels == rng.choice(near if len(near) else labels[labels > 0]))
    if kind == "box":
        return cv2.rectangle(np.zeros_like(whole), cv2.boundingRect(whole), (1,), cv2.FILLED)
    x, y = int(rng.integers(width)), int(rng.integers(height))
    if kind == "blob":
        return _blob(whole, (x, y), rng.uniform(0.03, 0.25) * width, rng) * (
            labels == 0 if rng.random() < 0.5 else True
        )
    return parts == parts[y, x] if kind == "background" else whole


def _blob(like: Array, centre: tuple[int, int], size: float, rng: np.random.Generator) -> Array:
    axes = (rng.uniform(0.2, 1.1, 2) * size + 1).astype(int).tolist()
    x, y = map(int, centre)
    return cv2.ellipse(np.zeros_like(like), (x, y), axes, rng.uniform(0, 180), 0, 360, (1,), cv2.FILLED)
