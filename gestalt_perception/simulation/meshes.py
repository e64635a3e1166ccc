"""The primitives. Each is a skin stretched over a stack of rings."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from gestalt_perception.simulation.world import Material, Part, Rng, Vector
from gestalt_perception.types import Array

_CORNERS = np.array([[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]])


@cache
def _faces(rings: int, sides: int) -> Array:
    a = np.arange(rings * sides, dtype=np.int32).reshape(rings, sides)
    b = np.roll(a, -1, axis=1)
    return np.stack([a[:-1], b[:-1], b[1:], a[:-1], b[1:], a[1:]], axis=-1).reshape(-1, 3)


@cache
def _circle(sides: int) -> Array:
    angles = np.arange(sides) * (2 * np.pi / sides)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _skin(rings: Array, material: Material) -> Part:
    vertices = rings.reshape(-1, 3)
    low = vertices.min(axis=0)
    texels = (vertices - low) / (material.tile or np.maximum(vertices.max(axis=0) - low, 1e-6) * 1.001)
    return Part(vertices, _faces(*rings.shape[:2]), texels, material)


def _stack(outlines: Array, heights: Vector) -> Array:
    rings = np.empty((*outlines.shape[:2], 3))
    rings[..., :2] = outlines
    rings[..., 2] = np.asarray(heights)[:, None]
    return rings


def lathe(
    profile: Sequence[Vector] | Array, material: Material, flat: float = 1.0, square: float = 1.0, sides: int = 24
) -> Part:
    """A surface of revolution from (radius, height) pairs. `flat` scales y; `square` under 1 squares the section."""
    radii, heights = np.asarray(profile, np.float64).T
    section = np.sign(_circle(sides)) * np.abs(_circle(sides)) ** square * (1, flat)
    return _skin(_stack(radii[:, None, None] * section, heights), material)


def cylinder(radius: float, low: float, high: float, material: Material, sides: int = 24) -> Part:
    """A solid cylinder on the z axis."""
    return lathe([(0, low), (radius, low), (radius, high), (0, high)], material, sides=sides)


def block(size: Vector, material: Material, center: Vector = (0, 0, 0), bevel: float = 0.0) -> Part:
    """A box, with its edges cut back by `bevel`."""
    half = np.asarray(size) / 2
    if bevel:
        bevel = min(bevel, 0.8 * half.min())
        arcs = np.roll(_circle(8), -1, axis=0)[[7, 0, 1, 1, 2, 3, 3, 4, 5, 5, 6, 7]]
        inner = np.repeat(_CORNERS, 3, axis=0) * (half[:2] - bevel)
        outer, between = inner + bevel * arcs, inner + 0.7 * bevel * arcs
        outlines = np.array([0 * inner, inner, between, outer, outer, between, inner, 0 * inner])
        top = half[2] - bevel * np.array([1, 0.3, 0, 0])
    else:
        outlines = np.array([0, 1, 1, 0])[:, None, None] * (_CORNERS * half[:2])
        top = np.full(2, half[2])
    return _skin(_stack(outlines, np.concatenate([-top[::-1], top])), material).at(center)


def tray(floor: Vector, height: float, flare: float, wall: float, material: Material, lip: float = 0.0) -> Part:
    """An open box whose inner floor, of this size, is at z = 0, and whose walls lean out by `flare`."""
    rim = flare + wall + lip
    grown = np.array([0, wall, flare + wall, rim, rim, flare, 0, 0])
    outlines = _CORNERS * (np.asarray(floor) / 2 + grown[:, None, None])
    outlines[[0, -1]] = 0
    return _skin(_stack(outlines, [-wall, -wall, height - wall, height - wall, height, height, 0, 0]), material)


def basin(floor: Vector, profile: Sequence[Vector], corner: float, material: Material) -> Part:
    """Walls round a floor of this size, with rounded corners, from pairs of distance beyond the floor and height."""
    grown, heights = np.asarray(profile, np.float64).T
    arcs = _circle(12)[[0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 0]]
    inner = np.repeat(_CORNERS, 4, axis=0) * (np.asarray(floor) / 2 - corner)
    return _skin(_stack(inner + np.maximum(corner + grown, 0)[:, None, None] * arcs, heights), material)


def prism(outline: Array, low: float, high: float, material: Material, top: Vector = (1, 1)) -> Part:
    """An upright prism whose whole outline can be seen from the z axis. `top` scales its upper end."""
    return _skin(_stack(np.array([0 * outline, outline, outline * top, 0 * outline]), [low, low, high, high]), material)


def shell(outer: Array, inner: Array, height: float, floor: float, material: Material) -> Part:
    """A prism with a pocket of the `inner` outline, down to the height `floor`."""
    outlines = np.array([0 * outer, outer, outer, inner, inner, 0 * outer])
    return _skin(_stack(outlines, [0, 0, height, height, floor, floor]), material)


def tube(path: Sequence[Vector] | Array, radius: float | Vector, material: Material, sides: int = 10) -> Part:
    """A closed hose along a path, with one radius or one for each point."""
    points = np.asarray(path, np.float64)
    along = np.gradient(points, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    across = np.cross(along, np.eye(3)[np.abs(along).max(axis=0).argmin()])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    offsets = _circle(sides) @ np.stack([across, np.cross(along, across)], axis=1) * np.reshape(radius, (-1, 1, 1))
    tips = 0.3 * np.reshape(radius, -1)[[0, -1], None] * along[[0, -1]]
    ends = np.repeat([points[:1] - tips[0], points[-1:] + tips[1]], sides, axis=1)
    return _skin(np.concatenate([ends[:1], points[:, None] + offsets, ends[1:]]), material)


def arc(radius: float, start: float, stop: float, count: int = 9) -> Array:
    """A path along a circle in the xy plane."""
    angles = np.linspace(start, stop, count)
    return radius * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])


def ball(radii: Vector, material: Material, center: Vector = (0, 0, 0), square: float = 1.0) -> Part:
    """An ellipsoid, or with `square` under 1 a cushion."""
    meridian = np.roll(_circle(20), 5, axis=0)[:11]
    profile = np.sign(meridian) * np.abs(meridian) ** square * (radii[0], radii[2])
    return lathe(profile, material, radii[1] / radii[0], square, sides=20).at(center)


def dented(part: Part, rng: Rng, depth: float, wavelength: float) -> Part:
    """The part with smooth random dents and bulges."""
    waves = np.sin(part.vertices @ rng.normal(0, 4 / wavelength, (3, 6)) + rng.uniform(0, 7, 6))
    return Part(part.vertices + waves @ rng.normal(0, depth / 2, (6, 3)), part.faces, part.texels, part.material)
