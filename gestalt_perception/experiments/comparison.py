"""Whether one setting is better than another, from their differences on the same frames."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gestalt_perception.experiments.table import by_set
from gestalt_perception.experiments.trials import Row

CONFIDENCE = 0.95
FEWEST_FRAMES = 5


class Change(NamedTuple):
    """A mean difference in percentage points, with the half-width of its confidence interval."""

    mean: float
    margin: float  # infinite with too few frames
    same: bool  # no frame differs

    @classmethod
    def of(cls, differences: Sequence[float]) -> "Change":
        """Student's t interval for differences of a share."""
        from scipy.special import stdtrit

        points, count, margin = 100 * np.array(differences), len(differences), math.inf
        if count >= FEWEST_FRAMES:
            margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * points.std(ddof=1) / math.sqrt(count)
        return cls(float(points.mean()), float(margin), not points.any())

    @property
    def verdict(self) -> str:
        """In words. It is better or worse only if the interval leaves out zero."""
        if self.same:
            return "the same"
        if abs(self.mean) > self.margin:
            return "better" if self.mean > 0 else "worse"
        return "undecided" if self.margin < math.inf else "too few frames"

    def __str__(self) -> str:
        return f"{self.mean:+.1f}" + f" ± {self.margin:.1f}" * (self.margin < math.inf and not self.same)


def paired(rows: Iterable[Row], baseline: Iterable[Row], measure: str) -> list[Row]:
    """The rows that have the measure on both sides, each with the baseline's row as "before" and its "change"."""
    before = {(row["source"], row["index"]): row for row in baseline if measure in row}
    pairs = ((row, before.get((row["source"], row["index"]))) for row in rows if measure in row)
    return [{**row, "before": old, "change": row[measure] - old[measure]} for row, old in pairs if old]


def compare(rows: Iterable[Row], baseline: Iterable[Row], measure: str) -> dict[str, Change]:
    """The change from the baseline in each input set."""
    sets = by_set(paired(rows, baseline, measure))
    return {name: Change.of([row["change"] for row in group]) for name, group in sets.items()}
