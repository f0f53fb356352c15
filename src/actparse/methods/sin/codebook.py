"""Turning frames into words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.errors import DataError
from actparse.methods.signals import WILD, Scaling

# Channels that are all named so already hold counts of words, as those of dense trajectories do.
_COUNT_PREFIX = "word_"
_MOST_COUNTS = 1e6
_CLUSTERED_FRAMES = 10_000


@dataclass(frozen=True, eq=False)
class Codebook:
    """k-means `centres` of frames and, unless `lag` is 0, of their change over `lag` frames.

    Without centres, the channels are themselves counts.
    """

    mean: Floats
    spread: Floats
    centres: Floats
    lag: int

    @classmethod
    def learn(cls, recordings: Sequence[Recording], words: int, lag: int) -> Codebook:
        """Channels whose names differ only in digits share one scale, since they share a unit."""
        from sklearn.cluster import KMeans

        channels = recordings[0].channels
        if all(name.startswith(_COUNT_PREFIX) for name in channels):
            return cls(np.zeros(0), np.zeros(0), np.zeros((0, 0)), 0)
        rows = np.concatenate([_with_change(recording.values, lag) for recording in recordings])
        rows = rows[np.isfinite(rows).any(axis=1)]
        if not len(rows):
            raise DataError("The recordings have no measured values to make words from.")
        rows = rows[:: len(rows) // _CLUSTERED_FRAMES + 1]

        names = [re.sub(r"\d", "", name) or name for name in channels]
        families = np.unique(names, return_inverse=True)[1]
        families = np.append(families, families + len(names))[: rows.shape[1]]
        centred = np.nan_to_num(rows - (mean := Scaling.learn(rows).centre))
        pooled = (
            np.bincount(families, centred.var(axis=0))[families] / np.bincount(families)[families]
        )
        spread = np.where(pooled > 1e-24, np.sqrt(pooled), 1.0)

        distinct = np.unique((centred / spread).astype(np.float32), axis=0)
        means = KMeans(min(words, len(distinct)), n_init=1, random_state=0).fit(distinct)
        return cls(mean, spread, means.cluster_centers_, lag)

    def counts(self, values: Floats) -> Floats:
        """(frames, words). A frame with nothing measured has no word."""
        if not len(self.centres):
            return np.nan_to_num(values).clip(0, _MOST_COUNTS)
        scaled = Scaling(self.mean, self.spread).apply(_with_change(values, self.lag))
        seen = np.isfinite(scaled)
        closeness = np.nan_to_num(scaled) @ self.centres.T - seen @ np.square(self.centres.T) / 2
        counts = np.zeros(closeness.shape, dtype=np.float32)
        counts[np.arange(len(counts)), closeness.argmax(axis=1)] = seen.any(axis=1)
        return counts


def _with_change(values: Floats, lag: int) -> Floats:
    if not lag:
        return values
    values = values.clip(-WILD, WILD)
    change = np.full(values.shape, np.nan)
    change[lag:] = values[lag:] - values[:-lag]
    return np.hstack([values, change])
