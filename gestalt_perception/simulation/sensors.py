"""What cameras do to a perfect picture. A sensor's traits last through a sequence; its noise is new in each frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

from gestalt_perception.simulation.world import Rng, log_uniform
from gestalt_perception.types import Array

_FARTHEST = 8.0


@cache
def _white() -> Array:
    return np.random.default_rng(0).standard_normal((1024, 1024), np.float32)


@lru_cache(maxsize=4)
def _grid(shape: tuple[int, int]) -> Array:
    return np.indices(shape, np.float32)


@dataclass(frozen=True, eq=False)
class Exposure:
    """The truth that a depth sensor is given, and its two sources of chance."""

    depth: Array  # 0 where the ray hits nothing
    facing: Array  # cosine of the angle of incidence
    dropout: Array  # of the material
    focal: float
    traits: Rng
    chance: Rng
    waviness: float = 1.0  # scales the noise of stereo

    @property
    def pixel(self) -> float:
        """The size of a VGA pixel in this image's pixels."""
        return self.depth.shape[1] / 640

    def noise(self, grain: float, rng: Rng | None = None) -> Array:
        """Noise of about unit deviation, in blobs of this many VGA pixels."""
        height, width = self.depth.shape
        columns = min(math.ceil(640 / grain) + 1, width)
        rows = min(math.ceil(columns * height / width), 1000)
        top, left = (rng or self.chance).integers((1024 - rows, 1024 - columns))
        patch = _white()[top : top + rows, left : left + columns]
        return cv2.resize(patch, (width, height), interpolation=cv2.INTER_CUBIC if grain > 6 else cv2.INTER_LINEAR)

    def ragged(self, image: Array, amount: float, grain: float) -> Array:
        """The image with each pixel taken from a little way off."""
        v, u = _grid(self.depth.shape)
        amount *= self.pixel
        u, v = cv2.scaleAdd(self.noise(grain), amount, u), cv2.scaleAdd(self.noise(grain), amount, v)
        return cv2.remap(image, u, v, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

    def lost(self, grain: float, baseline: float) -> Array:
        """Where the sensor sees nothing: at grazing angles, on difficult materials and in the projector's shadow."""
        grazing, severity = self.traits.uniform(0.03, 0.28), self.traits.choice([0.3, 0.7, 1, 1.4])
        margin = np.minimum((self.facing - grazing) * 14, 4.2 + 1.5 * self.facing - 5.5 * severity * self.dropout**0.5)
        lost = 0.7 * (self.noise(grain) + self.noise(7 * grain, self.traits)) > margin
        if baseline:
            way = int(self.traits.choice([-1, 1]))
            inverse = self.nearness()[:, ::way]
            column = np.arange(inverse.shape[1], dtype=np.float32) + self.focal * baseline * inverse
            lost |= (np.maximum.accumulate(column, axis=1) > column + 0.7)[:, ::way]
        return lost | (self.depth == 0)

    def nearness(self) -> Array:
        """Inverse depth, which is linear across a plane."""
        return 1 / np.where(self.depth > 0, self.depth, np.float32(2 * _FARTHEST))

    def fattened(self, nearness: Array, most: int) -> Array:
        """Near things grown over their background by up to this many VGA pixels."""
        side = 2 * round(self.traits.integers(most + 1) * self.pixel) + 1
        grown = cv2.dilate(nearness, np.ones((side, side), np.uint8))
        return np.where(grown > 1.03 * nearness, grown, nearness)

    def smoothed(self, nearness: Array, sigma: float, jump: float) -> Array:
        """Creases and small steps blurred; steps of more than the share `jump` of the depth stay sharp."""
        blurred = cv2.GaussianBlur(nearness, (0, 0), sigma * self.pixel)
        return np.where(cv2.absdiff(blurred, nearness) < jump * nearness, blurred, nearness)


def _structured_light(shot: Exposure) -> Array:
    """Kinect and Xtion: disparity in steps of an eighth of a pixel, ragged edges, and shadows on one side."""
    traits = shot.traits
    step = traits.uniform(0.0015, 0.0032)
    nearness = shot.smoothed(shot.fattened(shot.nearness(), 2), traits.uniform(1, 3.2), traits.uniform(0.005, 0.015))
    nearness += shot.noise(traits.uniform(2, 5)) * (step * traits.uniform(0.2, 0.55))
    depth = 1 / (np.rint(nearness / step) * step)
    depth[shot.lost(4, traits.uniform(0.02, 0.075))] = 0
    if traits.random() < 0.5:
        edges = cv2.morphologyEx(nearness, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0.04 * nearness
        depth[edges & (shot.noise(9) > traits.uniform(-1, 1))] = 0
    return shot.ragged(depth, traits.uniform(0.5, 1.4), traits.uniform(2, 5))


def _stereo(shot: Exposure) -> Array:
    """RealSense and its kin: waves of a few millimetres, fat and smeared edges, and holes that may be filled."""
    traits = shot.traits
    nearness = shot.ragged(shot.fattened(shot.nearness(), 3), traits.uniform(0.5, 2), traits.uniform(6, 14))
    lost = shot.lost(8, traits.uniform(0.01, 0.055))
    if traits.random() < 0.3:
        nearness = np.where(lost, cv2.erode(cv2.blur(nearness, (9, 9)), np.ones((5, 5), np.uint8)), nearness)
        lost = shot.depth == 0
    nearness = shot.smoothed(nearness, traits.uniform(1, 3.5), log_uniform(traits, 0.008, 0.08))
    waves = shot.noise(traits.uniform(7, 22)) + 0.4 * shot.noise(4)
    depth = 1 / np.maximum(nearness + waves * (shot.waviness * log_uniform(traits, 0.001, 0.007)), 0.01)
    return np.where(shot.ragged(lost.view(np.uint8), 1.2, 5), np.float32(0), depth)


def _time_of_flight(shot: Exposure) -> Array:
    """Azure Kinect and its kin: flying pixels between near and far, rounded corners, and fine noise."""
    traits = shot.traits
    nearness = cv2.GaussianBlur(shot.nearness(), (0, 0), traits.uniform(0.5, 1.3) * shot.pixel)
    depth = 1 / shot.smoothed(nearness, traits.uniform(2, 5), 0.01)
    depth += (
        shot.noise(traits.uniform(1, 2.5)) * log_uniform(traits, 0.0005, 0.002) * (1.6 - shot.facing + shot.dropout)
    )
    if traits.random() < 0.5:
        depth[cv2.absdiff(nearness, shot.nearness()) > traits.uniform(0.01, 0.05) * nearness] = 0
    depth[shot.lost(2, traits.uniform(0, 0.035))] = 0
    return shot.ragged(depth, 0.5, 2)


def _clean(shot: Exposure) -> Array:
    """An industrial scanner or learned stereo."""
    depth = shot.depth + shot.noise(1.5) * shot.traits.uniform(0.0001, 0.0005)
    lost = shot.lost(2, shot.traits.uniform(0, 0.1)) if shot.traits.random() < 0.6 else shot.depth == 0
    return np.where(lost, np.float32(0), depth)


# Each model, and how often it is drawn. "rendered" has white noise and no holes, and "perfect" no fault at all.
SENSORS: dict[str, tuple[Callable[[Exposure], Array], float]] = {
    "structured_light": (_structured_light, 0.42),
    "stereo": (_stereo, 0.3),
    "time_of_flight": (_time_of_flight, 0.17),
    "clean": (_clean, 0.11),
    "rendered": (lambda shot: (shot.depth + shot.noise(1) * shot.traits.uniform(0, 0.0012)) * (shot.depth > 0), 0.0),
    "perfect": (lambda shot: shot.depth, 0.0),
}


def sense_depth(shot: Exposure, sensor: str) -> Array:
    """The depth image of one of the `SENSORS`, in whole millimetres unless it is perfect."""
    depth = SENSORS[sensor][0](shot)
    if sensor == "perfect":
        return depth
    depth *= 1 + shot.noise(shot.traits.uniform(150, 400), shot.traits) * shot.traits.uniform(0, 0.002)
    if sensor not in ("clean", "rendered"):  # ripples that, unlike the noise of disparity, do not fade at close range
        depth += (depth > 0) * shot.noise(shot.traits.uniform(5, 16)) * (0.0013 * shot.traits.random() ** 1.5)
    depth[(depth < 0) | (depth > shot.traits.uniform(3, _FARTHEST))] = 0
    return np.rint(depth * 1000).astype(np.uint16)


def sense_color(shot: Exposure, image: Array, aligned: bool, neutral: bool, guarded: bool) -> Array:
    """The uint8 picture: exposed, tinted, blurred, noisy and, unless `aligned`, a few pixels off the depth.

    A `guarded` exposure mostly keeps bright things on a dark ground from burning out.
    """
    traits, size = shot.traits, (image.shape[1], image.shape[0])
    gain, saturation = np.full(3, 1.2), 1.0
    if not neutral:
        metered = 1.1 * (0.5 / max(float(image[::16, ::16].mean()), 0.05)) ** 0.6
        gain = metered * log_uniform(traits, 0.7, 1.4) * np.exp(traits.normal(0, 0.055, 3))
        saturation = traits.uniform(0.65, 1.2)
    if guarded:
        brightest = float(np.percentile(image[::8, ::8].max(axis=2), 96)) * gain.mean()
        gain = gain * min(log_uniform(traits, 0.8, 1.3) / max(brightest, 0.01), 1)
    mixing = 255 * gain[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3)
    picture = cv2.convertScaleAbs(cv2.max(cv2.transform(image, mixing), 0.0))
    if not aligned:
        angle, offset = traits.uniform(0, 2 * math.pi), 5 * shot.pixel * traits.random() ** 1.7
        shift = np.array([[1, 0, offset * math.cos(angle)], [0, 1, offset * math.sin(angle)]]).round()
        picture = cv2.warpAffine(picture, shift, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    blur, grain = (0.6, 1.5) if neutral else (log_uniform(traits, 0.5, 1.25), log_uniform(traits, 0.7, 5))
    picture = cv2.GaussianBlur(picture, (0, 0), blur * shot.pixel)
    noise = cv2.merge([shot.noise(1.6) for _ in range(3)])
    return cv2.addWeighted(picture, 1, noise, grain, 0, dtype=cv2.CV_8U)
