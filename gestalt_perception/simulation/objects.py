"""Things to pick. Each is built upright, or lying if it cannot stand, and is placed later."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation.materials import color, paint, plain, printed
from gestalt_perception.simulation.meshes import arc, ball, block, cylinder, dented, lathe, tray, tube
from gestalt_perception.simulation.world import Body, Material, Part, Rng, Vector, heading, log_uniform, turn

_ON_SIDE = turn(x=math.pi / 2)
ALONG_X = turn(y=math.pi / 2)


def _trim(rng: Rng, main: Material, chance: float = 0.6) -> Material:
    """The material of a cap, a handle or another detail: of another colour with this chance."""
    return plain(rng) if rng.random() < chance else replace(main, texture=0)


def _box(rng: Rng, main: Material) -> list[Part]:
    height = rng.triangular(0.04, 0.12, 0.3)
    width = height * rng.uniform(0.35, 1)
    size = (width, np.clip(width * rng.uniform(0.2, 1), 0.02, 0.11), height)
    return [block(size, main, bevel=log_uniform(rng, 0.001, 0.006 if rng.random() < 0.85 else 0.02))]


def _book(rng: Rng, main: Material) -> list[Part]:
    length, thickness = rng.uniform(0.14, 0.28), log_uniform(rng, 0.01, 0.05)
    width = length * rng.uniform(0.6, 0.8)
    pages = block((width - 0.003, thickness - 0.004, length - 0.004), paint(np.full(3, rng.uniform(0.7, 0.9))))
    covers = [block((width, 0.002, length), main, (0, side * (thickness / 2 - 0.001), 0)) for side in (-1, 1)]
    return [pages, *covers, block((0.002, thickness, length), main, (width / 2, 0, 0))]


def _pack(rng: Rng, main: Material) -> list[Part]:
    """A soft bag, a sponge, or a blister on a card."""
    length = rng.uniform(0.04, 0.12)
    radii = np.array([length, length * rng.uniform(0.4, 0.9), rng.uniform(0.007, 0.03)])
    if rng.random() < 0.25:
        blister = block(radii * (1.3, 1.3, 1), _trim(rng, main), (0.2 * length, 0, radii[2] / 2), bevel=0.006)
        return [block((*2 * radii[:2], 0.003), main), blister]
    return [dented(ball(radii, main, square=rng.uniform(0.3, 0.7)), rng, rng.uniform(0.001, 0.004), 0.06)]


def _can(rng: Rng, main: Material) -> list[Part]:
    radius = log_uniform(rng, 0.018, 0.06)
    height = min(radius * rng.uniform(1.5, 6.5), 0.26)
    if rng.random() < 0.2:
        radius, height = rng.uniform(0.04, 0.1), rng.uniform(0.03, 0.08)
    flat, square = (rng.uniform(0.55, 1), 0.45) if rng.random() < 0.12 else (1, 1)
    lid, rim = height - log_uniform(rng, 0.003, 0.02), radius + rng.uniform(0, 0.002)
    sunk = height - rng.uniform(0, 0.005)
    top = [(0, lid), (rim, lid), (rim, height), (radius - 0.003, height), (radius - 0.004, sunk), (0, sunk)]
    wall = [(0, 0), (radius * rng.choice([1, 1, 1, 0.85]), 0), (radius, lid), (0, lid)]
    lid_material = main if rng.random() < 0.3 else plain(rng)
    return [lathe(wall, replace(main, wrap=True), flat, square), lathe(top, lid_material, flat, square)]


def _bottle(rng: Rng, main: Material) -> list[Part]:
    radius = rng.uniform(0.018, 0.05)
    height = min(radius * rng.uniform(3, 6.5), 0.27)
    neck, shoulder, waist = radius * rng.uniform(0.25, 0.6), rng.uniform(0.55, 0.9), rng.uniform(0.82, 1.05)
    flat, square = (rng.uniform(0.5, 0.8), rng.uniform(0.6, 1)) if rng.random() < 0.5 else (1, 1)
    radii = [0, 0.88 * radius, radius, radius, waist * radius, radius, 0.6 * radius + 0.5 * neck, neck, neck, 0]
    shares = [0, 0, 0.03, 0.2, 0.7 * shoulder, shoulder, 0.6 * shoulder + 0.4, 0.2 * shoulder + 0.8, 1, 1]
    profile = np.column_stack([radii, height * np.array(shares)])
    top, cap = height + rng.uniform(0.012, 0.04), _trim(rng, main, 0.8)
    parts = [
        lathe(profile[:6], replace(main, wrap=True), flat, square),
        lathe(profile[5:], _trim(rng, main, 0.25), flat, square),
        cylinder(neck * rng.uniform(0.85, 1.15), height, top, cap, 14),
    ]
    if rng.random() < 0.2:
        parts.append(block((0.07, 0.022, 0.028), cap, (0.012, 0, top + 0.01), bevel=0.006))
        parts.append(tube([(0.03, 0, top), (0.042, 0, top - 0.045)], 0.004, cap))
    return parts


def vessel(rng: Rng, main: Material, radius: float, height: float, foot: float, bulge: float) -> list[Part]:
    """The outside and the inside of something hollow, whose foot is that share of its mouth."""
    wall, steps = rng.uniform(0.002, 0.006), np.linspace(0, 1, 6) ** 1.6
    radii = radius * (foot + (1 - foot) * (1 - (1 - steps) ** bulge))
    lip = radius + rng.choice([0, 0, rng.uniform(0.002, 0.008)])
    outer = [(0, 0), *zip(radii, steps * (height - 0.002), strict=True), (lip, height), (radius - wall, height)]
    inner = [(0, wall), *zip(radii - wall, wall + steps * (height - wall), strict=True)]
    return [lathe(outer, replace(main, wrap=True), sides=28), lathe(inner, _trim(rng, main, 0.3), sides=28)]


def _bowl(rng: Rng, main: Material) -> list[Part]:
    radius = rng.uniform(0.05, 0.115)
    return vessel(rng, main, radius, radius * rng.uniform(0.22, 0.95), rng.uniform(0.35, 0.6), rng.uniform(1.3, 2.8))


def _mug(rng: Rng, main: Material) -> list[Part]:
    radius, height = rng.uniform(0.03, 0.05), rng.uniform(0.06, 0.135)
    if rng.random() < 0.35:
        return vessel(rng, main, radius, height, rng.uniform(0.6, 0.85), 1)
    handle = tube(arc(0.3 * height, -1.7, 1.7), rng.uniform(0.004, 0.007), _trim(rng, main, 0.15), 8)
    return [*vessel(rng, main, radius, height, rng.uniform(0.8, 1), 2), handle.at((radius, 0, height / 2), _ON_SIDE)]


def _pot(rng: Rng, main: Material) -> list[Part]:
    radius, height, grip = rng.uniform(0.055, 0.11), rng.uniform(0.04, 0.14), _trim(rng, main, 0.4)
    if rng.random() < 0.2:
        return [tray((1.6 * radius, 1.1 * radius), 0.6 * height, 0.01, 0.003, main, lip=0.004)]
    parts = vessel(rng, main, radius, height, rng.uniform(0.75, 1), 2.5)
    if rng.random() < 0.3:
        return [*parts, tube([(radius, 0, 0.85 * height), (radius + 0.12, 0, height)], 0.009, grip)]
    ear = tube(arc(0.025, -1.7, 1.7), 0.005, grip, 6).at((radius, 0, 0.85 * height))
    return [*parts, ear, ear.at((0, 0, 0), turn(z=math.pi))] if rng.random() < 0.6 else parts


def _tape(rng: Rng, main: Material) -> list[Part]:
    outer, height = rng.uniform(0.025, 0.06), rng.uniform(0.012, 0.05)
    inner = outer * rng.uniform(0.55, 0.85)
    core = lathe([(inner, 0), (inner, height)], printed(rng, wrap=True))
    return [lathe([(inner, 0), (outer, 0), (outer, height), (inner, height)], main), core]


def _fruit(rng: Rng, main: Material) -> list[Part]:
    radius = log_uniform(rng, 0.014, 0.055)
    radii = radius * np.array([rng.choice([1, rng.uniform(1, 1.7)]), 1, rng.uniform(0.85, 1.05)])
    return [dented(ball(radii, main), rng, radius * rng.uniform(0, 0.1), 2.5 * radius)]


def _banana(rng: Rng, main: Material) -> list[Part]:
    """Long and tapering: a banana, a carrot or a cucumber."""
    length, bend = rng.uniform(0.11, 0.22), rng.uniform(0.1, 1.8)
    girth = np.array([0.3, 0.7, 0.92, 1, 1, 1, 0.9, 0.6, 0.28]) * np.linspace(1, rng.choice([1, 1, 0.5]), 9)
    return [tube(arc(length / bend, 0, bend), rng.uniform(0.013, 0.024) * girth, main, 12)]


def _drill(rng: Rng, main: Material) -> list[Part]:
    grip, height, length = _trim(rng, main), rng.uniform(0.12, 0.18), rng.uniform(0.05, 0.075)
    dark, motor = plain(rng, color(rng, 0) * 0.4), rng.uniform(0.022, 0.03)
    return [
        block((0.09, 0.06, 0.04), dark if rng.random() < 0.6 else main, (0.01, 0, 0.02), bevel=0.008),
        tube([(-0.01, 0, 0.03), (-0.005, 0, height / 2), (0.005, 0, height)], (0.018, 0.02, 0.017), grip),
        ball((length, motor, motor), main, (0.015, 0, height), square=0.6),
        tube([(length, 0, height), (length + 0.055, 0, height)], (0.02, 0.013), dark),
    ]


def _pliers(rng: Rng, main: Material) -> list[Part]:
    """Two crossed arms: a clamp, pliers or scissors."""
    length, spread, jaws = rng.uniform(0.05, 0.11), rng.uniform(0.1, 0.45), _trim(rng, main, 0.7)
    rings = rng.random() < 0.45
    girth = rng.uniform(0.004, 0.006) if rings else rng.uniform(0.006, 0.013)
    parts = []
    for side in (-1, 1):
        end = heading(side * spread, length)
        parts.append(block((length, 1.8 * girth, girth), jaws, (-0.4 * length, 0, 0)).at((0, 0, 0), turn(z=side * 0.1)))
        if rings:
            parts.append(tube([(0, 0, 0), 0.5 * end], girth, main, 6))
            parts.append(tube(arc(0.2 * length, 0, 6.3, 11) * (1.4, 1, 1), girth, main, 6).at(0.75 * end))
        else:
            parts.append(tube([(0, 0, 0), heading(1.4 * side * spread, length / 2), end], girth, main, 8))
    return parts


def _pen(rng: Rng, main: Material) -> list[Part]:
    """A marker, a torch, a screwdriver or a hammer."""
    radius, length, tip = log_uniform(rng, 0.005, 0.018), rng.uniform(0.07, 0.14), _trim(rng, main, 0.8)
    end = length * rng.uniform(1.2, 1.8)
    parts = [
        cylinder(radius, 0, length, replace(main, wrap=True), 12),
        cylinder(max(radius * rng.uniform(0.3, 1.4), 0.003), length, end, tip, 12),
    ]
    if rng.random() < 0.2:
        parts.append(block((0.02, rng.uniform(0.04, 0.1), 0.025), tip, (0, 0, end), bevel=0.004))
    return [part.at((0, 0, 0), ALONG_X) for part in parts]


def _toy(rng: Rng, main: Material) -> list[Part]:
    """A trunk with lumps and limbs."""
    radii = log_uniform(rng, 0.022, 0.065) * rng.uniform(0.55, 1.2, 3)
    parts = [ball(radii, main, square=rng.uniform(0.3, 1))]
    for _ in range(rng.integers(1, 6)):
        way, material = rng.normal(size=3) * (1, 1, 0.6), _trim(rng, main, 0.35)
        joint, size = radii * way / np.linalg.norm(way), radii.mean() * rng.uniform(0.3, 0.7, 3)
        if rng.random() < 0.4:
            parts.append(tube([0.6 * joint, rng.uniform(1.4, 2.1) * joint], 0.5 * size[:2], material, 8))
        else:
            parts.append(ball(size, material, joint, square=rng.uniform(0.3, 1)))
    return parts


# Builder, how common it is, the chance of print, and the chance that it is tipped over.
SHAPES: dict[str, tuple[Callable[[Rng, Material], list[Part]], float, float, float]] = {
    "box": (_box, 26, 0.8, 0.55),
    "book": (_book, 5, 0.85, 0.85),
    "pack": (_pack, 6, 0.7, 0),
    "can": (_can, 15, 0.8, 0.25),
    "bottle": (_bottle, 11, 0.75, 0.35),
    "bowl": (_bowl, 6, 0.2, 0.12),
    "mug": (_mug, 6, 0.35, 0.15),
    "pot": (_pot, 2.5, 0.15, 0.15),
    "tape": (_tape, 2, 0.1, 0.1),
    "fruit": (_fruit, 6, 0.08, 0),
    "banana": (_banana, 3, 0, 0),
    "drill": (_drill, 2, 0.3, 0.6),
    "pliers": (_pliers, 3, 0, 0),
    "pen": (_pen, 4, 0.4, 0),
    "toy": (_toy, 5, 0.2, 0),
}


def make_object(rng: Rng, name: str, base: Vector | None = None, upright: bool = False) -> Body:
    """A random object of one of the `SHAPES`, with its origin at the middle of its bounding box."""
    build, _, print_chance, tip_chance = SHAPES[name]
    finish = printed if rng.random() < print_chance else plain
    parts = build(rng, finish(rng, None if base is None else np.asarray(base)))
    rotation = np.eye(3)
    if not upright and rng.random() < tip_chance:
        rotation = ALONG_X if name == "box" and rng.random() < 0.4 else _ON_SIDE
        rotation = turn(x=math.pi) if name in ("bowl", "pot") else rotation
    return replace(centred(name, parts), rotation=rotation)


def centred(name: str, parts: list[Part]) -> Body:
    """A body of these parts, with its origin at the middle of its bounding box."""
    vertices = np.concatenate([part.vertices for part in parts])
    middle = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    return Body(name, [part.at(-middle) for part in parts])


def plain_box(size: Vector, at: Vector = (0, 0, 0), rgb: Vector = (0.8, 0.2, 0.15), yaw: float = 0.0) -> Body:
    """A box of one colour, with the middle of its underside at this point."""
    return Body("box", [block(size, paint(rgb))]).moved(np.add(at, (0, 0, size[2] / 2)), yaw)
