"""The colour image of a ray-cast world: textures, two lamps with soft shadows, highlights and a lens."""

import math

import cv2
import numpy as np

from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.kernels.vectors import Vector, cross, dot, minus, row, times
from gestalt_perception.simulation.materials import ARTWORK, FACES, PRINTS, atlas
from gestalt_perception.simulation.raycast import cast, corner_weights, homogeneous
from gestalt_perception.simulation.world import Rng, World, heading, look_at
from gestalt_perception.types import Array, Camera

_SHADOW_MAP = (320, 320)
_LAMP = Camera(450, 450, 159.5, 159.5)
_LAMP_DISTANCE, _LAMP_SPAN = 2.0, 1.4
_SHADOW_BIAS = 0.008
_NEIGHBOURS = ((0, 2), (2, 0), (3, 3), (3, -3), (0, 6), (6, 0))
_LAST_PRINT = PRINTS[-1]


def shade(world: World, mesh: tuple[Array, Array], depth: Array, hit: Array) -> tuple[Array, Array]:
    """The float32 RGB image, and the cosine between each pixel's ray and its surface's normal."""
    rng, size = np.random.default_rng([world.lighting, 3]), (depth.shape[1], depth.shape[0])
    camera = world.camera(size)
    lamps = np.array([heading(rng.uniform(-4.4, 1.2), rng.uniform(0.15, 1.4)) + np.eye(3)[2] for _ in range(2)])
    lamps /= np.linalg.norm(lamps, axis=1, keepdims=True)
    power = rng.uniform((0.15, 0.15, 0.0), (0.6, 1.0, 0.5)) if world.lighting else np.array([0.4, 0.5, 0.2])
    light = _light(rng, world, mesh, depth, lamps) * (power / power.sum()).astype(np.float32)

    parts = [part for body in world.objects + world.background for part in body.parts]
    materials = [part.material for part in parts]
    artworks = {id(m.artwork): m.artwork for m in materials if m.artwork is not None}
    starts = {key: len(atlas()) + FACES * i for i, key in enumerate(artworks)}
    image, facing = np.zeros((*depth.shape, 3), np.float32), np.zeros_like(depth)
    _shade(
        hit,
        np.array([camera.cx, camera.cy, camera.fx]),
        homogeneous(mesh[0], world.pose, camera),
        mesh[1],
        _corner_normals(world.to_camera(mesh[0]), mesh[1]),
        np.concatenate([part.texels for part in parts]),
        np.repeat(np.arange(len(parts)), [len(part.faces) for part in parts]),
        np.array([material.palette for material in materials]) / 255,
        np.array(
            [(starts.get(id(m.artwork), m.texture), m.wrap, m.faces_differ, m.gloss) for m in materials], np.float64
        ),
        atlas(),
        np.concatenate([np.zeros((0, *ARTWORK, 4), np.uint8), *artworks.values()]),
        lamps @ world.pose[:3, :3],
        cv2.resize(light, size),
        image,
        facing,
    )
    return image, facing


