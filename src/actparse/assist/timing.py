"""The best time to begin one act, given a forecast of when it will be needed."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from actparse.arrays import Floats
from actparse.data.timing import Timing
from actparse.errors import UsageError

# From an array of seconds late, negative if early, to what each would cost.
Cost = Callable[[Floats], Floats]


def linear_cost(*, early: float = 1.0, late: float = 1.0) -> Cost:
    """A cost for `best_time` that grows in proportion to the error in timing.

    Parameters
    ----------
    early, late : float
        The price of each second of being early, and of being late.

    Returns
    -------
    callable
        Maps an array of seconds late (negative if early) to an array of prices.
    """
    return lambda lateness: np.where(lateness > 0, late * lateness, -early * lateness)


def best_time(timing: Timing, cost: Cost | None = None, *, takes: float = 0.0) -> float | None:
    """When to begin an act so that its expected cost is least.

    Parameters
    ----------
    timing : Timing
        When the act's result will be needed, such as `forecast.start_time(action)`.
    cost : callable, optional
        Maps an array of seconds late (negative if early) to an array of prices. By default a
        second early costs as much as a second late.
    takes : float
        How long the act takes, in seconds.

    Returns
    -------
    float or None
        A time in seconds on the clock of `timing`, now at the earliest. None if the event cannot
        happen.

    Raises
    ------
    UsageError
        If `takes` is negative, or `cost` does not give one finite price per value.

    Examples
    --------
    >>> best_time(Timing(np.array([0, 0, 0.2, 0.3, 0.5])), linear_cost(late=9), takes=1)
    1.0
    """
    if not (math.isfinite(takes) and takes >= 0):
        raise UsageError(f"An act takes 0 seconds or more, not {takes}.")
    possible = np.flatnonzero(timing.probabilities)
    if not possible.size:
        return None
    first, last = possible[[0, -1]]
    lateness = np.arange(-last, last - first + 1) * timing.clock.period + takes
    costs = np.asarray((cost or linear_cost())(lateness), dtype=float)
    if costs.shape != lateness.shape or not np.isfinite(costs).all():
        raise UsageError(
            "A cost takes an array of seconds late, and gives a finite price for each."
        )
    expected = np.correlate(costs, timing.probabilities[first : last + 1][::-1], "valid")
    return timing.clock.seconds(int(expected.argmin()))
