"""The background around a support: floor, walls, furniture, clutter, a robot and people."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from gestalt_perception.simulation import furniture
from gestalt_perception.simulation.materials import surface
from gestalt_perception.simulation.meshes import block, cylinder
from gestalt_perception.simulation.objects import SHAPES, make_object
from gestalt_perception.simulation.raycast import cast, merge
from gestalt_perception.simulation.world import Body, Rng, World, heading, log_uniform
from gestalt_perception.types import Array

_PREVIEW = (48, 36)
_MOST_HIDDEN = 0.15  # share of the objects' pixels that one piece of background may hide
_NEAREST = 0.25


@dataclass(frozen=True, eq=False)
class Desk:
    """The rectangle that the room is built around."""

    center: Array  # (3,)
    size: Array  # (2,)
    height: float  # above the floor
    has_room: bool  # for equipment on it

    def rim(self, angle: float, beyond: float = 0.0) -> Array:
        """The point at the support's height that lies this far beyond its edge."""
        way = heading(angle)
        return self.center + way * (1 / (2 * np.abs(way[:2]) / self.size).max() + beyond)


def furnish(rng: Rng, world: World, desk: Desk, agents: bool = True) -> World:
    """The world with a random room, less the pieces that would be out of sight, in the way, or in an object.

    With `agents`, robots and people may be in it.
    """
    occupied = merge(world.objects)[0]
    return _admit(world, chain(_room(rng, desk, occupied), _agents(rng, desk, occupied) if agents else ()))


def crowd(rng: Rng, world: World, desk: Desk) -> World:
    """The world with furniture and machines right at the support's edges, and perhaps a robot that stands on it."""
    down, bodies = np.array([0, 0, -desk.height]), []
    for _ in range(rng.integers(4, 12)):
        angle, kind = rng.uniform(-math.pi, math.pi), rng.random()
        if kind < 0.25:
            body = furniture.chair(rng).moved(down, angle - math.pi / 2 + rng.normal(0, 0.3))
            bodies.append(body.moved(desk.rim(angle, rng.uniform(0, 0.25))))
            continue
        if kind < 0.45:
            body = (furniture.cabinet, _side_table)[rng.integers(2)](rng).moved(down, angle + rng.normal(0, 0.2))
        elif kind < 0.65:
            body = furniture.slats(rng).moved((0, 0, rng.uniform(-0.75, -0.58)), rng.integers(2) * math.pi / 2)
        else:
            body = (_junk if kind < 0.85 else furniture.machinery)(rng).moved((0, 0, rng.uniform(-0.25, 0.05)))
        side = heading(round(angle / (math.pi / 2)) * math.pi / 2)
        gap = log_uniform(rng, 0.06 if body.name == "side table" else 0.01, 0.3)
        bodies.append(body.moved(desk.rim(angle) + side * (gap - (body.mesh[0] @ side).min())))
    if rng.random() < 0.35:  # a crate on a stand of its own
        stand = Body("stand", [block((0.7, 0.7, 0.03), surface(rng), (0, 0, -0.016))])
        spot = desk.rim(rng.uniform(0, math.pi), rng.uniform(0.25, 0.6)) + np.array([0, 0, rng.uniform(-0.12, 0.03)])
        bodies += [stand.moved(spot), furniture.crate(rng).moved(spot, rng.uniform(0, 7))]
    if rng.random() < 0.5:
        base = desk.rim(rng.uniform(-math.pi, math.pi), rng.uniform(-0.05, 0.15))
        tip = base * rng.uniform(0.3, 1.2) + rng.normal((0, 0, 0.4), 0.1)
        bodies.append(furniture.robot(rng, base, tip, -desk.height))
    return _admit(world, bodies)


def _admit(world: World, bodies: Iterable[Body]) -> World:
    camera, mesh = world.camera(_PREVIEW), merge(world.objects)
    objects, _ = cast(mesh, world.pose, camera, _PREVIEW)
    background = list(world.background)
    for body in bodies:
        depth, _ = cast(body.mesh, world.pose, camera, _PREVIEW)
        seen = depth > 0
        if seen.any() and depth[seen].min() > _NEAREST:
            hidden = np.count_nonzero(seen & (depth < objects))
            if hidden <= _MOST_HIDDEN * np.count_nonzero(objects):
                background.append(body)
    return replace(world, background=tuple(background))


