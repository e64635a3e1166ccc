"""Household things in a jumble on a table or a floor, and in the narrow bins of a metal shelf."""

import math
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation import furniture
from gestalt_perception.simulation.desks import any_object, markings
from gestalt_perception.simulation.layouts import random_world
from gestalt_perception.simulation.materials import cardboard, plain, steel, surface
from gestalt_perception.simulation.objects import SHAPES, make_object
from gestalt_perception.simulation.oddments import ODDMENTS
from gestalt_perception.simulation.piling import Pile
from gestalt_perception.simulation.rooms import Desk, crowd, furnish
from gestalt_perception.simulation.staging import aimed, lens
from gestalt_perception.simulation.wares import make_ware
from gestalt_perception.simulation.world import Body, Rng, Vector, World, log_uniform, turn

_HOLDERS = ("bowl", "steel bowl", "mug", "pot", "plate", "can", "lidded", "keyboard")
_LARGEST = 0.46


def jumble_world(rng: Rng, aspect: float) -> World:
    """Things of all sorts that touch, lean on and lie in one another, close to the edge of a crowded table."""
    count, height = int(log_uniform(rng, 3, 20)), rng.uniform(0.6, 0.8)
    reach = math.sqrt(count) * rng.uniform(0.04, 0.075) * rng.uniform(0.8, 1.25, 2)
    size = 2 * reach + np.array([log_uniform(rng, 0.22, 1.4) for _ in range(2)])
    table = furniture.table(rng, size, height, surface(rng, 0.1))
    pile, heaping = Pile([table]), rng.uniform(0, 0.6)
    for _ in range(count):
        body = _put_down(rng, pile, rng.uniform(-1, 1, 2) * reach, heaping)
        if body is not None and -0.004 < body.mesh[0][:, 2].min() < 0.16 and not pile.is_perched(body):
            pile.add(body)
    field_of_view = lens(rng)
    distance = (reach.max() + 0.08) * log_uniform(rng, 1.1, 2.6) / math.tan(field_of_view / 2)
    world = aimed(rng, (0, 0, 0.03), float(np.clip(distance, 0.4, 1.4)), rng.uniform(28, 90), field_of_view)
    flat = [markings(rng, table.parts[0].material, np.maximum(size - 0.3, 0.05))] * (rng.random() < 0.25)
    desk = Desk(np.zeros(3), size, height, False)
    world = furnish(rng, replace(world, objects=tuple(pile.objects), background=(table, *flat)), desk, agents=False)
    return crowd(rng, world, desk) if rng.random() < 0.7 else world


def _put_down(rng: Rng, pile: Pile, spot: Vector, heaping: float) -> Body | None:
    holders = [body for body in pile.objects if body.name in _HOLDERS]
    if holders and rng.random() < 0.15:
        body = make_object(rng, str(rng.choice(["fruit", "fruit", "toy", "pen", "banana"])))
        holder = holders[rng.integers(len(holders))]
        tilt = rng.uniform(1, 1.4) * (body.name == "pen" and holder.name == "mug")
        return pile.dropped(replace(body, rotation=turn(z=rng.uniform(0, 7)) @ turn(y=tilt)), holder.position, rng)
    kind = rng.random()
    if kind < 0.3:
        body = make_ware(rng, str(rng.choice(list(ODDMENTS))))
    else:
        body = make_object(rng, str(rng.choice([*SHAPES, "box", "box"]))) if kind < 0.8 else any_object(rng, 0.6)
    body = body.moved(yaw=rng.uniform(0, 7))
    if np.ptp(body.mesh[0], axis=0).max() > _LARGEST or body.name in ("laptop", "monitor"):
        return None
    return pile.dropped(body, spot, rng) if rng.random() < heaping else pile.pushed(body, spot, rng.uniform(0, 7))


def cubby_world(rng: Rng, aspect: float) -> World:
    """A few things in one bin of a metal shelf, which fills the view."""
    world = random_world(int(rng.integers(1 << 62)), "shelf", int(rng.integers(1, 7)), aspect, agents=False)
    sides = np.concatenate([body.mesh[0] for body in world.background if body.name == "shelf side"])
    field_of_view = lens(rng)
    distance = max(np.ptp(sides[:, 0]), 0.3) * rng.uniform(0.7, 1.25) / 2 / math.tan(field_of_view / 2)
    target = (0, sides[:, 1].min(), rng.uniform(0.07, 0.14))
    view = aimed(rng, target, min(distance, 0.8), rng.uniform(-2, 18), field_of_view, rng.normal(0, 0.15))
    return shiny(rng, replace(world, pose=view.pose, field_of_view=field_of_view))


def shiny(rng: Rng, world: World) -> World:
    """The world with its shelves of metal and glossy board, which give depth only in patches."""
    walls = replace(plain(rng, cardboard(rng) * rng.uniform(0.4, 1)), dropout=rng.uniform(0.2, 2))
    board = replace(steel(rng), dropout=log_uniform(rng, 0.3, 4), mirror=rng.uniform(0, 0.6))
    finishes = {"shelf": board, "shelf side": walls, "shelf back": walls}
    bodies = (
        replace(body, parts=[replace(part, material=finishes.get(body.name, part.material)) for part in body.parts])
        for body in world.background
    )
    return replace(world, background=tuple(bodies))
