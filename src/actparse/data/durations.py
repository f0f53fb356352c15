"""How long actions last: a table of probabilities, then an optional geometric tail."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.errors import DurationError, LimitError

MAX_TABLE = 1_000_000

# The probability that a table leaves to its tail: of a SciPy distribution, and of a learned one.
_UNBOUNDED_CUT = 1e-6
_LEARNED_CUT = 0.01
# Of the Student t on log length. Its tails are heavy, so one slow step is no disaster.
_DEGREES_OF_FREEDOM = 4
# How many examples the prior spread is worth, and a floor for lengths that happen to be equal.
_PRIOR_EXAMPLES = 2.0
_LEAST_SPREAD = 0.05


@dataclass(frozen=True, eq=False)
class Duration:
    """The distribution of a step's length in frames: a table, then a geometric tail.

    Parameters
    ----------
    table : (n,) array_like
        `table[d]` is the probability of lasting `d` frames. It is used as given, and index 0 is
        ignored.
    decay : float
        Past the table, each further frame multiplies the last entry by this. It is under 1, and
        0 is a hard end.

    Raises
    ------
    DurationError
        If an entry is negative or not finite, or no length of 1 or more is possible.
    LimitError
        If the table is longer than a million frames.

    Examples
    --------
    >>> Duration([0, 0.25, 0.75]).mean
    1.75
    >>> Duration.learn([28, 30, 35]).quantile(0.5)
    31
    """

    table: Floats
    decay: float = 0.0

    def __post_init__(self) -> None:
        try:
            table = np.array(self.table, dtype=float)
        except (TypeError, ValueError) as error:
            raise DurationError(
                "A duration must be a frozen SciPy distribution or an array of probabilities."
            ) from error
        _check_length(table.size)
        if table.ndim != 1 or not np.isfinite(table).all() or (table < 0).any():
            raise DurationError(
                "A duration table must be one row of finite probabilities, none negative, "
                "indexed by length in frames."
            )
        if not table[1:].any():
            raise DurationError("A duration needs some probability on a length of 1 or more.")
        if not 0 <= self.decay < 1:
            raise DurationError(f"A duration's decay must be in [0, 1), not {self.decay}.")
        table[0] = 0.0
        decay = float(self.decay) if table[-1] else 0.0
        object.__setattr__(self, "table", table[: np.flatnonzero(table)[-1] + 1])
        object.__setattr__(self, "decay", decay)

    @classmethod
    def of(cls, given: Any) -> Duration:
        """Convert any form of duration that `Parser` takes.

        Parameters
        ----------
        given : Duration, frozen SciPy distribution or array_like
            An array is a table.

        Returns
        -------
        Duration
        """
        if isinstance(given, Duration):
            return given
        return cls.from_scipy(given) if hasattr(given, "cdf") else cls(given)

    @classmethod
    def from_scipy(cls, distribution: Any) -> Duration:
        """Discretise a distribution.

        Length d gets `cdf(d + 0.5) - cdf(d - 0.5)`, normalised over d >= 1. Past its 1 - 1e-6
        quantile, an unbounded distribution continues geometrically.

        Parameters
        ----------
        distribution : frozen SciPy distribution
            Over lengths in frames, such as `scipy.stats.norm(30, 5)`.

        Returns
        -------
        Duration
        """
        try:
            highest, positive = distribution.support()[1], distribution.sf(0.5)
        except (TypeError, AttributeError) as error:
            raise DurationError(
                "Give a frozen SciPy distribution, such as scipy.stats.norm(30, 5)."
            ) from error
        if np.ndim(positive) or not positive > 0:
            raise DurationError("A duration needs some probability on a length of 1 or more.")
        bounded = math.isfinite(highest)
        last = highest if bounded else distribution.isf(_UNBOUNDED_CUT * positive)
        _check_length(last)
        edges = np.arange(max(math.ceil(last), 1) + 1) + 0.5
        below, above = distribution.cdf(edges), distribution.sf(edges)
        # Differences of the smaller side keep their precision far into either tail.
        body = np.where(below[1:] < 0.5, np.diff(below), -np.diff(above)).clip(0)
        return _with_tail(body, 0.0 if bounded else float(above[-1]))

    @classmethod
    def gaussian(cls, mean: float, deviation: float, *, minimum: int = 1) -> Duration:
        """A truncated Gaussian, as in SIN (section 4.1).

        Parameters
        ----------
        mean, deviation : float
            In frames, before truncation.
        minimum : int
            The shortest possible length, in frames.

        Returns
        -------
        Duration
            Which continues geometrically past six deviations.
        """
        if not (deviation > 0 and math.isfinite(mean + deviation)):
            raise DurationError(
                f"A Gaussian duration needs a finite mean and a deviation above 0, "
                f"not {mean} and {deviation}."
            )
        last = max(mean, minimum) + 6 * deviation + 1
        _check_length(last)
        lengths = np.arange(1, math.ceil(last) + 2)
        logs = np.where(lengths >= minimum, -0.5 * ((lengths - mean) / deviation) ** 2, -np.inf)
        density = np.exp(logs - logs.max())
        return _with_tail(density[:-1], float(density[-1]))

    @classmethod
    def geometric(cls, mean: float) -> Duration:
        """The memoryless duration of a hidden Markov model's state.

        Parameters
        ----------
        mean : float
            In frames, and taken as at least 1.

        Returns
        -------
        Duration
        """
        leave = 1 / max(mean, 1.0)
        return cls(np.array([0.0, leave]), 1 - leave)

    @classmethod
    def around(cls, median: float, spread: float = 0.35) -> Duration:
        """A heavy-tailed duration: a Student t on log length, then a geometric tail.

        Parameters
        ----------
        median : float
            In frames.
        spread : float
            The scale of the log length. 0.35 means about 35% either way.

        Returns
        -------
        Duration
        """
        from scipy.special import stdtr, stdtrit

        if not (median > 0 and spread > 0):
            raise DurationError(f"A usual length and spread must be above 0: {median}, {spread}.")
        reach = min(math.exp(spread * stdtrit(_DEGREES_OF_FREEDOM, 1 - _LEARNED_CUT)), 5.0)
        _check_length(median * reach)
        edges = np.arange(math.ceil(median * reach) + 2) + 0.5
        below = stdtr(_DEGREES_OF_FREEDOM, np.log(edges / median) / spread)
        return _with_tail(np.diff(below), float(1 - below[-1]))

    @classmethod
    def learn(cls, lengths: Sequence[float] | Floats, *, prior_spread: float = 0.35) -> Duration:
        """Fit `around` to examples, robustly. One example is enough.

        Parameters
        ----------
        lengths : sequence of float
            In frames, all above 0.
        prior_spread : float
            The scale of the log length that a few examples lean on.

        Returns
        -------
        Duration
        """
        return cls.around(*log_location_and_spread(lengths, prior_spread=prior_spread))

    @cached_property
    def tail_mass(self) -> float:
        """The probability of outlasting the table."""
        return float(self.table[-1] * self.decay / (1 - self.decay))

    @cached_property
    def total(self) -> float:
        """The sum over all lengths: 1, unless a given table says otherwise."""
        return float(self.table.sum()) + self.tail_mass

    @property
    def shortest(self) -> int:
        """The least possible length, in frames."""
        return int(np.flatnonzero(self.table)[0])

    @property
    def longest(self) -> float:
        """The greatest possible length in frames, which is infinite with a tail."""
        return math.inf if self.decay else len(self.table) - 1

    @cached_property
    def mean(self) -> float:
        """The expected length, in frames."""
        body = self.table @ np.arange(len(self.table))
        tail = self.tail_mass * (len(self.table) - 1 + 1 / (1 - self.decay))
        return float(body + tail) / self.total

    def log_probabilities(self, count: int) -> Floats:
        """The natural log of `probabilities`, which stays finite far into the tail.

        Parameters
        ----------
        count : int
            How many lengths, from 0 frames up.

        Returns
        -------
        (count,) array
        """
        return _log_extended(self.table, self.decay, count)

    def probabilities(self, count: int) -> Floats:
        """The table, cut short or continued with its tail.

        Parameters
        ----------
        count : int
            How many lengths, from 0 frames up.

        Returns
        -------
        (count,) array
            The probability of lasting exactly so long.
        """
        return extended(self.table, self.decay, count)

    def log_survival(self, count: int) -> Floats:
        """The natural log of the probability of lasting longer than each length.

        Parameters
        ----------
        count : int
            How many lengths, from 0 frames up.

        Returns
        -------
        (count,) array
        """
        longer = np.append(np.cumsum(self.table[:0:-1])[::-1], 0.0) + self.tail_mass
        return _log_extended(longer, self.decay, count)

    def cdf(self, length: int) -> float:
        """The share of steps that last at most so long.

        Parameters
        ----------
        length : int
            In frames.

        Returns
        -------
        float
        """
        beyond = max(length - len(self.table) + 1, 0)
        longer = self.table[length + 1 :].sum() + self.tail_mass * self.decay**beyond
        return float(1 - longer / self.total)

    def quantile(self, share: float) -> int:
        """The least length that a given share of steps do not exceed.

        Parameters
        ----------
        share : float
            From 0 to 1.

        Returns
        -------
        int
            In frames.
        """
        return int(self._quantiles(np.array([share]))[0])

    def sample(self, count: int, rng: np.random.Generator) -> Ints:
        """Draw lengths.

        Parameters
        ----------
        count : int
            How many.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        (count,) int array
            In frames.
        """
        return self._quantiles(rng.random(count))

    def _quantiles(self, shares: Floats) -> Ints:
        wanted = np.clip(shares, 1e-15, 1 - 1e-15) * self.total
        last = len(self.table) - 1
        lengths = np.minimum(np.searchsorted(np.cumsum(self.table), wanted), last)
        if self.decay:
            beyond = np.log((self.total - wanted) / self.tail_mass) / math.log(self.decay)
            lengths += np.ceil(beyond.clip(0)).astype(np.int64)
        return lengths


def log_location_and_spread(
    lengths: Sequence[float] | Floats, *, prior_spread: float = 0.35
) -> tuple[float, float]:
    """The median and log scale that `Duration.around` takes, from a robust fit to `lengths`."""
    given = np.asarray(lengths, dtype=float)
    if not given.size or not (given > 0).all():
        raise DurationError("Learning a duration needs at least one length, and all above 0.")
    logs, count = np.log(given), given.size
    centre, variance = float(np.median(logs)), prior_spread**2
    for _ in range(20):
        squares = (logs - centre) ** 2
        weights = (_DEGREES_OF_FREEDOM + 1) / (_DEGREES_OF_FREEDOM + squares / variance)
        centre = float(np.average(logs, weights=weights))
        pooled = weights @ squares + _PRIOR_EXAMPLES * prior_spread**2
        variance = max(float(pooled) / (count - 1 + _PRIOR_EXAMPLES), _LEAST_SPREAD**2)
    # The centre is itself uncertain, which widens the next length's distribution.
    return math.exp(centre), math.sqrt(variance * (1 + 1 / count))


def _with_tail(body: Floats, rest: float) -> Duration:
    """Lengths 1 and up from `body`, with the mass `rest` spread geometrically after them."""
    decay = rest / (rest + body[-1]) if rest > 0 and body[-1] > 0 else 0.0
    total = body.sum() + (rest if decay else 0.0)
    return Duration(np.append(0.0, body / total), min(decay, 1 - 1e-12))


def extended(table: Floats, decay: float, count: int) -> Floats:
    """The first `count` entries of a table with its geometric tail."""
    values = np.zeros(count)
    values[: len(table)] = table[:count]
    if decay:
        # Stopping at 1e-280 of the last entry avoids slow denormals.
        reach = min(count - len(table), int(-645 / math.log(decay)))
        powers = np.exp(math.log(decay) * np.arange(1, reach + 1))
        values[len(table) : len(table) + len(powers)] = table[-1] * powers
    return values


def _log_extended(table: Floats, decay: float, count: int) -> Floats:
    with np.errstate(divide="ignore"):
        logs = np.log(table[:count])
        beyond = logs[-1] + np.log(decay) * np.arange(1, count - len(logs) + 1)
    return np.concatenate([logs, beyond])


def _check_length(frames: float) -> None:
    if not frames <= MAX_TABLE:
        raise LimitError(
            f"A duration reaches {frames:,.0f} frames, past the limit of {MAX_TABLE:,}. "
            "Use a lower frame rate or a distribution with a lighter tail."
        )
