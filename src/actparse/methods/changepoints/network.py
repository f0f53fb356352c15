"""The future activity list (FOSAPT III-D) and the prior over it (III-E)."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from actparse.data.segments import BACKGROUND
from actparse.grammar.graph import Graph
from actparse.methods.signals import Idleness


class Network:
    """The places of a task: its graph's steps, the background after each, and that before all."""

    def __init__(self, graph: Graph, actions: Sequence[str], idleness: Idleness, size: int) -> None:
        self._graph, self._idleness, self._size = graph, idleness, size
        self._steps = len(graph.arc_action)
        self.start = 2 * self._steps
        named = [actions.index(graph.actions[action]) for action in graph.arc_action]
        self.action = named + [actions.index(BACKGROUND)] * (self._steps + 1)
        self._step_at = {int(node): step for step, node in enumerate(graph.arc_entry)}
        self._first_link = np.searchsorted(graph.link_source, np.arange(graph.node_count + 1))
        self._lists: dict[int, dict[int, float]] = {}

    def future(self, place: int) -> dict[int, float]:
        """`place` and the places that come soonest after it, each with its log prior.

        Alternatives are equally soon, so at a branch the list can be longer than `size`.
        """
        if place not in self._lists:
            step = place if place == self.start else place % self._steps
            listed, level = [place] * (place < self._steps), [step]
            while level and (len(listed) < self._size or level == [step]):
                following = dict.fromkeys(s for earlier in level for s in self._next(earlier)[0])
                level = [later for later in following if later not in listed]
                listed += level
            if self._idles_after(step):
                listed.append(step if step == self.start else step + self._steps)
            self._lists[place] = dict.fromkeys(listed, -math.log(len(listed)))
        return self._lists[place]

    def _idles_after(self, step: int) -> bool:
        if step == self.start:
            return self._idleness.before
        return self._idleness.between or (self._idleness.after and self._next(step)[1])

    def _next(self, step: int) -> tuple[list[int], bool]:
        """The steps that can come next, the first ones after a last, and whether it is a last."""
        graph = self._graph
        nodes = [0 if step == self.start else int(graph.arc_exit[step])]
        reached = set(nodes)
        for node in nodes:
            targets = graph.link_target[self._first_link[node] : self._first_link[node + 1]]
            fresh = set([0] if node == graph.final else targets.tolist()) - reached
            reached |= fresh
            nodes += sorted(fresh)
        return [self._step_at[n] for n in nodes if n in self._step_at], graph.final in reached
