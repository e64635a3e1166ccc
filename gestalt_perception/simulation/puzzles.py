"""Tables with the two arrangements that chance seldom makes: a thing cut in two by another, and a tower."""

import math
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation.arrangements import arrange
from gestalt_perception.simulation.materials import plain, printed
from gestalt_perception.simulation.meshes import block
from gestalt_perception.simulation.objects import make_object
from gestalt_perception.simulation.piling import Pile
from gestalt_perception.simulation.staging import aimed, lens, set_down
from gestalt_perception.simulation.world import Body, Rng, Vector, World, turn


def puzzle_world(rng: Rng, aspect: float) -> World:
    """One or two of them, among a few other things, seen from the -y side."""
    pile = Pile([Body("table", [block((1.4, 1.4, 0.02), plain(rng), (0, 0, -0.01))])])
    for x in (0.0,) if rng.random() < 0.6 else (-0.17, 0.17):
        (_cut_in_two if rng.random() < 0.5 else _tower)(rng, pile, np.array([x, rng.uniform(-0.05, 0.1)]))
    arrange(rng, pile, int(rng.choice([0, 0, 2, 5])), (0.3, 0.22))
    world = aimed(rng, (0, 0, 0.05), rng.uniform(0.65, 1.05), rng.uniform(25, 60), lens(rng), rng.normal(0, 0.08))
    return set_down(rng, replace(world, objects=tuple(pile.objects)), np.array([0.9, 0.7]), 0.0)


def _box(rng: Rng, low: Vector, high: Vector) -> Body:
    return Body("box", [block(rng.uniform(low, high), (plain if rng.random() < 0.4 else printed)(rng))])


def _cut_in_two(rng: Rng, pile: Pile, at: Vector) -> None:
    yaw = rng.normal(0, 0.3) + math.pi / 2 * (rng.random() < 0.2)
    pile.add(pile.dropped(_box(rng, (0.15, 0.025, 0.03), (0.32, 0.1, 0.13)).moved(yaw=yaw), at))
    if rng.random() < 0.4:
        bar = _box(rng, (0.025, 0.13, 0.015), (0.07, 0.22, 0.06))
        if rng.random() < 0.4:
            bar = replace(make_object(rng, "can"), rotation=turn(x=math.pi / 2))
        bar = bar.moved(yaw=yaw + rng.normal(0, 0.3))
        pile.add(pile.dropped(bar, at + rng.normal(0, 0.015, 2)))
        return
    tall = (
        _box(rng, (0.03, 0.025, 0.16), (0.08, 0.06, 0.28))
        if rng.random() < 0.6
        else make_object(rng, "bottle", upright=True)
    )
    if placed := pile.pushed(tall.moved(yaw=rng.normal(0, 0.3)), at + rng.normal(0, 0.02, 2), math.pi / 2):
        pile.add(placed.moved((0, -rng.uniform(0, 0.04), 0)))


def _tower(rng: Rng, pile: Pile, at: Vector) -> None:
    names = ["box", "box", "can", "can", "book"] if rng.random() < 0.5 else ["can", "can", "can", "mug", "bowl"]
    for name in rng.choice(names, rng.integers(2, 5)):
        body = make_object(rng, str(name), upright=name == "can" or rng.random() < 0.3)
        body = body.moved(yaw=rng.uniform(0, math.tau))
        body = pile.dropped(body, at + rng.normal(0, 0.006, 2))
        if body.mesh[0][:, 2].max() < 0.42:
            pile.add(body)
