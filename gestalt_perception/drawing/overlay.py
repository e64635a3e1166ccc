"""The frame with its objects: which can be picked and how, and why the others cannot."""

import cv2
import numpy as np

from gestalt_perception.drawing.canvas import WHITE, Canvas, resized
from gestalt_perception.drawing.shapes import box_edges, gripper_lines, width_lines
from gestalt_perception.types import Array, Result, SceneObject

_PALETTE = np.array(
    [
        *((0, 200, 90), (255, 140, 0), (40, 130, 255), (235, 50, 200), (250, 220, 0), (0, 215, 225)),
        *((240, 50, 60), (150, 90, 255), (170, 230, 40), (255, 150, 170), (0, 140, 140), (170, 110, 50)),
    ],
    np.uint8,
)
_GRASP, _REFUSED, _MUTED = (255, 255, 0), (255, 70, 70), (200, 200, 200)
_GO, _STOP = (0, 110, 50), (170, 0, 0)
_HATCH = 8  # pixels from one stripe to the next
_MOST_EXPLAINED = 12  # passed-over objects whose refused grasps are drawn; more would hide the picture


def id_colors(ids: Array | list[int]) -> Array:
    """(n, 3) uint8: the colour of each object id."""
    return _PALETTE[(np.asarray(ids, np.int64) - 1) % len(_PALETTE)]


def caption(found: SceneObject) -> str:
    """An object's id and goodness, and on a second line why it is passed over."""
    reason, refusal = found.passed_over, found.refusal
    if refusal and reason == "too wide":
        reason += f": {1000 * refusal.attempt.width:.0f} mm"
    elif refusal:
        reason = refusal.cause
    return f"#{found.id} {found.goodness:.2f}\n{reason}".strip()


def draw_labels(color: Array, labels: Array, ids: list[int] | None = None) -> Array:
    """`color` with each label tinted and outlined. Label i has the colour of `ids[i - 1]`, or of i."""
    return _tinted(color, labels, id_colors(np.arange(int(labels.max()) + 1) if ids is None else [0, *ids]))


def draw_overlay(result: Result) -> Array:
    """The frame with each object's mask and caption, the grasps, and the target or why there is none."""
    return overlay_on(result.cloud.frame.color, result.optical)


def overlay_on(color: Array, result: Result) -> Array:
    """The overlay on the frame's colour at any size, for a result in the optical frame."""
    objects, target = result.objects, result.target
    is_passed = np.array([False, *(bool(found.passed_over) for found in objects)])
    labels = resized(result.labels, (color.shape[1], color.shape[0]))
    picture = _tinted(color, labels, id_colors([0, *(found.id for found in objects)]), is_passed)
    canvas = Canvas(picture, result.cloud.frame)

    for found in [found for found in objects if found.refusal][:_MOST_EXPLAINED]:
        _draw_refusal(canvas, found)
    for found in objects:
        if found.grasp and found is not target:
            canvas.lines(gripper_lines(found.grasp), WHITE)
    if target:
        canvas.lines(box_edges(target.box), WHITE, edged=False)
        for grasp in target.grasps[1:]:
            canvas.lines(width_lines(grasp) if grasp.width else gripper_lines(grasp), _GRASP, edged=False)
        canvas.lines(gripper_lines(target.grasps[0]), _GRASP, 3)
    canvas.banner(_headline(result), _GO if target else _STOP)
    for found in objects:
        for text in (caption(found), f"#{found.id}"):
            if canvas.label(text, found.points, _MUTED if found.passed_over else WHITE):
                break
    return picture


def _headline(result: Result) -> str:
    if not result.target:
        return f"No target: {result.why_no_target}"
    grasp = result.target.grasps[0]
    width = f", {1000 * grasp.width:.0f} mm wide" if grasp.width else ""
    return f"Target #{result.target.id}: grasp score {grasp.score:.2f}{width}"


def _draw_refusal(canvas: Canvas, found: SceneObject) -> None:
    if refusal := found.refusal:
        is_wide = found.passed_over == "too wide"
        canvas.lines((width_lines if is_wide else gripper_lines)(refusal.attempt), _REFUSED, 1 + is_wide)
        if refusal.obstacle is not None:
            canvas.cross(refusal.obstacle, _REFUSED)


def _tinted(color: Array, labels: Array, tints: Array, is_hatched: Array | None = None) -> Array:
    """`color` with the labels tinted and outlined. Those that are hatched are grey but for thin stripes."""
    tint, inside = tints.take(labels, axis=0), (labels > 0).view(np.uint8)
    picture = cv2.copyTo(cv2.addWeighted(color, 0.55, tint, 0.45, 0), inside, color.copy())
    if is_hatched is not None and is_hatched.any():
        rows, columns = (np.arange(side).astype(np.uint8) for side in labels.shape)
        is_grey = is_hatched.take(labels) & ((rows[:, None] + columns) % _HATCH > 0)
        grey = cv2.cvtColor(cv2.convertScaleAbs(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY), alpha=0.6), cv2.COLOR_GRAY2RGB)
        cv2.copyTo(grey, is_grey.view(np.uint8), picture)
    border = cv2.morphologyEx(labels.astype(np.uint16), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    return cv2.copyTo(tint, inside & border, picture)
