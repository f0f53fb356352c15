"""Which of a detector's scores each of the engine's actions reads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.step_scores import IntervalScorer, StepScores

# Places after the last of the detector's own columns, counted from the end.
PAUSE_COLUMN, UNKNOWN_COLUMN = -2, -1
NO_COLUMN = -1


@dataclass(frozen=True, eq=False)
class ScoreColumns:
    """One entry per action of the engine, in the order of `names`.

    `frames` indexes a frame's flattened (actions x phases) scores, followed by pause and unknown.
    `starts` and `ends` index its actions, followed by a 0. `background` is background's place in
    the flattened scores.
    """

    names: tuple[str, ...]
    frames: Ints
    starts: Ints
    ends: Ints
    background: int

    def block(self, scores: StepScores, begin: int = 0, end: int | None = None) -> StepScores:
        """The engine's (frames, names) scores for rows `[begin, end)`, with no shift in time."""
        rows = slice(begin, end)
        phases = scores.frames[rows]
        table = np.full((len(phases), phases.shape[1] * phases.shape[2] + 2), -np.inf)
        table[:, :PAUSE_COLUMN] = phases.reshape(len(phases), table.shape[1] - 2)
        if scores.unknown is not None:
            table[:, UNKNOWN_COLUMN] = scores.unknown[rows]
        if scores.pause is not None:
            table[:, PAUSE_COLUMN] = scores.pause[rows]
            # Standing still between steps is background, not a pause in a neighbouring step.
            table[:, self.background] = np.maximum(table[:, self.background], scores.pause[rows])
        return StepScores(
            table.take(self.frames, axis=1),
            None if scores.starts is None else _pick(scores.starts[rows], self.starts),
            None if scores.ends is None else _pick(scores.ends[rows], self.ends),
        )


@dataclass(frozen=True, eq=False)
class ColumnSource:
    """A whole recording's scores for the engine, widened one block at a time to save memory."""

    columns: ScoreColumns
    scores: StepScores
    intervals: ClassVar[Mapping[str, IntervalScorer]] = {}

    @property
    def actions(self) -> tuple[str, ...]:
        """The name of each column."""
        return self.columns.names

    def __len__(self) -> int:
        return len(self.scores)

    def block(self, begin: int, end: int) -> StepScores:
        """The scores of frames `[begin, end)`."""
        block = self.columns.block(self.scores, begin, end)
        delay = self.scores.start_delay
        if not delay or self.scores.starts is None or block.starts is None:
            return block
        later = _pick(self.scores.starts[begin + delay : end + delay], self.columns.starts)
        missing = len(block.starts) - len(later)
        return replace(block, starts=np.pad(later, ((0, missing), (0, 0))))


@dataclass(frozen=True, eq=False)
class FavouringSource(ColumnSource):
    """The same scores, with `favour[t] @ weights` added to each frame's."""

    favour: Floats
    weights: Floats

    def block(self, begin: int, end: int) -> StepScores:
        """The scores of frames `[begin, end)`."""
        block = super().block(begin, end)
        return replace(block, frames=block.frames + self.favour[begin:end] @ self.weights)


def _pick(scores: Floats, columns: Ints) -> Floats:
    padded = np.zeros((len(scores), scores.shape[1] + 1))
    padded[:, :NO_COLUMN] = scores
    return padded.take(columns, axis=1)
