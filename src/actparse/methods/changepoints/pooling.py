"""Max pooling: a bin's frames may match the sub-classifier of either neighbouring bin instead."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.jit import kernel


def pool(likelihoods: Floats) -> Floats:
    """The best of each sub-classifier and its two neighbours, along the last axis."""
    pooled = likelihoods.copy()
    np.maximum(pooled[..., 1:], likelihoods[..., :-1], out=pooled[..., 1:])
    np.maximum(pooled[..., :-1], likelihoods[..., 1:], out=pooled[..., :-1])
    return pooled


@kernel
def whole_likelihoods(totals: Floats, starts: Ints, ends: Ints) -> Floats:
    """The summed, max-pooled log likelihood of each `[start, end)` as one complete action.

    `totals` are the running totals of its sub-classifiers' likelihoods, (frames + 1, bins). Frames
    past their end are yet to come, and add nothing.
    """
    seen, bins = totals.shape[0] - 1, totals.shape[1]
    scores = np.zeros(len(starts))
    for index in range(len(starts)):
        start, length = starts[index], ends[index] - starts[index]
        for own in range(bins):
            begin = min(start + own * length // bins, seen)
            end = min(start + (own + 1) * length // bins, seen)
            best = -np.inf
            for near in range(max(own - 1, 0), min(own + 2, bins)):
                best = max(best, totals[end, near] - totals[begin, near])
            scores[index] += best
    return scores
