"""The curves of an image: one level of the dependency graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gestalt_perception.curves.edgels import Edgels
from gestalt_perception.curves.graph import Graph
from gestalt_perception.curves.relations import distance
from gestalt_perception.curves.selection import Selection
from gestalt_perception.kernels.jit import kernel
from gestalt_perception.types import Array, InputError


@dataclass(frozen=True, eq=False)
class Curve:
    """One node of the dependency graph: an edgel, or the composition of its `parts`.

    `points` is (k, 2): x and y in order along the curve. A closed curve ends on its first point. `energy` is that of
    the join that made the curve, and 0 for a lone edgel.
    """

    graph: Graph
    node: int
    points: Array
    length: float
    energy: float
    closed: bool

    @property
    def votes(self) -> dict[str, float]:
        """Each relation's probability that the parts belong together; empty for a lone edgel."""
        join = self.node - len(self.graph.grouping.edgels)
        return {name: float(votes[join]) for name, votes in self.graph.votes.items()} if join >= 0 else {}

    @property
    def parts(self) -> tuple["Curve", ...]:
        """The two curves that were joined, the one curve that was closed, or none for an edgel."""
        join = self.node - len(self.graph.grouping.edgels)
        if join < 0:
            return ()
        record = self.graph.joins[join]
        nodes = np.unique([record["part_a"], record["part_b"]]).astype(np.int64)
        return tuple(Curves.of(self.graph, nodes, Selection()))

    @cached_property
    def edgels(self) -> Array:
        """The indices of the curve's edgels, in order along it."""
        ends = _walk_nodes(self.graph, np.array([self.node]))[0]
        return np.array(list(dict.fromkeys(ends >> 1)))

    def __repr__(self) -> str:
        shape = "closed" if self.closed else "open"
        return f"Curve({shape}, {len(self.points)} points, length {self.length:.1f}, energy {self.energy:.2f})"


@dataclass(frozen=True, eq=False)
class Curves:
    """A sequence of `Curve`, longest first, held as arrays: curve `i` has `points[starts[i] : starts[i + 1]]`."""

    graph: Graph
    selection: Selection
    nodes: Array
    points: Array
    starts: Array
    lengths: Array
    energies: Array
    closed: Array

    @classmethod
    def of(cls, graph: Graph, nodes: Array, selection: Selection) -> "Curves":
        """The curves at these nodes that the selection keeps."""
        every_point = graph.grouping.edgels.points
        ends, starts, lengths, _, _ = _walk_nodes(graph, nodes)
        keep = selection.keeps(every_point.take(ends, axis=0), starts, lengths)
        nodes = nodes[keep][np.argsort(-lengths[keep], kind="stable")]
        ends, *rest = _walk_nodes(graph, nodes)
        return cls(graph, selection, nodes, every_point.take(ends, axis=0), *rest)

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Curve]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        """A `Curve`, or a list of them for a slice."""
        i = range(len(self))[index]
        if isinstance(i, range):
            return [self[each] for each in i]
        points, length = self.points[self.starts[i] : self.starts[i + 1]], float(self.lengths[i])
        return Curve(self.graph, int(self.nodes[i]), points, length, float(self.energies[i]), bool(self.closed[i]))

    def __repr__(self) -> str:
        return f"Curves({len(self)} curves, {np.count_nonzero(self.closed)} closed, from {len(self.edgels)} edgels)"

    @property
    def edgels(self) -> Edgels:
        """The edgels that were grouped."""
        return self.graph.grouping.edgels

    def cut(self, energy: float) -> "Curves":
        """The curves that stopping at `energy` gives: more and shorter for a lower one."""
        if not energy >= 0:
            raise InputError(f"the energy to cut at must be 0 or more, not {energy!r}")
        graph = self.graph.cut(energy)
        return Curves.of(graph, graph.roots(), self.selection)


def _walk_nodes(graph: Graph, nodes: Array) -> tuple[Array, Array, Array, Array, Array]:
    """The ends along each node's curve and where each curve starts among them; lengths, energies and closedness."""
    points, n = graph.grouping.edgels.points, len(nodes)
    ends, starts = np.empty(len(points) + n, np.int64), np.zeros(n + 1, np.int64)
    lengths, energies, closed = np.zeros(n, np.float32), np.zeros(n, np.float32), np.zeros(n, bool)
    _walk(points, graph.joins, graph.mates, nodes, ends, starts, lengths, energies, closed)
    return ends[: starts[-1]], starts, lengths, energies, closed


@kernel
def _walk(
    points: Array,
    joins: Array,
    mates: Array,
    nodes: Array,
    ends: Array,
    starts: Array,
    lengths: Array,
    energies: Array,
    closed: Array,
) -> None:
    count = 0
    for i in range(len(nodes)):
        first, last = 2 * nodes[i], 2 * nodes[i] + 1
        if first >= len(points):
            join = joins[nodes[i] - len(points) // 2]
            first, last, energies[i], closed[i] = join.first, join.last, join.energy, join.part_a == join.part_b
        ends[count], end = first, first ^ 1
        count += 1
        while True:
            ends[count] = end
            count += 1
            lengths[i] += distance(points, end ^ 1, end)
            if end == last and not closed[i]:
                break
            gap = distance(points, end, mates[end])
            lengths[i] += gap
            ends[count] = mates[end]
            count += gap > 0  # edgels that touch share a point
            if end == last:
                break
            end = mates[end] ^ 1
        starts[i + 1] = count
