"""The messages of an MCAP, sqlite3 or ROS 1 bag, by topic."""

import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from gestalt_perception.io.bags import salvage
from gestalt_perception.io.frames import natural_order
from gestalt_perception.types import InputError

_ROS2_SUFFIXES = (".mcap", ".db3")
_ROS1_SUFFIXES = (".bag", ".active")


def is_bag(path: Path) -> bool:
    """Whether this is a bag file, or a ROS 2 bag's folder, which a recorder that was killed leaves without metadata."""
    if not path.is_dir():
        return path.suffix.lower() in _ROS1_SUFFIXES + _ROS2_SUFFIXES
    parts = _storage_files(path)
    one_recording = len({part.stem.rpartition("_")[0] or part.stem for part in parts}) == 1
    is_compressed = any(any(path.glob(f"*{suffix}.zstd")) for suffix in _ROS2_SUFFIXES)
    return one_recording or is_compressed or (bool(parts) and (path / "metadata.yaml").exists())


class Recording:
    """An open bag. A damaged one gives its messages up to the damage, and then raises InputError."""

    def __init__(self, path: Path) -> None:
        from rosbags.typesys import Stores, get_typestore

        path.stat()
        self.path = path
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.is_damaged = False  # whether its end is known to be lost
        self._open = ExitStack()
        self._parts: list[Any] = []  # a reader for each file, or its path if it has to be scanned
        self._is_ros1 = path.is_file() and path.suffix.lower() in _ROS1_SUFFIXES
        self._store = get_typestore(Stores.ROS1_NOETIC if self._is_ros1 else Stores.ROS2_HUMBLE)
        if not self._add_readers(path):
            if path.is_dir() and any(path.glob("*.zstd")):
                raise InputError(f"{path} has compressed files, and no whole metadata.yaml: run `unzstd --rm` on them")
            for file in _storage_files(path) if path.is_dir() else [path]:
                if file == path or not self._add_readers(file):
                    self._add_scanned(file)
                if self.is_damaged:
                    break
        if not self.types:
            self.close()
            raise InputError(f"{path} holds no messages that can be read: it is empty, damaged or not a bag")

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """The topic, time of recording (ns) and contents of each message on these topics, in recorded order."""
        try:
            for part in self._parts:
                for topic, time, data in _raw_messages(part, topics):
                    yield topic, time, self._decode(data, self.types[topic])
        except Exception as error:  # the readers raise many kinds on damaged bytes
            raise InputError(f"{self.path} is truncated or damaged: what lies after the damage is lost") from error

    def close(self) -> None:
        """Close the files."""
        self._open.close()

    def _decode(self, data: bytes, kind: str) -> Any:
        if not self._is_ros1:
            return self._store.deserialize_cdr(salvage.unpacked(data), kind)
        try:
            return self._store.deserialize_ros1(data, kind)
        except Exception:
            if kind != "sensor_msgs/msg/Image":
                raise
        # The RealSense SDK adds a field that its definition leaves out, and puts a version in place of the frame id.
        image: Any = self._store.deserialize_ros1(data[:-4], kind)
        (image.depth_units,), image.header.frame_id = struct.unpack("<f", data[-4:]), ""
        return image

    def _add_readers(self, path: Path) -> bool:
        from rosbags import rosbag1, rosbag2

        try:
            reader: Any = self._open.enter_context((rosbag1.Reader if self._is_ros1 else rosbag2.Reader)(path))
        except PermissionError:
            raise
        except Exception:
            return False
        # File by file: the folder's reader passes over a file in which a topic's QoS differs from the metadata's.
        storage = getattr(reader, "storage", reader)
        for part in getattr(storage, "storages", [storage]):
            listed = [connection for connection in part.connections if connection.msgcount]
            if not listed or salvage.has_log(part.path):
                self._add_scanned(part.path)
                continue
            is_indexed = part.path.suffix != ".mcap" or any(chunk.channel_count for chunk in part.chunks)
            self._parts.append(part if is_indexed else part.path)
            for connection in listed:
                self.types[connection.topic] = connection.msgtype
                self.counts[connection.topic] += connection.msgcount
        return True

    def _add_scanned(self, path: Path) -> None:
        self._parts.append(path)
        try:
            for topic, kind, _, _ in salvage.scan(path):
                self.types[topic] = kind
                self.counts[topic] += 1
        except Exception:  # `read` meets the same damage, and reports it
            self.is_damaged = True


def _storage_files(folder: Path) -> list[Path]:
    return sorted((file for file in folder.iterdir() if file.suffix in _ROS2_SUFFIXES), key=natural_order)


def _raw_messages(part: Any, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
    if isinstance(part, Path):
        yield from ((topic, time, data) for topic, _, time, data in salvage.scan(part) if topic in topics)
    elif connections := [connection for connection in part.connections if connection.topic in topics]:
        yield from ((connection.topic, time, data) for connection, time, data in part.messages(connections))
