"""What one stage hands to the next, as messages and back without loss."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gestalt_perception.io.encodings import decode_depth
from gestalt_perception.io.fields import Message, image
from gestalt_perception.io.tables import read_table, stacked, table
from gestalt_perception.jit import kernel
from gestalt_perception.types import Array, Candidates, Cloud, Fixations, Superpixels, Support

_PLANE = ("normal_x", "normal_y", "normal_z", "offset")


def attention_messages(support: Support, fixations: Fixations, header: Message) -> dict[str, Message]:
    """The attention stage's outputs, by topic."""
    plane = np.repeat(np.arange(len(support.planes)), [len(outline) for outline in support.outlines])
    corners = np.concatenate([np.empty((0, 3)), *support.outlines])
    u, v = fixations.pixels.astype(np.float32).T
    weights = {"strength": fixations.strength, "scale": fixations.scale, "requested": fixations.requested}
    return {
        "support": table(header, corners, plane=plane, **dict(zip(_PLANE, support.planes[plane].T, strict=True))),
        "fixations": table(header, fixations.points, u=u, v=v, **weights),
    }


def read_attention(messages: Mapping[str, Any]) -> tuple[Support, Fixations]:
    """The inverse of `attention_messages`."""
    corners, rows = read_table(messages["support"]), read_table(messages["fixations"])
    planes, firsts = np.unique(corners["plane"], return_index=True)
    outlines = tuple(stacked(corners[corners["plane"] == plane], *"xyz") for plane in planes)
    strength, scale, requested = rows["strength"].copy(), rows["scale"].copy(), rows["requested"] != 0
    return (
        Support(stacked(corners[firsts], *_PLANE), outlines),
        Fixations(stacked(rows, *"uv"), stacked(rows, *"xyz"), strength, scale, requested),
    )


def segmenter_messages(
    cloud: Cloud, superpixels: Superpixels, candidates: Candidates, header: Message
) -> dict[str, Message]:
    """The segmenter's outputs, by topic."""
    centres = _centres(superpixels.labels, cloud.points, len(superpixels.objectness))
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
    labels, pairs = decode_depth(messages["superpixels"]).copy(), stacked(edges, "first", "second")
    return Superpixels(labels, nodes["objectness"].copy(), pairs, edges["affinity"].copy()), Candidates(
        members, fixation
    )


def warm_up() -> None:
    """Compile or load this module's kernel."""
    _centres(np.zeros((2, 2), np.uint16), np.zeros((3, 2, 2), np.float32), 0)


@kernel
def _centres(labels: Array, points: Array, count: int) -> Array:
    """(count, 3) mean point of each superpixel."""
    centres = np.zeros((count + 1, 3), np.float32)
    sizes = np.zeros(count + 1, np.float32)
    for v in range(labels.shape[0]):
        for u in range(labels.shape[1]):
            label = labels[v, u]
            if label > 0 and points[2, v, u] > 0:
                sizes[label] += 1
                for axis in range(3):
                    centres[label, axis] += points[axis, v, u]
    for node in range(count + 1):
        for axis in range(3):
            centres[node, axis] /= max(sizes[node], np.float32(1))
    return centres[1:]
