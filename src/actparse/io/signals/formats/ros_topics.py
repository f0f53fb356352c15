"""Putting the topics of a ROS bag, each with its own times, on one clock."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.errors import DataError, LimitError
from actparse.io import limits
from actparse.io.signals.table import Table
from actparse.io.signals.time_grid import LONGEST_WAIT, even_timeline

# Fewer messages than this show no rate.
_FEWEST_MESSAGES = 8
# In seconds. Messages that usually come sooner are a sensor's, however unevenly they come.
_SHORTEST_EVENT_WAIT = 0.15
_MOST_STATES = 16


@dataclass(frozen=True)
class FieldSeries:
    """Fields that always come together: `times` in seconds, `values` as (fields, messages)."""

    names: Sequence[str]
    times: Floats
    values: Floats


def merge_topics(series: Sequence[FieldSeries], source: str, rate: float | None) -> Table:
    """Each frame holds every field's latest value, unless a steady topic is long overdue.

    The clock is that of the fastest steady topic. `rate` serves if there is none.
    """
    held = [is_on_change(one) for one in series]
    steady = [one.times for one, on_change in zip(series, held, strict=True) if not on_change]
    first, last = min(one.times[0] for one in series), max(one.times[-1] for one in series)
    most = limits.most_frames(
        max(len(one.times) for one in series), sum(len(one.names) for one in series)
    )
    if steady:
        clock = _fastest_clock(steady, most / max(last - first, 1e-9), source)
    else:
        clock = Clock(rate, first) if rate else _clock_of_events(series, source)
    frames = clock.boundary(last) - clock.boundary(first) + 1
    if frames > most:
        raise DataError(f"{source}: its topics lie {last - first:,.0f} s apart. Use --channels.")
    grid = clock.seconds(clock.boundary(first)) + np.arange(frames) * clock.period
    columns = {"time (s)": grid, "frame": np.arange(frames)}
    for one, on_change in zip(series, held, strict=True):
        columns.update(zip(one.names, _latest(one, grid, clock.period, on_change), strict=True))
    return Table(source, "ROS bag", list(columns), list(columns.values()), clock.rate)


def is_on_change(series: FieldSeries) -> bool:
    """Whether a topic is published when its value changes, so that silence is no dropout."""
    count, waits = len(series.times), np.diff(series.times)
    if count < _FEWEST_MESSAGES:
        return True
    usual, values = float(np.median(waits)), series.values
    slow = usual >= _SHORTEST_EVENT_WAIT
    # A steady topic with few states repeats itself.
    if (values[:, 1:] != values[:, :-1]).any(axis=0).all():
        states = np.unique(values[:, :1000], axis=1).shape[1]
        few = states <= min(_MOST_STATES, count // 2) and (values == np.rint(values)).all()
        if states == 2 or (slow and few):
            return True
    if not slow:
        return False
    # Lost messages leave waits that are whole periods.
    periods = waits / usual
    return bool(np.mean(np.abs(periods - np.maximum(np.rint(periods), 1)) < 0.2) < 0.8)


def _fastest_clock(topics: Sequence[Floats], highest_rate: float, source: str) -> Clock:
    busiest, *others = sorted(topics, key=len, reverse=True)
    best = even_timeline(busiest, 1, lambda _: source).clock
    for times in others:
        with suppress(DataError, LimitError):
            clock = even_timeline(times, 1, lambda _: source).clock
            # Neither a near tie nor a burst of under a second should change the clock.
            if clock.rate and 1.05 / best.period < clock.rate <= min(len(times), highest_rate):
                best = clock
    return best


def _clock_of_events(series: Sequence[FieldSeries], source: str) -> Clock:
    """With no steady topic, the messages give a clock only if they are about evenly spaced."""
    times = max((one.times for one in series), key=len)
    waits = np.diff(times)
    if len(waits) and waits.max() > LONGEST_WAIT * np.quantile(waits, 0.25):
        raise DataError(
            f"{source}: the topics chosen are published only on change, so they have no rate. "
            "Give --rate."
        )
    return even_timeline(times, 1, lambda _: source).clock


def _latest(series: FieldSeries, grid: Floats, period: float, on_change: bool) -> Floats:
    times = series.times
    rows = np.searchsorted(times, grid + period / 2) - 1
    fresh = rows >= 0
    if not on_change:
        waits = np.diff(times, append=np.inf)
        usual = float(np.median(waits[:-1]))
        patience = np.where(waits > LONGEST_WAIT * usual, usual - period / 2, np.inf)
        fresh &= grid - times[rows] <= np.maximum(patience[rows], period / 2)
    return np.where(fresh, series.values[:, rows], np.nan)
