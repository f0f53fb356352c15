"""The neighbouring steps whose exchange gets a move of its own."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from actparse.data.segments import BACKGROUND
from actparse.grammar.graph import Graph
from actparse.grammar.successors import successors

# A rarer neighbour is left to the jumps, which join any two steps.
_LEAST_CHANCE = 0.1


class Swap(NamedTuple):
    """The arc `second` follows `first` with this `chance`, by way of the nodes `between`."""

    first: int
    second: int
    chance: float
    between: frozenset[int]


def likely_swaps(graph: Graph, per_arc: float) -> dict[int, list[Swap]]:
    """By first arc, the likeliest pairs, at most `per_arc` for each arc of the graph.

    Two actions that the grammar allows in both orders need none.
    """
    if not per_arc:
        return {}
    follows, action, ahead = successors(graph) > 0, graph.arc_action, _arcs_ahead(graph)
    pairs = [
        Swap(first, second, chance, between)
        for first, node in enumerate(graph.arc_exit.tolist())
        for second, (chance, between) in ahead[node].items()
        if not follows[action[second], action[first]]
        and BACKGROUND not in (graph.actions[action[first]], graph.actions[action[second]])
    ]
    swaps: dict[int, list[Swap]] = defaultdict(list)
    for swap in sorted(pairs, key=lambda swap: -round(swap.chance, 9))[
        : int(per_arc * len(action))
    ]:
        swaps[swap.first].append(swap)
    return dict(swaps)


def _arcs_ahead(graph: Graph) -> list[dict[int, tuple[float, frozenset[int]]]]:
    """For each node, the arcs that are likely to come next, with the likeliest way to each."""
    ahead: list[dict[int, tuple[float, frozenset[int]]]] = [{} for _ in range(graph.node_count)]
    for arc, node in enumerate(graph.arc_entry.tolist()):
        ahead[node][arc] = 1.0, frozenset([node])
    shares = np.exp(graph.normalised().link_weight).tolist()
    links = zip(graph.link_source.tolist(), graph.link_target.tolist(), shares, strict=True)
    for source, target, share in reversed(list(links)):
        for arc, (chance, nodes) in ahead[target].items():
            if share * chance > ahead[source].get(arc, (_LEAST_CHANCE,))[0]:
                ahead[source][arc] = share * chance, nodes | {source}
    return ahead
