"""Assembling a `Graph` piece by piece."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from actparse.arrays import Ints
from actparse.errors import GrammarError
from actparse.grammar.graph import Graph


class GraphBuilder:
    """Collects nodes, arcs and links. Paths run from `start` to `final`.

    Link only into an arc's entry and only out of its exit. Spare nodes cost nothing, because
    `build` merges plain chains of them. Arcs keep the order in which they were added.
    """

    def __init__(self, actions: Iterable[str] = (), rules: Iterable[str] = ()) -> None:
        self.start, self.final = 0, 1
        self.node_count = 2
        self._actions = {action: index for index, action in enumerate(actions)}
        self._arcs: list[tuple[int, int, int]] = []
        self._arc_rules: list[tuple[str, ...]] = []
        self._links: list[tuple[int, int, float]] = []
        self._opens: dict[str, list[int]] = {rule: [] for rule in rules}
        self._closes: dict[str, list[int]] = defaultdict(list)

    @property
    def arc_count(self) -> int:
        """Arcs added so far, which is also the number of the next one."""
        return len(self._arcs)

    @property
    def link_count(self) -> int:
        """Links added so far."""
        return len(self._links)

    def node(self) -> int:
        """A new node."""
        self.node_count += 1
        return self.node_count - 1

    def opening(self, rule: str) -> int:
        """A new node at which `rule` starts."""
        self._opens.setdefault(rule, []).append(node := self.node())
        return node

    def closing(self, rule: str) -> int:
        """A new node at which `rule` ends."""
        self._opens.setdefault(rule, [])
        self._closes[rule].append(node := self.node())
        return node

    def arc(self, action: str, rules: Sequence[str] = ()) -> tuple[int, int]:
        """A new use of `action` inside `rules`, outermost first. Returns its entry and exit."""
        entry, exit_ = self.node(), self.node()
        self._arcs.append((self._actions.setdefault(action, len(self._actions)), entry, exit_))
        self._arc_rules.append(tuple(rules))
        for rule in rules:
            self._opens.setdefault(rule, [])
        return entry, exit_

    def link(self, source: int, target: int, weight: float = 1.0) -> None:
        """A move that takes no time. `weight` is not a log; at 0 there is no link."""
        if weight > 0:
            self._links.append((source, target, math.log(weight)))

    def build(self) -> Graph:
        """The finished graph."""
        merged, links = self._merge_chains()
        number = self._number_in_order(merged, links)
        arcs = np.array(self._arcs, dtype=np.int64).reshape(-1, 3)
        ends = number[np.array([link[:2] for link in links], dtype=np.int64).reshape(-1, 2)]
        by_source = np.argsort(ends[:, 0], kind="stable")
        return Graph(
            actions=tuple(self._actions),
            node_count=int(number.max()) + 1,
            arc_action=arcs[:, 0].copy(),
            arc_entry=number[arcs[:, 1]],
            arc_exit=number[arcs[:, 2]],
            arc_rules=tuple(self._arc_rules),
            link_source=ends[by_source, 0],
            link_target=ends[by_source, 1],
            link_weight=np.array([link[2] for link in links], dtype=float)[by_source],
            opens={rule: number[nodes] for rule, nodes in self._opens.items()},
            closes={rule: number[self._closes[rule]] for rule in self._opens},
        )

    def _merge_chains(self) -> tuple[list[int], list[tuple[int, int, float]]]:
        """Join two nodes whenever a path that visits either must visit both."""
        ways_out = Counter(source for source, _, _ in self._links)
        ways_in = Counter(target for _, target, _ in self._links)
        marks: dict[int, set[str]] = defaultdict(set)
        for rule, nodes in (*self._opens.items(), *self._closes.items()):
            for node in nodes:
                marks[node].add(rule)
        parent = list(range(self.node_count))

        def root(node: int) -> int:
            while parent[node] != node:
                parent[node] = parent[parent[node]]
                node = parent[node]
            return node

        kept = []
        for source, target, weight in self._links:
            alone = weight == 0 and ways_out[source] == 1 and ways_in[target] == 1
            if alone and source != self.start and target != self.final:
                first, second = root(source), root(target)
                if first != second and marks[first].isdisjoint(marks[second]):
                    parent[second] = first
                    marks[first] |= marks.pop(second)
                    continue
            kept.append((source, target, weight))
        return [root(node) for node in range(self.node_count)], kept

    def _number_in_order(self, merged: list[int], links: list[tuple[int, int, float]]) -> Ints:
        """New numbers for all nodes, such that links point upwards."""
        sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(merged, ()))
        for source, target, _ in links:
            sorter.add(merged[target], merged[source])
        try:
            inner = [node for node in sorter.static_order() if node not in (self.start, self.final)]
        except CycleError as error:
            raise GrammarError(
                "The grammar has a loop that can go round without any action. "
                "Put an action in the loop."
            ) from error
        number = np.empty(self.node_count, dtype=np.int64)
        number[[self.start, *inner, self.final]] = np.arange(len(inner) + 2)
        return number[merged]
