"""Expanding a grammar's graph into one that real people can follow.

Each arc of the grammar becomes phases in series, with a pause that resumes it. Background may come
between steps, after the rules that end there have closed and before the next ones open. A step can
be skipped, repeated or swapped with the next, and one hub joins every step to every other.

In the lean expansion of a large grammar, the steps that can come next share one gap, and the nodes
that only pass a path on get no copies.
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
from actparse.model.expansion.background import allow_background
from actparse.model.expansion.roles import ArcKind, ArcRole
from actparse.model.expansion.size import is_lean
from actparse.model.expansion.swaps import Swap, likely_swaps
from actparse.model.task.task import Task

# The rules that are open at some place in a graph, outermost first.
Context = tuple[str, ...]


class CycleEnding(Enum):
    """What follows the task's last step."""

    MAY_RESTART = auto()
    RESTARTS = auto()
    ENDS = auto()


def wire(task: Task, ending: CycleEnding, *, pauses: bool) -> tuple[Graph, tuple[ArcRole, ...]]:
    """The engine's graph, and each arc's role. The arcs do not depend on the rates or `ending`."""
    return _Expander(task, ending, pauses).build()


class _Stage(Enum):
    """Where a path is between two steps. Each node of the grammar gets a copy per stage."""

    BEFORE_GAP = auto()
    AFTER_GAP = auto()
    AFTER_SKIP = auto()


class _NodeCopy(NamedTuple):
    node: int
    stage: _Stage
    # A cycle with no step yet cannot end, or the graph would have a loop that takes no time.
    fresh: bool = False
    # The second step of this pair has been done, and the first is owed.
    swap: Swap | None = None


