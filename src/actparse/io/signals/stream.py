"""Frames from a file or a pipe, one line at a time: CSV with a header, or JSON lines."""

from __future__ import annotations

import csv
import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from io import TextIOWrapper
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.errors import DataError
from actparse.io import cells, limits, roles, times
from actparse.io.conform import match_channels
from actparse.io.names import listed, name_key
from actparse.io.options import ReadOptions
from actparse.io.signals.formats.files import BINARY_SUFFIXES
from actparse.io.text import as_data_errors, find_separator

# How many lines of titles and remarks may come before the header.
_PREAMBLE = 30
_DOUBTFUL_ROWS = 3


class Frame(NamedTuple):
    """One row: its (channels,) values, its seconds if it has any, and what was wrong with it."""

    values: Floats
    time: float | None
    problem: str | None = None


def read_frames(source: IO[str], channels: Sequence[str], **options: Any) -> Iterator[Frame]:
    """Each row of `source` in the order of `channels`, as soon as its line is complete.

    A JSON line is a list of values, or an object by channel name with an optional `time`; its
    values may also be under `values`. A bad row gives a frame of NaN with its `problem`. A CSV
    header that lacks channels is an error.

    >>> import io
    >>> [frame.values.tolist() for frame in read_frames(io.StringIO("B,a\\n1,2\\n"), ["a", "b"])]
    [[2.0, 1.0]]
    """
    rows = _Rows(tuple(channels), ReadOptions.of(options))
    for number, line in enumerate(_lines(source), start=1):
        try:
            frame = rows.read(line)
        except (ValueError, csv.Error, RecursionError, OverflowError) as error:
            frame = Frame(np.full(len(channels), np.nan), rows.time, f"line {number}: {error}")
        if frame is not None:
            yield frame
    rows.finish()


def open_lines(
    path: str | PathLike[str], channels: Sequence[str], **options: Any
) -> Iterator[Frame]:
    """The frames of standard input (`-`), a pipe, or a plain text file."""
    file = Path(path)
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else file.open("rb") as raw:
        # Bytes that are no text spoil their own row, and the stream goes on.
        text = TextIOWrapper(raw, encoding="utf-8", errors="replace")
        try:
            yield from read_frames(text, channels, **options)
        finally:
            text.detach()


def is_plain(path: Path) -> bool:
    """Whether a file can be read line by line."""
    if path.is_fifo() or path.is_char_device():
        return True
    if not path.is_file() or path.suffix.lower() in BINARY_SUFFIXES:
        return False
    with path.open("rb") as file:
        first = file.readline(limits.LINE_CHARACTERS).decode("utf-8-sig", "replace")
    if first.lstrip().startswith(("{", "[")):
        return True
    names = _split(first[:10_000], find_separator([first])) or [""]
    is_header = sum(map(cells.is_word, names)) >= max(len(names) - 1, 2) and all(names[1:])
    is_export = name_key(names[0]) in ("scorer", "format_version")
    return is_header and not is_export and len(set(names)) == len(names)


def _lines(source: IO[str]) -> Iterator[str | None]:
    """None stands for a line that is too long."""
    with as_data_errors("The input", "text"):
        while line := source.readline(limits.LINE_CHARACTERS):
            too_long = False
            while len(line) == limits.LINE_CHARACTERS and not line.endswith("\n"):
                too_long, line = True, source.readline(limits.LINE_CHARACTERS)
            yield None if too_long else line.strip("\r\n\ufeff")


