"""Large tables from above and open floors, with many flat things, and the marks and cables that are not things."""

import math
from dataclasses import replace

import cv2
import numpy as np

from gestalt_perception.simulation import furniture
from gestalt_perception.simulation.arrangements import arrange
from gestalt_perception.simulation.cartons import carton
from gestalt_perception.simulation.materials import black, color, paint, plain, surface
from gestalt_perception.simulation.meshes import block, prism, tube
from gestalt_perception.simulation.objects import SHAPES, make_object
from gestalt_perception.simulation.piling import Pile
from gestalt_perception.simulation.rooms import Desk, crowd, furnish
from gestalt_perception.simulation.staging import Footprints, Glance, aimed, lens
from gestalt_perception.simulation.wares import WARES, make_ware
from gestalt_perception.simulation.world import Body, Material, Part, Rng, Vector, World, heading, log_uniform, turn
from gestalt_perception.types import Array

_LEAF = 0.00004  # each mark lies this much over the one before it
_ROUND = ("fruit", "fruit", "fruit", "banana", "can", "bottle", "mug", "bowl")


def desk_world(rng: Rng, aspect: float) -> World:
    """Things spread over the whole view of a table, 0.6 to 2.5 m away."""
    distance = rng.uniform(0.6, 0.9) if rng.random() < 0.12 else 0.9 + 1.6 * rng.random() ** 2.2
    field_of_view = min(lens(rng), 2 * math.atan(1.2 / distance))
    world = aimed(rng, (0, 0, 0), distance, rng.uniform(40, 90), field_of_view)
    size = 2 * distance * math.tan(field_of_view / 2) * rng.uniform((0.75, 0.6), (1.5, 1.3))
    size, height = np.clip(size, 0.7, 2.6), rng.uniform(0.68, 0.85)
    finish = replace(surface(rng, 0.08), gloss=0.9 * rng.random() ** 2)
    table = furniture.table(rng, size, height, finish)
    background = [table, markings(rng, finish, size - 0.3)] if rng.random() < 0.65 else [table]
    glance = Glance.at(replace(world, background=(table,)), aspect)
    spots, count = glance.points[glance.bare], int(rng.integers(4, 26)) * (rng.random() > 0.03)
    pile = Pile([table])
    if rng.random() < 0.3:
        arrange(rng, pile, count // 2, rng.uniform(0.12, 0.28, 2))
    things, room, flat = list(pile.objects), Footprints(size, pile.objects), rng.uniform(0.35, 0.8)
    for _ in range(count - len(things)):
        body = any_object(rng, flat).moved(yaw=rng.uniform(0, 7))
        if body.name in ("cutlery", "scissors") and rng.random() < 0.6:
            body = _mirroring(body, finish.palette[0] * rng.uniform(0.5, 1.15))
        places = spots[rng.integers(len(spots), size=8)]
        if things and rng.random() < 0.15:
            places = things[-1].position + rng.normal(0, 0.07, (8, 3))
        laid = _on_top(body, things[-1]) if things and rng.random() < 0.4 else None
        if laid := laid or room.lay(body, places):
            things.append(laid)
    background += [cable(rng, rng.choice(spots)) for _ in range(rng.integers(1, 4) * (rng.random() < 0.35))]
    world = replace(world, objects=tuple(things), background=tuple(background), span=max(1.4, min(size.max(), 2.2)))
    return furnish(rng, world, Desk(np.zeros(3), size, height, False), agents=False)


def bench_world(rng: Rng, aspect: float) -> World:
    """A small table from the side, with furniture and machines that crowd its edges."""
    size, height = rng.uniform((0.5, 0.4), (1.3, 0.9)), rng.uniform(0.65, 0.8)
    table = furniture.table(rng, size, height, surface(rng, 0.05))
    pile, reach = Pile([table]), np.minimum(rng.uniform(0.1, 0.28, 2), size / 2 - 0.08)
    arrange(rng, pile, int(rng.integers(3, 13)), reach)
    distance, field_of_view = rng.uniform(0.45, 1.3), lens(rng) * rng.uniform(1, 1.2)
    world = aimed(rng, (0, 0.1 * size[1], 0.05), distance, rng.triangular(15, 35, 85), field_of_view)
    flat = [markings(rng, table.parts[0].material, size - 0.3)] * (rng.random() < 0.3)
    world = replace(world, objects=tuple(pile.objects), background=(table, *flat))
    desk = Desk(np.zeros(3), size, height, False)
    return crowd(rng, furnish(rng, world, desk, agents=False), desk)


def corridor_world(rng: Rng, aspect: float) -> World:
    """A floor between walls, as a mobile robot sees it, with a few things on it or none."""
    eye = rng.uniform(0.35, 1.3)
    ahead, half_width = eye * rng.uniform(1.1, 3), rng.uniform(0.5, 2.5)
    floor = Body("floor", [block((14, 14, 0.02), surface(rng, 0.3), (0, 0, -0.01))])
    ends = (half_width, log_uniform(rng, 0.35, 5), half_width)
    walls = [
        furniture.wall(rng, 12, 3).moved(heading(i * math.pi / 2, ends[i]), (i - 1) * math.pi / 2) for i in range(3)
    ]
    distance, elevation = math.hypot(eye, ahead), math.degrees(math.atan2(eye, ahead))
    world = aimed(
        rng, (0, 0, 0), distance, elevation, lens(rng), rng.uniform(-1, 1) * min(0.7 * half_width / ahead, 0.6)
    )
    room, count = Footprints((0.9, 0.7)), rng.integers(1, 8) * (rng.random() < 0.7 and distance < 2.2)
    laid = [
        room.lay(any_object(rng, 0.2).moved(yaw=rng.uniform(0, 7)), rng.normal(0, 0.2, (5, 2))) for _ in range(count)
    ]
    return replace(world, objects=tuple(filter(None, laid)), background=(floor, *walls), span=2.2)


def any_object(rng: Rng, wares: float) -> Body:
    """With this chance one of the `WARES`, and else one of the `SHAPES`."""
    if rng.random() < wares:
        shares = np.array([share for _, share in WARES.values()])
        return make_ware(rng, str(rng.choice(list(WARES), p=shares / shares.sum())))
    return make_object(rng, str(rng.choice(_ROUND if rng.random() < 0.55 else list(SHAPES))))


def _mirroring(body: Body, tone: Array) -> Body:
    """The body with this colour among the reflections of its shiny parts."""
    shiny = [replace(p.material, palette=np.vstack([tone, p.material.palette[[0, 2, 3]] ** 2])) for p in body.parts]
    parts = [
        replace(p, material=m) if m.gloss > 0.5 and m.texture else p for p, m in zip(body.parts, shiny, strict=True)
    ]
    return replace(body, parts=parts)


def _on_top(body: Body, other: Body) -> Body | None:
    """The body on a plate or a book, if it is small enough."""
    extent = np.ptp(other.mesh[0], axis=0)
    if other.name not in ("plate", "slab", "book") or extent[2] > 0.05 or extent[0] < 0.12:
        return None
    level = other.mesh[0][:, 2].max() * (0.6 if other.name == "plate" else 1)
    return body.resting(other.position, level) if np.ptp(body.mesh[0][:, :2], axis=0).max() < extent[0] else None


def cable(rng: Rng, start: Vector) -> Body:
    """A cable that winds over the support."""
    bends = cv2.resize(rng.normal(0, 0.3, (9, 1)), (1, int(rng.integers(25, 70))), interpolation=cv2.INTER_CUBIC)
    angles, radius = rng.uniform(0, 7) + np.cumsum(bends), log_uniform(rng, 0.0015, 0.005)
    path = np.cumsum(0.016 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]), axis=0)
    path[:, 2] = radius + rng.uniform(0, 0.008) * np.abs(np.sin(angles))
    finish = black(rng) if rng.random() < 0.65 else plain(rng, color(rng, 0.3) ** 0.4)
    return Body("cable", [tube(path, radius, replace(finish, dropout=0.0), 5)]).moved((start[0], start[1], 0))


