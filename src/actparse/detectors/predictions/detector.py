"""Another model's probabilities, logits, margins or hard labels as the signal."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from actparse.arrays import Float64s, Floats, Int64s
from actparse.data.step_scores import StepScores
from actparse.detectors.base import DetectorShape, WeightedDetector
from actparse.features.predictions import (
    BOTH_FEATURES,
    CHANGE_FEATURES,
    PAST_FEATURES,
    PredictionFeatures,
    RunningMeans,
)
from actparse.storage import Stored, require, require_shape, require_within, restore


class Coefficients(NamedTuple):
    """A softmax over actions, in which all actions weigh their own class's features alike.

    `confusion` is (classes, actions): what each class says about each action besides. `prior` is
    taken off the log probabilities. `start` weighs own features, then those of change, then 1.
    """

    own: Floats
    confusion: Floats
    bias: Floats
    prior: Floats
    start: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictionDetector(WeightedDetector):
    """Reads the predictions on both sides of a frame.

    `classes` has the other model's class for each action, and -1 for the class that probabilities
    leave over. `background` is that action's place.
    """

    kind: ClassVar[str] = "predictions"
    causal: ClassVar[bool] = False

    means: RunningMeans
    classes: Int64s
    background: int
    coefficients: Coefficients

    def scores(self, values: Floats) -> StepScores:
        """Weighted scores for (frames, channels) `values`."""
        frames = np.empty((len(values), len(self.classes), 1), np.float32)
        starts = np.empty(frames.shape[:2], np.float32)
        for begin, features in self.means.blocks(values, causal=self.causal):
            block = self.weights.apply(self.unweighted(features), self.background)
            frames[begin : begin + len(block)] = block.frames
            starts[begin : begin + len(block)] = block.starts
        return StepScores(frames, starts)

    def unweighted(self, features: PredictionFeatures) -> StepScores:
        """Unweighted log ratios, which are 0 where the other model gave nothing."""
        own, confusion, bias, prior, start = self.coefficients
        seen = features.seen[:, None]
        logits = (features.own @ own)[:, self.classes] + features.shares @ confusion + bias
        logits -= logits.max(axis=1, keepdims=True)
        ratios = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)) - prior
        frames = (ratios * seen).astype(np.float32)[:, :, None]
        if features.change is None:
            return StepScores(frames)
        shared = features.change @ start[BOTH_FEATURES:-1] + start[-1]
        odds = (features.own @ start[:BOTH_FEATURES])[:, self.classes] + shared[:, None]
        return StepScores(frames, (odds * seen).astype(np.float32))

    def check(self, shape: DetectorShape) -> None:
        """Raise `ValueError` unless it has this shape."""
        channels, actions, phases = shape
        own, start = BOTH_FEATURES, BOTH_FEATURES + CHANGE_FEATURES + 1
        if self.causal:
            own, start = PAST_FEATURES, 0
        shapes = (own,), (channels + 1, actions), (actions,), (actions,), (start,)
        for array, wanted in zip(self.coefficients, shapes, strict=True):
            require_shape(array, wanted, "coefficients")
            require_within(array, -1e6, 1e6, "coefficients")
        require_shape(self.classes, (actions,), "classes")
        require_within(self.classes, -1, channels + 1, "classes")
        require(phases == 1 and 0 <= self.background < actions, "sizes")


@dataclass(frozen=True, eq=False, kw_only=True)
class CausalPredictionDetector(PredictionDetector):
    """Reads only the predictions so far, and so gives no start scores."""

    kind: ClassVar[str] = "causal predictions"
    causal: ClassVar[bool] = True

    def stream(self) -> PredictionStream:
        """A stream that has seen nothing yet."""
        return PredictionStream(self)


class PredictionStream:
    """The running means of a `CausalPredictionDetector`."""

    def __init__(self, detector: CausalPredictionDetector) -> None:
        self._detector = detector
        self._sums = detector.means.empty(len(detector.coefficients.confusion) - 1)

    def update(self, frame: Floats) -> StepScores:
        """The scores of one more `frame` of (channels,) values, as a single row."""
        detector = self._detector
        raw = detector.unweighted(detector.means.past(frame[None], self._sums))
        return detector.weights.apply(raw, detector.background)

    def snapshot(self) -> Stored:
        """A copy of the state."""
        return {"sums": self._sums.copy()}

    def restore(self, snapshot: Stored) -> None:
        """Go on from `snapshot`."""
        sums = restore(Float64s, snapshot["sums"])
        require_shape(sums, self._sums.shape, "running means")
        self._sums = sums
