"""What the kinds of scene share: aiming the camera, a glance at what it sees, and laying things side by side."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gestalt_perception.simulation import furniture
from gestalt_perception.simulation.materials import surface
from gestalt_perception.simulation.meshes import block
from gestalt_perception.simulation.raycast import cast, merge
from gestalt_perception.simulation.rooms import Desk, furnish
from gestalt_perception.simulation.world import Body, Rng, Vector, World, heading, log_uniform, look_at
from gestalt_perception.types import Array

_GLANCE_WIDTH = 96
_NEAREST = 0.15  # of anything to the camera


def aimed(
    rng: Rng, target: Vector, distance: float, elevation_deg: float, field_of_view: float, azimuth: float | None = None
) -> World:
    """An empty world whose camera looks at about this point, by default from near the -y side or from any."""
    if azimuth is None:
        azimuth = rng.normal(0, 0.12) if rng.random() < 0.65 else rng.uniform(-math.pi, math.pi)
    elevation = math.radians(elevation_deg)
    away = heading(azimuth - math.pi / 2, math.cos(elevation)) + np.array([0, 0, math.sin(elevation)])
    roll = rng.uniform(-math.pi, math.pi) if rng.random() < 0.12 else rng.normal(0, 0.06)
    pose = look_at(target + distance * away, target, roll)
    pose[:3, 3] += pose[:3, :2] @ rng.normal(0, 0.06 * distance * math.tan(field_of_view / 2), 2)
    return World((), (), pose, field_of_view)


def lens(rng: Rng) -> float:
    """The horizontal field of view of a common RGB-D camera."""
    return math.radians(rng.uniform(52, 71) if rng.random() < 0.8 else rng.uniform(42, 90))


def set_down(rng: Rng, world: World, size: Array, below: float, on_floor: bool = False) -> World:
    """The world over a table or a floor that lies this far below z = 0 and is larger than `size`, in a room."""
    height = 0.0 if on_floor else rng.uniform(0.3, 0.85)
    size = size + np.array([log_uniform(rng, 0.02, 1.2) for _ in range(2)])
    floor = Body("floor", [block((14, 14, 0.02), surface(rng, 0.25), (0, 0, -0.01))])
    ground = floor if on_floor else furniture.table(rng, size, height, surface(rng, 0.08))
    desk = Desk(np.zeros(3), size + 0.4 * on_floor, height, False)
    room = furnish(rng, replace(world, background=()), desk, agents=False).background
    return replace(world, background=(*world.background, *(body.moved((0, 0, -below)) for body in (ground, *room))))


@dataclass(frozen=True, eq=False)
class Glance:
    """A world's depth at a low resolution, to find places in view and to see what would hide what."""

    world: World
    depth: Array
    points: Array  # (h, w, 3) in the world's frame
    labels: Array  # as `Shot.parts`

    @classmethod
    def at(cls, world: World, aspect: float) -> "Glance":
        size, bodies = (_GLANCE_WIDTH, max(round(_GLANCE_WIDTH / aspect), 1)), world.objects + world.background
        camera, (v, u) = world.camera(size), np.mgrid[: size[1], : size[0]]
        depth, hit = cast(merge(bodies), world.pose, camera, size)
        rays = np.dstack([(u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy, np.ones_like(depth)])
        points = (rays * depth[..., None]) @ world.pose[:3, :3].T + world.pose[:3, 3]
        ends = np.cumsum([len(body.mesh[1]) for body in bodies])
        return cls(world, depth, points, (np.searchsorted(ends, hit, "right") + 1) * (hit >= 0))

    @property
    def goods(self) -> Array:
        """Where the objects show."""
        return (self.labels > 0) & (self.labels <= len(self.world.objects))

    @property
    def bare(self) -> Array:
        """Where the main support shows."""
        level = np.abs(self.points[..., 2] - self.world.levels[0]) < 0.003
        return level & (self.labels > len(self.world.objects))

    @property
    def border(self) -> Array:
        """The outermost pixels."""
        return np.pad(np.zeros_like(self.depth, bool)[1:-1, 1:-1], 1, constant_values=True)

    def depth_of(self, body: Body) -> Array:
        """The depth image of a body alone."""
        size = self.depth.shape[1], self.depth.shape[0]
        return cast(body.mesh, self.world.pose, self.world.camera(size), size)[0]


def close_up(rng: Rng, world: World, aspect: float) -> World:
    """The world as a camera on a wrist sees it: from so near that tall things lean out over the image's border."""
    glance = Glance.at(world, aspect)
    spots = glance.points[glance.goods]
    for _ in range(6 * (len(spots) > 0)):
        pose, spot = world.pose.copy(), np.append(rng.choice(spots)[:2] + rng.normal(0, 0.06, 2), world.levels[0])
        pose[:3, 3] = spot - pose[:3, 2] * rng.uniform(0.3, 0.55)
        near = Glance.at(replace(world, pose=pose), aspect)
        if near.bare.mean() > 0.1 and near.depth[near.depth > 0].min() > _NEAREST:
            return near.world
    return world


class Footprints:
    """The ground that things cover, to lay others beside them. Unlike a `Pile`, it has no bounds and stacks nothing."""

    def __init__(self, size: Vector, bodies: Sequence[Body] = (), center: Vector = (0, 0)) -> None:
        self._half, self._center = np.divide(size, 2), np.asarray(center)[:2]
        self._hulls = [_hull(body) for body in bodies]
        self._bounds = np.reshape([(hull.min(axis=0), hull.max(axis=0)) for hull in self._hulls], (-1, 2, 2))

    def lay(self, body: Body, spots: Iterable[Vector], level: float = 0.0) -> Body | None:
        """The body at the first of these spots where it has room, which is then taken."""
        outline = _hull(body) - body.position[:2].astype(np.float32)
        for spot in spots:
            hull = outline + np.asarray(spot, np.float32)[:2]
            low, high = hull.min(axis=0), hull.max(axis=0)
            near = np.flatnonzero(((self._bounds[:, 0] < high) & (self._bounds[:, 1] > low)).all(axis=1))
            inside = (np.abs(hull - self._center) < self._half).all()
            if inside and not any(cv2.intersectConvexConvex(hull, self._hulls[i])[0] > 0 for i in near):
                self._hulls.append(hull)
                self._bounds = np.concatenate([self._bounds, [(low, high)]])
                return body.resting(spot, level)
        return None


def strewn(rng: Rng, things: list[Body], size: Array) -> list[Body]:
    """Those of the things that find room side by side."""
    room = Footprints(size)
    laid = [room.lay(body.moved(yaw=rng.uniform(0, 7)), rng.uniform(-0.5, 0.5, (30, 2)) * size) for body in things]
    return [body for body in laid if body is not None]


def _hull(body: Body) -> Array:
    return cv2.convexHull(body.mesh[0][:, :2].astype(np.float32))[:, 0]
