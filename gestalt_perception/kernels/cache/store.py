"""One kernel's machine code, in a checksummed file for each signature.

Numba's own store watches only the kernel's source file, so it would keep stale helpers and constants after an update.
It also trusts its files: one that a power cut has damaged ends in a traceback or a segmentation fault.
"""

import hashlib
import pickle
import sys
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.serialize import dumps

from gestalt_perception.kernels.cache.ahead import claim, start_workers

_CONFIG: Any = numba.config
_PACKAGE = Path(__file__).parents[2]
_SHARED = _PACKAGE / "kernels", _PACKAGE / "geometry"  # any kernel may use their helpers
_DIGEST = 16  # characters
_KEEP_STALE_S = 24 * 3600  # another install may share the folder


class Store:
    """Takes the place of Numba's index and data files. A file that is damaged or cannot be written is a miss."""

    def __init__(self, function: Any, folder: str) -> None:
        # In a folder that the user names, installs of the same sources share their code.
        self._folder = Path(_CONFIG.CACHE_DIR, _PACKAGE.name) if _is_named(folder) else Path(folder)
        sources = map(_sources, (Path(function.__code__.co_filename).parent, *_SHARED))
        self.name = f"{function.__module__}.{function.__name__}"
        self._stamp = _digest(repr((sys.version, numba.__version__, _CONFIG.BOUNDSCHECK, *sources)).encode())

    def load(self, key: Any) -> Any:
        """What was saved under `key`, or None."""
        if (code := self._read(key)) is None:
            start_workers(self.name)
            claim(self._path(key), is_compiling=True)
            if (code := self._read(key)) is not None:
                claim(self._path(key), is_compiling=False)
        return code

    def save(self, key: Any, code: Any) -> None:
        """Keep `code`, and clear away what older sources left."""
        content, draft = dumps(code), self._folder / f"{self.name}-{uuid.uuid4().hex}"
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_digest(content).encode() + content)
            draft.replace(self._path(key))
            for file in self._folder.glob(f"{self.name}-*"):
                if self._stamp not in file.name and file.stat().st_mtime < time.time() - _KEEP_STALE_S:
                    file.unlink()
        claim(self._path(key), is_compiling=False)

    def flush(self) -> None:
        """Forget all, as Numba's `recompile` asks."""
        for file in self._folder.glob(f"{self.name}-*"):
            file.unlink(missing_ok=True)

    def _read(self, key: Any) -> Any:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            if content[:_DIGEST] == _digest(content[_DIGEST:]).encode():
                return pickle.loads(content[_DIGEST:])
        return None

    def _path(self, key: Any) -> Path:
        return self._folder / f"{self.name}-{self._stamp}-{_digest(repr(key).encode())}.nbc"


def _is_named(folder: str) -> bool:
    return bool(_CONFIG.CACHE_DIR) and Path(folder).is_relative_to(_CONFIG.CACHE_DIR)


@cache
def _sources(folder: Path) -> str:
    return _digest(b"".join(file.read_bytes() for file in sorted(folder.glob("*.py"))))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGEST]
