"""Vector quantisation: each frame becomes the word whose centre is nearest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats
from actparse.data.durations import MAX_TABLE
from actparse.methods.channels import Scaling, clip_glitches
from actparse.storage import require, require_shape

_LARGEST_COUNT = 1e6  # past any real count in one frame, so that a glitch leaves totals precise


@dataclass(frozen=True, eq=False)
class Codebook:
    """k-means `centres` of scaled frames and, unless `lag` is 0, of their change over `lag` frames.

    Without centres, the channels are themselves counts of words.
    """

    scaling: Scaling
    centres: Floats  # (words, columns)
    lag: int

    def __post_init__(self) -> None:
        require(0 <= self.lag <= MAX_TABLE, "lag of the words")
        require_shape(self.centres, (None, None), "centres of the words")
        self.scaling.check(self.centres.shape[1])

    def counts(self, values: Floats) -> Floats:
        """(frames, words). A frame with nothing measured has no word."""
        if not len(self.centres):
            return np.nan_to_num(values).clip(0, _LARGEST_COUNT)
        scaled = self.scaling.apply(with_change(values, self.lag))
        seen = np.isfinite(scaled)
        # The nearest centre over the measured columns alone, which scikit-learn cannot find.
        closeness = np.nan_to_num(scaled) @ self.centres.T - seen @ np.square(self.centres.T) / 2
        counts = np.zeros(closeness.shape, dtype=np.float32)
        counts[np.arange(len(counts)), closeness.argmax(axis=1)] = seen.any(axis=1)
        return counts


def with_change(values: Floats, lag: int) -> Floats:
    """`values` beside their change over `lag` frames, or alone if `lag` is 0."""
    if not lag:
        return values
    values = clip_glitches(values)
    change = np.full(values.shape, np.nan)
    change[lag:] = values[lag:] - values[:-lag]
    return np.hstack([values, change])
