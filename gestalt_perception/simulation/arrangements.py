"""Which objects a scene holds, and how they lie: apart, touching, stacked, leaning or in a heap."""

import math
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation.objects import SHAPES, make_object
from gestalt_perception.simulation.piling import Pile
from gestalt_perception.simulation.world import Body, Rng, Vector, heading, turn
from gestalt_perception.types import Array

_MOVES = ("apart", "touch", "flush", "front", "stack", "lean", "drop", "cut")
_STYLES = (  # the chance of each move
    (1, 0, 0, 0, 0, 0, 0, 0),
    (0.5, 0.15, 0.05, 0.1, 0.06, 0.02, 0.02, 0.1),
    (0.1, 0.2, 0.15, 0.1, 0.19, 0.05, 0.06, 0.15),
    (0.05, 0.05, 0.25, 0.05, 0.3, 0.05, 0, 0.25),
    (0.05, 0.35, 0.05, 0.05, 0.1, 0.05, 0.35, 0),
    (0, 0.15, 0, 0, 0.05, 0.05, 0.75, 0),
)
_STACKABLE = ("box", "book", "can", "bowl", "pot")
_TRIES = 6


def arrange(
    rng: Rng, pile: Pile, count: int, reach: Vector, ceiling: float = 0.4, level: float = 0.0, at: Vector = (0, 0)
) -> None:
    """Add up to `count` objects, with their middles within `reach` of `at` and their tops under the ceiling."""
    style = _STYLES[rng.choice(len(_STYLES), p=[0.12, 0.22, 0.26, 0.14, 0.16, 0.1])]
    shares = np.array([shape[1] for shape in SHAPES.values()], np.float64)
    if rng.random() < 0.3:
        shares[[name not in _STACKABLE for name in SHAPES]] *= 0.1
    elif rng.random() < 0.3:
        shares = rng.dirichlet(np.ones(len(shares)))
    alike, goal = rng.choice([0.08, 0.08, 0.5]), len(pile.objects) + count
    for _ in range(2 * count):
        if len(pile.objects) == goal:
            break
        body = _next_object(rng, pile, shares / shares.sum(), alike)
        for _ in range(_TRIES):
            move = rng.choice(_MOVES, p=style) if pile.objects else "apart"
            spot = at + rng.uniform(-1, 1, 2) * reach * (1 if move == "apart" and pile.objects else 0.6)
            placed = _place(rng, pile, body, move, spot, level)
            if placed is not None and (np.abs(placed.position[:2] - at) <= reach).all():
                heights = placed.mesh[0][:, 2] - level
                if heights.min() > -0.004 and heights.max() < ceiling and not pile.is_perched(placed):
                    pile.add(placed)
                    break


def _next_object(rng: Rng, pile: Pile, shares: Array, alike: float) -> Body:
    """A new object; with the chance `alike` it takes after an earlier one, or has the support's colour."""
    name = str(rng.choice(list(SHAPES), p=shares))
    if pile.objects and rng.random() < alike:
        model = pile.objects[rng.integers(len(pile.objects))]
        if rng.random() < 0.25 and model.rotation[2].max() > 0.999:
            return model
        return make_object(rng, name, model.parts[0].material.palette[0] * rng.uniform(0.9, 1.05, 3))
    return make_object(rng, name, pile.ground_color if rng.random() < 0.06 else None)


def _place(rng: Rng, pile: Pile, body: Body, move: str, spot: Array, level: float) -> Body | None:
    placed: Body | None
    angle = rng.uniform(0, 2 * math.pi)
    turned = body.moved(yaw=rng.uniform(0, 2 * math.pi))
    if move == "apart":
        placed = pile.dropped(turned, spot)
        return placed if placed.mesh[0][:, 2].min() < level + 0.002 else None
    if move == "drop":
        return pile.dropped(replace(turned, rotation=turn(*rng.normal(0, 0.15, 3)) @ turned.rotation), spot, rng)
    if move == "cut":
        return _across(rng, pile, body, level)
    other = pile.objects[rng.integers(len(pile.objects))]
    square = _yaw(other) + rng.integers(4) * math.pi / 2
    aligned = body.moved(yaw=square - _yaw(body) + rng.choice([0, rng.normal(0, 0.12)]))
    beside = other.position[:2] + rng.normal(0, 0.02, 2)
    if move == "stack":
        if other.name not in _STACKABLE:
            return None
        placed = pile.dropped(aligned if rng.random() < 0.5 else turned, (beside + other.position[:2]) / 2, rng)
        return placed if placed.position[2] > other.position[2] else None
    if move == "lean":
        facing = body.moved(yaw=angle + math.pi / 2 - _yaw(body))
        return pile.leaned(facing, beside, angle, rng.uniform(0.2, 0.9), level) if body.name in _STACKABLE[:3] else None
    if move == "flush":
        return pile.pushed(aligned, beside, square + rng.integers(4) * math.pi / 2, level)
    placed = pile.pushed(turned, beside, math.pi / 2 if move == "front" else angle, level)
    if placed is not None and move == "front":
        return pile.pushed(placed, placed.position - heading(math.pi / 2, rng.uniform(0, 0.06)), math.pi / 2, level)
    return placed


def _across(rng: Rng, pile: Pile, body: Body, level: float) -> Body | None:
    """On a wide object or right before it, so as to cut it in two in the picture."""
    other = max(
        (pile.objects[i] for i in rng.integers(len(pile.objects), size=2)),
        key=lambda candidate: np.ptp(candidate.mesh[0][:, :2], axis=0).max(),
    )
    turns = [body.moved(yaw=yaw) for yaw in rng.uniform(0, 2 * math.pi, 4)]
    spot = other.position[:2] + rng.normal(0, 0.012, 2)
    if rng.random() < 0.5:
        return pile.pushed(min(turns, key=lambda turned: np.ptp(turned.mesh[0][:, 0])), spot, math.pi / 2, level)
    return pile.dropped(turns[0], spot, rng) if other.name in _STACKABLE[:3] else None


def _yaw(body: Body) -> float:
    """The direction of the first of the body's axes that lies about level."""
    axis = body.rotation[:, int(abs(body.rotation[2, 0]) > 0.7)]
    return math.atan2(axis[1], axis[0])
