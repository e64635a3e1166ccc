"""Parameters of the curve grouper, and its presets."""

from dataclasses import dataclass, field
from typing import Any

from gestalt_perception.params.base import Group, param
from gestalt_perception.types import InputError


@dataclass(frozen=True)
class EdgelParams(Group):
    """Canny's detector, and the edgels that are cut from its chains."""

    sigma: float = param(1.0, "Scale of the Gaussian before the gradient", 0.3, 16)
    low: float = param(0.69, "Gradient that continues an edge (grey levels per pixel)", 0.05, 255)
    high: float = param(1.8, "Gradient that starts an edge (grey levels per pixel)", 0.05, 255)
    chroma: float = param(1.1, "Gain of the two colour channels against brightness; 0 for grey edges", 0, 4)
    subpixel: bool = param(True, "Place endpoints between pixels, on the gradient's peak")
    length: float = param(18.0, "Longest edgel", 2, 100)
    tolerance: float = param(1.1, "Farthest that an edge pixel lies from its edgel", 0.5, 10)
    gamma: float = param(0.77, "Exponent applied to the image first; below 1 it lifts edges in the shade", 0.2, 3)
    inhibition: float = param(0.63, "An edge needs this share of the strongest gradient two pixels around it", 0, 1)
    gradient_weight: float = param(8.9, "Edgels shorter than this take their tangent mostly from the gradient", 0, 1e3)
    side_offset: float = param(1.6, "Distance from an edgel at which its side colours are taken", 0.5, 50)
    pooling: float = param(3.0, "Scale of the direction to average along; off if this or inhibition is 0", 0, 16)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low > self.high:
            raise InputError(f"edgels.low ({self.low:g}) must not be above edgels.high ({self.high:g})")


def _mu(default: float, relation: str) -> Any:
    return param(default, f"Reading of {relation} that is expected of a true join", 0, 1)


def _sigma(default: float, relation: str) -> Any:
    return param(default, f"Spread of the readings of {relation} over true joins", 0.005, 10)


def _weight(default: float, relation: str) -> Any:
    return param(default, f"Weight of {relation} in the energy; 0 turns it off", 0, 100)


@dataclass(frozen=True)
class CurveParams(Group):
    """All parameters of the curve grouper."""

    edgels: EdgelParams = field(default_factory=EdgelParams)
    stop_energy: float = param(0.51, "Grouping stops when no join has this energy or less", 0, 100)
    min_length: float = param(3.0, "Shorter curves are left out of the result", 0, 1e6)
    shadow: float = param(3.3, "A curve this near a much longer one is left out as its echo; 0 keeps all", 0, 10)
    prior: float = param(0.5, "Probability of a join before any relation has voted", 0.001, 0.999)
    min_spacing: float = param(1.4, "Lower bound on the typical gap, to which proximity adapts", 0.1, 1000)
    max_spacing: float = param(40.0, "Upper bound on the typical gap", 0.1, 1000)
    proximity_mu: float = _mu(0.0, "proximity")
    proximity_sigma: float = _sigma(0.1, "proximity")
    proximity_weight: float = _weight(2.3, "proximity")
    orientation_mu: float = _mu(1.0, "orientation")
    orientation_sigma: float = _sigma(0.23, "orientation")
    orientation_weight: float = _weight(0.79, "orientation")
    collinearity_mu: float = _mu(0.0, "collinearity")
    collinearity_sigma: float = _sigma(0.15, "collinearity")
    collinearity_weight: float = _weight(5.4, "collinearity")
    closure_mu: float = _mu(0.0, "closure")
    closure_sigma: float = _sigma(0.25, "closure")
    closure_weight: float = _weight(0.51, "closure")
    color_similarity_mu: float = _mu(0.0, "colour similarity")
    color_similarity_sigma: float = _sigma(0.42, "colour similarity")
    color_similarity_weight: float = _weight(3.7, "colour similarity")
    color_contrast_mu: float = _mu(0.0, "colour contrast")
    color_contrast_sigma: float = _sigma(0.28, "colour contrast")
    color_contrast_weight: float = _weight(0.65, "colour contrast")
    propagation_mu: float = _mu(1.0, "propagation")
    propagation_sigma: float = _sigma(0.68, "propagation")
    propagation_weight: float = _weight(0.38, "propagation")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_spacing > self.max_spacing:
            raise InputError(f"min_spacing ({self.min_spacing:g}) must not be above max_spacing ({self.max_spacing:g})")


PRESETS = {
    "default": CurveParams(),
    "paper": CurveParams(
        # Published: Canny's scale, and eq. 18, 21 and 26. The relations left open have the standard weight of 2.
        edgels=EdgelParams(
            sigma=2.0,
            chroma=0.0,
            subpixel=False,
            gamma=1.0,
            inhibition=0.0,
            gradient_weight=0.0,
            low=1.0,
            high=4.5,
            length=15.0,
            tolerance=2.2,
            side_offset=3.0,
        ),
        min_spacing=4.0,
        max_spacing=40.0,
        proximity_sigma=0.1,
        proximity_weight=2.3,
        orientation_sigma=1 / 18,
        orientation_weight=1.0,
        closure_sigma=0.25,
        closure_weight=2.0,
        collinearity_weight=2.0,
        color_similarity_weight=2.0,
        color_contrast_weight=2.0,
        propagation_weight=2.0,
        min_length=0.0,
        shadow=0.0,
        # Not published, like the thresholds and the edgels' size above: chosen on region boundaries.
        collinearity_sigma=0.6,
        color_similarity_sigma=0.8,
        color_contrast_sigma=0.4,
        propagation_sigma=0.6,
        prior=0.2,
        stop_energy=7.0,
    ),
}


def preset(name: CurveParams | str) -> CurveParams:
    """The parameters of the preset with this name; parameters pass through."""
    if isinstance(name, CurveParams):
        return name
    if not isinstance(name, str) or name not in PRESETS:
        raise InputError(f"expected CurveParams or the name of a preset ({', '.join(PRESETS)}), not {name!r:.40}")
    return PRESETS[name]
