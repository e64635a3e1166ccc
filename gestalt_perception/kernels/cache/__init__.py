"""Keeping machine code on disk. It is a folder of its own so that a change here makes no kernel stale."""

from gestalt_perception.kernels.cache.store import Store

__all__ = ["Store"]
