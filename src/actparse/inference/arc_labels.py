"""From a graph's arcs to the user's steps, where one step may take several arcs in series."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.data.segments import UNKNOWN, Segment
from actparse.grammar.graph import Graph


@dataclass(frozen=True, eq=False)
class ArcLabels:
    """Which action each arc of a graph belongs to, and which part of a step it is.

    Parameters
    ----------
    actions, rules : tuple of str
        The names that the user knows.
    action : (arcs,) int array
        An index into `actions`. One past the last stands for an unknown step.
    joins : (arcs,) bool array
        Whether the arc continues the step before it, if that has the same action. Set it for
        later phases and pauses, and for all arcs of an action whose neighbouring steps are one.
    done_before, share : (arcs,) array
        The share of its step that is done when the arc begins, and the share that it is.
    """

    actions: tuple[str, ...]
    rules: tuple[str, ...]
    action: Ints
    joins: Bools
    done_before: Floats
    share: Floats

    @classmethod
    def plain(cls, graph: Graph) -> Self:
        """Each arc is one whole step."""
        zeros = np.zeros(len(graph.arc_action))
        return cls(graph.actions, graph.rules, graph.arc_action, zeros > 0, zeros, zeros + 1)

    def label(self, action: int) -> str:
        """The name of an entry of `action`."""
        return self.actions[action] if action < len(self.actions) else UNKNOWN

    def index(self, label: str) -> int:
        """The entry of `action` that stands for a label. No arc has that of any other name."""
        if label in self.actions:
            return self.actions.index(label)
        return len(self.actions) + (label != UNKNOWN)

    def segments(self, path: ArrayLike) -> list[Segment]:
        """Join the (n, 3) rows of (arc, start, end) into steps."""
        rows = np.asarray(path, dtype=np.int64).reshape(-1, 3)
        arcs = rows[:, 0]
        actions = self.action[arcs]
        is_edge = np.ones(len(rows) + 1, dtype=bool)
        is_edge[1:-1] = ~self.joins[arcs[1:]] | (actions[1:] != actions[:-1])
        first, last = is_edge[:-1], is_edge[1:]
        labels = self._names[actions[first]].tolist()
        return list(map(Segment, labels, rows[first, 1].tolist(), rows[last, 2].tolist()))

    @cached_property
    def _names(self) -> np.ndarray:
        return np.array([*self.actions, UNKNOWN], dtype=object)
