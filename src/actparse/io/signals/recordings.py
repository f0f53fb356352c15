"""From a table's columns to a recording: which is time, which are labels, which are channels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.recording import Recording
from actparse.data.runs import equal_runs
from actparse.data.segments import BACKGROUND, Segment
from actparse.errors import DataError
from actparse.io import cells, limits
from actparse.io.names import listed, name_key
from actparse.io.options import ReadOptions
from actparse.io.signals.identities import one_row_per_moment
from actparse.io.signals.poses import PointFilter
from actparse.io.signals.schema import TableSchema
from actparse.io.signals.table import Table, Words
from actparse.io.signals.timing import time_rows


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
    frame_step: float = 1


def to_signal(table: Table, name: str, options: ReadOptions) -> Signal:
    """The table's channels on an even clock."""
    limits.check_table(table.source, len(table), len(table.names))
    schema = one_row_per_moment(table, options)
    table, columns = schema.table, schema.columns
    chosen = _chosen(schema, options.channels)
    predictions = None if chosen else schema.predictions()
    if chosen:
        channels, values = _measurements(schema, chosen)
    elif predictions is not None:
        channels, values = _one_hot(columns.words(predictions), table.source)
    else:
        raise DataError(
            f"{table.source} has no column of numbers to learn from among {listed(table.names)}."
        )
    timing = time_rows(schema, values)
    rows, timeline = timing.rows, timing.timeline
    values, clock = timeline.arrange(values[rows], average=bool(chosen)), timeline.clock
    try:
        recording = Recording(
            values, channels, clock.rate, name=name, origin=clock.origin, categorical=not chosen
        )
    except DataError as error:
        raise DataError(table.source + str(error).removeprefix(name)) from None
    labels = None
    if (truth := schema.true_labels(predictions)) is not None:
        words = columns.words(truth)
        labels = runs(Words(words.distinct, words.codes[rows]))
    for index in () if options.channels else schema.unused(chosen):
        schema.mention_near_numbers(index)
    ignored = [table.names[index] for index in schema.unused(chosen)]
    return Signal(
        *(recording, table.kind, timeline.frames, schema.ticks, labels, ignored),
        *(timing.first_frame, timing.frame_step),
    )


def runs(column: Words) -> list[Segment]:
    """The runs of a label column, in rows. An empty cell is background."""
    merged = Words.of(cells.label(text) or BACKGROUND for text in column.distinct)
    codes = merged.codes[column.codes]
    return [
        Segment(merged.distinct[codes[start]], start, end)
        for start, end in equal_runs(codes).tolist()
    ]


def _chosen(schema: TableSchema, patterns: Sequence[str]) -> list[int]:
    names = schema.table.names
    if not patterns:
        return schema.measured()
    chosen: dict[int, None] = {}
    for pattern in patterns:
        matches = [
            index
            for index in schema.candidates()
            if name_key(names[index]) == name_key(pattern)
            or (
                fnmatchcase(names[index].casefold(), pattern.casefold())
                and schema.is_channel(index)
            )
        ]
        if not matches:
            raise DataError(
                f"{schema.table.source} has no channel that matches --channels {pattern!r}. "
                f"Its columns are {listed(names)}."
            )
        chosen.update(dict.fromkeys(matches))
    return list(chosen)


def _measurements(schema: TableSchema, chosen: Sequence[int]) -> tuple[list[str], Floats]:
    """The names and values of these columns, in which points that were not seen are missing."""
    names, columns, markers = schema.table.names, schema.columns, schema.table.markers
    # A point's confidence counts even if it is not chosen.
    others = sorted(PointFilter(names, markers=markers).columns - set(chosen))
    read = [*chosen, *filter(columns.is_numeric, others)]
    values = _stacked([columns.numbers(index) for index in read])
    PointFilter([names[index] for index in read], markers=markers).apply(values, in_place=True)
    return [names[index] for index in chosen], values[:, : len(chosen)]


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
