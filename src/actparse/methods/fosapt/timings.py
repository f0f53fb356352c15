"""Predicting how long the coming actions will take (FOSAPT III-J)."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from actparse.arrays import Floats
from actparse.methods.mixture import Mixture

_MOST_CHANGE = np.log(2)  # twofold: one wrong step must not throw every later bin length off


def predict_lengths(timings: Mixture, usual: Floats, seen: Mapping[int, int]) -> Floats:
    """Equation 4: the mean of the heaviest mode, given the `seen` lengths of some actions.

    `timings` is over the log of each action's length divided by its `usual` one.
    """
    known = np.isin(np.arange(len(usual)), list(seen))
    logs = np.zeros(len(usual))
    logs[list(seen)] = np.log(np.divide(list(seen.values()), usual[list(seen)]))
    logs = logs.clip(-_MOST_CHANGE, _MOST_CHANGE)
    rest = timings.conditional(known, logs[known])
    logs[~known] = rest.means[rest.weights.argmax()]
    return usual * np.exp(logs.clip(-_MOST_CHANGE, _MOST_CHANGE))
