"""A graph with its durations, ready for the kernels."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.data.durations import Duration
from actparse.grammar.graph import Graph
from actparse.inference._kernels._simd import WIDTH
from actparse.inference._kernels.arrays import (
    DurationTables,
    GraphArrays,
    lay_out_graph,
    lay_out_tables,
    tiles_needed,
)
from actparse.inference._weights import log_weights


class IntervalNetwork:
    """`reach[a]` is the least number of frames for which action a's entries are told apart."""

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
        return lay_out_tables(self.durations, self.tiles, Duration.log_probabilities)

    @cached_property
    def survival(self) -> DurationTables:
        """Chances of lasting longer, in the same layout."""
        return lay_out_tables(self.durations, self.tiles, Duration.log_survival)

    @cached_property
    def forward(self) -> GraphArrays:
        """The graph for passes that go with time."""
        return lay_out_graph(self.graph, self.tables)

    @cached_property
    def backward(self) -> GraphArrays:
        """The graph for passes that go against time."""
        return lay_out_graph(self.graph, self.tables, backward=True)

    @property
    def memory_bytes(self) -> int:
        """The size of one checkpoint."""
        return (int(self.forward.first_level[-1]) + len(self.graph.arc_entry)) * WIDTH * 16

    def entered_earlier(self, open_start: ArrayLike) -> Floats:
        """Weights on beginning inside each arc, as logs of entering at any one earlier frame."""
        arcs = self.graph.arc_action
        means = np.array([duration.mean for duration in self.durations])
        return log_weights(open_start, "open_start", len(arcs)) - np.log(means[arcs])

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
        network = IntervalNetwork(part, self.durations, self.reach)
        network.tables, network.survival = self.tables, self.survival
        return network

    def avoiding(self, nodes: Ints) -> IntervalNetwork:
        """The same network with no way on from `nodes`."""
        graph = self.graph
        return self.keeping(~np.isin(graph.arc_entry, nodes), ~np.isin(graph.link_source, nodes))

    @cached_property
    def moves(self) -> list[list[tuple[int, int]]]:
        """The ways out of each node: where to, and the fewest frames that takes."""
        graph = self.graph
        moves: list[list[tuple[int, int]]] = [[] for _ in range(graph.node_count)]
        shortest = [duration.shortest for duration in self.durations]
        for source, target in np.column_stack([graph.link_source, graph.link_target]).tolist():
            moves[source].append((target, 0))
        arcs = np.column_stack([graph.arc_entry, graph.arc_exit, graph.arc_action])
        for entry, exit_, action in arcs.tolist():
            moves[entry].append((exit_, shortest[action]))
        return moves

    @cached_property
    def shortest_task(self) -> float:
        """The fewest frames from the start to the end."""
        queue, seen = [(0, 0)], set()
        while queue:
            frames, node = heapq.heappop(queue)
            if node == self.graph.final:
                return frames
            if node not in seen:
                seen.add(node)
                for target, length in self.moves[node]:
                    if target not in seen:
                        heapq.heappush(queue, (frames + length, target))
        return math.inf

    def following(self, nodes: Ints, *, stop: Ints | None = None) -> Bools:
        """Which nodes lie one or more moves after `nodes`, going no further than `stop`."""
        reached = np.zeros(self.graph.node_count, dtype=bool)
        barred = set() if stop is None else set(stop.tolist())
        pending = nodes.tolist()
        while pending:
            for target, _ in self.moves[pending.pop()]:
                if not reached[target]:
                    reached[target] = True
                    if target not in barred:
                        pending.append(target)
        return reached

    def repeats(self, name: str) -> bool:
        """Whether an action or rule can occur more than once."""
        first = self.graph.first_nodes(name)
        return bool(self.following(first)[first].any())