class _Rows:
    def __init__(self, channels: tuple[str, ...], options: ReadOptions) -> None:
        self._channels, self._options = channels, options
        self._started = False
        self._separator: str | None = None
        self._names: Sequence[str] = ()
        self._positions: Sequence[int | None] = ()
        self._time_at: int | None = None
        self._label_at: int | None = None
        self._decimal: str | None = None
        self._first_times: list[float] = []
        self._skipped: list[list[str]] = []
        self.time: float | None = None

    def read(self, line: str | None) -> Frame | None:
        """None for a line that is no row. Raises ValueError for a bad row."""
        self.time = None
        if not self._started and line and "\0" in line:
            raise DataError("The input is not UTF-8 text. Save or send it as UTF-8.")
        if line is None:
            raise ValueError(f"it is longer than {limits.LINE_CHARACTERS:,} characters")
        text = line.strip()
        if not text or text.startswith("```"):
            is_cell = not text and self._separator is not None and len(self._names) == 1
            return self._frame([""]) if is_cell else None
        if self._separator is None and (self._started or text[0] in "{["):
            self._started = True
            return self._from_json(json.loads(text))
        if self._separator is None:
            return self._find_header(line)
        row = _split(line, self._separator)
        if len(row) == 1 < len(self._names) and text.startswith("#"):
            return None
        if len(row) < len(self._names) or any(cell.strip() for cell in row[len(self._names) :]):
            raise ValueError(f"it has {len(row)} cells, but the header has {len(self._names)}")
        if not self._started and any(times.is_unit(name_key(cell)) for cell in row):
            self._names = [f"{name} ({unit})" for name, unit in zip(self._names, row, strict=False)]
            return None
        self._started = True
        return self._frame(row)

    def finish(self) -> None:
        """Complain if lines came but none was a header."""
        if self._skipped and self._separator is None and not self._started:
            raise self._lacking(max(self._skipped, key=len))

    def _find_header(self, line: str) -> Frame | None:
        if "\0" in line or "\N{REPLACEMENT CHARACTER}" in line[:2]:
            raise DataError("The input is not UTF-8 text. Save it again as UTF-8.")
        separator = find_separator([line])
        names = [cells.label(cell.removeprefix("#")) for cell in _split(line, separator)]
        while len(names) > 1 and not names[-1]:
            names.pop()
        self._use(names)
        found = sum(position is not None for position in self._positions)
        if found == len(self._channels) or (not found and self._label_at is not None):
            self._separator = separator
            return None
        is_data = all(not cells.is_word(name) for name in names)
        if is_data and not self._skipped and len(names) == len(self._channels):
            self._use(self._channels)
            self._separator, self._started = separator, True
            return self._frame(_split(line, separator))
        self._skipped.append(names)
        if found or is_data or len(self._skipped) > _PREAMBLE:
            raise self._lacking(names if found else max(self._skipped[:-1] or [names], key=len))
        return None

    def _lacking(self, names: Sequence[str]) -> DataError:
        positions = match_channels(names, self._channels)
        absent = [name for name, at in zip(self._channels, positions, strict=True) if at is None]
        return DataError(
            f"The input's header lacks the channels {listed(absent)}. It has {listed(names)}."
        )

    def _use(self, names: Sequence[str]) -> None:
        self._names, self._positions = names, match_channels(names, self._channels)
        others = [index for index in range(len(names)) if index not in self._positions]
        if wanted := self._options.time_column:
            stamps = [index for index in others if name_key(names[index]) == name_key(wanted)]
        else:
            named = (i for i in others if roles.may_be_time(names[i]) or roles.is_time(names[i]))
            stamps = sorted(
                (index for index in named if name_key(names[index]) != "date"),
                key=lambda index: (
                    name_key(names[index]) != "time",
                    not roles.is_time(names[index]),
                ),
            )
        self._time_at = stamps[0] if stamps and self._options.time_unit != "frames" else None
        labels = [index for index in others if roles.is_label(names[index])]
        labels.sort(key=lambda index: name_key(names[index]) not in roles.PREDICTION_NAMES)
        unmeasured = all(position is None for position in self._positions)
        is_bare = all(i in labels or i in stamps or roles.is_index(names[i]) for i in others)
        self._label_at = labels[0] if labels and unmeasured and is_bare else None

    def _from_json(self, item: Any) -> Frame:
        if isinstance(item, Mapping) and isinstance(item.get("values"), (list, Mapping)):
            named = {key: value for key, value in item.items() if key != "values"}
            item = named | self._named(item["values"])
        row = self._named(item)
        if list(row) != self._names:
            self._use(list(row))
        if self._label_at is None and all(position is None for position in self._positions):
            self._read_time(list(row.values()))
            raise ValueError(f"it has none of the channels {listed(self._channels)}")
        return self._frame(list(row.values()))

    def _named(self, values: Any) -> dict[str, Any]:
        if isinstance(values, Mapping):
            return dict(values)
        if not isinstance(values, list) or len(values) != len(self._channels):
            raise ValueError(f"expected an object, or a list of {len(self._channels)} values")
        return dict(zip(self._channels, values, strict=True))

    def _frame(self, row: Sequence[Any]) -> Frame:
        self._read_time(row)
        if self._label_at is not None:
            label = cells.label(str(row[self._label_at] or ""))
            hits = [float(label == name) if label else math.nan for name in self._channels]
            return Frame(np.array(hits), self.time)
        values = [math.nan if at is None else self._number(row[at]) for at in self._positions]
        return Frame(np.array(values), self.time)

    def _number(self, cell: Any) -> float:
        if cell is None:
            return math.nan
        value: float | None = None
        if isinstance(cell, str):
            if self._decimal is None and "," in cell:
                try:
                    self._decimal = cells.decimal_mark([cell], self._separator or ",")
                except ValueError:
                    raise ValueError(
                        f"the comma in {cell!r} may mark decimals or thousands"
                    ) from None
            value = cells.number(cell, self._decimal or ".")
        elif isinstance(cell, (int, float)):
            value = float(cell)
        if value is None or math.isinf(value):
            raise ValueError(f"{str(cell)[:80]!r} is not a finite number")
        return value

    def _read_time(self, row: Sequence[Any]) -> None:
        if self._time_at is None:
            return
        cell = row[self._time_at]
        if isinstance(cell, str) and cells.is_moment(cell):
            try:
                self.time = float(times.from_text([cell], lambda _: "time")[0])
            except DataError as error:
                raise ValueError(str(error)) from None
        elif not math.isnan(stamp := self._number(cell)):
            stated = times.stated_ticks(self._options.time_unit, self._names[self._time_at])
            self.time = stamp / (stated or times.epoch_ticks(stamp))
            if not stated and len(self._first_times) < _DOUBTFUL_ROWS:
                self._first_times.append(self.time)
                steps = np.diff(self._first_times)
                if len(steps) == _DOUBTFUL_ROWS - 1 and steps.min() >= times.DOUBTFUL_STEP:
                    raise times.unit_in_doubt("The input", float(steps.min()))


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
