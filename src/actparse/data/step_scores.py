"""What a detector says about some frames."""

from __future__ import annotations

from dataclasses import dataclass

from actparse.arrays import Floats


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
    """

    frames: Floats
    starts: Floats | None = None
    ends: Floats | None = None
    pause: Floats | None = None
    unknown: Floats | None = None
    start_delay: int = 0

    def __len__(self) -> int:
        return len(self.frames)
