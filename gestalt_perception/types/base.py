"""The words that every module shares."""

from gestalt_perception.kernels import Array

__all__ = ["Array", "InputError"]


class InputError(ValueError):
    """Input that cannot be used. The message is one line for the user: the cause, then the remedy."""
