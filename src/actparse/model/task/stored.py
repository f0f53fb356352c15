"""A task as a model file holds it, checked on the way back in."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

from actparse.arrays import Floats, Ints
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.grammar.graph import Graph
from actparse.model.settings import ParseSettings
from actparse.model.task.order import DeviationRates
from actparse.model.task.task import Task
from actparse.model.task.timing import TaskTiming
from actparse.storage import Count, require, require_shape, require_within

MAX_PHASES = 64
# The exponential of a log weight beyond this is out of a float's range.
_LARGEST_LOG = 700


@dataclass(frozen=True)
class StoredRule:
    """The nodes at which a rule opens and closes. As arrays, each would be a file of its own."""

    name: str
    opens: list[Count]
    closes: list[Count]


@dataclass(frozen=True, eq=False)
class StoredGraph:
    """The compiled graph, so that a model does not change when the compiler does.

    `arc_context` indexes `contexts`, which has each distinct nesting of rules once.
    """

    actions: tuple[str, ...]
    node_count: Count
    arc_action: Ints
    arc_entry: Ints
    arc_exit: Ints
    arc_context: Ints
    contexts: list[tuple[str, ...]]
    link_source: Ints
    link_target: Ints
    link_weight: Floats
    rules: list[StoredRule]

    @classmethod
    def of(cls, graph: Graph) -> Self:
        """The stored form of `graph`."""
        number = {rules: index for index, rules in enumerate(dict.fromkeys(graph.arc_rules))}
        return cls(
            graph.actions,
            graph.node_count,
            graph.arc_action,
            graph.arc_entry,
            graph.arc_exit,
            np.array([number[rules] for rules in graph.arc_rules], dtype=np.int64),
            list(number),
            graph.link_source,
            graph.link_target,
            graph.link_weight,
            [
                StoredRule(rule, nodes.tolist(), graph.closes[rule].tolist())
                for rule, nodes in graph.opens.items()
            ],
        )

    def restored(self) -> Graph:
        """The graph, once it is known to give the guarantees that `Graph` lists."""
        self._check_indices()
        self._check_structure()
        return Graph(
            self.actions,
            self.node_count,
            self.arc_action,
            self.arc_entry,
            self.arc_exit,
            tuple(self.contexts[index] for index in self.arc_context),
            self.link_source,
            self.link_target,
            self.link_weight,
            {rule.name: np.array(rule.opens, dtype=np.int64) for rule in self.rules},
            {rule.name: np.array(rule.closes, dtype=np.int64) for rule in self.rules},
        )

    def _check_indices(self) -> None:
        """Kernels follow these indices unchecked."""
        nodes, arcs, links = self.node_count, self.arc_action.size, self.link_source.size
        require(arcs > 0 and nodes <= 2 * (arcs + links) + 2, "size of the graph")
        for what, indices, length, beyond in (
            ("actions of arcs", self.arc_action, arcs, len(self.actions)),
            ("rules of arcs", self.arc_context, arcs, len(self.contexts)),
            ("entries of arcs", self.arc_entry, arcs, nodes - 1),
            ("exits of arcs", self.arc_exit, arcs, nodes),
            ("sources of links", self.link_source, links, nodes),
            ("targets of links", self.link_target, links, nodes),
        ):
            require_shape(indices, (length,), what)
            require_within(indices, 0, beyond, what)
        require_shape(self.link_weight, (links,), "weights of links")
        require_within(self.link_weight, -_LARGEST_LOG, _LARGEST_LOG, "weights of links")
        marked = (node for rule in self.rules for node in (*rule.opens, *rule.closes))
        require(max(marked, default=0) < nodes, "nodes of rules")

    def _check_structure(self) -> None:
        source, target = self.link_source, self.link_target
        require((source < target).all() and (np.diff(source) >= 0).all(), "order of links")
        for arc_ends, link_ends in ((self.arc_entry, source), (self.arc_exit, target)):
            distinct = len(np.unique(arc_ends)) == len(arc_ends)
            require(distinct and not np.isin(arc_ends, link_ends).any(), "nodes of arcs")
        require(0 not in self.arc_exit, "start of the graph")
        rules = {rule.name for rule in self.rules}
        require(all(rules.issuperset(context) for context in self.contexts), "rules of arcs")


@dataclass(frozen=True, eq=False)
class StoredTask:
    """The fields of a `Task`, with its grammar as text."""

    actions: tuple[str, ...]
    grammar: str
    graph: StoredGraph
    rates: DeviationRates
    timing: TaskTiming
    phases: Annotated[int, Meta(ge=1, le=MAX_PHASES)]
    examples: dict[str, Count]
    notes: tuple[str, ...]
    settings: ParseSettings
    stride: Annotated[int, Meta(ge=1, le=1024)]

    @classmethod
    def of(cls, task: Task) -> Self:
        """The stored form of `task`."""
        return cls(
            task.actions,
            task.grammar_text,
            StoredGraph.of(task.graph),
            task.rates,
            task.timing,
            task.phases,
            dict(task.examples),
            task.notes,
            task.settings,
            task.stride,
        )

    def restored(self) -> Task:
        """The task, once its parts are known to speak of the same actions."""
        actions, timing, graph = self.actions, self.timing, self.graph.restored()
        require(sorted(actions) == sorted([*timing.lengths, BACKGROUND]), "list of actions")
        require(set(graph.actions) <= set(actions) and UNKNOWN not in actions, "list of actions")
        require(timing.gap_rates.keys() == timing.lengths.keys(), "rates of gaps")
        require(set(graph.rules).isdisjoint(actions), "list of rules")
        rates = self.rates
        require(max(rates.repeat + rates.jump, rates.skip + rates.swap) < 1, "rates of deviation")
        return Task(
            actions,
            self.grammar,
            graph,
            self.rates,
            timing,
            self.phases,
            self.examples,
            self.notes,
            self.settings,
            self.stride,
        )
