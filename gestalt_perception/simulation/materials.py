"""Generated textures, and random materials that colour them."""

import colorsys
import string
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from gestalt_perception.simulation.world import BLIND, Material, Rng, Vector, log_uniform
from gestalt_perception.types import Array

_SIDE = 128
ARTWORK = (128, 256)  # rows and columns of a material's own textures
_INKS = [tuple(ink) for ink in (255 * np.eye(4)).tolist()]
PRINTS, MOTTLES, WOODS, PATTERNS = range(1, 161), range(161, 185), range(185, 201), range(201, 225)
FACES = 6  # a print's sides show this many consecutive textures


def _clouds(rng: Rng, columns: int | np.integer, rows: int | np.integer) -> Array:
    """Smooth noise in about [0, 1] that tiles."""
    tiled = np.tile(rng.random((rows, columns), np.float32), (3, 3))
    return cv2.resize(tiled, (3 * _SIDE, 3 * _SIDE), interpolation=cv2.INTER_CUBIC)[_SIDE:-_SIDE, _SIDE:-_SIDE]


def _blend(share: Array, second: int = 1) -> Array:
    image = np.zeros((_SIDE, _SIDE, 4), np.uint8)
    image[..., second] = 255 * np.clip(share, 0, 1)
    image[..., 0] = 255 - image[..., second]
    return image