def _room(rng: Rng, desk: Desk, occupied: Array) -> Iterator[Body]:
    down = np.array([0, 0, -desk.height])
    if desk.height:
        yield Body("floor", [block((14, 14, 0.02), surface(rng, 0.25), down - (0, 0, 0.01))])
    yield Body("wall", [cylinder(6, -2, 4, surface(rng), sides=6)])
    for side in range(3):
        angle, near = side * math.pi / 2, rng.random() < 0.25
        width, height = (rng.uniform(0.8, 2), desk.height + rng.uniform(0.2, 0.9)) if rng.random() < 0.3 else (12, 3)
        spot = desk.rim(angle, rng.uniform(0, 0.08) if near else rng.uniform(0.5, 3))
        if _is_clear(occupied, spot, heading(angle), 0.03):
            yield furniture.wall(rng, width, height).moved(spot + down, angle - math.pi / 2)
    for _ in range(rng.integers(0, 8)):
        build = (furniture.chair, furniture.chair, furniture.cabinet, furniture.slats, _side_table)[rng.integers(5)]
        angle = rng.uniform(-0.6, math.pi + 0.6)
        body = build(rng).moved(yaw=angle - math.pi / 2 + rng.normal(0, 0.5))
        reach = -(body.mesh[0] @ heading(angle)).min() if build is not furniture.chair else 0.1
        gap = log_uniform(rng, 0.15, 1.5) if build is _side_table else log_uniform(rng, 0.03, 1.2)
        yield body.moved(desk.rim(angle, reach + gap) + down)
    for _ in range(rng.integers(1, 9) * (desk.height > 0.4 and rng.random() < 0.5)):
        yield _clutter(rng).moved(desk.rim(rng.uniform(-0.6, 3.7), rng.uniform(0.1, 1.5)) + down)
    for _ in range(rng.integers(3, 16) * (desk.height > 0.3 and rng.random() < 0.45)):
        angle, body = rng.uniform(-0.9, math.pi + 0.9), _junk(rng)
        reach = -(body.mesh[0] @ heading(angle)).min() + log_uniform(rng, 0.02, 0.5)
        spot = desk.rim(angle, reach) + np.array([0, 0, rng.uniform(-0.3, 0.1)])
        if _is_clear(occupied, spot, heading(angle), reach):
            yield body.moved(spot)
    for _ in range(rng.integers(1, 5) * (desk.has_room and rng.random() < 0.55)):
        angle = rng.uniform(-0.3, math.pi + 0.3)
        build = (furniture.monitor, furniture.keyboard, furniture.crate, furniture.crate)[rng.integers(4)]
        body = build(rng).moved(yaw=angle - math.pi / 2 + rng.normal(0, 0.4))
        spot = desk.rim(angle, -rng.uniform(0, 0.3))
        if _is_clear(occupied, spot, heading(angle), 0.07 - (body.mesh[0] @ heading(angle)).min()):
            yield body.moved(spot)


def _agents(rng: Rng, desk: Desk, occupied: Array) -> Iterator[Body]:
    """Robots and people, at rest beside the objects or reaching over them."""
    for is_robot, chance in ((True, 0.35), (True, 0.1), (False, 0.22)):
        if rng.random() < chance:
            angle = rng.uniform(-math.pi, math.pi) if rng.random() < 0.3 else rng.uniform(-1, math.pi + 1)
            extent = (occupied @ heading(angle)).max(initial=0)
            tip = heading(angle + rng.normal(0, 0.4), rng.uniform(0.3, 1) * (extent + 0.25))
            beneath = occupied[np.linalg.norm(occupied[:, :2] - 1.2 * tip[:2], axis=1) < 0.2, 2]
            tip[2] = beneath.max(initial=0) + log_uniform(rng, 0.025, 0.3)
            if is_robot:
                yield furniture.robot(rng, heading(angle, extent + rng.uniform(0.2, 0.55)), tip, -desk.height)
            else:
                feet = heading(angle, max(np.linalg.norm(desk.rim(angle, 0.15)).item(), extent + 0.4))
                yield furniture.person(rng, feet - (0, 0, max(desk.height, 0.6)), tip)


def _is_clear(occupied: Array, spot: Array, outward: Array, margin: float) -> bool:
    return bool(((occupied - spot) @ outward < -margin).all())


def _clutter(rng: Rng) -> Body:
    body = make_object(rng, str(rng.choice(list(SHAPES)))).moved(yaw=rng.uniform(0, 7))
    return replace(body.moved((0, 0, -body.mesh[0][:, 2].min())), name="clutter")


def _junk(rng: Rng) -> Body:
    """Whatever crowds a room just past the support's edge: cartons, machinery, the links of a robot."""
    kind = rng.random()
    if kind < 0.3:
        body = furniture.machinery(rng)
    elif kind < 0.45:
        body = furniture.slats(rng).moved((0, 0, -0.6))
    else:
        thing, scale = _clutter(rng), log_uniform(rng, 1, 3)
        body = replace(thing, parts=[replace(part, vertices=part.vertices * scale) for part in thing.parts])
    return body.moved(yaw=rng.uniform(0, 7))


def _side_table(rng: Rng) -> Body:
    size, height = rng.uniform(0.5, 1.3, 2), rng.uniform(0.45, 0.95)
    parts = list(furniture.table(rng, size, height, surface(rng)).parts)
    for _ in range(rng.integers(0, 6)):
        thing = _clutter(rng) if rng.random() < 0.8 else furniture.monitor(rng)
        spot = thing.position + np.append(rng.uniform(-0.4, 0.4, 2) * size, 0)
        parts += [part.at(spot, thing.rotation) for part in thing.parts]
    return Body("side table", [part.at((0, 0, height)) for part in parts])
