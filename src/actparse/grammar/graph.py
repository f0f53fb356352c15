"""The weighted graph that a grammar compiles to, and that the engine runs on."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.errors import UsageError
from actparse.grammar.traversal import reachable


@dataclass(frozen=True, eq=False)
class Graph:
    """A weighted automaton. An arc is one use of an action; a link is a move that takes no time.

    Get one from `Grammar.graph` or `learn_weights`. Nodes are moments between steps, and
    `GraphBuilder` guarantees that:

    - an arc is the only way out of its entry node and the only way into its exit node;
    - every link goes to a higher node number, and links are sorted by source;
    - node 0 is the start and has no way in; the last node is the end and has no way out;
    - an occurrence of a rule begins at one of its `opens` nodes and finishes at one of its
      `closes` nodes, and no node is both for one rule.

    So every timing query is a sum of the probabilities of being at certain nodes.

    Attributes
    ----------
    actions : tuple of str
        The names that `arc_action` indexes.
    node_count : int
        Nodes are numbered from 0.
    arc_action, arc_entry, arc_exit : (arcs,) int array
        Each arc's action, and the nodes before and after it.
    arc_rules : tuple of tuple of str
        The rules around each arc, outermost first.
    link_source, link_target : (links,) int array
        The nodes that each link joins.
    link_weight : (links,) array
        Natural logs of the links' weights.
    opens, closes : mapping of str to int array
        By rule, the nodes at which it starts and ends.
    """

    actions: tuple[str, ...]
    node_count: int
    arc_action: Ints
    arc_entry: Ints
    arc_exit: Ints
    arc_rules: tuple[tuple[str, ...], ...]
    link_source: Ints
    link_target: Ints
    link_weight: Floats
    opens: Mapping[str, Ints]
    closes: Mapping[str, Ints]

    @property
    def final(self) -> int:
        """The node at which the task is over."""
        return self.node_count - 1

    @property
    def rules(self) -> tuple[str, ...]:
        """The names of the rules."""
        return tuple(self.opens)

    @cached_property
    def members(self) -> dict[str, Ints]:
        """The arcs of each action, and the arcs inside each rule."""
        found: dict[str, list[int]] = {name: [] for name in (*self.actions, *self.opens)}
        for arc, (action, rules) in enumerate(zip(self.arc_action, self.arc_rules, strict=True)):
            for name in {self.actions[action], *rules}:
                found[name].append(arc)
        return {name: np.array(arcs, dtype=np.int64) for name, arcs in found.items()}

    def arcs_of(self, name: str) -> Ints:
        """`members[name]`, with a clear error for a name that the grammar lacks."""
        if name not in self.members:
            close = difflib.get_close_matches(str(name), self.members, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else "See its actions and rules."
            raise UsageError(f"The grammar has no action or rule named {name!r}. {hint}")
        return self.members[name]

    def first_nodes(self, name: str) -> Ints:
        """The nodes at which an action or rule starts."""
        return self.opens[name] if name in self.opens else self.arc_entry[self.members[name]]

    def last_nodes(self, name: str) -> Ints:
        """The nodes at which an action or rule ends."""
        return self.closes[name] if name in self.closes else self.arc_exit[self.members[name]]

    @cached_property
    def edges(self) -> tuple[Ints, Ints]:
        """The source and the target node of each link, and then of each arc."""
        return np.append(self.link_source, self.arc_entry), np.append(
            self.link_target, self.arc_exit
        )

    def following(self, nodes: Ints, *, stop: Ints | None = None) -> Bools:
        """Which nodes lie one or more edges after `nodes`, going no further than `stop`."""
        source, target = self.edges
        next_nodes = target[np.isin(source, nodes, kind="table")]
        if stop is not None:
            passable = ~np.isin(source, stop)
            source, target = source[passable], target[passable]
        return reachable(self.node_count, source, target, next_nodes)

    def repeats(self, name: str) -> bool:
        """Whether an action or rule can occur more than once."""
        if name not in self._repeats:
            first = self.first_nodes(name)
            self._repeats[name] = bool(self.following(first)[first].any())
        return self._repeats[name]

    @cached_property
    def _repeats(self) -> dict[str, bool]:
        return {}

    def normalised(self) -> Graph:
        """The graph with the links out of each node summing to 1."""
        totals = np.full(self.node_count, -np.inf)
        np.logaddexp.at(totals, self.link_source, self.link_weight)
        return replace(self, link_weight=self.link_weight - totals[self.link_source])
