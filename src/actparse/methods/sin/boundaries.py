"""Products of start and end scores, raised to a power (section 7.2)."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from actparse.arrays import Floats
from actparse.data.evidence import Evidence
from actparse.data.recording import Recording
from actparse.methods import signals
from actparse.methods.signals import Scaling
from actparse.methods.sin.detector import FrameScores

_WINDOW = 1 / 3  # of a usual step
_RIDGE = 0.01


@dataclass(frozen=True, eq=False)
class Boundaries:
    """Linear classifiers of the mean signal in the `delay` frames on either side of a boundary.

    The columns of `weights` and `log_nulls` are all actions' starts, then all actions' ends.
    """

    name: ClassVar[str] = "boundaries"

    centre: Floats
    spread: Floats
    weights: Floats
    log_nulls: Floats
    delay: int
    power: float

    @classmethod
    def learn(
        cls, recordings: Sequence[Recording], actions: Sequence[str], power: float
    ) -> Boundaries:
        """Ridge regression on where each action starts and ends."""
        scaling = Scaling.learn(np.concatenate([recording.values for recording in recordings]))
        window = max(round(_WINDOW * signals.usual_length(recordings)), 1)
        tables, marks = [], []
        for recording in recordings:
            targets = np.zeros((len(recording) + 1, 2, len(actions)))
            known = np.ones(len(targets), dtype=bool)
            for label, start, end in recording.labels or ():
                if label in actions:
                    targets[[start, end], [0, 1], actions.index(label)] = 1
                else:
                    known[start + 1 : end] = False
            tables.append(_sides(scaling.apply(recording.values), window)[known])
            marks.append(targets.reshape(len(targets), -1)[known])
        rows = np.concatenate(tables)
        gram = rows.T @ rows + _RIDGE * len(rows) * np.eye(rows.shape[1])
        weights = np.linalg.solve(gram, rows.T @ np.concatenate(marks))

        # Section 5.4: a raw margin is normalised before the sigmoid turns it into a likelihood.
        margins = Scaling.learn(rows @ weights)
        weights[-1] -= margins.centre
        weights /= margins.spread
        nulls = signals.log_mean_exp(power * _log_sigmoid(rows @ weights))
        return cls(*scaling, weights, nulls, window, power)

    def scores(self, values: Floats) -> tuple[Floats, Floats]:
        """Each (frames + 1, actions): the scores of starting and of ending at each boundary."""
        sides = _sides(Scaling(self.centre, self.spread).apply(values), self.delay)
        ratios = self.power * _log_sigmoid(sides @ self.weights) - self.log_nulls
        ratios[~sides[:, :-1].any(axis=1)] = 0.0  # nothing was seen nearby
        starts, ends = np.hsplit(ratios, 2)
        return starts, ends

    def evidence(self, values: Floats, actions: Sequence[str]) -> Evidence:
        """Start and end scores, which add up to the log of the paper's product."""
        starts, ends = self.scores(values)
        return Evidence(actions, starts=starts[:-1], ends=ends[1:])

    def stream(self) -> _Stream:
        """A stream that has seen nothing yet."""
        return _Stream(self)

    def to_stored(self) -> dict[str, Any]:
        """Everything learned."""
        return asdict(self)

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Boundaries:
        """The inverse of `to_stored`."""
        return cls(**stored)


class _Stream:
    def __init__(self, detector: Boundaries) -> None:
        self._detector = detector
        self._frames: deque[Floats] = deque(maxlen=2 * detector.delay + 1)

    def update(self, frame: Floats) -> FrameScores | None:
        self._frames.append(frame.copy())
        scored = len(self._frames) - 1 - self._detector.delay
        if scored < 0:
            return None
        starts, ends = self._detector.scores(np.array(self._frames))
        return FrameScores(starts[scored], ends[scored + 1])


def _sides(scaled: Floats, window: int) -> Floats:
    """For each boundary: the means before and after it, and a 1. Missing counts as usual."""
    padded = np.pad(np.nan_to_num(scaled), [(window + 1, window), (0, 0)])
    totals = padded.cumsum(axis=0)
    means = (totals[window:] - totals[:-window]) / window
    return np.hstack([means[:-window], means[window:], np.ones((len(scaled) + 1, 1))])


def _log_sigmoid(margins: Floats) -> Floats:
    return -np.logaddexp(0.0, -margins)
