"""Putting objects down on a height map, so that they touch, stack, lean and bridge without passing through."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.simulation.raycast import cast, merge
from gestalt_perception.simulation.world import Body, Part, Rng, Vector, heading, look_at, turn
from gestalt_perception.types import Array, Camera

_CELL, _CELLS = 0.003, 512
_FAR = 50.0  # a camera this high sees the map almost in parallel projection
_ABOVE = look_at((0, 0, _FAR))
_ABYSS = -1.0


class Pile:
    """The objects put down so far, and the height of the topmost surface over each point."""

    def __init__(self, ground: Sequence[Body]) -> None:
        self.objects: list[Body] = []
        self.ground_color = ground[0].parts[0].material.palette[0]
        self._heights = np.full((_CELLS, _CELLS), _ABYSS, np.float32)
        self._cover(ground)

    def add(self, body: Body) -> None:
        """Keep a body where it is."""
        self.objects.append(body)
        self._cover([body])

    def dropped(self, body: Body, at: Vector, rng: Rng | None = None) -> Body:
        """The body lowered over this point until it touches. With `rng` it then topples until it rests."""
        points, position, rotation = _outline(body), np.array([at[0], at[1], 0.0]), np.eye(3)
        steps = np.zeros((0, 4)) if rng is None else rng.normal(size=(160, 4)) * np.geomspace(1, 0.15, 160)[:, None]
        _settle(self._heights, points, position, rotation, steps * (0.06, 0.06, 0.0015, 0.0015))
        return replace(body, position=position, rotation=rotation @ body.rotation)

    def pushed(self, body: Body, to: Vector, angle: float, level: float = 0.0) -> Body | None:
        """The body slid on a level, in this direction, towards a point until it touches. None if there is no room."""
        points = _outline(body)
        path = np.array([to[0], to[1], level - points[:, 2].min()]) - np.outer(
            np.arange(0.4, 0, -0.002), heading(angle)
        )
        stop = _slide(self._heights, points, path)
        return replace(body, position=path[stop]) if stop >= 0 else None

    def leaned(self, body: Body, to: Vector, angle: float, tilt: float, level: float = 0.0) -> Body | None:
        """Like `pushed`, with the body tilted forward so that its top touches first."""
        tipped = turn(*heading(angle + math.pi / 2, tilt)) @ body.rotation
        return self.pushed(replace(body, rotation=tipped), to, angle, level)

    def is_perched(self, body: Body) -> bool:
        """Whether the body balances high up on something much smaller than itself."""
        points = _outline(body)[-700::7] + body.position
        columns, lines = np.clip(points[:, :2] * (1, -1) / _CELL + _CELLS / 2, 0, _CELLS - 1).astype(int).T
        return bool(np.mean(self._heights[lines, columns] > points[:, 2].min() - 0.03) < 0.4)

    def _cover(self, bodies: Sequence[Body]) -> None:
        mesh = merge(bodies)
        cells = mesh[0][:, :2] * (1, -1) / _CELL + _CELLS / 2
        (left, top), (right, bottom) = np.clip([cells.min(0) - 3, cells.max(0) + 3], 0, _CELLS).astype(int).tolist()
        camera = Camera(_FAR / _CELL, _FAR / _CELL, _CELLS / 2 - 0.5 - left, _CELLS / 2 - 0.5 - top)
        depth, _ = cast(mesh, _ABOVE, camera, (right - left, bottom - top))
        window = self._heights[top:bottom, left:right]
        # From so far away, a face that is seen edge-on can give any depth, and a miss gives none.
        np.maximum(window, _FAR - depth, out=window, where=_FAR - depth < mesh[0][:, 2].max() + _CELL)


def _outline(body: Body) -> Array:
    """Points on the body, about its origin, dense enough to feel what it rests on."""
    return _samples(tuple(body.parts)) @ body.rotation.T


@lru_cache(maxsize=1)
def _samples(parts: tuple[Part, ...]) -> Array:
    body = Body("", parts)
    return np.concatenate([body.mesh[0][:: 1 + len(body.mesh[0]) // 250], body.surface(700)])


@helper
def _height(heights: Array, x: float, y: float) -> float:
    column, line = int(x / _CELL + _CELLS / 2), int(_CELLS / 2 - y / _CELL)
    return heights[min(max(line, 0), _CELLS - 1), min(max(column, 0), _CELLS - 1)]


@kernel
def _slide(heights: Array, points: Array, path: Array) -> int:
    """The last step of the last free stretch of the path, or -1."""
    for step in range(len(path) - 1, -1, -1):
        free = _height(heights, path[step, 0], path[step, 1]) > _ABYSS
        for i in range(len(points)):
            floor = _height(heights, path[step, 0] + points[i, 0], path[step, 1] + points[i, 1])
            if floor > path[step, 2] + points[i, 2] + 0.001:
                free = False
                break
        if free:
            return step
    return -1


@kernel
def _settle(heights: Array, points: Array, position: Array, rotation: Array, steps: Array) -> None:
    """Lower the body, then take each small tilt and shift that lets its middle sink further."""
    trial = rotation.copy()
    position[2] = np.inf
    for step in range(-1, len(steps)):
        x, y = position[0], position[1]
        if step >= 0:
            x, y = x + steps[step, 2], y + steps[step, 3]
            ca, sa = math.cos(steps[step, 0]), math.sin(steps[step, 0])
            cb, sb = math.cos(steps[step, 1]), math.sin(steps[step, 1])
            for j in range(3):
                z = sa * rotation[1, j] + ca * rotation[2, j]
                trial[0, j] = cb * rotation[0, j] + sb * z
                trial[1, j] = ca * rotation[1, j] - sa * rotation[2, j]
                trial[2, j] = cb * z - sb * rotation[0, j]
        rest = -np.inf
        for i in range(len(points)):
            px = trial[0, 0] * points[i, 0] + trial[0, 1] * points[i, 1] + trial[0, 2] * points[i, 2]
            py = trial[1, 0] * points[i, 0] + trial[1, 1] * points[i, 1] + trial[1, 2] * points[i, 2]
            pz = trial[2, 0] * points[i, 0] + trial[2, 1] * points[i, 1] + trial[2, 2] * points[i, 2]
            rest = max(rest, _height(heights, x + px, y + py) - pz)
            if rest >= position[2]:
                break
        if rest < position[2]:
            position[0], position[1], position[2] = x, y, rest
            for j in range(9):
                rotation[j // 3, j % 3] = trial[j // 3, j % 3]
