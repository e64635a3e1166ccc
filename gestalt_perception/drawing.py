"""Pictures of a result. All are uint8 RGB."""

import cv2
import numpy as np

from gestalt_perception.geometry.projection import project
from gestalt_perception.geometry.rotation import rotated
from gestalt_perception.types import Array, Box, Camera, Fixations, Grasp, Result

_PALETTE = np.array(
    [
        *((0, 200, 90), (255, 140, 0), (40, 130, 255), (235, 50, 200), (250, 220, 0), (0, 215, 225)),
        *((240, 50, 60), (150, 90, 255), (170, 230, 40), (255, 150, 170), (0, 140, 140), (170, 110, 50)),
    ],
    np.uint8,
)
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)
_PANEL_WIDTH = 480
_FIXATIONS_SHOWN = 15
_FINGER_LENGTH = 0.04
_CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_EDGES = np.array([[a, a | bit] for a in range(8) for bit in (1, 2, 4) if not a & bit])


def id_colors(ids: Array | list[int]) -> Array:
    """(n, 3) uint8: the colour of each object id."""
    return _PALETTE[(np.asarray(ids, np.int64) - 1) % len(_PALETTE)]


def draw_labels(color: Array, labels: Array, ids: list[int] | None = None) -> Array:
    """`color` with each label tinted and outlined. Label i has the colour of `ids[i - 1]`, or of i."""
    table = id_colors(np.arange(int(labels.max()) + 1) if ids is None else [0, *ids])
    tint = table.take(labels, axis=0)
    inside = (labels > 0).view(np.uint8)
    border = cv2.morphologyEx(labels.astype(np.uint16), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    picture = cv2.copyTo(cv2.addWeighted(color, 0.55, tint, 0.45, 0), inside, color.copy())
    return cv2.copyTo(tint, inside & border, picture)


def draw_overlay(result: Result) -> Array:
    """The frame with each object's mask, id and goodness, and the target's box and grasp."""
    return _overlay(result.optical, result.cloud.frame.color)


def draw_saliency(saliency: Array) -> Array:
    """A map in [0, 1] as a heat picture."""
    return _heat(saliency, cv2.COLORMAP_INFERNO)


def draw_fixations(picture: Array, fixations: Fixations, scale: float = 1.0) -> Array:
    """A copy of `picture`, which is `scale` times the frame's size, with the first fixations as numbered circles."""
    picture = picture.copy()
    for i, (pixel, radius) in enumerate(zip(fixations.pixels[:_FIXATIONS_SHOWN], fixations.scale, strict=False)):
        u, v = (round(float(x) * scale) for x in pixel)
        cv2.circle(picture, (u, v), max(3, round(float(radius) * scale)), _WHITE, 1, cv2.LINE_AA)
        _text(picture, str(i + 1), u, v)
    return picture


def draw_stages(result: Result, saliency: Array) -> Array:
    """Six titled panels, from the frame to the target. `saliency` is the map from `Pipeline.saliency`."""
    result, frame = result.optical, result.cloud.frame
    scale = _PANEL_WIDTH / frame.color.shape[1]
    size = (_PANEL_WIDTH, max(1, round(frame.color.shape[0] * scale)))
    color = cv2.resize(frame.color, size, interpolation=cv2.INTER_AREA)
    attention = cv2.addWeighted(draw_saliency(cv2.resize(saliency, size)), 0.75, color, 0.25, 0)
    superpixels = _resized(result.superpixels.labels, size)
    panels = {
        "Colour": color.copy(),
        "Depth and support": _depth_panel(result, size),
        "Symmetry and fixations": draw_fixations(attention, result.fixations, scale),
        "Superpixels": _superpixel_panel(color, superpixels),
        "Graph-cut candidates": _candidate_panel(color, superpixels, result.candidates.members),
        "Objects by goodness, and the target": _overlay(result, color),
    }
    titled = [_titled(panel, title) for title, panel in panels.items()]
    return np.vstack([np.hstack(titled[:3]), np.hstack(titled[3:])])


def box_edges(box: Box) -> Array:
    """(12, 2, 3): the two ends of each edge of a box."""
    return (box.center + rotated(_CORNERS * box.size, box.orientation))[_EDGES]


def _overlay(result: Result, color: Array) -> Array:
    size = (color.shape[1], color.shape[0])
    camera = _camera(result, size)
    picture = draw_labels(color, _resized(result.labels, size), [found.id for found in result.objects])
    if result.target is not None:
        _lines(picture, camera, box_edges(result.target.box), _WHITE, 1)
        if result.target.grasp is not None:
            _lines(picture, camera, gripper_lines(result.target.grasp), _BLACK, 4)
            _lines(picture, camera, gripper_lines(result.target.grasp), _WHITE, 2)
    for found in reversed(result.objects):
        u, v = project(camera, found.centroid)[0]
        _text(picture, f"#{found.id} {found.goodness:.2f}", round(u), round(v))
    return picture


def _depth_panel(result: Result, size: tuple[int, int]) -> Array:
    depth = _resized(result.cloud.frame.depth, size)
    known = depth > 0
    shares = np.linspace(0, 1, 9)  # by quantile, so that a far wall does not use up the colours
    nearness = np.interp(depth, np.quantile(depth[known] if known.any() else 0, shares), 1 - shares)
    picture = _heat(0.1 + 0.8 * nearness, cv2.COLORMAP_TURBO) * known[..., None]
    for outline in result.support.outlines:
        _lines(picture, _camera(result, size), np.stack([outline, np.roll(outline, 1, axis=0)], axis=1), _WHITE, 2)
    return picture


def _superpixel_panel(color: Array, labels: Array) -> Array:
    picture = np.where((labels > 0)[..., None], color, color // 3)
    picture[cv2.dilate(labels, np.ones((2, 2), np.uint8)) != cv2.erode(labels, np.ones((2, 2), np.uint8))] = _WHITE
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
    cv2.putText(picture, title, (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.55, _WHITE, 1, cv2.LINE_AA)
    return picture


def _camera(result: Result, size: tuple[int, int]) -> Camera:
    height, width = result.labels.shape
    return result.cloud.frame.camera.scaled(size[0] / width, size[1] / height)


def _resized(image: Array, size: tuple[int, int]) -> Array:
    return cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)


def _heat(values: Array, colormap: int) -> Array:
    levels = (np.clip(values, 0, 1) * 255).astype(np.uint8)
    return cv2.cvtColor(cv2.applyColorMap(levels, colormap), cv2.COLOR_BGR2RGB)


def gripper_lines(grasp: Grasp) -> Array:
    """(4, 2, 3) line segments: two fingers, the palm and the wrist."""
    y, z = grasp.width / 2, _FINGER_LENGTH
    joints = np.array([[0, -y, 0], [0, -y, -z], [0, y, -z], [0, y, 0], [0, 0, -z], [0, 0, -2 * z]])
    return (grasp.position + rotated(joints, grasp.orientation))[np.array([[0, 1], [1, 2], [2, 3], [4, 5]])]


def _lines(picture: Array, camera: Camera, segments: Array, color: tuple[int, int, int], thickness: int) -> None:
    """Draw those of the (n, 2, 3) segments that lie in front of the camera."""
    pixels = project(camera, segments[(segments[..., 2] > 0.01).all(axis=1)]).reshape(-1, 2, 2)
    cv2.polylines(picture, list(np.rint(pixels.clip(-1e5, 1e5)).astype(np.int32)), False, color, thickness, cv2.LINE_AA)


def _text(picture: Array, text: str, u: int, v: int) -> None:
    """Write white on black, centred on a pixel."""
    size = 0.4 * max(1.0, picture.shape[1] / 640)
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
    left, bottom = u - width // 2, v + height // 2
    cv2.rectangle(picture, (left - 1, bottom - height - 1), (left + width, bottom + 2), _BLACK, cv2.FILLED)
    cv2.putText(picture, text, (left, bottom), cv2.FONT_HERSHEY_SIMPLEX, size, _WHITE, 1, cv2.LINE_AA)
