"""From a world to a frame with its ground truth."""

from dataclasses import dataclass

import numpy as np

from gestalt_perception.simulation.raycast import cast, merge
from gestalt_perception.simulation.sensors import SENSORS, Exposure, sense_color, sense_depth
from gestalt_perception.simulation.shading import shade
from gestalt_perception.simulation.world import World
from gestalt_perception.types import Array, Frame, InputError, check_size


@dataclass(frozen=True, eq=False)
class Shot:
    """A simulated frame and the truth about it. Label images follow the noise-free depth."""

    frame: Frame
    labels: Array  # uint16: i + 1 on `world.objects[i]`, 0 elsewhere; an object may be hidden or out of view
    parts: Array  # uint16: as `labels`, and counting on through `world.background`; 0 where a ray hits nothing
    supports: Array  # (k, 4) float32 planes in the optical frame: upward normal n and d, with n·p + d the height
    true_depth: Array  # float32 metres, without noise
    sensor: str
    world: World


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
    mesh = merge(bodies)
    depth, hit = cast(mesh, world.pose, camera, size)
    image, facing = shade(world, mesh, depth, hit)

    pieces = [(i + 1, part.material.dropout, len(part.faces)) for i, body in enumerate(bodies) for part in body.parts]
    owners, dropouts, counts = zip(*pieces, (0, 0, 1), strict=True)  # the last entry serves the index -1
    parts = np.repeat(np.array(owners, np.uint16), counts).take(hit)
    dropout = np.repeat(np.array(dropouts, np.float32), counts).take(hit)
    exposure = Exposure(depth, facing, dropout, camera.fx, traits, np.random.default_rng([seed, 5]))
    color = sense_color(exposure, image, aligned=sensor == "perfect", neutral=not world.lighting)
    frame = Frame(color, sense_depth(exposure, sensor), camera, stamp)
    supports = np.array([(*world.pose[2, :3], world.pose[2, 3] - level) for level in world.levels], np.float32)
    return Shot(frame, parts * (parts <= len(world.objects)), parts, supports, depth, sensor, world)