def markings(rng: Rng, finish: Material, size: Array) -> Body:
    """What lies on a support of this finish and has no height: sheets, markers, tape, lines, stickers and stains."""
    makers = (_page, _marker, _tape, _tape, _stain, _stain, _sticker)
    favourite, parts = makers[rng.integers(len(makers))], []
    if rng.random() < 0.35:  # where two tables meet
        joint = block(
            (size[0] + 0.3, rng.uniform(0.001, 0.004), _LEAF), paint(finish.palette[0] * rng.uniform(0.1, 0.7))
        )
        parts.append(joint.at((0, rng.uniform(-0.4, 0.4) * size[1], 0)))
    for _ in range(int(log_uniform(rng, 2, 13))):
        make = favourite if rng.random() < 0.5 else makers[rng.integers(len(makers))]
        spot, yaw = rng.uniform(-0.5, 0.5, 2) * size, turn(z=rng.choice([0, rng.uniform(0, 7)]))
        for part in make(rng, finish):
            parts.append(part.at((*spot, min(len(parts) + 1, 30) * _LEAF / 2), yaw))
    return Body("markings", parts)


def _page(rng: Rng, _: Material) -> list[Part]:
    size = np.array([0.297, 0.21, 0.1]) * rng.choice([1, 1, 0.7, 0.35])
    ink = carton(rng, size).parts[0].material if rng.random() < 0.7 else paint(np.full(3, rng.uniform(0.8, 0.95)))
    return [block((*size[:2], _LEAF), replace(ink, gloss=0.1, dropout=0.0))]


