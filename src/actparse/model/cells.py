"""Parsing in cells of several frames, and placing the boundaries within them afterwards.

`edges` are the cells' boundaries, in frames: they rise from 0 to the number of frames.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.data.known import Known
from actparse.data.step_scores import StepScores
from actparse.model.expansion.columns import ScoreColumns

# Frames whose scores are in memory at once.
_BLOCK_FRAMES = 8192


class Cells(NamedTuple):
    """The cells' `edges` in the model's frames, and the same in the recording's `own`.

    `known` has the facts in cells, and `fixed` marks the cells that one of them covers.
    `left_out` counts the frames before each edge that the model's lack, since they lie in a gap.
    """

    edges: Ints
    own: Ints
    known: Known
    fixed: Bools
    left_out: Ints

    @classmethod
    def of(cls, frames: int, stride: int, own_frames: int, known: Known | None = None) -> Cells:
        """Cells of about `stride` frames, with an edge wherever a span or a mark has one."""
        # The last has from half to one and a half times as many.
        edges = np.append(np.arange(0, max(frames - stride // 2, 1), stride), frames)
        own, known = _in_own_frames(edges, frames, own_frames), known or Known()
        if len(known.steps or ()) >= len(edges) and stride > 1:
            return cls.of(frames, 1, own_frames, known)
        if cuts := sorted({edge for _, *ends in known.stretches for edge in ends}):
            # Edges that are nearly the same give way, so that lengths stay about right.
            kept = np.isin(own, (0, own_frames, *cuts))
            near = np.abs(own[:, None] - np.array(cuts)[_around(cuts, own)]).min(axis=1)
            kept |= 2 * near * frames > stride * own_frames
            added = np.setdiff1d(cuts, own)
            order = np.argsort(own := np.append(own[kept], added), kind="stable")
            edges = np.append(edges[kept], added * frames // own_frames)[order]
            edges, own = np.maximum.accumulate(edges), own[order]
        known, fixed = known.on_cells(own), np.zeros(len(own) - 1, bool)
        for _, start, end in known.stretches:
            fixed[start:end] = True
        return cls(edges, own, known, fixed, np.zeros_like(edges))

    def own_after(self, refined: Ints) -> Ints:
        """`own`, once the edges have moved to `refined`."""
        frames = int(self.edges[-1] + self.left_out[-1])
        moved = _in_own_frames(refined + self.left_out, frames, int(self.own[-1]))
        return np.where(refined == self.edges, self.own, moved)

    def sampled(self, rows: np.ndarray) -> np.ndarray:
        """Of one row for each of the model's frames, that in the middle of each cell."""
        return rows[_middles(self.edges) - 1]


def _in_own_frames(edges: Ints, frames: int, own_frames: int) -> Ints:
    return (edges * (own_frames / frames)).round().astype(np.int64)


def _around(cuts: Sequence[int], places: Ints) -> Ints:
    """(places, 2): the cut before and the cut after each."""
    return (np.searchsorted(cuts, places)[:, None] + [-1, 0]).clip(0, len(cuts) - 1)


def _middles(edges: Ints) -> Ints:
    return np.maximum((edges[:-1] + edges[1:] + 1) // 2, 1)


def pooled(scores: StepScores, edges: Ints) -> StepScores:
    """One row for each cell, of scores that have no delay.

    A cell's frame score is the sum. Its boundary has the mean odds of the frames nearest to it,
    since the cell's chance of a length is that of all those frames together.
    """
    if np.array_equal(edges, np.arange(len(scores) + 1)):
        return scores
    middles = _middles(edges)
    starts = None if scores.starts is None else _mean_odds(scores.starts, np.append(0, middles))
    if starts is not None and scores.starts is not None:
        starts[0] = scores.starts[0]  # The recording's own start is not spread.
    return StepScores(
        _reduced(np.add, scores.frames, edges),
        starts,
        None if scores.ends is None else _mean_odds(scores.ends, np.append(middles - 1, edges[-1])),
        None if scores.pause is None else _reduced(np.add, scores.pause, edges),
        None if scores.unknown is None else _reduced(np.add, scores.unknown, edges),
        signal=None if scores.signal is None else scores.signal[middles - 1],
    )


def refined_edges(
    columns: ScoreColumns, scores: StepScores, cells: Cells, steps: Ints, roles: Ints
) -> Ints:
    """The edges, with those between steps at their mean place under the scores of single frames.

    `steps` has the cell at which each step starts, and then the number of cells. `roles` is
    (steps - 1, 2): the columns that end and begin at each boundary.
    """
    edges, inner = cells.edges, steps[1:-1]
    reach, refined = int(np.diff(edges).max()), edges.copy()
    if reach == 1:
        return refined
    shifts, size = np.arange(1 - reach, reach), _BLOCK_FRAMES // (2 * reach) + 1
    # A boundary stays between its neighbours, and leaves both steps a frame.
    halves = (edges[steps[:-1]] + edges[steps[1:]]) // 2
    lowest = np.minimum(np.maximum(edges[inner - 1], halves[:-1]) + 1, edges[inner])
    highest = np.maximum(np.minimum(edges[inner + 1] - 1, halves[1:]), edges[inner])
    pinned = cells.fixed[inner - 1] | cells.fixed[inner]
    lowest[pinned] = highest[pinned] = edges[inner[pinned]]
    for begin in range(0, len(roles), size):
        part = slice(begin, begin + size)
        places = edges[inner[part], None] + shifts
        logs = _boundary_scores(columns, scores, places, roles[part])
        logs[(places < lowest[part, None]) | (places > highest[part, None])] = -np.inf
        # The parse in cells has already weighed the lengths, and so has a say too.
        odds = np.exp(logs - logs.max(axis=1, keepdims=True)) * (reach - np.abs(shifts))
        refined[inner[part]] = np.rint((odds * places).sum(axis=1) / odds.sum(axis=1))
    return refined


def _boundary_scores(
    columns: ScoreColumns, scores: StepScores, places: Ints, roles: Ints
) -> Floats:
    """For each row of `places`, the log odds of its boundary lying at each of them."""
    frames = np.column_stack([places[:, 0] - 1, places]).clip(0, len(scores) - 1)
    block, rows = (
        columns.block(scores, frames.ravel()),
        np.arange(frames.size).reshape(frames.shape),
    )
    before, after = roles.T[:, :, None]

    def read(table: Floats | None, column: Ints) -> Floats:
        # A frame that neither step can explain must not make every place impossible.
        return np.zeros(rows.shape) if table is None else table[rows, column].clip(-1e4, 1e4)

    inside = np.cumsum(read(block.frames, before) - read(block.frames, after), axis=1)
    return (inside + read(block.ends, before))[:, :-1] + read(block.starts, after)[:, 1:]


def _mean_odds(scores: Floats, edges: Ints) -> Floats:
    counts = np.maximum(np.diff(edges), 1).astype(np.float32)
    return _reduced(np.logaddexp, scores, edges) - np.log(counts)[:, None]


def _reduced(operation: Any, scores: Floats, edges: Ints) -> Floats:
    """`operation` over each cell's rows. Scores that are made on demand are never whole."""
    size, parts = max(_BLOCK_FRAMES * (len(edges) - 1) // edges[-1], 1), []
    for first in range(0, len(edges) - 1, size):
        some = edges[first : first + size + 1].copy()
        some[:-1] = np.minimum(some[:-1], len(scores) - 1)  # An empty cell reads the nearest frame.
        rows = scores[some[0] : max(some[-1], some[-2] + 1)]
        parts.append(operation.reduceat(rows, some[:-1] - some[0]))
    return np.concatenate(parts)
