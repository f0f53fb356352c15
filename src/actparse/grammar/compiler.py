"""Rules to a `Graph`.

Each expression is compiled for the node that follows it, so uses of an action or a rule with the
same future are one and the same.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from actparse.arrays import Ints
from actparse.grammar.analysis import Analysis, too_large
from actparse.grammar.builder import GraphBuilder
from actparse.grammar.graph import Graph
from actparse.grammar.limits import MAX_ARCS, MAX_LINKS, MAX_NODES, MAX_RULE_DEPTH
from actparse.grammar.tree import (
    Action,
    AnyOrder,
    Call,
    Choice,
    Expression,
    LocatedError,
    Place,
    Repeat,
    Series,
    is_helper,
)


class Decision(NamedTuple):
    """A node with several links out. Copies of one decision in the text share a `source`."""

    node: int
    source: tuple[int, int]
    options: tuple[int, ...]  # which option of the source each link takes
    written: bool  # whether the text gives the weights


class CompiledGrammar(NamedTuple):
    """A graph, and where its weights came from."""

    graph: Graph
    decisions: list[Decision]


def compile_rules(
    analysis: Analysis, actions: Iterable[str], rules: Iterable[str]
) -> CompiledGrammar:
    """The graph of checked rules."""
    return _Compiler(analysis, actions, rules).compile()


class _Compiler(GraphBuilder):
    def __init__(self, analysis: Analysis, actions: Iterable[str], rules: Iterable[str]) -> None:
        super().__init__(actions, rules)
        self._analysis = analysis
        self._decisions: list[Decision] = []
        self._action_entries: dict[tuple[str, int], int] = {}
        self._rule_entries: dict[tuple[str, int, bool], int] = {}
        self._bodies: dict[tuple[str, int], int] = {}
        # Bodies wait here, so that long chains of rules need no deep recursion.
        self._pending: deque[tuple[str, int, tuple[str, ...]]] = deque()
        self._inside: tuple[str, ...] = ()
        self._rule = analysis.start
        self._place: Place = None
        self._work = 0

    def compile(self) -> CompiledGrammar:
        self.link(self.start, self._call(Call(self._rule), self.final, tail=False))
        while self._pending:
            self._rule, then, self._inside = self._pending.popleft()
            entry = self._enter(self._analysis.rules[self._rule], then, tail=True)
            self.link(self._bodies[self._rule, then], entry)
        graph = self.build()
        return CompiledGrammar(
            graph, [Decision(self._numbers[d[0]], *d[1:]) for d in self._decisions]
        )

    def _number_in_order(self, merged: list[int], links: list[tuple[int, int, float]]) -> Ints:
        numbers = super()._number_in_order(merged, links)
        self._numbers: list[int] = numbers.tolist()
        return numbers

    def _enter(self, expression: Expression, then: int, tail: bool = False) -> int:
        """The node from which `expression` happens and leads on to `then`."""
        self._work += 1
        if self._work % 1024 == 0:
            self._check_size()
        if isinstance(expression, Action):
            return self._action(expression.name, then)
        if isinstance(expression, Call):
            return self._call(expression, then, tail)
        if isinstance(expression, Series):
            for item in reversed(expression.items):
                then, tail = self._enter(item, then, tail), False
            return then
        if isinstance(expression, Choice):
            return self._choice(expression, then, tail)
        self._place = expression.place
        if isinstance(expression, Repeat):
            return self._repeat(expression, then, tail)
        return self._any_order(expression, then)

    def _check_size(self) -> None:
        if (
            self.arc_count > MAX_ARCS
            or self.node_count > MAX_NODES
            or self.link_count > MAX_LINKS
            or self._work > 4 * MAX_LINKS
        ):
            raise too_large(self._place)

    def _action(self, name: str, then: int) -> int:
        entry = self._action_entries.get((name, then))
        if entry is None:
            entry, exit_ = self.arc(name, self._inside)
            self.link(exit_, then)
            self._action_entries[name, then] = entry
        return entry

    def _body(self, rule: str, then: int, inside: tuple[str, ...]) -> int:
        node = self._bodies.get((rule, then))
        if node is None:
            node = self._bodies[rule, then] = self.node()
            self._pending.append((rule, then, inside))
        return node

    def _call(self, call: Call, then: int, tail: bool) -> int:
        rule = call.name
        if is_helper(rule) or self._inside[-1:] == (rule,):
            return self._body(rule, then, self._inside)
        jump = tail and self._analysis.is_jump(self._rule, rule)
        if (rule, then, jump) not in self._rule_entries:
            self._place = call.place
            opening, closing = self.opening(rule), self.closing(rule)
            self._rule_entries[rule, then, jump] = opening
            if jump:
                self.link(opening, closing)
                self.link(closing, self._body(rule, then, self._inside))
            elif len(self._inside) < MAX_RULE_DEPTH:
                self.link(opening, self._body(rule, closing, (*self._inside, rule)))
                self.link(closing, then)
            else:
                message = f"Rules are nested more than {MAX_RULE_DEPTH} deep. Merge some of them."
                raise LocatedError(message, call.place, limit=True)
        return self._rule_entries[rule, then, jump]

    def _decide(
        self,
        node: int,
        expression: Expression,
        ways: Sequence[tuple[int, int, float]],
        slot: int = 0,
    ) -> int:
        """Link `node` by each of the ways: an option's number, its node and its weight."""
        for _, target, weight in ways:
            self.link(node, target, weight)
        if len(ways) > 1:
            written = isinstance(expression, Choice) and any(expression.weights)
            options = tuple(way[0] for way in ways)
            self._decisions.append(Decision(node, (id(expression), slot), options, written))
        return node

    def _choice(self, expression: Choice, then: int, tail: bool) -> int:
        ways = [
            (index, self._enter(expression.options[index], then, tail), weight)
            for index, weight in enumerate(expression.probabilities)
            if weight > 0
        ]
        return self._decide(self.node(), expression, ways)

    def _repeat(self, expression: Repeat, then: int, tail: bool) -> int:
        body, least, most = expression.body, expression.least, expression.most
        tail = tail and most == 1
        if most is None:
            loop = self.node()
            again = self._enter(body, loop)
            self._decide(loop, expression, [(0, again, 0.5), (1, then, 0.5)])
            node, required = (again, least - 1) if least else (loop, 0)
        else:
            node, required = then, least
            for done in reversed(range(least, most)):
                stop = 1 / (most - done + 1)
                ways = [(0, self._enter(body, node, tail), 1 - stop), (1, then, stop)]
                node = self._decide(self.node(), expression, ways, done)
        for _ in range(required):
            node = self._enter(body, node, tail)
        return node

    def _any_order(self, expression: AnyOrder, then: int) -> int:
        """One node for each set of finished parts, held as a bit mask."""
        parts = expression.parts
        needs = [0] * len(parts)
        unlocks: list[list[int]] = [[] for _ in parts]
        for earlier, later in expression.before:
            needs[later] |= 1 << earlier
            unlocks[earlier].append(later)
        nodes = {0: self.node(), (1 << len(parts)) - 1: then}
        pending = deque([(0, [index for index, need in enumerate(needs) if not need])])
        while pending:
            done, ready = pending.popleft()
            if len(ready) << (len(ready) - 1) > MAX_ARCS:  # they can come in any order
                raise too_large(expression.place)
            ways = []
            for index in ready:
                after = done | 1 << index
                if after not in nodes:
                    nodes[after] = self.node()
                    freed = [later for later in unlocks[index] if not needs[later] & ~after]
                    pending.append((after, [other for other in ready if other != index] + freed))
                ways.append((index, self._enter(parts[index], nodes[after]), 1 / len(ready)))
            self._decide(nodes[done], expression, ways)
        return nodes[0]
