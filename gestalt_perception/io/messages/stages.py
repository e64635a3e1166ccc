"""What one stage hands to the next, as messages and back without loss."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gestalt_perception.io.messages.fields import Message, image
from gestalt_perception.io.tables import read_table, stacked, table
from gestalt_perception.segmentation import Scene
from gestalt_perception.types import Array, Candidates, Fixations, Superpixels, Support

_PLANE = ("normal_x", "normal_y", "normal_z", "offset")


def support_messages(support: Support, header: Message) -> dict[str, Message]:
    """The support, by topic. Its own table has a row for each corner of each outline, with its plane."""
    plane = np.repeat(np.arange(len(support.planes)), [len(outline) for outline in support.outlines])
    corners = np.concatenate([np.empty((0, 3)), *support.outlines])
    return {
        "support/height": image(support.height, "32FC1", header),
        "support/standing": image(support.standing, "mono8", header),
        "support/walls": table(header, support.walls.reshape(-1, 3), wall=np.arange(len(support.walls)).repeat(4)),
        "support": table(header, corners, plane=plane, **dict(zip(_PLANE, support.planes[plane].T, strict=True))),
    }


def read_support(messages: Mapping[str, Any]) -> Support:
    """The inverse of `support_messages`."""
    corners, walls = read_table(messages["support"]), stacked(read_table(messages["support/walls"]), *"xyz")
    planes, firsts = np.unique(corners["plane"], return_index=True)
    outlines = tuple(stacked(corners[corners["plane"] == plane], *"xyz") for plane in planes)
    height, standing = _pixels(messages["support/height"], np.float32), _pixels(messages["support/standing"], np.uint8)
    return Support(stacked(corners[firsts], *_PLANE), outlines, walls.reshape(-1, 4, 3), height, standing)


def _pixels(message: Any, dtype: type) -> Array:
    return np.frombuffer(message.data, dtype).reshape(message.height, message.width).copy()


def fixations_table(fixations: Fixations, header: Message) -> Message:
    """A row for each fixation, in order."""
    u, v = fixations.pixels.astype(np.float32).T
    weights = {"strength": fixations.strength, "scale": fixations.scale, "requested": fixations.requested}
    return table(header, fixations.points, u=u, v=v, **weights)


def read_fixations(message: Any) -> Fixations:
    """The inverse of `fixations_table`."""
    rows = read_table(message)
    strength, scale, requested = rows["strength"].copy(), rows["scale"].copy(), rows["requested"] != 0
    return Fixations(stacked(rows, *"uv"), stacked(rows, *"xyz"), strength, scale, requested)


def segmenter_messages(scene: Scene, candidates: Candidates, header: Message) -> dict[str, Message]:
    """The segmenter's outputs, by topic."""
    superpixels, centres = scene.superpixels(), scene.centres()
    first, second = superpixels.pairs.T
    midpoints = (centres[first] + centres[second]) / 2
    candidate, member = np.nonzero(candidates.members)
    fixation = candidates.fixation[candidate]
    return {
        "superpixels": image(superpixels.labels, "16UC1", header),
        "superpixels/nodes": table(header, centres, objectness=superpixels.objectness),
        "superpixels/edges": table(header, midpoints, first=first, second=second, affinity=superpixels.affinity),
        "candidates": table(header, centres[member], candidate=candidate, node=member, fixation=fixation),
    }


def read_segmenter(messages: Mapping[str, Any]) -> tuple[Superpixels, Candidates]:
    """The inverse of `segmenter_messages`."""
    nodes, edges, rows = (read_table(messages[t]) for t in ("superpixels/nodes", "superpixels/edges", "candidates"))
    count = rows["candidate"].max(initial=-1) + 1
    members, fixation = np.zeros((count, len(nodes)), bool), np.zeros(count, np.int32)
    members[rows["candidate"], rows["node"]] = True
    fixation[rows["candidate"]] = rows["fixation"]
    labels, pairs = _pixels(messages["superpixels"], np.uint16), stacked(edges, "first", "second")
    superpixels = Superpixels(labels, nodes["objectness"].copy(), pairs, edges["affinity"].copy())
    return superpixels, Candidates(members, fixation)
