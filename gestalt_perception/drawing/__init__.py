"""Pictures of a result. All are uint8 RGB."""

from gestalt_perception.drawing.overlay import caption, draw_labels, draw_overlay, id_colors
from gestalt_perception.drawing.shapes import box_edges, gripper_lines
from gestalt_perception.drawing.stages import draw_fixations, draw_saliency, draw_stages

__all__ = [
    "box_edges",
    "caption",
    "draw_fixations",
    "draw_labels",
    "draw_overlay",
    "draw_saliency",
    "draw_stages",
    "gripper_lines",
    "id_colors",
]
