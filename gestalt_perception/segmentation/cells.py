"""Cells: SLIC on colour, depth and normals, only where something stands on the support.

The image is cut into square tiles with a cluster centre at each corner, so a pixel chooses among four centres.
Arrays are laid out with the tile last, and every inner loop runs across tiles, where it vectorises.
"""

import math

import cv2
import numpy as np

from gestalt_perception.geometry.cloud import is_continuous
from gestalt_perception.geometry.heights import BLIND, COLORED, LOW
from gestalt_perception.kernels.graph import find_root
from gestalt_perception.kernels.jit import f32, kernel, signed, unsigned
from gestalt_perception.types import Array, Cloud

_TILE = 6  # working pixels
_SMALL_TILE = 4  # for frames below the working resolution
_ITERATIONS = 2
_MARGIN = 3  # pixels of open support that are kept around what is raised, for contrast
_MIN_RAISED = 6  # pixels in a tile and its margin
_MAX_ENCLOSED = 50  # tiles; a low place within raised ones may be the bottom of a bowl
_MIN_CELL = 5  # pixels
_BLOCK = 64  # tiles that are worked on together, in the first-level cache

# Each feature is scaled so that a difference of 1 counts like one pixel of distance.
_FEATURES = 10  # u, v, L, a, b, the normal, depth, and height near the support
_LIGHTNESS, _CHROMA, _NORMAL, _DEPTH, _HEIGHT = 0.18, 0.28, 10.0, 0.7, 10.0
_GROUND, _FIGURE, _BLIND, _KINDS = range(4)  # of pixels; a cell holds one kind


