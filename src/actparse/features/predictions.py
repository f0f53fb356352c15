"""What another model's output says around each frame, at several time scales."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from actparse.arrays import Bools, Floats
from actparse.jit import kernel
from actparse.storage import Positive

# The reach of each running mean, in usual step lengths.
SCALES = (1 / 64, 1 / 16, 1 / 4, 1.0, 4.0, 16.0)
# Each side of a frame gives three blocks of len(SCALES) features, in this order.
MEAN, LOG_OF_MEAN, MEAN_OF_LOG = range(3)
PAST_FEATURES = 3 * len(SCALES)
BOTH_FEATURES = 2 * PAST_FEATURES + len(SCALES)
CHANGE_FEATURES = 2 * len(SCALES)

_LEAST_PROBABILITY = 1e-4
_LEAST_LOG = -12.0
_BLOCK_CELLS = 1 << 15


class PredictionFeatures(NamedTuple):
    """For some frames: `own` is (frames, classes, features) and `shares` (frames, classes).

    `change` (frames, features) compares the two sides of a frame, and is None for the past alone.
    `seen` is False where the other model gave nothing.
    """

    own: Floats
    shares: Floats
    change: Floats | None
    seen: Bools


def are_probabilities(values: Floats) -> Bools:
    """For each row, whether it reads as probabilities, one-hot labels included, not as logits."""
    return np.count_nonzero((values < 0) | (values > 1.001), axis=1) == 0


def as_logits(values: Floats) -> Floats:
    """(frames, channels + 1), at most 0. The last class is what probabilities leave of 1."""
    logits = np.full((len(values), values.shape[1] + 1), -np.inf)
    logits[:, :-1] = values
    percent = (np.abs(np.nansum(values, axis=1) - 100) < 1) & ~(values < 0).any(axis=1)
    logits[percent] /= 100
    rows = are_probabilities(logits[:, :-1])
    logits[rows, -1] = np.maximum(1 - np.nansum(logits[rows, :-1], axis=1), 0)
    logits[rows] = np.log(logits[rows] + _LEAST_PROBABILITY)
    logits = np.nan_to_num(logits, nan=-1e30, posinf=1e30, neginf=-1e30)
    return logits - logits.max(axis=1, keepdims=True)


def log_shares(logits: Floats, sharpness: float) -> Floats:
    """The log softmax of rows that `as_logits` gave, with a floor."""
    scaled = np.maximum(sharpness * logits, _LEAST_LOG)
    return scaled - np.log(np.exp(scaled).sum(axis=1, keepdims=True))


class RunningMeans(NamedTuple):
    """Turns predictions into features.

    `sharpness` multiplies their logits, and `usual` is a step's usual length in frames.
    """

    sharpness: Positive
    usual: Positive

    def empty(self, channels: int) -> Floats:
        """The state of running means that have seen nothing."""
        return np.zeros((len(SCALES), 2 * (channels + 1) + 1))

    def past(self, values: Floats, state: Floats) -> PredictionFeatures:
        """PredictionFeatures from each frame and those before it. `state` is updated."""
        rows, seen = self._rows(values)
        own = _side(_running_means(rows, seen, self._keep(), state, False))
        return PredictionFeatures(own.transpose(0, 2, 1), rows[:, : own.shape[2]], None, seen)

    def blocks(self, values: Floats, *, causal: bool) -> Iterator[tuple[int, PredictionFeatures]]:
        """The first frame and the features of one block after another."""
        size, keep = max(_BLOCK_CELLS // values.shape[1], 64), self._keep()
        begins, before = range(0, len(values), size), self.empty(values.shape[1])
        if causal:
            yield from ((at, self.past(values[at : at + size], before)) for at in begins)
            return
        later = [self.empty(values.shape[1])]
        for at in reversed(begins[1:]):
            later.append(later[-1].copy())
            _running_means(*self._rows(values[at : at + size]), keep, later[-1], True)
        for at in begins:
            rows, seen = self._rows(values[at : at + size])
            past = _side(_running_means(rows, seen, keep, before, False))
            future = _side(_running_means(rows, seen, keep, later.pop(), True))
            both = np.sqrt(past[:, : len(SCALES)] * future[:, : len(SCALES)])
            change = np.maximum(1 - both.sum(axis=2), 0)
            yield (
                at,
                PredictionFeatures(
                    np.concatenate([past, future, both], axis=1).transpose(0, 2, 1),
                    rows[:, : both.shape[2]],
                    np.hstack([change, np.log(change + np.float32(0.01))]),
                    seen,
                ),
            )

    def _keep(self) -> Floats:
        return np.exp(-1 / (self.usual * np.array(SCALES)))

    def _rows(self, values: Floats) -> tuple[Floats, Bools]:
        logs = log_shares(as_logits(values), self.sharpness)
        return np.hstack([np.exp(logs), logs], dtype=np.float32), np.count_nonzero(
            ~np.isnan(values), axis=1
        ) > 0


def _side(means: Floats) -> Floats:
    shares, logs = np.split(means, 2, axis=2)
    return np.concatenate([shares, np.log(shares + np.float32(1e-6)), logs], axis=1)


@kernel
def _running_means(rows: Floats, seen: Bools, keep: Floats, state: Floats, back: bool) -> Floats:
    """(frames, scales, columns) exponential means. `state` holds the sums, then their weight."""
    count, width = rows.shape
    means = np.empty((count, len(keep), width), np.float32)
    for turn in range(count):
        frame = count - 1 - turn if back else turn
        # An unseen frame keeps a trace of weight, so that sums never sink to slow subnormals.
        weight = 1.0 if seen[frame] else 1e-9
        for scale in range(len(keep)):
            sums = state[scale]
            sums[width] = keep[scale] * sums[width] + weight
            inverse = 1.0 / sums[width]
            for column in range(width):
                sums[column] = keep[scale] * sums[column] + weight * rows[frame, column]
                means[frame, scale, column] = sums[column] * inverse
    return means
