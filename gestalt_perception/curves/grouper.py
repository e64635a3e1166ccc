"""Group the edgels of an image into curves, after Ommer and Buhmann (2003)."""

from collections.abc import Sequence

import numpy as np

from gestalt_perception.curves.edgels import Edgels, find_edgels
from gestalt_perception.curves.graph import Grouping
from gestalt_perception.curves.result import Curves
from gestalt_perception.curves.selection import Selection
from gestalt_perception.curves.votes import Relation
from gestalt_perception.params.curves import CurveParams, preset
from gestalt_perception.types import Array


def group_curves(
    color: Array | None = None,
    params: CurveParams | str = "default",
    *,
    edges: Array | None = None,
    edgels: Edgels | Array | None = None,
    mask: Array | None = None,
    relations: Sequence[Relation] = (),
) -> Curves:
    """Find the curves in an image, longest first.

    `color` is a grey, RGB or RGBA image: uint8, uint16, or floats in [0, 1]. `params` may name a preset, `default`
    or `paper`. An (h, w) map of thin `edges`, or `edgels` as (n, 2, 2) endpoints, replaces Canny's detector and
    makes the image optional. Only edgels where the (h, w) `mask` is non-zero are grouped. `relations` vote beside
    the seven built-in ones.
    """
    params = preset(params)
    found = find_edgels(color, params.edgels, edges, edgels, mask)
    graph = Grouping.of(found, params, relations).run(params.stop_energy)
    if color is not None and edges is None and edgels is None:
        return Curves.of(graph, graph.roots(), Selection(params.min_length, params.shadow, np.shape(color)[:2]))
    return Curves.of(graph, graph.roots(), Selection(params.min_length))  # echoes are a fault of Canny's alone
