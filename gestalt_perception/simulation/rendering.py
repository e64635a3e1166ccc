"""From a world to a frame with its ground truth."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.simulation.flaws import blunted, flawed_light, misled, misregistered
from gestalt_perception.simulation.raycast import cast, merge
from gestalt_perception.simulation.sensors import SENSORS, Exposure, sense_color, sense_depth
from gestalt_perception.simulation.shading import shade
from gestalt_perception.simulation.world import Body, World
from gestalt_perception.types import Array, Frame, InputError, check_size

_FLOOR_RELIEF = 0.003


@dataclass(frozen=True, eq=False)
class Shot:
    """A simulated frame and the truth about it. Label images follow the noise-free depth.

    In the shots of `simulate` they follow the colour too, and it is the sensor's depth that lies a few pixels off.
    """

    frame: Frame
    labels: Array  # uint16: i + 1 on `world.objects[i]`, 0 elsewhere; an object may be hidden or out of view
    parts: Array  # uint16: as `labels`, and counting on through `world.background`; 0 where a ray hits nothing
    supports: Array  # (k, 4) float32 planes in the optical frame: upward normal n and d, with n·p + d the height
    true_depth: Array  # float32 metres, without noise
    sensor: str
    world: World
    arms: Array  # bool: hands, grippers and their arms, and the people and robots that they belong to
    containers: Array  # bool: the walls and rims of containers, without their floors

    @property
    def held(self) -> tuple[int, ...]:
        """The labels of the objects that an arm holds or touches."""
        return self.world.held

    @property
    def kind(self) -> str:
        """The kind of scene."""
        return self.world.kind


def render(
    world: World,
    size: tuple[int, int] = (640, 480),
    seed: int = 0,
    sensor: str | None = None,
    stamp: float | None = None,
) -> Shot:
    """Photograph a world at this width and height.

    `seed` draws the noise. The sensor's traits come from `world.lighting`, so they stay the same when an edited
    world is rendered again. `sensor` is one of `SENSORS`; by default it is drawn with the traits, and is
    structured light in a well-lit world.
    """
    check_size(*size)
    traits = np.random.default_rng([world.lighting, 4])
    drawn = str(traits.choice(list(SENSORS), p=[share for _, share in SENSORS.values()]))
    sensor = sensor or (drawn if world.lighting else "structured_light")
    if sensor not in SENSORS:
        raise InputError(f"there is no sensor {sensor!r}: choose from {', '.join(SENSORS)}")
    bodies, camera = world.objects + world.background, world.camera(size)
    view = _view(world, size)
    owners = np.repeat(np.arange(1, len(bodies) + 1, dtype=np.uint16), [len(body.mesh[1]) for body in bodies])
    parts = np.append(owners, np.uint16(0)).take(view.hit)  # the last entry serves the index -1
    labels = parts * (parts <= len(world.objects))
    exposure = Exposure(view.depth, view.facing, view.dropout, camera.fx, traits, np.random.default_rng([seed, 5]))
    flawed, image = world.flawed and sensor != "perfect", view.image
    if any(part.material.clear for body in bodies for part in body.parts):
        image, seen_through = _through_glass(world, view, exposure)
        exposure = exposure if sensor == "perfect" else seen_through
    if flawed and any(part.material.mirror for body in bodies for part in body.parts):
        image, exposure = _with_reflections(world, view, image, exposure)
    if flawed:
        gloss = _of_materials(world, "gloss", view.hit)
        image, exposure = flawed_light(exposure, world, image, labels, gloss), misled(exposure, gloss * (labels > 0))
    aligned = flawed or sensor in ("perfect", "rendered")
    color = sense_color(exposure, image, aligned, neutral=not world.lighting, guarded=flawed)
    depth = sense_depth(blunted(exposure, sensor, image, labels) if flawed else exposure, sensor)
    frame = Frame(color, misregistered(exposure, depth) if flawed else depth, camera, stamp)
    supports = np.array([(*world.pose[2, :3], world.pose[2, 3] - level) for level in world.levels], np.float32)
    arms = np.array([False, *(body.role == "arm" for body in bodies)]).take(parts)
    containers = np.concatenate([*map(_walls, bodies), [False]]).take(view.hit)
    return Shot(frame, labels, parts, supports, view.depth, sensor, world, arms, containers)


class _View(NamedTuple):
    """What each pixel's ray meets first."""

    depth: Array
    hit: Array
    image: Array
    facing: Array
    dropout: Array


def _view(world: World, size: tuple[int, int]) -> _View:
    mesh = merge(world.objects + world.background)
    depth, hit = cast(mesh, world.pose, world.camera(size), size)
    return _View(depth, hit, *shade(world, mesh, depth, hit), _of_materials(world, "dropout", hit))


def _of_materials(world: World, trait: str, hit: Array) -> Array:
    parts = [part for body in world.objects + world.background for part in body.parts]
    values = np.array([*(getattr(part.material, trait) for part in parts), 0], np.float32)
    return np.repeat(values, [*(len(part.faces) for part in parts), 1]).take(hit)


def _through_glass(world: World, view: _View, exposure: Exposure) -> tuple[Array, Exposure]:
    """The image and the exposure in which clear parts show what is behind them, but for their rims and glints."""
    opaque = [
        replace(body, parts=[part for part in body.parts if not part.material.clear])
        for body in world.objects + world.background
    ]
    behind = _view(replace(world, objects=(), background=tuple(opaque)), view.hit.shape[::-1])
    clear = _of_materials(world, "clear", view.hit)
    passed = (clear * np.minimum(1.7 * view.facing, 1))[..., None]
    image = view.image + passed * (exposure.ragged(behind.image, 2, 9) - np.minimum(view.image, 1))
    return image, replace(exposure, depth=np.where(clear > 0, behind.depth, view.depth))


def _with_reflections(world: World, view: _View, image: Array, exposure: Exposure) -> tuple[Array, Exposure]:
    """The image and the exposure in which a polished support shows the objects upside down, to the sensor too."""
    flip, (height, width) = np.array([1, 1, -1]), view.hit.shape
    twins = [replace(b, position=b.position * flip, rotation=b.rotation * flip[:, None]) for b in world.objects]
    if not twins:
        return image, exposure
    twin = _view(replace(world, objects=tuple(twins), background=()), (width, height))
    rays = pixel_rays(world.camera((width, height)), width, height)
    heights = view.depth * (np.tensordot(world.pose[2, :2], rays, 1) + world.pose[2, 2]) + world.pose[2, 3]
    share = _of_materials(world, "mirror", view.hit) * (twin.depth > view.depth) * (np.abs(heights) < _FLOOR_RELIEF)
    is_fooled = share > exposure.traits.uniform(0.05, 0.5)
    depth, dropout = np.where(is_fooled, twin.depth, exposure.depth), np.where(is_fooled, 0.4, exposure.dropout)
    facing = np.where(is_fooled, twin.facing, exposure.facing)
    image = image + share[..., None] * (cv2.blur(twin.image, (3, 7)) - image)
    return image, replace(exposure, depth=depth, dropout=dropout.astype(np.float32), facing=facing)


def _walls(body: Body) -> Array:
    """Which of a body's faces are a container's walls or rim."""
    vertices, faces = body.mesh
    if body.role != "container":
        return np.zeros(len(faces), bool)
    return vertices[faces, 2].max(axis=1) > body.position[2] + _FLOOR_RELIEF
