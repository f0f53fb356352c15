"""A study's tables as a workbook, or as CSV files in a folder. Text is never a formula."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from actparse.errors import LimitError, OutputError, UsageError
from actparse.io.cells import guarded
from actparse.io.outputs import check_output, open_output, write_text

SHEETS = ("cycles", "steps", "deviations", "summary", "notes")

_SHEET_ROWS = 1_048_576
_WIDTHS = 9, 60


class StudyTable(NamedTuple):
    """One table. None is an empty cell."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]


def study_files(target: str | PathLike[str]) -> list[Path]:
    """The workbook that `target` names, or the CSV file of each table if it names a folder."""
    path = Path(target)
    if path.suffix.lower() == ".xlsx":
        return [path]
    if not (path.is_dir() or os.fspath(target).endswith(("/", os.sep))):
        if path.suffix:
            raise UsageError(f"{path}: a study is an .xlsx file, or a folder for its CSV files.")
        if path.exists():
            raise OutputError(f"{path} is a file. Name an .xlsx file or a folder.")
    return [path / f"{name}.csv" for name in SHEETS]


def write_tables(
    target: str | PathLike[str], tables: Mapping[str, StudyTable], *, force: bool
) -> None:
    """Write the `SHEETS`. If one file may not be replaced, none is."""
    files = study_files(target)
    if len(files) == 1:
        _write_workbook(files[0], tables, force)
        return
    texts = {file: csv_text(tables[file.stem]) for file in files}
    for file, text in texts.items():
        check_output(file, "study", force=force, text=text)
    for file, text in texts.items():
        write_text(file, text, "study", force=force)


def csv_text(table: StudyTable) -> str:
    """With a byte order mark, without which Excel misreads accents."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(table.columns)
    writer.writerows([guarded(x) if isinstance(x, str) else x for x in row] for row in table.rows)
    return "\ufeff" + text.getvalue()


def _write_workbook(path: Path, tables: Mapping[str, StudyTable], force: bool) -> None:
    import xlsxwriter

    for name, table in tables.items():
        if len(table.rows) >= _SHEET_ROWS:
            raise LimitError(
                f"{path}: {len(table.rows):,} {name} do not fit in a sheet. Name a folder instead."
            )
    with (
        open_output(path, "study", force=force) as file,
        xlsxwriter.Workbook(file, {"constant_memory": True}) as book,
    ):
        formats = {
            "heading": book.add_format({"bold": True, "bottom": 1}),
            "text": book.add_format({"num_format": "@"}),
            "number": book.add_format({"num_format": "0.00"}),
            "moment": book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for name, table in tables.items():
            if table.rows or name != "notes":
                _fill(book.add_worksheet(name), table, formats)


def _fill(sheet: Any, table: StudyTable, formats: Mapping[str, Any]) -> None:
    sheet.write_row(0, 0, table.columns, formats["heading"])
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
    widths = [len(column) + 2 for column in table.columns]
    for line, row in enumerate(table.rows, 1):
        for place, value in enumerate(row):
            if isinstance(value, str):
                # A file's name need not be valid Unicode.
                text = value.encode("utf-8", "backslashreplace").decode()
                sheet.write_string(line, place, text, formats["text"])
                widths[place] = max(widths[place], len(text))
            elif isinstance(value, float):
                sheet.write_number(line, place, value, formats["number"])
                widths[place] = max(widths[place], len(f"{value:.2f}"))
            elif isinstance(value, datetime):
                sheet.write_datetime(line, place, value, formats["moment"])
                widths[place] = len("yyyy-mm-dd hh:mm:ss")
            elif value is not None:
                sheet.write(line, place, value)
    for place, width in enumerate(widths):
        sheet.set_column(place, place, min(max(width + 2, _WIDTHS[0]), _WIDTHS[1]))
