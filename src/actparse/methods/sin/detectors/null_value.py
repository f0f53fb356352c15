"""The null value: the score that a detector is expected to give (section 5.4)."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats


def log_mean_exp(logs: Floats) -> Floats:
    """The log of each column's mean score, from the logs of the scores.

    It runs for each live update, where `scipy.special.logsumexp` would cost several times as much.
    """
    top = logs.max(axis=0)
    return top + np.log(np.exp(logs - top).mean(axis=0))
