"""Bags of words, scored by the chi-squared distance to the nearest example (sections 7.1, 7.3)."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.durations import MAX_TABLE
from actparse.data.evidence import Evidence
from actparse.data.recording import Recording
from actparse.jit import kernel
from actparse.methods import signals
from actparse.methods.sin.codebook import Codebook
from actparse.methods.sin.detector import FrameScores

_LEAST_SIMILARITY = 1e-5
_CELLS_PER_STEP = 20
_EXACT_CELLS = 3 * _CELLS_PER_STEP
_MOST_EXAMPLES = 100  # per action
_NULL_SAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Words:
    """`examples` is (words, examples), and action `a` has the columns `offsets[a]:offsets[a + 1]`.

    Histograms are taken between boundaries that are multiples of `stride`.
    """

    name: ClassVar[str] = "words"
    delay: ClassVar[int] = 0

    codebook: Codebook
    examples: Floats
    offsets: Ints
    log_null: float
    stride: int
    reach: int  # the longest interval, in frames
    power: float
    normalise: bool

    def __post_init__(self) -> None:
        if not (self.stride >= 1 and 1 <= self.reach <= MAX_TABLE):
            raise ValueError("the words' stride or reach is out of range")

    @classmethod
    def learn(
        cls,
        recordings: Sequence[Recording],
        actions: Sequence[str],
        *,
        words: int,
        motion: bool,
        reach: int,
        power: float,
        normalise: bool,
        null: str,
    ) -> Words:
        """A k-means codebook, every example's histogram, and the null value."""
        stride = max(int(signals.usual_length(recordings) / _CELLS_PER_STEP), 1)
        codebook = Codebook.learn(recordings, words, max(stride, 2) if motion else 0)
        totals = [_running(codebook.counts(recording.values)) for recording in recordings]
        spans = signals.examples(recordings)
        chosen = [spans.get(action, []) for action in actions]
        chosen = [found[:: len(found) // _MOST_EXAMPLES + 1] for found in chosen]
        bags = np.array([totals[n][e] - totals[n][s] for found in chosen for n, s, e in found])
        examples = np.ascontiguousarray(_shares(bags).T)
        offsets = np.cumsum([0, *map(len, chosen)])
        draft = cls(codebook, examples, offsets, 0.0, stride, reach, power, normalise)
        return replace(draft, log_null=draft._expected(totals, chosen, null))

    @cached_property
    def lengths(self) -> Ints:
        """The lengths that are scored, in cells. Long intervals need less precise ones."""
        lengths = [1]
        while lengths[-1] <= self.reach // self.stride + 1:
            last = lengths[-1]
            lengths.append(last + (1 if last < _EXACT_CELLS else last // _CELLS_PER_STEP))
        return np.array(lengths)

    @cached_property
    def nearest(self) -> Ints:
        """For each length in cells, from 0: the place in `lengths` that stands for it."""
        middles = (self.lengths[:-1] + self.lengths[1:]) / 2
        return np.searchsorted(middles, np.arange(self.lengths[-1] + 1))

    def scores(self, bags: Floats) -> Floats:
        """(bags, actions) from (bags, words) of counts. An empty bag keeps the null value."""
        similarities = _similarities(_shares(bags), self.examples)
        taught = np.diff(self.offsets) > 0
        nearest = np.maximum.reduceat(similarities, self.offsets[:-1][taught], axis=1)
        powers = self.power * np.log(np.maximum(nearest, _LEAST_SIMILARITY))
        if self.normalise:
            powers -= signals.log_mean_exp(powers.T)[:, None]
        logs = np.zeros((len(bags), len(taught)))
        logs[:, taught] = powers - self.log_null
        return np.where(bags.any(axis=1, keepdims=True), logs, 0.0)

    def evidence(self, values: Floats, actions: Sequence[str]) -> Evidence:
        """Interval scores, worked out as the engine asks for each block."""
        table = _Table(self, values)
        scorers = {action: partial(table.block, column) for column, action in enumerate(actions)}
        return Evidence(actions, intervals=scorers, length=len(values))

    def stream(self) -> _Stream:
        """A stream that has seen nothing yet."""
        return _Stream(self)

    def to_stored(self) -> dict[str, Any]:
        """Everything learned."""
        return asdict(self)

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Words:
        """The inverse of `to_stored`."""
        rest = {name: value for name, value in stored.items() if name != "codebook"}
        return cls(Codebook(**stored["codebook"]), **rest)

    def _expected(
        self, totals: Sequence[Floats], spans: Sequence[Sequence[tuple[int, int, int]]], null: str
    ) -> float:
        """The expected score of an interval of an example's length, placed at random.

        It is that of the `mean` detector or the `best`. One value serves all, since each one's own
        would reward rare actions for being rare. An interval is not compared with its own
        recording's examples, unless an action has no others.
        """
        rng = np.random.default_rng(0)
        sources, starts, ends = np.array([span for own in spans for span in own]).T
        widespread = [len({number for number, _, _ in own}) > 1 for own in spans]
        elsewhere = np.repeat(widespread, np.diff(self.offsets))
        found = []
        for number, total in enumerate(totals):
            frames = len(total) - 1
            sizes = rng.choice(ends - starts, _NULL_SAMPLES // len(totals) + 1).clip(max=frames)
            begins = rng.integers(frames - sizes + 1)
            others = replace(self, examples=self.examples * ~(elsewhere & (sources == number)))
            scores = others.scores(total[begins + sizes] - total[begins])
            scores = scores[:, np.diff(self.offsets) > 0]
            found.append(scores.max(axis=1) if null == "best" else scores.ravel())
        return float(signals.log_mean_exp(np.concatenate(found)))


class _Table:
    """One recording's scores by end, length and action, on the stride's grid. Filled on demand."""

    def __init__(self, words: Words, values: Floats) -> None:
        self._words = words
        cells = np.arange(0, len(values), words.stride)
        self._totals = _running(np.add.reduceat(words.codebook.counts(values), cells))
        lengths = len(words.lengths)
        self._scores = np.empty((len(words.offsets) - 1, len(self._totals), lengths), np.float32)
        self._filled = np.zeros(len(self._totals), dtype=bool)

    def block(self, action: int, starts: Ints, ends: Ints) -> Floats:
        """(starts, ends): the scores of the nearest intervals on the grid."""
        stride = self._words.stride
        first, last = ((frames + stride // 2) // stride for frames in (starts, ends))
        last = last.clip(1, len(self._totals) - 1)
        for end in np.unique(last[~self._filled[last]]):
            begins = np.maximum(end - self._words.lengths, 0)
            self._scores[:, end] = self._words.scores(self._totals[end] - self._totals[begins]).T
            self._filled[end] = True
        return _look_up(self._scores[action], self._words.nearest, first, last)


class _Stream:
    """Scores intervals whenever a cell of the grid is complete, and keeps them until the next."""

    def __init__(self, words: Words) -> None:
        self._words = words
        self._total = np.zeros(len(words.examples))
        self._totals = deque([self._total], maxlen=int(words.lengths[-1]))
        self._scores: Floats = np.zeros((len(words.offsets) - 1, len(words.lengths)))
        self._recent: deque[Floats] = deque(maxlen=words.codebook.lag + 1)
        self._seen = 0

    def update(self, frame: Floats) -> FrameScores:
        words, stride = self._words, self._words.stride
        self._recent.append(frame)
        self._total = self._total + words.codebook.counts(np.array(self._recent))[-1]
        self._seen += 1
        if self._seen % stride == 0:
            earlier = [self._totals[-min(n, len(self._totals))] for n in words.lengths.tolist()]
            self._scores = words.scores(self._total - np.array(earlier)).T
            self._totals.append(self._total)
        begins = (self._seen - np.arange(words.reach + 1) + stride // 2) // stride
        cells = (self._seen // stride - begins).clip(0, len(words.nearest) - 1)
        return FrameScores(intervals=self._scores[:, words.nearest[cells]])


def _running(counts: Floats) -> Floats:
    return np.vstack([np.zeros(counts.shape[1]), counts.cumsum(axis=0, dtype=float)])


def _shares(bags: Floats) -> Floats:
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
def _look_up(scores: Floats, nearest: Ints, first: Ints, last: Ints) -> Floats:
    block = np.empty((len(last), len(first)), dtype=np.float32)
    for column in range(len(last)):
        by_length = scores[last[column]]
        for row in range(len(first)):
            cells = min(max(last[column] - first[row], 0), len(nearest) - 1)
            block[column, row] = by_length[nearest[cells]]
    return block.T
