"""Aligning a label sequence with a grammar, at the least edit distance."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from actparse.arrays import Ints
from actparse.caching import cached_property
from actparse.errors import UsageError
from actparse.grammar._kernels import (
    STAYED,
    UNREACHED,
    KernelGraph,
    advance_costs,
    kernel_graph,
    trace_back,
)
from actparse.grammar.graph import Graph
from actparse.grammar.traversal import reverse_postorder

EditKind = Literal["skipped", "repeated", "swapped", "extra"]

# Costs are whole numbers, so that ties are exact. A link's weight only breaks ties.
_EDIT, _NAT = 1 << 36, 1 << 10
_EXTRA = _EDIT + (1 << 22)  # on a tie, believe the label and skip a step
_TABLE_CELLS = 1 << 24
_LINK, _RESTART = -1, -2


class Edit(NamedTuple):
    """One departure of a label sequence from a grammar.

    Attributes
    ----------
    kind : {"skipped", "repeated", "swapped", "extra"}
        A swapped label is done out of turn. An extra one has no place on the path that was taken.
    label : str
        The action.
    position : int
        An index into the sequence. A skipped step belonged just before it.
    arc : int
        The graph's arc that was skipped, repeated or done out of turn, or else -1.
    """

    kind: EditKind
    label: str
    position: int
    arc: int


class CyclePath(NamedTuple):
    """One pass through the graph, between two nodes, with the arcs matched or skipped on it."""

    first_node: int
    arcs: tuple[int, ...]
    last_node: int


@dataclass(frozen=True, eq=False)
class Alignment:
    """What `align` finds.

    Attributes
    ----------
    graph : Graph
        What the labels were aligned with.
    labels : tuple of str
        The sequence.
    arcs : (labels,) int array
        The graph's arc for each label, or -1 where the label has an edit.
    edits : tuple of Edit
        The departures, by position.
    cycles : tuple of int
        The position at which each cycle of the task begins.
    paths : tuple of CyclePath
        Each cycle's way through the graph.
    """

    graph: Graph = field(repr=False)
    labels: tuple[str, ...]
    arcs: Ints
    edits: tuple[Edit, ...]
    cycles: tuple[int, ...]
    paths: tuple[CyclePath, ...]

    @property
    def started_late(self) -> bool:
        """Whether the sequence begins in mid-task."""
        return self.paths[0].first_node != 0

    @property
    def stopped_early(self) -> bool:
        """Whether the sequence stops in mid-task."""
        return self.paths[-1].last_node != self.graph.final

    @property
    def left_out(self) -> list[str]:
        """The actions that were due and never done, not even out of turn."""
        return [edit.label for edit in self.edits if edit.kind == "skipped"]

    @cached_property
    def broken(self) -> list[tuple[str, str]]:
        """Pairs (a, b) where the grammar allows only a before b, but b came first in a cycle."""
        order, found = _prepare(self.graph), set()
        for start, end in pairwise([*self.cycles, len(self.labels)]):
            seen: set[str] = set()
            for label in self.labels[start:end]:
                if label not in seen:
                    found |= {(label, done) for done in seen if order.precedes(label, done)}
                    seen.add(label)
        return sorted(found)


def align(
    graph: Graph,
    sequence: Sequence[str],
    *,
    open_start: float | None = None,
    open_end: float | None = None,
    restart: float | None = None,
) -> Alignment:
    """Explain a label sequence with the fewest skipped steps and unmatched labels.

    Each of those costs 1, and ties go to the more probable path.

    Parameters
    ----------
    graph : Graph
        From `Grammar.graph` or `learn_weights`.
    sequence : sequence of str
        One label per step, without background.
    open_start, open_end, restart : float, optional
        The cost, in edits, of beginning in mid-task, of stopping there, and of starting over after
        the end. By default each is forbidden.

    Returns
    -------
    Alignment
        The edits, the steps left out and the orders broken.

    Raises
    ------
    UsageError
        If a cost is not from 0 to a million.

    Examples
    --------
    >>> from actparse import Grammar
    >>> found = align(Grammar.from_text("S -> a b c d").graph, ["b", "a", "d"])
    >>> found.left_out, found.broken
    (['c'], [('a', 'b')])
    """
    prepared = _prepare(graph)
    arrays, unknown = prepared.arrays, len(graph.actions)
    moves = prepared.moves
    if restart is not None:
        moves = np.vstack([moves, [graph.final, 0, _price(restart), 1, _RESTART]])
    costs = np.full(graph.node_count, UNREACHED)
    if open_start is not None:
        costs[arrays.entry] = _price(open_start)
    costs[0] = 0
    # An unknown label in front gives the moves before the first label a row of the table.
    labels = np.array([unknown, *(prepared.number.get(label, unknown) for label in sequence)])
    path, ends = _cheapest_path(arrays, moves, costs, labels, open_end)
    return _read_path(graph, tuple(sequence), path, moves, ends)


def _cheapest_path(
    arrays: KernelGraph, moves: Ints, costs: Ints, labels: Ints, open_end: float | None
) -> tuple[Ints, tuple[int, int]]:
    """Rows as `trace_back` gives them, earliest first, and the first and last nodes."""
    # Only one block of the table is kept. The others are redone from their first costs.
    size = min(max(_TABLE_CELLS // arrays.node_count, math.isqrt(len(labels))), len(labels))
    table = np.empty((size, arrays.node_count), dtype=np.int32)
    checkpoints = {}
    for start in range(0, len(labels), size):
        checkpoints[start] = costs.copy()
        advance_costs(arrays, moves, _EXTRA, costs, labels[start : start + size], table)
    last = arrays.node_count - 1
    if open_end is not None:
        stop = int(arrays.exit[costs[arrays.exit].argmin()])
        last = stop if costs[stop] + _price(open_end) < costs[last] else last
    node, blocks = last, list[Ints]()
    for start, saved in reversed(checkpoints.items()):
        part = labels[start : start + size]
        if blocks:
            advance_costs(arrays, moves, _EXTRA, saved, part, table)
        rows, node = trace_back(arrays, moves, table[: len(part)], node)
        blocks.append(rows + np.array([start, 0]))
    return np.concatenate(blocks)[::-1][1:], (int(node), last)


def _price(cost: float) -> int:
    if not 0 <= cost <= 1e6:
        raise UsageError(f"An alignment cost must be from 0 to a million, or None; got {cost}.")
    return round((cost + 1e-3) * _EDIT)  # on a tie, the plain explanation wins


def _read_path(
    graph: Graph, labels: tuple[str, ...], path: Ints, moves: Ints, ends: tuple[int, int]
) -> Alignment:
    arcs = [-1] * len(labels)
    cycles, ways = [0], [list[int]()]
    skips: list[list[Edit]] = [[]]
    sorted_arcs = _prepare(graph).arrays.arcs
    for row, code in path.tolist():
        if code < STAYED:
            arcs[row - 1] = int(sorted_arcs[-2 - code])
            ways[-1].append(arcs[row - 1])
        elif code > STAYED and (arc := int(moves[code, 4])) != _RESTART:
            ways[-1].append(arc)
            skips[-1].append(Edit("skipped", graph.actions[graph.arc_action[arc]], row, arc))
        elif code > STAYED:
            cycles.append(row)
            ways.append([])
            skips.append([])
    edits: list[Edit] = []
    for (start, end), skipped in zip(pairwise([*cycles, len(labels)]), skips, strict=True):
        edits += _name_edits(graph, labels, arcs, range(start, end), skipped)
    edits.sort(key=lambda edit: (edit.position, edit.kind != "skipped"))
    paths = [CyclePath(0, tuple(way), graph.final) for way in ways]
    paths[0] = paths[0]._replace(first_node=ends[0])
    paths[-1] = paths[-1]._replace(last_node=ends[1])
    matched = np.array(arcs, dtype=np.int64)
    return Alignment(graph, labels, matched, tuple(edits), tuple(cycles), tuple(paths))


def _name_edits(
    graph: Graph, labels: Sequence[str], arcs: list[int], cycle: range, skipped: list[Edit]
) -> list[Edit]:
    """Tell the unmatched labels of a cycle apart. A swap uses up a skipped step."""
    unmatched = [position for position in cycle if arcs[position] < 0]
    if not unmatched:
        return skipped
    matches: dict[str, list[int]] = defaultdict(list)
    for position in cycle:
        if arcs[position] >= 0:
            matches[labels[position]].append(position)
    # A skip pairs with a label only if that action was not done in turn between them.
    due: dict[tuple[str, int], list[int]] = defaultdict(list)
    for index, skip in enumerate(skipped):
        due[skip.label, bisect_left(matches.get(skip.label, []), skip.position)].append(index)
    order, edits, paired, swapped = _prepare(graph), [], set(), {}
    for position in unmatched:
        label = labels[position]
        done = matches.get(label, [])
        turn = bisect_right(done, position)
        if waiting := due.get((label, turn)):
            paired.add(index := waiting.pop(0))
            edit = Edit("swapped", label, position, skipped[index].arc)
            swapped[label] = edit.arc
        elif done or label in swapped:
            arc = arcs[done[max(turn - 1, 0)]] if done else swapped[label]
            edit = Edit("repeated", label, position, arc)
        elif matches and all(order.compatible(label, other) for other in matches):
            edit = Edit("swapped", label, position, -1)  # an optional step
            swapped[label] = -1
        else:
            edit = Edit("extra", label, position, -1)
        edits.append(edit)
    return edits + [skip for index, skip in enumerate(skipped) if index not in paired]


class _AlignmentGraph:
    """What every alignment with one graph needs."""

    def __init__(self, graph: Graph) -> None:
        self.arrays = kernel_graph(graph)
        self.number = {action: index for index, action in enumerate(graph.actions)}
        self._arc_action = graph.arc_action.tolist()
        source, target = graph.edges
        link_cost = np.maximum(-graph.link_weight * _NAT, 0).astype(np.int64)
        cost = np.concatenate([link_cost, np.full(len(graph.arc_entry), _EDIT)])
        arc = np.concatenate([np.full(len(link_cost), _LINK), np.arange(len(graph.arc_entry))])
        rank = np.argsort(reverse_postorder(graph.node_count, source, target))
        moves = np.column_stack([source, target, cost, rank[target] <= rank[source], arc])
        self.moves = moves[np.argsort(rank[source], kind="stable")]

    @cached_property
    def _later(self) -> list[int]:
        """For each action, a bit for each action that can come some time after it."""
        moves = self.moves[::-1].tolist()
        ahead, changed = [0] * self.arrays.node_count, True
        while changed:
            changed = False
            for source, target, _, _, arc in moves:
                more = ahead[target] | (0 if arc == _LINK else 1 << self._arc_action[arc])
                if more & ~ahead[source]:
                    ahead[source] |= more
                    changed = True
        later = [0] * len(self.number)
        for arc, node in zip(self.arrays.arcs.tolist(), self.arrays.exit.tolist(), strict=True):
            later[self._arc_action[arc]] |= ahead[node]
        return later

    def _can_lead(self, first: str, second: str) -> bool:
        known = first in self.number and second in self.number
        return known and bool(self._later[self.number[first]] >> self.number[second] & 1)

    def precedes(self, first: str, second: str) -> bool:
        return self._can_lead(first, second) and not self._can_lead(second, first)

    def compatible(self, first: str, second: str) -> bool:
        return self._can_lead(first, second) or self._can_lead(second, first)


_PREPARED: WeakKeyDictionary[Graph, _AlignmentGraph] = WeakKeyDictionary()


def _prepare(graph: Graph) -> _AlignmentGraph:
    if graph not in _PREPARED:
        _PREPARED[graph] = _AlignmentGraph(graph)
    return _PREPARED[graph]
