"""Tools and fittings in a tote or on a table: things that are far from convex, and handles that stick out like arms."""

import math
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation import containers
from gestalt_perception.simulation.desks import any_object
from gestalt_perception.simulation.materials import black, cardboard, color, paint, plain, steel
from gestalt_perception.simulation.meshes import block, cylinder, tube
from gestalt_perception.simulation.objects import ALONG_X, centred, make_object
from gestalt_perception.simulation.staging import aimed, lens, set_down, strewn
from gestalt_perception.simulation.totes import heaped, leaning
from gestalt_perception.simulation.world import Body, Part, Rng, World, log_uniform, turn


def workshop_world(rng: Rng, aspect: float) -> World:
    """A few tools, fittings and other things, in a tote from above or on a table from any side."""
    size, height, in_tote = rng.uniform((0.28, 0.22), (0.45, 0.33)), rng.uniform(0.05, 0.16), rng.random() < 0.6
    box = containers.tote(rng, size, height if in_tote else 0.005)
    things = [_thing(rng) for _ in range(int(log_uniform(rng, 1, 10)))]
    goods = strewn(rng, things, size) if rng.random() < 0.3 else heaped(rng, [box], things, len(things), size, 0.2)
    if in_tote and rng.random() < 0.6:
        goods += leaning(rng, [box, *goods], [_hammer(rng).moved(yaw=math.pi * rng.integers(2))], size, height)
    field_of_view = lens(rng)
    distance = max(size[0], size[1] * aspect) * rng.uniform(1.15, 2.3) / 2 / math.tan(field_of_view / 2)
    elevation = min(rng.uniform(60, 100) if in_tote else rng.uniform(28, 90), 90)
    world = aimed(rng, (0, 0, 0.03), float(np.clip(distance, 0.45, 1.1)), elevation, field_of_view)
    world = replace(world, objects=tuple(goods), background=(box,) * in_tote, span=0.8)
    return set_down(rng, world, size + rng.uniform(0.1, 1), containers.BASE * in_tote)


def _thing(rng: Rng) -> Body:
    kind = rng.random()
    if kind < 0.4:
        return _fitting(rng) if kind < 0.28 else _hammer(rng)
    return make_object(rng, str(rng.choice(["drill", "pliers", "toy"]))) if kind < 0.65 else any_object(rng, 0.25)


def _hammer(rng: Rng) -> Body:
    """A long handle, often of the colour of skin, and a head that may have a claw."""
    length, radius, reach = rng.uniform((0.18, 0.009, 0.025), (0.36, 0.018, 0.06))
    wood, head = plain(rng, cardboard(rng) if rng.random() < 0.6 else None), (steel, black, plain)[rng.integers(3)](rng)
    radii = radius * rng.uniform(0.75, 1.15, 3)
    parts = [tube([(-length, 0, 0), (-length / 2, 0, 0), (0, 0, 0)], radii, wood)]
    parts.append(tube([(0, -reach, 0), (0, 0, 0), (0, 0.4 * reach, 0)], rng.uniform(0.01, 0.019, 3), head))
    if rng.random() < 0.6:
        parts.append(tube([(0, 0, 0), (-0.006, 0.7 * reach, 0), (-0.03, 1.3 * reach, 0)], (0.014, 0.01, 0.003), head))
    return centred("tool", parts)


def _fitting(rng: Rng) -> Body:
    """Bars and pipes of one colour that cross or branch at right angles."""
    finish, size, parts = paint(color(rng, 0.7)), log_uniform(rng, 0.04, 0.15), list[Part]()
    for way in (ALONG_X, turn(x=math.pi / 2), np.eye(3), ALONG_X)[: rng.integers(2, 5)]:
        length = size * (rng.uniform(0.3, 0.9) if parts else 1)
        across = size * rng.uniform(0.12, 0.45, 2)
        is_round = rng.random() < 0.35
        bar = cylinder(across[0] / 2, -length / 2, length / 2, finish) if is_round else block((*across, length), finish)
        parts.append(bar.at(size * rng.uniform(-1, 1, 3) * (0.35, 0.1, 0.06) * bool(parts), way))
    return centred("part", parts)
