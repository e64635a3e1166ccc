"""Which superpixels belong to an arm that reaches into the view, a person's or a robot's."""

import numpy as np

from gestalt_perception.models.cues import Cues, Schema
from gestalt_perception.models.network import CueGraph
from gestalt_perception.segmentation import regions as r
from gestalt_perception.segmentation.cues import NODE_CUES, PAIR_CUES
from gestalt_perception.segmentation.surroundings import SURROUNDING_CUES
from gestalt_perception.types import Array

# Skin has a colour of its own. No other model reads one, so that none learns what colour objects are.
_SKIN_CUES = Cues.of(color="red yellow")
ARMS = Schema("arms", (NODE_CUES + SURROUNDING_CUES + _SKIN_CUES, PAIR_CUES), (32, 32, 32))


def describe_arms(graph: CueGraph, summary: Array, unused: list[str]) -> CueGraph:
    """The superpixels' graph, with their tint."""
    tint = np.tanh(3 * summary[:, r.LAB + 1 : r.LAB + 3] / (summary[:, r.LAB, None] + 16))
    _SKIN_CUES.blank(tint, unused)
    return graph._replace(nodes=np.concatenate([graph.nodes, tint], axis=1, dtype=np.float32))
