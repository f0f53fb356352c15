"""Kernels that walk label sequences through a graph."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.grammar.graph import Graph
from actparse.jit import kernel

UNREACHED = 1 << 61
STAYED = -1


class Arcs(NamedTuple):
    """A graph's links, and its steps sorted by action: action a has `first[a]:first[a + 1]`."""

    node_count: int
    source: Ints
    target: Ints
    steps: Ints
    entry: Ints
    exit: Ints
    first: Ints


def arcs_of(graph: Graph) -> Arcs:
    """The arrays for the kernels. One more action, with no steps, stands for unknown labels."""
    steps = np.argsort(graph.arc_action, kind="stable")
    first = graph.arc_action[steps].searchsorted(np.arange(len(graph.actions) + 2))
    source, target = map(np.ascontiguousarray, (graph.link_source, graph.link_target))
    entry, exit_ = graph.arc_entry[steps], graph.arc_exit[steps]
    return Arcs(graph.node_count, source, target, steps, entry, exit_, first)


@kernel
def cheapest(arcs: Arcs, moves: Ints, extra: int, costs: Ints, labels: Ints, came_by: Ints) -> None:
    """Advance the cheapest `costs` of being at each node over `labels`, in place.

    A row of `moves`, which use no label, is a source, a target, a cost and whether it leads back
    to a node that an earlier row leaves. `came_by[i, node]` receives the move's row, STAYED for an
    extra label, or -2 - k for the match of step k of `arcs`.
    """
    before = np.empty_like(costs)
    for position, label in enumerate(labels):
        row = came_by[position]
        for node in range(len(costs)):
            before[node] = costs[node]
            costs[node] += extra
            row[node] = STAYED
        for k in range(arcs.first[label], arcs.first[label + 1]):
            if before[arcs.entry[k]] < costs[arcs.exit[k]]:
                costs[arcs.exit[k]] = before[arcs.entry[k]]
                row[arcs.exit[k]] = -2 - k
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
def trace(arcs: Arcs, moves: Ints, came_by: Ints, node: int) -> tuple[Ints, int]:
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
            node = arcs.entry[-2 - code]
    rows = np.empty((len(found), 2), dtype=np.int64)
    for index, (position, code) in enumerate(found):
        rows[index, 0], rows[index, 1] = position, code
    return rows, node


@kernel
def _spread(arcs: Arcs, weights: Floats, mass: Floats) -> None:
    for link in range(len(weights)):
        mass[arcs.target[link]] += mass[arcs.source[link]] * weights[link]


@kernel
def count_links(arcs: Arcs, weights: Floats, labels: Ints, pieces: Ints) -> Floats:
    """The expected uses of each link, by forward-backward.

    A row of `pieces` is a range of `labels`, its first and last nodes, and how often it was seen.
    """
    counts = np.zeros(len(weights))
    for piece in pieces:
        part = labels[piece[0] : piece[1]]
        forward, scales = np.zeros((len(part) + 1, arcs.node_count)), np.zeros(len(part))
        forward[0, piece[2]] = 1.0
        _spread(arcs, weights, forward[0])
        for position, label in enumerate(part):
            steps = range(arcs.first[label], arcs.first[label + 1])
            for k in steps:
                scales[position] += forward[position, arcs.entry[k]]
            for k in steps:
                forward[position + 1, arcs.exit[k]] = (
                    forward[position, arcs.entry[k]] / scales[position]
                )
            _spread(arcs, weights, forward[position + 1])
        if not forward[-1, piece[3]] > 1e-250:
            continue
        backward = np.zeros(arcs.node_count)
        backward[piece[3]] = piece[4] / forward[-1, piece[3]]
        for position in range(len(part), -1, -1):
            for link in range(len(weights) - 1, -1, -1):
                if forward[position, arcs.source[link]] > 0:
                    onward = weights[link] * backward[arcs.target[link]]
                    backward[arcs.source[link]] += onward
                    counts[link] += forward[position, arcs.source[link]] * onward
            if position:
                label, later = part[position - 1], backward
                backward = np.zeros(arcs.node_count)
                for k in range(arcs.first[label], arcs.first[label + 1]):
                    backward[arcs.entry[k]] = later[arcs.exit[k]] / scales[position - 1]
    return counts


@kernel
def log_chance(arcs: Arcs, weights: Floats, labels: Ints, slip: float, stop: float) -> float:
    """The log probability of `labels` and of stopping there, from someone who slips.

    The chance `slip` at each turn is shared equally by skipping a step, doing any action without
    moving on, and jumping to any action's step or to the end. If `stop` is not 0, the recording
    stops at each turn with that chance, and is as likely to begin at any step as at the start.
    """
    action_count, each = len(arcs.first) - 2, slip / 3
    at = np.zeros(arcs.node_count)
    at[0] = 0.5 if stop else 1.0
    at[arcs.entry] += (1 - at[0]) / len(arcs.entry)
    ahead, beyond = np.empty_like(at), np.empty_like(at)
    total = len(labels) * np.log1p(-stop)
    for position in range(len(labels) + 1):
        for node in range(len(at)):
            ahead[node], beyond[node] = at[node], 0.0
        _spread(arcs, weights, ahead)
        for k in range(len(arcs.steps)):
            beyond[arcs.exit[k]] = ahead[arcs.entry[k]]
        _spread(arcs, weights, beyond)
        jump = each / (action_count + 1)
        if position == len(labels):
            ended = (1 - slip) * ahead[-1] + each * beyond[-1] + jump
            return total + np.log(stop + (1 - stop) * ended)
        first, last = arcs.first[labels[position]], arcs.first[labels[position] + 1]
        at *= each / action_count
        for k in range(first, last):
            reached = (1 - slip) * ahead[arcs.entry[k]] + each * beyond[arcs.entry[k]]
            at[arcs.exit[k]] += reached + jump / (last - first)
        scale = at.sum()
        total += np.log(scale)
        for node in range(len(at)):
            at[node] = at[node] / scale if at[node] > 1e-200 else 0.0  # denormals are slow
    return total
