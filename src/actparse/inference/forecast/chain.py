"""A task with no evidence: a chain of choices and delays whose weights sum to 1."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.data.segments import BACKGROUND
from actparse.inference._kernels.spectra import NodeReadout, OutEdges, transform
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.network import IntervalNetwork


class SemiMarkovChain:
    """What forecasts of one task share. Everything is worked out on first use."""

    def __init__(self, network: IntervalNetwork, naming: ArcLabels) -> None:
        self.network, self.naming = network, naming
        self.graph = network.graph.normalised()
        self.delays: Callable[[int], Floats] = lru_cache(maxsize=6)(self._delays)
        self._reach: dict[str, Floats] = {}

    def __getstate__(self) -> tuple[IntervalNetwork, ArcLabels]:
        return self.network, self.naming

    def __setstate__(self, state: tuple[IntervalNetwork, ArcLabels]) -> None:
        SemiMarkovChain.__init__(self, *state)

    @cached_property
    def moves(self) -> OutEdges:
        """Arcs and links as one list."""
        graph = self.graph
        source = np.append(graph.link_source, graph.arc_entry)
        by_source = np.argsort(source, kind="stable")
        action, arc = np.full((2, graph.node_count), -1)
        action[graph.arc_entry] = graph.arc_action
        arc[graph.arc_entry] = np.arange(len(graph.arc_entry))
        return OutEdges(
            order=np.array(self._flow_order()),
            first=np.searchsorted(source[by_source], np.arange(graph.node_count + 1)),
            target=np.append(graph.link_target, graph.arc_exit)[by_source],
            chance=np.append(np.exp(graph.link_weight), np.ones(len(graph.arc_entry)))[by_source],
            action=action,
            arc=arc,
        )

    @cached_property
    def once(self) -> dict[str, int]:
        """The actions and rules that cannot repeat, numbered. One pass can time them all."""
        names = (*self.naming.actions, *self.naming.rules)
        single = [
            name for name in names if name in self.graph.members and not self.network.repeats(name)
        ]
        return {name: index for index, name in enumerate(single)}

    @cached_property
    def watch_starts(self) -> NodeReadout:
        """The starts of all names in `once`, then the task's end."""
        return self.watch([*map(self.graph.first_nodes, self.once), np.array([self.graph.final])])

    @cached_property
    def watch_ends(self) -> NodeReadout:
        """The ends of all names in `once`."""
        return self.watch([self.graph.last_nodes(name) for name in self.once])

    @cached_property
    def watch_activity(self) -> NodeReadout:
        """Starts less ends, of each action's arcs."""
        own = [self.naming.action == action for action in range(len(self.naming.actions))]
        entries, exits = self.graph.arc_entry, self.graph.arc_exit
        return self.watch([entries[arcs] for arcs in own], [exits[arcs] for arcs in own])

    def watch(self, added: Sequence[Ints], taken: Sequence[Ints] = ()) -> NodeReadout:
        """One column for each group of nodes `added`, less the nodes `taken`."""
        sizes = [len(nodes) for nodes in (*added, *taken)]
        nodes = np.concatenate([np.empty(0, dtype=np.int64), *added, *taken])
        order = np.argsort(nodes, kind="stable")
        group = np.repeat(np.arange(len(sizes)), sizes)[order]
        first = np.searchsorted(nodes[order], np.arange(self.graph.node_count + 1))
        return NodeReadout(
            first, group % max(len(added), 1), np.where(group < len(added), 1.0, -1.0)
        )

    def mark(self, nodes: Ints) -> Bools:
        """A flag per node."""
        flags = np.zeros(self.graph.node_count, dtype=bool)
        flags[nodes] = True
        return flags

    def reaches(self, name: str) -> Floats:
        """Per node, the chance that `name` starts there or later."""
        if name not in self._reach:
            first = self.mark(self.graph.first_nodes(name))
            self._reach[name] = self._expected(first.astype(float), first)
        return self._reach[name]

    @cached_property
    def comes_next(self) -> Floats:
        """(nodes, actions): the chance that each action is the next to start, background aside."""
        naming = self.naming
        first = np.zeros((self.graph.node_count, len(naming.actions)))
        for column, action in enumerate(naming.actions):
            if action in self.graph.members and not (action == BACKGROUND and naming.joins.any()):
                first[self.graph.first_nodes(action), column] = 1.0
        return self._expected(first, first.sum(axis=1) > 0)

    @cached_property
    def time_left(self) -> Floats:
        """Per node, the expected frames until the task ends."""
        means = np.array([*(duration.mean for duration in self.network.durations), 0.0])
        return self._expected(means[self.moves.action], np.zeros(self.graph.node_count, dtype=bool))

    def _expected(self, gains: Floats, stops: Bools) -> Floats:
        """Per node, the expected sum of `gains` from there on, going no further than `stops`."""
        from scipy import sparse
        from scipy.sparse.linalg import splu

        moves, count = self.moves, self.graph.node_count
        chance = moves.chance * np.repeat(~stops, np.diff(moves.first))
        onward = sparse.csr_array((chance, moves.target, moves.first), shape=(count, count))
        return splu((sparse.eye_array(count) - onward).tocsc()).solve(gains).clip(min=0.0)

    def _delays(self, horizon: int) -> Floats:
        durations = self.network.durations
        tables = [duration.probabilities(horizon) / duration.total for duration in durations]
        return transform(np.array(tables).reshape(-1, horizon))

    def _flow_order(self) -> list[int]:
        """Reverse postorder: only moves that close a loop go against it."""
        moves, seen, finished = self.network.moves, set(), []
        for root in range(self.graph.node_count):
            stack = [] if root in seen else [(root, iter(moves[root]))]
            seen.add(root)
            while stack:
                onward = next((node for node, _ in stack[-1][1] if node not in seen), None)
                if onward is None:
                    finished.append(stack.pop()[0])
                else:
                    seen.add(onward)
                    stack.append((onward, iter(moves[onward])))
        return finished[::-1]
