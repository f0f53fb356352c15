"""What a graph's arcs are called, where one action may take several arcs in series."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.data.segments import UNKNOWN, Segment
from actparse.grammar.graph import Graph


@dataclass(frozen=True, eq=False)
class ArcLabels:
    """The arrays have one entry per arc."""

    actions: tuple[str, ...]
    rules: tuple[str, ...]
    action: Ints  # an index into `actions`; one past the last is an unknown arc
    joins: Bools  # the arc goes on with the same action's occurrence just before it
    done_before: Floats  # the share of the action that is done when the arc begins
    share: Floats  # the share of the action that the arc is

    @classmethod
    def plain(cls, graph: Graph) -> Self:
        """Each arc is one whole occurrence of its action."""
        nothing = np.zeros(len(graph.arc_action))
        return cls(graph.actions, graph.rules, graph.arc_action, nothing > 0, nothing, nothing + 1)

    def label(self, action: int) -> str:
        """The name of an entry of `action`."""
        return self.actions[action] if action < len(self.actions) else UNKNOWN

    def segments(self, path: Iterable[Iterable[int]]) -> list[Segment]:
        """Rows of (arc, start, end) as occurrences of actions."""
        segments: list[Segment] = []
        for arc, start, end in path:
            label = self.label(self.action[arc])
            if segments and self.joins[arc] and segments[-1].label == label:
                start = segments.pop().start
            segments.append(Segment(label, start, end))
        return segments
