"""Cartons, with artwork that is drawn anew for each product and fits the shape of each side."""

import itertools
import math
import string
from dataclasses import replace

import cv2
import numpy as np

from gestalt_perception.simulation.materials import ARTWORK, cardboard, color, paint
from gestalt_perception.simulation.meshes import block
from gestalt_perception.simulation.world import Body, Rng, Vector, log_uniform
from gestalt_perception.types import Array

_BASE, _ACCENT, _LIGHT, _DARK = _INKS = [tuple(ink) for ink in (255 * np.eye(4)).tolist()]
_FONTS = (cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX, cv2.FONT_HERSHEY_SCRIPT_COMPLEX)
_LETTERS = np.array(list(string.ascii_lowercase + string.ascii_uppercase[::2]))
Box = tuple[int, int, int, int]  # left, top, right, bottom


def retail_size(rng: Rng) -> Array:
    """The sides of a shop's carton, longest first: a stick, a bar or a packet."""
    if rng.random() < 0.45:
        bar, stick = ((0.08, 0.05, 0.025), (0.11, 0.07, 0.04)), ((0.16, 0.04, 0.03), (0.23, 0.055, 0.04))
        return rng.uniform(*(bar if rng.random() < 0.5 else stick))
    length = log_uniform(rng, 0.07, 0.24)
    width = length * (rng.uniform(0.18, 0.35) if length > 0.13 and rng.random() < 0.6 else rng.uniform(0.45, 0.9))
    return np.array([length, width, np.clip(width * rng.uniform(0.35, 1), 0.02, 0.08)])


def carton(rng: Rng, size: Vector, shipping: bool = False) -> Body:
    """A printed carton, or with `shipping` one of taped cardboard."""
    white = rng.uniform(0.8, 0.97) * rng.uniform(0.96, 1, 3)
    if shipping:
        base = cardboard(rng) if rng.random() < 0.8 else white
        tape = base * rng.uniform(0.7, 1.2) if rng.random() < 0.8 else color(rng)
        palette = [base, tape, white, color(rng) * 0.3]
    elif rng.random() < 0.36:
        palette = [white, color(rng, 0.4) ** 0.5, white * rng.uniform(0.7, 1), color(rng, 0.3) * rng.uniform(0.3, 0.8)]
    else:
        palette = [color(rng, 0.85), color(rng, 0.9), white, color(rng, 0.8) * rng.uniform(0.2, 1)]
    aspects = np.repeat([size[1] / size[2], size[0] / size[2], size[0] / size[1]], 2)
    sides = [(_shipping_side if shipping else _retail_side)(rng, _canvas(aspect)) for aspect in aspects]
    if palette[0] is white and rng.random() < 0.4:  # nearly plain
        palette = [white, *(white + rng.uniform(0.15, 0.6) * (tone - white) for tone in palette[1:])]
    material = replace(
        paint(white),
        palette=np.array(palette),
        artwork=np.array([cv2.resize(side, ARTWORK[::-1]) for side in sides]),
        gloss=0.2 * rng.random() if shipping else 1.6 * rng.random() ** 2,
        dropout=rng.uniform(0.2, 0.8) * (rng.random() < 0.15),
    )
    return Body("carton", [block(size, material, bevel=log_uniform(rng, 0.0006, 0.005 if shipping else 0.0025))])


def _canvas(aspect: float) -> Array:
    height = round(170 / math.sqrt(aspect))
    return cv2.rectangle(np.zeros((height, round(height * aspect), 4), np.uint8), (0, 0), (9999, 9999), _BASE, -1)


def _box(rng: Rng, image: Array, least: float, most: float) -> Box:
    """A random rectangle inside a margin, whose sides are between these shares of the image's."""
    size = np.array(image.shape[1::-1])
    sides = rng.uniform(least, most, 2)
    corner = 0.05 + rng.random(2) * (0.9 - sides)
    left, top, right, bottom = (np.array([corner, corner + sides]) * size).astype(int).ravel().tolist()
    return left, top, right, bottom


def _word(rng: Rng, image: Array, box: Box, ink: tuple[float, ...]) -> None:
    text, font = "".join(rng.choice(_LETTERS, rng.integers(3, 9))), _FONTS[rng.integers(len(_FONTS))]
    (width, height), _ = cv2.getTextSize(text, font, 1, 1)
    scale = min((box[2] - box[0]) / width, (box[3] - box[1]) / height)
    cv2.putText(image, text, (box[0], box[3]), font, scale, ink, max(round(rng.uniform(1.5, 4) * scale), 1))


