"""Totes, bins, trays, open boxes, drawers and pallets. The surface that bears the goods is at z = 0."""

import math
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation.materials import black, cardboard, color, plain, printed, steel, surface
from gestalt_perception.simulation.meshes import basin, block
from gestalt_perception.simulation.world import Body, Material, Part, Rng, Vector, heading, log_uniform, turn

BASE = 0.012  # from a container's inner floor down to what it stands on


def _floor(size: Vector, finish: Material) -> Part:
    return block((size[0], size[1], BASE), finish, (0, 0, -BASE / 2))


def _on_walls(size: Vector, part: Part, side: int, along: float = 0.0) -> Part:
    """A part that was made for the wall at +x, put on one of the four walls."""
    return part.at((size[side % 2] / 2, along * size[1 - side % 2], 0)).at((0, 0, 0), turn(z=side * math.pi / 2))


def tote(rng: Rng, size: Vector, height: float) -> Body:
    """A moulded tote, bin or tray: tapered, with a rim, and perhaps with ribs, a ledge, grips or a mat."""
    finish = plain(rng, color(rng, 0.65) * rng.uniform(0.55, 1)) if rng.random() < 0.92 else steel(rng)
    finish = replace(finish, dropout=finish.dropout * rng.random())
    flare, lip, fillet = height * rng.uniform(0.02, 0.28), log_uniform(rng, 0.004, 0.03), rng.uniform(0.001, 0.012)
    ledge, at = rng.uniform(0.004, 0.014) * (rng.random() < 0.4), rng.uniform(0.5, 0.85)
    rim = flare + ledge
    profile = [(-fillet, 0), (0, fillet), (at * flare, at * height), (at * flare + ledge, at * height), (rim, height)]
    profile += [(rim + lip, height), (rim + lip, 0.88 * height), (rim + 0.003, 0.88 * height), (0.004, -BASE)]
    mat = black(rng) if rng.random() < 0.3 else surface(rng) if rng.random() < 0.1 else finish
    parts = [_floor(size, mat), basin(size, profile, rng.uniform(0.013, 0.04), finish)]
    lean, slant = turn(y=math.atan2(flare, height)), math.hypot(flare, height)
    if rng.random() < 0.5:
        depth, width, pitch = rng.uniform(0.004, 0.02), log_uniform(rng, 0.003, 0.04), rng.uniform(0.05, 0.13)
        rib = block((depth, width, 0.95 * slant), finish, (0, 0, 0.475 * slant)).at((0, 0, 0), lean)
        for side in range(4):
            parts += [
                _on_walls(size, rib, side, s) for s in np.linspace(-0.4, 0.4, int(size[1 - side % 2] / pitch) + 1)
            ]
    if rng.random() < 0.4 and height > 0.08:  # holes to carry it by, or labels
        patch = block((0.003, 0.09, 0.028), black(rng) if rng.random() < 0.7 else printed(rng), (0, 0, 0.7 * slant))
        parts += [_on_walls(size, patch.at((0, 0, 0), lean), side) for side in (0, 2)]
    if rng.random() < 0.3:
        count, rise = int(rng.integers(1, 7)), rng.uniform(0.001, 0.005)
        ridge = block((size[0] * rng.uniform(0.3, 0.8) / count, 0.8 * size[1], rise), mat, bevel=0.002)
        parts += [ridge.at((size[0] * ((i + 0.5) / count - 0.5), 0, 0)) for i in range(count)]
    return Body("tote", parts, role="container")


def tub(rng: Rng, size: Vector, height: float) -> Body:
    """A plain tray or tub with a thin rim."""
    finish = plain(rng, color(rng, 0.6) * rng.uniform(0.5, 1))
    flare, rim = height * rng.uniform(0, 0.4), rng.uniform(0.003, 0.012)
    profile = [(0, 0), (flare, height), (flare + rim, height), (rim, -BASE)]
    walls = basin(size, profile, log_uniform(rng, 0.001, 0.03), finish)
    return Body("tub", [_floor(size, finish), walls], role="container")


def open_box(rng: Rng, size: Vector, height: float) -> Body:
    """A box of cardboard, whose flaps may stand open."""
    finish, wall = replace(plain(rng, cardboard(rng)), gloss=0.05, dropout=0.0), rng.uniform(0.003, 0.007)
    outside = printed(rng, finish.palette[0]) if rng.random() < 0.3 else finish
    parts = [_floor(size, finish), basin(size, [(0, 0), (0, height), (wall, height)], 0.001, finish)]
    parts.append(basin(size, [(wall, height), (wall, -BASE)], 0.001, outside))
    for side in range(4 * (rng.random() < 0.5)):
        length = min(size[0], size[1]) * 0.45
        flap = block((wall, size[1 - side % 2], length), finish, (0, 0, length / 2))
        parts.append(_on_walls(size, flap.at((wall, 0, height), turn(y=rng.uniform(0.3, 2.2))), side))
    return Body("open box", parts, role="container")


def drawer(rng: Rng, size: Vector, height: float) -> list[Body]:
    """A drawer that is pulled out towards -y, and its cabinet."""
    inside, front, wall = surface(rng, 0.03), surface(rng, 0.03), rng.uniform(0.008, 0.018)
    parts = [_floor(size, inside), basin(size, [(0, 0), (0, height), (wall, height), (wall, -BASE)], 0.001, inside)]
    parts.append(block((size[0] + 0.07, 0.018, height + 0.04), front, (0, -size[1] / 2 - wall, height / 2)))
    parts.append(block((0.12, 0.03, 0.012), steel(rng), (0, -size[1] / 2 - wall - 0.025, height / 2), 0.004))
    top = height + rng.uniform(0.04, 0.35)
    cabinet = block((size[0] + log_uniform(rng, 0.08, 1.2), 0.5, 1), front, (0, size[1] / 2 + 0.255, top - 0.5))
    return [Body("drawer", parts, role="container"), Body("cabinet", [cabinet])]


def pallet(rng: Rng, size: Vector) -> Body:
    """Boards on bearers, 0.14 m high."""
    wood, count = plain(rng, cardboard(rng) if rng.random() < 0.8 else color(rng)), int(rng.integers(5, 9))
    board = block((size[0], size[1] / count * rng.uniform(0.7, 0.97), 0.022), wood, (0, 0, -0.011))
    parts = [board.at((0, size[1] * ((i + 0.5) / count - 0.5), 0)) for i in range(count)]
    bearer = block((0.1, size[1], 0.118), wood, (0, 0, -0.081))
    return Body("pallet", parts + [bearer.at(heading(0, x * (size[0] / 2 - 0.05))) for x in np.arange(-1, 2)])
