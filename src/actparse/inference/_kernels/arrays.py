"""Durations, a graph and the state of a pass, laid out as the plain arrays that kernels take.

Time is cut into tiles of `WIDTH` frames. An arc remembers the weight of having been entered at
each recent frame, newest first, and each tile of those has a log scale of its own, its level.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.data.durations import Duration
from actparse.errors import LimitError
from actparse.grammar.graph import Graph
from actparse.inference._kernels._simd import LOG_FLUSH, WIDTH

MAX_REMEMBERED = 200_000_000
# A node with more links into it than this is wide, and adds them as plain numbers, not as logs.
NARROW = 4


class DurationTables(NamedTuple):
    """Weights by length, one table after another. Length d of table a is at `zero[a] + d`."""

    logs: Floats
    weights: Floats
    zero: Ints
    tiles: Ints  # how many finished tiles a table reaches; older entries form its tail
    log_decay: Floats
    upper: Floats  # bounds on the logs that a tile can meet, at `zero[a] // WIDTH + age`
    lower: Floats


class GraphArrays(NamedTuple):
    """A graph in the direction of one pass. Links are grouped by their target.

    `entry`, `exit` and `table` (its duration's) have one entry per arc.
    """

    entry: Ints
    exit: Ints
    table: Ints
    first_level: Ints  # per arc, then one more: where its levels begin in `PassState.levels`
    start: int
    targets: Ints  # the nodes that links lead to, in the order of the pass
    first_link: Ints  # per target, then one more
    source: Ints
    link_logs: Floats
    link_weights: Floats
    feeds_wide: Bools  # per node: whether it links to a wide node
    dense: Ints  # (targets, 3): a first source, and the range of its row in the two below
    dense_logs: Floats
    dense_weights: Floats


class PassState(NamedTuple):
    """All that a pass knows after some frames. Copy it to make a checkpoint."""

    frame: Ints  # one number: frames seen
    nodes: Floats  # the log weight of each node at the latest boundary
    running: Floats  # per arc: frame scores since the tile began, which entries leave out
    scale: Floats  # per arc: the log scale of `due`
    due: Floats  # (arcs, WIDTH): what known entries give the exits of this tile
    recent: Floats  # (arcs, WIDTH): entries of this tile
    in_reach: Ints  # (arcs, 2): the ages of the finished tiles that can matter in this tile
    levels: Floats  # per arc, by age; the last is its tail
    entry_logs: Floats  # a ring of finished tiles per arc, relative to their levels
    entry_weights: Floats

    def copy(self) -> PassState:
        """An independent copy."""
        return PassState._make(array.copy() for array in self)


class KernelScores(NamedTuple):
    """A block of scores as kernels need it: float64, none absent, in the order of the pass."""

    frames: Floats
    starts: Floats
    ends: Floats
    column: Ints  # of each table's action
    band: Floats  # (frames, slots, lengths): interval scores, length d at `WIDTH + d`
    slot: Ints  # of each table's action in the band, or -1

    def part(self, rows: slice) -> KernelScores:
        """Some of the frames, as views."""
        frames, starts, ends, column, band, slot = self
        return KernelScores(frames[rows], starts[rows], ends[rows], column, band[rows], slot)

    def reversed(self) -> KernelScores:
        """The scores as a backward pass meets them, for which an end is a start."""
        frames, ends, starts, band = (
            given[::-1].copy() for given in (self.frames, self.starts, self.ends, self.band)
        )
        return KernelScores(frames, starts, ends, self.column, band, self.slot)


def tiles_needed(duration: Duration, reach: int = 0) -> int:
    """Tiles that hold the duration's table, and with a tail at least `reach` frames."""
    longest = max(len(duration.table) - 1, reach if duration.decay else 0)
    return max(-(-(longest - 1) // WIDTH), 1)


def table_size(tiles: int) -> int:
    """Cells of one table: a tile of padding, the finished tiles, and two for the tail."""
    return (tiles + 3) * WIDTH


def duration_tables(
    durations: Sequence[Duration], tiles: Sequence[int], *kinds: Callable[[Duration, int], Floats]
) -> DurationTables:
    """A table for each kind and duration. `kind(duration, n)` gives logs for lengths 0 to n - 1."""
    pairs = [(kind, duration) for kind in kinds for duration in durations]
    tiles = list(tiles) * len(kinds)
    sizes = [table_size(count) for count in tiles]
    zero = np.cumsum([0, *sizes], dtype=np.int64)[:-1] + WIDTH
    logs = np.full(sum(sizes) + 2 * WIDTH, -np.inf)
    for (kind, duration), at, size in zip(pairs, zero, sizes, strict=True):
        logs[at + 1 : at + size - WIDTH] = kind(duration, size - WIDTH)[1:]
    # The tile of age n meets the lengths from n * WIDTH + 2 to (n + 2) * WIDTH.
    met = np.lib.stride_tricks.sliding_window_view(logs[2:], 2 * WIDTH - 1)[::WIDTH]
    with np.errstate(divide="ignore"):
        log_decay = np.log(np.array([duration.decay for _, duration in pairs], dtype=float))
    upper, lower = met.max(axis=1), met.min(axis=1)
    tail = zero // WIDTH + np.array(tiles, dtype=np.int64)
    upper[tail] = logs[tail * WIDTH + 2]
    lower[tail] = logs[tail * WIDTH + WIDTH + 1]
    weights = np.where(logs > LOG_FLUSH, np.exp(logs), 0.0)
    return DurationTables(
        logs, weights, zero, np.array(tiles, dtype=np.int64), log_decay, upper, lower
    )


def graph_arrays(graph: Graph, tables: DurationTables, *, backward: bool = False) -> GraphArrays:
    """The graph's own node numbers serve both directions."""
    entry, exit_, start = graph.arc_entry, graph.arc_exit, 0
    source, target = graph.link_source, graph.link_target
    order = np.arange(graph.node_count)
    if backward:
        entry, exit_, start = exit_, entry, graph.final
        source, target, order = target, source, order[::-1]
    linked = np.ones(graph.node_count, dtype=bool)
    linked[exit_] = linked[start] = False
    targets = order[linked[order]]
    by_target = np.argsort(-target if backward else target, kind="stable")
    ways_in = np.bincount(target, minlength=graph.node_count)
    feeds_wide = np.zeros(graph.node_count, dtype=bool)
    feeds_wide[source[ways_in[target] > NARROW]] = True

    first_link = np.append(0, np.cumsum(ways_in[targets]))
    source, logs = source[by_target], graph.link_weight[by_target]
    # Unsigned indices spare the kernels a check for negative ones.
    return GraphArrays(
        entry=entry.astype(np.uint32),
        exit=exit_.astype(np.uint32),
        table=graph.arc_action.astype(np.uint32),
        first_level=_first_levels(graph, tables).astype(np.uint32),
        start=start,
        targets=targets.astype(np.uint32),
        first_link=first_link.astype(np.uint32),
        source=source.astype(np.uint32),
        link_logs=logs,
        link_weights=np.exp(logs),
        feeds_wide=feeds_wide,
        **_dense_rows(first_link, source, logs, graph.node_count),
    )


def _first_levels(graph: Graph, tables: DurationTables) -> Ints:
    level_counts = tables.tiles[graph.arc_action] + 1
    if (remembered := int(level_counts.sum()) * WIDTH) > MAX_REMEMBERED:
        raise LimitError(
            f"The grammar's {len(level_counts):,} arcs and their durations need {remembered:,} "
            f"frames of memory, past the limit of {MAX_REMEMBERED:,}. Use a smaller grammar, "
            "shorter duration tables or a lower frame rate."
        )
    return np.append(0, np.cumsum(level_counts))


def _dense_rows(first_link: Ints, source: Ints, logs: Floats, nodes: int) -> dict[str, Any]:
    """Links that come from a run of neighbouring nodes, as rows that vector registers can take."""
    dense, rows, weights = np.zeros((len(first_link) - 1, 3), dtype=np.int64), [], []
    used = 0
    for index in np.flatnonzero(np.diff(first_link) >= WIDTH // 2):
        links = slice(first_link[index], first_link[index + 1])
        length = (np.ptp(source[links]) // WIDTH + 1) * WIDTH
        if length <= min(nodes, 4 * len(source[links])):
            lowest = min(source[links].min(), nodes - length)
            dense[index] = lowest, used, (used := used + length)
            rows.append(np.full(length, -np.inf))
            np.maximum.at(rows[-1], source[links] - lowest, logs[links])
            weights.append(np.bincount(source[links] - lowest, np.exp(logs[links]), length))
    return {
        "dense": dense,
        "dense_logs": np.concatenate([[], *rows]),
        "dense_weights": np.concatenate([[], *weights]),
    }


def initial_state(
    arrays: GraphArrays,
    tables: DurationTables,
    earlier: Floats | None = None,
    *,
    best: bool = False,
) -> PassState:
    """The state before any frame. Arc j was entered at every earlier frame with `earlier[j]`."""
    arcs, level_count = len(arrays.entry), int(arrays.first_level[-1])
    earlier = np.full(arcs, -np.inf) if earlier is None else earlier
    levels = np.repeat(earlier, np.diff(arrays.first_level))
    if not best:
        levels[arrays.first_level[1:] - 1] -= np.log(-np.expm1(tables.log_decay[arrays.table]))
    return PassState(
        frame=np.zeros(1, dtype=np.int64),
        nodes=np.full(len(arrays.feeds_wide), -np.inf),
        running=np.zeros(arcs),
        scale=np.full(arcs, -np.inf),
        due=np.zeros((arcs, WIDTH)),
        recent=np.repeat(earlier[:, None], WIDTH, axis=1),
        in_reach=np.zeros((arcs, 2), dtype=np.int64),
        levels=levels,
        entry_logs=np.zeros(level_count * WIDTH),
        entry_weights=np.ones(level_count * WIDTH),
    )
