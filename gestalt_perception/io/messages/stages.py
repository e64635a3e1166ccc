"""What one stage hands to the next, as topics and back without loss. The nodes know only these links.

A field that is added to a stage travels by itself: an image or a number of `Support` as a topic or a column, and a
value of each superpixel or fixation as a column.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gestalt_perception.geometry.rotation import quaternion_of
from gestalt_perception.io.encodings import decode_color, decode_depth, decode_labels, stamp_ns
from gestalt_perception.io.messages import fields
from gestalt_perception.io.messages.fields import Message
from gestalt_perception.io.tables import read_table, stacked, table
from gestalt_perception.io.transforms import matrix_of
from gestalt_perception.params.nodes import NodeParams
from gestalt_perception.types import Array, Camera, Candidates, Fixations, Frame, Superpixels, Support

IMAGE, TABLE, INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/CameraInfo"
Messages = Mapping[str, Any]  # of one frame, by topic

_PLANE = ("normal_x", "normal_y", "normal_z", "offset")
_SAMPLES = {"mono8": np.uint8, "16UC1": np.uint16, "32SC1": np.int32, "32FC1": np.float32, "32FC3": np.float32}
_ENCODINGS = {(np.dtype(sample), 3 if name.endswith("3") else 2): name for name, sample in _SAMPLES.items()}


class Link(NamedTuple):
    """Topics with their types, in the order of publishing.

    `write` makes their messages of a `pipeline.Stages` and a header, and `read` sets the stages that they hold.
    """

    topics: dict[str, str]
    write: Callable[[Any, Message], dict[str, Message]]
    read: Callable[[Messages, Any], None] = lambda *_: None


def _other_fields(stage: type, *known: str) -> dict[str, Any]:
    return {field.name: field.type for field in dataclasses.fields(stage) if field.name not in known}


_SUPPORT_FIELDS = _other_fields(Support, "planes", "outlines", "walls")
_SUPPORT_NUMBERS = [name for name, kind in _SUPPORT_FIELDS.items() if kind is float]
_SUPPORT_IMAGES = [name for name in _SUPPORT_FIELDS if name not in _SUPPORT_NUMBERS]
_FIXATION_COLUMNS = _other_fields(Fixations, "pixels", "points", "requested")
_NODE_COLUMNS = _other_fields(Superpixels, "labels", "pairs", "affinity")


def _image(pixels: Array, header: Message) -> Message:
    return fields.image(pixels, _ENCODINGS[pixels.dtype, pixels.ndim], header)


def _pixels(message: Any) -> Array:
    shape = message.height, message.width, *([3] if message.encoding.endswith("3") else [])
    return np.require(np.frombuffer(message.data, _SAMPLES[message.encoding]), requirements=["A", "W"]).reshape(shape)


def _write_info(stages: Any, header: Message) -> dict[str, Message]:
    frame, (height, width) = stages.frame, stages.frame.depth.shape
    return {"frame/camera_info": fields.camera_info(frame.camera, width, height, header, frame.cropped)}


def _write_pose(stages: Any, header: Message) -> dict[str, Message]:
    if (pose := stages.frame.pose) is None:
        return {}
    placed = {"position": fields.vector(pose[:3, 3]), "orientation": fields.vector(quaternion_of(pose[:3, :3]))}
    return {"frame/pose": {"header": header | {"frame_id": stages.pipeline.params.base_frame}, "pose": placed}}


def _write_masks(stages: Any, header: Message) -> dict[str, Message]:
    return {} if stages.masks is None else {"frame/masks": _image(stages.masks.astype(np.int32), header)}


def frame_links(params: NodeParams) -> list[Link]:
    """The links of the frame itself that are sent under these parameters."""
    return [*[_POSE] * bool(params.base_frame), *[_MASKS] * params.use_masks, _INFO, _COLOR, _DEPTH]


def read_frame(messages: Messages) -> tuple[Frame, Array | None]:
    """The frame and the masks in the messages of `frame_links`."""
    info, pose = messages["frame/camera_info"], None
    if placed := messages.get("frame/pose"):
        p, q = placed.pose.position, placed.pose.orientation
        pose = matrix_of((p.x, p.y, p.z), (q.x, q.y, q.z, q.w))
    camera = Camera(info.k[0], info.k[4], info.k[2], info.k[5], tuple(info.d))
    images = decode_color(messages["frame/color"]), decode_depth(messages["frame/depth"])
    masks = decode_labels(messages["frame/masks"]) if "frame/masks" in messages else None
    return Frame(*images, camera, stamp_ns(info) / 1e9, pose, bool(info.roi.width)), masks


def _write_support(stages: Any, header: Message) -> dict[str, Message]:
    """Its own table has a row for each corner of each outline, with its plane."""
    support = stages.support
    plane = np.repeat(np.arange(len(support.planes)), [len(outline) for outline in support.outlines])
    corners = np.concatenate([np.empty((0, 3)), *support.outlines])
    columns = dict(zip(_PLANE, support.planes[plane].T, strict=True))
    columns |= {name: np.full(len(plane), float(getattr(support, name))) for name in _SUPPORT_NUMBERS}
    return {
        **{f"support/{name}": _image(getattr(support, name), header) for name in _SUPPORT_IMAGES},
        "support/walls": table(header, support.walls.reshape(-1, 3), wall=np.arange(len(support.walls)).repeat(4)),
        "support": table(header, corners, plane=plane, **columns),
    }


def _read_support(messages: Messages, stages: Any) -> None:
    rows, walls = read_table(messages["support"]), stacked(read_table(messages["support/walls"]), *"xyz")
    firsts = np.flatnonzero(np.diff(rows["plane"], prepend=-1))
    outlines = tuple(np.split(stacked(rows, *"xyz"), firsts)[1:])
    others: dict[str, Any] = {name: _pixels(messages[f"support/{name}"]) for name in _SUPPORT_IMAGES}
    others |= {name: float(rows[name][0]) if len(rows) else 0.0 for name in _SUPPORT_NUMBERS}
    stages.support = Support(stacked(rows[firsts], *_PLANE), outlines, walls.reshape(-1, 4, 3), **others)


def _write_fixations(stages: Any, header: Message) -> dict[str, Message]:
    fixations = stages.fixations
    u, v = fixations.pixels.astype(np.float32).T
    columns = {name: getattr(fixations, name) for name in (*_FIXATION_COLUMNS, "requested")}
    return {"fixations": table(header, fixations.points, u=u, v=v, **columns)}


def _read_fixations(messages: Messages, stages: Any) -> None:
    rows = read_table(messages["fixations"])
    columns = {name: rows[name].copy() for name in _FIXATION_COLUMNS}
    stages.fixations = Fixations(
        stacked(rows, *"uv"), stacked(rows, *"xyz"), requested=rows["requested"] != 0, **columns
    )


def _write_segments(stages: Any, header: Message) -> dict[str, Message]:
    superpixels, centres, candidates = stages.superpixels, stages.scene.centres(), stages.candidates
    first, second = superpixels.pairs.T
    midpoints = (centres[first] + centres[second]) / 2
    candidate, member = np.nonzero(candidates.members)
    fixation = candidates.fixation[candidate]
    return {
        "superpixels": _image(superpixels.labels, header),
        "superpixels/nodes": table(header, centres, **{name: getattr(superpixels, name) for name in _NODE_COLUMNS}),
        "superpixels/edges": table(header, midpoints, first=first, second=second, affinity=superpixels.affinity),
        "candidates": table(header, centres[member], candidate=candidate, node=member, fixation=fixation),
    }


def _read_segments(messages: Messages, stages: Any) -> None:
    nodes, edges, rows = (read_table(messages[t]) for t in ("superpixels/nodes", "superpixels/edges", "candidates"))
    count = rows["candidate"].max(initial=-1) + 1
    members, fixation = np.zeros((count, len(nodes)), bool), np.zeros(count, np.int32)
    members[rows["candidate"], rows["node"]] = True
    fixation[rows["candidate"]] = rows["fixation"]
    graph = {"pairs": stacked(edges, "first", "second"), "affinity": edges["affinity"].copy()}
    columns = {name: nodes[name].copy() for name in _NODE_COLUMNS}
    stages.superpixels = Superpixels(_pixels(messages["superpixels"]), **graph, **columns)
    stages.candidates = Candidates(members, fixation)


def _single(topic: str, make: Callable[[Any, Message], Message]) -> Link:
    return Link({topic: IMAGE}, lambda stages, header: {topic: make(stages, header)})


_POSE = Link({"frame/pose": "geometry_msgs/msg/PoseStamped"}, _write_pose)
_MASKS = Link({"frame/masks": IMAGE}, _write_masks)
_INFO = Link({"frame/camera_info": INFO}, _write_info)
_COLOR = _single("frame/color", lambda stages, header: fields.image(stages.frame.color, "rgb8", header))
_DEPTH = _single("frame/depth", lambda stages, header: fields.depth_image(stages.frame.depth, header))
_SALIENCY = _single("saliency", lambda stages, header: _image(stages.saliency.astype(np.float32), header))
SUPPORT = Link(
    {**{f"support/{name}": IMAGE for name in _SUPPORT_IMAGES}, "support/walls": TABLE, "support": TABLE},
    _write_support,
    _read_support,
)
FIXATIONS = Link({"fixations": TABLE}, _write_fixations, _read_fixations)
SEGMENTS = Link(
    {"superpixels": IMAGE, "superpixels/nodes": TABLE, "superpixels/edges": TABLE, "candidates": TABLE},
    _write_segments,
    _read_segments,
)
ATTENTION_LINKS = (_POSE, _MASKS, _INFO, _COLOR, _DEPTH, SUPPORT, FIXATIONS, _SALIENCY)
LINKS = (*ATTENTION_LINKS, SEGMENTS)
