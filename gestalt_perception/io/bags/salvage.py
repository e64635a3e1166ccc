"""Reading a bag file from its start, for when its index is lost or was never written, which `rosbags` needs.

Each scanner yields (topic, type, time in ns, serialised message) until the data ends or stops making sense.
"""

import bz2
import io
import sqlite3
import struct
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, BinaryIO

from lz4.frame import LZ4FrameDecompressor

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdDecompressor
else:
    from backports.zstd import ZstdDecompressor

Record = tuple[str, str, int, bytes]

_MAX_RECORD = 1 << 29  # bytes; the largest image that is accepted fits
_DECOMPRESSORS: dict[bytes, Any] = {
    b"zstd": ZstdDecompressor,
    b"lz4": LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}
_MCAP_MAGIC, _ROS1_MAGIC, _ZSTD_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n", b"\x28\xb5\x2f\xfd"
_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK, _MCAP_DATA_END = 3, 4, 5, 6, 15
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"


def scan(path: Path) -> Iterator[Record]:
    """The messages of an MCAP, sqlite3 or ROS 1 file, as far as they are whole. Damage raises any exception."""
    with path.open("rb") as file:
        start = file.read(len(_ROS1_MAGIC))
        if start == _ROS1_MAGIC:
            yield from _scan_ros1(file, {})
            raise EOFError  # a whole one is not scanned
        if not start.startswith(_MCAP_MAGIC):
            yield from _scan_sqlite(path)
            return
        file.seek(len(_MCAP_MAGIC))
        if not (yield from _scan_mcap(file, {}, {})):
            raise EOFError


def has_log(path: Path) -> bool:
    """Whether a killed recorder left the last rows of this sqlite3 file in its write-ahead log."""
    log = path.with_name(f"{path.name}-wal")
    return log.exists() and log.stat().st_size > 0


def unpacked(data: bytes) -> bytes:
    """A ROS 2 message, which the recorder may have compressed by itself."""
    return ZstdDecompressor().decompress(data, _MAX_RECORD) if data[:4] == _ZSTD_MAGIC else data


def _scan_sqlite(path: Path) -> Iterator[Record]:
    address = f"{path.resolve().as_uri()}?{'mode=ro' if has_log(path) else 'immutable=1'}"
    with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
        database.execute("PRAGMA writable_schema = ON")  # lets a file that is shorter than its header says open
        topics = {key: (name, kind) for key, name, kind in database.execute("SELECT id, name, type FROM topics")}
        last = -1
        # One row a query, since a cursor reads ahead and would lose the last whole row to the damage after it.
        query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        while row := database.execute(query, (last,)).fetchone():
            last, topic, time, data = row
            yield (*topics[topic], time, data)


def _scan_mcap(
    file: BinaryIO, schemas: dict[int, str], channels: dict[int, tuple[str, str]]
) -> Generator[Record, None, bool]:
    """Return whether the mark at the end of the data was reached."""
    while head := file.read(9):
        kind, size = struct.unpack("<BQ", head)
        if kind == _MCAP_DATA_END:
            return True
        if kind == _MCAP_CHUNK:
            _read(file, 28)  # times, size and checksum
            compression, (size,) = _sized(file), struct.unpack("<Q", file.read(8))
            if compression:  # the records of a plain chunk simply follow
                yield from _scan_mcap(_inflated(file, size, compression), schemas, channels)
            continue
        record = io.BytesIO(_read(file, size))
        if kind == _MCAP_SCHEMA:
            (key,) = struct.unpack("<H", record.read(2))
            schemas[key] = _sized(record).decode()
        elif kind == _MCAP_CHANNEL:
            key, schema = struct.unpack("<HH", record.read(4))
            channels[key] = (_sized(record).decode(), schemas.get(schema, ""))
        elif kind == _MCAP_MESSAGE:
            key, _, time, _ = struct.unpack("<HIQQ", record.read(22))
            yield (*channels[key], time, record.read())
    return False


def _scan_ros1(file: BinaryIO, connections: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    while head := file.read(4):
        header = _fields(_read(file, int.from_bytes(head, "little")))
        (size,) = struct.unpack("<I", file.read(4))
        if header[b"op"] == _ROS1_CHUNK:
            if header[b"compression"] != b"none":
                yield from _scan_ros1(_inflated(file, size, header[b"compression"]), connections)
            continue
        data = _read(file, size)
        if header[b"op"] == _ROS1_CONNECTION:
            kind = _fields(data)[b"type"].decode().replace("/", "/msg/")
            connections[header[b"conn"]] = (header[b"topic"].decode(), kind)
        elif header[b"op"] == _ROS1_MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield (*connections[header[b"conn"]], seconds * 1_000_000_000 + nanoseconds, data)


def _fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(data), {}
    while stream.tell() < len(data):
        name, value = _sized(stream).split(b"=", 1)
        fields[name] = value
    return fields


def _inflated(file: BinaryIO, size: int, compression: bytes) -> BinaryIO:
    """As much of a chunk as is there."""
    return io.BytesIO(_DECOMPRESSORS[compression]().decompress(file.read(min(size, _MAX_RECORD)), _MAX_RECORD))


def _sized(file: BinaryIO) -> bytes:
    return _read(file, struct.unpack("<I", file.read(4))[0])


def _read(file: BinaryIO, size: int) -> bytes:
    if size > _MAX_RECORD or len(data := file.read(size)) < size:
        raise EOFError
    return data
