"""How unlike the training recordings a signal is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.data.runs import true_runs
from actparse.detectors.classifiers.forest import Forest, PackedForest, is_sound, vote
from actparse.features.pipeline import FeaturePipeline
from actparse.features.windows import MISSING
from actparse.storage import Chance, require

# With fewer of its features measured, a frame is not judged.
_LEAST_MEASURED = 0.5


@dataclass(frozen=True, eq=False)
class FamiliarityModel:
    """Trees that tell training signals from rescaled, moved, turned and scrambled copies of them.

    A frame's *strangeness* is their vote for the copies, taken once in every `stride` frames from
    causal features. Its *level* is the mean of `span` votes. On held-out recordings that is mostly
    `typical`, and rarely above `usual`. Above `limit` the signal is unfamiliar, and stays so until
    the level is below `release`.
    """

    pipeline: FeaturePipeline
    forest: PackedForest
    stride: int
    span: int
    typical: Chance
    usual: Chance
    release: Chance
    limit: Chance

    def check(self, channels: int) -> None:
        """Raise `ValueError` unless it takes `channels`, and the kernels stay in their arrays."""
        self.pipeline.check(channels)
        require(is_sound(self._trees, self.pipeline.width, 2), "forest")
        require(1 <= self.stride < 2**16 and 1 <= self.span < 2**16, "sizes")
        require(max(self.typical, self.usual) < self.limit, "limits")

    def votes(self, codes: Ints) -> Floats:
        """The strangeness of each row of features, or NaN if too little was measured."""
        votes = np.zeros((len(codes), 2), np.float32)
        vote(self._trees, codes, votes, 0)
        return np.where(are_judged(codes), votes[:, 1], np.nan)

    def strangeness(self, values: Floats) -> Floats:
        """The votes on one in every `stride` of the (frames, channels) `values`."""
        blocks = self.pipeline.blocks(values, self.stride)
        return np.concatenate([self.votes(codes) for _, codes in blocks])

    def levels(self, strangeness: Floats, span: int | None = None) -> Floats:
        """The mean of the `span` votes around each, which is NaN where there was none."""
        judged, means = np.isfinite(strangeness), np.full(len(strangeness), np.nan)
        totals = np.append(0, np.cumsum(strangeness[judged], dtype=float))
        span = min(span or self.span, len(totals) - 1)
        firsts = np.clip(np.arange(len(totals) - 1) - span // 2, 0, len(totals) - 1 - span)
        means[judged] = (totals[firsts + span] - totals[firsts]) / max(span, 1)
        return means

    def unfamiliar(self, values: Floats, strangeness: Floats) -> Bools:
        """Which of the votes on `values` lie in unfamiliar stretches.

        Windows trail a strange stretch, so it must look strange from its other side as well. A
        shorter mean places its edges.
        """
        if not (self.levels(strangeness) > self.limit).any():
            return np.zeros(len(strangeness), bool)
        last = (len(strangeness) - 1) * self.stride
        strangeness = np.fmin(strangeness, self.strangeness(values[last::-1].copy())[::-1])
        sure = self.levels(strangeness) > self.limit
        near = ~(self.levels(strangeness, max(self.span // 4, 1)) < self.release)
        found = np.zeros(len(strangeness), bool)
        for start, end in true_runs(near):
            found[start:end] = sure[start:end].any()
        return found

    def level(self, values: Floats) -> float:
        """The mean strangeness of (frames, channels) `values`, or 1 if none of them is judged."""
        votes = self.strangeness(values)
        return float(np.nanmean(votes)) if np.isfinite(votes).any() else 1.0

    @cached_property
    def _trees(self) -> Forest:
        return self.forest.unpack()


def are_judged(codes: Ints) -> Bools:
    """Which rows of features have enough measured."""
    return np.asarray(np.add.reduce(codes != MISSING, 1) > _LEAST_MEASURED * codes.shape[1])
