"""Text files and worksheets as lines, and as rows of cells."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from actparse.errors import ActparseError, DataError, LimitError
from actparse.io import cells, limits
from actparse.io.workbooks import WORKBOOK_SUFFIXES, Worksheet

_HEAD_LINES, _FEWEST_HEAD_LINES = 100, 12
_HEAD_CHARACTERS = 2**16
_NO_SEPARATOR = "\x1f"
_DECORATION = re.compile(r'```\w*|"?sep=.?"?', re.IGNORECASE)


class Row(NamedTuple):
    """The cells of one row, and the number of its last line, from 1."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """A delimited text file or a worksheet. `head` holds its first rows that are not blank."""

    path: Path
    separator: str
    head: Sequence[Row]
    worksheet: Worksheet | None = None

    @classmethod
    def open(cls, path: Path, limit: int = limits.SIGNAL_BYTES, name: str | None = None) -> Sheet:
        """Read the beginning of the file. `name` chooses among the sheets of a workbook."""
        limits.check_file(path, limit)
        worksheet = None
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            with as_data_errors(path, "a workbook"):
                worksheet = Worksheet(path, name)
        head, size = [], 0
        for line in islice(_csv_lines(worksheet) if worksheet else lines(path), _HEAD_LINES):
            head.append(line)
            if (size := size + len(line)) > _HEAD_CHARACTERS and len(head) > _FEWEST_HEAD_LINES:
                break
        separator = "," if worksheet else find_separator(head)
        rows = [
            row for row in _rows(head, separator, path, strict=False) if "".join(row.cells).strip()
        ]
        if not rows:
            raise DataError(f"{path} is empty. Export it again.")
        if len(rows[-1].cells) > limits.CHANNELS:
            limits.check_table(path, 1, len(rows[-1].cells))
        return cls(path, separator, rows, worksheet)

    def lines(self) -> Iterator[str]:
        """Every line, with its end. A worksheet gives the lines of a CSV file."""
        return _csv_lines(self.worksheet) if self.worksheet else lines(self.path)

    def rows(self, after: int = 0) -> Iterator[Row]:
        """Every row below line `after`, blank ones too."""
        return _rows(islice(self.lines(), after, None), self.separator, self.path, after)

    def decimal_mark(self, rows: Iterable[Sequence[str]]) -> str:
        """The decimal mark that `rows` show."""
        given = list(chain.from_iterable(rows))
        if self.separator == "," and "," not in "".join(given):  # The usual case, and quick.
            return "."
        try:
            return cells.decimal_mark(given, self.separator)
        except ValueError as error:
            raise DataError(
                f"{self.path}: the comma in {str(error)!r} may mark decimals or thousands. "
                "Save the file with decimal points and no thousands separators."
            ) from None


@contextmanager
def as_data_errors(path: object, kind: str) -> Iterator[None]:
    """Report a failure of the library that reads this kind of file as a fault of the file."""
    try:
        yield
    except ActparseError:
        raise
    except UnicodeError:
        raise DataError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except Exception as error:
        cause = (isinstance(error, OSError) and error.strerror) or str(error) or repr(error)
        raise DataError(f"{path} cannot be read as {kind}: {cause[:300]}") from error


def lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, with their ends."""
    with as_data_errors(path, "text"), path.open(encoding="utf-8-sig", newline="") as file:
        while line := file.readline(limits.LINE_CHARACTERS + 1):
            if len(line) > limits.LINE_CHARACTERS:
                raise LimitError(
                    f"{path} has a line of over {limits.LINE_CHARACTERS:,} characters, the limit."
                )
            yield line


def filled(row: Sequence[str]) -> int:
    """How many cells hold something."""
    return len(row) - list(map(str.strip, row)).count("")


def is_decoration(line: str) -> bool:
    """Whether a line is Markdown's fence, or Excel's hint `sep=;`."""
    return bool(_DECORATION.fullmatch(line.strip()))


def find_separator(head: Sequence[str]) -> str:
    """The character that splits most of the lines into the same number of cells."""
    kept = (line for line in reversed(head) if line.strip() and not is_decoration(line))
    sample = list(islice(kept, 30))[::-1]
    unquoted = [re.sub(r'"[^"]*"', "", line) if '"' in line else line for line in sample]
    best, support = _NO_SEPARATOR, 0
    # Commas come last, since they also mark decimals.
    for separator in "\t;|,":
        counts = Counter(line.count(separator) for line in unquoted)
        present = counts.total() - counts[0]
        if present > 1.2 * support and (3 * present > len(unquoted)):
            best, support = separator, present
    words = [line.split() for line in sample[-3:]]
    if best == _NO_SEPARATOR and any(
        len(row) > 1 and all(cells.number(word) is not None for word in row[:2]) for row in words
    ):
        return " "
    return best


def _csv_lines(worksheet: Worksheet) -> Iterator[str]:
    # A writer returns what its file's `write` returns.
    return map(csv.writer(SimpleNamespace(write=str)).writerow, worksheet.rows())


def _rows(
    text: Iterable[str], separator: str, path: Path, after: int = 0, *, strict: bool = True
) -> Iterator[Row]:
    if separator == " ":
        text = (line.strip() for line in text)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    start = after + 1
    try:
        for row in reader:
            line = after + reader.line_num
            if strict and line > start and any(_swallows_rows(cell, separator) for cell in row):
                raise csv.Error("a quotation mark is never closed")
            if len(row) > 2 or not is_decoration(separator.join(row)):
                yield Row(line, row)
            start = line + 1
    except csv.Error as error:
        raise DataError(f"{path}, line {start}: {error}. Check its quotation marks.") from None


def _swallows_rows(cell: str, separator: str) -> bool:
    """Whether a quoted cell runs on through what look like further rows."""
    later = cell.splitlines()[1:]
    return any(separator in line and cells.is_value(line.split(separator)[0]) for line in later)
