"""The default detector for live use, which looks only at the past."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from actparse import progress
from actparse.arrays import Float64s, Floats, Ints
from actparse.data.step_scores import StepScores
from actparse.detectors.classifiers.ensemble import EnsembleArrays, classify
from actparse.detectors.windows.anomalies import (
    FIRST,
    NOVEL,
    STILL,
    USUAL,
    AnomalyThresholds,
    condition_of,
    empty_runs,
    excess,
    novelty_limit,
)
from actparse.detectors.windows.base import BaseWindowDetector
from actparse.detectors.windows.calibration import Calibration, log_ratios
from actparse.detectors.windows.weighting import Weighting, weigh
from actparse.features.pipeline import FeaturePipeline
from actparse.features.windows import WindowBuffer, encode, push, statistics
from actparse.jit import Prebound, kernel
from actparse.storage import Stored, restore, store

_BLOCK = 4096


@dataclass(frozen=True, eq=False, kw_only=True)
class CausalWindowDetector(BaseWindowDetector):
    """Classifies the windows behind each frame."""

    kind: ClassVar[str] = "causal windows"

    def scores(self, values: Floats) -> StepScores:
        """Weighted scores for (frames, channels) `values`: those that a stream would give."""
        values = self.pipeline.checked(values)
        stream, blocks = self.stream(), []
        for begin in range(0, len(values), _BLOCK):
            blocks.append(stream.advance(values[begin : begin + _BLOCK]))
            progress.report("Detecting", min(begin + _BLOCK, len(values)), len(values))
        return stream.as_scores(*map(np.concatenate, zip(*blocks, strict=True)))

    def stream(self) -> WindowStream:
        """A stream that has seen nothing yet."""
        return WindowStream(self)


class _StreamState(NamedTuple):
    """`baseline[0]` is the usual novelty of late."""

    buffer: WindowBuffer
    runs: Float64s
    baseline: Float64s

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [array.shape for array in (*self.buffer, *self[1:])]


class WindowStream:
    """The causal detector's memory, whose size does not grow."""

    def __init__(self, detector: CausalWindowDetector) -> None:
        pipeline = detector.pipeline
        self._detector, self._advance = detector, Prebound(_advance)
        self._state = _StreamState(pipeline.buffer(), empty_runs(pipeline.channels), np.zeros(1))

    def update(self, frame: Floats) -> StepScores:
        """The scores of one more `frame` of (channels,) values, as a single row."""
        return self.as_scores(*self.advance(np.asarray(frame)[None]))

    def advance(self, values: Floats) -> tuple[Floats, Ints]:
        """Weighted rows of scores for more frames, and each frame's condition."""
        detector = self._detector
        rows, conditions = self._advance(
            detector.pipeline,
            detector.anomalies,
            detector.classifier.arrays,
            detector.calibration,
            detector.weighting,
            self._state,
            detector.pipeline.checked(values),
        )
        return rows, conditions

    def as_scores(self, rows: Floats, conditions: Ints) -> StepScores:
        """What `advance` gave, as named scores."""
        _, split, phases, _ = self._detector.weighting
        others = self._detector.condition_scores.take(conditions, axis=0)
        frames = rows[:, :split].reshape(len(rows), -1, phases)
        return StepScores(frames, rows[:, split:], None, others[:, 0], others[:, 1])

    def snapshot(self) -> Stored:
        """A copy of the state, as arrays."""
        return store(deepcopy(self._state))

    def restore(self, snapshot: Stored) -> None:
        """Go on from `snapshot`."""
        state = restore(_StreamState, snapshot)
        if state.shapes != self._state.shapes or not 0 <= state.buffer.position[0] < 2**62:
            raise ValueError("the detector's state is not of this model")
        self._state = state


@kernel
def _advance(
    pipeline: FeaturePipeline,
    anomalies: AnomalyThresholds,
    ensemble: EnsembleArrays,
    calibration: Calibration,
    weighting: Weighting,
    state: _StreamState,
    values: Floats,
) -> tuple[Floats, Ints]:
    signals, windows, (buffer, runs, baseline) = pipeline.signals, pipeline.windows, state
    features = np.empty(len(windows.gains), np.float32)
    codes = np.empty((len(values), len(features)), np.int8)
    conditions = np.empty(len(values), np.int8)
    for row in range(len(values)):
        push(signals, windows, buffer, values[row])
        seen = buffer.position[0]
        statistics(signals, windows, buffer, seen - 1, features)
        encode(windows, features, codes[row])
        novelty = excess(anomalies.ranges, codes[row : row + 1])[0]
        baseline[0] += (novelty - baseline[0]) / min(seen, anomalies.baseline_span)
        condition = condition_of(anomalies, buffer, runs, values[row])
        if seen == 1:
            condition = FIRST
        elif condition == STILL:
            # A pause is kept out of the windows, so that the step looks the same when it resumes.
            buffer.position[0] -= 1
        elif condition == USUAL and novelty > novelty_limit(anomalies, baseline[0]):
            condition = NOVEL
        conditions[row] = condition
    rows = log_ratios(calibration, classify(ensemble, codes))
    weigh(weighting, rows, conditions)
    return rows, conditions
