"""What one stage hands to the next. Points are in metres in the camera's optical frame; floats are float32."""

from dataclasses import dataclass

from gestalt_perception.types.base import Array
from gestalt_perception.types.camera import Camera
from gestalt_perception.types.frame import Frame


@dataclass(frozen=True, eq=False)
class Cloud:
    """A frame at working resolution (h, w), about 320×240, as an organised cloud with one plane per channel."""

    frame: Frame
    camera: Camera  # of the working resolution
    lab: Array  # (3, h, w); L in [0, 100]
    points: Array  # (3, h, w); all 0 where there is no depth
    normals: Array  # (3, h, w); unit length, facing the camera
    seen: Array  # (h, w) bool: the sensor measured this depth; other points bridge holes
    excluded: Array  # (h, w) bool: the mask rules it out, or it has a point outside the workspace
    allowed: Array  # (h, w) bool: has a point, and is not excluded
    noise: float  # standard deviation of depth at 1 m; it grows with the square of the distance

    def sample(self, image: Array, pixels: Array) -> Array:
        """The values of an image at working resolution under (n, 2) pixels u, v of the frame."""
        rows, columns = self.frame.depth.shape
        u, v = ((pixels + 0.5) * (image.shape[1] / columns, image.shape[0] / rows)).astype(int).T
        return image[v, u]


@dataclass(frozen=True, eq=False)
class Support:
    """The parallel planes that things stand on, the main one first. There may be none."""

    planes: Array  # (k, 4): the upward unit normal n and the offset d, so that n·p + d is the height of p
    outlines: tuple[Array, ...]  # per plane, the (m, 3) corners of its convex outline, anticlockwise from above
    walls: Array  # (j, 4, 3) corners of each wall of a container around the main plane: two at its foot, two at its rim
    height: Array  # (h, w) of each working pixel over the plane beneath it, or else the main one; 0 without depth
    standing: Array  # (h, w) uint8: not 0 where something may stand out; `geometry.heights` names the bits
    color: Array  # (rows, columns, 3) Lab of the open support, on a coarse grid over the image
    belief: float  # log-odds that the main plane is a support


@dataclass(frozen=True, eq=False)
class Fixations:
    """Where attention goes, in order."""

    pixels: Array  # (n, 2) u, v in the frame's pixels
    points: Array  # (n, 3); 0 for an image without depth
    strength: Array  # (n,) in [0, 1]
    scale: Array  # (n,) radius of the symmetric pattern, in the frame's pixels
    requested: Array  # (n,) bool: given from outside, so that its object becomes the target


@dataclass(frozen=True, eq=False)
class Superpixels:
    """The nodes and edges of the MRF. Node i has the label i + 1."""

    labels: Array  # (h, w) uint16 at working resolution; 0 for the open support and for missing depth
    objectness: Array  # (n,) log-odds that the node is part of an object
    arm: Array  # (n,) log-odds that it is part of an arm that reaches into the view
    pairs: Array  # (m, 2) int32 nodes that touch, or that an occluder may separate
    affinity: Array  # (m,) log-odds that the pair belongs to one thing


@dataclass(frozen=True, eq=False)
class Candidates:
    """Segments grown from fixations. They may overlap."""

    members: Array  # (c, n) bool: the superpixels of each candidate, never none
    fixation: Array  # (c,) int32 index of the fixation that it grew from


@dataclass(frozen=True, eq=False)
class Segments:
    """Disjoint rated segments, by falling goodness. Segment i has the label i + 1."""

    labels: Array  # (h, w) uint16 at working resolution
    goodness: Array  # (k,) in [0, 1]
    measures: dict[str, Array]  # (k,) values of each Gestalt measure, by name
    requested: int  # label of the segment under a requested fixation, or 0
    held: Array  # (k,) in [0, 1]: the evidence that it is, or is touched by, an arm that reaches into the view
