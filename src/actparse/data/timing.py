"""When something will happen, if it does."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from actparse.arrays import Floats
from actparse.data.clock import Clock


@dataclass(frozen=True, eq=False)
class Timing:
    """The distribution of when something will happen, if it does.

    The summaries assume that it happens within the horizon, and are NaN if it cannot. They are in
    frames from now.

    Parameters
    ----------
    probabilities : (horizon,) array
        The chance of happening 0, 1, ... frames from now. It may sum to less than 1.
    clock : Clock, optional
        Its `seconds` turns frames from now into the user's time.

    Examples
    --------
    >>> timing = Timing(np.array([0, 0.125, 0.375]))
    >>> timing.probability, timing.mean, timing.mode
    (0.5, 1.75, 2.0)
    """

    probabilities: Floats
    clock: Clock = field(default_factory=Clock)

    @property
    def probability(self) -> float:
        """The chance that it happens within the horizon."""
        return min(float(self.probabilities.sum()), 1.0)

    @property
    def mean(self) -> float:
        """The expected number of frames from now."""
        if not self.probability:
            return np.nan
        return float(np.average(np.arange(len(self.probabilities)), weights=self.probabilities))

    @property
    def mode(self) -> float:
        """The most probable frame."""
        return float(self.probabilities.argmax()) if self.probability else np.nan

    @property
    def entropy(self) -> float:
        """The entropy of the time, in nats."""
        if not self.probability:
            return np.nan
        shares = self.probabilities[self.probabilities > 0] / self.probabilities.sum()
        return float(-(shares * np.log(shares)).sum())

    def quantile(self, share: float) -> float:
        """The first frame by which it has happened with a given probability.

        Parameters
        ----------
        share : float
            From 0 to 1. At 0.5 this is the median.

        Returns
        -------
        float
            Frames from now.
        """
        if not self.probability:
            return np.nan
        cumulative = np.cumsum(self.probabilities)
        return float(np.searchsorted(cumulative, max(share, 1e-12) * cumulative[-1]))

    def to_json(self) -> dict[str, Any]:
        """Times are seconds on the user's clock, or null if it cannot happen."""
        frames = {
            "mean": self.mean,
            "mode": self.mode,
            "q10": self.quantile(0.1),
            "q50": self.quantile(0.5),
            "q90": self.quantile(0.9),
        }
        possible = self.probability > 0
        times = {key: self.clock.seconds(k) if possible else None for key, k in frames.items()}
        entropy = self.entropy if possible else None
        return {"probability": self.probability, **times, "entropy": entropy}
