"""A task with no evidence: a semi-Markov chain of choices and delays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.data.segments import BACKGROUND
from actparse.grammar.traversal import reverse_postorder
from actparse.inference._kernels.spectra import NodeReadout, OutEdges, transform
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.network import IntervalNetwork


class SemiMarkovChain:
    """What all forecasts of one task share. Everything is worked out on first use."""

    def __init__(self, network: IntervalNetwork, labels: ArcLabels) -> None:
        self.network, self.labels = network, labels
        self.graph = network.graph.normalised()
        self.delays: Callable[[int], Floats] = lru_cache(maxsize=6)(self._delays)
        self._reach: dict[str, Floats] = {}

    def __getstate__(self) -> tuple[IntervalNetwork, ArcLabels]:
        return self.network, self.labels

    def __setstate__(self, state: tuple[IntervalNetwork, ArcLabels]) -> None:
        SemiMarkovChain.__init__(self, *state)

    @cached_property
    def edges(self) -> OutEdges:
        """Arcs and links as one list."""
        graph = self.graph
        source, target = graph.edges
        by_source = np.argsort(source, kind="stable")
        action, arc = np.full((2, graph.node_count), -1)
        action[graph.arc_entry] = graph.arc_action
        arc[graph.arc_entry] = np.arange(len(graph.arc_entry))
        return OutEdges(
            order=reverse_postorder(graph.node_count, source, target),
            first=np.searchsorted(source[by_source], np.arange(graph.node_count + 1)),
            target=target[by_source],
            chance=np.append(np.exp(graph.link_weight), np.ones(len(graph.arc_entry)))[by_source],
            action=action,
            arc=arc,
        )

    @cached_property
    def once(self) -> dict[str, int]:
        """The actions and rules that cannot repeat, numbered. One pass can time them all."""
        names = (*self.labels.actions, *self.labels.rules)
        single = [
            name for name in names if name in self.graph.members and not self.graph.repeats(name)
        ]
        return {name: index for index, name in enumerate(single)}

    @cached_property
    def start_readout(self) -> NodeReadout:
        """The starts of all names in `once`, then the task's end."""
        return self.readout([*map(self.graph.first_nodes, self.once), np.array([self.graph.final])])

    @cached_property
    def end_readout(self) -> NodeReadout:
        """The ends of all names in `once`."""
        return self.readout([self.graph.last_nodes(name) for name in self.once])

    @cached_property
    def activity_readout(self) -> NodeReadout:
        """Starts less ends, of each action's arcs."""
        own = [self.labels.action == action for action in range(len(self.labels.actions))]
        entries, exits = self.graph.arc_entry, self.graph.arc_exit
        return self.readout([entries[arcs] for arcs in own], [exits[arcs] for arcs in own])

    def readout(self, added: Sequence[Ints], taken: Sequence[Ints] = ()) -> NodeReadout:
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
        labels = self.labels
        first = np.zeros((self.graph.node_count, len(labels.actions)))
        for column, action in enumerate(labels.actions):
            if action in self.graph.members and not (action == BACKGROUND and labels.joins.any()):
                first[self.graph.first_nodes(action), column] = 1.0
        return self._expected(first, first.sum(axis=1) > 0)

    @cached_property
    def time_left(self) -> Floats:
        """Per node, the expected frames until the task ends."""
        means = np.array([*(duration.mean for duration in self.network.durations), 0.0])
        return self._expected(means[self.edges.action], np.zeros(self.graph.node_count, dtype=bool))

    def _expected(self, gains: Floats, stops: Bools) -> Floats:
        """Per node, the expected sum of `gains` from there on, going no further than `stops`."""
        from scipy import sparse
        from scipy.sparse.linalg import splu

        edges, count = self.edges, self.graph.node_count
        chance = edges.chance * np.repeat(~stops, np.diff(edges.first))
        onward = sparse.csr_array((chance, edges.target, edges.first), shape=(count, count))
        return splu((sparse.eye_array(count) - onward).tocsc()).solve(gains).clip(min=0.0)

    def _delays(self, horizon: int) -> Floats:
        durations = self.network.durations
        tables = [duration.probabilities(horizon) / duration.total for duration in durations]
        return transform(np.array(tables).reshape(-1, horizon))
