"""Bags of words, scored by the chi-squared distance to the nearest example (sections 7.1, 7.3)."""

from __future__ import annotations

import operator
from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.durations import MAX_TABLE
from actparse.data.step_scores import StepScores
from actparse.jit import kernel
from actparse.methods.sin.detectors.codebook import Codebook
from actparse.methods.sin.detectors.null_value import log_mean_exp
from actparse.methods.totals import running_totals
from actparse.snapshots import restore_array, restore_rows
from actparse.storage import Positive, Stored, require, require_shape

_LEAST_SIMILARITY = 1e-5  # section 7.1
# Histograms are taken on a grid of cells. With these, a boundary is within 2.5% of a usual step.
CELLS_PER_STEP = 20
# Longer intervals are scored only at lengths that are a twentieth apart, which bounds their number.
_EXACT_CELLS = 3 * CELLS_PER_STEP


@dataclass(frozen=True, eq=False)
class WordDetector:
    """Scores an interval by how like an example's histogram of words its own is.

    Attributes
    ----------
    codebook : Codebook
        From frames to words.
    examples : (words, examples) array
        The examples' histograms, each summing to 1.
    offsets : (A + 1,) array
        Action `a` has the examples `offsets[a]:offsets[a + 1]`.
    log_null : float
        The null value, which is the same for all actions.
    stride : int
        The frames in a cell. Histograms are taken between multiples of it.
    longest : int
        The longest interval that is scored, in frames.
    power : float
        The exponent on the scores.
    normalise : bool
        Whether each score is divided by the mean over all actions (section 7.3).
    """

    name: ClassVar[str] = "words"
    start_delay: ClassVar[int] = 0

    codebook: Codebook
    examples: Floats
    offsets: Ints
    log_null: float
    stride: int
    longest: int
    power: Positive
    normalise: bool

    def __post_init__(self) -> None:
        require(self.stride >= 1 and 1 <= self.longest <= MAX_TABLE, "grid of the words")
        require_shape(self.examples, (None, self.offsets[-1]), "examples of the words")
        require(self.offsets[0] == 0 and np.diff(self.offsets).min() >= 0, "offsets of the words")

    @cached_property
    def lengths(self) -> Ints:
        """The lengths that are scored, in cells."""
        lengths = [1]
        while lengths[-1] <= self.longest // self.stride + 1:
            last = lengths[-1]
            lengths.append(last + (1 if last < _EXACT_CELLS else last // CELLS_PER_STEP))
        return np.array(lengths)

    @cached_property
    def nearest_length(self) -> Ints:
        """For each length in cells, from 0: the index of the nearest of `lengths`."""
        middles = (self.lengths[:-1] + self.lengths[1:]) / 2
        return np.searchsorted(middles, np.arange(self.lengths[-1] + 1))

    def scores(self, values: Floats) -> StepScores:
        """The interval scores of (frames, channels) `values`, worked out as they are asked for."""
        cache, actions = _IntervalCache(self, values), len(self.offsets) - 1
        scorers = [partial(cache.block, action) for action in range(actions)]
        return StepScores(np.zeros((len(values), actions)), intervals=scorers)

    def stream(self) -> _WordStream:
        """A stream that has seen nothing yet."""
        return _WordStream(self)

    def bag_scores(self, bags: Floats) -> Floats:
        """(bags, A) from (bags, words) of counts. An empty bag scores 0."""
        similarities = _similarities(as_histograms(bags), self.examples)
        has_examples = np.diff(self.offsets) > 0
        nearest = np.maximum.reduceat(similarities, self.offsets[:-1][has_examples], axis=1)
        powers = self.power * np.log(np.maximum(nearest, _LEAST_SIMILARITY))
        if self.normalise:
            powers -= log_mean_exp(powers.T)[:, None]
        logs = np.zeros((len(bags), len(has_examples)))
        logs[:, has_examples] = powers - self.log_null
        return np.where(bags.any(axis=1, keepdims=True), logs, 0.0)


class _IntervalCache:
    """One recording's scores by action, last cell and length, filled on demand."""

    def __init__(self, detector: WordDetector, values: Floats) -> None:
        self._detector = detector
        cells = np.arange(0, len(values), detector.stride)
        self._totals = running_totals(np.add.reduceat(detector.codebook.counts(values), cells))
        shape = len(detector.offsets) - 1, len(self._totals), len(detector.lengths)
        self._scores = np.empty(shape, np.float32)
        self._filled = np.zeros(len(self._totals), dtype=bool)

    def block(self, action: int, starts: Ints, ends: Ints) -> Floats:
        """(starts, ends): the scores of the nearest intervals on the grid."""
        detector, stride = self._detector, self._detector.stride
        first, last = ((frames + stride // 2) // stride for frames in (starts, ends))
        last = last.clip(1, len(self._totals) - 1)
        for end in np.unique(last[~self._filled[last]]):
            begins = np.maximum(end - detector.lengths, 0)
            self._scores[:, end] = detector.bag_scores(self._totals[end] - self._totals[begins]).T
            self._filled[end] = True
        return _look_up(self._scores[action], detector.nearest_length, first, last)


class _WordStream:
    """Scores intervals whenever a cell of the grid is complete, and keeps them until the next."""

    def __init__(self, detector: WordDetector) -> None:
        self._detector, actions = detector, len(detector.offsets) - 1
        self._total = np.zeros(len(detector.examples))
        self._totals = deque([self._total], maxlen=int(detector.lengths[-1]))
        self._recent: deque[Floats] = deque(maxlen=detector.codebook.change_frames + 1)
        self._zeros = np.zeros((1, actions))
        self._seen = 0
        # By how many frames before the latest cell's end an interval begins, from 1 - stride.
        before = np.arange(1 - detector.stride, detector.longest + 1)
        cells = -((detector.stride // 2 - before) // detector.stride)
        self._length_of = detector.nearest_length.take(cells, mode="clip")
        self._scores: Floats = np.zeros((1, actions, len(before)))

    def update(self, frame: Floats) -> StepScores:
        detector, stride = self._detector, self._detector.stride
        self._recent.append(frame.copy())
        self._total = self._total + detector.codebook.counts(np.array(self._recent))[-1]
        self._seen += 1
        if self._seen % stride == 0:
            earlier = [self._totals[-min(n, len(self._totals))] for n in detector.lengths.tolist()]
            scores = detector.bag_scores(self._total - np.array(earlier))
            self._scores = scores.T.take(self._length_of, axis=1)[None]
            self._totals.append(self._total)
        first = stride - 1 - self._seen % stride
        by_length = self._scores[..., first : first + detector.longest + 1]
        return StepScores(self._zeros, intervals_by_length=by_length)

    def snapshot(self) -> Stored:
        return {
            "seen": self._seen,
            "total": self._total.copy(),
            "totals": np.array(self._totals),
            "recent": np.array(self._recent),
            "scores": self._scores.copy(),
        }

    def restore(self, snapshot: Stored) -> None:
        self._seen = operator.index(snapshot["seen"])
        self._total, self._scores = np.empty_like(self._total), np.empty_like(self._scores)
        restore_array(self._total, snapshot["total"])
        restore_array(self._scores, snapshot["scores"])
        restore_rows(self._totals, snapshot["totals"], len(self._total))
        channels = self._detector.codebook.channel_count(len(self._total))
        restore_rows(self._recent, snapshot["recent"], channels)
        require(self._totals, "state of the detector")


def as_histograms(bags: Floats) -> Floats:
    """Rows of counts, each divided by its sum."""
    return (bags / np.maximum(bags.sum(axis=1, keepdims=True), 1e-9)).astype(np.float32)


@kernel
def _similarities(histograms: Floats, examples: Floats) -> Floats:
    """(histograms, examples): 1 - d, where d is half the sum of (h - g)^2 / (h + g).

    For histograms that sum to 1 this is the sum of 2 h g / (h + g), which empty words skip.
    """
    similarities = np.zeros((len(histograms), examples.shape[1]), dtype=np.float32)
    for index in range(len(histograms)):
        row = similarities[index]
        for word in range(min(histograms.shape[1], len(examples))):
            share, theirs = histograms[index, word], examples[word]
            if share > 0:
                for example in range(len(row)):
                    row[example] += (share + share) * theirs[example] / (share + theirs[example])
    return similarities


@kernel
def _look_up(scores: Floats, nearest_length: Ints, first: Ints, last: Ints) -> Floats:
    """(first, last) from `scores` by last cell and length."""
    block = np.empty((len(last), len(first)), dtype=np.float32)
    for column in range(len(last)):
        by_length = scores[last[column]]
        for row in range(len(first)):
            cells = min(max(last[column] - first[row], 0), len(nearest_length) - 1)
            block[column, row] = by_length[nearest_length[cells]]
    return block.T
