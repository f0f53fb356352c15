"""What a detector hands to a learned task."""

from __future__ import annotations

from dataclasses import dataclass

from actparse.arrays import Floats


@dataclass(frozen=True, eq=False)
class StepScores:
    """Weighted log ratios for T frames and a model's A actions, background among them.

    `frames` is (T, A, phases): each action is split into equal shares of its length, and
    background uses its first phase. `starts` and `ends` are (T, A). `pause` and `unknown` are (T,):
    the scores of standing still, and of doing something that was never seen in training. A live
    detector's `starts[t]` is about a start at frame `t - start_delay`.
    """

    frames: Floats
    starts: Floats | None = None
    ends: Floats | None = None
    pause: Floats | None = None
    unknown: Floats | None = None
    start_delay: int = 0

    def __len__(self) -> int:
        return len(self.frames)
