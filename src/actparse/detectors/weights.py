"""How far a detector is believed."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from actparse.data.step_scores import StepScores

Weight = Annotated[float, Meta(gt=-1e6, lt=1e6)]


class ScoreWeights(NamedTuple):
    """`frames` and `starts` multiply a detector's log ratios of that kind.

    `background` is added to background's frame scores before that, and `insertion` to every start
    score after it: below 0 it discourages short steps, like a word insertion penalty in speech.
    """

    frames: Weight = 1.0
    starts: Weight = 1.0
    background: Weight = 0.0
    insertion: Weight = 0.0

    def apply(self, raw: StepScores, background: int) -> StepScores:
        """Weighted scores. `background` is that action's column."""
        frames = raw.frames * np.float32(self.frames)
        frames[:, background] += self.frames * self.background
        starts = np.full(frames.shape[:2], self.insertion, np.float32)
        if raw.starts is not None:
            starts += self.starts * raw.starts
        ends = None if raw.ends is None else self.starts * raw.ends
        return replace(raw, frames=frames, starts=starts, ends=ends)
