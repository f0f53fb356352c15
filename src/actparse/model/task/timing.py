"""How long a task's steps, and the background around them, usually last."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta

from actparse.caching import cached_property
from actparse.data.durations import MAX_TABLE, Duration
from actparse.storage import Chance, Positive


class StepLength(NamedTuple):
    """A median length in frames, and the spread (the deviation) of its logarithm."""

    median: Annotated[float, Meta(gt=1e-12, lt=MAX_TABLE)]
    spread: Annotated[float, Meta(gt=1e-12, lt=20)]

    def duration(self) -> Duration:
        """The distribution of lengths."""
        return Duration.around(self.median, self.spread)


@dataclass(frozen=True)
class TaskTiming:
    """Lengths are in frames.

    `gap_rates` is the chance of background before each action, and `gaps` its length wherever some
    was seen. `idle_rate` and `idle_mean` say the same of the time before and after the task.
    """

    lengths: Mapping[str, StepLength]
    gap_rates: Mapping[str, Chance]
    gaps: Mapping[str, StepLength]
    idle_rate: Chance
    idle_mean: Positive
    recording_mean: Positive

    @cached_property
    def usual(self) -> float:
        """The length of a usual step: the median of the actions' medians."""
        return float(np.median([length.median for length in self.lengths.values()]))

    @cached_property
    def cycle(self) -> float:
        """Roughly how long a cycle lasts: each action once, and no longer than a recording."""
        return min(sum(length.median for length in self.lengths.values()), self.recording_mean)

    def in_cells(self, stride: int) -> TaskTiming:
        """The same, counted in cells of `stride` frames."""
        lengths, gaps = (
            {action: StepLength(median / stride, spread) for action, (median, spread) in at.items()}
            for at in (self.lengths, self.gaps)
        )
        idle, recording = (
            max(mean / stride, 2.0) for mean in (self.idle_mean, self.recording_mean)
        )
        return replace(self, lengths=lengths, gaps=gaps, idle_mean=idle, recording_mean=recording)
