"""Bins, trays and drawers with parts or goods, racks of shelves, and the plain scenes of a physics engine."""

import math
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation import containers
from gestalt_perception.simulation.arrangements import arrange
from gestalt_perception.simulation.desks import any_object, markings
from gestalt_perception.simulation.materials import black, color, paint, plain, steel, surface
from gestalt_perception.simulation.meshes import block, tray
from gestalt_perception.simulation.objects import SHAPES, make_object
from gestalt_perception.simulation.piling import Pile
from gestalt_perception.simulation.rooms import Desk, furnish
from gestalt_perception.simulation.staging import aimed, lens, set_down, strewn
from gestalt_perception.simulation.totes import heaped, leaning, neighbours
from gestalt_perception.simulation.wares import machined
from gestalt_perception.simulation.world import Body, Material, Rng, World, log_uniform


def parts_world(rng: Rng, aspect: float) -> World:
    """A few to a hundred plain parts, most of them about a centimetre high, from close above; mostly in a bin."""
    size, height = rng.uniform((0.22, 0.15), (0.45, 0.3)), log_uniform(rng, 0.02, 0.14)
    box = containers.tote(rng, size, height)
    count = int(log_uniform(rng, 3, 20) if rng.random() < 0.7 else rng.integers(20, 110))
    length = np.clip(math.sqrt(size.prod() / count) * rng.uniform(0.45, 1.05), 0.018, 0.14)
    finishes = [(plain, plain, plain, steel, black)[rng.integers(5)](rng) for _ in range(rng.choice([1, 1, 2, 3]))]
    finishes = [replace(finish, dropout=min(finish.dropout, 0.6)) for finish in finishes]
    thickness = rng.uniform(0.007, 0.011) if rng.random() < 0.55 else rng.uniform(0.011, 0.03)
    products = [
        machined(rng, length * rng.uniform(0.8, 1.2), thickness, finishes[i % len(finishes)])
        for i in range(rng.integers(1, 6))
    ]
    loose = min(int(count * rng.choice([0, 0.25, 0.4, 0.7])), 30)
    goods = strewn(rng, [products[i] for i in rng.integers(len(products), size=count - loose)], size - 0.015)
    goods += heaped(rng, [box, *goods], products, loose, size - 0.015, 0.08)
    field_of_view = lens(rng)
    distance = max(size[0], size[1] * aspect) * rng.uniform(1, 1.8) / 2 / math.tan(field_of_view / 2)
    world = aimed(rng, (0, 0, 0), float(np.clip(distance, 0.3, 0.7)), rng.triangular(55, 88, 90), field_of_view)
    if rng.random() < 0.25:
        return set_down(rng, replace(world, objects=tuple(goods), span=0.8), size + 0.1, 0.0)
    world = replace(world, objects=tuple(goods), background=(box, *neighbours(rng, box)), span=0.8)
    return set_down(rng, world, size + 0.1, containers.BASE)


def tray_world(rng: Rng, aspect: float) -> World:
    """Household things, strewn or heaped, in a tray, a tote, an open box or a drawer."""
    size, height, make = rng.uniform((0.22, 0.16), (0.6, 0.42)), log_uniform(rng, 0.03, 0.2), rng.random()
    if make < 0.25:
        ground = containers.drawer(rng, size, height)
    else:
        ground = [(containers.tote if make < 0.75 else containers.open_box)(rng, size, height)]
        ground += neighbours(rng, ground[0])
    count = int(log_uniform(rng, 3, 24)) * (rng.random() > 0.05)
    things = [any_object(rng, 0.3) for _ in range(count)]
    things = [body for body in things if np.ptp(body.mesh[0], axis=0).max() < 0.28]
    if rng.random() < 0.5 or not things:
        goods = strewn(rng, things, size - 0.015)
    else:
        goods = heaped(rng, ground[:1], things[: rng.choice([1, 2, 20, 20])], count, size, height + 0.12)
    if things and rng.random() < 0.5:
        goods += leaning(rng, [ground[0], *goods], things, size, height)
    field_of_view = lens(rng)
    distance = max(size[0], size[1] * aspect) * log_uniform(rng, 1.1, 3) / 2 / math.tan(field_of_view / 2)
    azimuth = rng.normal(0, 0.25) if make < 0.25 else None
    world = aimed(rng, (0, 0, 0.03), float(np.clip(distance, 0.45, 1.2)), rng.uniform(42, 90), field_of_view, azimuth)
    if make < 0.25:
        world = replace(world, objects=tuple(goods), background=tuple(ground))
        return set_down(rng, world, size + 1, rng.uniform(0.2, 0.6), on_floor=True)
    flat = [markings(rng, surface(rng), size + 0.15).moved((0, 0, -containers.BASE))] * (rng.random() < 0.4)
    world = replace(world, objects=tuple(goods), background=(*ground, *flat))
    return set_down(rng, world, size + 0.45, containers.BASE)


