"""The joint posterior of a start and an end (SIN appendix, arcs 3 and 5)."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.errors import LimitError
from actparse.grammar.graph import Graph
from actparse.inference._kernels.arrays import initial_state
from actparse.inference._kernels.recurrence import advance, follow_links
from actparse.inference._posterior import Posterior
from actparse.inference.network import IntervalNetwork

MAX_FRAMES = 30_000
_CHUNK = 128
# Probability under this is lost in the rounding of the others.
_ROUNDING = 1e-16
_SUM_ROUNDING = 1e-11


def joint(posterior: Posterior, name: str) -> Floats:
    """(T + 1, T + 1). From each possible start, a pass runs through the inside of `name` alone."""
    problem = posterior.problem
    length, graph = len(problem.evidence), problem.network.graph
    if length > MAX_FRAMES:
        raise LimitError(
            f"A start x end table for {length:,} frames is past the limit of {MAX_FRAMES:,}. "
            "Use start() and end(), or parse a part of the recording."
        )
    first, last = graph.first_nodes(name), graph.last_nodes(name)
    before, after = posterior.node_logs(first, last)
    starts = posterior.node_sums([first])[:, 0]
    inside, sinks = _inside(problem.network, name)
    arrays, tables = inside.forward, inside.tables
    scores = replace(problem, network=inside).scores(0, length)
    table, never = np.zeros((length + 1, length + 1)), np.full(_CHUNK, -np.inf)
    rows = np.empty((_CHUNK + 1, inside.graph.node_count))
    longest = np.inf if name in graph.opens else inside.durations[graph.actions.index(name)].longest

    for start in np.flatnonzero(starts > _ROUNDING):
        state = initial_state(arrays, tables)
        state.nodes[0] = before[start].max() - posterior.log_evidence
        arrays.link_logs[: len(first)] = shares = before[start] - before[start].max()
        arrays.link_weights[: len(first)] = np.exp(shares)
        follow_links(arrays, state.nodes, state.scratch, False)
        left = starts[start]
        for begin in range(start, length + 1, _CHUNK):
            end = min(begin + _CHUNK, length)
            advance(
                arrays,
                tables,
                state,
                scores.part(slice(begin, end)),
                never[: end - begin],
                rows,
                False,
            )
            ends = np.exp(rows[: end - begin + 1, sinks] + after[begin : end + 1]).sum(axis=1)
            table[start, begin : end + 1] = ends
            left -= ends[:_CHUNK].sum()
            if left < max(_ROUNDING, _SUM_ROUNDING * starts[start]) or end - start >= longest:
                break
    return table


def _inside(network: IntervalNetwork, name: str) -> tuple[IntervalNetwork, Ints]:
    """The part of the graph within `name`, and its own numbers for the last nodes.

    Its first links lead from its start to each of the first nodes, in their order.
    """
    graph = network.graph
    first, last = graph.first_nodes(name), graph.last_nodes(name)
    arcs = np.zeros(len(graph.arc_entry), dtype=bool)
    arcs[graph.members[name]] = True
    within = np.zeros(graph.node_count, dtype=bool)
    if name in graph.opens:
        within = graph.following(first, stop=last)
        within[first], within[last] = True, False
    part = network.keeping(arcs, within[graph.link_source] & ~np.isin(graph.link_target, first))

    part.graph, numbers = _renumbered(part.graph, first, last)
    return part, numbers[last]


def _renumbered(kept: Graph, first: Ints, last: Ints) -> tuple[Graph, Ints]:
    """The graph of the nodes in use, entered at `first`, and their new numbers as targets."""
    # An action's exit can be its next use's entry, so first nodes get new numbers of their own.
    arriving = np.concatenate([kept.link_target, kept.arc_exit, last])
    leaving = np.concatenate([kept.link_source, kept.arc_entry])
    others = np.union1d(arriving, np.setdiff1d(leaving, first))
    as_target = np.zeros(kept.node_count, dtype=np.int64)
    as_target[others] = 1 + len(first) + np.arange(len(others))
    as_source = as_target.copy()
    as_source[first] = 1 + np.arange(len(first))
    graph = replace(
        kept,
        node_count=2 + len(first) + len(others),
        arc_entry=as_source[kept.arc_entry],
        arc_exit=as_target[kept.arc_exit],
        link_source=np.append(np.zeros_like(first), as_source[kept.link_source]),
        link_target=np.append(as_source[first], as_target[kept.link_target]),
        link_weight=np.append(np.zeros(len(first)), kept.link_weight),
    )
    return graph, as_target
