"""The words that every module shares."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


class InputError(ValueError):
    """Input that cannot be used. The message is one line for the user: the cause, then the remedy."""
