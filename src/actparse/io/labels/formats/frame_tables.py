"""Label tables with a row for each moment: a label column, or a 0/1 column for each action."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.errors import DataError
from actparse.io import cells, roles, times
from actparse.io.labels.formats import per_frame
from actparse.io.labels.formats.building import extent_of
from actparse.io.labels.formats.owners import Owner, group_rows, owner_key
from actparse.io.labels.intervals import Interval
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.placing import rows_to_frames
from actparse.io.names import name_key
from actparse.io.options import ReadOptions
from actparse.io.signals.recordings import Signal, to_signal
from actparse.io.signals.table import Column, Table, Words
from actparse.io.text import Sheet, filled

_CHANNEL = "label changes"
# DeepEthogram writes -1 for frames that nobody has labelled.
_FLAGS = {
    "1": 1.0,
    "true": 1.0,
    "x": 1.0,
    "yes": 1.0,
    "0": 0.0,
    "false": 0.0,
    "no": 0.0,
    "-1": -1.0,
}


def is_binary(sheet: Sheet) -> bool:
    """Whether, by its first rows, the table has a column of 0 and 1 for each action."""
    rows = [row.cells for row in sheet.head]
    widest = max(map(filled, rows))
    header = next(n for n, row in enumerate(rows) if 2 * filled(row) > widest)
    actions = [index for index, name in enumerate(rows[header]) if _may_be_action(name)]
    found = False
    for index in actions if len(rows) > header + 1 else ():
        name = rows[header][index]
        column = {row[index] for row in rows[header + 1 :] if index < len(row)}
        if all(_flag(cell) is not None for cell in column):
            # A list of the labels yes and no has no header.
            found = found or (cells.is_word(name) and _flag(name) is None)
        elif any(map(cells.is_value, column)) and not (
            owner_key(name) or owner_key(name, possible=True)
        ):
            return False
    return found


def read_rows(table: Table, options: ReadOptions, recordings: Container[str]) -> list[Labelling]:
    """One labelling for each recording, subject and tier in the table."""
    table = _without_empty_rows(table)
    names, tier = table.names, name_key(options.tier or "label")
    labelled = [i for i, name in enumerate(names) if roles.is_label(name) or name_key(name) == tier]
    others = {
        name: _texts(column)
        for index, (name, column) in enumerate(zip(names, table.columns, strict=True))
        if index not in labelled and _may_be_owner(name, column)
    }
    moments = _moments(table)
    timed = np.arange(len(table), dtype=float) if moments is None else moments
    owners = group_rows(table.source, others, len(table), extent_of(timed, timed), recordings)
    has_time = name_key(options.time_column or "") in map(name_key, names)
    reading = ReadOptions(
        time_column=options.time_column if has_time else None,
        time_unit=options.time_unit,
        tier=options.tier,
    )
    kept = [index for index, name in enumerate(names) if name not in others]
    found = []
    for owner in owners:
        rows = slice(None) if len(owners) == 1 else np.array(owner.rows)
        part = table.part(np.arange(len(table))[rows], kept) if others else table
        if labelled:
            labels = part.columns[kept.index(labelled[0])]
            _refuse_onsets(table.source, labels, None if moments is None else moments[rows])
        read = _read_label_column if labelled else _read_flags
        labelling = _to_labelling(table.source, *read(part, reading), owner)
        if labelling.unit == "frames" and moments is not None and moments[rows].min() == 1:
            labelling = replace(labelling, first_frame=1)
        found.append(labelling)
    return found


def _read_label_column(table: Table, options: ReadOptions) -> tuple[str, Signal, list[Segment]]:
    """The rows are timed as a signal's are, whose one channel changes with the label."""
    names, tier = list(table.names), name_key(options.tier or "label")
    found = [i for i, name in enumerate(names) if roles.is_label(name) or name_key(name) == tier]
    if len(found) == 1 or all(name_key(names[i]) in roles.PREDICTION_NAMES for i in found):
        names[found[0]] = "label"
    column = table.columns[found[0]]
    channel = (column if isinstance(column, Words) else Words.of(column.tolist())).codes
    coded = replace(table, names=[*names, _CHANNEL], columns=[*table.columns, channel + 0.5])
    signal = to_signal(coded, table.source, options)
    if signal.labels is None:
        raise DataError(f"{table.source} has no column named label.")
    return per_frame.KIND, signal, rows_to_frames(signal.labels, signal.frames)


def _read_flags(table: Table, options: ReadOptions) -> tuple[str, Signal, list[Segment]]:
    """Rows with the same flags get one label, whose runs are then split into the actions'."""
    actions = [i for i, name in enumerate(table.names) if _may_be_action(name)]
    if not actions or not all(cells.is_word(table.names[index]) for index in actions):
        raise DataError(f"{table.source} has no column named label.")
    flags = np.column_stack([_flags(table, index) for index in actions])
    changes = np.r_[True, (flags[1:] != flags[:-1]).any(axis=1)]
    patterns, codes = np.unique(flags[changes], axis=0, return_inverse=True)
    column = Words(list(map(str, range(len(patterns)))), codes.ravel()[changes.cumsum() - 1])
    clocks = table.part(np.arange(len(table)), sorted({*range(len(table.names))} - {*actions}))
    coded = replace(clocks, names=[*clocks.names, "label"], columns=[*clocks.columns, column])
    _, signal, coded_segments = _read_label_column(coded, replace(options, tier=None))
    names = [cells.label(table.names[index]) for index in actions]
    active = {str(code): _active(names, pattern) for code, pattern in enumerate(patterns)}
    segments: list[Segment] = []
    latest: dict[str, int] = {}
    for code, start, end in coded_segments:
        for label in active.get(code, [UNKNOWN]):
            if label in latest and segments[latest[label]].end == start:
                segments[latest[label]] = segments[latest[label]]._replace(end=end)
            else:
                latest[label] = len(segments)
                segments.append(Segment(label, start, end))
    return "binary table", signal, segments