def _print(rng: Rng) -> Array:
    """Packaging: bands, panels, pictures and lettering."""
    image = _blend(_clouds(rng, 2, 2) * rng.choice([0, 0, 0.6]))
    for element in np.sort(rng.integers(0, 7, rng.integers(2, 12))):
        x, y = rng.integers(0, _SIDE, 2).tolist()
        w, h = rng.integers(8, 50, 2).tolist()
        ink = _INKS[rng.integers(4)]
        if element == 0:
            cv2.line(image, (-40, y), (_SIDE + 40, y + int(rng.choice([0, 0, w - 30]))), ink, h + 5)
        elif element == 1:
            cv2.rectangle(image, (x - w, y - h), (x + w, y + h), ink, int(rng.choice([-1, -1, 2])))
        elif element == 2:
            cv2.ellipse(image, (x, y), (w, h), 0, 0, 360, ink, -1, cv2.LINE_AA)
        elif element == 3:
            grain = int(rng.integers(5, 24))
            picture = np.stack([_clouds(rng, grain, grain) for _ in range(4)], axis=-1).clip(0.01) ** 4
            inside = cv2.ellipse(np.zeros((_SIDE, _SIDE), np.uint8), (x, y), (w + 12, h + 12), 0, 0, 360, (1,), -1) > 0
            image[inside] = (255 * picture / picture.sum(axis=-1, keepdims=True))[inside]
        else:
            scale, rows = (rng.uniform(0.6, 1.4), 1) if element > 4 else (0.3, h // 6)
            for row in range(rows):
                text = "".join(rng.choice(list(string.ascii_letters), rng.integers(4, 12)))
                origin, stroke = (x // 3, y + 9 * row), round(3 * scale)
                cv2.putText(image, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, ink, stroke, cv2.LINE_AA)
    return np.rot90(image, rng.choice([0, 0, 1]))[::-1]


def _mottle(rng: Rng) -> Array:
    coarse, fine = rng.integers(2, 8), rng.integers(12, 64)
    share = rng.random()
    return _blend(cv2.addWeighted(_clouds(rng, coarse, coarse), share, _clouds(rng, fine, fine), 1 - share, 0))


def _wood(rng: Rng) -> Array:
    grain = 0.5 * _clouds(rng, 2, rng.integers(6, 20)) + 0.5 * _clouds(rng, 4, 64)
    if rng.random() < 0.5:
        grain = 0.7 * grain + 0.4 * np.repeat(rng.random(4), _SIDE // 4)[:, None]
        grain[:: _SIDE // 4] = 1
    return _blend(grain)


def _pattern(rng: Rng) -> Array:
    """Chequers, stripes, tiles, dots or a marker's random squares."""
    cell = int(rng.choice([16, 32]))
    y, x = np.mgrid[:_SIDE, :_SIDE] / cell
    squares = rng.random((_SIDE, _SIDE))[y.astype(int), x.astype(int)] < 0.5
    dots = np.hypot(x % 1 - 0.5, y % 1 - 0.5) < rng.uniform(0.1, 0.3)
    chequers = (x // 1 + y // 1) % 2
    share = [chequers, chequers, x // 1 % 2, np.minimum(x % 1, y % 1) < 0.08, dots, squares][rng.integers(6)]
    return _blend(0.88 * share + 0.12 * _clouds(rng, 4, 40), second=3)


@cache
def atlas() -> Array:
    """(n, side, side, 4) uint8: all textures."""
    rng = np.random.default_rng(0)
    kinds = ((PRINTS, _print), (MOTTLES, _mottle), (WOODS, _wood), (PATTERNS, _pattern))
    return np.array([_blend(np.zeros((_SIDE, _SIDE)))] + [draw(rng) for span, draw in kinds for _ in span])


def color(rng: Rng, vivid: float = 0.65) -> Array:
    """A random colour, which with the chance `vivid` is not a white, grey, beige or black."""
    hue = rng.random() if rng.random() < 0.6 else rng.uniform(-0.03, 0.17) % 1
    if rng.random() < vivid:
        return np.array(colorsys.hsv_to_rgb(hue, rng.uniform(0.3, 0.92), rng.uniform(0.3, 0.95)))
    value = rng.choice([rng.uniform(0.06, 0.25), rng.uniform(0.25, 0.75), rng.uniform(0.7, 0.95)], p=[0.22, 0.33, 0.45])
    return np.array(colorsys.hsv_to_rgb(hue, 0.3 * rng.random() ** 2, value))


def paint(rgb: Vector) -> Material:
    """A matt material of one colour."""
    return Material(np.tile(np.asarray(rgb, np.float64), (4, 1)))


def plain(rng: Rng, base: Array | None = None) -> Material:
    """One colour, perhaps a little mottled. Dark and shiny surfaces often lose their depth."""
    base = color(rng) if base is None else base
    palette = np.array([base, base * rng.uniform(0.7, 1, 3) ** 0.5 * rng.uniform(0.75, 1), base, base])
    gloss = rng.random() ** 2
    hard = rng.random() < 0.06 + 0.4 * (base.max() < 0.25) + 0.15 * gloss
    texture = rng.choice(MOTTLES) if rng.random() < 0.35 else 0
    return Material(palette, int(texture), gloss=gloss, dropout=hard * rng.uniform(0.2, 1))


def black(rng: Rng) -> Material:
    """Black plastic or cloth, which returns all, some or none of its depth."""
    dropout = rng.choice([0, rng.uniform(0.3, 2), BLIND])
    return replace(
        paint(rng.uniform(0.02, 0.12) * rng.uniform(0.85, 1.15, 3)), gloss=rng.random() ** 2, dropout=dropout
    )


def steel(rng: Rng) -> Material:
    """Bare metal, with light and dark reflections."""
    palette = np.outer([rng.uniform(0.6, 1), rng.uniform(0.1, 0.6), 1, 1], rng.uniform(0.93, 1, 3))
    return Material(palette, int(rng.choice(MOTTLES)), gloss=rng.uniform(0.5, 2), dropout=2 * rng.random() ** 3)


def glass(rng: Rng) -> Material:
    """Glass or clear plastic. A sensor sees through it, or nothing."""
    tint = color(rng, 1) if rng.random() < 0.25 else np.full(3, rng.uniform(0.3, 1))
    return replace(paint(tint), gloss=2.0, clear=rng.uniform(0.6, 0.92), dropout=rng.choice([0.5, 2, BLIND]))


def cardboard(rng: Rng) -> Array:
    """A shade of brown."""
    return np.array(colorsys.hsv_to_rgb(rng.uniform(0.06, 0.11), rng.uniform(0.25, 0.55), rng.uniform(0.45, 0.8)))


def printed(rng: Rng, base: Array | None = None, wrap: bool = False) -> Material:
    """Busy packaging."""
    material = plain(rng, base)
    palette = np.array([material.palette[0], color(rng, 0.9), rng.uniform(0.75, 0.95) * np.ones(3), color(rng) * 0.6])
    texture = int(rng.choice(PRINTS[:-FACES]))
    return replace(material, palette=palette, texture=texture, wrap=wrap, faces_differ=rng.random() < 0.35)


def surface(rng: Rng, busy: float = 0.15) -> Material:
    """The finish of furniture, a wall or a floor: plain, mottled, wooden or, with the chance `busy`, patterned."""
    base, kind = color(rng, 0.18) ** 0.8, rng.random()
    tile, contrast, textures = log_uniform(rng, 0.12, 0.8), rng.uniform(0.55, 1) ** 0.5, MOTTLES
    if kind < busy:
        textures = PATTERNS if rng.random() < 0.8 else PRINTS
    elif kind < busy + 0.35:
        base = np.array(colorsys.hsv_to_rgb(rng.uniform(0.02, 0.11), rng.uniform(0.12, 0.65), rng.uniform(0.3, 0.9)))
        tile, contrast, textures = rng.uniform(0.3, 0.9), rng.uniform(0.5, 0.95), WOODS
    palette = np.array([base, base * contrast, color(rng), color(rng, 0.3)])
    dropout = rng.uniform(0.1, 0.7) * (rng.random() < 0.12)
    return Material(palette, int(rng.choice(textures)), tile, gloss=0.5 * rng.random() ** 2, dropout=dropout)
