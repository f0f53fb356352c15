"""Durations, a graph and the state of a pass, laid out as the plain arrays that kernels take.

Time is cut into tiles of `WIDTH` frames. An arc remembers the weight of having been entered at
each recent frame, newest first, and each tile of those has a log scale of its own, its level.
A tile is cut into strips of `STRIP` frames.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.durations import Duration
from actparse.errors import LimitError
from actparse.grammar.graph import Graph
from actparse.inference._kernels._simd import LOG_FLUSH, WIDTH

MAX_REMEMBERED = 200_000_000
STRIP = 8
# A link whose log weight is larger could lift a flushed number back into sight.
_LARGE_LINK = 10.0
_CACHE_LINE = 64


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

    `entry`, `exit` and `table` (its duration's) have one entry per arc. Past the first `owners`,
    each arc is the twin of the one so many before it: it has the same entries and frame scores, its
    table is the other's survival, and it has no state of its own.
    """

    entry: Ints
    exit: Ints
    table: Ints
    owners: int
    short_logs: Floats  # (STRIP, owners and more): of lasting 1, 2... frames; then the twins'
    short_weights: Floats
    first_level: Ints  # per owner, then one more: where its levels begin in `PassState.levels`
    start: int
    targets: Ints  # the nodes that links lead to, in the order of the pass
    first_link: Ints  # per target, then one more
    source: Ints
    link_logs: Floats
    link_weights: Floats
    node_count: int
    feeders: Ints  # the start, and the exits from which a link leads on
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
    near: Floats  # (STRIP + 2, arcs and more): the same for this strip, with its own entries
    fresh: Floats  # and those entries, as plain numbers
    recent: Floats  # (arcs, WIDTH): entries of this tile
    in_reach: Ints  # (arcs, 2): the ages of the finished tiles that can matter in this tile
    levels: Floats  # per arc, by age; the last is its tail
    entry_logs: Floats  # a ring of finished tiles per arc, relative to their levels
    entry_weights: Floats
    scratch: Floats  # (5, nodes and more): holds nothing from one frame to the next

    def copy(self) -> PassState:
        """An independent copy."""
        return PassState._make(map(_aligned_copy, self))


def _aligned_copy(array: np.ndarray) -> np.ndarray:
    """Vector stores that straddle cache lines take twice as long."""
    room = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    copy = np.ndarray(array.shape, array.dtype, room, -room.ctypes.data % _CACHE_LINE)
    copy[...] = array
    return copy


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


def graph_arrays(
    graph: Graph, tables: DurationTables, *, backward: bool = False, twins: bool = False
) -> GraphArrays:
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
    feeders = np.intersect1d(np.append(exit_, start), source)

    first_link = np.append(0, np.cumsum(ways_in[targets]))
    source, logs = source[by_target], graph.link_weight[by_target]
    owners = len(entry) // 2 if twins else len(entry)
    short = tables.zero[graph.arc_action] + np.arange(1, STRIP + 1)[:, None]
    short = np.vstack(np.hsplit(short, 2)) if twins else short
    short = np.pad(short, ((0, 0), (0, -owners % WIDTH)))  # No table has the length at 0.
    # Unsigned indices spare the kernels a check for negative ones.
    return GraphArrays(
        entry=entry.astype(np.uint32),
        exit=exit_.astype(np.uint32),
        table=graph.arc_action.astype(np.uint32),
        owners=owners,
        short_logs=_aligned_copy(tables.logs[short]),
        short_weights=_aligned_copy(tables.weights[short]),
        first_level=_first_levels(graph.arc_action[:owners], tables).astype(np.uint32),
        start=start,
        targets=targets.astype(np.uint32),
        first_link=first_link.astype(np.uint32),
        source=source.astype(np.uint32),
        link_logs=logs,
        link_weights=_plain(logs),
        node_count=graph.node_count,
        feeders=feeders.astype(np.uint32),
        **_dense_rows(first_link, source, logs, graph.node_count),
    )


def _plain(logs: Floats) -> Floats:
    """Links' weights as plain numbers. An infinite one makes the kernels work from logs."""
    return np.exp(np.where(logs > _LARGE_LINK, np.inf, logs))


def _first_levels(arc_tables: Ints, tables: DurationTables) -> Ints:
    level_counts = tables.tiles[arc_tables] + 1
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
            weights.append(np.bincount(source[links] - lowest, _plain(logs[links]), length))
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
    arcs, level_count = arrays.owners, int(arrays.first_level[-1])
    earlier = np.full(arcs, -np.inf) if earlier is None else earlier[:arcs]
    levels = np.repeat(earlier, np.diff(arrays.first_level))
    if not best:
        log_decay = tables.log_decay[arrays.table[:arcs]]
        levels[arrays.first_level[1:] - 1] -= np.log(-np.expm1(log_decay))
    return PassState(
        frame=np.zeros(1, dtype=np.int64),
        nodes=np.full(arrays.node_count, -np.inf),
        running=np.zeros(arcs),
        scale=np.full(arcs, -np.inf),
        due=np.broadcast_to(0.0, (arcs, WIDTH)),
        near=np.broadcast_to(0.0, (STRIP + 2, arrays.short_logs.shape[1])),
        fresh=np.broadcast_to(0.0, (STRIP, arrays.short_logs.shape[1])),
        recent=np.broadcast_to(earlier[:, None], (arcs, WIDTH)),
        in_reach=np.zeros((arcs, 2), dtype=np.int64),
        levels=levels,
        entry_logs=np.broadcast_to(0.0, level_count * WIDTH),
        # Best paths are found from logs alone.
        entry_weights=np.broadcast_to(1.0, 0 if best else level_count * WIDTH),
        scratch=np.zeros((5, (max(arrays.node_count, len(arrays.entry)) // WIDTH + 2) * WIDTH)),
    ).copy()