def _light(rng: Rng, world: World, mesh: tuple[Array, Array], depth: Array, lamps: Array) -> Array:
    """How much of the ambient light and of each lamp reaches each pixel, at a low resolution."""
    size = (214, round(214 * depth.shape[0] / depth.shape[1]))
    z = cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
    camera, (v, u) = world.camera(size), np.ogrid[: size[1], : size[0]]
    points = np.dstack([(u - camera.cx) / camera.fx * z, (v - camera.cy) / camera.fy * z, z]).reshape(-1, 3)
    scale = _LAMP_SPAN / world.span
    points, mesh = (points @ world.pose[:3, :3].T + world.pose[:3, 3]) * scale, (mesh[0] * scale, mesh[1])
    channels = [1 - rng.uniform(0.3, 1.0) * _enclosure(z)]
    for lamp in lamps:
        pose = look_at(_LAMP_DISTANCE * lamp)
        blocker = cv2.dilate(cast(mesh, pose, _LAMP, _SHADOW_MAP)[0], np.ones((2, 2), np.uint8))
        seen = homogeneous(points, pose, _LAMP).astype(np.float32).reshape(*z.shape, 3)
        column, line = (seen[..., i] / np.maximum(seen[..., 2], 0.01) + 0.5 for i in range(2))
        first = cv2.remap(blocker, column, line, cv2.INTER_NEAREST)
        lit = (first == 0) | (seen[..., 2] < first + _SHADOW_BIAS) | (first < _LAMP_DISTANCE - 0.6)
        channels.append(cv2.GaussianBlur(lit.astype(np.float32), (0, 0), rng.uniform(0.6, 2.5)))
    uneven = cv2.resize(rng.uniform(0.7, 1.15, (3, 3)).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    return np.dstack(channels) * uneven[..., None]


def _enclosure(depth: Array) -> Array:
    """The share of the ambient light that close surfaces keep from each pixel."""
    nearness = 1 / np.where(depth > 0, depth, np.float32(10))
    padded, total = np.pad(nearness, 6, "reflect", reflect_type="odd"), np.zeros_like(depth)
    for dv, du in _NEIGHBOURS:
        ahead, behind = (padded[6 + s * dv :, 6 + s * du :][: len(depth), : depth.shape[1]] for s in (1, -1))
        hollow = ((ahead + behind) / 2 - nearness) * depth * depth
        total += np.clip(np.minimum(hollow / 0.006, 1.5 - hollow / 0.04), 0, 1)
    return cv2.blur(total / len(_NEIGHBOURS), (3, 3))


@helper
def _unit(a: Vector) -> Vector:
    return times(a, 1 / math.sqrt(dot(a, a) + 1e-30))


@helper
def _normal(vertices: Array, faces: Array, face: int) -> Vector:
    a = row(vertices, faces[face, 0], 0)
    return cross(minus(row(vertices, faces[face, 1], 0), a), minus(row(vertices, faces[face, 2], 0), a))


@helper
def _mix(weights: Vector, a: Vector, b: Vector, c: Vector) -> Vector:
    return dot(weights, (a[0], b[0], c[0])), dot(weights, (a[1], b[1], c[1])), dot(weights, (a[2], b[2], c[2]))


@kernel
def _corner_normals(vertices: Array, faces: Array) -> Array:
    """(3 t, 3) normals at the corners of the faces: smooth, except across a crease."""
    smooth, normals = np.zeros_like(vertices), np.empty((3 * len(faces), 3))
    for face in range(len(faces)):
        flat = _normal(vertices, faces, face)
        for corner in range(3):
            for axis in range(3):
                smooth[faces[face, corner], axis] += flat[axis]
    for face in range(len(faces)):
        flat = _unit(_normal(vertices, faces, face))
        for corner in range(3):
            normal = _unit(row(smooth, faces[face, corner], 0))
            for axis in range(3):
                normals[3 * face + corner, axis] = normal[axis] if dot(normal, flat) > 0.9 else flat[axis]
    return normals


@kernel
def _shade(
    hit: Array,
    lens: Array,
    vertices: Array,
    faces: Array,
    normals: Array,
    texels: Array,
    part_of: Array,
    palettes: Array,
    finishes: Array,
    textures: Array,
    artworks: Array,
    lamps: Array,
    light: Array,
    image: Array,
    facing: Array,
) -> None:
    """Work along each row's runs of one face, which share their set-up."""
    height, width = hit.shape
    for v in range(height):
        stop = 0
        while stop < width:
            start, face = stop, hit[v, stop]
            while stop < width and hit[v, stop] == face:
                stop += 1
            if face < 0:
                continue
            i, j, k, part = faces[face, 0], faces[face, 1], faces[face, 2], part_of[face]
            wa, wb, wc = corner_weights(row(vertices, i, 0), row(vertices, j, 0), row(vertices, k, 0))
            ta, tb, tc = row(texels, i, 0), row(texels, j, 0), row(texels, k, 0)
            na, nb, nc = row(normals, 3 * face, 0), row(normals, 3 * face + 1, 0), row(normals, 3 * face + 2, 0)
            span = _normal(texels, faces, face)
            axis = 2 if abs(span[2]) > max(abs(span[0]), abs(span[1])) else int(abs(span[1]) > abs(span[0]))
            texture, wrap, gloss = int(finishes[part, 0]), finishes[part, 1] > 0 and axis < 2, finishes[part, 3]
            side = 2 * axis + (span[axis] > 0)
            if 0 < texture <= _LAST_PRINT and not wrap:
                texture = min(texture + side, _LAST_PRINT)
            inks = textures[texture] if texture < len(textures) else artworks[texture - len(textures) + side]
            lines, columns = inks.shape[:2]
            first = axis if finishes[part, 2] > 0 and not wrap else 0
            for u in range(start, stop):
                pixel = (float(u), float(v), 1.0)
                weights = dot(wa, pixel), dot(wb, pixel), dot(wc, pixel)
                weights = times(weights, 1 / (weights[0] + weights[1] + weights[2]))
                x, y, z = _mix(weights, ta, tb, tc)
                s, t = (y if axis == 0 else x), (y if axis == 2 else z)
                if wrap:
                    s = math.atan2(y - 0.5, x - 0.5) / math.pi + 2
                column, line = int(s * columns) & (columns - 1), int(t * lines) & (lines - 1)
                red = green = blue = 0.0
                for ink in range(4):
                    share, tone = inks[line, column, ink], (ink + first) & 3
                    red += share * palettes[part, tone, 0]
                    green += share * palettes[part, tone, 1]
                    blue += share * palettes[part, tone, 2]

                ray = _unit((u - lens[0], v - lens[1], lens[2]))
                normal = _unit(_mix(weights, na, nb, nc))
                cosine = -dot(normal, ray)
                normal, cosine = times(normal, math.copysign(1.0, cosine)), abs(cosine)
                diffuse, highlight = light[v, u, 0] * (0.6 + 0.4 * cosine), 0.0
                for lamp in range(2):
                    incidence = max(dot(normal, row(lamps, lamp, 0)), 0.0)
                    mirrored = max(dot(ray, row(lamps, lamp, 0)) + 2 * cosine * incidence, 0.0)
                    diffuse += light[v, u, lamp + 1] * incidence
                    highlight += light[v, u, lamp + 1] * gloss * (0.3 * mirrored**4 + 1.2 * mirrored**32)
                diffuse = 0.5 * (diffuse + math.sqrt(max(diffuse, 0.0)))  # a camera's response lifts the shadows
                image[v, u, 0] = red * diffuse + highlight
                image[v, u, 1] = green * diffuse + highlight
                image[v, u, 2] = blue * diffuse + highlight
                facing[v, u] = cosine
