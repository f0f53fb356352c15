"""How long a task's steps, and the background around them, usually last."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from actparse.caching import cached_property
from actparse.data.durations import Duration


class StepLength(NamedTuple):
    """A usual length in frames, and the scale of its logarithm."""

    median: float
    spread: float

    def duration(self, parts: int = 1) -> Duration:
        """The duration of each of `parts` equal parts that together last this long."""
        # Fitted by simulation, so that the sum keeps the whole's median and 80% interval.
        spread = self.spread * parts**0.41
        shift = min(0.68 * (spread**2 - self.spread**2), 0.7 * math.log(parts))
        return Duration.around(self.median / parts * math.exp(-shift), spread)


@dataclass(frozen=True)
class TaskTiming:
    """Lengths are in frames.

    `gap_rates` is the chance of background before each action, and `gaps` its length wherever some
    was seen. `idle_rate` and `idle_mean` say the same of the time before and after the task.
    """

    lengths: Mapping[str, StepLength]
    gap_rates: Mapping[str, float]
    gaps: Mapping[str, StepLength]
    idle_rate: float
    idle_mean: float
    recording_mean: float

    @cached_property
    def usual(self) -> float:
        """The length of an ordinary step."""
        return float(np.median([length.median for length in self.lengths.values()]))
