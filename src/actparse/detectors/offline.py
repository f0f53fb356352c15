"""The default detector for whole recordings, which looks both ways."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol, cast

import numpy as np

from actparse import progress
from actparse.arrays import Bools, Floats, Ints
from actparse.data.step_scores import StepScores
from actparse.detectors import perception as storage
from actparse.detectors.base import UNWEIGHTED, Weights
from actparse.detectors.calibration import log_ratios
from actparse.detectors.ensemble import Ensemble, classify
from actparse.detectors.oddities import (
    TIMES_USUAL_NOVELTY,
    any_within,
    excess,
    still_frames,
    unmeasured,
)
from actparse.detectors.perception import Perception
from actparse.detectors.weighing import BLANK, NOVEL, STILL, as_vector, odd_scores, weigh
from actparse.features.signals import Signals
from actparse.features.windows import Windows, describe, fresh_memory
from actparse.training.training_set import PHASES

_BLOCK = 1024


class Classifier(Protocol):
    """What can stand in for the ensemble."""

    def probabilities(self, codes: Ints) -> Floats:
        """Both heads' probabilities for each row of features."""


@dataclass(frozen=True, eq=False)
class WindowDetector:
    """Classifies the windows around one frame in every `unit`, and interpolates between them."""

    perception: Perception
    classifier: Ensemble | Classifier
    weights: Weights = UNWEIGHTED

    def scores(self, values: Floats) -> StepScores:
        """Weighted scores for (frames, channels) values.

        `frames` and `starts` are made on demand, so slice them or pass them to `np.asarray`.
        """
        values = storage.checked_values(self.perception, values)
        signals, windows, _, oddities, unit, background, _ = self.perception
        still = still_frames(signals, windows, oddities, values)
        # With a pause cut out, the frames beside it look as they would have without it.
        moving = values[~still] if 0 < still.sum() < len(still) else values
        ratios, novelty = self._ratios(moving)
        places = np.maximum(np.cumsum(~still) - 1, 0)
        limit = max(oddities.novelty, TIMES_USUAL_NOVELTY * float(np.median(novelty)))
        states = np.where((novelty > limit)[(places + unit // 2) // unit], NOVEL, 0)
        states[_blank(values, oddities.gap)] = BLANK
        states[still] = STILL
        states[0] = BLANK  # Where a recording begins is no event in it.
        weights = as_vector(self.weights)
        table = _Table(ratios, places / unit, states.astype(np.int8), weights, background)
        pause, unknown = odd_scores(weights, unit)[states].T
        frames, starts = (cast(Floats, _Columns(table, wants)) for wants in (False, True))
        return StepScores(frames, starts, pause=pause, unknown=unknown)

    def weighted(self, weights: Weights) -> WindowDetector:
        """This detector with other weights."""
        return replace(self, weights=weights)

    def to_stored(self) -> dict[str, Any]:
        """Everything learned, apart from a user's own classifier."""
        stored = {"perception": storage.to_stored(self.perception), "weights": asdict(self.weights)}
        if isinstance(self.classifier, Ensemble):
            stored["ensemble"] = storage.to_stored(self.classifier)
        return stored

    @classmethod
    def from_stored(
        cls, stored: Mapping[str, Any], channels: int, actions: int, own: Classifier | None = None
    ) -> WindowDetector:
        """The inverse of `to_stored`."""
        perception = storage.perception_from_stored(stored["perception"], channels, actions)
        classifier = own or storage.ensemble_from_stored(stored["ensemble"], perception)
        return cls(perception, classifier, Weights.from_stored(stored["weights"]))

    def _ratios(self, values: Floats) -> tuple[Floats, Floats]:
        """Log ratios and novelty of every `unit`th frame, the last one twice."""
        signals, windows, calibration, oddities, unit, *_ = self.perception
        count = -(-len(values) // unit)
        ratios = np.empty((count + 1, sum(map(len, calibration)) - 1), np.float32)
        novelty, classifier = np.empty(count + 1), self.classifier
        for rows, codes in feature_blocks(signals, windows, values, unit):
            if isinstance(classifier, Ensemble):
                found = classify(classifier, codes)
            else:
                found = classifier.probabilities(codes)
            ratios[rows], novelty[rows] = (
                log_ratios(calibration, found),
                excess(oddities.ranges, codes),
            )
            progress.report("Detecting", rows.stop, count)
        ratios[-1], novelty[-1] = ratios[-2], novelty[-2]
        return ratios, novelty


def feature_blocks(
    signals: Signals, windows: Windows, values: Floats, stride: int
) -> Iterator[tuple[slice, Ints]]:
    """The features of every `stride`th frame, a block of rows at a time."""
    memory, frames = (
        fresh_memory(signals, windows, values.shape[1]),
        np.arange(0, len(values), stride),
    )
    for begin in range(0, len(frames), _BLOCK):
        rows = slice(begin, min(begin + _BLOCK, len(frames)))
        codes = np.empty((rows.stop - begin, len(windows.gains)), np.int8)
        describe(signals, windows, memory, values, frames[rows], codes)
        yield rows, codes


def _blank(values: Floats, gap: int) -> Bools:
    """Frames in stretches where nothing at all was measured for more than `gap` frames."""
    ends = ~any_within(~unmeasured(values), gap, 1)
    return any_within(ends, 0, gap + 1)


@dataclass(frozen=True, eq=False)
class _Table:
    """Each frame's scores lie at its fractional row `places` of `ratios`."""

    ratios: Floats
    places: Floats
    states: Ints
    weights: Floats
    background: int

    def rows(self, frames: Any) -> Floats:
        places = self.places[frames]
        below = places.astype(np.intp)
        rows = self.ratios[below]
        rows += (self.ratios[below + 1] - rows) * (places - below).astype(np.float32)[:, None]
        weigh(rows, np.ascontiguousarray(self.states[frames]), self.weights, self.background)
        return rows


@dataclass(frozen=True, eq=False)
class _Columns:
    """Frame or start scores that act as an array, but take memory only for the rows asked for."""

    table: _Table
    are_starts: bool

    @property
    def shape(self) -> tuple[int, ...]:
        actions = self.table.ratios.shape[1] // (PHASES + 1)
        return (len(self), actions) if self.are_starts else (len(self), actions, PHASES)

    def __len__(self) -> int:
        return len(self.table.places)

    def __getitem__(self, index: Any) -> Floats:
        if isinstance(index, tuple):
            return np.asarray(self)[index]
        if np.ndim(index) == 0 and not isinstance(index, slice):
            return self[[index]][0]
        rows, split = self.table.rows(index), self.shape[1] * PHASES
        return rows[:, split:] if self.are_starts else rows[:, :split].reshape(-1, *self.shape[1:])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self[:], dtype)
