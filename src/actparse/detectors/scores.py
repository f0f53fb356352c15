"""Another model's probabilities, logits, margins or hard labels as the signal."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.step_scores import StepScores
from actparse.detectors.base import Weights
from actparse.features.predictions import (
    BOTH_FEATURES,
    CHANGE_FEATURES,
    MEAN_OF_LOG,
    PAST_FEATURES,
    SCALES,
    Features,
    Reader,
)

# Errors last, so a step's frames together are worth only this many independent observations.
OBSERVATIONS_PER_STEP = 2.0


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


@dataclass(frozen=True, eq=False)
class ScoreDetector:
    """`classes` has the other model's class for each action.

    -1 is the class that probabilities leave over. `background` is that action's place.
    """

    reader: Reader
    classes: Ints
    background: int
    coefficients: Coefficients
    weights: Weights

    @classmethod
    def trusting(cls, classes: Ints, channels: int, background: int, usual: float) -> ScoreDetector:
        """One that takes the other model at its word, having no labels to learn from."""
        own = np.zeros(PAST_FEATURES)
        # Sharpened up to the floor and then scaled down, logits count about as they are, while
        # a hard label, which is rarely as sure as it looks, counts for 3.6 nats.
        own[MEAN_OF_LOG * len(SCALES)] = 0.3
        none = np.zeros(len(classes))
        prior = none - np.log(len(classes))
        coefficients = Coefficients(own, np.zeros((channels + 1, len(none))), none, prior, own[:0])
        weights = Weights(frames=6 * OBSERVATIONS_PER_STEP / usual)
        return cls(Reader(4.0, usual), classes, background, coefficients, weights)

    @property
    def causal(self) -> bool:
        """Whether a frame's scores use no later frame."""
        return len(self.coefficients.own) == PAST_FEATURES

    def scores(self, values: Floats) -> StepScores:
        """Weighted scores for (frames, channels) values."""
        frames = np.empty((len(values), len(self.classes), 1), np.float32)
        starts = np.empty(frames.shape[:2], np.float32)
        for begin, features in self.reader.blocks(values, causal=self.causal):
            block = self.weights.apply(self.raw(features), self.background)
            frames[begin : begin + len(block)] = block.frames
            starts[begin : begin + len(block)] = block.starts
        return StepScores(frames, starts)

    def raw(self, features: Features) -> StepScores:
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

    def weighted(self, weights: Weights) -> ScoreDetector:
        """This detector with other weights."""
        return replace(self, weights=weights)

    def stream(self) -> ScoreStream:
        """For a causal detector: a stream that has seen nothing yet."""
        return ScoreStream(self)

    def to_stored(self) -> dict[str, Any]:
        """Everything learned, as JSON values and arrays."""
        return {
            **self.reader._asdict(),
            **self.coefficients._asdict(),
            "classes": self.classes,
            "background": self.background,
            "weights": asdict(self.weights),
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], channels: int, actions: int) -> ScoreDetector:
        """The inverse of `to_stored`, for a model with so many channels and actions."""
        reader = Reader(float(stored["sharpness"]), float(stored["usual"]))
        arrays = Coefficients(
            *(np.asarray(stored[name], np.float32) for name in Coefficients._fields)
        )
        classes, background = np.asarray(stored["classes"], np.int64), int(stored["background"])
        shared = [(channels + 1, actions), (actions,), (actions,)]
        causal = [(PAST_FEATURES,), *shared, (0,)]
        two_sided = [(BOTH_FEATURES,), *shared, (BOTH_FEATURES + CHANGE_FEATURES + 1,)]
        if not (
            [array.shape for array in arrays] in (causal, two_sided)
            and all((np.abs(array) < 1e6).all() for array in arrays)
            and all(0 < number < 1e9 for number in reader)
            and classes.shape == (actions,)
            and ((classes >= -1) & (classes <= channels)).all()
            and 0 <= background < actions
        ):
            raise ValueError("the detector of another model's scores is unsound")
        return cls(reader, classes, background, arrays, Weights.from_stored(stored["weights"]))


class ScoreStream:
    """A causal `ScoreDetector`, one frame at a time."""

    def __init__(self, detector: ScoreDetector) -> None:
        self._detector = detector
        self._state = detector.reader.fresh(len(detector.coefficients.confusion) - 1)

    def update(self, frame: Floats) -> StepScores:
        """The scores of one more frame, which is (channels,)."""
        detector = self._detector
        raw = detector.raw(detector.reader.past(frame[None], self._state))
        return detector.weights.apply(raw, detector.background)

    def snapshot(self) -> dict[str, Any]:
        """The state, as JSON values and arrays."""
        return {"means": self._state.copy()}

    def restore(self, stored: Mapping[str, Any]) -> None:
        """Go on from a stored state."""
        state = np.array(stored["means"], dtype=float)
        if state.shape != self._state.shape or not np.isfinite(state).all():
            raise ValueError("its running means are unsound")
        self._state = state
