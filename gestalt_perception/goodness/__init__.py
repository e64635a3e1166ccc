"""How good a figure a segment is, by the Gestalt measures."""

from gestalt_perception.goodness.patches import crop
from gestalt_perception.goodness.rating import (
    describe_patches,
    predict_goodness,
    rank_candidates,
    rate_labels,
    requested_label,
)

__all__ = ["crop", "describe_patches", "predict_goodness", "rank_candidates", "rate_labels", "requested_label"]
