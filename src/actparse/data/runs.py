"""Run-length encoding: the stretches of an array over which its value stays the same."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Bools, Floats, Ints


def equal_runs(values: ArrayLike) -> Ints:
    """(runs, 2): the `[start, end)` of each run of equal neighbours in (n,) values.

    >>> equal_runs([7, 7, 3, 7]).tolist()
    [[0, 2], [2, 3], [3, 4]]
    """
    values = np.asarray(values)
    is_edge = np.ones(len(values) + 1, dtype=bool)
    is_edge[1:-1] = values[1:] != values[:-1]
    edges = np.flatnonzero(is_edge)
    return np.column_stack([edges[:-1], edges[1:]])


def has_value(values: Floats) -> Bools:
    """(frames,): whether any of each frame's channels is not NaN.

    >>> has_value(np.array([[1, np.nan], [np.nan, np.nan]])).tolist()
    [True, False]
    """
    seen = values == values
    # NumPy is slow to reduce a short last axis.
    return np.asarray((seen.T.copy() if seen.shape[1] < 32 else seen.T).any(axis=0))


def true_runs(mask: ArrayLike) -> Ints:
    """(runs, 2): the `[start, end)` of each run of True in an (n,) mask.

    >>> true_runs([True, True, False, True]).tolist()
    [[0, 2], [3, 4]]
    """
    changes = np.diff(np.asarray(mask, dtype=bool), prepend=False, append=False)
    return np.flatnonzero(changes).reshape(-1, 2)
