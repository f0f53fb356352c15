"""Kernels that walk label sequences through a graph."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.grammar.graph import Graph
from actparse.jit import kernel

UNREACHED = 1 << 61
STAYED = -1


class KernelGraph(NamedTuple):
    """A graph's links, and its arcs sorted by action: action a has `first[a]:first[a + 1]`."""

    node_count: int
    source: Ints
    target: Ints
    arcs: Ints
    entry: Ints
    exit: Ints
    first: Ints


def kernel_graph(graph: Graph) -> KernelGraph:
    """The arrays for the kernels. One more action, with no arcs, stands for unknown labels."""
    arcs = np.argsort(graph.arc_action, kind="stable")
    first = graph.arc_action[arcs].searchsorted(np.arange(len(graph.actions) + 2))
    source, target = map(np.ascontiguousarray, (graph.link_source, graph.link_target))
    entry, exit_ = graph.arc_entry[arcs], graph.arc_exit[arcs]
    return KernelGraph(graph.node_count, source, target, arcs, entry, exit_, first)


@kernel
def advance_costs(
    graph: KernelGraph, moves: Ints, extra: int, costs: Ints, labels: Ints, came_by: Ints
) -> None:
    """Advance the least `costs` of being at each node over `labels`, in place.

    A row of `moves`, which use no label, is a source, a target, a cost and whether it leads back
    to a node that an earlier row leaves. `came_by[i, node]` receives the move's row, STAYED for an
    extra label, or -2 - k for the match of arc k of `graph`.
    """
    before = np.empty_like(costs)
    for position, label in enumerate(labels):
        row = came_by[position]
        for node in range(len(costs)):
            before[node] = costs[node]
            costs[node] += extra
            row[node] = STAYED
        for k in range(graph.first[label], graph.first[label + 1]):
            if before[graph.entry[k]] < costs[graph.exit[k]]:
                costs[graph.exit[k]] = before[graph.entry[k]]
                row[graph.exit[k]] = -2 - k
        again = True
        while again:
            again = False
            for move in range(len(moves)):
                cost = costs[moves[move, 0]] + moves[move, 2]
                if cost < costs[moves[move, 1]]:
                    costs[moves[move, 1]] = cost
                    row[moves[move, 1]] = move
                    again |= moves[move, 3] != 0


@kernel
def trace_back(graph: KernelGraph, moves: Ints, came_by: Ints, node: int) -> tuple[Ints, int]:
    """Rows of a position and a code of `came_by`, from `node` backwards, and the node reached.

    Links are left out.
    """
    found = []
    for position in range(len(came_by) - 1, -1, -1):
        code = came_by[position, node]
        while code >= 0:
            if moves[code, 4] != -1:
                found.append((position, code))
            node = moves[code, 0]
            code = came_by[position, node]
        found.append((position, code))
        if code != STAYED:
            node = graph.entry[-2 - code]
    rows = np.empty((len(found), 2), dtype=np.int64)
    for index, (position, code) in enumerate(found):
        rows[index, 0], rows[index, 1] = position, code
    return rows, node


@kernel
def _follow_links(graph: KernelGraph, weights: Floats, mass: Floats) -> None:
    for link in range(len(weights)):
        mass[graph.target[link]] += mass[graph.source[link]] * weights[link]


@kernel
def count_links(graph: KernelGraph, weights: Floats, labels: Ints, pieces: Ints) -> Floats:
    """The expected uses of each link, by forward-backward.

    A row of `pieces` is a range of `labels`, its first and last nodes, and how often it was seen.
    """
    counts = np.zeros(len(weights))
    for piece in pieces:
        part = labels[piece[0] : piece[1]]
        forward, scales = np.zeros((len(part) + 1, graph.node_count)), np.zeros(len(part))
        forward[0, piece[2]] = 1.0
        _follow_links(graph, weights, forward[0])
        for position, label in enumerate(part):
            matching = range(graph.first[label], graph.first[label + 1])
            for k in matching:
                scales[position] += forward[position, graph.entry[k]]
            for k in matching:
                forward[position + 1, graph.exit[k]] = (
                    forward[position, graph.entry[k]] / scales[position]
                )
            _follow_links(graph, weights, forward[position + 1])
        if not forward[-1, piece[3]] > 1e-250:
            continue
        backward = np.zeros(graph.node_count)
        backward[piece[3]] = piece[4] / forward[-1, piece[3]]
        for position in range(len(part), -1, -1):
            for link in range(len(weights) - 1, -1, -1):
                if forward[position, graph.source[link]] > 0:
                    onward = weights[link] * backward[graph.target[link]]
                    backward[graph.source[link]] += onward
                    counts[link] += forward[position, graph.source[link]] * onward
            if position:
                label, later = part[position - 1], backward
                backward = np.zeros(graph.node_count)
                for k in range(graph.first[label], graph.first[label + 1]):
                    backward[graph.entry[k]] = later[graph.exit[k]] / scales[position - 1]
    return counts


@kernel
def log_likelihood(
    graph: KernelGraph, weights: Floats, labels: Ints, slip: float, stop: float
) -> float:
    """The log probability of `labels` and of stopping there, where departures are allowed.

    The chance `slip` at each turn is shared equally by skipping a step, doing any action without
    moving on, and jumping to any action's arc or to the end. If `stop` is not 0, the recording
    stops at each turn with that chance, and is as likely to begin at any arc as at the start.
    """
    action_count, each = len(graph.first) - 2, slip / 3
    at = np.zeros(graph.node_count)
    at[0] = 0.5 if stop else 1.0
    at[graph.entry] += (1 - at[0]) / len(graph.entry)
    ahead, beyond = np.empty_like(at), np.empty_like(at)
    total = len(labels) * np.log1p(-stop)
    for position in range(len(labels) + 1):
        for node in range(len(at)):
            ahead[node], beyond[node] = at[node], 0.0
        _follow_links(graph, weights, ahead)
        for k in range(len(graph.arcs)):
            beyond[graph.exit[k]] = ahead[graph.entry[k]]
        _follow_links(graph, weights, beyond)
        jump = each / (action_count + 1)
        if position == len(labels):
            ended = (1 - slip) * ahead[-1] + each * beyond[-1] + jump
            return total + np.log(stop + (1 - stop) * ended)
        first, last = graph.first[labels[position]], graph.first[labels[position] + 1]
        at *= each / action_count
        for k in range(first, last):
            reached = (1 - slip) * ahead[graph.entry[k]] + each * beyond[graph.entry[k]]
            at[graph.exit[k]] += reached + jump / (last - first)
        scale = at.sum()
        total += np.log(scale)
        for node in range(len(at)):
            at[node] = at[node] / scale if at[node] > 1e-200 else 0.0  # denormals are slow
    return total
