"""Things whose parts do not look as if they belonged together, and things that hold others."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation.materials import MOTTLES, cardboard, color, paint, plain, printed, steel
from gestalt_perception.simulation.meshes import arc, ball, block, cylinder, dented, lathe, tube
from gestalt_perception.simulation.objects import ALONG_X, vessel
from gestalt_perception.simulation.world import Part, Rng, log_uniform, turn


def _tool(rng: Rng) -> list[Part]:
    """A handle with a head: a mallet, a hammer, a brush, a ladle or a whisk."""
    length, radius, kind = rng.uniform(0.1, 0.28), rng.uniform(0.006, 0.015), rng.integers(5)
    grip = plain(rng, cardboard(rng) if rng.random() < 0.35 else None)
    head, size = (grip, plain(rng), steel(rng))[rng.integers(3)], rng.uniform(0.8, 1.6)
    parts = [cylinder(radius, -length, 0, grip, 10).at((0, 0, 0), ALONG_X)]
    if kind == 0:
        return [*parts, cylinder(0.018 * size, -0.04 * size, 0.04 * size, head, 14).at((0, 0, 0), turn(x=math.pi / 2))]
    if kind == 1:
        return [*parts, block(np.array([0.022, 0.08, 0.022]) * size, head, bevel=0.003)]
    if kind == 2:
        return [*parts, block(np.array([0.06, 0.035, 0.02]) * size, head, (0.02, 0, 0), 0.006)]
    if kind == 3:
        return [*parts, *(p.at((0.03 * size, 0, -radius)) for p in vessel(rng, head, 0.03 * size, 0.022, 0.4, 2))]
    loop = tube(arc(0.025, 0, 6.3, 13) * (2.4, 1, 1), 0.0015, head, 4)
    return [*parts, *(loop.at((0.055, 0, 0), turn(x=k * math.pi / 5)) for k in range(5))]


def _plush(rng: Rng) -> list[Part]:
    """A soft toy, a glove or a bundle of cloth."""
    main, size = replace(plain(rng), texture=int(rng.choice(MOTTLES)), gloss=0.0), log_uniform(rng, 0.025, 0.06)
    patch = paint(color(rng, 0.3)) if rng.random() < 0.6 else main
    radii = size * rng.uniform((1, 0.6, 0.4), (1.7, 1, 0.9))
    parts = [ball(radii, main), ball(size * rng.uniform(0.45, 0.8, 3), main, (radii[0], 0, 0.3 * size))]
    for _ in range(rng.integers(2, 7)):
        way = rng.normal(size=3) * (1, 1, 0.4)
        joint = radii * way / np.linalg.norm(way)
        if rng.random() < 0.5:
            parts.append(tube([0.5 * joint, 1.7 * joint], size * rng.uniform(0.12, 0.3), patch, 8))
        else:
            parts.append(ball(size * rng.uniform(0.25, 0.45, 3), patch, 0.85 * joint))
    return [dented(part, rng, 0.05 * size, 2 * size) for part in parts]


def _lidded(rng: Rng) -> list[Part]:
    """A paper cup, a pot of yoghurt or a box for food."""
    is_cup = rng.random() < 0.55
    radius, height = rng.uniform((0.03, 0.06), (0.048, 0.14)) if is_cup else rng.uniform((0.05, 0.035), (0.12, 0.09))
    section = (1.0, 1.0) if is_cup else (rng.uniform(0.55, 1), 0.35)
    wall = printed(rng, wrap=True) if rng.random() < 0.6 else plain(rng)
    rim, top = radius + rng.uniform(0.002, 0.006), height + rng.uniform(0.004, 0.016)
    lid = [(radius, height), (rim, height), (rim, top), (0.85 * radius, top), (0.8 * radius, top - 0.004)]
    return [
        lathe([(0, 0), (radius * rng.uniform(0.65, 0.92), 0), (radius, height)], wall, *section),
        lathe([*lid, (0, top - 0.004)], plain(rng), *section),
    ]


def _steel_bowl(rng: Rng) -> list[Part]:
    radius, metal = rng.uniform(0.04, 0.13), steel(rng)
    parts = vessel(rng, metal, radius, radius * rng.uniform(0.5, 1.1), rng.uniform(0.4, 0.9), 2.2)
    return [replace(part, material=metal) for part in parts]


def _shaped_bottle(rng: Rng) -> list[Part]:
    """A bottle of sauce, soap or shampoo on its side, with a label or a cap of another colour."""
    radius, length, main = rng.uniform(0.022, 0.045), rng.uniform(0.12, 0.22), plain(rng)
    shares = np.linspace(0, 1, 9)
    radii = radius * (1 + rng.normal(0, 0.07) * np.sin(6 * shares + rng.uniform(0, 7)) - 0.6 * shares**8)
    profile, section = np.column_stack([radii, length * shares]), (rng.uniform(0.5, 1), rng.uniform(0.6, 1))
    cap = [(0, 0), (radii[-1], 0), (radii[-1] * rng.uniform(0.3, 1.3), 0.03), (0, 0.03)]
    parts = [
        lathe([(0, 0), *profile[:3]], main, *section),
        lathe(profile[2:7], printed(rng, main.palette[0] if rng.random() < 0.6 else None, wrap=True), *section),
        lathe(profile[6:], main, *section),
        lathe(cap, main if rng.random() < 0.3 else plain(rng), *section).at((0, 0, length)),
    ]
    return [part.at((0, 0, 0), turn(x=math.pi / 2)) for part in parts]


ODDMENTS: dict[str, tuple[Callable[[Rng], list[Part]], float]] = {  # builder, and how common it is
    "tool": (_tool, 4),
    "plush": (_plush, 3),
    "lidded": (_lidded, 4),
    "steel bowl": (_steel_bowl, 2),
    "shaped bottle": (_shaped_bottle, 4),
}
