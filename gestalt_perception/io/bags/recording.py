"""The messages of an MCAP, sqlite3 or ROS 1 bag, by topic."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mcap.reader import make_reader

from gestalt_perception.io.bags import realsense, salvage
from gestalt_perception.io.documents import read_document
from gestalt_perception.io.frames import natural_order
from gestalt_perception.types import InputError

TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_ROS2_SUFFIXES = (".mcap", ".db3")
_ROS1_SUFFIXES = (".bag", ".active")

_Part = Callable[[Collection[str]], Iterator[tuple[str, int, bytes]]]  # a file's messages on these topics


def is_bag(path: Path) -> bool:
    """Whether this is a bag file, or a ROS 2 bag's folder, which a recorder that was killed leaves without metadata."""
    if not path.is_dir():
        return path.suffix.lower() in _ROS1_SUFFIXES + _ROS2_SUFFIXES
    parts = _storage_files(path)
    one_recording = len({part.stem.rpartition("_")[0] or part.stem for part in parts}) == 1
    return one_recording or (bool(parts) and (path / "metadata.yaml").exists())


class Recording:
    """An open bag. A damaged one gives its messages up to the damage, and then raises InputError."""

    def __init__(self, path: Path) -> None:
        path.stat()
        self.path = path
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.is_damaged = False  # whether its end is known to be lost
        self._open = ExitStack()
        self._parts: list[_Part] = []
        self._is_ros1 = path.is_file() and path.suffix.lower() in _ROS1_SUFFIXES
        self._store = _typestore(self._is_ros1)
        for file in _listed_files(path) if path.is_dir() else [path]:
            if not self.is_damaged:
                self._add(file if file.exists() else self._unpacked(file))
        if not self.types:
            self.close()
            raise InputError(f"{path} holds no messages that can be read: it is empty, damaged or not a bag")

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """The topic, time of recording (ns) and contents of each message on these topics, in recorded order."""
        try:
            for part in self._parts:
                for topic, time, data in part(topics):
                    yield topic, time, self._decode(data, self.types[topic])
        except Exception as error:  # the readers raise many kinds on damaged bytes
            raise InputError(f"{self.path} is truncated or damaged: what lies after the damage is lost") from error

    def first(self, topic: str) -> Any:
        """The first message on a topic."""
        for _, _, message in self.read([topic]):
            return message
        raise InputError(f"{self.path} is damaged: it lists messages on {topic} that it does not hold")

    def close(self) -> None:
        """Close the files."""
        self._open.close()

    def _decode(self, data: bytes, kind: str) -> Any:
        if self._is_ros1:
            return realsense.deserialize(self._store.deserialize_ros1, data, kind)
        return self._store.deserialize_cdr(salvage.unpacked(data), kind)

    def _unpacked(self, file: Path) -> Path:
        copy = Path(self._open.enter_context(TemporaryDirectory()), file.name)
        salvage.unpack_file(file.with_name(f"{file.name}.zstd"), copy)
        return copy

    def _add(self, file: Path) -> None:
        """Use the file's index, or else scan it."""
        file.open("rb").close()  # so that a lack of permission is not taken for damage
        listed: list[tuple[str, str, int]] = []
        with suppress(Exception):
            if not salvage.has_log(file):
                part, listed = (self._open_mcap if file.suffix.lower() == ".mcap" else self._open_other)(file)
        if not any(count for _, _, count in listed):
            part = partial(_scanned, file)
            counts: Counter[tuple[str, str]] = Counter()
            try:
                counts.update(record[:2] for record in salvage.scan(file))
            except Exception:  # `read` meets the same damage, and reports it
                self.is_damaged = True
            listed = [(topic, kind, count) for (topic, kind), count in counts.items()]
        self._parts.append(part)
        for topic, kind, count in listed:
            if count:
                self.types[topic] = kind
                self.counts[topic] += count

    def _open_mcap(self, file: Path) -> tuple[_Part, list[tuple[str, str, int]]]:
        def messages(topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
            return ((channel.topic, item.log_time, item.data) for _, channel, item in reader.iter_messages(topics))

        reader = make_reader(self._open.enter_context(file.open("rb")), validate_crcs=True)
        summary = reader.get_summary()
        if not (summary and summary.statistics and any(chunk.message_index_offsets for chunk in summary.chunk_indexes)):
            return messages, []
        kinds, counts = {key: schema.name for key, schema in summary.schemas.items()}, summary.statistics
        return messages, [
            (channel.topic, kinds.get(channel.schema_id, ""), counts.channel_message_counts.get(key, 0))
            for key, channel in summary.channels.items()
        ]

    def _open_other(self, file: Path) -> tuple[_Part, list[tuple[str, str, int]]]:
        from rosbags import rosbag1, rosbag2

        def messages(topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
            if connections := [connection for connection in reader.connections if connection.topic in topics]:
                yield from ((connection.topic, time, data) for connection, time, data in reader.messages(connections))

        reader: Any = self._open.enter_context((rosbag1.Reader if self._is_ros1 else rosbag2.Reader)(file))
        return messages, [(each.topic, each.msgtype, each.msgcount) for each in reader.connections]


def _typestore(is_ros1: bool) -> Any:
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    definitions = dict.fromkeys(TF_TYPES, "geometry_msgs/TransformStamped[] transforms") | realsense.STREAM_INFO
    for kind, definition in definitions.items():
        if kind not in store.types:
            store.register(get_types_from_msg(definition, kind))
    return store


def _storage_files(folder: Path) -> list[Path]:
    """A compressed file is given by the name that it has once unpacked."""
    files = {folder / file.name.removesuffix(".zstd") for file in folder.iterdir()}
    return sorted((file for file in files if file.suffix in _ROS2_SUFFIXES), key=natural_order)


def _listed_files(folder: Path) -> list[Path]:
    """Those that the metadata lists, if it is whole and they are there; or else all."""
    files = _storage_files(folder)
    with suppress(OSError, InputError, LookupError, TypeError):
        names = read_document(folder / "metadata.yaml")["rosbag2_bagfile_information"]["relative_file_paths"]
        listed = [folder / Path(name).name.removesuffix(".zstd") for name in names]
        return listed if listed and set(listed) <= set(files) else files
    return files


def _scanned(file: Path, topics: Collection[str]) -> Iterator[tuple[str, int, bytes]]:
    return ((topic, time, data) for topic, _, time, data in salvage.scan(file) if topic in topics)
