"""What real frames have beyond the sensors' noise: fine shadows, uneven light, and depth that is bent and blunt."""

import math
from dataclasses import replace

import cv2
import numpy as np

from gestalt_perception.simulation.sensors import Exposure
from gestalt_perception.simulation.world import BLIND, World, log_uniform
from gestalt_perception.types import Array

_COARSE = (32, 24)


def flawed_light(shot: Exposure, world: World, image: Array, labels: Array, gloss: Array) -> Array:
    """The image with seams, glints, contact shadows, shadows of things out of view, and a vignette."""
    traits, (height, width) = shot.traits, labels.shape
    camera, (v, u) = world.camera((width, height)), np.ogrid[:height, :width]
    up = world.pose[2].astype(np.float32)
    across, down = ((u - camera.cx) / camera.fx).astype(np.float32), ((v - camera.cy) / camera.fy).astype(np.float32)
    heights = shot.depth * (up[0] * across + (up[1] * down + up[2]))
    around = _shifted(cv2.GaussianBlur(heights, (0, 0), 1.5 * shot.pixel), traits.normal(0, 0.9 * shot.pixel, 2))
    hollow = around - heights
    light = 1 - traits.uniform(0.05, 0.45) * np.clip(np.minimum(hollow * 300 - 0.15, 1.5 - hollow * 25), 0, 1)
    if traits.random() < 0.4:
        image = image + _glints(shot, gloss, labels > 0)[..., None]

    y, x = np.ogrid[-0.75 : 0.75 : _COARSE[1] * 1j, -1 : 1 : _COARSE[0] * 1j]
    middle = traits.normal(0, 0.25, 2)
    uneven = 1 / (1 + traits.uniform(0, 1) ** 2 * ((x - middle[0]) ** 2 + (y - middle[1]) ** 2))
    if traits.random() < 0.35:
        blotches = cv2.resize(traits.normal(size=(5, 6)), _COARSE, interpolation=cv2.INTER_CUBIC)
        uneven *= 1 - traits.uniform(0.1, 0.45) * np.clip(4 * (blotches - 0.8), 0, 1)
    light *= cv2.resize(uneven.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    return _seamed(shot, cv2.multiply(image, cv2.merge([light] * 3)), labels)


def _seamed(shot: Exposure, image: Array, labels: Array) -> Array:
    """The image with even, faint lines between flush objects, in place of gaps that rays hit or miss by chance."""
    pair, window, traits = np.ones((2, 2), np.uint8), np.ones((3, 3), np.uint8), shot.traits
    low, high = cv2.erode(labels, pair), cv2.dilate(labels, pair)
    step = cv2.morphologyEx(cv2.morphologyEx(shot.depth, cv2.MORPH_OPEN, window), cv2.MORPH_GRADIENT, pair)
    seams = (low > 0) & (low != high) & (step < 0.015)
    beside = np.nonzero(cv2.dilate(seams.view(np.uint8), window))
    image[beside] += traits.uniform(0.5, 1) * (cv2.morphologyEx(image, cv2.MORPH_CLOSE, window)[beside] - image[beside])
    at = np.nonzero(seams)
    strengths = log_uniform(traits, 0.15, 0.8) * traits.uniform(-0.15, 1, 251) * min(shot.pixel, 1)
    lost = strengths[(low[at].astype(int) * 37 + high[at]) % 251] * np.clip(
        1 + 0.4 * shot.noise(25, traits)[at], 0, 1.2
    )
    image[at] *= 1 - lost[:, None]
    return image


def _glints(shot: Exposure, gloss: Array, wrapped: Array) -> Array:
    """The light of a lamp beside the camera, which varnish and wrinkled film throw back."""
    traits = shot.traits
    wrinkles = shot.noise(traits.uniform(5, 30), traits) * traits.uniform(0, 0.8) * wrapped
    off = np.abs(1 - shot.facing - traits.uniform(0, 0.015)) / log_uniform(traits, 0.008, 0.05) + wrinkles
    return gloss * traits.uniform(0.2, 0.9) / (1 + off * off) ** 2


def misled(shot: Exposure, gloss: Array) -> Exposure:
    """Now and then, depth with the dents and bumps that reflections give to metal and glaze."""
    traits = shot.traits
    if traits.random() > 0.35:
        return shot
    error = shot.noise(traits.uniform(10, 35), traits) * log_uniform(traits, 0.002, 0.012)
    return replace(shot, depth=shot.depth * (1 + error * np.clip(2 * gloss - 1.2, 0, 1)))


def blunted(shot: Exposure, sensor: str, image: Array, labels: Array) -> Exposure:
    """The surface as the sensor's window finds it: without narrow grooves, with thin things sunk, and bent."""
    traits, nearness = shot.traits, shot.nearness()
    coarse = sensor in ("structured_light", "stereo")
    side = 2 * round(shot.pixel * (traits.integers(1, 5) if coarse else traits.integers(0, 3))) + 1
    window = np.ones((side, side), np.uint8)
    filled = cv2.morphologyEx(nearness, cv2.MORPH_CLOSE, window)
    kept = traits.uniform(0.1, 0.9) if coarse else 1.0
    thin = cv2.morphologyEx(filled, cv2.MORPH_TOPHAT, window)
    depth = 1 / (filled - (1 - kept) * thin * (thin < 0.02 * filled))
    if sensor == "stereo" and traits.random() < 0.65:  # a matcher that melts low steps, and leaves a swell
        depth = 1 / shot.smoothed(1 / depth, traits.uniform(2.5, 7.5), traits.uniform(0.01, 0.06))
        depth += shot.noise(traits.uniform(20, 50), traits) * traits.uniform(0, 0.0018)

    y, x = np.ogrid[-0.75 : 0.75 : _COARSE[1] * 1j, -1 : 1 : _COARSE[0] * 1j]
    waves = cv2.resize(traits.normal(size=(4, 5)), _COARSE, interpolation=cv2.INTER_CUBIC)
    bend = (traits.normal(0, 1.5) * (x * x + y * y - 0.5) + 0.5 * waves) * log_uniform(traits, 0.0007, 0.005)
    error = cv2.resize(bend.astype(np.float32), depth.shape[::-1], interpolation=cv2.INTER_CUBIC)
    if sensor == "structured_light":  # upright bands
        bands = traits.normal(0, traits.uniform(0, 0.0009), (1, 36)).astype(np.float32)
        error += cv2.resize(bands, (depth.shape[1], 1), interpolation=cv2.INTER_NEAREST)
    depth *= 1 + error * np.minimum(depth, 2) * (0.3 if sensor == "clean" else 1)
    if traits.random() < 0.3:  # dark print seems nearer or farther than light print
        depth += (image[..., 0] - 0.4) * traits.normal(0, 0.0012)
    dropout = shot.dropout
    if traits.random() < 0.4:  # steep sides and dark patches that return nothing
        dropout = dropout + traits.uniform(0.2, 1.2) * np.clip(1.6 - 3 * shot.facing, 0, 1)
        dropout += traits.uniform(0, 1.2) * np.clip(1 - 10 * image[..., 0], 0, 1)
    if traits.random() < 0.3:  # goods that are shiny in the infrared
        dropout = dropout + np.append(0, traits.random(int(labels.max())) ** 3).astype(np.float32)[labels]
    if traits.random() < 0.3:  # the projector's glare, where a surface faces it
        glare = np.clip(1 - (1 - shot.facing) / log_uniform(traits, 0.004, 0.08), 0, 1)
        dropout = dropout + glare * traits.uniform(0.3, 1.2)
    waviness = min(0.55 / max(float(np.median(shot.depth[::16, ::16])), 0.1), 1)  # far scenes get a longer baseline
    facing = cv2.dilate(shot.facing, window)
    return replace(shot, depth=depth * (shot.depth > 0), facing=facing, dropout=dropout, waviness=waviness)


def misregistered(shot: Exposure, depth: Array) -> Array:
    """The depth a few pixels off the colour, without black surfaces, and perhaps with blank margins."""
    traits = shot.traits
    if traits.random() < 0.85:  # the others fill such holes with a guess
        depth = depth * shot.ragged((shot.dropout < BLIND).view(np.uint8), 1, 4)
    angle, offset = traits.uniform(0, 2 * math.pi), 4.5 * shot.pixel * traits.random() ** 2
    depth = _shifted(depth, offset * np.array([math.cos(angle), math.sin(angle)]))
    if traits.random() < 0.35:
        top, bottom, left, right = (45 * shot.pixel * traits.random(4) ** 2).astype(int)
        depth[:top] = depth[len(depth) - bottom :] = depth[:, :left] = depth[:, depth.shape[1] - right :] = 0
    return depth


def _shifted(image: Array, offset: Array) -> Array:
    shift = np.column_stack([np.eye(2), offset.round()])
    return cv2.warpAffine(image, shift, image.shape[::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
