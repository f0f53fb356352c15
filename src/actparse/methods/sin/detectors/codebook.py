"""Vector quantisation: each frame becomes the word whose centre is nearest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats
from actparse.caching import cached_property
from actparse.data.durations import MAX_TABLE
from actparse.methods.channels import Scaling, clip_glitches
from actparse.storage import require, require_shape

_LARGEST_COUNT = 1e6  # past any real count in one frame, so that a glitch leaves totals precise


@dataclass(frozen=True, eq=False)
class Codebook:
    """k-means `centres` of scaled frames and of their change over `change_frames`, if not 0.

    Without centres, the channels are themselves counts of words.
    """

    scaling: Scaling
    centres: Floats  # (words, columns)
    change_frames: int

    def __post_init__(self) -> None:
        require(0 <= self.change_frames <= MAX_TABLE, "frames of a change")
        require_shape(self.centres, (None, None), "centres of the words")
        self.scaling.check(self.centres.shape[1])

    def counts(self, values: Floats) -> Floats:
        """(frames, words). A frame with nothing measured has no word."""
        if not len(self.centres):
            return np.nan_to_num(values).clip(0, _LARGEST_COUNT)
        scaled = self.scaling.apply(with_change(values, self.change_frames))
        seen = np.isfinite(scaled)
        # The nearest centre over the measured columns alone, which scikit-learn cannot find.
        closeness = np.where(seen, scaled, 0.0) @ self.centres.T - seen @ self._half_squares
        counts = np.zeros(closeness.shape, dtype=np.float32)
        counts[np.arange(len(counts)), closeness.argmax(axis=1)] = seen.any(axis=1)
        return counts

    def channel_count(self, words: int) -> int:
        """How many channels give counts of so many `words`."""
        return self.centres.shape[1] // (2 if self.change_frames else 1) or words

    @cached_property
    def _half_squares(self) -> Floats:
        return np.square(self.centres.T) / 2


def with_change(values: Floats, change_frames: int) -> Floats:
    """`values` beside their change over `change_frames`, or alone if `change_frames` is 0."""
    if not change_frames:
        return values
    values = clip_glitches(values)
    change = np.full(values.shape, np.nan)
    change[change_frames:] = values[change_frames:] - values[:-change_frames]
    return np.hstack([values, change])
