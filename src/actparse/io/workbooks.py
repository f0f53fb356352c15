"""The worksheets of Excel and OpenDocument files, as rows of text."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from actparse.errors import DataError, LimitError
from actparse.io import limits
from actparse.io.names import listed, name_key

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


class Worksheet:
    """The sheet called `wanted`, or else the first that is visible and not empty.

    `others` names the visible sheets that follow it.
    """

    def __init__(self, path: Path, wanted: str | None = None) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        _check_unpacked(path)
        with CalamineWorkbook.from_path(path) as book:
            sheets = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
            if wanted is None:
                names = [one.name for one in sheets if one.visible == SheetVisibleEnum.Visible]
            elif not (names := [s.name for s in sheets if name_key(s.name) == name_key(wanted)]):
                present = listed(one.name for one in sheets)
                raise DataError(f"{path} has no sheet {wanted!r}. Its sheets are {present}.")
            loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            found = next((sheet for sheet in loaded if sheet.start is not None), None)
        if found is None:
            raise DataError(f"{path} is empty. Export it again.")
        self._sheet, self.name = found, found.name
        self.others = names[names.index(found.name) + 1 :]

    def rows(self) -> Iterator[list[str]]:
        """Every row from the sheet's first, without the empty columns on the left."""
        return ([_text(cell) for cell in row] for row in self._sheet.iter_rows())


def _check_unpacked(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size > limits.WORKBOOK_BYTES:
            raise LimitError(
                f"{path} unpacks to {size / limits.MEBIBYTE:,.0f} MiB; the limit is "
                f"{limits.WORKBOOK_BYTES // limits.MEBIBYTE:,} MiB. Save the sheet as CSV."
            )


def _text(cell: Any) -> str:
    """A cell's whole value, however few of its digits the spreadsheet shows."""
    if isinstance(cell, str):
        return cell.replace("\r", " ").replace("\n", " ")
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, int):
        return str(int(cell))
    if isinstance(cell, timedelta):
        return "-" + str(-cell) if cell.days < 0 else str(cell)
    return str(cell.isoformat())
