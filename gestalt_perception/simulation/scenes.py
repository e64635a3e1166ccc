"""The mix of scenes that the weights are fitted on."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation.bins import parts_world, plain_world, rack_world, tray_world
from gestalt_perception.simulation.desks import bench_world, cable, corridor_world, desk_world
from gestalt_perception.simulation.jumbles import cubby_world, jumble_world, shiny
from gestalt_perception.simulation.layouts import SETTINGS, random_world
from gestalt_perception.simulation.puzzles import puzzle_world
from gestalt_perception.simulation.reaching import ARMS, with_arm, with_long_goods
from gestalt_perception.simulation.rendering import Shot, render
from gestalt_perception.simulation.staging import close_up
from gestalt_perception.simulation.totes import boxful_world, pallet_world, tote_world
from gestalt_perception.simulation.workshops import workshop_world
from gestalt_perception.simulation.world import Rng, World
from gestalt_perception.types import InputError, check_size

_BUILDERS: dict[str, tuple[Callable[[Rng, float], World], float]] = {
    "tote": (tote_world, 0.15),
    "boxful": (boxful_world, 0.08),
    "pallet": (pallet_world, 0.01),
    "desk": (desk_world, 0.16),
    "bench": (bench_world, 0.05),
    "jumble": (jumble_world, 0.08),
    "cubby": (cubby_world, 0.03),
    "parts": (parts_world, 0.06),
    "tray": (tray_world, 0.03),
    "rack": (rack_world, 0.02),
    "plain": (plain_world, 0.07),
    "workshop": (workshop_world, 0.03),
    "puzzle": (puzzle_world, 0.07),
    "corridor": (corridor_world, 0.03),
}
_REST = 1 - sum(share for _, share in _BUILDERS.values())
KINDS = {name: share for name, (_, share) in _BUILDERS.items()} | {name: _REST * s for name, s in SETTINGS.items()}
_ARM_CHANCE, _HAND_SHARE, _LONG_GOODS_CHANCE = 0.18, 0.72, 0.2
# Of depth with white noise alone, as other simulators give it.
_RENDERED_CHANCE = {"plain": 0.7, "workshop": 0.5, "parts": 0.25, "puzzle": 0.2}
_EMPTY_CHANCE, _CLOSE_UP_CHANCE = 0.02, 0.25
_WORLDS_TRIED = 20


def simulate(
    seed: int, size: tuple[int, int] = (640, 480), kind: str | None = None, arm: bool | str | None = None
) -> Shot:
    """Render a random scene, framed for an image of this width and height, with a random sensor.

    `kind` is one of `KINDS`. `arm` is True for an arm that reaches in, "hand" or "robot" for that sort, and False
    for a scene without any arm, robot or person. What is not given is drawn.
    """
    check_size(*size)
    rng, aspect = np.random.default_rng([seed, 6]), size[0] / size[1]
    drawn, reaches, sort = rng.choice(list(KINDS), p=list(KINDS.values())), rng.random(), rng.random()
    kind = kind or str(drawn)
    if kind not in KINDS:
        raise InputError(f"there is no kind of scene {kind!r}: choose from {', '.join(KINDS)}")
    if isinstance(arm, str) and arm not in ARMS:
        raise InputError(f"there is no arm {arm!r}: choose from {', '.join(ARMS)}")
    for _ in range(_WORLDS_TRIED):
        world = _world(rng, kind, aspect, agents=arm is None and reaches > _ARM_CHANCE)
        if arm or (arm is None and reaches < _ARM_CHANCE):
            world = with_arm(rng, world, aspect, arm if isinstance(arm, str) else ARMS[sort > _HAND_SHARE])
        if not arm or world.background[-1].role == "arm":
            flawed = rng.random() > _RENDERED_CHANCE.get(kind, 0.05)
            stereo = flawed and kind in ("parts", "corridor", "tray") and rng.random() < 0.3
            sensor = "stereo" if stereo else None if flawed else "rendered"
            return render(replace(world, flawed=flawed), size, seed, sensor)
    raise InputError(f"no arm can reach into an image of {size[0]}×{size[1]} pixels")


def _world(rng: Rng, kind: str, aspect: float, agents: bool) -> World:
    seed = int(rng.integers(1, 1 << 62))
    if kind in _BUILDERS:
        world = replace(_BUILDERS[kind][0](rng, aspect), kind=kind, lighting=seed)
    else:
        count = 0 if rng.random() < _EMPTY_CHANCE else None
        world = _with_equipment(random_world(seed, kind, count, aspect, agents and rng.random() < 0.6))
        if kind == "shelf" and rng.random() < 0.5:
            world = shiny(rng, world)
        if kind == "floor" or (kind == "table" and rng.random() < 0.1):
            world = replace(world, background=(*world.background, cable(rng, rng.normal(0, 0.15, 2))))
    if kind in ("table", "jumble", "bench") and (own := np.random.default_rng(seed)).random() < _CLOSE_UP_CHANCE:
        world = close_up(own, world, aspect)
    if kind in ("desk", "table", "floor") and rng.random() < _LONG_GOODS_CHANCE:
        world = with_long_goods(rng, world, aspect)
    return world if agents else replace(world, background=tuple(b for b in world.background if b.role != "arm"))


def _with_equipment(world: World) -> World:
    """The world with the monitors and keyboards on its table counted as objects, as they are on a desk."""
    objects, background = list(world.objects), []
    for body in world.background:
        if body.name == "keyboard":
            objects.append(replace(body, parts=body.parts[:1]))
            background.append(replace(body, name="cable", parts=body.parts[1:]))
        else:
            (objects if body.name == "monitor" else background).append(body)
    return replace(world, objects=tuple(objects), background=tuple(background))
