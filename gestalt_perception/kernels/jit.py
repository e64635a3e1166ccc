"""The one place that says how kernels are compiled."""

import importlib
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from gestalt_perception.kernels.cache import attach_store

F = TypeVar("F", bound=Callable[..., Any])

# Casts for kernels. Python's numbers would widen float32 arithmetic, and a signed index costs a test for wrapping.
f32: Any = np.float32
i32: Any = np.int32
unsigned: Any = np.uint64
signed: Any = np.int64

# glibc keeps freed memory up to twice the largest block that it has seen freed. Without this one, which is never
# touched, it returns the working images to the system after each call, and page faults take a quarter of the time.
np.empty(16 << 20, np.uint8)

# Everything but "nnan" and "ninf", which would turn tests for missing depth into constants.
_FASTMATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_OPTIONS: dict[str, Any] = {"fastmath": _FASTMATH, "error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
_HELPER_OPTIONS: dict[str, Any] = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
_LOOP_OPTIONS: dict[str, Any] = {**_HELPER_OPTIONS, "_nrt": False}
_SCIPY_BLAS = "scipy.linalg.cython_blas"


def kernel(function: F) -> F:
    """Compile `function` on first use, and keep the machine code on disk where a cache folder is writable."""
    try:
        compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return cast(F, numba.njit(**_OPTIONS)(function))
    with suppress(AttributeError):  # private names of Numba's; without them, its own store serves
        attach_store(compiled)
    return cast(F, compiled)


def can_cache() -> bool:
    """Whether this package's machine code can be kept on disk."""
    probe: Any = kernel(can_cache)  # never compiled
    return probe.stats.cache_path is not None


def start_without_scipy() -> None:
    """For a process of our own. Numba loads SciPy's BLAS for a convolution that no kernel uses: 25 MB and 0.2 s."""
    if _SCIPY_BLAS not in sys.modules:
        sys.modules[_SCIPY_BLAS] = None  # type: ignore[assignment]
        with suppress(ImportError):
            importlib.import_module("numba.np.arraymath")
        del sys.modules[_SCIPY_BLAS]


def on_compiling(call: Callable[[], object]) -> AbstractContextManager[object]:
    """While this is open, the first kernel that is not in the cache calls `call` before it is compiled."""
    waiting = [call]

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            if waiting:
                waiting.pop()()

        def on_end(self, _: event.Event) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


def helper(function: F) -> F:
    """Compile a small function that only kernels call; it is folded into them."""
    return cast(F, numba.njit(**_HELPER_OPTIONS)(function))


def loop_helper(function: F) -> F:
    """A `helper` that neither makes nor returns an array, and so need not count references to those that it is given.

    Counting is atomic, and can take a third of the time of a loop that hands arrays to a helper with branches.
    """
    return cast(F, numba.njit(**_LOOP_OPTIONS)(function))
