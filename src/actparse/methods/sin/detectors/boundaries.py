"""Products of start and end scores, raised to a power (section 7.2)."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from actparse.arrays import Floats
from actparse.data.durations import MAX_TABLE
from actparse.data.step_scores import StepScores
from actparse.methods.channels import Scaling
from actparse.snapshots import restore_rows
from actparse.storage import Positive, Stored, require, require_shape


@dataclass(frozen=True, eq=False)
class BoundaryDetector:
    """Linear classifiers of the mean signal on either side of a boundary.

    Attributes
    ----------
    scaling : Scaling
        Standardises the C channels.
    weights : (2 C + 1, 2 A) array
        From `side_means` to the margins of each action's start, and then of each one's end.
    log_nulls : (2 A,) array
        The null values, in the same order.
    start_delay : int
        The frames on each side, which is how long a boundary's score has to wait.
    power : float
        The exponent on the scores.
    """

    name: ClassVar[str] = "boundaries"

    scaling: Scaling
    weights: Floats
    log_nulls: Floats
    start_delay: int
    power: Positive

    def __post_init__(self) -> None:
        require(1 <= self.start_delay <= MAX_TABLE, "start delay")
        self.scaling.check(channels := len(self.scaling.centre))
        require_shape(self.weights, (2 * channels + 1, len(self.log_nulls)), "boundary weights")

    def scores(self, values: Floats) -> StepScores:
        """The start and end scores of (frames, channels) `values`, `start_delay` frames late."""
        delay, frames = self.start_delay, len(values)
        starts, ends = np.zeros((2, frames, len(self.log_nulls) // 2))
        sides = side_means(self.scaling.apply(values), delay)[: max(frames - delay, 0) + 1]
        starting, ending = np.hsplit(self.log_ratios(sides), 2)
        starts[delay:], ends[delay:] = starting[:-1], ending[1:]
        return StepScores(np.zeros(starts.shape), starts, ends, start_delay=delay)

    def stream(self) -> _BoundaryStream:
        """A stream that has seen nothing yet."""
        return _BoundaryStream(self)

    def log_ratios(self, sides: Floats) -> Floats:
        """(boundaries, 2 A) from rows of `side_means`."""
        ratios = self.power * log_sigmoid(sides @ self.weights) - self.log_nulls
        ratios[~sides[:, :-1].any(axis=1)] = 0.0  # nothing was measured nearby
        return ratios


class _BoundaryStream:
    def __init__(self, detector: BoundaryDetector) -> None:
        self._detector = detector
        self._scaled: deque[Floats] = deque(maxlen=2 * detector.start_delay + 1)
        self._zeros = np.zeros((1, len(detector.log_nulls) // 2))

    def update(self, frame: Floats) -> StepScores:
        detector, zeros, delay = self._detector, self._zeros, self._detector.start_delay
        self._scaled.append(detector.scaling.apply(frame))
        scored = len(self._scaled) - 1 - delay
        if scored < 0:
            return StepScores(zeros, zeros, zeros, start_delay=delay)
        around = side_means(np.array(self._scaled), delay)[scored : scored + 2]
        ratios, actions = detector.log_ratios(around), zeros.shape[1]
        return StepScores(zeros, ratios[:1, :actions], ratios[1:, actions:], start_delay=delay)

    def snapshot(self) -> Stored:
        return {"scaled": np.array(self._scaled)}

    def restore(self, snapshot: Stored) -> None:
        restore_rows(self._scaled, snapshot["scaled"], len(self._detector.scaling.centre))


def side_means(scaled: Floats, window: int) -> Floats:
    """(frames + 1, 2 C + 1): the means of `window` frames before and after each boundary, and a 1.

    Values that are missing, or lie outside the recording, count as the channel's centre.
    """
    padded = np.pad(np.nan_to_num(scaled), [(window + 1, window), (0, 0)])
    totals = padded.cumsum(axis=0)
    means = (totals[window:] - totals[:-window]) / window
    return np.hstack([means[:-window], means[window:], np.ones((len(scaled) + 1, 1))])


def log_sigmoid(margins: Floats) -> Floats:
    """Section 5.4's way from a classifier's margin to a log likelihood."""
    return -np.logaddexp(0.0, -margins)