def _active(names: Sequence[str], flags: Ints) -> list[str]:
    pairs = zip(names, flags, strict=True)
    on = [name for name, flag in pairs if flag == 1 and name_key(name) != BACKGROUND]
    return on or [UNKNOWN if (flags < 0).any() else BACKGROUND]


def _flag(cell: str) -> float | None:
    """1, 0 or -1; NaN for an empty cell; None for anything else."""
    if (text := cell.strip()) in cells.MISSING:
        return np.nan
    return _FLAGS.get(text.casefold().removesuffix(".0").removesuffix(",0"))


def _flags(table: Table, index: int) -> Ints:
    """A column as 1, 0, and -1 for unknown."""
    column = table.columns[index]
    if isinstance(column, Words):
        known = [_flag(text) for text in column.distinct]
        column = np.array([2 if flag is None else flag for flag in known])[column.codes]
    values = np.asarray(column, dtype=float)
    blank = np.isnan(values)
    for row in np.flatnonzero(~(blank | np.isin(values, (-1, 0, 1))))[:1].tolist():
        raise DataError(
            f"{table.place(row)}, column {table.names[index]!r}: expected 0 or 1. A table with no "
            "column named label needs a column of 0 and 1 for each action, and no others."
        )
    # Some people only mark the ones. Among zeros, an empty cell is a gap.
    return np.where(blank, -1 if (values == 0).any() else 0, values).astype(np.int8)


def _to_labelling(
    source: str, kind: str, signal: Signal, segments: Sequence[Segment], owner: Owner
) -> Labelling:
    clock, step = signal.recording.clock, signal.frame_step
    labelling = Labelling(
        *(source, kind, [], "frames", None, len(signal.recording)),
        keys=owner.keys,
        key_columns=owner.key_columns,
        aliases=owner.aliases,
        remarks=owner.remarks,
    )
    if clock.rate:
        seconds = clock.seconds
        timed = [Interval(label, seconds(s), seconds(e), f"frame {s}") for label, s, e in segments]
        return replace(labelling, intervals=timed, unit="seconds", clock=clock)
    first = signal.first_frame
    counted = [(label, round(start * step), round(end * step)) for label, start, end in segments]
    intervals = [Interval(label, s, e, f"frame {first + s}") for label, s, e in counted]
    length = round(len(signal.recording) * step)
    return replace(labelling, intervals=intervals, length=length, first_frame=first or None)


def _refuse_onsets(source: str, column: Column, moments: Floats | None) -> None:
    """Rows at uneven times, each with a new label, are steps: their ends are not given."""
    if moments is None or len(moments) < 3:
        return
    codes = column.codes if isinstance(column, Words) else column
    if np.mean(codes[1:] != codes[:-1]) > 0.6 and np.ptp(gaps := np.diff(moments)) > gaps.min() / 5:
        raise DataError(
            f"{source} looks like a list of steps with one time each. Give each a start "
            "and an end, in the columns start, end and label, or save them as NAME.marks.csv "
            "(a moment inside each step) or NAME.steps.txt."
        )


def _moments(table: Table) -> Floats | None:
    """Each row's time or frame number, in any unit."""
    for name, column in zip(table.names, table.columns, strict=True):
        if roles.is_time(name) or roles.is_frame(name):
            if not isinstance(column, Words):
                return column.astype(float)
            if all(map(cells.is_moment, column.distinct)):
                return times.from_text(column.texts(), table.place)
    return None


def _without_empty_rows(table: Table) -> Table:
    """Where rows have a time or a number, one with nothing in it stands for no frame."""
    moments = _moments(table)
    if moments is None or not (empty := np.isnan(moments)).any():
        return table
    for column in table.columns:
        if isinstance(column, Words):
            empty &= np.array([not text.strip() for text in column.distinct])[column.codes]
        else:
            empty &= column != column
    return table.part(np.flatnonzero(~empty), range(len(table.names)))


def _may_be_action(name: str) -> bool:
    return not (roles.may_be_time(name) or roles.is_index(name))


def _may_be_owner(name: str, column: Column) -> bool:
    if not _may_be_action(name):
        return False
    if owner_key(name):
        return True
    if isinstance(column, Words):
        return not all(_flag(text) is not None or cells.is_value(text) for text in column.distinct)
    # `run` and `take` are also actions.
    return bool(
        owner_key(name, possible=True) and column.dtype.kind in "iuf" and (column > 1).any()
    )


def _texts(column: Column) -> list[str]:
    return (column if isinstance(column, Words) else Words.of(column.tolist())).texts()
