"""The default detector for live use, which looks only at the past."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from actparse import progress
from actparse.arrays import Floats, Ints
from actparse.data.step_scores import StepScores
from actparse.detectors import perception as storage
from actparse.detectors.base import UNWEIGHTED, Weights
from actparse.detectors.calibration import log_ratios
from actparse.detectors.ensemble import Ensemble, classify
from actparse.detectors.oddities import TIMES_USUAL_NOVELTY, Oddities, excess, spread
from actparse.detectors.perception import Perception
from actparse.detectors.weighing import BLANK, NOVEL, STILL, as_vector, odd_scores, weigh
from actparse.features.windows import Memory, encode, fresh_memory, statistics, take
from actparse.jit import kernel
from actparse.training.training_set import PHASES

_BLOCK = 4096
_USUAL_UNITS = 500

# What a stream keeps beside its windows: the usual novelty lately, how many frames in a row were
# measured, wholly missing or the same as the one before, and from `_LAST` on that frame.
_NOVELTY, _MEASURED, _UNMEASURED, _REPEATS, _LAST = range(5)


@dataclass(frozen=True, eq=False)
class LiveWindowDetector:
    """Classifies the windows behind each frame."""

    perception: Perception
    ensemble: Ensemble
    weights: Weights = UNWEIGHTED

    def scores(self, values: Floats) -> StepScores:
        """Weighted scores for (frames, channels) values: those that a stream would give."""
        values = storage.checked_values(self.perception, values)
        stream, rows, states = self.stream(), [], []
        for begin in range(0, len(values), _BLOCK):
            block_rows, block_states = stream.advance(values[begin : begin + _BLOCK])
            rows.append(block_rows)
            states.append(block_states)
            progress.report("Detecting", begin + len(block_rows), len(values))
        return stream.as_scores(np.concatenate(rows), np.concatenate(states))

    def stream(self) -> WindowStream:
        """A stream that has seen nothing yet."""
        return WindowStream(self)

    def weighted(self, weights: Weights) -> LiveWindowDetector:
        """This detector with other weights."""
        return replace(self, weights=weights)

    def to_stored(self) -> dict[str, Any]:
        """Everything learned, as JSON values and arrays."""
        return {
            "perception": storage.to_stored(self.perception),
            "ensemble": storage.to_stored(self.ensemble),
            "weights": asdict(self.weights),
        }

    @classmethod
    def from_stored(
        cls, stored: Mapping[str, Any], channels: int, actions: int
    ) -> LiveWindowDetector:
        """The inverse of `to_stored`."""
        perception = storage.perception_from_stored(stored["perception"], channels, actions)
        ensemble = storage.ensemble_from_stored(stored["ensemble"], perception)
        return cls(perception, ensemble, Weights.from_stored(stored["weights"]))


class WindowStream:
    """The live detector's memory, whose size does not grow."""

    def __init__(self, detector: LiveWindowDetector) -> None:
        perception = detector.perception
        self._detector = detector
        self._memory = fresh_memory(perception.signals, perception.windows, perception.channels)
        self._recent = np.zeros(_LAST + perception.channels)
        self._weights = as_vector(detector.weights)
        self._odd_scores = odd_scores(self._weights, perception.unit)

    def update(self, frame: Floats) -> StepScores:
        """The scores of one more frame, which is (channels,)."""
        return self.as_scores(*self.advance(np.asarray(frame)[None]))

    def advance(self, values: Floats) -> tuple[Floats, Ints]:
        """Weighted rows of scores for more frames, and each frame's state."""
        detector = self._detector
        values = storage.checked_values(detector.perception, values)
        return _advance(
            detector.perception,
            detector.ensemble,
            self._weights,
            self._memory,
            self._recent,
            values,
        )

    def as_scores(self, rows: Floats, states: Ints) -> StepScores:
        """What `advance` gave, as named scores."""
        split, odd = self._detector.ensemble.split, self._odd_scores[states]
        frames = rows[:, :split].reshape(len(rows), -1, PHASES)
        return StepScores(frames, rows[:, split:], None, odd[:, 0], odd[:, 1])

    def snapshot(self) -> dict[str, Any]:
        """The state, as arrays."""
        return {name: array.copy() for name, array in self._arrays().items()}

    def restore(self, stored: Mapping[str, Any]) -> None:
        """Go on from a stored state."""
        arrays = self._arrays()
        fits = all(np.shape(stored[name]) == array.shape for name, array in arrays.items())
        if not (fits and 0 <= stored["position"][0] < 2**62):
            raise ValueError("the detector's state is not of this model")
        for name, array in arrays.items():
            array[...] = stored[name]

    def _arrays(self) -> dict[str, Any]:
        return self._memory._asdict() | {"recent": self._recent}


@kernel
def _advance(
    perception: Perception,
    ensemble: Ensemble,
    weights: Floats,
    memory: Memory,
    recent: Floats,
    values: Floats,
) -> tuple[Floats, Ints]:
    signals, windows, calibration, oddities, unit, background, _ = perception
    features = np.empty(len(windows.gains), np.float32)
    codes, states = np.empty((len(values), len(features)), np.int8), np.zeros(len(values), np.int8)
    for row in range(len(values)):
        _count_runs(recent, values[row])
        take(signals, windows, memory, values[row])
        statistics(signals, windows, memory, memory.position[0] - 1, features)
        encode(windows, features, codes[row])
        novelty = excess(oddities.ranges, codes[row : row + 1])[0]
        seen = min(memory.position[0], _USUAL_UNITS * unit)
        recent[_NOVELTY] += (novelty - recent[_NOVELTY]) / seen
        # Where tracking begins is no event, so the first frame says nothing either.
        if recent[_UNMEASURED] > oddities.gap or memory.position[0] == 1:
            states[row] = BLANK
        elif _is_still(oddities, memory, recent):
            states[row] = STILL
            # A pause is kept out of the windows, so that the step looks the same when it resumes.
            memory.position[0] -= 1
        elif novelty > max(oddities.novelty, TIMES_USUAL_NOVELTY * recent[_NOVELTY]):
            states[row] = NOVEL
    rows = log_ratios(calibration, classify(ensemble, codes))
    weigh(rows, states, weights, background)
    return rows, states


@kernel
def _is_still(oddities: Oddities, memory: Memory, recent: Floats) -> bool:
    if recent[_REPEATS] > oddities.repeats:
        return True
    # Values held across a gap look still, but were not seen to be.
    return recent[_MEASURED] >= oddities.span and spread(memory, oddities.span) < oddities.stillness


@kernel
def _count_runs(recent: Floats, frame: Floats) -> None:
    measured, repeated = False, True
    for channel in range(len(frame)):
        if np.isfinite(frame[channel]):
            measured, repeated = True, repeated and frame[channel] == recent[_LAST + channel]
        recent[_LAST + channel] = frame[channel]
    recent[_MEASURED] = recent[_MEASURED] + 1 if measured else 0
    recent[_UNMEASURED] = 0 if measured else recent[_UNMEASURED] + 1
    recent[_REPEATS] = recent[_REPEATS] + 1 if measured and repeated else 0