def _small_print(rng: Rng, image: Array, box: Box, ink: tuple[float, ...]) -> None:
    pitch = int(rng.integers(4, 10))
    lines = image[box[1] : box[3], box[0] : box[2]]
    rows = np.arange(len(lines))
    words = (rng.random((len(lines) // pitch + 1, lines.shape[1])) < 0.7)[rows // pitch]
    inked = words & (rows % pitch < pitch // 2)[:, None] & (rng.random(words.shape) < 0.8)
    lines[inked] = ink


def _barcode(rng: Rng, image: Array) -> None:
    left, top, _, _ = _box(rng, image, 0.25, 0.3)
    label = image[top : top + int(rng.integers(20, 42)), left : left + int(rng.integers(30, 55))]
    label[:] = _LIGHT
    label[3:-3, 3:-3][:, (rng.random(30) < 0.5).repeat(2)[: label[:, 3:-3].shape[1]]] = _DARK


def _panels(rng: Rng, image: Array, ink: tuple[float, ...]) -> None:
    """Ruled columns and rows of small print, from edge to edge."""
    xs, ys = (
        np.linspace(5, side - 5, max(side // rng.integers(35, 130), 1) + 1).astype(int) for side in image.shape[1::-1]
    )
    for (left, right), (top, bottom) in itertools.product(
        itertools.pairwise(xs.tolist()), itertools.pairwise(ys.tolist())
    ):
        cv2.rectangle(image, (left + 1, top + 1), (right - 1, bottom - 1), ink, int(rng.integers(1, 3)))
        _small_print(rng, image, (left + 5, top + 5, right - 5, bottom - 5), ink)


def _retail_side(rng: Rng, image: Array) -> Array:
    """Fields of colour that run to the edges, then a brand and a logo, or panels of small print."""
    height, width = image.shape[:2]
    for _ in range(rng.integers(0, 4)):
        (left, top, right, bottom), ink, shape = _box(rng, image, 0.1, 0.5), _INKS[rng.integers(4)], rng.random()
        if shape < 0.3:
            cv2.rectangle(image, (left, 0), (int(rng.choice([0, right, width])), height), ink, -1)
        elif shape < 0.45:
            cv2.rectangle(image, (0, top), (width, int(rng.choice([0, bottom]))), ink, -1)
        else:
            axes = (right - left, int((bottom - top) * rng.uniform(1, 3)))
            cv2.ellipse(image, (right, bottom), axes, rng.normal(0, 20), 0, 360, ink, int(rng.choice([-1, -1, 3])))
    if rng.random() < 0.2:
        image = cv2.blur(image, (width // 4, height // 4))
    ink = _INKS[rng.integers(1, 4)]
    layout = rng.random()
    if layout < 0.2:
        _panels(rng, image, ink)
    elif layout < 0.68:
        _word(rng, image, _box(rng, image, 0.4, 0.85), ink)
        for _ in range(rng.integers(1, 6)):
            left, top, right, bottom = box = _box(rng, image, 0.15, 0.4)
            if rng.random() < 0.5:
                middle, axes = ((left + right) // 2, bottom), ((right - left) // 2, (bottom - top) // 2)
                cv2.ellipse(image, middle, axes, 0, 0, 360, _INKS[rng.integers(4)], -1)
            _word(rng, image, box, _INKS[rng.integers(4)])
        for _ in range(rng.integers(0, 3)):
            _small_print(rng, image, _box(rng, image, 0.12, 0.45), ink)
    else:
        for _ in range(rng.integers(1, 5)):
            box = _box(rng, image, 0.3, 0.89)
            if rng.random() < 0.5:
                cv2.rectangle(image, box[:2], box[2:], _INKS[rng.choice([0, 0, 2])], -1)
                cv2.rectangle(image, box[:2], box[2:], ink, int(rng.integers(1, 3)))
            _small_print(rng, image, box, ink)
    for _ in range(rng.integers(1, 4) * (rng.random() < 0.3)):  # rules, which are no seams
        (left, top, _, _), along = _box(rng, image, 0.01, 0.02), rng.random() < 0.5
        cv2.line(image, (0, top) if along else (left, 0), (width, top) if along else (left, height), ink, 1)
    if rng.random() < 0.4:
        _barcode(rng, image)
    if rng.random() < 0.25:  # a printed border, or folds that have worn white
        inset = int(rng.integers(4, 12) * (rng.random() < 0.33))
        cv2.rectangle(image, (inset, inset), (width - 1 - inset, height - 1 - inset), ink if inset else _LIGHT, 2)
    return image


def _shipping_side(rng: Rng, image: Array) -> Array:
    """Flaps that meet under tape, a label and a stamp."""
    height, width = image.shape[:2]
    if rng.random() < 0.6:
        middle, half = int(height * rng.normal(0.5, 0.02)), int(rng.integers(6, 16))
        cv2.line(image, (0, middle), (width, middle), _DARK, 1)
        if rng.random() < 0.8:
            strip = image[max(middle - half, 0) : middle + half]
            strip[:] = 0.3 * strip + 0.7 * np.array(_ACCENT)
    if rng.random() < 0.5:
        _word(rng, image, _box(rng, image, 0.2, 0.6), _DARK)
    if rng.random() < 0.5:
        box = _box(rng, image, 0.2, 0.4)
        cv2.rectangle(image, box[:2], box[2:], _LIGHT if rng.random() < 0.7 else _DARK, int(rng.choice([-1, -1, 1])))
        _small_print(rng, image, (box[0] + 3, box[1] + 3, box[2] - 3, box[3] - 3), _DARK)
    if rng.random() < 0.3:
        _barcode(rng, image)
    return image
