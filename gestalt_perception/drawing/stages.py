"""The stages of the method as pictures."""

import cv2
import numpy as np

from gestalt_perception.drawing.canvas import WHITE, Canvas, resized
from gestalt_perception.drawing.overlay import id_colors, overlay_on
from gestalt_perception.types import Array, Fixations, Result

_PANEL_WIDTH = 480
_FIXATIONS_SHOWN = 15


def draw_saliency(saliency: Array) -> Array:
    """A map in [0, 1] as a heat picture."""
    return _heat(saliency, cv2.COLORMAP_INFERNO)


def draw_fixations(picture: Array, fixations: Fixations, scale: float = 1.0) -> Array:
    """A copy of `picture`, which is `scale` times the frame's size, with the first fixations as numbered circles."""
    canvas = Canvas(picture := picture.copy())
    for i, (pixel, radius) in enumerate(zip(fixations.pixels[:_FIXATIONS_SHOWN], fixations.scale, strict=False)):
        u, v = (round(float(x) * scale) for x in pixel)
        cv2.circle(picture, (u, v), max(3, round(float(radius) * scale)), WHITE, 1, cv2.LINE_AA)
        canvas.text(str(i + 1), u, v)
    return picture


def draw_stages(result: Result, saliency: Array) -> Array:
    """Six titled panels, from the frame to the target. `saliency` is the map from `Pipeline.saliency`."""
    result, frame = result.optical, result.cloud.frame
    scale = _PANEL_WIDTH / frame.color.shape[1]
    size = (_PANEL_WIDTH, max(1, round(frame.color.shape[0] * scale)))
    color = cv2.resize(frame.color, size, interpolation=cv2.INTER_AREA)
    attention = cv2.addWeighted(draw_saliency(cv2.resize(saliency, size)), 0.75, color, 0.25, 0)
    superpixels = resized(result.superpixels.labels, size)
    panels = {
        "Colour": color.copy(),
        "Depth and support": _depth_panel(result, size),
        "Symmetry and fixations": draw_fixations(attention, result.fixations, scale),
        "Superpixels": _superpixel_panel(color, superpixels),
        "Graph-cut candidates": _candidate_panel(color, superpixels, result.candidates.members),
        "Objects by goodness, and the target": overlay_on(color, result),
    }
    titled = [_titled(panel, title) for title, panel in panels.items()]
    return np.vstack([np.hstack(titled[:3]), np.hstack(titled[3:])])


def _depth_panel(result: Result, size: tuple[int, int]) -> Array:
    depth = resized(result.cloud.frame.depth, size)
    known = depth > 0
    shares = np.linspace(0, 1, 9)  # by quantile, so that a far wall does not use up the colours
    nearness = np.interp(depth, np.quantile(depth[known] if known.any() else 0, shares), 1 - shares)
    picture = _heat(0.1 + 0.8 * nearness, cv2.COLORMAP_TURBO) * known[..., None]
    canvas = Canvas(picture, result.cloud.frame)
    for corners in (*result.support.outlines, *result.support.walls):
        canvas.lines(np.stack([corners, np.roll(corners, 1, axis=0)], axis=1), WHITE)
    return picture


def _superpixel_panel(color: Array, labels: Array) -> Array:
    picture = np.where((labels > 0)[..., None], color, color // 3)
    picture[cv2.dilate(labels, np.ones((2, 2), np.uint8)) != cv2.erode(labels, np.ones((2, 2), np.uint8))] = WHITE
    return picture


def _candidate_panel(color: Array, labels: Array, members: Array) -> Array:
    picture = color // 2
    for member, tint in zip(members, id_colors(np.arange(len(members)) + 1).tolist(), strict=True):
        mask = np.append(False, member)[labels].view(np.uint8)
        outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(picture, outlines, -1, tint, 2, cv2.LINE_AA)
    return picture


def _titled(panel: Array, title: str) -> Array:
    picture = cv2.copyMakeBorder(panel, 26, 2, 2, 2, cv2.BORDER_CONSTANT, value=(24, 24, 24))
    cv2.putText(picture, title, (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.55, WHITE, 1, cv2.LINE_AA)
    return picture


def _heat(values: Array, colormap: int) -> Array:
    levels = (np.clip(values, 0, 1) * 255).astype(np.uint8)
    return cv2.cvtColor(cv2.applyColorMap(levels, colormap), cv2.COLOR_BGR2RGB)
