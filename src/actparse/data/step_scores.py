"""What a detector says about some frames."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.records import SignalStatus

# Takes boundaries `starts` and `ends`, and returns their (len(starts), len(ends)) log scores.
# Cells whose end is not after their start are ignored.
IntervalScorer = Callable[[Ints, Ints], Floats]

# The codes of `StepScores.signal`, and their names in a `State`.
# A detector may have learned what missing values mean, but not a sensor's own mark for none.
# An absent frame stands for the middle of a very long gap in a whole recording.
READABLE, MISSING, UNFAMILIAR, DROPOUT, ABSENT = range(5)
SIGNAL_NAMES: tuple[SignalStatus, ...] = ("ok", "missing", "unfamiliar", "missing")


@dataclass(frozen=True, eq=False)
class StepScores:
    """Log ratios against "nothing known", for T frames and A actions.

    For a model, the actions are those of `model.actions`, background among them.

    Parameters
    ----------
    frames : (T, A) or (T, A, phases) array
        How well each action fits each frame. Phases are equal shares of a step's length, and
        background uses its first.
    starts, ends : (T, A) array, optional
        The score of a step having that frame as its first, or as its last.
    pause, unknown : (T,) array, optional
        The scores of standing still, and of doing something that was never seen in training.
    start_delay : int
        For a detector that needs a few frames to recognise a boundary: `starts[t]` and `ends[t]`
        are about frame `t - start_delay`.
    intervals : sequence of A callables, optional
        The scores of whole steps, on demand, as in `Evidence`: `intervals[a](starts, ends)` is the
        (len(starts), len(ends)) array for action `a` between those boundaries. Only SIN reads them.
    intervals_by_length : (T, A, lengths) array, optional
        The form in which a stream gives those: `[t, a, d]` is the score of action `a` on the `d`
        frames that end with frame `t`.
    signal : (T,) int array, optional
        Set by the model, not by a detector: where it is not 0, the signal cannot be read.
    """

    frames: Floats
    starts: Floats | None = None
    ends: Floats | None = None
    pause: Floats | None = None
    unknown: Floats | None = None
    start_delay: int = 0
    intervals: Sequence[IntervalScorer] | None = None
    intervals_by_length: Floats | None = None
    signal: Ints | None = None

    def __len__(self) -> int:
        return len(self.frames)

    def on_time(self) -> StepScores:
        """The same scores without a delay. The last boundaries then score 0, which says nothing."""
        if not (delay := self.start_delay):
            return self
        starts, ends = (
            None if late is None else np.pad(late, ((0, delay), (0, 0)))[delay:]
            for late in (self.starts, self.ends)
        )
        return replace(self, starts=starts, ends=ends, start_delay=0)
