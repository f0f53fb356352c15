"""The state that a forecast starts from: which arcs may be running, and when each will end."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.durations import Duration, extended


@dataclass(frozen=True)
class ResidualDuration:
    """The probability that an arc is running and ends `k` frames from now, then a tail."""

    table: Floats
    decay: float

    def probabilities(self, count: int) -> Floats:
        """For k from 0 to `count - 1`."""
        return extended(self.table, self.decay, count)

    @cached_property
    def as_duration(self) -> Duration:
        """One frame longer, since durations begin at 1."""
        return Duration(np.append(0.0, self.table), self.decay)


@dataclass(frozen=True, eq=False)
class ForecastOrigin:
    """A copy of the filter's state, which later frames do not change.

    The first five fields have one entry for each of `arcs`, the arcs that may be running.
    """

    arcs: Ints
    durations: list[Duration]
    entries: list[Floats]  # the log weight of having been entered 0, 1, ... frames ago
    just_ended: Floats  # the probability that the latest frame was its last
    shares: Floats  # the probability that the latest frame belongs to it
    coming_starts: Floats  # the probability that the task begins 0, 1, ... frames from now
    finished: float  # the probability that the task is over

    @cached_property
    def residuals(self) -> list[ResidualDuration]:
        """For each of `arcs`."""
        return [self.residual(index) for index in range(len(self.arcs))]

    def residual(self, index: int) -> ResidualDuration:
        """For one of `arcs`. A few draws need only a few of them."""
        return _residual(self.durations[index], self.entries[index], self.just_ended[index])


def _residual(duration: Duration, entries: Floats, just_ended: float) -> ResidualDuration:
    last = len(duration.table) - 1
    going = np.exp(entries + duration.log_survival(len(entries)))
    table = np.zeros(last + 1)
    if len(ages := np.flatnonzero(going[:last] > 1e-20)):
        young, old = ages[0], ages[-1] + 1
        lengths = duration.probabilities(old + last)[young + 1 :]
        table[1:] = np.correlate(lengths, np.exp(entries[young:old].clip(max=700.0)))
    # Past its table an arc has no memory of its age.
    table[1:] += extended(
        np.array([going[last:].sum() * (1 - duration.decay)]), duration.decay, last
    )
    table[0] = just_ended
    return ResidualDuration(table, duration.decay)