def rack_world(rng: Rng, aspect: float) -> World:
    """Shelves with goods on several levels."""
    size, pitch = rng.uniform((0.45, 0.25), (1.1, 0.45)), rng.uniform(0.22, 0.42)
    finish, thickness = surface(rng, 0.03), rng.uniform(0.012, 0.03)
    board, heights = (
        Body("shelf", [block((*size, thickness), finish, (0, 0, -thickness / 2))]),
        pitch * np.arange(-1, 3),
    )
    stocked = [0.0, *rng.permutation([-pitch, pitch])[: rng.integers(1, 3)]]
    goods = []
    for level in stocked:
        pile = Pile([board])
        arrange(rng, pile, int(rng.integers(2, 4 + 6 * size[0])), size / 2 - 0.05, pitch - 0.04, at=(0, -0.01))
        goods += [body.moved((0, 0, level)) for body in pile.objects]
    walls, tall, closed = finish if rng.random() < 0.6 else surface(rng, 0.03), 3 * pitch, rng.random() < 0.65
    side = block((0.02, size[1] if closed else 0.03, tall), walls, (0, 0, pitch / 2))
    frame = [side.at((x * size[0] / 2, y * size[1] / 2, 0)) for x in (-1, 1) for y in ((0,) if closed else (-1, 1))]
    frame += [block((size[0], 0.01, tall), walls, (0, size[1] / 2, pitch / 2))] * (closed or rng.random() < 0.5)
    field_of_view = lens(rng)
    distance = max(size[0], 1.8 * pitch * aspect) * rng.uniform(0.85, 1.4) / 2 / math.tan(field_of_view / 2)
    target = (0, -0.1, np.mean(stocked) + 0.08)
    world = aimed(rng, target, distance, rng.uniform(5, 38), field_of_view, rng.normal(0, 0.2))
    background = (*(board.moved((0, 0, level)) for level in heights), Body("rack", frame))
    world = replace(world, objects=tuple(goods), background=background, levels=tuple(stocked))
    return furnish(rng, world, Desk(np.zeros(3), size + 0.2, pitch + rng.uniform(0.05, 0.6), False), agents=False)


def plain_world(rng: Rng, aspect: float) -> World:
    """Untextured blocks and household things, close by, as a physics engine draws them."""
    size, count, shared = np.full(2, rng.uniform(0.22, 0.36)), int(log_uniform(rng, 1, 15)), rng.random() < 0.35
    ground = [Body("table", [block((*rng.uniform(0.4, 2.5, 2), 0.02), paint(color(rng, 0.2)), (0, 0, -0.0101))])]
    in_bin, finish, height = rng.random() < 0.35, paint(color(rng)), rng.uniform(0.06, 0.16)
    if in_bin:
        walls = tray(size, height, 0, 0.008, paint(color(rng, 0.3)))
        ground.insert(0, Body("bin", [walls], role="container"))
    things = [_untextured(rng, finish if shared else paint(color(rng, 0.8))) for _ in range(count)]
    if rng.random() < 0.4:
        things = [any_object(rng, 0.25) for _ in range(count)]
    if rng.random() < 0.45:
        goods = strewn(rng, things, size)
    else:
        goods = heaped(rng, ground, things, count, size * (1 if in_bin else 0.85), 0.2)
    for _ in range(rng.integers(3) if in_bin else 0):
        goods += leaning(rng, [*ground, *goods], [any_object(rng, 0.2) for _ in range(4)], size, height)
    elevation = min(rng.uniform(70, 100) if in_bin else rng.uniform(28, 105), 90)
    world = aimed(rng, (0, 0, 0.02), rng.uniform(0.4, 1.0), elevation, lens(rng))
    return replace(world, objects=tuple(goods), background=tuple(ground), span=0.8)


def _untextured(rng: Rng, finish: Material) -> Body:
    if rng.random() < 0.4:
        return replace(machined(rng, rng.uniform(0.035, 0.11), rng.uniform(0.018, 0.05), finish), name="block")
    body, scale = make_object(rng, str(rng.choice(list(SHAPES)))), rng.uniform(0.5, 1)
    return replace(body, parts=[replace(p, vertices=p.vertices * scale, material=finish) for p in body.parts])
