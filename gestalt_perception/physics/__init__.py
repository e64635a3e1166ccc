"""Grasps under physics, with PyBullet: a benchmark with a floating hand, and an arm with a wrist camera."""

from importlib.util import find_spec

from gestalt_perception.types import InputError


def require_pybullet() -> None:
    """Raise an InputError that says how to install PyBullet, if it is missing."""
    if find_spec("pybullet") is None:
        raise InputError("this needs PyBullet: pip install 'gestalt_perception[physics]'")
