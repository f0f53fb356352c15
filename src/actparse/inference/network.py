"""A graph with its durations, ready for the kernels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.data.durations import Duration
from actparse.grammar.graph import Graph
from actparse.grammar.traversal import distances
from actparse.inference._kernels._simd import WIDTH
from actparse.inference._kernels.arrays import (
    DurationTables,
    GraphArrays,
    duration_tables,
    graph_arrays,
    tiles_needed,
)
from actparse.inference._weights import log_weights


class IntervalNetwork:
    """A graph whose arcs take time: SIN's sequential interval network, with loops.

    `durations` and `reach` follow `graph.actions`. An action's entries are told apart, and not
    lumped into its duration's tail, for at least `reach` frames.
    """

    def __init__(
        self, graph: Graph, durations: Sequence[Duration], reach: Sequence[int] | None = None
    ) -> None:
        self.graph = graph
        self.durations = tuple(durations)
        self.reach = tuple(reach or [0] * len(durations))
        self.tiles = [tiles_needed(*pair) for pair in zip(durations, self.reach, strict=True)]

    @cached_property
    def tables(self) -> DurationTables:
        """Chances of lasting exactly so long."""
        return duration_tables(self.durations, self.tiles, Duration.log_probabilities)

    @cached_property
    def survival(self) -> DurationTables:
        """Chances of lasting longer, in the same layout."""
        return duration_tables(self.durations, self.tiles, Duration.log_survival)

    @cached_property
    def forward(self) -> GraphArrays:
        """The graph for passes that go with time."""
        return graph_arrays(self.graph, self.tables)

    @cached_property
    def backward(self) -> GraphArrays:
        """The graph for passes that go against time."""
        return graph_arrays(self.graph, self.tables, backward=True)

    @property
    def checkpoint_bytes(self) -> int:
        """The size of one checkpoint."""
        return (int(self.forward.first_level[-1]) + len(self.graph.arc_entry)) * WIDTH * 16

    def entered_earlier(self, open_start: ArrayLike) -> Floats:
        """Weights on beginning inside each arc, as logs of entering at any one earlier frame."""
        arcs = self.graph.arc_action
        means = np.array([duration.mean for duration in self.durations])
        return log_weights(open_start, "open_start", len(arcs)) - np.log(means[arcs])

    def on(self, graph: Graph) -> IntervalNetwork:
        """The same durations on another graph with the same actions."""
        network = IntervalNetwork(graph, self.durations, self.reach)
        network.tables, network.survival = self.tables, self.survival
        return network

    def keeping(self, arcs: Bools, links: Bools) -> IntervalNetwork:
        """The same nodes with only some arcs and links."""
        graph = self.graph
        part = replace(
            graph,
            arc_action=graph.arc_action[arcs],
            arc_entry=graph.arc_entry[arcs],
            arc_exit=graph.arc_exit[arcs],
            arc_rules=tuple(graph.arc_rules[arc] for arc in np.flatnonzero(arcs)),
            link_source=graph.link_source[links],
            link_target=graph.link_target[links],
            link_weight=graph.link_weight[links],
        )
        return self.on(part)

    def avoiding(self, nodes: Ints) -> IntervalNetwork:
        """The same network with no way on from `nodes`."""
        graph = self.graph
        return self.keeping(~np.isin(graph.arc_entry, nodes), ~np.isin(graph.link_source, nodes))

    @cached_property
    def shortest_arcs(self) -> Ints:
        """The fewest frames that each arc takes."""
        shortest = np.array([duration.shortest for duration in self.durations], dtype=np.int64)
        return shortest[self.graph.arc_action]

    @cached_property
    def shortest_task(self) -> float:
        """The fewest frames from the start to the end."""
        graph = self.graph
        frames = np.append(np.zeros(len(graph.link_source)), self.shortest_arcs).astype(float)
        return float(distances(graph.node_count, *graph.edges, frames)[graph.final])
