"""Forward and backward passes over a whole recording, in bounded memory."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from actparse import progress
from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.evidence import ScoreSource
from actparse.errors import LimitError, NoParseError
from actparse.inference._bands import fill_band
from actparse.inference._kernels._simd import WIDTH
from actparse.inference._kernels.arrays import KernelScores, PassState, initial_state, table_size
from actparse.inference._kernels.recurrence import advance, follow_links, weigh_entries
from actparse.inference.network import IntervalNetwork

# A pass keeps its boundaries x nodes table up to this size; beyond it, only checkpoints.
KEPT_BYTES = 512 << 20
# Past this size, fresh memory costs about as much time as the pass. Most parses read the backward
# table once, so it is then kept only if it is asked for again.
STREAMED_BYTES = 128 << 20
BLOCK_BYTES = 32 << 20
MAX_BLOCK = 1 << 14
MAX_BYTES = 8 << 30


@dataclass(frozen=True, eq=False)
class ParseProblem:
    """A network with one recording's evidence. All weights are logs."""

    network: IntervalNetwork
    evidence: ScoreSource
    column: Ints  # of each of the graph's actions in the evidence
    begins: Floats  # (T + 1,): the task starting at each boundary
    finishes: Floats  # and ending there
    earlier: Floats | None  # (arcs,): entering an arc at any one frame before the recording
    later: Floats | None  # (arcs,): leaving it at any one frame after
    # Where a list of steps made copies of the parser's arcs and links, the original of each.
    original_arcs: Ints | None = None
    original_links: Ints | None = None
    explain: Callable[[], NoParseError] | None = None  # which fact leaves no parse

    @cached_property
    def banded(self) -> list[int]:
        """The graph's actions that have interval scores."""
        graph, scored = self.network.graph, self.evidence.intervals
        used = np.unique(graph.arc_action).tolist() if scored else []
        return [action for action in used if graph.actions[action] in scored]

    @cached_property
    def kept(self) -> bool:
        """Whether a pass can keep its whole table."""
        # The states of a large graph take the other half.
        is_large = self.network.checkpoint_bytes > BLOCK_BYTES
        return self._table_bytes <= KEPT_BYTES // (2 if is_large else 1)

    @cached_property
    def streamed(self) -> bool:
        """Whether passes keep checkpoints, and the backward pass at first nothing else."""
        checkpoints = len(self.blocks) * self.network.checkpoint_bytes
        return not self.kept or self._table_bytes > max(STREAMED_BYTES, 2 * checkpoints)

    @property
    def _table_bytes(self) -> int:
        return len(self.begins) * self.network.graph.node_count * 8

    @cached_property
    def blocks(self) -> list[tuple[int, int]]:
        """The frames of each block."""
        length, row_bytes = len(self.evidence), self.network.graph.node_count * 8
        band_bytes = len(self.banded) * self._band_width * 8
        size = min(max(BLOCK_BYTES // (row_bytes + band_bytes), 16), MAX_BLOCK)
        checkpoint_bytes = self.network.checkpoint_bytes
        if not self.kept or checkpoint_bytes > BLOCK_BYTES:
            # Checkpoints and one block's rows then take equal room, which is the least in sum.
            size = max(size, math.isqrt(length * checkpoint_bytes // (row_bytes + band_bytes)))
            if (needed := 4 * checkpoint_bytes * length // size) > MAX_BYTES:
                raise LimitError(
                    f"Parsing {length:,} frames with this grammar needs {needed >> 30} GB, past "
                    f"the limit of {MAX_BYTES >> 30} GB. Split the recording or lower its rate."
                )
        # Equal blocks keep both passes busy when they run side by side.
        count = max(-(-length // size), 1)
        return [(length * block // count, length * (block + 1) // count) for block in range(count)]

    @cached_property
    def _band_width(self) -> int:
        return table_size(int(self.network.tables.tiles[self.banded].max(initial=0)))

    def avoiding(self, nodes: Ints) -> ParseProblem:
        """The same problem with no way on from `nodes`."""
        kept = ~np.isin(self.network.graph.arc_entry, nodes)
        return replace(
            self,
            network=self.network.avoiding(nodes),
            earlier=None if self.earlier is None else self.earlier[kept],
            later=None if self.later is None else self.later[kept],
        )

    def scores(self, begin: int, end: int, *, by_start: bool = False) -> KernelScores:
        """Frames `[begin, end)`, with intervals filed under their last frame or their first."""
        block = self.evidence.block(begin, end)
        frames, starts, ends = (
            np.zeros(block.frames.shape) if given is None else np.require(given, float, ["C", "W"])
            for given in (block.frames, block.starts, block.ends)
        )
        slot = np.full(len(self.column), -1, dtype=np.int64)
        band = np.zeros((end - begin, len(self.banded), self._band_width))
        for index, action in enumerate(self.banded):
            slot[action] = index
            longest = int(min(self.network.durations[action].longest, len(self.evidence)))
            lengths = band[:, index, WIDTH + 1 : WIDTH + 1 + longest]
            fill_band(lengths, self.evidence, self.network.graph.actions[action], begin, by_start)
        return KernelScores(frames, starts, ends, self.column.astype(np.uint32), band, slot)


class Pass:
    """Log weights of all nodes at all boundaries, forward or backward, computed on demand."""

    def __init__(
        self, problem: ParseProblem, *, backward: bool = False, best: bool = False
    ) -> None:
        self.problem, self.backward, self.best = problem, backward, best
        network = problem.network
        self.arrays = network.backward if backward else network.forward
        self._begins = problem.finishes[::-1].copy() if backward else problem.begins
        self._state: PassState | None = None
        self.done = 0
        self._checkpoints: dict[int, PassState | None] = {}
        self._tables: dict[int, Floats] = {}
        self._unfinished = np.full(len(self.arrays.entry), -np.inf)
        # The weight of the node at which this pass ends, at each boundary.
        self.arrivals = np.empty(len(self._begins))

    def extend(self) -> Floats | None:
        """Take the next block, if there is one, and return its rows in the order of the pass."""
        if self.done == len(self.problem.blocks):
            return None
        # Working on a copy leaves the pass whole if this is interrupted.
        state = self._resumed(self._state)
        rows = self._run(self.done, state)
        if self.problem.streamed:
            self._checkpoints[self.done] = self._state
        if self.problem.kept and not (self.backward and self.problem.streamed):
            self._tables[self.done] = rows
        if is_last := self.done + 1 == len(self.problem.blocks):
            self._weigh_unfinished(state)
        self._state, self.done = None if is_last else state, self.done + 1
        return rows

    def complete(self) -> None:
        """Take all remaining blocks."""
        while self.extend() is not None:
            self.report("Best parse" if self.best else "Weighing parses", self.done)

    def release(self) -> None:
        """Free the rows that checkpoints can give again."""
        if self.problem.streamed:
            self._tables = {}

    def report(self, stage: str, done: int) -> None:
        """Only work of several blocks is worth a progress bar."""
        if len(self.problem.blocks) > 2:
            progress.report(stage, done, len(self.problem.blocks))

    def rows(self, block: int) -> Floats:
        """(frames + 1, nodes) for one block, in the order of time."""
        turn = len(self.problem.blocks) - 1 - block if self.backward else block
        while self.done < turn:
            self.extend()
        rows = self.extend() if self.done == turn else self._tables.get(turn)
        if rows is None:
            rows = self._run(turn, self._resumed(self._checkpoints[turn]))
            if self.problem.kept:
                self._tables[turn] = rows
        return rows[::-1] if self.backward else rows

    @property
    def unfinished(self) -> Floats:
        """(arcs,): the log weight of the recording being cut off inside each arc."""
        if self._open_end is not None:
            self.complete()
        return self._unfinished

    @cached_property
    def endings(self) -> Floats:
        """Log weights of finishing at each boundary, then of being cut off in each arc."""
        self.complete()
        return np.append(self.arrivals + self.problem.finishes, self.unfinished)

    @property
    def _open_end(self) -> Floats | None:
        return self.problem.earlier if self.backward else self.problem.later

    def _weigh_unfinished(self, state: PassState) -> None:
        if self._open_end is not None:
            survival, weights = self.problem.network.survival, np.empty(len(self._open_end))
            weigh_entries(self.arrays, survival, state, np.arange(len(weights)), weights, self.best)
            self._unfinished = weights + self._open_end

    def _resumed(self, checkpoint: PassState | None) -> PassState:
        """A state to work on. The first is never kept, since that of a large graph is large."""
        if checkpoint is not None:
            return checkpoint.copy()
        outside = self.problem.later if self.backward else self.problem.earlier
        state = initial_state(self.arrays, self.problem.network.tables, outside, best=self.best)
        state.nodes[self.arrays.start] = self._begins[0]
        follow_links(self.arrays, state.nodes, state.scratch, self.best)
        return state

    def _run(self, turn: int, state: PassState) -> Floats:
        problem = self.problem
        begin, end = problem.blocks[-1 - turn if self.backward else turn]
        scores = problem.scores(begin, end, by_start=self.backward)
        if self.backward:
            scores = scores.reversed()
        seen = int(state.frame[0])
        boundaries = slice(seen, seen + end - begin + 1)
        rows = np.empty((end - begin + 1, len(state.nodes)))
        begins = self._begins[boundaries][1:]
        advance(self.arrays, problem.network.tables, state, scores, begins, rows, self.best)
        self.arrivals[boundaries] = rows[:, 0 if self.backward else problem.network.graph.final]
        return rows


def log_sum(logs: Floats) -> float:
    """The log of the sum of exponentials."""
    peak = float(logs.max(initial=-np.inf))
    return peak + math.log(np.exp(logs - peak).sum()) if peak > -np.inf else peak
