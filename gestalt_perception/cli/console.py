"""What commands tell the user while they work. All but tables goes to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

from tqdm import tqdm

from gestalt_perception.types import InputError

T = TypeVar("T")


def say(message: str) -> None:
    """Print one line, above any progress bar."""
    tqdm.write(" ".join(message.splitlines()), file=sys.stderr)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows of text to standard output, the first column to the left and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    print()
    for name, *cells in rows:
        print(name.ljust(first), *(cell.rjust(width) for cell, width in zip(cells, widths, strict=True)), sep="  ")


def progress(items: Iterable[T], description: str, total: int | None = None, unit: str = "frame") -> Iterable[T]:
    """`items`, with a progress bar if standard error is a terminal."""
    return tqdm(items, description, total, unit=unit, leave=False, disable=None)


class Failures:
    """A `with` block that reports bad input in one line and goes on after it. A repeated reason is said once."""

    def __init__(self) -> None:
        self.count = 0
        self._said: set[str] = set()

    @property
    def status(self) -> int:
        """The command's exit status."""
        return int(self.count > 0)

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, InputError | OSError):
            return False
        self.count += 1
        self.report(
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        )
        return True

    def report(self, reason: str, where: str = "") -> None:
        """Say a reason after `where`, unless it has been said of any place."""
        if reason not in self._said:
            self._said.add(reason)
            say(f"gestalt: {where}{reason}")
