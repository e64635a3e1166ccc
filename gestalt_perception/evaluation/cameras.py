"""The same scene as another camera would have seen it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.types import Array, Camera, Frame

Change = Callable[[Frame, Array], tuple[Frame, Array]]


def punch_holes(depth: Array, share: float, size: int, rng: np.random.Generator) -> Array:
    """Depth with this share of its pixels lost, in blobs of about `size` pixels."""
    height, width = depth.shape
    field = cv2.resize(rng.standard_normal((height // size, width // size), np.float32), (width, height))
    return depth * (field > np.quantile(field, share))


def _resized(frame: Frame, labels: Array, factor: float) -> tuple[Frame, Array]:
    height, width = labels.shape
    size = round(width * factor), round(height * factor)
    color = cv2.resize(frame.color, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)
    depth, labels = (cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT) for image in (frame.depth, labels))
    return Frame(color, depth, frame.camera.scaled(size[0] / width, size[1] / height)), labels


def _turned(frame: Frame, labels: Array, quarters: int) -> tuple[Frame, Array]:
    for _ in range(quarters):
        camera = Camera(frame.camera.fy, frame.camera.fx, frame.camera.cy, labels.shape[1] - 1 - frame.camera.cx)
        frame, labels = Frame(np.rot90(frame.color), np.rot90(frame.depth), camera), np.rot90(labels)
    return frame, labels


def _grey(frame: Frame, labels: Array) -> tuple[Frame, Array]:
    return replace(frame, color=cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)), labels


def _black(frame: Frame, labels: Array) -> tuple[Frame, Array]:
    return replace(frame, color=np.zeros_like(frame.color)), labels


def _holed(frame: Frame, labels: Array) -> tuple[Frame, Array]:
    return replace(frame, depth=punch_holes(frame.depth, 0.15, 8, np.random.default_rng(0))), labels


def _widened(frame: Frame, labels: Array) -> tuple[Frame, Array]:
    """Half as much again of width and of height, filled with a slanted wall behind everything."""
    rows, columns = labels.shape[0] // 4, labels.shape[1] // 4
    pad = partial(
        cv2.copyMakeBorder, top=rows, bottom=rows, left=columns, right=columns, borderType=cv2.BORDER_CONSTANT
    )
    camera = replace(frame.camera, cx=frame.camera.cx + columns, cy=frame.camera.cy + rows)
    inside, labels = pad(np.ones(labels.shape, np.uint8)), pad(labels)
    distance = 1.3 * np.quantile(frame.depth, 0.95)
    wall = distance / (1 + 0.3 * pixel_rays(camera, *labels.shape[::-1])[1])
    color = cv2.copyMakeBorder(frame.color, rows, rows, columns, columns, cv2.BORDER_REPLICATE)
    return Frame(color, np.where(inside, pad(frame.depth), wall), camera), labels


CAMERA_CHANGES: dict[str, Change] = {
    "half the size": partial(_resized, factor=0.5),
    "2.25 times the size": partial(_resized, factor=2.25),
    "rolled by 90°": partial(_turned, quarters=1),
    "upside down": partial(_turned, quarters=2),
    "grey": _grey,
    "black colour image": _black,
    "15% more holes": _holed,
    "more background": _widened,
}
