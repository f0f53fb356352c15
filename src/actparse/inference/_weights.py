"""Checking the plain weights that users pass in."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Floats
from actparse.data.evidence import as_scores
from actparse.errors import EvidenceError


def log_weights(given: ArrayLike, name: str, count: int | None = None) -> Floats:
    """Logs of one row of weights, which must number `count` if that is given."""
    weights = as_scores(given, name).astype(float)
    if weights.ndim != 1 or count not in (None, len(weights)):
        raise EvidenceError(f"{name} has shape {weights.shape}, but needs ({count or 'n'},).")
    if not (weights >= 0).all():
        raise EvidenceError(f"{name} must be weights of 0 or more, not logs and not NaN.")
    with np.errstate(divide="ignore"):
        return np.log(weights)
