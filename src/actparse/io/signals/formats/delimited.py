"""Delimited text and worksheets: a header, and rows of data that Arrow parses."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from mmap import ACCESS_READ, mmap
from typing import Any

from actparse.data.recording import numbered_channels
from actparse.errors import DataError
from actparse.io import cells, limits, roles
from actparse.io.names import name_key
from actparse.io.options import notice
from actparse.io.signals.columns import Columns
from actparse.io.signals.formats.headers import Header, plain_header
from actparse.io.signals.formats.mocap import export_header
from actparse.io.signals.formats.remarks import is_start_row
from actparse.io.signals.table import Column, Table, from_arrow
from actparse.io.text import Row, Sheet, as_data_errors, filled


def find_header(head: Sequence[Row], separator: str, source: str) -> Header:
    """The header in the first rows of a file or a pipe that are not blank."""
    header = export_header(head, source) or plain_header(head, separator)
    if header.has_names and is_start_row(header.names[:1]) and cells.is_word(header.names[-1]):
        raise DataError(
            f"{source} has the start time {header.names[0]} where its first column's name should "
            "be, as a list of heart beats has. Add it to that column and call the column `time`."
        )
    return header


def read_delimited(sheet: Sheet, tier: str | None) -> Table:
    """A table with one header. The column `tier` holds labels."""
    header = find_header(sheet.head, sheet.separator, str(sheet.path))
    if header.has_names:
        return read_body(sheet, header, tier=tier)
    notice("%s has no header, so its columns are numbered from 0.", sheet.path)
    table = read_body(sheet, header, tier=tier)
    others = table.columns[:-1]
    ends_open = others and not sheet.head[-1].cells[-1].strip()
    if ends_open and Columns(table).is_blank(len(others)):  # Only a trailing separator made it.
        return replace(table, names=table.names[:-1], columns=others)
    return table


def read_body(
    sheet: Sheet, header: Header, *, until: int | None = None, tier: str | None = None
) -> Table:
    """The rows below `header` and above line `until`."""
    body = _Body(sheet, header, until)
    decimal = sheet.decimal_mark(body.sample)
    textual = [
        index
        for index, name in enumerate(header.names)
        if roles.is_label(name) or (tier and name_key(name) == name_key(tier))
    ]
    table = header.table(str(sheet.path), body.columns(textual, decimal))
    return replace(table, decimal=decimal, locate=body.locate)


class _Body:
    """The data rows. Arrow reads the file itself, unless its rows first need evening out."""

    def __init__(self, sheet: Sheet, header: Header, until: int | None) -> None:
        width = len(header.names)
        self._sheet, self._width, self._after, self._until = sheet, width, header.last_line, until
        # Motion capture software ends a row after the last marker that it saw.
        self._may_end_early = header.markers or until is not None
        count = max(500 // width, 2)
        rows = [row for row in sheet.head if self._after < row.line < (until or math.inf)]
        # The head lacks blank rows, and may end within a quoted cell.
        is_enough = len(rows) > count and rows[count - 1].line == self._after + count
        self.sample = [row.cells for row in islice(rows if is_enough else self._raw_rows(), count)]

    def locate(self, index: int) -> str:
        """The line of a row."""
        return f"line {next(islice(self._rows(quiet=True), index, None)).line}"

    def columns(self, textual: Sequence[int], decimal: str) -> list[Column]:
        """Every column. Those in `textual` stay text."""
        import pyarrow as pa

        sheet = self._sheet
        self._check_size(self._width)
        table = None
        if self._is_even():
            table = self._parse_file(textual, decimal)
        with as_data_errors(sheet.path, "CSV"):
            if table is None or pa.binary() in table.schema.types:
                if not (tidied := self._tidied()):
                    raise DataError(f"{sheet.path} has no rows of data.")
                table = self._parse(pa.BufferReader(tidied), textual, decimal, "\t", 0)
            return [from_arrow(column) for column in table.columns]

    def _is_even(self) -> bool:
        """Whether the file is one table, and its first rows have a cell for each column."""
        sheet, width = self._sheet, self._width
        if self._until is not None or width == 1 or sheet.separator == " " or sheet.worksheet:
            return False
        rows = (row for row in self.sample[:-1] if row and not row[0].startswith("#"))
        return all(len(row) == width for row in rows)

    def _parse_file(self, textual: Sequence[int], decimal: str) -> Any:
        """None if Arrow stops at an uneven row further down."""
        import pyarrow as pa

        path = self._sheet.path
        with suppress(pa.ArrowException, OSError, UnicodeError), pa.OSFile(bytes(path)) as file:
            # Arrow's own file has no `fileno` that works in all of its releases.
            with path.open("rb") as raw, mmap(raw.fileno(), 0, access=ACCESS_READ) as text:
                end, has_comments = self._end(text), self._has_comments(text)
            # A handler costs the threads, so only files that may need one get it.
            handler = self._skip_comment if has_comments else None
            rows = file.get_stream(0, end)
            table = self._parse(rows, textual, decimal, self._sheet.separator, self._after, handler)
            if end < file.size() and pa.binary() not in table.schema.types:
                self._mention_cut()
            return table
        return None

    def _end(self, text: mmap) -> int:
        """The size of the file without a last line that is cut short."""
        begin = max(len(text) - 1024 - 64 * self._width, 0)
        tail = text[begin:].rstrip(b"\r\n")
        start = max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1
        last = tail[start:].decode().split(self._sheet.separator)
        is_short = start and len(last) < self._width and not last[0].startswith("#")
        # One quotation mark may close a cell that began a line above.
        is_cut = is_short and b'"' not in tail[start:] and self._is_cut(last)
        return begin + start if is_cut and not self._may_end_early else len(text)

    def _has_comments(self, text: mmap) -> bool:
        last = text.rfind(b"#")
        return last > limits.MEBIBYTE or (
            last >= 0 and len(text[: last + 1].splitlines()) > self._after
        )

    def _skip_comment(self, row: Any) -> str:
        return "skip" if row.text.startswith("#") and row.actual_columns < self._width else "error"

    def _parse(
        self,
        file: Any,
        textual: Sequence[int],
        decimal: str,
        separator: str,
        skip: int,
        handler: Callable[[Any], str] | None = None,
    ) -> Any:
        import pyarrow as pa
        from pyarrow import csv as arrow

        names = numbered_channels(self._width)
        block = min(max(limits.MEBIBYTE, 8192 * self._width), 64 * limits.MEBIBYTE)
        threads = not handler and self._sheet.path.stat().st_size > block
        return arrow.read_csv(
            file,
            arrow.ReadOptions(
                column_names=names, skip_rows=skip, block_size=block, use_threads=threads
            ),
            arrow.ParseOptions(
                delimiter=separator, newlines_in_values=not skip, invalid_row_handler=handler
            ),
            arrow.ConvertOptions(
                column_types={names[index]: pa.string() for index in textual},
                null_values=sorted(cells.MISSING),
                decimal_point=decimal,
            ),
        )

    def _mention_cut(self) -> None:
        notice("The last line of %s is cut short, and is left out.", self._sheet.path)

    def _check_size(self, shortest_row: int) -> None:
        """Count the lines, if the file is large enough to hold too many of this many bytes."""
        path = self._sheet.path
        most_rows = min(limits.FRAMES, limits.VALUES // self._width)
        if not self._sheet.worksheet and path.stat().st_size > shortest_row * most_rows:
            with path.open("rb") as file:
                blocks = iter(lambda: file.read(limits.MEBIBYTE), b"")
                count = sum(block.count(b"\n") or block.count(b"\r") for block in blocks)
            limits.check_table(path, count - self._after, self._width)

    def _tidied(self) -> bytes:
        self._check_size(1)
        text = io.StringIO()
        csv.writer(text, delimiter="\t").writerows(row.cells for row in self._rows())
        return text.getvalue().encode()

    def _raw_rows(self) -> Iterator[Row]:
        for row in self._sheet.rows(self._after):
            if self._until is not None and row.line >= self._until:
                return
            yield row

    def _rows(self, *, quiet: bool = False) -> Iterator[Row]:
        """Rows of the right width, without blank lines and comments."""
        width, path = self._width, self._sheet.path
        blanks: list[Row] = []
        short = None
        for row in self._raw_rows():
            line, given = row
            if len(given) <= 1 and not (given and given[0].strip()):
                # In a table of one column, an empty cell is an empty line.
                blanks += [Row(line, [""])] * (width == 1)
                continue
            if len(given) < width and given[0].startswith("#"):
                continue
            if short or filled(given[width:]):
                line, given = short or row
                raise DataError(
                    f"{path}, line {line} has {len(given)} cells, but the header has {width}. "
                    "Give every row one cell for each column."
                )
            if len(given) < width and not self._may_end_early and self._is_cut(given):
                short = row
                continue
            yield from blanks
            blanks = []
            yield row if len(given) == width else Row(line, (given + [""] * width)[:width])
        if short and not quiet:
            self._mention_cut()

    def _is_cut(self, given: Sequence[str]) -> bool:
        """Whether a short row lacks named columns, and not just a header's trailing separator."""
        header = next((row.cells for row in self._sheet.head if row.line == self._after), [])
        return bool(filled(given)) and (not header or bool(filled(header[len(given) :])))
