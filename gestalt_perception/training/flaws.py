"""What cameras lose, beyond the simulator's sensors. Each model sees a sample with other flaws."""

import cv2
import numpy as np

from gestalt_perception.evaluation.cameras import punch_holes
from gestalt_perception.training.samples import Sample
from gestalt_perception.types import Array, Camera

_BLANK_SHARE, _GREY_SHARE = 0.03, 0.06
_DEVELOPED_SHARE = 0.6
_HOLES_SHARE, _DARK_SHARE, _SHORT_SHARE = 0.1, 0.14, 0.1
_BLACK_SHARE, _RIPPLED_SHARE, _THIN_SHARE, _MASKED_SHARE = 0.1, 0.12, 0.4, 0.015
_THIN = np.ones((5, 5), np.uint8)  # working pixels
_FAR = 0.9  # metres


def flawed(sample: Sample, rng: np.random.Generator) -> Sample:
    """The sample mirrored, without colour, with holes, or with worse depth, each by chance."""
    sample = _mirrored(sample) if rng.random() < 0.5 else sample
    color, depth, chance = sample.color, sample.depth, rng.random()
    if chance < _BLANK_SHARE:
        color = np.full_like(color, rng.integers(256))
    elif chance < _BLANK_SHARE + _GREY_SHARE:
        color = cv2.cvtColor(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    elif rng.random() < _DEVELOPED_SHARE:
        color = _developed(color, rng)
    if rng.random() < _HOLES_SHARE:
        depth = punch_holes(depth, rng.uniform(0.03, 0.25), int(rng.integers(2, 12)), rng)
    if rng.random() < _DARK_SHARE:  # whole surfaces of the background, the support too, that are dark or shiny
        lost = rng.random(sample.parts.max() + 1) < 0.35
        remnant = punch_holes(depth, rng.uniform(0.6, 1), int(rng.integers(4, 60)), rng)
        depth = np.where(lost[sample.parts] & (sample.labels == 0), remnant, depth)
    if rng.random() < _SHORT_SHARE and sample.labels.any():  # a sensor that sees little beyond the objects
        depth = depth * (depth < sample.depth[sample.labels > 0].max() + rng.uniform(0.05, 0.5))
    if rng.random() < _BLACK_SHARE and sample.labels.any():  # one thing is black, and gives no depth
        thing = sample.labels == rng.choice(np.unique(sample.labels[sample.labels > 0]))
        shade = cv2.resize(1 - thing * np.float32(rng.uniform(0.8, 0.95)), color.shape[1::-1])
        color, depth = (color * shade[..., None]).astype(np.uint8), depth * ~thing
    if rng.random() < _RIPPLED_SHARE * (1 + 3 * (np.median(depth[::8, ::8]) > 2 * _FAR)):
        depth = _rippled(depth, rng.uniform(0.012, 0.06), rng.uniform(0.05, 0.16))
    if rng.random() < _THIN_SHARE:
        depth = _without_thin_things(depth, sample.labels)
    if rng.random() < _MASKED_SHARE and sample.labels.any():  # depth that was cut to some of the objects
        is_kept = (rng.random(sample.labels.max() + 1) < rng.choice((0, 1))) & (np.arange(sample.labels.max() + 1) > 0)
        is_kept[rng.choice(sample.labels[sample.labels > 0])] = True
        depth = depth * is_kept[sample.labels]
    return sample._replace(color=color, depth=depth)


def _developed(color: Array, rng: np.random.Generator) -> Array:
    """The picture as another camera's firmware would give it: brighter, harder, tinted and perhaps sharpened."""
    gains = np.exp(rng.normal(0.15, 0.2) + rng.normal(0, 0.06, 3))
    curve = np.clip(np.linspace(0, 1, 256)[:, None, None] * gains, 0, 1) ** np.exp(rng.normal(0.05, 0.22))
    color = cv2.LUT(color, np.rint(255 * curve).astype(np.uint8))
    if (amount := rng.uniform(-1, 1.2)) > 0:
        color = cv2.addWeighted(color, 1 + amount, cv2.blur(color, (3, 3)), -amount, 0)
    return color


def _rippled(depth: Array, period: float, strength: float) -> Array:
    """Stereo prefers whole disparities, which lays ridges across a floor. `period` is one of them, in 1 / m."""
    disparity = 1 / (np.maximum(depth, np.float32(0.01)) * period)
    return (depth > 0) / ((disparity - strength * np.sin(2 * np.pi * disparity)) * period)


def _without_thin_things(depth: Array, labels: Array) -> Array:
    """Depth in which distant things that are thin all along have melted into what they lie on."""
    things = (labels > 0).view(np.uint8)
    cores = np.bincount(labels[cv2.erode(things, _THIN) > 0], minlength=labels.max() + 1)
    is_thin = cores < 0.1 * np.bincount(labels.ravel())
    is_thin[0] = False
    ground = ((cv2.dilate(things, _THIN) == 0) & (depth > 0)).astype(np.float32)
    weight = cv2.blur(ground, (21, 21))
    level = cv2.blur(depth * ground, (21, 21)) / (weight + 1e-6)
    grain = np.roll(np.clip((depth - level) * ground, -0.005, 0.005), (9, 9), (0, 1))
    melts = (cv2.dilate(is_thin[labels].view(np.uint8), _THIN) > 0) & (weight > 0.3) & (np.abs(depth - level) < 0.015)
    return np.where(melts & (depth > _FAR), level + grain + 0.15 * (depth - level), depth)


def _mirrored(sample: Sample) -> Sample:
    color, depth, camera, *truth, supports = sample
    camera = Camera(camera.fx, camera.fy, color.shape[1] - 1 - camera.cx, camera.cy)
    labels, parts, arms = (image[:, ::-1].copy() for image in truth)
    return Sample(cv2.flip(color, 1), cv2.flip(depth, 1), camera, labels, parts, arms, supports * (-1, 1, 1, 1))
