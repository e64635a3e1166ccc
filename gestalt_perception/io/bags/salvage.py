"""Reading a bag file from its start, for when its index is lost or was never written.

Each scanner yields (topic, type, time in ns, serialised message) until the data ends. Damage raises any exception.
"""

import bz2
import io
import shutil
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

from lz4.frame import LZ4FrameDecompressor
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile
from mcap.opcode import Opcode
from mcap.stream_reader import StreamReader

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Record = tuple[str, str, int, bytes]

MAX_RECORD = 1 << 29  # bytes; the largest image that is accepted fits
_DECOMPRESSORS: dict[str, Any] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
_ROS1_MAGIC, _ZSTD_MAGIC = b"#ROSBAG V2.0\n", b"\x28\xb5\x2f\xfd"
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"
_MCAP_RECORD_HEAD = 9  # bytes of the opcode and the length


def scan(path: Path) -> Iterator[Record]:
    """The messages of an MCAP, sqlite3 or ROS 1 file, as far as they are whole."""
    if path.suffix.lower() == ".db3":
        yield from _scan_sqlite(path)
        return
    with path.open("rb") as file:
        if file.read(len(_ROS1_MAGIC)) == _ROS1_MAGIC:
            yield from _scan_ros1(file, {})
            raise EOFError  # a whole one is not scanned
        file.seek(0)
        yield from _scan_mcap(file)


def has_log(path: Path) -> bool:
    """Whether a killed recorder left the last rows of this sqlite3 file in its write-ahead log."""
    log = path.with_name(f"{path.name}-wal")
    return log.exists() and log.stat().st_size > 0


def unpacked(data: bytes) -> bytes:
    """A ROS 2 message, which the recorder may have compressed by itself."""
    return zstd.ZstdDecompressor().decompress(data, MAX_RECORD) if data[:4] == _ZSTD_MAGIC else data


def unpack_file(path: Path, target: Path) -> None:
    """Decompress a `.zstd` file, as far as it is whole; whoever reads `target` meets the damage."""
    with zstd.open(path) as source, target.open("wb") as copy, suppress(EOFError, zstd.ZstdError):
        shutil.copyfileobj(source, copy)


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


def _scan_mcap(file: BinaryIO) -> Iterator[Record]:
    kinds: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    for record in _mcap_records(file):
        if isinstance(record, records.Message):
            yield (*channels[record.channel_id], record.log_time, record.data)
        elif isinstance(record, records.Schema):
            kinds[record.id] = record.name
        elif isinstance(record, records.Channel):
            channels[record.id] = record.topic, kinds.get(record.schema_id, "")
        elif isinstance(record, records.DataEnd):
            return


def _mcap_records(file: BinaryIO) -> Iterator[Any]:
    """The library gives nothing of a chunk that is cut short, so what is left of that is handed to it again."""
    whole = 0
    try:
        for record in StreamReader(file, record_size_limit=MAX_RECORD).records:
            whole = file.tell()
            yield record
    except EndOfFile:
        file.seek(whole)
        if file.read(_MCAP_RECORD_HEAD)[0] == Opcode.CHUNK:
            chunk = records.Chunk.read(ReadDataStream(file))
            yield from StreamReader(_inflated(chunk.data, chunk.compression), skip_magic=True).records
        raise


def _scan_ros1(file: BinaryIO, connections: dict[bytes, tuple[str, str]]) -> Iterator[Record]:
    while head := file.read(4):
        header = _fields(_read(file, int.from_bytes(head, "little")))
        (size,) = struct.unpack("<I", file.read(4))
        if header[b"op"] == _ROS1_CHUNK:
            if header[b"compression"] != b"none":
                chunk = _inflated(file.read(min(size, MAX_RECORD)), header[b"compression"].decode())
                yield from _scan_ros1(chunk, connections)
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


def _inflated(data: bytes, compression: str) -> BinaryIO:
    """As much of a chunk as is there."""
    return io.BytesIO(_DECOMPRESSORS[compression]().decompress(data, MAX_RECORD) if compression else data)


def _sized(file: BinaryIO) -> bytes:
    return _read(file, struct.unpack("<I", file.read(4))[0])


def _read(file: BinaryIO, size: int) -> bytes:
    if size > MAX_RECORD or len(data := file.read(size)) < size:
        raise EOFError
    return data
