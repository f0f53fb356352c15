"""Predicting how long the coming actions will take (FOSAPT III-J)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.methods.mixture import Mixture
from actparse.methods.signals import lengths_by_action

_MOST_MODES = 3
_LEAST_VARIANCE = 0.02
_MOST_CHANGE = np.log(2)


def learn_timings(
    recordings: Sequence[Recording], actions: Sequence[str], usual: Floats
) -> Mixture:
    """Equation 3, over the log of each action's length against its `usual` one."""
    rows = np.zeros((len(recordings), len(actions)))
    for row, recording in zip(rows, recordings, strict=True):
        for action, lengths in lengths_by_action([recording]).items():
            if action != BACKGROUND:
                column = actions.index(action)
                row[column] = np.log(np.median(lengths) / usual[column])
    return Mixture.by_bic(rows, _MOST_MODES, _LEAST_VARIANCE)


def predict_lengths(timings: Mixture, usual: Floats, seen: Mapping[int, int]) -> Floats:
    """Equation 4: the mean of the heaviest mode, given the `seen` lengths of some actions."""
    known = np.isin(np.arange(len(usual)), list(seen))
    logs = np.zeros(len(usual))
    logs[list(seen)] = np.log(np.divide(list(seen.values()), usual[list(seen)]))
    # A wrong segment must not throw every later bin length off.
    logs = logs.clip(-_MOST_CHANGE, _MOST_CHANGE)
    rest = timings.conditional(known, logs[known])
    logs[~known] = rest.means[rest.weights.argmax()]
    return usual * np.exp(logs.clip(-_MOST_CHANGE, _MOST_CHANGE))
