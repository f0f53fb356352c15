"""Looking over a whole recording's signal before it is parsed."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from actparse.arrays import Bools, Floats
from actparse.data.clock import Clock
from actparse.data.runs import has_value, true_runs
from actparse.data.step_scores import DROPOUT, MISSING, UNFAMILIAR
from actparse.detectors.monitor.adaptation import Correction
from actparse.detectors.monitor.diagnosis import likely_cause
from actparse.detectors.monitor.monitor import SignalModel, SignalMonitor

_MOST_NOTICES = 3


class SignalReview:
    """`values` are those to score: corrected, and with NaN for glitches.

    `signal` has each frame's code, as in `StepScores`. `channels` and `rate` are the model's.
    `original` says where a boundary lay before any long gap was shortened.
    """

    original: Callable[[int], int] = int

    def __init__(
        self, monitor: SignalMonitor, values: Floats, channels: Sequence[str], rate: float | None
    ) -> None:
        self.values, self.signal = values, np.zeros(len(values), np.int8)
        self._model, self._channels, self._rate = monitor.signals, channels, rate
        self._corrections: list[tuple[int, int, Correction]] = []
        if self._model is not None:
            self._read(self._model, np.ascontiguousarray(values, float))
        lost = ~has_value(self.values) & (self.signal != UNFAMILIAR)
        self.signal[_long_runs(lost, monitor.usual_gap)] = MISSING
        if self._model is not None:
            marked = lost & has_value(values)
            self.signal[_long_runs(marked, self._model.glitches.patience)] = DROPOUT

    def doubt_of_background(self, start: int, end: int) -> float:
        """The chance that the frames `[start, end)`, which pass for background, are not."""
        if self._model is None:
            return 0.0
        stride = self._model.familiarity.stride
        votes = self._votes[start // stride : end // stride]
        votes = votes[np.isfinite(votes)]
        if len(votes) * stride <= self._model.longest_background:
            return 0.0
        liveliness = self._model.liveliness(self.values[start:end])
        return self._model.doubt_of_background(len(votes) * stride, votes.mean(), liveliness)

    def notices(self, doubted: Sequence[tuple[int, int]], clock: Clock, length: int) -> list[str]:
        """What was corrected, and why it or the `doubted` frames are unfamiliar.

        Places are told on `clock`, on which the recording has `length` frames.
        """
        if self._model is None:
            return []

        def place(start: int, end: int) -> str:
            if end - start >= 0.95 * len(self.signal):
                return "The signal"
            scale = length / self.original(len(self.signal))
            first, last = (clock.seconds(self.original(at) * scale) for at in (start, end))
            span = (
                f"{first:.1f} to {last:.1f} s" if clock.rate else f"frame {first:.0f} to {last:.0f}"
            )
            return f"From {span}, the signal"

        notices = [
            f"{place(start, end)} was adapted to, as if the sensor had been moved or rescaled: "
            f"{correction.describe(self._channels)}."
            for start, end, correction in self._corrections[:_MOST_NOTICES]
        ]
        unfamiliar = self.signal == UNFAMILIAR
        for start, end in doubted:
            unfamiliar[start:end] = True
        runs = sorted(true_runs(unfamiliar).tolist(), key=lambda run: run[0] - run[1])
        for start, end in sorted(runs[:_MOST_NOTICES]):
            cause = likely_cause(self._model.profile, self.values[start:end], self._channels)
            notices.append(
                f"{place(start, end)} is unlike all training, and is labelled `?`. {cause}"
            )
        if len(runs) > _MOST_NOTICES:
            notices.append(f"So are {len(runs) - _MOST_NOTICES} shorter stretches.")
        if runs and self._rate and not clock.rate:
            notices.append(
                f"It has no clock, so the model's {self._rate:g} Hz was assumed. "
                "If that is wrong, give its rate."
            )
        return notices

    def _read(self, model: SignalModel, values: Floats) -> None:
        self._look_at(model, values)
        stretches = [(0, len(values))]
        if not self._adapt(model, values, stretches):
            # A sensor can also be moved in the middle of a recording.
            least = model.familiarity.span * model.familiarity.stride
            runs = true_runs(self._unfamiliar(model)).tolist()
            self._adapt(model, values, [(a, b) for a, b in runs if least <= b - a < len(values)])
        self.signal[self._unfamiliar(model)] = UNFAMILIAR

    def _adapt(
        self, model: SignalModel, values: Floats, stretches: Sequence[tuple[int, int]]
    ) -> bool:
        stride = model.familiarity.stride
        for start, end in stretches:
            votes = self._votes[start // stride : -(-end // stride)]
            level = float(np.nanmean(votes)) if np.isfinite(votes).any() else 1.0
            if correction := model.correction(values[start:end], level):
                self._corrections.append((start, end, correction))
        if self._corrections:
            values = values.copy()
            for start, end, correction in self._corrections:
                values[start:end] = correction.apply(values[start:end])
            self._look_at(model, values)
        return bool(self._corrections)

    def _look_at(self, model: SignalModel, values: Floats) -> None:
        self.values = model.cleaned(values)
        self._votes = model.familiarity.strangeness(self.values)

    def _unfamiliar(self, model: SignalModel) -> Bools:
        familiarity = model.familiarity
        return np.repeat(familiarity.unfamiliar(self.values, self._votes), familiarity.stride)[
            : len(self.signal)
        ]


def _long_runs(marks: Bools, longer_than: int) -> Bools:
    found = np.zeros_like(marks)
    for start, end in true_runs(marks).tolist():
        found[start:end] = end - start > longer_than
    return found
