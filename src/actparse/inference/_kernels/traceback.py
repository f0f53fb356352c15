"""Traceback through forward weights: Viterbi's best path, or backward sampling.

No back-pointers are stored: each choice is made again from the weights that led to it. A walker is
one path being traced. It pauses at the edge of a block, so that one block at a time is in memory.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.inference._kernels._simd import WIDTH
from actparse.inference._kernels.arrays import DurationTables, GraphArrays, KernelScores
from actparse.inference._kernels.recurrence import observed
from actparse.jit import inlined, kernel

AT_NODE, FINISHED = -1, -2
# How a walker chooses. LIKELIEST takes the largest share of a sum, and serves live tracking,
# whose interval scores are filed under their last frame.
DRAW, BEST, LIKELIEST = 0, 1, 2
# A start this close to the best weight is preferred to one before the recording.
_AS_GOOD = 1e-6
_UNDECIDED = -1

# One record of WALKER.
Walker = Any
WALKER = np.dtype(
    [
        ("arc", np.int64),  # the arc whose start is being sought, or AT_NODE or FINISHED
        ("node", np.int64),
        ("time", np.int64),
        ("end", np.int64),
        ("cut_off", np.bool_),  # the arc outlasts the recording
        ("gap", np.float64),  # scores from `time` to `end`, less the weight to be explained
        ("need", np.float64),  # the share of that weight still to pass, or the best's tolerance
        ("fallback", np.int64),  # the likeliest start so far, should rounding leave a need
        ("fallback_gap", np.float64),
    ],
    align=True,
)


class TracebackIndex(NamedTuple):
    """What a walker must know of each node and arc."""

    arriving_arc: Ints  # per node, or -1
    link_group: Ints  # per node, its place among the graph's `targets`
    marked: Ints  # per node, 1 if a rule opens or closes there
    earlier: Floats  # per arc


def traceback_index(
    graph: GraphArrays, marked: Iterable[int], earlier: Floats | None
) -> TracebackIndex:
    """`earlier` is as in `initial_state`."""
    arriving_arc, link_group, marks = np.zeros((3, graph.node_count), dtype=np.int64)
    arriving_arc[:] = -1
    arriving_arc[graph.exit] = np.arange(len(graph.exit))
    link_group[graph.targets] = np.arange(len(graph.targets))
    marks[list(marked)] = 1
    earlier = np.full(len(graph.exit), -np.inf) if earlier is None else earlier
    return TracebackIndex(arriving_arc, link_group, marks, earlier)


@kernel
def tolerance(weight: float) -> float:
    """How far rounding can part two ways of adding up to this log weight."""
    return 1e-11 + 1e-14 * abs(weight)


@inlined
def _log_duration(tables: DurationTables, table: int, length: int) -> float:
    last = tables.tiles[table] * WIDTH + 2
    if length <= last:
        return tables.logs[tables.zero[table] + length]
    return tables.logs[tables.zero[table] + last] + (length - last) * tables.log_decay[table]


@inlined
def _choose_link(graph: GraphArrays, row: Floats, group: int, node: int, need: float) -> int:
    """The source of the link at which the shares pass `need`; at infinity, of the best link."""
    chosen, peak = 0, -np.inf
    for link in range(graph.first_link[group], graph.first_link[group + 1]):
        weight = row[graph.source[link]] + graph.link_logs[link]
        if weight > peak:
            chosen, peak = graph.source[link], weight
        need -= math.exp(weight - row[node])
        if need < 0:
            return graph.source[link]
    return chosen


@inlined
def _leave_node(
    graph: GraphArrays,
    index: TracebackIndex,
    scores: KernelScores,
    rows: Floats,
    at: int,
    walker: Walker,
    draw: float,
    mode: int,
) -> None:
    """Go back from the walker's node at row `at`: along a link, or into the arc that ends there."""
    node = walker.node
    if node == graph.start:
        walker.arc = FINISHED
    elif index.arriving_arc[node] < 0:
        walker.node = _choose_link(graph, rows[at], index.link_group[node], node, draw)
    else:
        walker.arc, walker.end = index.arriving_arc[node], walker.time
        column = scores.column[graph.table[walker.arc]]
        walker.gap = observed(scores.ends[at - 1, column]) - rows[at, node]
        walker.need = tolerance(rows[at, node]) if mode == BEST else min(draw, 1.0)
        walker.cut_off, walker.fallback_gap = False, -np.inf


