"""Which frame each row of a whole table is: by its stamps, its counter, or its place."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.clock import Clock
from actparse.errors import DataError
from actparse.io.options import notice
from actparse.io.signals.counters import unwrapped_counter
from actparse.io.signals.schema import TableSchema
from actparse.io.signals.table import Table
from actparse.io.signals.time_grid import (
    Timeline,
    counted_timeline,
    even_timeline,
    is_countable,
    time_order,
)


class RowTiming(NamedTuple):
    """The `rows` to keep, in order, and their frames.

    The file's counter gives frame `k` the number `first_frame + k * frame_step`.
    """

    rows: Ints | slice
    timeline: Timeline
    first_frame: int = 0
    frame_step: float = 1


def time_rows(schema: TableSchema, values: Floats) -> RowTiming:
    """Put the rows, whose channels are `values`, on an even clock."""
    table, stamps, counter = schema.table, schema.seconds, _counter(schema)
    if stamps is not None and not (table.rate and counter is not None):
        return _by_stamps(schema, stamps, counter, values)
    given, remarked = schema.options.rate, table.remarked_rate
    if given and remarked and not math.isclose(given, remarked, rel_tol=0.01):
        notice("%s states %g Hz, but --rate %g is used.", table.source, remarked, given)
    if counter is not None:
        return _by_counter(schema, counter, values)
    if np.isnan(values[-1]).all() and len(table) > 1:
        notice("%s ends with empty rows, which count as missing frames.", table.source)
    clock = Clock(schema.rate, table.origin if schema.rate else 0.0)
    return RowTiming(slice(None), Timeline(clock, np.arange(len(table))))


def _counter(schema: TableSchema) -> Floats | None:
    if schema.counter is None:
        return None
    numbers = unwrapped_counter(np.asarray(schema.columns.numbers(schema.counter), dtype=float))
    # A device may number other packets too, and then its jumps are no dropouts.
    return numbers if schema.counts_frames or is_countable(numbers) else None


def _by_counter(schema: TableSchema, counter: Floats, values: Floats) -> RowTiming:
    table, rate = schema.table, schema.rate
    rows, place = _ordered(counter, values, table)
    counter, values = counter[rows], values[rows]
    if (np.diff(counter) == 1).all():  # The usual case, and quick.
        timeline = Timeline(Clock(1.0), np.arange(len(counter)))
    elif is_countable(counter):
        timeline = counted_timeline(counter, values.shape[1], place)
    else:
        timeline = even_timeline(counter, values.shape[1], place, copies=_copies(counter, values))
    first = schema.first_frame(counter[0])
    step = timeline.clock.period if schema.counts_frames and rate else 1
    if step > 1 and not table.rate:
        notice(
            "%s has one frame in %g, so its rate is %g Hz.", table.source, step, (rate or 0) / step
        )
    if schema.seconds is not None:
        origin = float(np.nan_to_num(schema.seconds[rows][0]))
    else:
        origin = table.origin + first / rate if rate else first
    return RowTiming(
        rows, replace(timeline, clock=Clock(rate and rate / step, origin)), first, step
    )


def _by_stamps(
    schema: TableSchema, stamps: Floats, counter: Floats | None, values: Floats
) -> RowTiming:
    table, given = schema.table, schema.options.rate
    rows, place = _ordered(stamps, values, table)
    stamps, values = stamps[rows], values[rows]
    counter = None if counter is None else counter[rows]
    timeline = even_timeline(
        stamps, values.shape[1], place, copies=_copies(stamps, values), counter=counter
    )
    if repeats := np.count_nonzero(stamps[1:] == stamps[:-1]):
        fate = "spread evenly" if np.diff(timeline.frames).all() else "merged"
        notice("%s: rows that repeat a time stamp, which are %s: %d.", table.source, fate, repeats)
    if (found := timeline.clock.rate) is None:
        timeline = replace(timeline, clock=Clock(schema.rate, timeline.clock.origin))
    elif given and not math.isclose(given, found, rel_tol=0.01):
        notice(
            "%s: its time stamps give %g Hz, so --rate %g is not used. If they count frames, "
            "add --time-unit frames.",
            *(table.source, found, given),
        )
    if counter is not None and schema.counts_frames and timeline.length > 1:
        step = float(counter[-1] - counter[0]) / (timeline.length - 1)
        if step >= 1 and (np.abs(counter - counter[0] - timeline.frames * step) < step).all():
            return RowTiming(rows, timeline, schema.first_frame(counter[0]), step)
    return RowTiming(rows, timeline)


def _copies(stamps: Floats, values: Floats) -> bool:
    """Whether there are rows that share a stamp, and all such rows are equal."""
    repeats = np.flatnonzero(stamps[1:] == stamps[:-1])
    return len(repeats) > 0 and np.array_equal(values[repeats], values[repeats + 1], equal_nan=True)


def _ordered(
    stamps: Floats, values: Floats, table: Table
) -> tuple[Ints | slice, Callable[[int], str]]:
    """The rows that have a stamp, in its order, and where in the file each of them is."""
    rows: Ints | slice = slice(None)

    def place(index: int) -> str:
        numbers = np.arange(len(table))[rows]
        return table.place(int(numbers[min(index, len(numbers) - 1)]))

    if not (known := np.isfinite(stamps)).all():
        unstamped = np.flatnonzero(~known)
        for row in unstamped[~np.isnan(values[unstamped]).all(axis=1)][:1]:
            raise DataError(f"{table.place(row)} has values but no time. Fill it in or remove it.")
        if not known.any():
            raise DataError(f"{table.source} has no rows of data.")
        rows = np.flatnonzero(known)
    if (order := time_order(stamps[rows], place)) is not None:
        rows = np.arange(len(stamps))[rows][order]
    return rows, place
