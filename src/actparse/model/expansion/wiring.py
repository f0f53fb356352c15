"""Expanding a grammar's graph into one that real people can follow.

Each step of the grammar becomes phases in series, with a pause that resumes it. Background may come
between steps, after the rules that end there have closed and before the next ones open. A step can
be skipped or repeated, and one hub joins every step to every other.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from actparse.arrays import Ints
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.grammar.builder import GraphBuilder
from actparse.grammar.graph import Graph
from actparse.model.expansion.plan import ArcKind, ArcRole, CycleEnding, ExpansionPlan

Context = tuple[str, ...]

_RESTART_RATE = 0.001
_OUTSIDE_SHARE = 0.5


class WiredGraph(NamedTuple):
    """The engine's graph, with each of its steps' role."""

    graph: Graph
    roles: tuple[ArcRole, ...]


class _Stage(Enum):
    """Where a path is between two steps. Each node of the grammar gets a copy per stage."""

    BEFORE_GAP = auto()
    AFTER_GAP = auto()
    AFTER_SKIP = auto()


class _Place(NamedTuple):
    node: int
    stage: _Stage
    # A cycle with no step yet cannot end, or the graph would have a loop that takes no time.
    fresh: bool = False


def wire(plan: ExpansionPlan) -> WiredGraph:
    """The engine's graph. Steps are numbered alike whatever the plan's rates and ending are."""
    return _Wirer(plan).wire()


class _Wirer:
    def __init__(self, plan: ExpansionPlan) -> None:
        self.plan = plan
        self.grammar = graph = plan.graph
        self.builder = GraphBuilder(rules=(*graph.rules, *plan.parts, BACKGROUND, UNKNOWN))
        self.roles: list[ArcRole] = []
        self.step_from = {int(node): step for step, node in enumerate(graph.arc_entry)}
        self.links_from = np.searchsorted(graph.link_source, np.arange(graph.node_count + 1))
        self.opened, self.closed = _by_node(graph.opens), _by_node(graph.closes)
        self.gap_rates, self.next_actions = _look_ahead(graph, plan.gap_rates)
        self.top = _around_all(graph.arc_rules)
        self.finished, self.beginning = self.builder.node(), self.builder.node()
        self.leaving = {self.top: self.builder.node()}
        self.entering = {self.top: self.builder.node()}
        self.places: dict[_Place, int] = {}
        self.waiting: deque[tuple[_Place, Context]] = deque()
        self.entries: list[int] = []

    def wire(self) -> WiredGraph:
        for step in range(len(self.grammar.arc_action)):
            self._grammar_step(step)
        self._hub()
        self._cycle()
        while self.waiting:
            self._leave(*self.waiting.popleft())
        return WiredGraph(self.builder.build(), tuple(self.roles))

    def _grammar_step(self, step: int) -> None:
        link, rates = self.builder.link, self.plan.rates
        context = self.grammar.arc_rules[step]
        action = self.grammar.actions[self.grammar.arc_action[step]]
        first, last = self._action(action, context)
        self.entries.append(first)
        onward = _Place(int(self.grammar.arc_exit[step]), _Stage.BEFORE_GAP)
        link(last, self._place(onward, context), 1 - rates.repeat - rates.jump)
        link(last, first, rates.repeat)
        link(last, self._way_out(context), rates.jump)
        link(self._way_in(context), first, 1 / len(self.grammar.arc_action))

    def _action(self, action: str, context: Context) -> tuple[int, int]:
        """One occurrence of `action`, as a rule of that name. Returns its first and last nodes."""
        link, parts = self.builder.link, self.plan.parts.get(action, 1)
        inside = (*context, action)
        first, last = self.builder.opening(action), self.builder.closing(action)
        roles = [ArcRole(ArcKind.PHASE, action, part, parts) for part in range(parts)]
        if action == BACKGROUND:
            roles = [ArcRole(ArcKind.GAP)]
        phases = [self._step(role, inside) for role in roles]
        link(first, phases[0][0])
        link(phases[-1][1], last)
        pausing = 0.0
        if self.plan.pauses and parts > 1:
            pausing = self.plan.rates.pause
            stop, resume = self._step(ArcRole(ArcKind.PAUSE, action), inside)
            for (_, done), (following, _) in pairwise(phases):
                link(done, stop, pausing)
                link(resume, following, 1 / (parts - 1))
        for (_, done), (following, _) in pairwise(phases):
            link(done, following, 1 - pausing)
        return first, last

    def _step(self, role: ArcRole, rules: Context) -> tuple[int, int]:
        self.roles.append(role)
        return self.builder.arc(role.name, rules)

    def _wrapped(self, role: ArcRole, rule: str, context: Context) -> tuple[int, int]:
        first, last = self.builder.opening(rule), self.builder.closing(rule)
        entry, exit_ = self._step(role, (*context, rule))
        self.builder.link(first, entry)
        self.builder.link(exit_, last)
        return first, last

    def _maybe_background(self, node: int, role: ArcRole, rate: float, context: Context) -> int:
        """The node reached from `node` after optional background."""
        first, last = self._wrapped(role, BACKGROUND, context)
        after = self.builder.node()
        self.builder.link(node, first, rate)
        self.builder.link(last, after)
        self.builder.link(node, after, 1 - rate)
        return after

    def _place(self, place: _Place, context: Context = ()) -> int:
        if place not in self.places:
            self.places[place] = self.builder.node()
            self.waiting.append((place, context))
        return self.places[place]

    def _leave(self, place: _Place, context: Context) -> None:
        """Wire what happens at one copy of a node of the grammar, and the ways on from it."""
        link, (node, stage, fresh) = self.builder.link, place
        here = self._closing(self.places[place], self.closed[node])
        if node == self.grammar.final:
            link(here, self.finished, 0.0 if fresh else 1.0)
            return
        context = tuple(rule for rule in context if rule not in self.closed[node])
        if stage is _Stage.BEFORE_GAP and (self.opened[node] or node in self.step_from):
            here, stage = self._gap(here, node, context), _Stage.AFTER_GAP
        here = self._opening(here, self.opened[node])
        if node in self.step_from:
            step = self.step_from[node]
            skip = 0.0 if stage is _Stage.AFTER_SKIP else self.plan.rates.skip
            link(here, self.entries[step], 1 - skip)
            if skip:
                past = _Place(int(self.grammar.arc_exit[step]), _Stage.AFTER_SKIP, fresh)
                link(here, self._place(past), skip)
        for index in range(self.links_from[node], self.links_from[node + 1]):
            onward = _Place(int(self.grammar.link_target[index]), stage, fresh)
            link(here, self._place(onward, context), np.exp(self.grammar.link_weight[index]))

    def _gap(self, here: int, node: int, context: Context) -> int:
        if not self.gap_rates[node]:
            return here
        role = ArcRole(ArcKind.GAP, self.next_actions[node])
        return self._maybe_background(here, role, self.gap_rates[node], context)

    def _hub(self) -> None:
        """Between two steps that the grammar does not join: background, and steps it lacks."""
        link, top = self.builder.link, self.top
        gap_rate = max(float(np.mean(list(self.plan.gap_rates.values()))), 0.05)
        choice = self._maybe_background(self.leaving[top], ArcRole(ArcKind.GAP), gap_rate, top)
        onward, stopping, starting = (self.builder.node() for _ in range(3))
        giving_up = 1 / (len(self.entries) + 1)
        link(choice, onward, 1 - giving_up)
        link(choice, stopping, giving_up)
        link(self._closing(stopping, top), self.finished)
        link(self.beginning, starting, self.plan.rates.jump)
        link(self._opening(starting, top), onward)
        link(onward, self.entering[top], 1 - _OUTSIDE_SHARE)
        lacking = [action for action in self.plan.parts if action not in self.grammar.actions]
        outsiders = [self._action(action, top) for action in lacking]
        outsiders.append(self._wrapped(ArcRole(ArcKind.UNKNOWN, UNKNOWN), UNKNOWN, top))
        for first, last in outsiders:
            link(onward, first, _OUTSIDE_SHARE / len(outsiders))
            link(last, self.leaving[top])

    def _cycle(self) -> None:
        """Idle time, the task, and idle time again before the end or the next cycle."""
        link, builder, idle_rate = self.builder.link, self.builder, self.plan.idle_rate
        first, last = self._wrapped(ArcRole(ArcKind.IDLE), BACKGROUND, ())
        link(builder.start, first, idle_rate)
        link(builder.start, self.beginning, 1 - idle_rate)
        start = self._place(_Place(0, _Stage.AFTER_GAP, fresh=True))
        link(self.beginning, start, 1 - self.plan.rates.jump)
        if self.plan.ending is CycleEnding.ENDS:
            link(last, self.beginning)
            link(self.finished, builder.final)
            return
        restart = 1.0 if self.plan.ending is CycleEnding.RESTARTS else _RESTART_RATE
        link(self.finished, first, idle_rate)
        for node, share in ((self.finished, 1 - idle_rate), (last, 1.0)):
            link(node, self.beginning, share * restart)
            link(node, builder.final, share * (1 - restart))

    def _way_out(self, context: Context) -> int:
        """The node from which a jump closes the rules of `context` and reaches the hub."""
        if context not in self.leaving:
            self.leaving[context] = self.builder.closing(context[-1])
            self.builder.link(self.leaving[context], self._way_out(context[:-1]))
        return self.leaving[context]

    def _way_in(self, context: Context) -> int:
        """The node at which a jump from the hub has opened the rules of `context`."""
        if context not in self.entering:
            self.entering[context] = self.builder.opening(context[-1])
            self.builder.link(self._way_in(context[:-1]), self.entering[context])
        return self.entering[context]

    def _opening(self, node: int, rules: Sequence[str]) -> int:
        for rule in rules:
            self.builder.link(node, node := self.builder.opening(rule))
        return node

    def _closing(self, node: int, rules: Sequence[str]) -> int:
        for rule in rules:
            self.builder.link(node, node := self.builder.closing(rule))
        return node


def _around_all(contexts: Sequence[Context]) -> Context:
    depths = map(set, zip(*contexts, strict=False))
    return tuple(rules.pop() for rules in takewhile(lambda rules: len(rules) == 1, depths))


def _by_node(marks: Mapping[str, Ints]) -> dict[int, list[str]]:
    rules: dict[int, list[str]] = defaultdict(list)
    for rule, nodes in marks.items():
        for node in nodes.tolist():
            rules[node].append(rule)
    return rules


def _look_ahead(graph: Graph, gap_rates: Mapping[str, float]) -> tuple[list[float], list[str]]:
    """For each node, the chance of a gap before the next step, and the likeliest next action."""
    rates = [0.0] * graph.node_count
    likeliest = [(0.0, BACKGROUND)] * graph.node_count
    for node, action in zip(graph.arc_entry.tolist(), graph.arc_action.tolist(), strict=True):
        rates[node] = gap_rates.get(graph.actions[action], 0.0)
        likeliest[node] = (1.0, graph.actions[action])
    shares = np.exp(graph.link_weight)
    shares /= np.bincount(graph.link_source, shares)[graph.link_source]
    links = zip(
        graph.link_source.tolist(), graph.link_target.tolist(), shares.tolist(), strict=True
    )
    for source, target, share in reversed(list(links)):
        rates[source] += share * rates[target]
        chance, action = likeliest[target]
        likeliest[source] = max(likeliest[source], (share * chance, action))
    return rates, [action for _, action in likeliest]
