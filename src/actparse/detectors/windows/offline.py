"""The default detector for whole recordings, which looks both ways."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from actparse import progress
from actparse.arrays import Bools, Floats, Ints
from actparse.data.step_scores import StepScores
from actparse.detectors.windows.anomalies import (
    FIRST,
    GAP,
    NOVEL,
    STILL,
    USUAL,
    excess,
    gaps_and_pauses,
    novelty_limit,
)
from actparse.detectors.windows.base import BaseWindowDetector
from actparse.detectors.windows.calibration import log_ratios
from actparse.detectors.windows.weighting import Weighting, weigh


@dataclass(frozen=True, eq=False, kw_only=True)
class WindowDetector(BaseWindowDetector):
    """Classifies the windows around one frame in every unit, and interpolates between them."""

    kind: ClassVar[str] = "windows"

    def scores(self, values: Floats) -> StepScores:
        """Weighted scores for (frames, channels) `values`.

        `frames` and `starts` are made on demand, so slice them or pass them to `np.asarray`.
        """
        values, unit = self.pipeline.checked(values), self.pipeline.unit
        conditions = gaps_and_pauses(self.pipeline, self.anomalies, values)
        still = conditions == STILL
        # With a pause cut out, the frames beside it look as they would have without it.
        moving = ~still if 0 < still.sum() < len(still) else slice(None)
        ratios, novelty = self._ratios(values[moving], conditions[moving] != GAP)
        places = np.maximum(np.cumsum(~still) - 1, 0)
        novel = novelty > novelty_limit(self.anomalies, float(np.median(novelty)))
        conditions[novel[(places + unit // 2) // unit] & (conditions == USUAL)] = NOVEL
        conditions[0] = FIRST
        table = _Interpolation(ratios, places / unit, conditions, self.weighting)
        pause, unknown = self.condition_scores[conditions].T
        frames, starts = (cast(Floats, _LazyScores(table, wants)) for wants in (False, True))
        return StepScores(frames, starts, pause=pause, unknown=unknown)

    def _ratios(self, values: Floats, read: Bools) -> tuple[Floats, Floats]:
        """Log ratios and novelty of one frame in every unit, the last one twice.

        Ratios are made only next to the frames that are `read`.
        """
        calibration, unit = self.calibration, self.pipeline.unit
        needed = np.logical_or.reduceat(read, np.arange(0, len(read), unit))
        needed[1:] |= needed[:-1]
        count = len(needed)
        width = len(calibration.phases) + len(calibration.starts) - 1
        ratios, novelty = np.zeros((count + 1, width), np.float32), np.empty(count + 1)
        for rows, codes in self.pipeline.blocks(values, unit):
            if (some := needed[rows]).any():
                probabilities = self.classifier.probabilities(codes[some])
                ratios[rows][some] = log_ratios(calibration, probabilities)
            novelty[rows] = excess(self.anomalies.ranges, codes)
            progress.report("Detecting", rows.stop, count)
        ratios[-1], novelty[-1] = ratios[-2], novelty[-2]
        return ratios, novelty


@dataclass(frozen=True, eq=False)
class _Interpolation:
    """Each frame's scores lie at its fractional row `places` of `ratios`."""

    ratios: Floats
    places: Floats
    conditions: Ints
    weighting: Weighting

    def rows(self, frames: Any) -> Floats:
        places = self.places[frames]
        below = places.astype(np.intp)
        rows = self.ratios[below]
        rows += (self.ratios[below + 1] - rows) * (places - below).astype(np.float32)[:, None]
        weigh(self.weighting, rows, np.ascontiguousarray(self.conditions[frames]))
        return rows


@dataclass(frozen=True, eq=False)
class _LazyScores:
    """Frame or start scores that act as an array, but take memory only for the rows asked for."""

    table: _Interpolation
    are_starts: bool

    @property
    def shape(self) -> tuple[int, ...]:
        _, split, phases, _ = self.table.weighting
        return (len(self), split // phases, phases)[: 2 if self.are_starts else 3]

    def __len__(self) -> int:
        return len(self.table.places)

    def __getitem__(self, index: Any) -> Floats:
        if isinstance(index, tuple):
            return np.asarray(self)[index]
        if np.ndim(index) == 0 and not isinstance(index, slice):
            return self[[index]][0]
        rows, split = self.table.rows(index), self.table.weighting.split
        return rows[:, split:] if self.are_starts else rows[:, :split].reshape(-1, *self.shape[1:])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.asarray(self[:], dtype)
