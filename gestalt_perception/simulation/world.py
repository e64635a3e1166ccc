"""The scene description: posed bodies made of painted triangle meshes. z is up, and the main support is at z = 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from gestalt_perception.types import Array, Camera

Vector = Sequence[float] | Array
Rng = np.random.Generator
BLIND = 40.0  # the dropout of a material that returns no depth at all


def turn(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Array:
    """The rotation matrix of a rotation vector."""
    return cv2.Rodrigues(np.array([x, y, z], np.float64))[0]


def heading(angle: float, length: float = 1.0) -> Array:
    """A level vector at this angle from the x axis."""
    return np.array([length * math.cos(angle), length * math.sin(angle), 0.0])


def log_uniform(rng: Rng, low: float, high: float) -> float:
    """A random scale between two bounds."""
    return low * (high / low) ** rng.random()


def join_meshes(meshes: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Pairs of vertices and faces as one."""
    starts = np.cumsum([0] + [len(vertices) for vertices, _ in meshes], dtype=np.int32)
    faces = [faces + start for (_, faces), start in zip(meshes, starts, strict=False)]
    vertices = np.concatenate([np.zeros((0, 3)), *(vertices for vertices, _ in meshes)])
    return vertices, np.concatenate([np.zeros((0, 3), np.int32), *faces])


@dataclass(frozen=True, eq=False)
class Material:
    """How a surface looks. A texture holds, per texel, the share of each of the palette's four colours."""

    palette: Array  # (4, 3) RGB in [0, 1]
    texture: int = 0  # index into the atlas; 0 is the first colour alone
    tile: float = 0.0  # side of the repeating texture; 0 stretches it over each face
    wrap: bool = False  # rolled around the z axis, like the label of a can
    faces_differ: bool = False  # each side has another main colour
    gloss: float = 0.1
    dropout: float = 0.0  # how badly depth sensors see it: from 0 to 1, and on to `BLIND`
    clear: float = 0.0  # share of the light that passes through it
    mirror: float = 0.0  # share of the light that it reflects like a mirror, where it is the main support
    artwork: Array | None = None  # (6, 128, 256, 4) textures of its own, one for each side, in place of the atlas


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh of one material."""

    vertices: Array  # (v, 3) in the body's frame
    faces: Array  # (t, 3) int32
    texels: Array  # (v, 3) texture coordinates; each triangle uses the two that it spans best
    material: Material

    def at(self, position: Vector, rotation: Array | None = None) -> "Part":
        """This part rotated, then shifted."""
        vertices = self.vertices if rotation is None else self.vertices @ rotation.T
        return Part(vertices + position, self.faces, self.texels, self.material)


@dataclass(frozen=True, eq=False)
class Body:
    """A rigid thing: an object to pick, or a piece of the background."""

    name: str
    parts: Sequence[Part]
    position: Array = field(default_factory=lambda: np.zeros(3))
    rotation: Array = field(default_factory=lambda: np.eye(3))
    role: Literal["", "arm", "container"] = ""  # a container's origin lies on its inner floor

    @cached_property
    def mesh(self) -> tuple[Array, Array]:
        """All vertices, in the world's frame, and the faces that index them."""
        vertices, faces = join_meshes([(part.vertices, part.faces) for part in self.parts])
        return vertices @ self.rotation.T + self.position, faces

    def moved(self, shift: Vector = (0, 0, 0), yaw: float = 0.0) -> "Body":
        """This body turned about the vertical through its origin, then shifted."""
        return replace(self, position=self.position + shift, rotation=turn(z=yaw) @ self.rotation)

    def resting(self, at: Vector = (0, 0), level: float = 0.0) -> "Body":
        """This body with its origin over a point, and its lowest vertex at this height."""
        return replace(self, position=np.array([at[0], at[1], level + self.position[2] - self.mesh[0][:, 2].min()]))

    def surface(self, count: int) -> Array:
        """(count, 3) points spread over the surface, in the world's frame."""
        vertices, faces = self.mesh
        a, b, c = vertices[faces.T]
        area = np.cumsum(np.linalg.norm(np.cross(b - a, c - a), axis=1))
        chosen = np.searchsorted(area, (np.arange(count) + 0.5) * (area[-1] / count))
        s, t = np.random.default_rng(0).random((2, count, 1))
        s = np.sqrt(s)
        return (1 - s) * a[chosen] + s * (1 - t) * b[chosen] + s * t * c[chosen]


def look_at(eye: Vector, target: Vector = (0, 0, 0), roll: float = 0.0) -> Array:
    """The 4×4 pose, in the world, of an optical frame at `eye` that faces `target`."""
    forward = np.subtract(target, eye, dtype=np.float64)
    forward /= np.linalg.norm(forward)
    right = heading(math.atan2(-forward[0], forward[1]))
    pose = np.eye(4)
    pose[:3, :3] = np.column_stack([right, np.cross(forward, right), forward]) @ turn(z=roll)
    pose[:3, 3] = eye
    return pose


@dataclass(frozen=True, eq=False)
class World:
    """Everything that a picture depends on but the sensor. Edit it with `moved` or `dataclasses.replace`."""

    objects: tuple[Body, ...]  # object i has the label i + 1
    background: tuple[Body, ...]
    pose: Array  # 4×4, of the camera's optical frame in the world
    field_of_view: float = math.radians(60)  # horizontal
    levels: tuple[float, ...] = (0.0,)  # heights of the surfaces meant for objects, the main one first
    lighting: int = 0  # seed of the lamps, the exposure and the lens; 0 is a well-lit room
    kind: str = "table"
    held: tuple[int, ...] = ()  # labels of the objects that an arm holds or touches
    flawed: bool = False  # whether the camera also has the faults of `flaws`
    span: float = 1.4  # width of the area about the origin in which shadows fall

    def moved(self, index: int, shift: Vector = (0, 0, 0), yaw: float = 0.0) -> "World":
        """This world with one object moved."""
        objects = list(self.objects)
        objects[index] = objects[index].moved(shift, yaw)
        return replace(self, objects=tuple(objects))

    def camera(self, size: tuple[int, int]) -> Camera:
        """The intrinsics for an image of this width and height."""
        focal = size[0] / 2 / math.tan(self.field_of_view / 2)
        return Camera(focal, focal, (size[0] - 1) / 2, (size[1] - 1) / 2)

    def to_camera(self, points: Array) -> Array:
        """Points of the world in the camera's optical frame."""
        return (points - self.pose[:3, 3]) @ self.pose[:3, :3]
