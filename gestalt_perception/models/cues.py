"""The names of the columns of a cue table. Weights are stored by name, so a cue that changes meaning is renamed."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from gestalt_perception.types import Array


@dataclass(frozen=True)
class Cues:
    """The name and the group of each column, in order."""

    names: tuple[str, ...]
    groups: tuple[str, ...]

    def __post_init__(self) -> None:
        if twins := [name for name, count in Counter(self.names).items() if count > 1]:
            raise ValueError(f"each cue needs a name of its own: {', '.join(twins)}")

    @classmethod
    def of(cls, **groups: str) -> "Cues":
        """Each argument is a group, and holds the names of its cues with spaces between them."""
        cues = [(name, group) for group, names in groups.items() for name in names.split()]
        return cls(*zip(*cues, strict=True))

    def __len__(self) -> int:
        return len(self.names)

    def __add__(self, other: "Cues") -> "Cues":
        return Cues(self.names + other.names, self.groups + other.groups)

    def under(self, prefix: str) -> "Cues":
        """The same cues, measured on something else."""
        return Cues(tuple(f"{prefix}.{name}" for name in self.names), self.groups)

    def blank(self, table: Array, groups: Collection[str]) -> None:
        """Set the columns of these groups to 0, for an ablation. Training does that now and then too."""
        if groups:
            table[..., [group in groups for group in self.groups]] = 0


class Schema(NamedTuple):
    """What the code asks of one model."""

    name: str
    inputs: tuple[Cues, ...]  # of a perceptron; or of a graph network's nodes, and of its edges
    widths: tuple[int, ...]  # of a new model's hidden layers, or of its rounds of messages
