"""Walking back through forward weights, to recover the best path or to draw paths.

No back-pointers are stored: each choice is made again from the weights that led to it. Walkers
pause at the edge of a block, so that one block at a time is in memory.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.inference._kernels._simd import WIDTH
from actparse.inference._kernels.arrays import DurationTables, GraphArrays, KernelScores
from actparse.inference._kernels.recurrence import known
from actparse.jit import inlined, kernel

AT_NODE, FINISHED = -1, -2
# How a walker chooses. LIKELIEST takes the largest share of a sum, and serves live tracking,
# whose interval scores are filed under their last frame.
DRAW, BEST, LIKELIEST = 0, 1, 2
# A start this close to the best weight is preferred to one before the recording.
_AS_GOOD = 1e-6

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
    link_group: Ints  # per node, its place among the wiring's targets
    marked: Ints  # per node, 1 if a rule opens or closes there
    earlier: Floats  # per arc


def routes_through(
    wiring: GraphArrays, marked: Iterable[int], earlier: Floats | None
) -> TracebackIndex:
    """`earlier` is as in `blank_memory`."""
    arriving_arc, link_group, marks = np.zeros((3, len(wiring.feeds_wide)), dtype=np.int64)
    arriving_arc[:] = -1
    arriving_arc[wiring.exit] = np.arange(len(wiring.exit))
    link_group[wiring.targets] = np.arange(len(wiring.targets))
    marks[list(marked)] = 1
    earlier = np.full(len(wiring.exit), -np.inf) if earlier is None else earlier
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


@kernel
def _choose_link(wiring: GraphArrays, row: Floats, group: int, node: int, need: float) -> int:
    """The source of the link at which the shares pass `need`; at infinity, of the best link."""
    chosen, peak = 0, -np.inf
    for link in range(wiring.first_link[group], wiring.first_link[group + 1]):
        weight = row[wiring.source[link]] + wiring.link_logs[link]
        if weight > peak:
            chosen, peak = wiring.source[link], weight
        need -= math.exp(weight - row[node])
        if need < 0:
            return wiring.source[link]
    return chosen


@kernel
def walk_block(
    wiring: GraphArrays,
    routes: TracebackIndex,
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
                node = walker.node
                draw = np.random.random() if mode == DRAW else np.inf  # noqa: NPY002
                if routes.marked[node]:
                    found.append((number, ~node, walker.time, walker.time))
                if node == wiring.start:
                    walker.arc = FINISHED
                elif routes.arriving_arc[node] < 0:
                    walker.node = _choose_link(
                        wiring, rows[at], routes.link_group[node], node, draw
                    )
                else:
                    walker.arc, walker.end = routes.arriving_arc[node], walker.time
                    column = scores.column[wiring.table[walker.arc]]
                    walker.gap = known(scores.ends[at - 1, column]) - rows[at, node]
                    walker.need = tolerance(rows[at, node]) if mode == BEST else min(draw, 1.0)
                    walker.cut_off, walker.fallback_gap = False, -np.inf
                continue

            table, length = wiring.table[arc], walker.end - walker.time + 1
            explained = settled or (mode == BEST and walker.fallback_gap > -_AS_GOOD)
            if at == 0 and routes.earlier[arc] > -np.inf and not explained:
                found.append((number, arc, 0, walker.end))
                walker.arc = FINISHED
                continue
            beyond = length > tables.tiles[table] * WIDTH + 1 and tables.log_decay[table] == -np.inf
            chosen = False
            if at > 0 and not beyond:
                walker.time -= 1
                column, slot = scores.column[table], scores.slot[table]
                walker.gap += known(scores.frames[at - 1, column])
                gap = walker.gap + rows[at - 1, wiring.entry[arc]]
                gap += known(scores.starts[at - 1, column])
                gap += _log_duration(survival if walker.cut_off else tables, table, length)
                if slot >= 0 and not walker.cut_off and WIDTH + length < scores.band.shape[2]:
                    row = walker.end - 1 - begin if mode == LIKELIEST else at - 1
                    gap += scores.band[row, slot, WIDTH + length]
                if gap > walker.fallback_gap:
                    walker.fallback, walker.fallback_gap = walker.time, gap
                if mode != BEST:
                    walker.need -= math.exp(gap)
                if mode == LIKELIEST:
                    if walker.need >= math.exp(walker.fallback_gap):
                        continue
                else:
                    # Rounding adds up over a long arc.
                    slack = walker.need * (1 + length / WIDTH)
                    if not (chosen := gap >= -slack if mode == BEST else walker.need < 0):
                        continue
            start = walker.time if chosen else walker.fallback
            found.append((number, arc, start, walker.end))
            walker.arc, walker.node, walker.time = AT_NODE, wiring.entry[arc], start

    visits = np.empty((len(found), 4), dtype=np.int64)
    for row, visit in enumerate(found):
        for column in range(4):
            visits[row, column] = visit[column]
    return visits
