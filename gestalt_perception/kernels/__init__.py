"""How kernels are compiled, and the pieces that they are built from."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
