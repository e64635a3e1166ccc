"""Whole worlds: a support with objects on it, a camera that looks at them from the -y side, and a room."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gestalt_perception.simulation import furniture
from gestalt_perception.simulation.arrangements import arrange
from gestalt_perception.simulation.materials import WOODS, paint, surface
from gestalt_perception.simulation.meshes import block
from gestalt_perception.simulation.objects import make_object
from gestalt_perception.simulation.piling import Pile
from gestalt_perception.simulation.rooms import Desk, furnish
from gestalt_perception.simulation.world import Body, Material, Rng, World, heading, log_uniform, look_at
from gestalt_perception.types import Array, InputError

SETTINGS = {"table": 0.62, "floor": 0.05, "bin": 0.14, "shelf": 0.14, "steps": 0.05}  # and how often each is drawn


@dataclass
class _Stage:
    """A support with its objects, and the angles from which it can be seen."""

    pile: Pile
    bodies: list[Body]
    desk: Desk
    elevation_deg: tuple[float, float]
    azimuth: float = 0.0
    levels: list[float] = field(default_factory=lambda: [0.0])
    framed: Array = field(default_factory=lambda: np.zeros((0, 3)))  # points to show beside the objects


def random_world(
    seed: int, setting: str | None = None, count: int | None = None, aspect: float = 4 / 3, agents: bool = True
) -> World:
    """A random scene in one of the `SETTINGS`, with up to `count` objects, framed for this width-to-height ratio.

    With `agents`, robots and people may stand about.
    """
    rng = np.random.default_rng([seed, 1])
    setting = setting or str(rng.choice(list(SETTINGS), p=list(SETTINGS.values())))
    if setting not in SETTINGS:
        raise InputError(f"there is no setting {setting!r}: choose from {', '.join(SETTINGS)}")
    if count is None:
        count = int(rng.integers(1, 7) if rng.random() < 0.35 else log_uniform(rng, 5, 26))
    stage = _shelf(rng, count) if setting == "shelf" else _open_stage(rng, setting, count)
    pose, field_of_view = _aim(rng, stage, aspect)
    world = World(tuple(stage.pile.objects), tuple(stage.bodies), pose, field_of_view, tuple(stage.levels), seed + 1)
    return furnish(rng, replace(world, kind=setting), stage.desk, agents)


def _open_stage(rng: Rng, setting: str, count: int) -> _Stage:
    reach = np.minimum(math.sqrt(count + 1) * rng.uniform(0.04, 0.085) * rng.uniform(0.85, 1.2, 2), 0.38)
    margins = np.array([[log_uniform(rng, 0.06, 0.8) for _ in range(2)] for _ in range(2)])
    margins += 0.18 * (setting == "bin")
    size, center = 2 * reach + margins.sum(axis=0), np.append((margins[1] - margins[0]) / 2, 0)
    oval = setting == "table" and rng.random() < 0.12
    height = rng.uniform(0.68, 0.85) if rng.random() < 0.75 else rng.uniform(0.25, 0.7)
    if setting == "floor" or (setting == "bin" and rng.random() < 0.25):
        height, size = 0.0, size + 0.6
        ground = Body("floor", [block((14, 14, 0.02), surface(rng, 0.25), (0, 0, -0.01))])
    else:
        ground = furniture.table(rng, size * (1.2 if oval else 1), height, surface(rng), oval)
    sheets = [furniture.sheet(rng) for _ in range(rng.integers(1, 6) * (rng.random() < 0.3))]
    spots = [(*rng.uniform(-1, 1, 2) * np.clip(size / 2 - 0.2, 0, 0.5), 0) for _ in sheets]
    ground = replace(ground, parts=[*ground.parts, *(s.at(spot) for s, spot in zip(sheets, spots, strict=True))])
    bodies, levels = [ground.moved(center)], [0.0]
    if setting == "bin":
        bodies = [furniture.tote(rng, 2 * reach + rng.uniform(0.08, 0.2, 2)), bodies[0].moved((0, 0, -0.013))]
    elif setting == "steps":
        levels.append(rng.uniform(0.05, 0.25))
        riser = block((rng.uniform(0.55, 1.1), 0.34, levels[1]), surface(rng), (0, reach[1] + 0.22, levels[1] / 2))
        bodies.append(Body("step", [riser]))
    pile = Pile(bodies)
    upper = count // 3 * (setting == "steps")
    arrange(rng, pile, count - upper, reach)
    if upper:
        arrange(rng, pile, upper, (0.22, 0.1), level=levels[1], at=(0, reach[1] + 0.22))
    elif setting == "table" and count and rng.random() < 0.25:
        arrange(rng, pile, int(rng.integers(1, 4)), reach + np.minimum(margins.min(axis=0) - 0.05, 0.25))
    elevation = (55, 90) if setting == "bin" else (20, 60) if setting == "steps" or rng.random() < 0.5 else (12, 90)
    azimuth = rng.normal(0, 0.12) if rng.random() < 0.5 else rng.uniform(-0.8, 0.8)
    return _Stage(pile, bodies, Desk(center, size, height, setting == "table"), elevation, azimuth, levels)


def _shelf(rng: Rng, count: int) -> _Stage:
    size, height = np.array([log_uniform(rng, 0.22, 0.8), rng.uniform(0.25, 0.45)]), rng.uniform(0.22, 0.45)
    touched, boards = furniture.shelf(rng, size, height)
    pile = Pile(touched)
    for angle in (0, math.pi, math.pi / 2)[:count]:
        if rng.random() < 0.4:
            flat = make_object(rng, str(rng.choice(["book", "box"])), upright=True).moved(yaw=angle + math.pi / 2)
            spot = (heading(angle)[:2] + rng.uniform(-0.4, 0.4) * heading(angle + math.pi / 2)[:2]) * size / 2
            leaning = pile.leaned(flat, spot, angle, rng.uniform(0, 0.45))
            if leaning is not None and leaning.mesh[0][:, 2].max() < height:
                pile.add(leaning)
    arrange(rng, pile, min(count - len(pile.objects), int(14 * size[0])), size / 2 - 0.03, height)
    desk = Desk(np.zeros(3), size + 0.1, rng.uniform(0.6, 1.3), False)
    cubby = np.array([[-size[0] / 2, 0, 0], [size[0] / 2, 0, height]])[: 2 * (rng.random() < 0.5)]
    return _Stage(pile, touched + boards, desk, (-3, 28), rng.normal(0, 0.15), framed=cubby)


def _aim(rng: Rng, stage: _Stage, aspect: float) -> tuple[Array, float]:
    """A camera pose and a field of view that show the objects, from filling the image to small in it."""
    points = np.concatenate([stage.framed, *([body.mesh[0] for body in stage.pile.objects] or [np.zeros((1, 3))])])
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = max(np.linalg.norm(points - middle, axis=1).max(), 0.13)
    field_of_view = math.radians(rng.uniform(52, 72) if rng.random() < 0.65 else rng.uniform(33, 92))
    slope = math.tan(field_of_view / 2) / math.sqrt(aspect)
    distance = np.clip(
        radius / slope * log_uniform(rng, 0.8, 2.0 if stage.elevation_deg[1] < 30 else 2.8),
        radius + 0.2,
        rng.choice([1.0, 1.2, 1.4, 2.0]),
    )
    elevation = math.radians(rng.uniform(*stage.elevation_deg))
    away = heading(stage.azimuth - math.pi / 2, math.cos(elevation)) + np.array([0, 0, math.sin(elevation)])
    roll = rng.uniform(-math.pi, math.pi) if rng.random() < 1 / 3 else rng.normal(0, 0.06)
    target = middle + rng.normal(0, 0.13 * distance * slope, 3)
    return look_at(middle + distance * away, target, roll), field_of_view


def table_world(objects: Sequence[Body] = ()) -> World:
    """These objects on a wooden table in a bare room, seen from the front and above."""
    wood = Material(np.outer([1, 0.8, 1, 1], (0.8, 0.66, 0.5)), WOODS[1], tile=0.6)
    table = furniture.table(np.random.default_rng(0), (1.3, 0.95), 0.75, wood)
    floor = Body("floor", [block((14, 14, 0.02), paint((0.42, 0.45, 0.5)), (0, 0, -0.76))])
    wall = Body("wall", [block((14, 0.04, 3), paint((0.85, 0.85, 0.82)), (0, 1.2, 0.75))])
    return World(tuple(objects), (table, floor, wall), look_at((0, -0.58, 0.58), (0, 0, 0.03)))


def demo_world(count: int | None = None, seed: int = 0) -> World:
    """A tabletop with touching and stacked objects. With `count`, that many random ones (0 to 40) that stand apart."""
    rng = np.random.default_rng([seed + 3, 2])
    world = table_world()
    pile = Pile(world.background[:1])
    if count is None:
        world = replace(world, pose=look_at((0, -0.46, 0.5), (0, 0.04, 0.05)))
        for name, rgb, spot, yaw in _DEMO:
            body = make_object(rng, name, rgb, upright=True).moved(yaw=yaw)
            pile.add(pile.pushed(body, spot, math.atan2(-spot[1], -spot[0])) or pile.dropped(body, spot))
        pile.add(pile.dropped(make_object(rng, "fruit", (0.95, 0.55, 0.1)), pile.objects[1].position, rng))
    else:
        reach = np.minimum(0.09 * math.sqrt(count) * np.array([1, 0.75]), (0.55, 0.4))
        while len(pile.objects) < min(count, 40):
            body = make_object(rng, str(rng.choice(["box", "can", "bottle", "mug", "fruit"])), upright=True)
            body = pile.dropped(body.moved(yaw=rng.uniform(0, 7)), rng.uniform(-1, 1, 2) * reach)
            if body.mesh[0][:, 2].min() < 0.002:
                pile.add(body)
        world = replace(world, pose=look_at(np.array([0, -0.5, 0.65]) * max(1, 2.8 * reach[0]), (0, 0, 0.03)))
    parts = [[replace(p, material=replace(p.material, dropout=0.0)) for p in body.parts] for body in pile.objects]
    return replace(world, objects=tuple(replace(b, parts=p) for b, p in zip(pile.objects, parts, strict=True)))


_DEMO = (  # shape, colour, where it is pushed to, yaw
    ("box", (0.8, 0.15, 0.12), (0.0, 0.1), 0.4),
    ("bowl", (0.2, 0.6, 0.65), (-0.14, -0.03), 0.0),
    ("can", (0.15, 0.3, 0.7), (0.04, 0.06), 0.0),
    ("bottle", (0.9, 0.78, 0.15), (-0.1, 0.14), 0.2),
    ("mug", (0.9, 0.9, 0.88), (0.2, -0.04), -0.5),
    ("banana", (0.92, 0.8, 0.2), (0.04, -0.13), -2.0),
    ("box", (0.2, 0.55, 0.25), (0.17, 0.13), -0.5),
)
