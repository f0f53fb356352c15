"""How far the signal itself, apart from order and lengths, speaks for a step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Float32s, Floats
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.data.step_scores import StepScores
from actparse.jit import bare_kernel
from actparse.model.task.deviations import DeviationSpan
from actparse.model.task.task import Task
from actparse.storage import Stored, restore

# Doubtful background becomes `?` only if it is this much of all frames.
NEARLY_ALL = 0.8
# A start that lies this share of a usual step away still counts.
_START_REACH = 0.04
# With this share of its frames unreadable, a step may have been anything.
_HIDDEN_SHARE = 0.25
_FACT_NATS = 1e4


class Support(NamedTuple):
    """Weighted log ratios of a step's frames and of its start, in nats."""

    frames: float
    start: float


class SupportTable:
    """Each action's best frame score, start score and first phase's score, from frame `first` on.

    A row of `rows` has those three blocks, and then 1 if the signal could not be read there.
    """

    def __init__(self, task: Task, rows: Float32s, first: int = 0) -> None:
        self.rows, self.first, self._task = rows, first, task
        self._columns = {action: column for column, action in enumerate(task.actions)}
        self._reach = max(round(_START_REACH * task.timing.usual), 1)

    def of(self, step: Segment) -> Support:
        """The support of a step of one of the task's actions."""
        column, (_, start, end) = self._columns[step.label], step
        starts = self._between(start - self._reach, min(start + self._reach + 1, end))
        return Support(
            float(self._between(start, end)[:, column].sum()),
            float(starts[:, len(self._columns) + column].max()) if len(starts) else 0.0,
        )

    def unreadable(self, start: int, end: int) -> float:
        """In how many of the frames `[start, end)` the signal was missing or unfamiliar."""
        return float(self._between(start, end)[:, -1].sum())

    def is_hidden(self, step: Segment | DeviationSpan) -> bool:
        """Whether much of it lies where the signal could not be read."""
        return self.unreadable(step.start, step.end) > _HIDDEN_SHARE * (step.end - step.start)

    def is_observed(self, step: Segment) -> bool:
        """Whether the signal shows a step. Background and `?` need only a signal to be read."""
        if step.label == BACKGROUND or step.label not in self._columns:
            rows = self._between(step.start, step.end)
            return bool(2 * rows[:, -1].sum() < len(rows))
        frames, start = self.of(step)
        return frames + max(start, 0) > self._task.settings.least_support

    def can_judge(self, deviation: DeviationSpan, steps: Sequence[Segment]) -> bool:
        """Whether a deviation of `steps` is more than a guess at what the signal hides."""
        if deviation.kind != "skipped":
            hidden = self.is_hidden(deviation)
            return not hidden and (
                deviation.kind == "pause" or self.is_observed(Segment(*deviation[1:]))
            )
        # The step may have been done anywhere in the background where it was due, or next to it.
        start, end, length = (
            deviation.start,
            deviation.end,
            self._task.lengths[deviation.label].median,
        )
        for label, first, last in steps:
            if label == BACKGROUND and first <= deviation.start <= last:
                start, end = first, last
        reach = round(max(length, self._task.timing.usual))
        return self.unreadable(start - reach, end + reach) <= _HIDDEN_SHARE * length

    def _between(self, start: int, end: int) -> Floats:
        return self.rows[max(start - self.first, 0) : max(end - self.first, 0)]


@bare_kernel
def _fill_rows(frames: Float32s, starts: Float32s, out: Float32s) -> None:
    count, actions, phases = frames.shape
    for row in range(count):
        for action in range(actions):
            best = frames[row, action, 0]
            for phase in range(1, phases):
                best = np.maximum(best, frames[row, action, phase])
            out[row, action], out[row, actions + action] = best, starts[row, action]
            out[row, 2 * actions + action] = frames[row, action, 0]
        out[row, -1] = 0


def support_rows(scores: StepScores, out: Float32s | None = None) -> Float32s:
    """The rows of a `SupportTable`."""
    count, actions = scores.frames.shape[:2]
    out = np.empty((count, 3 * actions + 1), np.float32) if out is None else out
    frames = np.ascontiguousarray(scores.frames[:], np.float32).reshape(count, actions, -1)
    starts = np.zeros((count, actions)) if scores.starts is None else scores.starts[:]
    _fill_rows(frames, np.ascontiguousarray(starts, np.float32), out)
    if scores.signal is not None and np.count_nonzero(scores.signal):
        unreadable = scores.signal.nonzero()[0]
        out[unreadable], out[unreadable, -1] = 0, 1
    return out


class LiveSupport(SupportTable):
    """The table of a stream's latest frames, of which it keeps at least `kept`.

    While a step drags on, a slight bias of the detector can add up to the next one. So a step is
    observed only if its first phase has scored `least_onset` on some frame, as real ones do.
    """

    def __init__(self, task: Task, kept: int, least_onset: float = 0.0) -> None:
        super().__init__(task, np.zeros((2 * kept, 3 * len(task.actions) + 1), np.float32))
        self.frames, self._least_onset = 0, least_onset

    def is_observed(self, step: Segment) -> bool:
        """See `SupportTable.is_observed`. A step may also have begun where nothing was seen."""
        if not super().is_observed(step):
            return False
        if not self._least_onset or step.label in (BACKGROUND, UNKNOWN):
            return True
        if step.start <= self.first or self.unreadable(step.start - 1, step.start + self._reach):
            return True
        column = 2 * len(self._columns) + self._columns[step.label]
        return bool((self._between(step.start, step.end)[:, column] >= self._least_onset).any())

    def append(self, scores: StepScores) -> None:
        """Take the scores of one more frame."""
        rows, actions = self.rows, len(self._columns)
        if self.frames - self.first == len(rows):
            kept = len(rows) // 2
            rows[:kept], rows[kept:] = rows[kept:], 0
            self.first += kept
        place = self.frames - self.first
        support_rows(scores, rows[place : place + 1])
        if delay := scores.start_delay:
            starts = rows[:, actions : 2 * actions]
            starts[max(place - delay, 0)] = starts[place]
            starts[place] = 0
        self.frames += 1

    def confirm(self, action: str, frame: int) -> None:
        """Let a hard fact show the step that holds `frame`, whatever the signal says."""
        if frame >= self.first:
            column = self._columns[action]
            self.rows[frame - self.first, [column, 2 * len(self._columns) + column]] = _FACT_NATS

    def snapshot(self) -> Stored:
        """A copy of the state."""
        return {"rows": self.rows[: self.frames - self.first].copy(), "first": self.first}

    def restore(self, snapshot: Stored) -> None:
        """Go on from `snapshot`."""
        rows = restore(Float32s, snapshot["rows"])
        self.rows[: len(rows)], self.first = rows, restore(int, snapshot["first"])
        self.frames = self.first + len(rows)
