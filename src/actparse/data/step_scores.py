"""What a detector says about some frames."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from actparse.arrays import Floats, Ints

# Takes boundaries `starts` and `ends`, and returns their (len(starts), len(ends)) log scores.
# Cells whose end is not after their start are ignored.
IntervalScorer = Callable[[Ints, Ints], Floats]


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
    """

    frames: Floats
    starts: Floats | None = None
    ends: Floats | None = None
    pause: Floats | None = None
    unknown: Floats | None = None
    start_delay: int = 0
    intervals: Sequence[IntervalScorer] | None = None
    intervals_by_length: Floats | None = None

    def __len__(self) -> int:
        return len(self.frames)
