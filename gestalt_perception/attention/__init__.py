"""Where to look: symmetry saliency, and fixations with inhibition of return."""

from gestalt_perception.attention.photo import image_saliency
from gestalt_perception.attention.rgbd import find_fixations, saliency_map

__all__ = ["find_fixations", "image_saliency", "saliency_map"]
