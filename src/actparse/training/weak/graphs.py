"""The plain graphs on which recordings are aligned: phases and background, but no deviations."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from actparse.data.segments import BACKGROUND
from actparse.grammar.builder import GraphBuilder
from actparse.grammar.graph import Graph
from actparse.inference.arc_labels import ArcLabels

# Background before the first step and after the last has a length of its own.
MARGIN = "margin"
_MARGIN_SHARE = 0.9
# Of a mark being in the same step as the one before it, and of a grammar starting over.
_RARE = 0.01


class PhaseGraph(NamedTuple):
    """A graph whose actions are `column_names`, and the steps that its arcs make."""

    graph: Graph
    labels: ArcLabels


def column_names(actions: Sequence[str], phases: int) -> list[str]:
    """A name for each action's phases, in the order of `targets.phase_classes`, and the margin."""
    return [*map(str, range(len(actions) * phases)), MARGIN]


class StepGraphs:
    """Builds orders of steps. `gap_share` is the chance of background between two of them."""

    def __init__(self, actions: Sequence[str], phases: int, gap_share: float) -> None:
        self._actions, self._phases, self._gap_share = tuple(actions), phases, gap_share
        self._places = {action: place for place, action in enumerate(actions)}

    def chain(self, steps: Sequence[str], *, merges: bool = False) -> PhaseGraph:
        """These steps in this order. With `merges`, neighbours of one action may be one step."""
        builder, first, last = self._begin()
        before = first
        for place, step in enumerate(steps):
            entry, exit_ = self._step(builder, step)
            builder.link(self._gap(builder, before) if place else before, entry)
            builder.link(exit_, after := builder.node())
            if merges and place and step == steps[place - 1]:
                builder.link(before, after, _RARE)
            before = after
        builder.link(before, last)
        return self._finish(builder)

    def bigram(self, orders: Sequence[Sequence[str]], jump: float) -> PhaseGraph:
        """Any order, weighted by which step follows which in `orders`, and else by `jump`."""
        builder, first, last = self._begin()
        steps = [action for action in self._actions if action != BACKGROUND]
        entries: dict[str | None, int] = {None: last}
        exits: dict[str | None, int] = {None: first}
        for step in steps:
            entries[step], exit_ = self._step(builder, step)
            exits[step] = self._gap(builder, exit_)
        pairs = Counter(pair for order in orders for pair in pairwise([None, *order, None]))
        totals = Counter(before for before, _ in pairs.elements())
        for (before, after), count in pairs.items():
            builder.link(exits[before], entries[after], (1 - jump) * count / totals[before])
        anywhere = builder.node()
        for action, entry in entries.items():
            builder.link(exits[action], anywhere, jump if totals[action] else 1.0)
            builder.link(anywhere, entry, 1 / len(entries))
        return self._finish(builder)

    def following(self, grammar: Graph) -> PhaseGraph:
        """The orders of a grammar, once or over and over."""
        builder, first, last = self._begin()
        nodes = [builder.node() for _ in range(grammar.node_count)]
        links = zip(grammar.link_source, grammar.link_target, grammar.link_weight, strict=True)
        for source, target, weight in links:
            builder.link(nodes[source], nodes[target], math.exp(weight))
        arcs = zip(grammar.arc_action, grammar.arc_entry, grammar.arc_exit, strict=True)
        for action, before, after in arcs:
            entry, exit_ = self._step(builder, grammar.actions[action])
            builder.link(nodes[before], entry)
            builder.link(self._gap(builder, exit_), nodes[after])
        builder.link(first, nodes[0])
        builder.link(nodes[-1], last)
        if grammar.following(np.zeros(1, int), stop=grammar.arc_entry)[-1]:
            return self._finish(builder)
        builder.link(nodes[-1], nodes[0], _RARE)
        return self._finish(builder)

    def _begin(self) -> tuple[GraphBuilder, int, int]:
        builder = GraphBuilder(column_names(self._actions, self._phases))
        first, last = self._optional(builder, builder.start, MARGIN, _MARGIN_SHARE), builder.node()
        builder.link(self._optional(builder, last, MARGIN, _MARGIN_SHARE), builder.final)
        return builder, first, last

    def _step(self, builder: GraphBuilder, action: str) -> tuple[int, int]:
        first, count = self._places[action] * self._phases, self._phases
        arcs = [builder.arc(str(first + n)) for n in range(1 if action == BACKGROUND else count)]
        for before, after in pairwise(arcs):
            builder.link(before[1], after[0])
        return arcs[0][0], arcs[-1][1]

    def _gap(self, builder: GraphBuilder, before: int) -> int:
        column = str(self._places[BACKGROUND] * self._phases)
        return self._optional(builder, before, column, self._gap_share)

    @staticmethod
    def _optional(builder: GraphBuilder, before: int, column: str, share: float) -> int:
        (entry, exit_), after = builder.arc(column), builder.node()
        builder.link(before, entry, share)
        builder.link(exit_, after)
        builder.link(before, after, 1 - share)
        return after

    def _finish(self, builder: GraphBuilder) -> PhaseGraph:
        graph, background = builder.build(), self._places[BACKGROUND]
        action, phase = np.divmod(graph.arc_action, self._phases)
        action[action == len(self._actions)] = background
        idle = action == background
        share = np.where(idle, 1.0, 1 / self._phases)
        labels = ArcLabels(self._actions, (), action, idle | (phase > 0), phase * share, share)
        return PhaseGraph(graph, labels)