@inlined
def _weigh_start(
    graph: GraphArrays,
    tables: DurationTables,
    survival: DurationTables,
    scores: KernelScores,
    rows: Floats,
    begin: int,
    walker: Walker,
    mode: int,
) -> float:
    """Go back one frame. Returns the log of the share of the arc's weight that starts there."""
    walker.time -= 1
    at, length, table = walker.time - begin, walker.end - walker.time, graph.table[walker.arc]
    column, slot = scores.column[table], scores.slot[table]
    walker.gap += observed(scores.frames[at, column])
    gap: float = walker.gap + rows[at, graph.entry[walker.arc]]
    gap += observed(scores.starts[at, column])
    gap += _log_duration(survival if walker.cut_off else tables, table, length)
    if slot >= 0 and not walker.cut_off and WIDTH + length < scores.band.shape[2]:
        row = walker.end - 1 - begin if mode == LIKELIEST else at
        gap += scores.band[row, slot, WIDTH + length]
    return gap


@inlined
def _choose_start(walker: Walker, gap: float, mode: int) -> int:
    """The arc's start or _UNDECIDED, given the log share `gap` of the latest candidate."""
    if gap > walker.fallback_gap:
        walker.fallback, walker.fallback_gap = walker.time, gap
    if mode == BEST:
        # Rounding adds up over a long arc.
        slack = walker.need * (1 + (walker.end - walker.time) / WIDTH)
        return walker.time if gap >= -slack else _UNDECIDED
    walker.need -= math.exp(gap)
    if mode == LIKELIEST:
        return _UNDECIDED if walker.need >= math.exp(walker.fallback_gap) else walker.fallback
    return walker.time if walker.need < 0 else _UNDECIDED


@inlined
def _can_be_longer(tables: DurationTables, table: int, length: int) -> bool:
    return bool(length <= tables.tiles[table] * WIDTH or tables.log_decay[table] > -np.inf)


@kernel
def walk_block(
    graph: GraphArrays,
    index: TracebackIndex,
    tables: DurationTables,
    survival: DurationTables,
    scores: KernelScores,
    rows: Floats,
    begin: int,
    walkers: np.ndarray,
    seed: int,
    mode: int,
) -> Ints:
    """Move walkers as far as the block from frame `begin` allows.

    Returns rows of (walker, arc or ~node, start, end), latest first.
    """
    if mode == DRAW:
        np.random.seed(seed)  # noqa: NPY002 - this is Numba's own generator, one per thread
    found = []
    for number in range(len(walkers)):
        walker = walkers[number]
        while walker.arc != FINISHED and walker.time < begin + len(rows):
            at, arc = walker.time - begin, walker.arc
            settled = mode == LIKELIEST and arc >= 0 and walker.need < 0.5
            if at <= 0 and begin > 0 and not settled:
                break
            if arc == AT_NODE:
                if index.marked[walker.node]:
                    found.append((number, ~walker.node, walker.time, walker.time))
                draw = np.random.random() if mode == DRAW else np.inf  # noqa: NPY002
                _leave_node(graph, index, scores, rows, at, walker, draw, mode)
                continue
            explained = settled or (mode == BEST and walker.fallback_gap > -_AS_GOOD)
            # Rounding can leave a need after a frame that rules the arc out.
            if at == 0 and index.earlier[arc] + walker.gap > -np.inf and not explained:
                found.append((number, arc, 0, walker.end))
                walker.arc = FINISHED
                continue
            start = walker.fallback
            if at > 0 and _can_be_longer(tables, graph.table[arc], walker.end - walker.time):
                gap = _weigh_start(graph, tables, survival, scores, rows, begin, walker, mode)
                start = _choose_start(walker, gap, mode)
                if start == _UNDECIDED:
                    continue
            found.append((number, arc, start, walker.end))
            walker.arc, walker.node, walker.time = AT_NODE, graph.entry[arc], start

    visits = np.empty((len(found), 4), dtype=np.int64)
    for row, visit in enumerate(found):
        for column in range(4):
            visits[row, column] = visit[column]
    return visits
