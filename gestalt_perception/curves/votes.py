"""A relation, and how its reading becomes a Bayesian vote and a share of the energy (eq. 5 to 13)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from gestalt_perception.curves.edgels import Edgels
from gestalt_perception.kernels.jit import helper, kernel
from gestalt_perception.types import Array, InputError

Sensor = Callable[[Edgels, Array, Array], Array]

STEPS = 2048  # a cost table has this many intervals over [0, 1], then a repeated last value, then the abstention
MIN_SIGMA = 0.005  # ten intervals


@dataclass(frozen=True)
class Relation:
    """One Gestalt law.

    `sensor(edgels, a, b)` measures pairs of ends, given as two arrays of indices, and `normalize` maps its values
    to readings in [0, 1] (those outside are clipped). The readings of ends that belong together scatter round `mu`
    by `sigma`. A reading of NaN abstains: its vote is the prior. The two built-in relations that look at whole
    curves have no `sensor` here, since they are measured while the curves grow.
    """

    name: str
    sensor: Sensor | None
    normalize: Callable[[Array], Array]
    mu: float
    sigma: float
    weight: float = 2.0

    def __post_init__(self) -> None:
        if not (0 <= self.mu <= 1 and MIN_SIGMA <= self.sigma <= 1e3 and 0 <= self.weight < math.inf):
            raise InputError(
                f"relation {self.name!r} needs mu in [0, 1], sigma in [{MIN_SIGMA}, 1000] and a weight of 0 or more"
            )

    def read(self, edgels: Edgels, a: Array, b: Array) -> Array:
        """The float32 reading of each pair of ends (eq. 5)."""
        if self.sensor is None:
            raise InputError(f"relation {self.name!r} has no sensor for pairs of ends")
        readings = np.require(self.normalize(self.sensor(edgels, a, b)), np.float32, ["C", "W"])
        if readings.shape != a.shape:
            raise InputError(f"relation {self.name!r} gave shape {readings.shape} for {len(a)} pairs: give one each")
        return readings

    def costs(self, prior: float) -> Array:
        """The table of -log(vote) over the readings, for `look_up`."""
        return _cost_table(self.mu, self.sigma, prior)


@lru_cache(maxsize=64)
def _cost_table(mu: float, sigma: float, prior: float) -> Array:
    readings = np.minimum(np.arange(STEPS + 2) / STEPS, 1)
    mass = (math.erf((1 - mu) / sigma / math.sqrt(2)) + math.erf(mu / sigma / math.sqrt(2))) / 2
    log_likelihood = -0.5 * ((readings - mu) / sigma) ** 2 - math.log(math.sqrt(2 * math.pi) * sigma * mass)  # eq. 11
    log_odds = np.append(log_likelihood, 0) + math.log(prior / (1 - prior))  # eq. 8; accidents are uniform
    return np.logaddexp(0, -log_odds).astype(np.float32)


@helper
def look_up(table: Array, reading: Any) -> float:
    """Interpolate a cost table."""
    if np.isnan(reading):
        return table[STEPS + 2]
    at = min(max(reading, np.float32(0)), np.float32(1)) * np.float32(STEPS)
    step = np.uint32(at)
    return table[step] + (at - np.float32(step)) * (table[step + np.uint32(1)] - table[step])


@kernel
def add_costs(table: Array, readings: Array, limit: float, a: Array, b: Array, energy: Array) -> int:
    """Add each reading's cost to its pair's energy. Move the pairs within `limit` to the front, and count them."""
    kept = np.uint64(0)
    for i in range(len(readings)):
        total = energy[i] + look_up(table, readings[i])
        a[kept], b[kept], energy[kept] = a[i], b[i], total
        kept += np.uint64(total <= limit)
    return int(kept)
