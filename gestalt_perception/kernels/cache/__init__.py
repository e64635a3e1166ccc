"""Keeping machine code on disk. It is a folder of its own so that a change here makes no kernel stale."""

from functools import partial
from typing import Any

from gestalt_perception.kernels.cache.store import Store
from gestalt_perception.kernels.cache.thrift import load_leanly


def attach_store(kernel: Any) -> None:
    """Have a Numba dispatcher keep its code in a `Store`."""
    cache = kernel._cache
    cache._cache_file = Store(kernel.py_func, kernel.stats.cache_path)
    cache._impl.rebuild = partial(load_leanly, cache._impl.rebuild)


__all__ = ["Store", "attach_store"]