class _Expander:
    def __init__(self, task: Task, ending: CycleEnding, pauses: bool) -> None:
        self.ending, self.pauses, self.lean = ending, pauses, is_lean(task)
        self.rates, self.timing, self.settings = task.rates, task.timing, task.settings
        self.grammar = graph = task.graph
        self.phases = _count_phases(task, pauses and not self.lean)
        self.builder = GraphBuilder(rules=(*graph.rules, *self.phases, BACKGROUND, UNKNOWN))
        self.roles: list[ArcRole] = []
        self.arc_from = {int(node): arc for arc, node in enumerate(graph.arc_entry)}
        self.links_from = np.searchsorted(graph.link_source, np.arange(graph.node_count + 1))
        self.opened, self.closed = _by_node(graph.opens), _by_node(graph.closes)
        self.gap_rates, self.next_actions = _look_ahead(graph, task.timing.gap_rates)
        self.top = _around_all(graph.arc_rules)
        self.finished, self.beginning = self.builder.node(), self.builder.node()
        self.leaving = {self.top: self.builder.node()}
        self.entering = {self.top: self.builder.node()}
        self.copies: dict[_NodeCopy, int] = {}
        self.waiting: deque[tuple[_NodeCopy, Context]] = deque()
        self.entries: list[int] = []
        self.swaps = {} if self.lean else likely_swaps(graph, self.settings.swaps_per_arc)
        self.early_entries: dict[Swap, int] = {}

    def build(self) -> tuple[Graph, tuple[ArcRole, ...]]:
        for arc in range(len(self.grammar.arc_action)):
            self._grammar_arc(arc)
        for swaps in self.swaps.values():
            for swap in swaps:
                self._early_step(swap)
        self._hub()
        self._cycle()
        while self.waiting:
            self._leave(*self.waiting.popleft())
        return self.builder.build(), tuple(self.roles)

    def _grammar_arc(self, arc: int) -> None:
        """The arc's step, and the ways to go on from it, to repeat it and to jump."""
        link, rates = self.builder.link, self.rates
        context, action = self.grammar.arc_rules[arc], self._action(arc)
        first, last = self._step(action, context)
        self.entries.append(first)
        onward = _NodeCopy(self._after(arc), _Stage.BEFORE_GAP)
        link(last, self._copy(onward, context), 1 - rates.repeat - rates.jump)
        link(last, first, rates.repeat)
        link(last, self._way_out(context), rates.jump)
        link(self._way_in(context), first, 1 / len(self.grammar.arc_action))

    def _early_step(self, swap: Swap) -> None:
        """The second step of a pair, done in the place of the first."""
        context = self.grammar.arc_rules[swap.first]
        first, last = self._step(self._action(swap.second), context, spare=True)
        self.early_entries[swap] = first
        onward = _NodeCopy(int(self.grammar.arc_exit[swap.first]), _Stage.BEFORE_GAP, swap=swap)
        self.builder.link(last, self._copy(onward, context))

    def _late_step(self, here: int, swap: Swap) -> None:
        """The first step of a pair, done in the place of the second."""
        context = self.grammar.arc_rules[swap.second]
        first, last = self._step(self._action(swap.first), context, spare=True)
        self.builder.link(here, first)
        onward = _NodeCopy(int(self.grammar.arc_exit[swap.second]), _Stage.BEFORE_GAP)
        self.builder.link(last, self._copy(onward, context))

    def _after(self, arc: int) -> int:
        """The grammar's node after an arc."""
        node = int(self.grammar.arc_exit[arc])
        if self.lean and self._is_plain(node) and len(links := self._links(node)) == 1:
            certain = not self.grammar.link_weight[links[0]]
            return int(self.grammar.link_target[links[0]]) if certain else node
        return node

    def _links(self, node: int) -> range:
        return range(self.links_from[node], self.links_from[node + 1])

    def _is_plain(self, node: int) -> bool:
        return not (self.opened.get(node) or self.closed.get(node))

    def _leads_to_steps(self, node: int) -> bool:
        """Whether every link from `node` begins a step or a rule, and ends nothing."""
        return all(
            (target in self.arc_from or self.opened.get(target)) and not self.closed.get(target)
            for target in self.grammar.link_target[self._links(node)].tolist()
        )

    def _action(self, arc: int) -> str:
        return self.grammar.actions[self.grammar.arc_action[arc]]

    def _step(self, action: str, context: Context, *, spare: bool = False) -> tuple[int, int]:
        """One step of `action`, as a rule of that name. Returns its first and last nodes."""
        link, count = self.builder.link, self.phases.get(action, 1)
        inside = (*context, action)
        first, last = self.builder.opening(action), self.builder.closing(action)
        roles = [ArcRole(ArcKind.PHASE, action, phase, count, spare) for phase in range(count)]
        if action == BACKGROUND:
            roles = [ArcRole(ArcKind.GAP)]
        phases = [self._arc(role, inside) for role in roles]
        link(first, phases[0][0])
        link(phases[-1][1], last)
        pausing = 0.0
        if self.pauses and count > 1 and not spare:
            pausing = self.rates.pause
            stop, resume = self._arc(ArcRole(ArcKind.PAUSE, action), inside)
            for (_, done), (following, _) in pairwise(phases):
                link(done, stop, pausing)
                link(resume, following, 1 / (count - 1))
        for (_, done), (following, _) in pairwise(phases):
            link(done, following, 1 - pausing)
        return first, last

    def _arc(self, role: ArcRole, rules: Context) -> tuple[int, int]:
        self.roles.append(role)
        return self.builder.arc(role.name, rules)

    def _lone_arc(self, role: ArcRole, context: Context) -> tuple[int, int]:
        """One arc, inside a rule named after its label. Returns the rule's first and last nodes."""
        first, last = self.builder.opening(role.label), self.builder.closing(role.label)
        entry, exit_ = self._arc(role, (*context, role.label))
        self.builder.link(first, entry)
        self.builder.link(exit_, last)
        return first, last

    def _gap(
        self, node: int, action: str, rate: float, context: Context, *, spare: bool = False
    ) -> int:
        """The node reached from `node` after the background that may precede `action`."""
        if not rate:
            return node
        background = self._lone_arc(ArcRole(ArcKind.GAP, action, spare=spare), context)
        return allow_background(self.builder, node, background, rate)

    def _copy(self, copy: _NodeCopy, context: Context = ()) -> int:
        if copy not in self.copies:
            self.copies[copy] = self.builder.node()
            self.waiting.append((copy, context))
        return self.copies[copy]

    def _leave(self, copy: _NodeCopy, context: Context) -> None:
        """Wire what happens at one copy of a node of the grammar, and the ways on from it."""
        link, (node, stage, fresh, swap) = self.builder.link, copy
        here = self._closing(self.copies[copy], self.closed[node])
        if node == self.grammar.final:
            link(here, self.finished, 0.0 if fresh else 1.0)
            return
        context = tuple(rule for rule in context if rule not in self.closed[node])
        begins = self.opened[node] or node in self.arc_from
        if stage is _Stage.BEFORE_GAP and (begins or (self.lean and self._leads_to_steps(node))):
            action, rate = self.next_actions[node], self.gap_rates[node]
            here = self._gap(here, action, rate, context, spare=swap is not None)
            stage = _Stage.AFTER_GAP
        here = self._opening(here, self.opened[node])
        if node in self.arc_from and swap:
            self._late_step(here, swap)
        elif node in self.arc_from:
            self._enter(here, self.arc_from[node], stage, fresh)
        direct = self.lean and stage is not _Stage.BEFORE_GAP
        for index in self._links(node):
            onward = _NodeCopy(int(self.grammar.link_target[index]), stage, fresh, swap)
            chance = np.exp(self.grammar.link_weight[index])
            if direct and onward.node in self.arc_from and self._is_plain(onward.node):
                self._enter(here, self.arc_from[onward.node], stage, fresh, chance)
            elif not swap:
                link(here, self._copy(onward, context), chance)
            elif onward.node in swap.between:
                link(here, self._copy(onward, context))

    def _enter(self, here: int, arc: int, stage: _Stage, fresh: bool, share: float = 1.0) -> None:
        """Do the step, skip it or swap it. Leaving out two steps in a row takes a jump."""
        skip = 0.0 if stage is _Stage.AFTER_SKIP else self.rates.skip
        swaps = {swap: self.rates.swap * swap.chance for swap in self.swaps.get(arc, ())}
        self.builder.link(here, self.entries[arc], share * (1 - skip - sum(swaps.values())))
        for swap, chance in swaps.items():
            self.builder.link(here, self.early_entries[swap], share * chance)
        if skip:
            past = _NodeCopy(self._after(arc), _Stage.AFTER_SKIP, fresh)
            self.builder.link(here, self._copy(past), share * skip)

    def _hub(self) -> None:
        """Between two steps that the grammar does not join: background, and steps it lacks."""
        link, top, outside = self.builder.link, self.top, self.settings.outside_share
        gap_rate = float(np.mean(list(self.timing.gap_rates.values())))
        gap_rate = max(gap_rate, self.settings.least_jump_gap_rate)
        choice = self._gap(self.leaving[top], BACKGROUND, gap_rate, top)
        onward, stopping, starting = (self.builder.node() for _ in range(3))
        giving_up = 1 / (len(self.entries) + 1)
        link(choice, onward, 1 - giving_up)
        link(choice, stopping, giving_up)
        link(self._closing(stopping, top), self.finished)
        link(self.beginning, starting, self.rates.jump)
        link(self._opening(starting, top), onward)
        link(onward, self.entering[top], 1 - outside)
        lacking = [action for action in self.phases if action not in self.grammar.actions]
        outsiders = [self._step(action, top) for action in lacking]
        outsiders.append(self._lone_arc(ArcRole(ArcKind.UNKNOWN, UNKNOWN), top))
        for first, last in outsiders:
            link(onward, first, outside / len(outsiders))
            link(last, self.leaving[top])

    def _cycle(self) -> None:
        """Idle time, the task, and idle time again before the end or the next cycle."""
        link, builder, idle_rate = self.builder.link, self.builder, self.timing.idle_rate
        first, last = self._lone_arc(ArcRole(ArcKind.IDLE), ())
        link(builder.start, first, idle_rate)
        link(builder.start, self.beginning, 1 - idle_rate)
        start = self._copy(_NodeCopy(0, _Stage.AFTER_GAP, fresh=True))
        link(self.beginning, start, 1 - self.rates.jump)
        if self.ending is CycleEnding.ENDS:
            link(last, self.beginning)
            link(self.finished, builder.final)
            return
        restart = 1.0 if self.ending is CycleEnding.RESTARTS else self.settings.restart_rate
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


def _count_phases(task: Task, pauses: bool) -> dict[str, int]:
    """The phases of every action but background, in the grammar or not."""
    # A pause comes between phases, so a step needs two even if its scores have one.
    wanted = max(task.phases, 2) if pauses else task.phases
    return {
        action: int(np.clip(length.median // task.settings.shortest_phase, 1, wanted))
        for action, length in task.lengths.items()
    }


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
