"""Which of a detector's scores each of the engine's actions reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.segments import BACKGROUND
from actparse.data.step_scores import (
    ABSENT,
    DROPOUT,
    MISSING,
    UNFAMILIAR,
    IntervalScorer,
    StepScores,
)
from actparse.jit import bare_kernel
from actparse.model.expansion.roles import ArcKind, ArcRole
from actparse.model.task.task import Task

# Places after the last of the detector's own columns, counted from the end.
_PAUSE_COLUMN, _UNKNOWN_COLUMN = -2, -1
_ZERO_COLUMN = -1
# By a signal's code, whether the detector's scores are set aside.
_OVERRULED = np.isin(np.arange(ABSENT + 1), (UNFAMILIAR, DROPOUT, ABSENT))


class ScoreColumns:
    """Turns a detector's scores for `task` into one column for each of `roles`."""

    def __init__(self, roles: Sequence[ArcRole], task: Task, *, live: bool) -> None:
        self.names = tuple(role.name for role in roles)
        columns = np.array([_columns_of(role, task.actions, task.phases) for role in roles])
        self._frames, self._starts, self._ends = columns.T.copy()
        self._background = task.actions.index(BACKGROUND) * task.phases
        settings, timing, kinds = task.settings, task.timing, np.array([r.kind for r in roles])
        self._unfamiliar = (kinds != ArcKind.UNKNOWN) * -settings.unfamiliar_nats / timing.usual
        self._only_idle = np.where(kinds == ArcKind.IDLE, 0, -np.inf)
        self._is_step = kinds != ArcKind.PAUSE
        self._missing = np.zeros(len(roles))
        if settings.unseen_cycle_nats:
            # Offline, a further cycle is unlikely as it is.
            free = 1 / timing.idle_mean + live * settings.unseen_cycle_nats / timing.cycle
            self._missing[kinds == ArcKind.IDLE] = free

    def block(self, scores: StepScores, rows: slice | Ints = slice(None)) -> StepScores:
        """The engine's (rows, roles) scores."""
        phases = scores.frames[rows]
        count, width = len(phases), phases.shape[1] * phases.shape[2]
        table = np.empty((count, width + 2))
        table[:, :_PAUSE_COLUMN] = phases.reshape(count, width)
        table[:, _UNKNOWN_COLUMN] = -np.inf if scores.unknown is None else scores.unknown[rows]
        table[:, _PAUSE_COLUMN] = -np.inf if scores.pause is None else scores.pause[rows]
        _raise_background(table, self._background)
        block = StepScores(
            table.take(self._frames, axis=1),
            None if scores.starts is None else _pick(scores.starts[rows], self._starts),
            None if scores.ends is None else _pick(scores.ends[rows], self._ends),
        )
        if scores.signal is not None and np.count_nonzero(signal := scores.signal[rows]):
            self._overrule(block, signal)
        return block

    @cached_property
    def _by_signal(self) -> Floats:
        """(codes, roles): what is added to the scores, or takes their place."""
        table = np.zeros((len(_OVERRULED), len(self.names)))
        table[MISSING], table[UNFAMILIAR] = self._missing, self._unfamiliar
        table[DROPOUT] = np.where(self._is_step, self._missing, -np.inf)
        table[ABSENT] = self._only_idle
        return table

    def _overrule(self, block: StepScores, signal: Ints) -> None:
        """An unfamiliar signal is `?`, and a missing one is no reason to end idle time."""
        if len(rows := _OVERRULED.take(signal).nonzero()[0]):
            for scores in (block.frames, block.starts, block.ends):
                if scores is not None:
                    scores[rows] = 0
        np.add(block.frames, self._by_signal.take(signal, axis=0), out=block.frames)


@dataclass(frozen=True, eq=False)
class ColumnSource:
    """A whole recording's scores for the engine, widened one block at a time to save memory.

    They have no `start_delay`.
    """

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
        """The scores that are about frames `[begin, end)`."""
        return self.columns.block(self.scores, slice(begin, end))


@dataclass(frozen=True, eq=False)
class RewardedSource(ColumnSource):
    """The same scores, with `occupancy[t] @ rewards` added to each frame's."""

    occupancy: Floats
    rewards: Floats

    def block(self, begin: int, end: int) -> StepScores:
        """The scores that are about frames `[begin, end)`."""
        block = super().block(begin, end)
        return replace(block, frames=block.frames + self.occupancy[begin:end] @ self.rewards)


def _columns_of(role: ArcRole, actions: Sequence[str], phases: int) -> tuple[int, int, int]:
    """A role's column of the flattened (actions, phases) frame scores, of starts and of ends."""
    if role.kind in (ArcKind.PAUSE, ArcKind.UNKNOWN):
        column = _PAUSE_COLUMN if role.kind is ArcKind.PAUSE else _UNKNOWN_COLUMN
        return column, _ZERO_COLUMN, _ZERO_COLUMN
    action = actions.index(role.label)
    phase = int((role.phase + 0.5) * phases / role.phases) if role.kind is ArcKind.PHASE else 0
    return (
        action * phases + phase,
        action if role.phase == 0 else _ZERO_COLUMN,
        action if role.phase == role.phases - 1 else _ZERO_COLUMN,
    )


@bare_kernel
def _raise_background(table: Floats, background: int) -> None:
    """Standing still between steps is background, not a pause in a neighbouring step."""
    for row in range(len(table)):
        table[row, background] = np.maximum(table[row, background], table[row, _PAUSE_COLUMN])


def _pick(scores: Floats, columns: Ints) -> Floats:
    """`columns` of `scores`, and of a last column of zeros, which say nothing."""
    padded = np.zeros((len(scores), scores.shape[1] + 1))
    padded[:, :_ZERO_COLUMN] = scores
    return padded.take(columns, axis=1)
