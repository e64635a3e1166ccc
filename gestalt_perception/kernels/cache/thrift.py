"""Two savings in how Numba treats our kernels. Neither changes their machine code."""

import gc
from contextlib import suppress
from functools import partial
from typing import Any

from llvmlite.binding import parse_bitcode
from numba.core import event

_PACKAGE = __name__.partition(".")[0]


class _PauseCollector(event.Listener):
    """Python's garbage collector would take an eighth of the time of compiling, so it waits for each kernel's end."""

    _paused_for: Any = None

    def on_start(self, started: Any) -> None:
        if gc.isenabled() and str(started.data["dispatcher"].__module__).startswith(_PACKAGE):
            self._paused_for = started.data
            gc.disable()

    def on_end(self, ended: Any) -> None:
        if ended.data is self._paused_for:
            self._paused_for = None
            gc.enable()


event.register("numba:compile", _PauseCollector())


def load_leanly(rebuild: Any, context: Any, stored: Any) -> Any:
    """Numba's `rebuild` of a stored kernel, less its parsed bitcode, which only compiling a caller needs."""
    compiled = rebuild(context, stored)
    with suppress(TypeError, ValueError):  # another Numba may store it otherwise
        _, _, (_, bitcode) = stored[0]
        compiled.library._shared_module = None
        compiled.library._get_module_for_linking = partial(parse_bitcode, bitcode)
    return compiled
