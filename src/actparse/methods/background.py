"""Where background may come."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.grammar.graph import Graph
from actparse.model.expansion.background import with_background


class SeenBackground(NamedTuple):
    """Where the training recordings have background: before, between or after their steps."""

    before: bool
    between: bool
    after: bool

    @classmethod
    def learn(cls, recordings: Iterable[Recording]) -> SeenBackground:
        """From the labels."""
        idle = [[segment.label == BACKGROUND for segment in r.labels or ()] for r in recordings]
        return cls(*(any(any(row[part]) for row in idle) for part in np.s_[:1, 1:-1, -1:]))

    def add_to(self, graph: Graph) -> Graph:
        """`graph` with background in those places, unless it says itself where background goes."""
        return graph if BACKGROUND in graph.actions else with_background(graph, **self._asdict())
