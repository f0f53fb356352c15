"""Prefix sums, from which the sum over any stretch of frames is one subtraction."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats


def running_totals(rows: Floats) -> Floats:
    """(rows + 1, columns): `totals[end] - totals[start]` is the sum of `rows[start:end]`."""
    return np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0, dtype=float)])
