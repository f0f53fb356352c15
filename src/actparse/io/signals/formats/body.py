"""The rows of data in a delimited file."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from actparse.data.recording import numbered_channels
from actparse.errors import DataError
from actparse.io import cells, limits, roles
from actparse.io.names import name_key
from actparse.io.options import notice
from actparse.io.signals.table import Column, Table, from_arrow
from actparse.io.text import Row, Sheet, as_data_errors, filled


def read_body(
    sheet: Sheet,
    kind: str,
    names: Sequence[str],
    after: int,
    *,
    until: int | None = None,
    rate: float | None = None,
    units: Sequence[str] = (),
    tier: str | None = None,
) -> Table:
    """The rows below line `after` and above line `until`, as columns called `names`."""
    body = _Body(sheet, len(names), after, until)
    decimal = sheet.decimal_mark(body.sample())
    textual = [
        index
        for index, name in enumerate(names)
        if roles.is_label(name) or (tier and name_key(name) == name_key(tier))
    ]
    columns = body.columns(textual, decimal)
    return Table(str(sheet.path), kind, names, columns, rate, units, decimal, body.locate)


class _Body:
    """The data rows. Arrow reads them, from the file itself if all are well formed."""

    def __init__(self, sheet: Sheet, width: int, after: int, until: int | None) -> None:
        self._sheet, self._width, self._after, self._until = sheet, width, after, until

    def sample(self) -> list[list[str]]:
        """The first rows."""
        count = max(500 // self._width, 2)
        return [row.cells for row in islice(self._raw_rows(), count)]

    def locate(self, index: int) -> str:
        """The line of a row."""
        return f"line {next(islice(self._rows(quiet=True), index, None)).line}"

    def columns(self, textual: Sequence[int], decimal: str) -> list[Column]:
        """Every column. Those in `textual` stay text."""
        import pyarrow as pa

        sheet = self._sheet
        self._check_size(self._width)
        table = None
        if self._until is None and self._width > 1 and sheet.separator != " ":
            table = self._parse_file(textual, decimal)
        with as_data_errors(sheet.path, "CSV"):
            if table is None or pa.binary() in table.schema.types:
                if not (tidied := self._tidied()):
                    raise DataError(f"{sheet.path} has no rows of data.")
                table = self._parse(pa.BufferReader(tidied), textual, decimal, "\t", 0)
            return [from_arrow(column) for column in table.columns]

    def _parse_file(self, textual: Sequence[int], decimal: str) -> Any:
        """None if the file has worse flaws than blank lines, comments and a cut last line."""
        import pyarrow as pa

        path, separator = self._sheet.path, self._sheet.separator
        short: list[Any] = []

        def judge(row: Any) -> str:
            if row.actual_columns > self._width or short:
                return "error"
            if row.text.strip() and not row.text.startswith("#"):
                short.append(row)
            return "skip"

        # A handler costs the threads, so the first attempt does without.
        for handler in (None, judge):
            with suppress(pa.ArrowException, OSError, UnicodeError), pa.OSFile(bytes(path)) as file:
                table = self._parse(file, textual, decimal, separator, self._after, handler)
                for row in short:
                    ending = file.read_at(
                        len(row.text) + 100, max(file.size() - len(row.text) - 100, 0)
                    )
                    last_line = ending.rstrip(b"\r\n").splitlines()[-1:]
                    if last_line != [row.text.encode()] or not self._is_cut(
                        row.text.split(separator)
                    ):
                        return None
                    self._mention_cut()
                return table
        return None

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
        return arrow.read_csv(
            file,
            arrow.ReadOptions(
                column_names=names, skip_rows=skip, block_size=block, use_threads=not handler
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
        if path.stat().st_size > shortest_row * min(limits.FRAMES, limits.VALUES // self._width):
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
            if len(given) < width and self._until is None and self._is_cut(given):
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
