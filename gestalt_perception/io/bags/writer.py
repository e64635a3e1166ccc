"""Writing ROS 2 bags without ROS."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from gestalt_perception.io.messages.fields import Message, camera_info, header, image, vector
from gestalt_perception.io.messages.results import RESULT_TOPICS
from gestalt_perception.types import Frame, InputError, Result

_METADATA_VERSION = 8  # the older of the two that rosbags writes, so that more distributions read it
_SCALARS = {"string": str, "bool": bool, "float32": float, "float64": float}


class ResultBag:
    """An MCAP bag with the topics that the nodes publish. Call `close` at the end."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            raise InputError(f"{path} exists already: remove it, or name another bag")
        self._store = get_typestore(Stores.ROS2_JAZZY)
        self._writer = Writer(path, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP)  # type: ignore[arg-type]
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._connections: dict[str, Any] = {}

    def write(self, result: Result, stamp_ns: int, frame_id: str) -> None:
        """Add a frame's messages."""
        head, (height, width) = header(stamp_ns, frame_id), result.labels.shape
        info = camera_info(result.cloud.frame.camera, width, height, head)
        self._write("camera_info", "sensor_msgs/msg/CameraInfo", info, stamp_ns)
        for name, topic in RESULT_TOPICS.items():
            if (fields := topic.build(result, head)) is not None:
                self._write(name, topic.type, fields, stamp_ns)

    def close(self) -> None:
        """Write the index and the metadata. With no frames there is no bag."""
        if self._connections:
            self._writer.close()

    def _write(self, name: str, kind: str, fields: Message, stamp_ns: int) -> None:
        if not self._connections:
            self._writer.open()
        if name not in self._connections:
            self._connections[name] = self._writer.add_connection(f"/gestalt/{name}", kind, typestore=self._store)
        data = self._store.serialize_cdr(to_rosbags(self._store, kind, fields), kind)
        self._writer.write(self._connections[name], stamp_ns, data)


def write_camera_bag(path: Path, frames: Iterable[Frame]) -> None:
    """Save frames as the uncompressed MCAP bag of a 30 Hz camera. Poses go to /tf, as those in `base_link`."""
    store, connections = get_typestore(Stores.ROS2_JAZZY), {}
    with Writer(path, version=_METADATA_VERSION, storage_plugin=StoragePlugin.MCAP) as writer:  # type: ignore[arg-type]
        for index, frame in enumerate(frames):
            stamp_ns = (30 + index) * 10**9 // 30
            for topic, kind, fields in _camera_messages(frame, stamp_ns):
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                writer.write(connections[topic], stamp_ns, store.serialize_cdr(to_rosbags(store, kind, fields), kind))


def _camera_messages(frame: Frame, stamp_ns: int) -> Iterator[tuple[str, str, Message]]:
    head, (height, width) = header(stamp_ns, "camera"), frame.depth.shape
    millimetres = np.rint(frame.depth * 1000).astype(np.uint16)
    if frame.pose is not None:
        from scipy.spatial.transform import Rotation

        turn = Rotation.from_matrix(frame.pose[:3, :3]).as_quat()
        link: Message = {"header": header(stamp_ns, "base_link"), "child_frame_id": "camera"}
        link["transform"] = {"translation": vector(frame.pose[:3, 3]), "rotation": vector(turn)}
        yield "/tf", "tf2_msgs/msg/TFMessage", {"transforms": [link]}
    yield "/camera/color/camera_info", "sensor_msgs/msg/CameraInfo", camera_info(frame.camera, width, height, head)
    yield "/camera/color/image_raw", "sensor_msgs/msg/Image", image(frame.color, "rgb8", head)
    yield "/camera/depth/image_raw", "sensor_msgs/msg/Image", image(millimetres, "16UC1", head)


def to_rosbags(store: Any, kind: str, fields: Mapping[str, Any]) -> Any:
    """The message of this type in a rosbags typestore. Fields that are left out are zero or empty."""
    return store.types[kind](*(_value(store, layout, fields.get(name)) for name, layout in store.fielddefs[kind][1]))


def _value(store: Any, layout: tuple[Nodetype, Any], given: Any) -> Any:
    node, details = layout
    if node == Nodetype.BASE:
        scalar = _SCALARS.get(details[0], int)
        return scalar() if given is None else scalar(given)
    if node == Nodetype.NAME:
        return to_rosbags(store, details, given or {})
    (item_node, item), length = details
    if item_node == Nodetype.NAME or item[0] == "string":
        return [_value(store, (item_node, item), value) for value in given or ()]
    return np.zeros(length if node == Nodetype.ARRAY else 0, item[0]) if given is None else np.asarray(given, item[0])
