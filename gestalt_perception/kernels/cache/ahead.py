"""Compiling on the other cores.

Numba compiles a kernel at its first call, and one at a time. So when the cache lacks one, other processes work through
the rest of its block in `signatures.txt` from the far end, and the caller finds their code when it gets there. The list
is only a hint: what it lacks or has wrong is compiled as ever. `python -m scripts.list_kernels` writes it.
"""

import atexit
import importlib
import json
import os
import subprocess
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba import types

LIST = Path(__file__).with_name("signatures.txt")  # blocks of lines: a kernel's dotted name, then its types as JSON
_MAX_WORKERS = 3  # each takes about 300 MB
_started: set[int] = set()
_is_worker = False


def start_workers(kernel: str) -> None:
    """Have the block of this kernel compiled, unless this program has asked before or workers are busy already."""
    for index, block in enumerate(blocks()):
        if index not in _started and any(name == kernel for name, _ in block):
            with suppress(OSError, ImportError):
                _start(index)
                _started.add(index)


def claim(file: Path, is_compiling: bool) -> None:
    """Wait while a worker makes this file of the cache. A worker that `is_compiling` it then has others wait.

    Otherwise the two would compile the kernel at which they meet twice, and that is likely to be a long one.
    """
    with suppress(OSError, ImportError):
        import fcntl

        claims, place = _claims(file.parent), zlib.crc32(file.name.encode())
        fcntl.lockf(claims, fcntl.LOCK_EX, 1, place)
        if not (_is_worker and is_compiling):
            fcntl.lockf(claims, fcntl.LOCK_UN, 1, place)


@cache
def _claims(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    return os.open(folder / "claims", os.O_RDWR | os.O_CREAT, 0o666)


@cache
def blocks() -> list[list[tuple[str, str]]]:
    """The name and types of the kernels of each job, in the order of their first calls."""
    parts = LIST.read_text().split("\n\n") if LIST.exists() else []
    return [[line.partition(" ")[::2] for line in part.splitlines()] for part in parts]


def describe(kind: Any) -> Any:
    """A Numba type as JSON values."""
    if isinstance(kind, types.Array):
        return [str(kind.dtype), kind.ndim, kind.layout, *["readonly"] * (not kind.mutable)]
    if isinstance(kind, types.BaseTuple):
        named = getattr(kind, "instance_class", None)
        return {f"{named.__module__}.{named.__name__}" if named else "": list(map(describe, cast(Any, kind)))}
    return str(kind)


def compile_listed(kernel: str, signature: str) -> None:
    """Compile one line of the list, or load it."""
    _find(kernel).compile(tuple(map(_type, json.loads(signature))))


def work(block: int, worker: int, workers: int) -> None:
    """One worker's share of a block."""
    global _is_worker
    _is_worker = True
    for line in blocks()[block][::-1][worker::workers]:
        with suppress(Exception):
            compile_listed(*line)


def _start(block: int) -> None:
    import fcntl

    from joblib import cpu_count

    workers = min(numba.config.NUMBA_NUM_THREADS - 1, cpu_count() - 1, _MAX_WORKERS)  # type: ignore[attr-defined]
    if not Path(sys.executable or "").name.startswith("python"):  # an embedding program cannot be run again
        return
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "NUMBA_NUM_THREADS": "1"}
    quiet: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with LIST.open() as lock:  # the workers inherit it, so that nodes that start together share them
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for worker in range(workers):
            command = [sys.executable, "-c", f"import {__name__} as a; a.work({block}, {worker}, {workers})"]
            atexit.register(_stop, subprocess.Popen(command, env=environment, pass_fds=[lock.fileno()], **quiet))


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    worker.kill()
    worker.wait()


def _type(described: Any) -> Any:
    if isinstance(described, list):
        return types.Array(_type(described[0]), described[1], described[2], readonly="readonly" in described)
    if isinstance(described, dict):
        ((name, items),) = described.items()
        return types.BaseTuple.from_types(list(map(_type, items)), _find(name) if name else None)
    return getattr(types, "boolean" if described == "bool" else described)


def _find(name: str) -> Any:
    module, _, member = name.rpartition(".")
    return getattr(importlib.import_module(module), member)
