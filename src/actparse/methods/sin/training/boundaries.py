"""Training the classifiers of starts and ends (section 7.2)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Bools, Floats
from actparse.data.recording import Recording
from actparse.methods.channels import Scaling
from actparse.methods.examples import usual_length
from actparse.methods.sin.detectors.boundaries import BoundaryDetector, log_sigmoid, side_means
from actparse.methods.sin.detectors.null_value import log_mean_exp
from actparse.methods.sin.options import SinOptions

_POWER = 10.0  # the better of the two that section 7.2 reports
_WINDOW = 1 / 3  # of a usual step: evens out noise, yet seldom reaches the next boundary
_RIDGE = 0.01  # per row, on standardised channels: enough to steady those that move together


def train_boundaries(
    recordings: Sequence[Recording], actions: Sequence[str], options: SinOptions
) -> BoundaryDetector:
    """Ridge regression on where each action starts and ends."""
    from sklearn.linear_model import ridge_regression

    scaling = Scaling.of(np.concatenate([recording.values for recording in recordings]))
    window = max(round(_WINDOW * usual_length(recordings)), 1)
    sides, targets = [], []
    for recording in recordings:
        marks, labelled = _boundary_marks(recording, actions)
        sides.append(side_means(scaling.apply(recording.values), window)[labelled])
        targets.append(marks[labelled])
    rows = np.concatenate(sides)
    penalty = _RIDGE * len(rows)
    weights = ridge_regression(rows, np.concatenate(targets), penalty, check_input=False).T.copy()

    # Section 5.4: a raw margin is normalised before the sigmoid turns it into a likelihood.
    margins = Scaling.of(rows @ weights)
    weights[-1] -= margins.centre
    weights /= margins.spread
    power = options.power or _POWER
    log_nulls = log_mean_exp(power * log_sigmoid(rows @ weights))
    return BoundaryDetector(scaling, weights, log_nulls, window, power)


def _boundary_marks(recording: Recording, actions: Sequence[str]) -> tuple[Floats, Bools]:
    """(frames + 1, 2 A): 1 at each action's starts, then ends. And which rows are labelled."""
    marks = np.zeros((len(recording) + 1, 2, len(actions)))
    labelled = np.ones(len(marks), dtype=bool)
    for label, start, end in recording.labels or ():
        if label in actions:
            marks[[start, end], [0, 1], actions.index(label)] = 1
        else:
            labelled[start + 1 : end] = False
    return marks.reshape(len(marks), -1), labelled
