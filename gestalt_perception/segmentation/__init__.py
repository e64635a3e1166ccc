"""From fixations to candidate segments, by an MRF over superpixels."""

from gestalt_perception.segmentation.growth import grow_segments
from gestalt_perception.segmentation.scene import describe_scene
from gestalt_perception.segmentation.summary import Scene

__all__ = ["Scene", "describe_scene", "grow_segments"]
