"""The paper's seven relations. Five look at the two ends that would meet, and two at the whole curves."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gestalt_perception.curves.edgels import Edgels
from gestalt_perception.curves.votes import Relation, Sensor
from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.params.curves import CurveParams
from gestalt_perception.types import Array

REACH = 10  # spacings; it stands in for the image diagonal of eq. 17, and no longer gap is bridged
CLOSURE_BOUND = 2.0  # l of eq. 24
_INSET = 4.0  # pixels; collinearity links points this far behind the ends, so that ends that touch have a line too
_FAINT = 8.0  # grey levels; contrasts below this are mostly noise, so their disagreement counts for less


def built_in_relations(params: CurveParams, spacing: float, has_colors: bool) -> tuple[Relation, ...]:
    """The seven, for edgels whose ends are typically `spacing` pixels apart (eq. 18)."""

    def relation(name: str, sensor: Sensor | None, full_scale: float) -> Relation:
        mu, sigma, weight = (getattr(params, f"{name}_{part}") for part in ("mu", "sigma", "weight"))
        weight = weight if has_colors or not name.startswith("color") else 0.0
        return Relation(name, sensor, partial(np.multiply, np.float32(1 / full_scale)), mu, sigma, weight)

    return (
        relation("proximity", gap, REACH * spacing),
        relation("collinearity", deviation, 1),
        relation("orientation", angle, np.pi),
        relation("color_contrast", contrast_change, 1),
        relation("color_similarity", color_change, 1),
        relation("closure", None, CLOSURE_BOUND),
        relation("propagation", None, 1),
    )


def gap(edgels: Edgels, a: Array, b: Array) -> Array:
    """Proximity: the distance between the ends (eq. 16)."""
    return _measure(_gaps, a, b, edgels.points)


def deviation(edgels: Edgels, a: Array, b: Array) -> Array:
    """Collinearity: sin(θ / 2) of the larger angle θ between a tangent and the line from one edgel to the other."""
    return _measure(_deviations, a, b, edgels.points, edgels.tangents)


def angle(edgels: Edgels, a: Array, b: Array) -> Array:
    """Orientation: the angle between the outward tangents, which is π for a straight continuation (eq. 19)."""
    turn = np.abs(edgels.orientations.take(a) - edgels.orientations.take(b))
    return np.minimum(turn, np.float32(2 * np.pi) - turn)


def color_change(edgels: Edgels, a: Array, b: Array) -> Array:
    """Colour similarity: the larger of the two sides' changes of colour, against the contrast between the sides."""
    if edgels.colors is None:
        return np.full(len(a), np.nan)
    return _measure(_color_changes, a, b, edgels.colors.reshape(-1, 3))


def contrast_change(edgels: Edgels, a: Array, b: Array) -> Array:
    """Colour contrast: 0 where the step from the left colour to the right stays the same, near 1 where it flips."""
    if edgels.colors is None:
        return np.full(len(a), np.nan)
    return _measure(_contrast_changes, a, b, edgels.colors.reshape(-1, 3))


@helper
def closure(inner_gap: float, outer_gap: float, span_a: Any, span_b: Any) -> Any:
    """The reading of closure: the gaps that remain, against the wider of the curves' own openings (eq. 24, 25)."""
    return (inner_gap + outer_gap) / (np.float32(CLOSURE_BOUND) * max(span_a, span_b, np.float32(1e-6)))


@helper
def propagation(support_a: float, edgels_a: float, support_b: float, edgels_b: float) -> Any:
    """The reading of propagation. A curve's support is the sum of the probabilities of the joins inside it."""
    return np.float32(0.5) * (support_a / edgels_a + support_b / edgels_b)


@helper
def distance(points: Array, a: Any, b: Any) -> float:
    """The distance between two ends."""
    return np.sqrt((points[a, 0] - points[b, 0]) ** 2 + (points[a, 1] - points[b, 1]) ** 2)


def _measure(sensor: Callable[..., None], a: Array, b: Array, *features: Array) -> Array:
    out = np.empty(len(a), np.float32)
    sensor(np.asarray(a, np.uint32), np.asarray(b, np.uint32), *features, out)
    return out


@kernel
def _gaps(a: Array, b: Array, points: Array, out: Array) -> None:
    for i in range(len(a)):
        out[i] = distance(points, a[i], b[i])


@kernel
def _deviations(a: Array, b: Array, points: Array, tangents: Array, out: Array) -> None:
    for i in range(len(a)):
        ax, ay, bx, by = tangents[a[i], 0], tangents[a[i], 1], tangents[b[i], 0], tangents[b[i], 1]
        dx = points[b[i], 0] - points[a[i], 0] + np.float32(_INSET) * (ax - bx)
        dy = points[b[i], 1] - points[a[i], 1] + np.float32(_INSET) * (ay - by)
        cosine = min(dx * ax + dy * ay, -dx * bx - dy * by) / np.sqrt(dx * dx + dy * dy + np.float32(1e-9))
        out[i] = np.sqrt(max(np.float32(0.5) - np.float32(0.5) * cosine, np.float32(0)))


@helper
def _matching_sides(a: int, b: int) -> tuple[Any, Any, Any, Any]:
    """Rows of the (2n, 3) colours: one side of a and of b, then the other. Sides swap between ends (eq. 27)."""
    return a, b ^ np.uint32(1), a ^ np.uint32(1), b


@kernel
def _color_changes(a: Array, b: Array, colors: Array, out: Array) -> None:
    for i in range(len(a)):
        one_a, one_b, other_a, other_b = _matching_sides(a[i], b[i])
        one, other, size = np.float32(0), np.float32(0), np.float32(3 * _FAINT**2)
        for c in range(3):
            one += (colors[one_a, c] - colors[one_b, c]) ** 2
            other += (colors[other_a, c] - colors[other_b, c]) ** 2
            size += (colors[one_a, c] - colors[other_a, c]) ** 2 + (colors[one_b, c] - colors[other_b, c]) ** 2
        out[i] = np.sqrt(max(one, other) / (max(one, other) + size))


@kernel
def _contrast_changes(a: Array, b: Array, colors: Array, out: Array) -> None:
    for i in range(len(a)):
        one_a, one_b, other_a, other_b = _matching_sides(a[i], b[i])
        change = size = np.float32(3 * _FAINT**2)
        for c in range(3):
            step_a, step_b = colors[one_a, c] - colors[other_a, c], colors[one_b, c] - colors[other_b, c]
            change += (step_a - step_b) ** 2
            size += np.float32(2) * (step_a**2 + step_b**2)
        out[i] = np.sqrt(change / size)
