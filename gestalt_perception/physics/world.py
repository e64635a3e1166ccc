"""A table with loose objects, and a depth camera that looks at it. The table is the plane z = 0."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pybullet as pb

from gestalt_perception.types import Array, Camera, Frame, InputError

WIDTH, HEIGHT = 640, 480
CAMERA = Camera(540.0, 540.0, WIDTH / 2, HEIGHT / 2 - 1)  # the software renderer puts the optical axis there
TOTE = (0.4, 0.3, 0.12)
UP = np.array([0.0, 0.0, 1.0])
_NEAR, _FAR = 0.1, 2.0
_WALL = 0.008
_SPELL = 0.75  # seconds between two checks for rest
_AT_REST = 0.01


class World:
    """PyBullet's one simulation, emptied. An object that leaves the square of `half` about `center` is lost."""

    def __init__(self, rng: np.random.Generator, rate: int, half: float, center: Sequence[float] = (0, 0, 0)) -> None:
        if not pb.isConnected():
            pb.connect(pb.DIRECT)
        pb.resetSimulation()
        pb.setPhysicsEngineParameter(fixedTimeStep=1 / rate, numSolverIterations=100, deterministicOverlappingPairs=1)
        pb.setGravity(0, 0, -9.81)
        self.rng, self.rate, self.half, self.center = rng, rate, half, np.array(center, float)
        self.objects: list[int] = []
        self.table = _block((1.2, 1.2, 0.012), self.center - 0.006 * UP, (1, 1, 1))

    def walls(self, size: Sequence[float], center: Sequence[float] | Array) -> list[int]:
        """Stand four walls of this length, width and height on the table."""
        (length, width, height), color = size, (0.3, 0.4, 0.7)
        sizes = (_WALL, width + _WALL, height), (length, _WALL, height)
        offsets = (length / 2, 0, 0), (0, width / 2, 0)
        middle = np.add(center, UP * height / 2)
        return [_block(sizes[i], middle + way * np.array(offsets[i]), color) for i in (0, 1) for way in (1, -1)]

    def add(self, urdf: Path, offset: Sequence[float], turn: Array, scale: float = 1.0, **dynamics: Any) -> int:
        """Load an object at an offset from the centre, turned by a quaternion of any length."""
        try:
            body = pb.loadURDF(str(urdf), self.center + offset, turn / np.linalg.norm(turn), globalScaling=scale)
        except pb.error:
            raise InputError(f"PyBullet cannot load {urdf.name}") from None
        pb.changeDynamics(body, -1, lateralFriction=1.0, **dynamics)
        self.objects.append(body)
        return body

    def paint(self, body: int) -> None:
        """Give an object a random colour."""
        pb.changeVisualShape(body, -1, rgbaColor=[*self.rng.uniform(0.15, 0.95, 3), 1])

    def remove(self, body: int) -> None:
        """Take an object out of the world."""
        self.objects.remove(body)
        pb.removeBody(body)

    def rest(self, spells: int) -> None:
        """Run until nothing moves, for some spells at most."""
        for _ in range(spells):
            for _ in range(round(_SPELL * self.rate)):
                pb.stepSimulation()
            if all(np.linalg.norm(pb.getBaseVelocity(body)) < _AT_REST for body in self.objects):
                break

    def settle(self) -> None:
        """Let things come to rest, and remove those that are lost."""
        count = math.inf
        while len(self.objects) < count:
            count = len(self.objects)
            self.rest(3)
            for body in self.objects[:]:
                x, y, z = position_of(body) - self.center
                if max(abs(x), abs(y)) > self.half or z < -0.05:
                    self.remove(body)

    def capture(self, pose: Array, noise: float, stamp: float | None = None) -> Frame:
        """What a camera sees whose optical frame has this 4×4 pose. Depth gets noise, and is in whole millimetres."""
        color, depth = photograph(pose, WIDTH, HEIGHT)
        millimetres = np.rint(1000 * self.rng.normal(depth, noise)) * (depth > 0)
        return Frame(color, millimetres.astype(np.uint16), CAMERA, stamp=stamp)


def position_of(body: int) -> Array:
    """Where a body's centre of mass is."""
    return np.array(pb.getBasePositionAndOrientation(body)[0])


def looking_at(target: Array, distance: float, tilt_deg: float, turn_deg: float) -> Array:
    """The pose of a camera that is tilted from straight above a target, towards the direction `turn_deg`."""
    tilt, turn = math.radians(tilt_deg), math.radians(turn_deg)
    back = np.array([math.sin(tilt) * math.cos(turn), math.sin(tilt) * math.sin(turn), math.cos(tilt)])
    right, pose = np.array([-math.sin(turn), math.cos(turn), 0]), np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(right, back), -back, target + distance * back])
    return pose


def photograph(pose: Array, width: int, height: int, far: float = _FAR) -> tuple[Array, Array]:
    """RGB and exact depth, which is 0 where nothing is."""
    eye, field_deg = pose[:3, 3], math.degrees(2 * math.atan(HEIGHT / 2 / CAMERA.fy))
    view = pb.computeViewMatrix(eye, eye + pose[:3, 2], -pose[:3, 1])
    lens = pb.computeProjectionMatrixFOV(field_deg, width / height, _NEAR, far)
    rgba, buffer, bodies = pb.getCameraImage(width, height, view, lens, renderer=pb.ER_TINY_RENDERER)[2:]
    depth = np.where(np.ravel(bodies) < 0, 0, far * _NEAR / (far - (far - _NEAR) * np.ravel(buffer)))
    return np.reshape(rgba, (height, width, 4))[..., :3].astype(np.uint8), depth.reshape(height, width)


def _block(size: Sequence[float], position: Array, color: Sequence[float]) -> int:
    solid = pb.createCollisionShape(pb.GEOM_BOX, halfExtents=np.divide(size, 2))
    visible = pb.createVisualShape(pb.GEOM_BOX, halfExtents=np.divide(size, 2), rgbaColor=[*color, 1])
    return int(pb.createMultiBody(0, solid, visible, position))
