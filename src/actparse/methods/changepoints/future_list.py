"""The future activity list (III-D) and the prior over it (III-E)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from actparse.grammar.graph import Graph
from actparse.methods.background import SeenBackground
from actparse.model.expansion.background import with_background


class _Successors(NamedTuple):
    arcs: list[int]  # those that can come straight next, which after a last one are the first ones
    may_end: bool


class TaskNetwork:
    """The *places* at which a search can be, and which of them can follow which.

    The places are the arcs of `graph` with background everywhere. Of N arcs, place `n` is arc `n`,
    place `N + n` is the background after it, and `start` is the background before any step.
    `action` has each place's action. Background is listed only where training had it.
    """

    def __init__(
        self, graph: Graph, actions: Sequence[str], background: SeenBackground, size: int
    ) -> None:
        self._graph, self._background, self._size = graph, background, size
        self._arc_count = len(graph.arc_action)
        places = with_background(graph, before=True, between=True, after=True)
        self.action = [actions.index(places.actions[action]) for action in places.arc_action]
        self.start = len(self.action) - 1
        self._arc_from = {int(node): arc for arc, node in enumerate(graph.arc_entry)}
        # A link from the end back to the start lets cycle follow cycle.
        links = np.append(graph.link_source, graph.final), np.append(graph.link_target, 0)
        self._links = csr_array((np.ones(len(links[0])), links), shape=(graph.node_count,) * 2)
        self._lists: dict[int, dict[int, float]] = {}
        self._found: dict[int, _Successors] = {}

    def future(self, place: int) -> dict[int, float]:
        """`place` and the places that come soonest after it, each with its log prior.

        Alternatives are equally soon, so at a branch the list can be longer than `size`.
        """
        if place not in self._lists:
            arc = place if place == self.start else place % self._arc_count
            listed, level = [place] * (place < self._arc_count), [arc]
            while level and (len(listed) < self._size or level == [arc]):
                following = (later for each in level for later in self._successors(each).arcs)
                level = [later for later in dict.fromkeys(following) if later not in listed]
                listed += level
            if self._has_background_after(arc):
                listed.append(arc if arc == self.start else arc + self._arc_count)
            self._lists[place] = dict.fromkeys(listed, -math.log(len(listed)))
        return self._lists[place]

    def _has_background_after(self, arc: int) -> bool:
        if arc == self.start:
            return self._background.before
        return self._background.between or (
            self._background.after and self._successors(arc).may_end
        )

    def _successors(self, arc: int) -> _Successors:
        if arc not in self._found:
            node = 0 if arc == self.start else self._graph.arc_exit[arc]
            reached = breadth_first_order(self._links, node, return_predecessors=False).tolist()
            arcs = [self._arc_from[each] for each in reached if each in self._arc_from]
            self._found[arc] = _Successors(arcs, self._graph.final in reached)
        return self._found[arc]
