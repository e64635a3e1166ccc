"""From fixations to candidate segments, by an MRF over superpixels."""

from gestalt_perception.segmentation.growth import grow_segments
from gestalt_perception.segmentation.scene import describe_scene

__all__ = ["describe_scene", "grow_segments"]
