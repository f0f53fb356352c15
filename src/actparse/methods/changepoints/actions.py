"""Each action's bins and lengths, as the particle searches use them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats, Int64s
from actparse.caching import cached_property
from actparse.data.durations import MAX_TABLE, Duration
from actparse.errors import LimitError
from actparse.storage import require, require_shape


@dataclass(frozen=True, eq=False)
class BinnedActions:
    """In the order of the model's actions. One without examples has no bins."""

    offsets: Int64s  # action `a` has the sub-classifiers `offsets[a]:offsets[a + 1]`
    durations: Sequence[Duration]  # the paper's g
    lengths: Floats  # the median length of each action, in frames
    lifetimes: Floats  # how long a particle may live (III-H)

    def __post_init__(self) -> None:
        require_shape(self.offsets, (len(self) + 1,), "bins")
        for frames in (self.lengths, self.lifetimes):
            require_shape(frames, (len(self),), "lengths")
        require(self.offsets[0] == 0 and min(self.bins) >= 0, "bins")
        require(((self.bins <= self.lengths) & (self.lengths <= self.lifetimes)).all(), "lengths")
        if self.lifetimes.max() > MAX_TABLE:
            raise LimitError(f"A step may last at most {MAX_TABLE:,} frames. Use a lower rate.")

    def __len__(self) -> int:
        return len(self.durations)

    @cached_property
    def bins(self) -> list[int]:
        """The paper's B, for each action."""
        return np.diff(self.offsets).tolist()

    @cached_property
    def usual_length(self) -> float:
        """The median of the actions' lengths."""
        return float(np.median(self.lengths))

    @cached_property
    def longest(self) -> int:
        """No particle covers more frames than this."""
        return 2 * int(self.lifetimes.max()) + 2

    @cached_property
    def log_ending(self) -> list[list[float]]:
        """By action and length: the log chance of lasting just that long, which is g."""
        return [each.log_probabilities(self.longest + 1).tolist() for each in self.durations]

    @cached_property
    def log_lasting(self) -> list[list[float]]:
        """By action and length: the log chance of lasting at least that long, which is 1 - G."""
        return [[0.0, *each.log_survival(self.longest).tolist()] for each in self.durations]