def find_cells(cloud: Cloud, height: Array, standing: Array, use_color: bool = True) -> tuple[Array, int]:
    """An int32 image of connected cells, numbered from 0 with -1 for none, and their count."""
    tile = _TILE if height.size > 200 * 150 else _SMALL_TILE
    rows, columns = -(-height.shape[0] // tile), -(-height.shape[1] // tile)
    tile_y, tile_x = np.nonzero(_busy_tiles(np.minimum(standing, 1), tile))
    gains = np.array([_LIGHTNESS * use_color, _CHROMA * use_color, _NORMAL, _DEPTH * cloud.camera.fx, _HEIGHT], f32)
    depth = cloud.points[2]
    features = _gather(cloud.lab, cloud.normals, depth, height, standing, gains, tile_y * tile, tile_x * tile, tile)
    corners = (tile_y * (columns + 1) + tile_x)[None] + np.array([[0], [1], [columns + 1], [columns + 2]])
    choice = _cluster(features, corners, (rows + 1) * (columns + 1), tile)
    clusters = np.full(height.shape, -1, np.int32)
    _scatter(choice, corners, tile_y * tile, tile_x * tile, tile, depth, height, standing, clusters)
    return _connect(clusters, depth, f32(cloud.camera.fx))


def _busy_tiles(raised: Array, tile: int) -> Array:
    idle = _idle_tiles(cv2.integral(raised), tile)
    places: Array = cv2.connectedComponents(idle, connectivity=4)[1]
    return (idle == 0) | (np.bincount(places.ravel())[places] <= _MAX_ENCLOSED)


@kernel
def _idle_tiles(integral: Array, tile: int) -> Array:
    height, width = integral.shape[0] - 1, integral.shape[1] - 1
    idle = np.empty((-(-height // tile), -(-width // tile)), np.uint8)
    for row in range(idle.shape[0]):
        top, bottom = max(row * tile - _MARGIN, 0), min((row + 1) * tile + _MARGIN, height)
        for column in range(idle.shape[1]):
            left, right = max(column * tile - _MARGIN, 0), min((column + 1) * tile + _MARGIN, width)
            count = integral[bottom, right] - integral[bottom, left] - integral[top, right] + integral[top, left]
            idle[row, column] = count < _MIN_RAISED
    return idle


@kernel
def _gather(
    lab: Array, normals: Array, depth: Array, height: Array, standing: Array, gains: Array, top: Array, left: Array,
    tile: int,
) -> Array:  # fmt: skip
    """(blocks, pixels of a tile, features + 1, tiles of a block); the last row is 1 where there is depth."""
    out = np.zeros((-(-top.size // _BLOCK), tile * tile, _FEATURES + 1, _BLOCK), f32)
    light, chroma, facing, distance, level = gains[0], gains[1], gains[2], gains[3], gains[4]
    for block in range(len(out)):
        for phase in range(tile * tile):
            dy, dx = divmod(phase, tile)
            for lane in range(min(_BLOCK, top.size - block * _BLOCK)):
                t = unsigned(block * _BLOCK + lane)
                y, x = unsigned(top[t] + dy), unsigned(left[t] + dx)
                if top[t] + dy < depth.shape[0] and left[t] + dx < depth.shape[1] and depth[y, x] > 0:
                    is_colored = f32(standing[y, x] & COLORED > 0)
                    values = (
                        f32(left[t] + dx), f32(top[t] + dy), lab[0, y, x] * light, lab[1, y, x] * chroma,
                        lab[2, y, x] * chroma, normals[0, y, x] * facing, normals[1, y, x] * facing,
                        normals[2, y, x] * facing, math.log(depth[y, x]) * distance,
                        min(max(height[y, x] * f32(1 / LOW), is_colored), f32(1)) * level, f32(1),
                    )  # fmt: skip
                    for k in range(len(values)):
                        out[block, phase, k, lane] = values[k]
    return out


@kernel
def _cluster(features: Array, corners: Array, centre_count: int, tile: int) -> Array:
    """The corner, 0 to 3, that each pixel belongs to. Each starts with its nearest."""
    blocks, phases = features.shape[:2]
    choice = np.empty((blocks, phases, _BLOCK), np.int32)
    centres, local = np.zeros((centre_count, _FEATURES + 1), f32), np.zeros((4, _FEATURES + 1, _BLOCK), f32)
    for iteration in range(_ITERATIONS + 1):
        sums = np.zeros((centre_count, _FEATURES + 1), f32)
        for block in range(blocks):
            own = corners[:, block * _BLOCK : (block + 1) * _BLOCK]
            if iteration == 0:
                for phase in range(phases):
                    choice[block, phase] = 2 * (2 * (phase // tile) >= tile) + (2 * (phase % tile) >= tile)
            else:
                for corner in range(4):
                    for lane in range(own.shape[1]):
                        for k in range(_FEATURES):
                            local[corner, k, lane] = centres[unsigned(own[corner, lane]), k]
                _assign(features[block], local, choice[block])
            if iteration < _ITERATIONS:
                _accumulate(features[block], choice[block], local)
                for corner in range(4):
                    for lane in range(own.shape[1]):
                        for k in range(_FEATURES + 1):
                            sums[unsigned(own[corner, lane]), k] += local[corner, k, lane]
        for centre in range(centre_count):
            count = sums[centre, _FEATURES]
            for k in range(_FEATURES):
                centres[centre, k] = sums[centre, k] / count if count > 0 else f32(1e6)
    return choice


@kernel
def _assign(features: Array, centres: Array, choice: Array) -> None:
    for phase in range(len(features)):
        for lane in range(features.shape[2]):
            a = b = c = d = f32(0)
            for k in range(_FEATURES):
                value = features[phase, k, lane]
                a, b = a + (value - centres[0, k, lane]) ** 2, b + (value - centres[1, k, lane]) ** 2
                c, d = c + (value - centres[2, k, lane]) ** 2, d + (value - centres[3, k, lane]) ** 2
            choice[phase, lane] = np.int32(b < a) if min(a, b) <= min(c, d) else np.int32(2) + np.int32(d < c)


@kernel
def _accumulate(features: Array, choice: Array, sums: Array) -> None:
    sums[:] = 0
    for phase in range(len(features)):
        for k in range(_FEATURES + 1):
            for lane in range(features.shape[2]):
                value, corner = features[phase, k, lane], choice[phase, lane]
                sums[0, k, lane] += value * f32(corner == 0)
                sums[1, k, lane] += value * f32(corner == 1)
                sums[2, k, lane] += value * f32(corner == 2)
                sums[3, k, lane] += value * f32(corner == 3)


@kernel
def _scatter(
    choice: Array,
    corners: Array,
    top: Array,
    left: Array,
    tile: int,
    depth: Array,
    height: Array,
    standing: Array,
    out: Array,
) -> None:
    for t in range(top.size):
        block, lane = unsigned(t // _BLOCK), unsigned(t % _BLOCK)
        for dy in range(min(tile, depth.shape[0] - top[t])):
            for dx in range(min(tile, depth.shape[1] - left[t])):
                y, x = unsigned(top[t] + dy), unsigned(left[t] + dx)
                if depth[y, x] > 0:
                    is_figure = (standing[y, x] & COLORED > 0) | (height[y, x] > LOW)
                    kind = _BLIND if standing[y, x] & BLIND else _FIGURE if is_figure else _GROUND
                    out[y, x] = corners[unsigned(choice[block, unsigned(dy * tile + dx), lane]), t] * _KINDS + kind


@kernel
def _connect(clusters: Array, depth: Array, focal: float) -> tuple[Array, int]:
    """Split clusters into connected pieces, and give each crumb to the neighbouring cell nearest in depth."""
    rows, columns = clusters.shape
    cells = np.full((rows, columns), -1, np.int32)
    parent, sizes, pieces = np.empty(clusters.size, np.int64), np.empty(clusters.size, np.int32), 0
    for y in range(rows):
        for x in range(columns):
            cluster, z, piece = clusters[y, x], depth[y, x], -1
            if cluster < 0:
                continue
            if x > 0 and clusters[y, x - 1] == cluster and is_continuous(z, depth[y, x - 1], focal):
                piece = cells[y, x - 1]
            if y > 0 and clusters[y - 1, x] == cluster and is_continuous(z, depth[y - 1, x], focal):
                above = signed(cells[y - 1, x])
                if piece >= 0 and piece != above:
                    a, b = find_root(parent, piece), find_root(parent, above)
                    parent[max(a, b)] = min(a, b)
                piece = above
            if piece < 0:
                piece, pieces = pieces, pieces + 1
                parent[piece], sizes[piece] = piece, 0
            cells[y, x] = piece
            sizes[piece] += 1
    for piece in range(pieces - 1, -1, -1):
        if parent[piece] != piece:
            sizes[parent[piece]] += sizes[piece]
    names, count = np.empty(pieces, np.int32), 0
    for piece in range(pieces):
        if parent[piece] != piece:
            names[piece] = names[parent[piece]]
        else:
            names[piece] = count if sizes[piece] >= _MIN_CELL else -1
            count += sizes[piece] >= _MIN_CELL
    out = np.full((rows, columns), -1, np.int32)
    for y in range(rows):
        for x in range(columns):
            if cells[y, x] < 0:
                continue
            name = names[cells[y, x]]
            if name < 0:
                least = 0.05 * depth[y, x]
                for v in range(max(y - 1, 0), min(y + 2, rows)):
                    for u in range(max(x - 1, 0), min(x + 2, columns)):
                        step = abs(depth[v, u] - depth[y, x]) + 0.02 * ((clusters[v, u] - clusters[y, x]) % _KINDS > 0)
                        if cells[v, u] >= 0 and names[cells[v, u]] >= 0 and step < least:
                            least, name = step, names[cells[v, u]]
            out[y, x] = name
    return out, count
