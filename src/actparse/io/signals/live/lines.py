"""Frames from a pipe or a file, one line at a time: delimited text, or JSON lines."""

from __future__ import annotations

import csv
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from io import TextIOWrapper
from os import PathLike
from pathlib import Path
from typing import IO

from actparse.data.recording import numbered_channels
from actparse.errors import DataError
from actparse.io import cells, limits, roles
from actparse.io.names import name_key
from actparse.io.options import notice
from actparse.io.signals.formats import files, json_lines
from actparse.io.signals.formats.delimited import find_header
from actparse.io.signals.formats.headers import Header
from actparse.io.signals.formats.remarks import is_start_row
from actparse.io.signals.live.reader import Fact, Frame, FrameReader, RowError
from actparse.io.text import Row, as_data_errors, filled, find_separator, is_decoration
from actparse.io.workbooks import WORKBOOK_SUFFIXES

# How many lines of titles and remarks may come before the data.
_PREAMBLE = 100
# So many rows of numbers below a header that has none of the channels are no title.
_SURE_ROWS = 4


def read_frames(source: IO[str], reader: FrameReader) -> Iterator[Frame | Fact]:
    """The frames in the lines of `source`, each as soon as its line is complete.

    A row that cannot be read gives a frame of NaN with its `problem`. A line of JSON with
    `observe` gives a `Fact`, among rows of either kind.

    >>> from io import StringIO
    >>> from actparse.io.options import ReadOptions
    >>> reader = FrameReader(["a", "b"], ReadOptions())
    >>> [frame.values.tolist() for frame in read_frames(StringIO("B,a\\n1,2\\n"), reader)]
    [[2.0, 1.0]]
    """
    rows = _Rows(reader)
    for number, line in enumerate(_lines(source), start=1):
        yield from rows.read(number, line)
    yield from rows.finish()


