"""The cheapest explanation of a label sequence by a grammar."""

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
from actparse.grammar._paths import STAYED, UNREACHED, arcs_of, cheapest, trace
from actparse.grammar.graph import Graph

EditKind = Literal["skipped", "repeated", "swapped", "extra"]

# Costs are whole numbers, so that ties are exact. A link's weight only breaks ties.
_EDIT, _NAT = 1 << 36, 1 << 10
_EXTRA = _EDIT + (1 << 22)  # on a tie, believe the label and skip a step
_TABLE_CELLS = 1 << 24
_LINK, _RESTART = -1, -2


class Edit(NamedTuple):
    """A departure at `position` of the sequence. A skipped step belonged just before it.

    A swapped label is done out of turn. An extra one has no place on the way that was taken.
    `step` is the graph's step that was skipped, repeated or done out of turn, or else -1.
    """

    kind: EditKind
    label: str
    position: int
    step: int


class Run(NamedTuple):
    """One pass through the graph, between two nodes, with the steps matched or skipped on it."""

    first_node: int
    steps: tuple[int, ...]
    last_node: int


@dataclass(frozen=True, eq=False)
class Alignment:
    """`steps` has the graph's step for each label, or -1 where the label has an edit.

    Each cycle of the task has its first position in `cycles` and its way in `runs`.
    """

    graph: Graph = field(repr=False)
    labels: tuple[str, ...]
    steps: Ints
    edits: tuple[Edit, ...]
    cycles: tuple[int, ...]
    runs: tuple[Run, ...]

    @property
    def started_late(self) -> bool:
        """Whether the open start was used."""
        return self.runs[0].first_node != 0

    @property
    def stopped_early(self) -> bool:
        """Whether the open end was used."""
        return self.runs[-1].last_node != self.graph.final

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
    """Explain labels, without background, with the fewest skipped steps and unmatched labels.

    Each of those costs 1, and ties go to the more probable way. The options are the costs of
    beginning in mid-task, of stopping there, and of starting over after the end. None forbids it.

    >>> from actparse import Grammar
    >>> found = align(Grammar.from_text("S -> a b c d").graph, ["b", "a", "d"])
    >>> found.left_out, found.broken
    (['c'], [('a', 'b')])
    """
    ready = _prepare(graph)
    arcs, unknown = ready.arcs, len(graph.actions)
    moves = ready.moves
    if restart is not None:
        moves = np.vstack([moves, [graph.final, 0, _price(restart), 1, _RESTART]])
    costs = np.full(graph.node_count, UNREACHED)
    if open_start is not None:
        costs[arcs.entry] = _price(open_start)
    costs[0] = 0
    # An unknown label in front gives the moves before the first label a row of the table.
    labels = np.array([unknown, *(ready.number.get(label, unknown) for label in sequence)])

    # Only one block of the table is kept. The others are redone from their first costs.
    size = min(max(_TABLE_CELLS // graph.node_count, math.isqrt(len(labels))), len(labels))
    table = np.empty((size, graph.node_count), dtype=np.int32)
    checkpoints = {}
    for start in range(0, len(labels), size):
        checkpoints[start] = costs.copy()
        cheapest(arcs, moves, _EXTRA, costs, labels[start : start + size], table)
    last = graph.final
    if open_end is not None:
        stop = int(arcs.exit[costs[arcs.exit].argmin()])
        last = stop if costs[stop] + _price(open_end) < costs[last] else last
    node, blocks = last, list[Ints]()
    for start, saved in reversed(checkpoints.items()):
        part = labels[start : start + size]
        if blocks:
            cheapest(arcs, moves, _EXTRA, saved, part, table)
        rows, node = trace(arcs, moves, table[: len(part)], node)
        blocks.append(rows + np.array([start, 0]))
    path = np.concatenate(blocks)[::-1][1:]
    return _read_path(graph, tuple(sequence), path, moves, (int(node), last))


def _price(cost: float) -> int:
    if not 0 <= cost <= 1e6:
        raise UsageError(f"An alignment cost must be from 0 to a million, or None; got {cost}.")
    return round((cost + 1e-3) * _EDIT)  # on a tie, the plain explanation wins


def _read_path(
    graph: Graph, labels: tuple[str, ...], path: Ints, moves: Ints, ends: tuple[int, int]
) -> Alignment:
    steps = [-1] * len(labels)
    cycles, ways = [0], [list[int]()]
    skips: list[list[Edit]] = [[]]
    sorted_steps = _prepare(graph).arcs.steps
    for row, code in path.tolist():
        if code < STAYED:
            steps[row - 1] = int(sorted_steps[-2 - code])
            ways[-1].append(steps[row - 1])
        elif code > STAYED and (step := int(moves[code, 4])) != _RESTART:
            ways[-1].append(step)
            skips[-1].append(Edit("skipped", graph.actions[graph.arc_action[step]], row, step))
        elif code > STAYED:
            cycles.append(row)
            ways.append([])
            skips.append([])
    edits: list[Edit] = []
    for (start, end), skipped in zip(pairwise([*cycles, len(labels)]), skips, strict=True):
        edits += _name_edits(graph, labels, steps, range(start, end), skipped)
    edits.sort(key=lambda edit: (edit.position, edit.kind != "skipped"))
    runs = [Run(0, tuple(way), graph.final) for way in ways]
    runs[0] = runs[0]._replace(first_node=ends[0])
    runs[-1] = runs[-1]._replace(last_node=ends[1])
    matched = np.array(steps, dtype=np.int64)
    return Alignment(graph, labels, matched, tuple(edits), tuple(cycles), tuple(runs))


def _name_edits(
    graph: Graph, labels: Sequence[str], steps: list[int], cycle: range, skipped: list[Edit]
) -> list[Edit]:
    """Tell the unmatched labels of a cycle apart. A swap uses up a skipped step."""
    unmatched = [position for position in cycle if steps[position] < 0]
    if not unmatched:
        return skipped
    matches: dict[str, list[int]] = defaultdict(list)
    for position in cycle:
        if steps[position] >= 0:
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
            edit = Edit("swapped", label, position, skipped[index].step)
            swapped[label] = edit.step
        elif done or label in swapped:
            step = steps[done[max(turn - 1, 0)]] if done else swapped[label]
            edit = Edit("repeated", label, position, step)
        elif matches and all(order.compatible(label, other) for other in matches):
            edit = Edit("swapped", label, position, -1)  # an optional step
            swapped[label] = -1
        else:
            edit = Edit("extra", label, position, -1)
        edits.append(edit)
    return edits + [skip for index, skip in enumerate(skipped) if index not in paired]


class _Prepared:
    """What every alignment with one graph needs."""

    def __init__(self, graph: Graph) -> None:
        self.arcs = arcs_of(graph)
        self.number = {action: index for index, action in enumerate(graph.actions)}
        self._step_action = graph.arc_action.tolist()
        source = np.concatenate([graph.link_source, graph.arc_entry])
        target = np.concatenate([graph.link_target, graph.arc_exit])
        link_cost = np.maximum(-graph.link_weight * _NAT, 0).astype(np.int64)
        cost = np.concatenate([link_cost, np.full(len(graph.arc_entry), _EDIT)])
        step = np.concatenate([np.full(len(link_cost), _LINK), np.arange(len(graph.arc_entry))])
        rank = _forward_ranks(graph.node_count, source, target)
        moves = np.column_stack([source, target, cost, rank[target] <= rank[source], step])
        self.moves = moves[np.argsort(rank[source], kind="stable")]

    @cached_property
    def _later(self) -> list[int]:
        """For each action, a bit for each action that can come some time after it."""
        moves = self.moves[::-1].tolist()
        ahead, changed = [0] * self.arcs.node_count, True
        while changed:
            changed = False
            for source, target, _, _, step in moves:
                more = ahead[target] | (0 if step == _LINK else 1 << self._step_action[step])
                if more & ~ahead[source]:
                    ahead[source] |= more
                    changed = True
        later = [0] * len(self.number)
        for step, node in zip(self.arcs.steps.tolist(), self.arcs.exit.tolist(), strict=True):
            later[self._step_action[step]] |= ahead[node]
        return later

    def _can_lead(self, first: str, second: str) -> bool:
        known = first in self.number and second in self.number
        return known and bool(self._later[self.number[first]] >> self.number[second] & 1)

    def precedes(self, first: str, second: str) -> bool:
        return self._can_lead(first, second) and not self._can_lead(second, first)

    def compatible(self, first: str, second: str) -> bool:
        return self._can_lead(first, second) or self._can_lead(second, first)


_PREPARED: WeakKeyDictionary[Graph, _Prepared] = WeakKeyDictionary()


def _prepare(graph: Graph) -> _Prepared:
    if graph not in _PREPARED:
        _PREPARED[graph] = _Prepared(graph)
    return _PREPARED[graph]


def _forward_ranks(node_count: int, source: Ints, target: Ints) -> Ints:
    """An order of the nodes in which only the moves that close a loop lead backwards."""
    onward: list[list[int]] = [[] for _ in range(node_count)]
    for node, other in zip(source.tolist(), target.tolist(), strict=True):
        onward[node].append(other)
    ranks, seen, stack, rank = [0] * node_count, {0}, [0], node_count
    while stack:
        if not onward[stack[-1]]:
            ranks[stack.pop()] = rank
            rank -= 1
        elif (other := onward[stack[-1]].pop()) not in seen:
            seen.add(other)
            stack.append(other)
    return np.array(ranks)
