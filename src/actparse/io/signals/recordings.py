"""From a table's columns to a recording: which is time, which are labels, which are channels."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, Segment
from actparse.errors import DataError
from actparse.io import cells, limits
from actparse.io.names import listed, name_key
from actparse.io.options import ReadOptions, notice
from actparse.io.signals.schema import Columns
from actparse.io.signals.table import Table, Words
from actparse.io.signals.time_grid import Timeline, even_timeline, time_order


@dataclass(frozen=True)
class Signal:
    """A recording without labels, and what is needed to put labels on it.

    `frames` holds the frame of each row in the file, and `ticks` the time column's units per
    second. `labels` are those of a label column, in rows. The file's own counter gives frame `k`
    of the recording the number `first_frame + k * frame_step`.
    """

    recording: Recording
    kind: str
    frames: Ints
    ticks: float | None
    labels: Sequence[Segment] | None
    ignored: Sequence[str]
    first_frame: int = 0
    frame_step: int = 1


def to_signal(table: Table, name: str, options: ReadOptions) -> Signal:
    """The table's channels on an even clock."""
    limits.check_table(table.source, len(table), len(table.names))
    columns = Columns(table, options)
    chosen = _chosen(columns, options.channels)
    classes = None if chosen else columns.hard_labels()
    if classes is None and not chosen:
        raise DataError(
            f"{table.source} has no column of numbers to learn from among {listed(table.names)}."
        )
    if classes is None:
        channels = [table.names[index] for index in chosen]
        values = _stacked([columns.numbers(index) for index in chosen])
    else:
        channels, values = _one_hot(classes, table.source)
    rows, timeline = _timeline(columns, values, options)
    values = timeline.arrange(values[rows], average=classes is None)
    clock = timeline.clock
    try:
        recording = Recording(
            values, channels, clock.rate, None, name, clock.origin, classes is not None
        )
    except DataError as error:
        raise DataError(table.source + str(error).removeprefix(name)) from None
    truth = columns.true_labels(used=classes)
    labels = None if truth is None else runs(Words(truth.distinct, truth.codes[rows]))
    ignored = [table.names[index] for index in columns.unused(chosen)]
    return Signal(recording, table.kind, timeline.frames, columns.ticks, labels, ignored)


def runs(column: Words) -> list[Segment]:
    """The runs of a label column, in rows. An empty cell is background."""
    merged = Words.of(cells.label(text) or BACKGROUND for text in column.distinct)
    codes = merged.codes[column.codes]
    starts = np.flatnonzero(np.diff(codes, prepend=-1)).tolist()
    return [
        Segment(merged.distinct[codes[start]], start, end)
        for start, end in zip(starts, [*starts[1:], len(codes)], strict=True)
    ]


def _chosen(columns: Columns, patterns: Sequence[str]) -> list[int]:
    names = columns.table.names
    if not patterns:
        return [index for index in columns.candidates() if columns.is_channel(index)]
    chosen: dict[int, None] = {}
    for pattern in patterns:
        matches = [
            index
            for index in columns.candidates()
            if name_key(names[index]) == name_key(pattern)
            or (
                fnmatchcase(names[index].casefold(), pattern.casefold())
                and columns.is_channel(index)
            )
        ]
        if not matches:
            raise DataError(
                f"{columns.table.source} has no channel that matches --channels {pattern!r}. "
                f"Its columns are {listed(names)}."
            )
        chosen.update(dict.fromkeys(matches))
    return list(chosen)


def _stacked(columns: Sequence[np.ndarray]) -> Floats:
    """As `column_stack`, in blocks that stay in the cache."""
    values = np.empty((len(columns[0]), len(columns)))
    block = max(2**16 // len(columns), 512)
    for start in range(0, len(values), block):
        values[start : start + block] = np.array([c[start : start + block] for c in columns]).T
    return values


def _one_hot(column: Words, source: str) -> tuple[list[str], Floats]:
    labels = [cells.label(text) for text in column.distinct]
    classes = sorted(set(labels) - {""})
    if not classes:
        raise DataError(f"{source} has no labels in its label column.")
    limits.check_table(
        f"{source}, with one column for each label,", len(column.codes), len(classes)
    )
    position = {label: index for index, label in enumerate(classes)}
    codes = np.array([position.get(label, -1) for label in labels])[column.codes]
    values = (codes[:, None] == np.arange(len(classes))).astype(float)
    values[codes < 0] = np.nan
    return classes, values


def _timeline(
    columns: Columns, values: Floats, options: ReadOptions
) -> tuple[Ints | slice, Timeline]:
    """The rows to keep, in order, and their frames."""
    table, stamps = columns.table, columns.seconds()
    rate = table.rate or options.rate
    counter = columns.frame_numbers() if stamps is None or table.rate else None
    given = stamps if counter is None else counter
    if given is None:
        if np.isnan(values[-1]).all() and len(table) > 1:
            notice("%s ends with empty rows, which count as missing frames.", table.source)
        return slice(None), Timeline(Clock(rate), np.arange(len(table)))
    rows = _stamped_rows(given, values, table)
    numbers = np.arange(len(table))[rows]

    def place(index: int) -> str:
        return table.place(int(numbers[min(index, len(numbers) - 1)]))

    given, values = given[rows], values[rows]
    repeats = np.flatnonzero(given[1:] == given[:-1])
    copies = len(repeats) > 0 and np.array_equal(
        values[repeats], values[repeats + 1], equal_nan=True
    )
    timeline = even_timeline(given, values.shape[1], place, copies=copies)
    if counter is not None:
        origin = 0.0 if stamps is None else float(np.nan_to_num(stamps[numbers[0]]))
        if table.rate:  # The rate is that of the frame numbers, not of the rows.
            rate = table.rate * (timeline.clock.rate or 1.0)
        return rows, Timeline(Clock(rate, origin), timeline.frames, timeline.irregular)
    if len(repeats):
        fate = "spread evenly" if np.diff(timeline.frames).all() else "merged"
        notice(
            "%s: rows that repeat a time stamp, which are %s: %d.", table.source, fate, len(repeats)
        )
    if timeline.clock.rate is None:
        return rows, Timeline(Clock(rate, timeline.clock.origin), timeline.frames)
    if options.rate and not math.isclose(options.rate, timeline.clock.rate, rel_tol=0.01):
        notice(
            "%s: its time stamps give %g Hz, so --rate %g is not used. If they count frames, "
            "add --time-unit frames.",
            *(table.source, timeline.clock.rate, options.rate),
        )
    return rows, timeline


def _stamped_rows(stamps: Floats, values: Floats, table: Table) -> Ints | slice:
    rows: Ints | slice = slice(None)
    place: Callable[[int], str] = table.place
    if not (known := np.isfinite(stamps)).all():
        unstamped = np.flatnonzero(~known)
        for row in unstamped[~np.isnan(values[unstamped]).all(axis=1)][:1]:
            raise DataError(f"{table.place(row)} has values but no time. Fill it in or remove it.")
        kept = rows = np.flatnonzero(known)
        if not len(kept):
            raise DataError(f"{table.source} has no rows of data.")
        place = lambda index: table.place(int(kept[index]))  # noqa: E731
    order = time_order(stamps[rows], place)
    return rows if order is None else np.arange(len(stamps))[rows][order]