def open_lines(path: str | PathLike[str], reader: FrameReader) -> Iterator[Frame | Fact]:
    """The frames of standard input (`-`), a pipe, or a plain text file."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else Path(path).open("rb") as raw:
        # Bytes that are no text spoil their own row, and the stream goes on.
        text = TextIOWrapper(raw, encoding="utf-8", errors="replace")
        try:
            yield from read_frames(text, reader)
        finally:
            text.detach()


def is_plain(path: Path) -> bool:
    """Whether a file is a pipe, JSON lines, or a header and then one row for each moment."""
    if path.is_fifo() or path.is_char_device():
        return True
    suffix = path.suffix.lower()
    if not path.is_file() or suffix in (*files.BINARY_SUFFIXES, *WORKBOOK_SUFFIXES):
        return suffix in json_lines.SUFFIXES and path.is_file()
    with path.open("rb") as file:
        first = file.readline(limits.LINE_CHARACTERS).decode("utf-8-sig", "replace")
    if first.lstrip().startswith(("{", "[")):
        return True
    try:
        names = _split(first[:10_000].rstrip("\r\n"), find_separator([first])) or [""]
    except csv.Error:
        return False
    is_header = sum(map(cells.is_word, names)) >= max(len(names) - 1, 2) and all(names[1:])
    is_export = name_key(names[0]) in ("scorer", "format_version", "pathfiletype", "no_of_frames")
    is_long = any(map(roles.identity_kind, names))
    return is_header and not (is_export or is_long) and len(set(names)) == len(names)


def _lines(source: IO[str]) -> Iterator[str | None]:
    """None stands for a line that is too long."""
    with as_data_errors("The input", "text"):
        while line := source.readline(limits.LINE_CHARACTERS):
            too_long = False
            while len(line) == limits.LINE_CHARACTERS and not line.endswith("\n"):
                too_long, line = True, source.readline(limits.LINE_CHARACTERS)
            yield None if too_long else line.strip("\r\n\ufeff")


class _Rows:
    """Keeps the first lines until they show a header, and then splits each line into cells."""

    def __init__(self, reader: FrameReader) -> None:
        self._reader = reader
        self._head: list[tuple[int, str]] = []
        self._names: tuple[str, ...] = ()
        self._separator = ","
        self._is_json = self._may_end_early = False

    def read(self, number: int, line: str | None) -> Sequence[Frame | Fact]:
        if line and '"observe"' in line and line.lstrip().startswith("{"):
            return self._fact(number, line)
        if self._names or self._is_json or line is None:
            return self._row(number, line)
        if "\0" in line or (not self._head and "\N{REPLACEMENT CHARACTER}" in line[:2]):
            raise DataError("The input is not UTF-8 text. Save or send it as UTF-8.")
        if not self._head and (not line.strip() or is_decoration(line)):
            return []
        if not self._head and json_lines.is_json(line):
            self._is_json = True
            return self._row(number, line)
        self._head.append((number, line))
        return self._begin(is_last=len(self._head) > _PREAMBLE) if line.strip() else []

    def finish(self) -> Sequence[Frame | Fact]:
        frames = self._begin(is_last=True) if self._head and not self._names else []
        return [*frames, *self._reader.finish()]

    def _fact(self, number: int, line: str) -> Sequence[Frame | Fact]:
        try:
            if "observe" in (item := json_lines.loads(line)):
                return [self._reader.fact(item["observe"], item.get("time"))]
        except (ValueError, RecursionError, RowError) as error:
            notice("line %d: %s. The event is left out.", number, error)
            return []
        self._is_json |= not (self._names or self._head)
        return self._row(number, line)

    def _begin(self, *, is_last: bool) -> Sequence[Frame | Fact]:
        """The frames so far, if the lines end in data below a header."""
        separator = find_separator([line for _, line in self._head])
        with as_data_errors("The input", "CSV"):
            rows = [Row(number, _split(line, separator)) for number, line in self._head]
        rows = [row for row in rows if filled(row.cells)]
        if not rows:
            return []
        try:
            header = find_header(rows, separator, "The input")
        except DataError:
            if is_last:
                raise
            return []
        data = [row.cells for row in rows if row.line > header.last_line]
        names = _named(header, self._reader.channels, data)
        if not data:
            if is_last and not self._reader.fits(names, [""] * len(names)):
                self._reader.read(names, [""] * len(names), complete=True)
            return []
        if not (is_last or self._is_data(header, names, data)):
            return []
        self._names, self._separator, self._may_end_early = names, separator, header.markers
        self._reader.use_header(header.table("The input", ()), separator)
        below = [(number, line) for number, line in self._head if number > header.last_line]
        return [frame for number, line in below for frame in self._row(number, line)]

    def _is_data(self, header: Header, names: tuple[str, ...], data: list[list[str]]) -> bool:
        """Whether these rows are surely data, and not the title, names or units above it."""
        numeric = [row for row in data if any(map(cells.is_value, row))]
        if sum(not any(map(cells.is_word, row)) for row in numeric[-_SURE_ROWS:]) == _SURE_ROWS:
            return header.has_names or len(set(map(len, numeric))) == 1
        last = data[-1]
        if not header.has_names:
            given = tuple(cell.strip() for cell in last)
            is_above = is_start_row(data[0]) or given == numbered_channels(len(given))
            if is_above or any(map(cells.is_word, last)):
                return False
        elif not numeric and not any(map(roles.is_label, names)):
            return False
        return (header.markers or len(last) >= len(names)) and self._reader.fits(
            names, last + [""] * (len(names) - len(last))
        )

    def _row(self, number: int, line: str | None) -> Sequence[Frame | Fact]:
        try:
            if line is None:
                raise RowError(f"it is longer than {limits.LINE_CHARACTERS:,} characters")
            text = line.strip()
            if text.startswith("```") or (not text and len(self._names) != 1):
                return []
            if self._is_json:
                return self._reader.read(*json_lines.parse(text, self._reader.channels))
            return self._cells(line)
        except (RowError, json_lines.MessageError, csv.Error) as error:
            return self._reader.lost(f"line {number}: {error}")

    def _cells(self, line: str) -> Sequence[Frame | Fact]:
        row, width = _split(line, self._separator) or [""], len(self._names)
        if len(row) < width and line.startswith("#"):
            return []
        row += [""] * (width - len(row)) * self._may_end_early
        if len(row) < width or filled(row[width:]):
            raise RowError(f"it has {len(row)} cells, but the header has {width}")
        return self._reader.read(self._names, row, complete=True)


def _named(header: Header, channels: Sequence[str], data: list[list[str]]) -> tuple[str, ...]:
    """The header's names, less those that only a trailing separator made."""
    names = list(header.names)
    while len(names) > 1 and not names[-1]:
        names.pop()
    is_spare = not header.has_names and len(names) == len(channels) + 1
    if is_spare and not any(row[-1].strip() for row in data):
        names.pop()
    return tuple(channels if not header.has_names and len(names) == len(channels) else names)


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if line and '"' not in line and " " not in line and len(line) < csv.field_size_limit():
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
