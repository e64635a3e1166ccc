"""Edgels: short straight edge elements, with the mean colour on each side."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gestalt_perception.curves.chains import straight_pieces
from gestalt_perception.curves.edges import SAMPLES, STRONG, canny, edge_directions, move_to_peaks, smooth
from gestalt_perception.curves.gradient import color_gradient
from gestalt_perception.kernels.jit import kernel
from gestalt_perception.params.curves import EdgelParams
from gestalt_perception.types import Array, InputError, check_size
from gestalt_perception.types.rgb import as_rgb

_MAX_COORDINATE = 1e6  # float32 still resolves a tenth of a pixel here


@dataclass(frozen=True, eq=False)
class Edgels:
    """`endpoints` is (n, 2, 2): two points (x, y) for each edgel, in pixels.

    `colors` is (n, 2, 3): RGB in [0, 255] to the left and the right on the way from the first point to the second,
    or None. `directions` is (n, 2): the way that the edge runs there, if that is known better than the endpoints
    tell. Relations speak of *ends*: edgel `i` has the ends `2 * i` and `2 * i + 1`.
    """

    endpoints: Array
    colors: Array | None = None
    directions: Array | None = None

    def __post_init__(self) -> None:
        endpoints = np.require(self.endpoints, np.float32, ["C", "W"])
        if endpoints.size and endpoints.shape[1:] not in ((2, 2), (4,), (1, 4)):
            raise InputError(f"edgels must have shape (n, 2, 2) or (n, 4), not {endpoints.shape}")
        if not (np.abs(endpoints) <= _MAX_COORDINATE).all():
            raise InputError(f"the endpoints of edgels must be finite, and within {_MAX_COORDINATE:.0f} pixels")
        object.__setattr__(self, "endpoints", endpoints.reshape(-1, 2, 2))
        for name, shape in (("colors", (len(self), 2, 3)), ("directions", (len(self), 2))):
            if getattr(self, name) is not None:
                values = np.require(getattr(self, name), np.float32, ["C", "W"])
                if values.shape != shape or not np.isfinite(values).all():
                    raise InputError(f"the {name} of these edgels must be finite numbers of shape {shape}")
                object.__setattr__(self, name, values)

    def __len__(self) -> int:
        return len(self.endpoints)

    @property
    def points(self) -> Array:
        """(2n, 2): the position of each end."""
        return self.endpoints.reshape(-1, 2)

    @cached_property
    def tangents(self) -> Array:
        """(2n, 2): the unit vector that points out of each end (eq. 3); zero for an edgel without length."""
        ends = self.points.view(np.complex64).reshape(-1, 2)
        along = ends[:, 1] - ends[:, 0] if self.directions is None else self.directions.view(np.complex64)[:, 0]
        along = along * (1 / np.maximum(np.abs(along), np.float32(1e-6)))
        return np.stack([-along, along], axis=1).view(np.float32).reshape(-1, 2)

    @cached_property
    def orientations(self) -> Array:
        """(2n,): the angle of each end's tangent against the x axis."""
        return np.arctan2(self.tangents[:, 1].copy(), self.tangents[:, 0].copy())


def find_edgels(
    color: Array | None,
    params: EdgelParams,
    edges: Array | None = None,
    edgels: Edgels | Array | None = None,
    mask: Array | None = None,
) -> Edgels:
    """The edgels inside `mask`: those given, or those of the edge map given, or those of Canny's detector."""
    if edges is not None and edgels is not None:
        raise InputError("pass an edge map or edgels, not both")
    smoothed = None if color is None else smooth(as_rgb(color), params.sigma, params.gamma)
    size = None if smoothed is None else smoothed.shape[:2]
    if edgels is not None:
        found = edgels if isinstance(edgels, Edgels) else Edgels(edgels)
        found = found if mask is None else _inside(found, _as_map(mask, "mask", size))
    elif edges is not None:
        found = Edgels(_pieces(_as_map(edges, "edge map", size), mask, params))
    elif smoothed is not None:
        found = _detect(smoothed, mask, params)
    else:
        raise InputError("there is nothing to group: pass an image, an edge map or edgels")
    if smoothed is None or found.colors is not None:
        return found
    colors = np.zeros((len(found), 2, 3), np.float32)
    _side_colors(smoothed, found.endpoints, params.side_offset, colors)
    return Edgels(found.endpoints, 255 * (colors / 255) ** (1 / params.gamma), found.directions)


def _detect(smoothed: Array, mask: Array | None, params: EdgelParams) -> Edgels:
    pooling = params.pooling if params.inhibition else 0.0  # no inhibition asks for Canny's plain detector
    gradient = color_gradient(smoothed, params.chroma, pooling)
    endpoints = _pieces(canny(gradient, params), mask, params)
    if params.subpixel:
        move_to_peaks(endpoints.reshape(-1, 2), gradient)
    return Edgels(endpoints, None, edge_directions(smoothed, endpoints, params) if params.gradient_weight else None)


def _pieces(edges: Array, mask: Array | None, params: EdgelParams) -> Array:
    edges = edges if mask is None else edges & _as_map(mask, "mask", edges.shape)
    return straight_pieces(edges, params.length, params.tolerance)


def _as_map(image: Array, name: str, size: tuple[int, ...] | None) -> Array:
    image = np.asarray(image)
    if image.ndim != 2 or image.size == 0 or image.dtype.kind not in "buif":
        raise InputError(f"the {name} must be an image of one channel, not {image.dtype} of shape {image.shape}")
    check_size(image.shape[1], image.shape[0])
    if size is not None and image.shape != size:
        raise InputError(f"the {name} is {image.shape[1]}x{image.shape[0]}, but the image is {size[1]}x{size[0]}")
    if image.dtype.kind == "f" and not ((image == 0) | (image == image.max())).all():
        raise InputError(f"the {name} holds strengths, not yes or no: apply a threshold first")
    return (image != 0) * np.uint8(STRONG)


def _inside(edgels: Edgels, mask: Array) -> Edgels:
    u, v = np.rint(edgels.endpoints.mean(axis=1)).astype(int).T
    keep = (u >= 0) & (v >= 0) & (u < mask.shape[1]) & (v < mask.shape[0])
    keep[keep] = mask[v[keep], u[keep]]
    colors, directions = (None if part is None else part[keep] for part in (edgels.colors, edgels.directions))
    return Edgels(edgels.endpoints[keep], colors, directions)


@kernel
def _side_colors(smoothed: Array, endpoints: Array, offset: float, out: Array) -> None:
    """Average the smoothed image along a line on each side of each edgel."""
    height, width = smoothed.shape[:2]
    for i in range(len(endpoints)):
        x, y = endpoints[i, 0, 0], endpoints[i, 0, 1]
        dx, dy = endpoints[i, 1, 0] - x, endpoints[i, 1, 1] - y
        reach = offset / max(np.sqrt(dx * dx + dy * dy), 1e-6)
        for side in range(2):
            across = reach * (1 - 2 * side)
            for along in SAMPLES:
                u = np.uint64(min(max(int(x + along * dx + across * dy + 0.5), 0), width - 1))
                v = np.uint64(min(max(int(y + along * dy - across * dx + 0.5), 0), height - 1))
                for channel in range(3):
                    out[i, side, channel] += smoothed[v, u, channel] * np.float32(1 / len(SAMPLES))
