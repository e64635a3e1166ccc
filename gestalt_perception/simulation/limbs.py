"""Hands, grippers and the arms that bear them. Each points along +x, with its back or its top towards +z."""

import math
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation.materials import black, color, plain, printed, steel
from gestalt_perception.simulation.meshes import ball, block, dented, tube
from gestalt_perception.simulation.world import BLIND, Material, Part, Rng, Vector, turn
from gestalt_perception.types import Array

WRIST = np.array([-0.05, 0.0, 0.0])
_KNUCKLES = np.array([(0.044, 0.028, 0), (0.048, 0.009, 0), (0.044, -0.01, 0), (0.036, -0.028, 0)])  # index first
_FINGERS = (0.085, 0.093, 0.086, 0.069)
_BONES = np.array([0.45, 0.3, 0.25])


def skin(rng: Rng) -> Material:
    """Skin, from pale to dark."""
    tone = (
        np.array([0.92, 0.7, 0.6]) ** rng.uniform(0.7, 1.9) * rng.uniform(0.35, 1) ** 0.8 * rng.uniform(0.95, 1.05, 3)
    )
    return replace(plain(rng, tone), gloss=0.25 * rng.random(), dropout=0.0)


def hand(rng: Rng, finish: Material, curls: Vector, opposed: float) -> list[Part]:
    """The palm, four fingers from the index on, and the thumb. `curls` bend each finger's joints by that angle."""
    girth, spread = rng.uniform(0.0082, 0.0108), rng.uniform(0, 0.22) * (np.mean(curls) < 0.6)
    parts = [ball((0.056, 0.043, rng.uniform(0.014, 0.02)), finish, square=0.7)]
    for i, (root, length, curl) in enumerate(zip(_KNUCKLES, _FINGERS, curls, strict=True)):
        bends = curl * np.arange(1, 4)
        bones = length * _BONES[:, None] * np.column_stack([np.cos(bends), 0 * bends, -np.sin(bends)])
        joints = np.cumsum([(-0.012, 0, 0), (0.012, 0, 0), *bones], axis=0) @ turn(z=spread * (1.3 - i)).T
        parts.append(tube(root + joints, girth * np.array([1.15, 1.15, 1.05, 0.95, 0.8]), finish, 8))
    thumb = np.array([(0, 0, 0), (0.022, 0.022, 0), (0.05, 0.034, 0), (0.078, 0.04, 0)])
    thumb = thumb @ (turn(x=-opposed) @ turn(z=rng.uniform(-0.25, 0.45))).T + (-0.03, 0.022, -0.004)
    return [*parts, tube(thumb, girth * np.array([1.9, 1.6, 1.15, 0.95]), finish, 8)]


def human_arm(rng: Rng, finish: Material, wrist: Array, way: Array, onward: Array) -> list[Part]:
    """A forearm from the wrist along `way`, and the rest along `onward`: bare, in a sleeve, or giving no depth."""
    length, stout = rng.uniform(0.24, 0.3), rng.uniform(0.85, 1.2)
    along = np.array([-0.02, 0.03, 0.1, 0.19, length])
    path = np.vstack([wrist + along[:, None] * way, wrist + length * way + np.outer([0.12, 0.35, 0.9], onward)])
    radii = stout * np.array([0.024, 0.025, 0.031, 0.039, 0.04, 0.046, 0.05, 0.07])
    dress = rng.random()
    if dress < 0.22:
        return [tube(path, radii, finish, 12)]
    cloth = black(rng) if dress < 0.68 else printed(rng) if dress < 0.77 else plain(rng)
    cloth = replace(cloth, gloss=0.03, dropout=BLIND if dress < 0.52 else min(cloth.dropout, 2))
    cuff = rng.choice([0, 0, 1, 1, 2, 3, 5])
    sleeve = dented(tube(path[cuff:], radii[cuff:] + rng.uniform(0.006, 0.016), cloth, 12), rng, 0.003, 0.05)
    return [tube(path[: cuff + 2], radii[: cuff + 2], finish, 12), sleeve]


def gripper(rng: Rng, opening: float) -> tuple[list[Part], Array]:
    """Two fingers this far apart, or a suction cup, that end at the origin; and the place of the flange."""
    case = (black(rng), steel(rng), plain(rng, color(rng, 0.2) ** 0.4))[rng.integers(3)]
    pads, length = black(rng) if rng.random() < 0.5 else steel(rng), rng.uniform(0.05, 0.12)
    if not opening:
        cup = tube([(0, 0, 0), (-0.02, 0, 0)], (rng.uniform(0.01, 0.025), 0.008), plain(rng))
        parts = [cup, tube([(-0.02, 0, 0), (-length, 0, 0)], rng.uniform(0.006, 0.014), pads)]
    else:
        parts, girth = [], rng.uniform(0.007, 0.013)
        root = rng.choice([opening / 2, 0.02])
        for side in (-1, 1):
            y = side * (opening / 2 + girth)
            path = [(0, y, 0), (-0.45 * length, y, 0), (-length - 0.01, side * (root + girth), 0)]
            parts.append(tube(path, (girth, 1.2 * girth, 1.5 * girth), pads, 4))
    size = rng.uniform((0.05, 0.07, 0.045), (0.1, 0.2 if opening else 0.08, 0.08))
    parts.append(block(size, case, (-length - size[0] / 2, 0, 0), bevel=rng.uniform(0.003, 0.02)))
    if rng.random() < 0.3:  # a camera
        parts.append(block((0.025, 0.09, 0.025), steel(rng), (-length - size[0], 0, size[2] / 2 + 0.02), 0.008))
    return parts, np.array([-length - size[0], 0, 0])


def robot_arm(rng: Rng, flange: Array, way: Array, onward: Array) -> list[Part]:
    """A wrist from the flange along `way`, and links along `onward`."""
    shell, girth = plain(rng, color(rng, 0.25) ** 0.5), rng.uniform(0.028, 0.05)
    caps, wrist = (shell, black(rng), plain(rng))[rng.integers(3)], flange + way * rng.uniform(0.06, 0.16)
    elbow = wrist + onward * rng.uniform(0.25, 0.45)
    joints = np.array([flange, wrist, elbow, elbow + (onward - (0, 0, rng.uniform(0, 0.6))) * 0.9])
    parts = [tube(joints[i : i + 2], girth * (1 + 0.15 * i), shell, 14) for i in range(3)]
    parts += [ball(girth * rng.uniform(1.15, 1.6, 3), caps, joint, rng.uniform(0.4, 1)) for joint in joints[1:3]]
    return parts + [tube(joints + girth * math.sqrt(0.8), 0.005, black(rng), 5)] * (rng.random() < 0.5)