def _marker(rng: Rng, _: Material) -> list[Part]:
    side, white, ink = log_uniform(rng, 0.04, 0.16), paint((0.9, 0.9, 0.9)), paint((0.06, 0.06, 0.07))
    sheet = block((*side * rng.uniform(1.2, 2, 2), _LEAF), white)
    cells = np.argwhere(rng.random((4, 4)) < 0.45) - 1.5
    square = block((side / 6, side / 6, 3 * _LEAF), white)
    return [sheet, block((side, side, 2 * _LEAF), ink), *(square.at((*cell * side / 6, 0)) for cell in cells)]


def _tape(rng: Rng, _: Material) -> list[Part]:
    """A strip, a cross, a corner or a frame, of tape or drawn."""
    length, width, finish = log_uniform(rng, 0.04, 0.35), log_uniform(rng, 0.003, 0.045), paint(color(rng))
    strip = block((length, width, _LEAF), finish, (0, rng.choice([0, length / 2]), 0))
    return [strip.at((0, 0, 0), turn(z=side * math.pi / 2)) for side in range(rng.choice([1, 1, 2, 4]))]


def _stain(rng: Rng, finish: Material) -> list[Part]:
    angles = np.linspace(0, 2 * math.pi, 24, endpoint=False)
    radii = np.exp(np.sin(np.outer(angles, range(1, 6)) + rng.uniform(0, 7, 5)) @ rng.normal(0, 0.14, 5))
    outline = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]) * log_uniform(rng, 0.006, 0.07)
    tint = rng.uniform(0.45, 1.15) * rng.uniform(0.88, 1, 3)
    return [prism(outline * (1, rng.uniform(0.3, 1)), 0, _LEAF, replace(finish, palette=finish.palette * tint))]


def _sticker(rng: Rng, _: Material) -> list[Part]:
    angles = np.linspace(0, 2 * math.pi, rng.choice([4, 4, 20]), endpoint=False) + math.pi / 4
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) * log_uniform(rng, 0.012, 0.07)
    return [prism(outline * (1, rng.choice([1, 0.6])), 0, _LEAF, paint(color(rng)))]
