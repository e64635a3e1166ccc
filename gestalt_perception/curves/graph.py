"""The dependency graph: the joins that turn edgels into curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gestalt_perception.curves.agglomeration import agglomerate
from gestalt_perception.curves.cells import pairs_within, typical_spacing
from gestalt_perception.curves.edgels import Edgels
from gestalt_perception.curves.relations import REACH, built_in_relations
from gestalt_perception.curves.votes import STEPS, Relation, add_costs
from gestalt_perception.params.curves import CurveParams
from gestalt_perception.types import Array, InputError

_ROUNDING = 1e-4  # pruning leaves this much energy to spare, so that it never drops a join that would be made


@dataclass(frozen=True, eq=False)
class Grouping:
    """Edgels, and the relations that vote on them. `reach` is the longest gap that any energy bridges."""

    edgels: Edgels
    relations: tuple[Relation, ...]
    prior: float
    reach: float

    @classmethod
    def of(cls, edgels: Edgels, params: CurveParams, added: Sequence[Relation] = ()) -> "Grouping":
        """The built-in relations, with proximity adapted to these edgels (eq. 18), and then the added ones."""
        spacing = min(max(typical_spacing(edgels.points), params.min_spacing), params.max_spacing)
        relations = (*built_in_relations(params, spacing, edgels.colors is not None), *added)
        if any(not isinstance(relation, Relation) or relation.sensor is None for relation in added):
            raise InputError("each added relation must be a Relation with a sensor")
        if len({relation.name for relation in relations}) < len(relations):
            raise InputError(f"each relation needs a name of its own: {', '.join(r.name for r in relations)}")
        if not any(relation.weight for relation in relations):
            raise InputError("at least one relation needs a weight above 0")
        return cls(edgels, relations, params.prior, REACH * spacing)

    @cached_property
    def costs(self) -> dict[str, Array]:
        """Each relation's table of -log(vote)."""
        costs = {relation.name: relation.costs(self.prior) for relation in self.relations}
        costs["closure"] = np.minimum(costs["closure"], costs["closure"][-1])  # it votes for a join, or abstains
        return costs

    @cached_property
    def shares(self) -> dict[str, Array]:
        """Each relation's table of its share in the energy (eq. 13)."""
        total = sum(relation.weight for relation in self.relations)
        return {r.name: self.costs[r.name] * np.float32(r.weight / total) for r in self.relations}

    def candidates(self, stop: float) -> tuple[Array, Array, Array]:
        """The pairs of ends that could join at `stop` or less, and their energy from the relations between ends.

        Inverting proximity, with every other relation at its best, gives the size of the cells. Then each relation
        in turn drops the pairs that the remaining ones cannot save.
        """
        floors = {name: float(table.min()) for name, table in self.shares.items()}
        limit = stop + _ROUNDING - sum(floors.values())
        affordable = np.flatnonzero(self.shares["proximity"][: STEPS + 1] <= limit + floors["proximity"])
        a, b = pairs_within(self.edgels.points, self.reach * min((affordable.max(initial=0) + 1) / STEPS, 1))
        energy = np.zeros(len(a), np.float32)
        for relation in self.relations:
            if relation.sensor is not None and relation.weight:
                limit += floors[relation.name]
                kept = add_costs(self.shares[relation.name], relation.read(self.edgels, a, b), limit, a, b, energy)
                a, b, energy = a[:kept], b[:kept], energy[:kept]
        return a, b, energy

    def run(self, stop: float) -> "Graph":
        """Join until no join is left with an energy of `stop` or less."""
        costs = self.shares["closure"], self.shares["propagation"]
        return Graph(self, agglomerate(self.edgels.points, *self.candidates(stop), costs, stop), stop)


@dataclass(frozen=True, eq=False)
class Graph:
    """With n edgels, nodes 0 to n - 1 are the edgels, and node n + k is the curve that `joins[k]` made."""

    grouping: Grouping
    joins: Array
    stop: float

    def cut(self, energy: float) -> "Graph":
        """The graph that stopping at `energy` gives: its first joins, or a new run if this one stopped too early."""
        if energy > self.stop:
            return self.grouping.run(energy)
        too_high = np.append(self.joins["energy"] > np.float32(energy), True)
        return Graph(self.grouping, self.joins[: too_high.argmax()], energy)

    def roots(self) -> Array:
        """The nodes that are part of no other."""
        is_root = np.ones(len(self.grouping.edgels) + len(self.joins), bool)
        is_root[self.joins["part_a"]] = is_root[self.joins["part_b"]] = False
        return np.flatnonzero(is_root)

    @cached_property
    def mates(self) -> Array:
        """For each end that was joined, the end that it meets."""
        mates = np.zeros(len(self.grouping.edgels.points), np.uint32)
        mates[self.joins["a"]], mates[self.joins["b"]] = self.joins["b"], self.joins["a"]
        return mates

    @cached_property
    def votes(self) -> dict[str, Array]:
        """Each relation's vote on each join."""
        votes = {}
        for relation in self.grouping.relations:
            a, b = np.sort([self.joins["a"], self.joins["b"]], axis=0)
            edgels, cost = self.grouping.edgels, np.zeros(len(a), np.float32)
            readings = relation.read(edgels, a, b) if relation.sensor else self.joins[relation.name].copy()
            add_costs(self.grouping.costs[relation.name], readings, np.inf, a, b, cost)
            votes[relation.name] = np.exp(-cost)
        return votes
